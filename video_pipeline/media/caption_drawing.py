"""Draw a caption: the headline on a card of the brand's colour, the footer on a tag, the logo on a badge.

Every word has a solid ground, so it reads the same on any footage.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFilter

from video_pipeline.media.caption_layout import Caption, Layout, choose_layout, frame_shape
from video_pipeline.media.images import SHORT_SIDE, decode_image, scaled_into
from video_pipeline.media.line_breaks import tidy
from video_pipeline.media.padding import Size
from video_pipeline.media.typeface import load_typeface
from video_pipeline.media.typesetting import Paragraph, draw_paragraph, set_shortened, set_whole

WHITE, INK = "#ffffff", "#111318"

# Pillow's shapes have hard edges, so all is drawn larger and then reduced.
_SUPERSAMPLING = 3
_CORNER, _TAG_CORNER = 22, 14
_CARD_PADDING = 30
_TAG_PADDING = 24
_OVERLAP = 16
_LOGO_BOX = 140, 52
_SHADOW_BLUR, _SHADOW_DROP, _SHADOW_OPACITY = 8, 4, 0.3
# WCAG asks 3:1 of large text. Above this, white looks better on a strong colour even where black measures higher.
_LEAST_CONTRAST_FOR_WHITE = 3.5


def draw_caption(size: Size, caption: Caption) -> Image.Image:
    """A transparent picture of `size`, to lay over a frame."""
    width, height = size
    scale = min(size) / SHORT_SIDE
    shape = frame_shape(width / height)
    layout = choose_layout(caption, shape)
    safe = shape.safe_area
    left, top, bottom = width * safe.sides, height * safe.top, height * (1 - safe.bottom)

    painter = _Painter(caption, layout, scale * _SUPERSAMPLING)
    # A tall frame has no safe corner, so there the logo joins the words.
    badge = painter.badge()
    words = painter.words(beside_tag=badge if layout.place == "top" else None)

    overlay = Image.new("RGBA", size)
    if badge and layout.place != "top":
        _lay_with_shadow(overlay, badge.reduce(_SUPERSAMPLING), left, top, scale)
    if words:
        words = words.reduce(_SUPERSAMPLING)
        centre, middle = (width - words.width) / 2, (height - words.height) / 2
        x, y = {"top": (centre, top), "left": (left, middle), "bottom": (centre, bottom - words.height)}[layout.place]
        _lay_with_shadow(overlay, words, x, y, scale)
    return overlay


def text_colour_on(background: str) -> str:
    channels = np.array(ImageColor.getrgb(background)) / 255
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    contrast_with_white = 1.05 / (linear @ (0.2126, 0.7152, 0.0722) + 0.05)
    return WHITE if contrast_with_white >= _LEAST_CONTRAST_FOR_WHITE else INK


@dataclass(frozen=True)
class _Painter:
    """Draws the parts of one caption. A part that the caption lacks is None."""

    caption: Caption
    layout: Layout
    scale: float

    def words(self, beside_tag: Image.Image | None) -> Image.Image | None:
        face, layout = load_typeface(self.caption.font), self.layout
        headline, footer = tidy(self.caption.headline), tidy(self.caption.footer)
        brand, contrasting = self.caption.color, text_colour_on(self.caption.color)
        tag = None
        if footer:
            ink, ground = (brand, contrasting) if headline else (contrasting, brand)
            text = self._text(set_whole(footer, face, layout.footer), ink, centred=True)
            tag = self._on_plate(text, ground, (_TAG_PADDING, 0), corner=_TAG_CORNER)
        if beside_tag:
            tag = self._row(beside_tag, tag, gap=10) if tag else beside_tag
        if not headline:
            return tag
        centred = layout.place != "left" and not (layout.side_by_side and tag)
        text = self._text(set_shortened(headline, face, layout.headline), contrasting, centred)
        if tag and layout.side_by_side:
            return self._bar(text, tag)
        return self._stack(self._on_plate(text, brand, (_CARD_PADDING, 12 if tag else 6), _CORNER), tag)

    def badge(self) -> Image.Image | None:
        if self.caption.logo is None:
            return None
        logo, ground = _logo_and_ground(self.caption.logo)
        logo = scaled_into(logo, (self._px(_LOGO_BOX[0]), self._px(_LOGO_BOX[1])))
        is_wordmark = logo.width > 1.5 * logo.height
        padding = (16, 10) if is_wordmark else (10, 10)
        return self._on_plate(logo, ground, padding, corner=_TAG_CORNER)

    def _bar(self, text: Image.Image, tag: Image.Image) -> Image.Image:
        text = text.crop((-self._px(12), self._px(8), text.width, text.height - self._px(8)))
        return self._on_plate(self._row(text, tag, gap=18), self.caption.color, (14, 12), _CORNER)

    def _row(self, left: Image.Image, right: Image.Image, gap: int) -> Image.Image:
        row = Image.new("RGBA", (left.width + self._px(gap) + right.width, max(left.height, right.height)))
        for part, x in (left, 0), (right, row.width - right.width):
            row.paste(part, (x, (row.height - part.height) // 2))
        return row

    def _stack(self, card: Image.Image, tag: Image.Image | None) -> Image.Image:
        if not tag:
            return card
        tag_top = card.height - self._px(_OVERLAP)
        both = Image.new("RGBA", (max(card.width, tag.width), tag_top + tag.height))
        for part, y in (card, 0), (tag, tag_top):
            spare = both.width - part.width
            x = min(spare, self._px(_CARD_PADDING)) if self.layout.place == "left" else spare // 2
            both.alpha_composite(part, (x, y))
        return both

    def _text(self, paragraph: Paragraph, colour: str, centred: bool) -> Image.Image:
        mask = draw_paragraph(paragraph, load_typeface(self.caption.font), self.scale, self.caption.locale, centred)
        text = Image.new("RGBA", mask.size, colour)
        text.putalpha(mask)
        return text

    def _on_plate(self, content: Image.Image, colour: str, padding: Size, corner: int) -> Image.Image:
        x, y = map(self._px, padding)
        plate = Image.new("RGBA", (content.width + 2 * x, content.height + 2 * y))
        ImageDraw.Draw(plate).rounded_rectangle((0, 0, plate.width - 1, plate.height - 1), self._px(corner), colour)
        plate.alpha_composite(content, (x, y))
        return plate

    def _px(self, length: float) -> int:
        return round(length * self.scale)


@lru_cache(maxsize=4)
def _logo_and_ground(data: bytes) -> tuple[Image.Image, str]:
    """The logo without empty margins, and a colour on which it shows."""
    logo = decode_image(data, at_least=1024).convert("RGBA")
    logo = logo.crop(logo.getbbox())
    logo.thumbnail((1024, 1024))
    grey, alpha = np.asarray(logo.convert("LA")).transpose(2, 0, 1)
    is_pale_cutout = alpha.min() < 128 <= alpha.max() and grey[alpha >= 128].mean() > 200
    return logo, INK if is_pale_cutout else WHITE


def _lay_with_shadow(overlay: Image.Image, part: Image.Image, x: float, y: float, scale: float) -> None:
    reach = round(3 * _SHADOW_BLUR * scale)
    outline = part.getchannel("A").crop((-reach, -reach, part.width + reach, part.height + reach))
    shadow = Image.new("RGBA", outline.size)
    shadow.putalpha(outline.filter(ImageFilter.GaussianBlur(_SHADOW_BLUR * scale)).point(lambda a: a * _SHADOW_OPACITY))
    overlay.alpha_composite(shadow, (round(x) - reach, round(y + _SHADOW_DROP * scale) - reach))
    overlay.alpha_composite(part, (round(x), round(y)))
