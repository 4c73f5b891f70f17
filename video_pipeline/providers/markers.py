"""Recognises an attempt in a provider's job list by the picture that was uploaded for it."""

import hashlib
import re
from urllib.parse import urlsplit

from video_pipeline.net.sessions import origin
from video_pipeline.providers.document import Document

_GENERATED_NAME = re.compile(r"[\w-]{16,}")


def marker_of(upload_url: str) -> str | None:
    """A digest of the path alone: hosts and signatures change between upload and echo, and the link is a secret."""
    path = urlsplit(upload_url).path if _is_web_url(upload_url) else ""
    # Under a path such as /download every upload looks alike, and an attempt could adopt another's clip.
    return hashlib.sha256(path.encode(errors="replace")).hexdigest()[:32] if _GENERATED_NAME.search(path) else None


def echoed_marker(arguments: Document, image_field: str | None) -> str | None:
    """The marker among a listed job's inputs. Where the picture's field is not known, it is the only URL."""
    inputs = arguments.members
    urls = {name: value for name, value in inputs.items() if isinstance(value, str) and _is_web_url(value)}
    if image_field in inputs:
        return marker_of(urls.get(image_field, ""))
    return marker_of(*urls.values()) if len(urls) == 1 else None


def _is_web_url(text: str) -> bool:
    return origin(text)[0] in ("http", "https")
