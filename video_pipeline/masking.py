"""Keeps keys and URL signatures out of rows, logs and metadata."""

import re

MASK = "***"
MAX_DETAIL_CHARS = 500

# Any query can be a signature, so every one goes: of a URL, or of the bare path that urllib3 quotes in its errors.
_QUERY = re.compile(r"""((?:://|url: /)[^\s?"'<>]*)\?[^\s"'<>]+""")
_PASSWORD = re.compile(r"(://)[^\s/@]+@")
_SIGNED = re.compile(r"://[^/]*@|[?&][\w-]*(sig|signature|token|key|auth|expires|hmac)=", re.IGNORECASE)
_secrets: set[str] = set()


def register_secret(secret: str) -> None:
    """Mask this value from now on, wherever it turns up."""
    if secret:
        _secrets.add(secret)


def is_signed(url: str) -> bool:
    return _SIGNED.search(url) is not None


def mask(text: str) -> str:
    for secret in tuple(_secrets):
        text = text.replace(secret, MASK)
    if "/" not in text:
        return text
    return _PASSWORD.sub(rf"\1{MASK}@", _QUERY.sub(rf"\1?{MASK}", text))


def masked_detail(text: object) -> str:
    """Someone else's words, made safe to store: masked, printable, on one line and cut short."""
    line = "".join(filter(str.isprintable, " ".join(mask(str(text)[:20_000]).split())))
    return line if len(line) <= MAX_DETAIL_CHARS else line[: MAX_DETAIL_CHARS - 1] + "…"
