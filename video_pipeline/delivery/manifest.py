"""One row for each published video, for people and for channels that have no feed here."""

from collections.abc import Iterable

from video_pipeline.delivery.feeds import Link
from video_pipeline.spreadsheet import to_csv

_OWN_COLUMNS = ("sha256", "size_bytes", "seconds", "width", "height", "shown_price", "import_id", "provider", "model")
_CREATIVE = ("product_id", "template", "variant", "locale", "aspect_ratio")
_HEADER = (*_CREATIVE, "url", *_OWN_COLUMNS, "ai_generated", "stand_in", "job_key", "item_ids", "creative")
# It only pans over the shop's own picture.
_PROVIDER_WITHOUT_A_MODEL = "local"


def manifest_csv(links: Iterable[Link]) -> bytes:
    rows = (
        (
            *(getattr(video.creative, name) for name in _CREATIVE),
            url,
            *(getattr(video, name) for name in _OWN_COLUMNS),
            str(video.provider != _PROVIDER_WITHOUT_A_MODEL).lower(),
            str(video.is_stand_in).lower(),
            video.key,
            ",".join(video.item_ids),
            video.creative.name,
        )
        for url, video in links
    )
    return to_csv(_HEADER, rows).encode("utf-8-sig")
