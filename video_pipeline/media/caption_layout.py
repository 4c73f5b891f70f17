"""What a caption says, and where in the frame it goes. Lengths are pixels of a frame whose short side is 720."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from video_pipeline.media.images import ratio_value
from video_pipeline.media.line_breaks import tidy
from video_pipeline.media.typeface import Typeface, load_typeface
from video_pipeline.media.typesetting import Box, fits_in


@dataclass(frozen=True, slots=True)
class Caption:
    headline: str
    footer: str
    color: str
    font: bytes | None = field(repr=False)
    logo: bytes | None = field(repr=False)
    locale: str


@dataclass(frozen=True, slots=True)
class Layout:
    place: Literal["top", "left", "bottom"]
    headline: Box
    footer: Box
    side_by_side: bool = False


@dataclass(frozen=True, slots=True)
class SafeArea:
    """Margins, as shares of the frame, that the platforms cover with their own buttons and text."""

    top: float
    bottom: float
    sides: float


@dataclass(frozen=True, slots=True)
class FrameShape:
    safe_area: SafeArea
    layouts: tuple[Layout, ...]
    """The first that holds the text is used; text that none holds is shortened to fit the last."""


_ROOMY_FOOTER = Box(540, 60, largest=38, smallest=24)
_PRICE = Box(160, 42, largest=34, smallest=26)
_BAR = Layout("bottom", Box(394, 96, largest=38, smallest=26), _PRICE, side_by_side=True)
_LONG_BAR = Layout(
    "bottom", Box(700, 76, largest=42, smallest=28), Box(340, 60, largest=38, smallest=24), side_by_side=True
)
_LOWER_THIRD = Layout("bottom", Box(580, 96, largest=42, smallest=26), _ROOMY_FOOTER)
_BANNER = Layout("top", Box(568, 104, largest=52, smallest=28), Box(400, 88, largest=40, smallest=24))
_COLUMN = Layout(
    "left", Box(290, 250, largest=54, smallest=34, whole_words=True), Box(264, 72, largest=44, smallest=28)
)

# Reels, Stories and TikTok take the bottom third, so the words go above the product.
_TALL = FrameShape(SafeArea(top=0.14, bottom=0.35, sides=0.06), (_BANNER,))
_SQUARISH = FrameShape(SafeArea(top=0.04, bottom=0.04, sides=0.04), (_BAR, _LOWER_THIRD))
_WIDE = FrameShape(SafeArea(top=0.07, bottom=0.1, sides=0.05), (_COLUMN, _LONG_BAR, _LOWER_THIRD))


def frame_shape(ratio: float) -> FrameShape:
    return _TALL if ratio < 0.7 else _SQUARISH if ratio < 1.6 else _WIDE


def choose_layout(caption: Caption, shape: FrameShape) -> Layout:
    return next((layout for layout in shape.layouts if _holds(layout, caption)), shape.layouts[-1])


def fits(caption: Caption, aspect_ratio: str) -> bool:
    """Whether both texts can be set whole at a legible size."""
    # The roomiest comes last, and most often settles it without a search for line breaks.
    return any(_holds(layout, caption) for layout in reversed(frame_shape(ratio_value(aspect_ratio)).layouts))


def _holds(layout: Layout, caption: Caption) -> bool:
    face = load_typeface(caption.font)
    texts = ((caption.headline, layout.headline), (caption.footer, layout.footer))
    # Tidying never widens a text, and an import asks this of millions that plainly fit on one line.
    return all(_width(text, face) <= box.max_ems or fits_in(tidy(text), face, box) for text, box in texts)


@lru_cache(maxsize=4096)
def _width(text: str, face: Typeface) -> float:
    return face.width(text)
