"""One spelling for a cell's text, so that the way a file was saved changes no job."""

import re
from functools import lru_cache
from html import unescape
from unicodedata import is_normalized, normalize

from selectolax.lexbor import LexborHTMLParser

_LINE_END = re.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u2060\ufeff\ud800-\udfff]")
_BLOCKS = "p|div|br|hr|li|ul|ol|dl|dt|dd|h[1-6]|table|tr|td|th|caption|section|article|blockquote|pre|center|img|iframe"
_BLOCK_TAG = re.compile(rf"(?=</?(?:{_BLOCKS})[\s/>])", re.IGNORECASE)
# A lone `<` is not enough: "Size <M>" and "I <3 tea" are text.
_MARKUP = re.compile(rf"</\w+>|<(?:{_BLOCKS}|span|meta|font|style|script)[\s/>]|<!--", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,10};")
_UNSEEN_TAGS = ["style", "script", "iframe", "noscript", "template", "title", "svg"]
# Parsing time grows with the square of the nesting, and no prompt has room for the text of more tags.
_MOST_TAGS = 5000


def clean_cells(cells: list[str]) -> list[str]:
    """Trimmed, in NFC, with `\\n` line ends and without invisible characters."""
    whole = "".join(cells)
    if whole.isprintable() and is_normalized("NFC", whole):
        return list(map(str.strip, cells))
    return [clean(cell) if cell else cell for cell in cells]


def clean(text: str) -> str:
    if not text.isprintable():
        text = _INVISIBLE.sub("", _LINE_END.sub("\n", text))
    return normalize("NFC", text).strip()


# Each market reads most of a product's cells again, and then shares one string for each.
@lru_cache(maxsize=64)
def plain_text(text: str) -> str:
    """What a browser would show of the text. Text without markup keeps its spacing."""
    if "<" in text and _MARKUP.search(text):
        return " ".join(_rendered("<".join(text.split("<", _MOST_TAGS)[:_MOST_TAGS])).split())
    if "&" in text:
        return clean(_ENTITY.sub(lambda entity: unescape(entity[0]), text))
    return text


@lru_cache(maxsize=64)
def one_line(text: str) -> str:
    return plain_text(text).replace("\n", " ").replace("\t", " ").replace("\u00a0", " ")


def _rendered(markup: str) -> str:
    document = LexborHTMLParser(_BLOCK_TAG.sub(" ", markup))
    document.strip_tags(_UNSEEN_TAGS)
    return clean(document.text())


def header_key(header: str) -> str:
    """What is left to compare once case, spacing and punctuation are ignored."""
    return re.sub(r"^g:|[\W_]", "", normalize("NFKC", header).casefold())


def snake_case(header: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", header))
    return "_".join(re.findall(r"[^\W_]+", words.lower()))
