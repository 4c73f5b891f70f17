"""Clips of the submitted picture: a faithful one, and the ways in which a video model spoils it."""

import io
from enum import Enum, auto
from functools import lru_cache

import av
import numpy as np
from PIL import Image, ImageDraw

# Enough to be judged by, and quick to make. A clip of a provider's real size gets a real frame rate too.
_SMALL_SIDE, _SMALL_FPS, _REAL_FPS = 240, 4, 24
_ZOOM = 0.1


class Animation(Enum):
    FAITHFUL = auto()
    MORPH = auto()
    """The product slowly turns into a house."""
    RECOLOUR = auto()
    """Every hue slowly turns by a third of the wheel, which leaves greys as they are."""


def animated(picture: bytes, seconds: int, animation: Animation, short_side: int) -> bytes:
    # By its pixels, as each upload of one picture has a comment of its own.
    first = Image.open(io.BytesIO(picture)).convert("RGB")
    return _encoded(first.tobytes(), first.size, seconds, animation, max(short_side, _SMALL_SIDE))


@lru_cache(maxsize=32)
def _encoded(pixels: bytes, size: tuple[int, int], seconds: int, animation: Animation, short_side: int) -> bytes:
    first, fps = Image.frombytes("RGB", size, pixels), _SMALL_FPS if short_side == _SMALL_SIDE else _REAL_FPS
    first = first.resize([2 * round(side * short_side / min(first.size) / 2) for side in first.size])
    last = _last_frame(first, animation)
    with av.open(video := io.BytesIO(), "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=fps, options={"preset": "veryfast", "threads": "1"})
        stream.width, stream.height = width, height = first.size
        for share in np.linspace(0, 1, seconds * fps):
            x, y = share * _ZOOM * width / 2, share * _ZOOM * height / 2
            frame = Image.blend(first, last, share).resize(first.size, box=(x, y, width - x, height - y))
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
    return video.getvalue()


def _last_frame(first: Image.Image, animation: Animation) -> Image.Image:
    if animation == Animation.RECOLOUR:
        red, green, blue = first.split()
        return Image.merge("RGB", (green, blue, red))
    if animation == Animation.MORPH:
        house = Image.new("RGB", first.size, first.getpixel((0, 0)))
        draw, (x, y) = ImageDraw.Draw(house), (side / 2 for side in first.size)
        draw.rectangle((x - 50, y - 10, x + 50, y + 60), "tan")
        draw.polygon((x - 70, y - 10, x, y - 70, x + 70, y - 10), "brown")
        draw.rectangle((x - 12, y + 20, x + 12, y + 60), "black")
        return house
    return first
