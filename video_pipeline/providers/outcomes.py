"""Builds the outcome of a poll from a provider's own words."""

import re
from collections.abc import Sequence
from decimal import Decimal

from video_pipeline.masking import masked_detail
from video_pipeline.providers.contract import ErrorClass, Failed, Generated, Generating, ProviderError

_MODERATION = re.compile(r"moderat|nsfw|\bsensitive|safety|content[ _-]?(policy|filter)", re.IGNORECASE)
_IMAGE_URL = re.compile(r"[^?]*\.(jpe?g|png|webp)(\?|$)", re.IGNORECASE)


def generating(status: str | None) -> Generating:
    """Any word that is not known to be final counts as running: the job's deadline bounds the wait."""
    if status is None:
        raise ProviderError(ErrorClass.POLL_FAILED, "the reply holds no status")
    return Generating(masked_detail(status))


def generated(urls: Sequence[str], usd: Decimal | None = None, **usage: Decimal | None) -> Generated:
    """The clip among a finished job's outputs, which may include stills."""
    for url in urls:
        if not _IMAGE_URL.match(url):
            return Generated(url, usd, {name: float(used) for name, used in usage.items() if used is not None})
    raise ProviderError(ErrorClass.NO_OUTPUT, "the job is reported as done, but names no video")


def failed(message: str, usd: Decimal | None, *, moderated: bool = False, invalid: bool = False) -> Failed:
    """Moderation is also recognised by the message, since most providers give it no code."""
    otherwise = ErrorClass.INVALID_REQUEST if invalid else ErrorClass.GENERATION_FAILED
    return Failed(ErrorClass.MODERATED if moderated else moderated_or(otherwise, message), masked_detail(message), usd)


def moderated_or(otherwise: ErrorClass, message: str) -> ErrorClass:
    return ErrorClass.MODERATED if _MODERATION.search(message) else otherwise
