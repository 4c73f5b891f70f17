"""One row for each published video, for people and for channels that have no feed here."""

import csv
import io
from collections.abc import Iterable
from operator import attrgetter

from video_pipeline.delivery.feeds import Link
from video_pipeline.spreadsheet import csv_lines

_OWN_COLUMNS = ("sha256", "size_bytes", "seconds", "width", "height", "shown_price", "import_id", "provider", "model")
_CREATIVE = ("product_id", "template", "variant", "locale", "aspect_ratio")
_HEADER = (*_CREATIVE, "url", *_OWN_COLUMNS, "ai_generated", "stand_in", "job_key", "item_ids", "creative")
MANIFEST_HEADER = csv_lines([_HEADER]).encode("utf-8-sig")
_of_creative, _of_video = attrgetter(*_CREATIVE), attrgetter(*_OWN_COLUMNS)
# It only pans over the shop's own picture.
_PROVIDER_WITHOUT_A_MODEL = "local"


def manifest_rows(links: Iterable[Link]) -> bytes:
    rows = (
        (
            *_of_creative(video.creative),
            url,
            *_of_video(video),
            str(video.provider != _PROVIDER_WITHOUT_A_MODEL).lower(),
            str(video.is_stand_in).lower(),
            video.key,
            ",".join(video.item_ids),
            video.creative.name,
        )
        for url, video in links
    )
    return csv_lines(rows).encode()


def checksums_in(rows: bytes) -> list[str]:
    column = _HEADER.index("sha256")
    return [row[column] for row in csv.reader(io.StringIO(rows.decode(), newline=""))]
