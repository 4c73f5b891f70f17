"""Request hashes and job keys. Changing either would buy every catalog again; golden tests pin both."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from json.encoder import encode_basestring as quoted
from typing import Any

from video_pipeline.hashing import canonical_json, sha256
from video_pipeline.providers.contract import ClipRequest
from video_pipeline.queue.states import Cut


def request_json(request: ClipRequest, **changed: str) -> str:
    """The text whose SHA-256 is the request hash."""
    return canonical_json({name: getattr(request, name) for name in ClipRequest.__slots__} | changed)


def single_spaced_hash(request: ClipRequest, prompt: str, image_sha256: str) -> str | None:
    """The hash that the request would have with single spaces in its prompt; None if it has no others."""
    single_spaced = " ".join(prompt.split())
    if single_spaced == prompt:
        return None
    return sha256(request_json(request, prompt=single_spaced, image_sha256=image_sha256))


def request_from(stored: Mapping[str, Any]) -> ClipRequest:
    return ClipRequest(**stored)


def job_key(
    *,
    catalog: str,
    product_id: str,
    template: str,
    version: str,
    locale: str,
    aspect_ratio: str,
    variant: str,
    request_hash: str,
    captions_json: str | None,
    cut: Cut = Cut.AD,
) -> str:
    stated_cut, label = ("", variant[:12]) if cut == Cut.AD else (f'"cut":"{cut}",', cut)
    # Canonical JSON, spelled out because the encoder would take most of a large import's time.
    job_hash = sha256(
        f'{{"aspect_ratio":"{aspect_ratio}","captions":{captions_json or "null"},"catalog":"{catalog}",{stated_cut}'
        f'"locale":{quoted(locale)},"product_id":{quoted(product_id)},"request_hash":"{request_hash}",'
        f'"template_version":{quoted(f"{template}@{version}")},"variant":"{variant}"}}'
    )
    return f"{_slug(product_id)}_{_slug(locale)}_{aspect_ratio.replace(':', 'x')}_{label}_{job_hash[:16]}"


@lru_cache(maxsize=256)
def _slug(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9]+", "-", letters)[:20].strip("-") or "product"


def is_job_key(text: str) -> bool:
    return re.fullmatch(r"[\w-]+_\d+x\d+_[\w-]+_[0-9a-f]{16}", text) is not None
