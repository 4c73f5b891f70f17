"""The one way in which we write video: H.264 in an MP4 that starts playing before it has loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.codec.context import Flags
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc

from video_pipeline.media.padding import Pixels, Size

PIXEL_FORMAT = "yuv420p"
# The quickest preset, plus the three tools whose absence shows: without sub-pixel motion a slow pan shimmers,
# and without the other two a gradient breaks into blocks. It trades file size for time, not picture.
# The zone keeps the first frame, which becomes the thumbnail, from the rate control's cautious first guess.
X264_OPTIONS = {"preset": "ultrafast", "x264-params": "subme=1:deblock=1:8x8dct=1:zones=0,0,q=14"}
# A rate rather than a constant quality, which would put a calm clip under TikTok's floor of 516 kbit/s.
BASE_BIT_RATE = 1_500_000


@dataclass(frozen=True, slots=True)
class Colours:
    """A stream's colour tags, as FFmpeg numbers them."""

    matrix: int = Colorspace.ITU709
    primaries: int = ColorPrimaries.BT709
    transfer: int = ColorTrc.BT709


@dataclass(frozen=True, slots=True)
class Encoding:
    size: Size
    frame_rate: Fraction
    time_base: Fraction
    bit_rate: int = BASE_BIT_RATE
    colours: Colours = Colours()


class VideoWriter:
    """Fill `planes`, then call `write`. x264 copies what it is given, so one frame serves the whole video."""

    def __init__(self, container: OutputContainer, encoding: Encoding) -> None:
        self.container = container
        self._stream = container.add_stream("libx264", rate=encoding.frame_rate, options=X264_OPTIONS)
        codec = self._stream.codec_context
        codec.width, codec.height = encoding.size
        codec.pix_fmt = PIXEL_FORMAT
        codec.time_base = self._stream.time_base = encoding.time_base
        codec.bit_rate = encoding.bit_rate
        codec.colorspace, codec.color_primaries, codec.color_trc = astuple(encoding.colours)
        codec.color_range = ColorRange.MPEG
        codec.flags |= Flags.frame_duration
        # Clips side by side use the cores better than threads within a clip.
        codec.thread_count = 1
        self._frame = av.VideoFrame(*encoding.size, PIXEL_FORMAT)
        self.planes = planes(self._frame)

    def write(self, pts: int | None, duration: int) -> None:
        self._frame.pts, self._frame.duration = pts, duration
        self.container.mux(self._stream.encode(self._frame))

    def flush(self) -> None:
        self.container.mux(self._stream.encode(None))


@contextmanager
def mp4_writer(target: Path, encoding: Encoding) -> Iterator[VideoWriter]:
    with av.open(f"file:{target}", "w", format="mp4", container_options={"movflags": "+faststart"}) as container:
        writer = VideoWriter(container, encoding)
        yield writer
        writer.flush()


def planes(frame: av.VideoFrame) -> list[Pixels]:
    """Views of an 8-bit planar frame's own memory."""
    return [
        np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)[:, : plane.width]
        for plane in frame.planes
    ]
