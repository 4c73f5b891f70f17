"""A frame laid over the shop's picture, to see where the fine detail is the same. That takes no network."""

from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageFilter

from video_pipeline.likeness.network import PATCH_SIDE, Floats
from video_pipeline.likeness.views import Indexes, Move, View

# How far a patch is looked for, in pixels. The cost grows with the square.
_REACH = 5
_CORRECTIONS = 2
# Correlations: enough to steer by, and enough to call a patch the same.
_PROBABLY_SAME, _SAME = 0.6, 0.8
# Added to the sum of a patch's squared levels, so that the noise of two plain patches does not correlate.
_NOISE = 20
# Fewer patches may agree by chance.
_FEWEST_PATCHES = 8


class Overlay(NamedTuple):
    frame: Image.Image
    move: Move
    pixels: Image.Image
    """The frame with the move undone."""
    visible: Indexes
    """The product's patches that lie inside the frame."""
    intact: Indexes
    """Those that show the picture's own detail, in whatever colour."""

    @classmethod
    def of(cls, frame: Image.Image, original: View, move: Move) -> Self:
        """The move may be a third of a patch out."""
        for _ in range(_CORRECTIONS):
            move = _corrected(move, frame, original)
        pixels, product = move.undone(frame, original), original.product
        is_visible = move.keeps_in(frame, original.centres[product])
        is_same = _correlations(original, pixels, reach=1).max(axis=1) > _SAME
        return cls(frame, move, pixels, product[is_visible], product[is_visible & is_same])

    @property
    def intact_share(self) -> float:
        return len(self.intact) / max(len(self.visible), _FEWEST_PATCHES)


def amount_of_detail(pixels: Image.Image, patches: Indexes) -> float:
    return float(_detail(pixels, patches, reach=0).std(axis=2).mean())


def _corrected(move: Move, frame: Image.Image, original: View) -> Move:
    """Each of the product's patches is looked for around the place that the move gives it."""
    correlations = _correlations(original, move.undone(frame, original), _REACH)
    down, across = np.divmod(correlations.argmax(axis=1), 2 * _REACH + 1)
    pixel = original.patch_width / PATCH_SIDE
    before = original.centres[original.product]
    after = move.of(before + pixel * (across - _REACH + 1j * (down - _REACH)))
    best = correlations.max(axis=1)
    found = best > _PROBABLY_SAME
    return Move.fitting(before[found], after[found], best[found] ** 4, 2 * pixel * abs(move.factor)) or move


def _correlations(original: View, laid_over: Image.Image, reach: int) -> Floats:
    """A row for each of the product's patches, and a column for each shift within reach."""
    own, seen = _detail(original.pixels, original.product, reach=0), _detail(laid_over, original.product, reach)
    own_energy, seen_energy = (np.vecdot(each, each) + _NOISE for each in (own, seen))
    correlations: Floats = np.vecdot(own, seen) / np.sqrt(own_energy * seen_energy)
    return correlations


def _detail(pixels: Image.Image, patches: Indexes, reach: int) -> Floats:
    """Edges and texture without the shading, by patch, shift and pixel."""
    grey = pixels.convert("L")
    sharp, smooth = (np.asarray(grey.filter(ImageFilter.GaussianBlur(radius)), np.float32) for radius in (0.7, 3))
    side = PATCH_SIDE + 2 * reach
    surroundings = sliding_window_view(np.pad(sharp - smooth, reach), (side, side))[::PATCH_SIDE, ::PATCH_SIDE]
    chosen = surroundings.reshape(-1, side, side)[patches]
    return sliding_window_view(chosen, (PATCH_SIDE, PATCH_SIDE), axis=(1, 2)).reshape(len(patches), -1, PATCH_SIDE**2)
