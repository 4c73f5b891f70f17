"""What a simulator was asked for, and what it charged."""

from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from typing import Any, NamedTuple

from video_pipeline_tests.simulator.animations import Animation, animated
from video_pipeline_tests.simulator.videos import labelled, unique_video


class Stage(Enum):
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    MODERATED = auto()


class Picture(NamedTuple):
    aspect_ratio: str
    data: bytes | None
    """Kept only by a simulator that animates, as a benchmark's uploads would fill the memory."""


@dataclass(kw_only=True)
class Submission:
    model: str
    prompt: str
    seconds: int
    picture: Picture
    arguments: dict[str, Any]
    """The model's inputs as they arrived."""
    replay_key: str | None = None
    fails: bool = False
    """The provider accepts this input, and the model then fails on it."""

    @property
    def aspect_ratio(self) -> str:
        return self.picture.aspect_ratio


@dataclass(kw_only=True)
class Bill(Submission):
    remote_id: str
    usd: Decimal
    ending: Stage
    accepted_at: float
    finished_at: float
    """When generation ends. Both are on the clock of `time.time`."""
    short_side: int
    animation: Animation | None
    link_version: int = 0

    @property
    def video(self) -> bytes:
        if self.animation:
            return labelled(animated(self.picture.data, self.seconds, self.animation, self.short_side), self.remote_id)
        return unique_video(self.aspect_ratio, self.seconds, self.remote_id, self.short_side)
