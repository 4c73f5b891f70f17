"""A font: which characters it can show, how wide they are, and a line of them as pixels."""

import unicodedata
from contextlib import suppress
from functools import lru_cache
from importlib.resources import files
from io import BytesIO
from typing import Literal

from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont, features

from video_pipeline.errors import PipelineError

Direction = Literal["ltr", "rtl"]

SOFT_HYPHEN = "\xad"
ZERO_WIDTH_SPACE = "\u200b"
NO_BREAK_SPACES = "\xa0\u2007\u2009\u202f"
# Joiners, direction marks and variation selectors steer the layout and need no glyph.
_INVISIBLE = SOFT_HYPHEN + ZERO_WIDTH_SPACE + "\u200c\u200d\u200e\u200f\u061c\u2060\ufeff\ufe0e\ufe0f"
_INVISIBLE += "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
# Formatted prices hold marks that many fonts lack, and whose plain twins mean the same.
_TWINS = {"’": "'", "‑": "-", "−": "-", "￥": "¥", "…": "..."} | dict.fromkeys(NO_BREAK_SPACES, " ")
# Hebrew, Arabic, the Indic scripts and Khmer come out reversed or unjoined unless they are shaped.
_NEED_SHAPING = (range(0x0590, 0x0E00), range(0x0F00, 0x10A0), range(0x1780, 0x1800))
_CAN_SHAPE = bool(features.check("raqm"))
# Text is drawn at this one size and scaled, so that one loaded font serves all sizes and none is bent by hinting.
_MASTER_SIZE = 160
LINE_BOX = 1.8
"""The height of a drawn line in ems, with room for stacked accents. Capitals are centred in it."""


class UnusableFont(PipelineError):
    """The message completes "the file is ..."."""


class Typeface:
    def __init__(self, data: bytes) -> None:
        try:
            advances = _advances(TTFont(BytesIO(data), fontNumber=0, lazy=True))
            self._font = ImageFont.truetype(BytesIO(data), _MASTER_SIZE)
        except Exception as error:  # fontTools meets a damaged table with whichever error comes first.
            raise UnusableFont(f"not a TrueType or OpenType font that can be read ({error})") from error
        with suppress(OSError, ValueError):  # Only a variable font has weights to choose from.
            self._font.set_variation_by_name("Bold")

        stand_ins = {mark: twin for mark, twin in _TWINS.items() if mark not in advances and twin[0] in advances}
        advances |= {mark: advances[twin[0]] * len(twin) for mark, twin in stand_ins.items()}
        dropped = SOFT_HYPHEN + ZERO_WIDTH_SPACE if _CAN_SHAPE else _INVISIBLE
        self._drawn_as = str.maketrans(stand_ins | dict.fromkeys(dropped, ""))
        self._advances = advances | dict.fromkeys(_INVISIBLE, 0.0)
        self._characters = frozenset(self._advances)
        self._cap_height = -self._font.getbbox("H", anchor="ls")[1] or 0.7 * _MASTER_SIZE

    def missing(self, text: str) -> str:
        if self._characters.issuperset(text):
            return ""
        composed = dict.fromkeys(unicodedata.normalize("NFC", text))
        return "".join(char for char in composed if char not in self._characters and not char.isspace())

    def width(self, text: str) -> float:
        """In ems, before kerning: close enough to break lines by, and far quicker than shaping."""
        try:
            return sum(map(self._advances.__getitem__, text))
        except KeyError:
            return sum(self._advances.get(char, 1) for char in text)

    def draw(self, line: str, size: float, locale: str = "en", direction: Direction = "ltr") -> Image.Image:
        """A mask as wide as the line's ink and LINE_BOX ems high."""
        line = line.translate(self._drawn_as)
        shaped_as, language = (direction, locale) if _CAN_SHAPE else (None, None)
        left, _, right, _ = self._font.getbbox(line, anchor="ls", direction=shaped_as, language=language)
        mask = Image.new("L", (max(1, round(right - left)), round(LINE_BOX * _MASTER_SIZE)))
        origin = -left, (mask.height + self._cap_height) // 2
        ImageDraw.Draw(mask).text(origin, line, 255, self._font, anchor="ls", direction=shaped_as, language=language)
        width, height = (max(1, round(side * size / _MASTER_SIZE)) for side in mask.size)
        return mask.resize((width, height), Image.Resampling.HAMMING)


# Python remembers the hash of a bytes object, so passing the same one again costs nothing however large it is.
@lru_cache(maxsize=16)
def load_typeface(font: bytes | None) -> Typeface:
    return Typeface((files(__package__) / "fonts" / "Inter-Bold.otf").read_bytes() if font is None else font)


def missing_characters(text: str, font: bytes | None) -> str:
    """Each character of the text that the font cannot show, once, in order."""
    return load_typeface(font).missing(text)


def direction_of(text: str) -> Direction:
    """Decided by the first letter, as in Unicode's bidirectional algorithm."""
    kinds = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return "ltr" if next(kinds, "L") == "L" else "rtl"


def _advances(font: TTFont) -> dict[str, float]:
    metrics, em = font["hmtx"], font["head"].unitsPerEm
    return {
        chr(code): metrics[glyph][0] / em
        for code, glyph in font.getBestCmap().items()
        if code >= 0x20 and glyph != ".notdef" and (_CAN_SHAPE or not any(code in span for span in _NEED_SHAPING))
    }
