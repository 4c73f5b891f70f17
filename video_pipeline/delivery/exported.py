"""What an export reports."""

from dataclasses import dataclass, field

from video_pipeline.plan.model import Platform

MISSING = "missing or damaged in the store"


@dataclass(frozen=True)
class FeedFile:
    platform: Platform
    locale: str
    uri: str
    url: str
    rows: int
    skipped: dict[str, int]
    """What the platform would refuse, by reason."""


@dataclass
class Export:
    catalog: str
    import_id: int
    manifest_uri: str
    videos: int
    stand_ins: int
    """Of the videos, those listed only until their successors are complete."""
    withheld: dict[str, int]
    """Wanted jobs without a listed video, by reason."""
    feeds: list[FeedFile] = field(default_factory=list)
    page_videos: int = 0
    pages_uri: str | None = None
    """Of their list."""
    copied: int = 0
    removed: int = 0
