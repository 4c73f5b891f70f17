"""A part of a picture as the network sees it. A point is a complex number, so that a camera's move is `a * z + b`."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from video_pipeline.ads.geometry import Rect
from video_pipeline.likeness.network import PATCH_SIDE, Features, Floats, Network

Points = NDArray[np.complex128]
Indexes = NDArray[np.intp]

_MARGIN = 0.08
_FEWEST_PATCHES_A_SIDE = 4
# The product is taken to be the patches that get this share of the network's attention.
_SHARE_OF_ATTENTION = 0.6
_MOVES_TRIED = 300


class View(NamedTuple):
    box: Rect
    """In the pixels of the picture."""
    pixels: Image.Image
    features: Features

    @classmethod
    def around(cls, subject: Rect, picture: Image.Image, patches: int, network: Network) -> Self:
        """The subject is in shares of the picture. The time taken grows with `patches`."""
        roomy = subject.grown(_MARGIN * subject.width, _MARGIN * subject.height).within(Rect(0, 0, 1, 1))
        box = roomy.scaled(*picture.size)
        columns = round((patches * box.width / box.height) ** 0.5)
        columns = min(max(columns, _FEWEST_PATCHES_A_SIDE), patches // _FEWEST_PATCHES_A_SIDE)
        size = columns * PATCH_SIDE, round(patches / columns) * PATCH_SIDE
        pixels = picture.resize(size, Image.Resampling.BICUBIC, box)
        return cls(box, pixels, network.features(pixels))

    @property
    def patch_width(self) -> float:
        return self.box.width * PATCH_SIDE / self.pixels.width

    @property
    def centres(self) -> Points:
        """Of its patches."""
        columns, rows = (side // PATCH_SIDE for side in self.pixels.size)
        x = self.box.left + (np.arange(columns) + 0.5) * self.box.width / columns
        y = self.box.top + (np.arange(rows) + 0.5) * self.box.height / rows
        return (x + 1j * y[:, None]).ravel()

    @property
    def product(self) -> Indexes:
        """The patches that show it."""
        attention = self.features.attention
        most_first = np.argsort(-attention)
        return most_first[: np.searchsorted(attention[most_first].cumsum(), _SHARE_OF_ATTENTION) + 1]


class Move(NamedTuple):
    """The zoom, turn and shift that take a point of the shop's picture to its place in a frame."""

    factor: complex
    shift: complex

    @classmethod
    def between(cls, original: View, seen: View) -> Self | None:
        """From the patches that the network finds most like each other. It may be half a patch out."""
        alike = original.features.patches @ seen.features.patches.T
        partners = alike.argmax(axis=1)
        mutual = np.flatnonzero(alike.argmax(axis=0)[partners] == np.arange(len(partners)))
        weights = np.sqrt(original.features.attention[mutual]) * alike[mutual, partners[mutual]] ** 4
        return cls.fitting(original.centres[mutual], seen.centres[partners[mutual]], weights, seen.patch_width)

    @classmethod
    def fitting(cls, before: Points, after: Points, weights: Floats, tolerance: float) -> Self | None:
        """The move on which most of these pairs of points agree. None if there are too few to tell."""
        if len(before) < 3:
            return None
        weights = weights * _agreeing(before, after, weights, tolerance)
        middle_before, middle_after = np.average(before, weights=weights), np.average(after, weights=weights)
        before, after = before - middle_before, after - middle_after
        factor = (weights * after * before.conj()).sum() / (weights * abs(before) ** 2).sum()
        return cls(factor, middle_after - factor * middle_before)

    def undone(self, frame: Image.Image, original: View) -> Image.Image:
        """The frame, laid over the original's pixels."""
        # Drawn at twice the size, since a transform does not smooth what it shrinks.
        width, height = (2 * side for side in original.pixels.size)
        across, down = self.factor * original.box.width / width, self.factor * 1j * original.box.height / height
        corner = self.factor * complex(original.box.left, original.box.top) + self.shift
        matrix = across.real, down.real, corner.real, across.imag, down.imag, corner.imag
        usual = tuple(np.median(np.asarray(original.pixels), axis=(0, 1)).astype(int))
        laid = frame.transform((width, height), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR, 1, usual)
        return laid.reduce(2)

    def of(self, points: Points) -> Points:
        return self.factor * points + self.shift

    def keeps_in(self, frame: Image.Image, points: Points) -> NDArray[np.bool_]:
        moved = self.of(points)
        return (moved.real > 0) & (moved.real < frame.width) & (moved.imag > 0) & (moved.imag < frame.height)


def _agreeing(before: Points, after: Points, weights: Floats, tolerance: float) -> NDArray[np.bool_]:
    """Any two matches propose a move. These are the matches that fit the best proposal."""
    pairs = np.transpose(np.triu_indices(len(before), 1))
    first, second = pairs[:: len(pairs) // _MOVES_TRIED + 1].T[..., None]
    factors = (after[first] - after[second]) / (before[first] - before[second])
    errors = abs(factors * (before - before[first]) + after[first] - after) / tolerance
    fitting: NDArray[np.bool_] = errors[(np.exp(-(errors**2)) @ weights).argmax()] < 1
    return fitting
