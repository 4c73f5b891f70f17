"""Pictures, clips and fonts made on the spot."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from io import BytesIO
from pathlib import Path

import av
import numpy as np
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image, ImageDraw, ImageFont


def encoded(picture: Image.Image, format: str = "PNG", **options) -> bytes:
    buffer = BytesIO()
    picture.save(buffer, format, **options)
    return buffer.getvalue()


def product_shot(backdrop="white", product="red", size=(200, 200)) -> Image.Image:
    shot = Image.new("RGB", size, backdrop)
    ImageDraw.Draw(shot).ellipse((size[0] / 4, size[1] / 4, size[0] * 3 / 4, size[1] * 3 / 4), product)
    return shot


def picture(colour="teal", mode="RGB", kind="PNG") -> bytes:
    return encoded(product_shot(product=colour, size=(96, 72)).convert(mode), kind)


def labelled_bottle(body="#1f6f8b", cap="#303030", label="50 ml", size=480) -> Image.Image:
    """On a shaded backdrop with grain, as in a photo."""
    grain = np.random.default_rng(0).normal(0, 2, (480, 480, 1))
    backdrop = np.linspace(240, 215, 480)[:, None, None] + grain + np.zeros(3)
    scene = Image.fromarray(backdrop.astype(np.uint8))
    draw = ImageDraw.Draw(scene)
    draw.rounded_rectangle((171, 133, 311, 421), 30, body)
    draw.rectangle((229, 113, 253, 133), cap)
    draw.text((213, 260), label, "white", ImageFont.load_default(20))
    return scene.resize((size, size), Image.Resampling.LANCZOS)


def noise(size=(128, 96), seed=0) -> Image.Image:
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8))


def write_clip(
    path: Path,
    pictures: Iterable[Image.Image],
    *,
    times: list[int] | None = None,
    audio: str | None = None,
    rotation: int = 0,
    pixel_format: str = "yuv420p",
    codec: str = "libx264",
    format: str = "mp4",
    flags: str = "+faststart",
) -> Path:
    """At 12 frames a second; `times` counts in those twelfths."""
    pictures = list(pictures)
    with av.open(str(path), "w", format=format, container_options={"movflags": flags} if flags else {}) as container:
        # With B-frames, x265 leaves the decoding time of a clip's only frame to chance.
        options = {"preset": "veryfast", "crf": "12"} | ({"x265-params": "bframes=0"} if codec == "libx265" else {})
        video = container.add_stream(codec, rate=12, options=options)
        video.width, video.height, video.pix_fmt = *pictures[0].size, pixel_format
        video.codec_context.colorspace = 6  # BT.601, by which PyAV converts from RGB.
        if rotation:
            video.set_display_rotation(rotation)
        sound = container.add_stream(audio, rate=44_100, layout="mono") if audio else None
        for time, picture in zip(times or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_image(picture)
            frame.pts, frame.time_base, frame.duration = time, Fraction(1, 12), 1
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
        if sound:
            tone = np.sin(np.arange(44_100 * len(pictures) // 12) / 16, dtype=np.float32)[None] / 2
            samples = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
            samples.sample_rate, samples.pts = 44_100, 0
            container.mux([*sound.encode(samples), *sound.encode(None)])
    return path


def frames_of(path: Path) -> Iterator[av.VideoFrame]:
    with av.open(str(path)) as container:
        yield from container.decode(video=0)


def starts_fast(path: Path) -> bool:
    data = path.read_bytes()
    return data.index(b"moov") < data.index(b"mdat")


def block_font(characters: str) -> bytes:
    """A font in which each of these characters is a square one em wide."""
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    for corner in (100, 700), (900, 700), (900, 0):
        pen.lineTo(corner)
    pen.closePath()
    names = [".notdef", "block"]
    builder = FontBuilder(1000)
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap(dict.fromkeys(map(ord, characters), "block"))
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "block": pen.glyph()})
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 100)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Block", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    buffer = BytesIO()
    builder.save(buffer)
    return buffer.getvalue()


def close(colour, expected, tolerance: int = 6) -> bool:
    return np.abs(np.subtract(colour, expected, dtype=int)).max() <= tolerance
