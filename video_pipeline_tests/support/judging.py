"""For tests of what the queue does with a judgement. The network would take a second for each clip."""

from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from unittest import mock

from video_pipeline.likeness import weights
from video_pipeline.likeness.judgement import Judgement
from video_pipeline.worker.steps import judge

PASSED = Judgement(0.9, 0.5, None)
DOUBTFUL = Judgement(0.2, 0.75, "the product's colour differs from the picture (see 0.8 s)")
# Each worker would read the 88 MB of weights again.
_remembered_checksum = cache(weights.sha256_of_file)


@dataclass
class Script:
    upcoming: deque = field(default_factory=deque)
    """Judgements or errors for the next clips."""
    otherwise: Judgement | Exception = PASSED
    calls: int = 0

    def __call__(self, *_, **__):
        self.calls += 1
        outcome = self.upcoming.popleft() if self.upcoming else self.otherwise
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


@contextmanager
def scripted_judgements():
    with (
        mock.patch.object(weights, "sha256_of_file", _remembered_checksum),
        mock.patch.object(judge, "run_in_child", Script()) as script,
    ):
        yield script
