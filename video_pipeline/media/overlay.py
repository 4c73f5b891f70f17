"""Lay a still RGBA picture over video frames without leaving YUV, touching only the rectangles it covers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from video_pipeline.media.padding import Pixels

# The red and blue shares of luma, by FFmpeg's number for the matrix. Players take any other for BT.709.
_BT601, _BT709, _BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
_LUMA_WEIGHTS = {5: _BT601, 6: _BT601, 9: _BT2020, 10: _BT2020}


@dataclass(frozen=True, slots=True)
class _Patch:
    """One rectangle of one plane, in 256ths: new = old * kept + added."""

    plane: int
    area: tuple[slice, slice]
    kept: NDArray[np.uint16]
    added: NDArray[np.uint16]


class Overlay:
    def __init__(self, picture: Image.Image, matrix: int) -> None:
        rgba = np.asarray(picture)
        self._patches = [
            patch for top, left, part in _covered_rectangles(rgba) for patch in _patches(part, top, left, matrix)
        ]

    def apply(self, planes: list[Pixels]) -> None:
        """Blend into the planes of a limited-range 4:2:0 frame."""
        for patch in self._patches:
            pixels = planes[patch.plane][patch.area]
            blended = pixels * patch.kept
            blended += patch.added
            np.right_shift(blended, 8, out=pixels, casting="unsafe")


def _covered_rectangles(rgba: Pixels) -> Iterator[tuple[int, int, Pixels]]:
    """One for each run of rows that is not transparent, on even coordinates so that it holds whole chroma samples."""
    alpha = rgba[..., 3]
    covered = alpha[::2] | alpha[1::2]
    edges = 2 * np.flatnonzero(np.diff(covered.any(axis=1), prepend=False, append=False))
    for top, bottom in edges.reshape(-1, 2):
        columns = np.flatnonzero(alpha[top:bottom].any(axis=0))
        left, right = columns[0] & ~1, (columns[-1] | 1) + 1
        yield int(top), int(left), rgba[top:bottom, left:right]


def _patches(rgba: Pixels, top: int, left: int, matrix: int) -> Iterator[_Patch]:
    red, green, blue, alpha = np.moveaxis(rgba, 2, 0).astype(np.float32, order="C") / 255
    red_weight, blue_weight = _LUMA_WEIGHTS.get(matrix, _BT709)
    luma = red_weight * red + (1 - red_weight - blue_weight) * green + blue_weight * blue
    yuv = 16 + 219 * luma, 128 + 112 * (blue - luma) / (1 - blue_weight), 128 + 112 * (red - luma) / (1 - red_weight)
    for plane, values in enumerate(yuv):
        opacity, colour, y, x = alpha, values * alpha, top, left
        if plane:
            opacity, colour, y, x = _halved(opacity), _halved(colour), top // 2, left // 2
        area = np.s_[y : y + opacity.shape[0], x : x + opacity.shape[1]]
        kept, added = np.rint(256 * (1 - opacity)), np.rint(256 * colour) + 127
        yield _Patch(plane, area, kept.astype(np.uint16), added.astype(np.uint16))


def _halved(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(Image.fromarray(values).reduce(2))
