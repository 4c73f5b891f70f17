"""The schema. A change here needs a migration; a test compares the two."""

from video_pipeline.db.tables.base import NO_END, metadata
from video_pipeline.db.tables.decisions import block, blocked_id, copy_decision, product_alias, recent_decision
from video_pipeline.db.tables.deliveries import delivery, shop_trouble
from video_pipeline.db.tables.imports import (
    catalog_import,
    finding,
    image,
    import_job,
    import_product,
    pending_terms,
    price_end,
    product_original,
    product_picture,
    snapshot,
)
from video_pipeline.db.tables.queue import (
    attempt,
    clip,
    counter,
    demand,
    history,
    ledger,
    outbox,
    pause,
    spend,
    submit_clock,
    video_job,
)
from video_pipeline.db.tables.upkeep import alert, gone_model, worker_seen

__all__ = [
    "NO_END",
    "alert",
    "attempt",
    "block",
    "blocked_id",
    "catalog_import",
    "clip",
    "copy_decision",
    "counter",
    "delivery",
    "demand",
    "finding",
    "gone_model",
    "history",
    "image",
    "import_job",
    "import_product",
    "ledger",
    "metadata",
    "outbox",
    "pause",
    "pending_terms",
    "price_end",
    "product_alias",
    "product_original",
    "product_picture",
    "recent_decision",
    "shop_trouble",
    "snapshot",
    "spend",
    "submit_clock",
    "video_job",
    "worker_seen",
]
