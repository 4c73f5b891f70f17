"""From what the frames showed to a judgement of the clip. Close-ups, hands and cutaways are normal."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from video_pipeline.likeness.network import Floats

VERSION = "dinov2-small/2"
"""Raise the number when the same clip would get another score."""
PASS_MARK = 0.5

# A higher resemblance holds more clips in which the product has turned, and a lower one lets look-alikes pass.
RECOGNISED = 0.83
_FEWEST_SIGHTINGS = 3
# Two frames that are this alike show one thing, rather than a movement or a cut.
_STEADY = 0.9


class Sighting(NamedTuple):
    """What one frame shows of the product."""

    seconds: float
    resemblance: float
    """Of the product's parts, from 0 to 1."""
    colour_change: float = 0
    """1 is the most that is allowed."""
    is_blank: bool = False
    stand_in: Floats | None = None
    """The look of a thing that the frame shows in the product's stead."""


class Judgement(NamedTuple):
    score: float
    """From 0 to 1. Under `PASS_MARK` the clip is doubtful."""
    worst_frame_seconds: float
    doubt: str | None
    version: str = VERSION


class _Mark(NamedTuple):
    score: float
    frame: Sighting
    doubt: str


def judgement_of(sightings: Sequence[Sighting]) -> Judgement:
    """The sightings are in the order of their times. The clip's score is the lowest of its marks."""
    worst = min(_marks(sightings), key=lambda mark: mark.score)
    score, seconds = round(worst.score, 3), round(worst.frame.seconds, 3)
    return Judgement(score, seconds, f"{worst.doubt} (see {seconds:.1f} s)" if score < PASS_MARK else None)


def _marks(sightings: Sequence[Sighting]) -> Iterator[_Mark]:
    best_first = sorted(sightings, key=lambda frame: -frame.resemblance)
    if best_first[_FEWEST_SIGHTINGS - 1].resemblance < RECOGNISED:
        yield _Mark(_shape_score(best_first[-1]), best_first[-1], "little of the clip shows the product in the picture")
        return

    # A cutaway returns to the product, and a morph or a swap does not. A fade to one colour is no change.
    ending = next((frame for frame in reversed(sightings) if not frame.is_blank), sightings[-1])
    yield _Mark(_shape_score(ending), ending, "by the end, the product has changed its shape, been replaced or gone")

    for pair in pairwise(sightings):
        worse, better = sorted(pair, key=lambda frame: frame.resemblance)
        if _show_one_stand_in(worse, better):
            yield _Mark(_shape_score(better), worse, "for a while, something else stands in for the product")

    # One frame in mid-clip may catch a flash or a hand.
    recognised = [frame for frame in sightings if frame.resemblance >= RECOGNISED]
    second_worst = sorted(recognised, key=lambda frame: frame.colour_change)[-2:][:1]
    for frame in (*second_worst, *recognised[-1:]):
        score = float(np.interp(frame.colour_change, (0, 1, 3), (1, PASS_MARK, 0)))
        yield _Mark(score, frame, "the product's colour differs from the picture")


def _show_one_stand_in(one: Sighting, other: Sighting) -> bool:
    return one.stand_in is not None and other.stand_in is not None and bool(one.stand_in @ other.stand_in > _STEADY)


def _shape_score(frame: Sighting) -> float:
    return float(np.interp(frame.resemblance, (0.2, RECOGNISED, 1), (0, PASS_MARK, 1)))
