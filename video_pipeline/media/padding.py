"""Fill the frame around a picture so that the filling is not noticed."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

Size = tuple[int, int]
Pixels = NDArray[np.uint8]

_EDGE_DEPTH = 3
_EDGE_SMOOTHING = ImageFilter.GaussianBlur(6)
# Of 255. Grain and soft shadows stray less from a smoothed edge; any object that crosses it strays more.
_PLAIN_EDGE_TOLERANCE = 14


def pad(picture: Image.Image, size: Size) -> Image.Image:
    """Centre the picture. A studio backdrop is continued to the frame's edge; a scene gets a blurred copy behind it."""
    taller = _continue_backdrop(np.asarray(picture), size[1])
    wider = None if taller is None else _continue_backdrop(taller.swapaxes(0, 1), size[0])
    return _on_blurred_copy(picture, size) if wider is None else Image.fromarray(wider.swapaxes(0, 1))


def _continue_backdrop(pixels: Pixels, length: int) -> Pixels | None:
    missing = length - len(pixels)
    if not missing:
        return pixels
    first, last = _plain_edge(pixels[:_EDGE_DEPTH]), _plain_edge(pixels[-_EDGE_DEPTH:])
    if first is None or last is None:
        return None
    return np.concatenate([first.repeat(missing // 2, axis=0), pixels, last.repeat(missing - missing // 2, axis=0)])


def _plain_edge(rows: Pixels) -> Pixels | None:
    """The edge as one line without its grain, which would stretch into streaks; None if it is not plain."""
    line = rows.mean(axis=0, keepdims=True).round()
    smooth = np.asarray(Image.fromarray(line.astype(np.uint8)).filter(_EDGE_SMOOTHING))
    return smooth if np.abs(line - smooth).max() <= _PLAIN_EDGE_TOLERANCE else None


def _on_blurred_copy(picture: Image.Image, size: Size) -> Image.Image:
    width, height = size
    small = ImageOps.fit(picture, (width // 8, height // 8), Image.Resampling.BOX)
    frame = small.filter(ImageFilter.GaussianBlur(5)).resize(size, Image.Resampling.BILINEAR)
    frame.paste(picture, ((width - picture.width) // 2, (height - picture.height) // 2))
    return frame
