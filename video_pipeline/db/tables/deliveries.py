"""The videos that we put on a shop's product pages."""

from sqlalchemy import Boolean, Column, Index, Table, Text, false

from video_pipeline.db.tables.base import metadata, partial_index
from video_pipeline.db.types import Id, Moment

# One upload of one video for one product. Its states are in `queue.deliveries`.
delivery = Table(
    "delivery",
    metadata,
    Column("id", Id, primary_key=True),
    Column("catalog", Text, nullable=False),
    Column("product_id", Text, nullable=False),
    Column("shop", Text, nullable=False),
    Column("shop_product_id", Text, nullable=False),
    Column("job_id", Id, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("state_since", Moment, nullable=False),
    Column("due_at", Moment),
    # These two are written before the file is asked for, and find it if the reply is lost.
    Column("filename", Text),
    Column("sent_at", Moment),
    Column("file_id", Text),
    # Set before the file is attached to its product.
    Column("may_be_shown", Boolean, nullable=False, server_default=false()),
    Column("has_failed", Boolean, nullable=False, server_default=false()),
    # Why it waits, or why it ended.
    Column("note", Text),
    Index("delivery_by_state", "catalog", "state"),
    Index("delivery_by_product", "shop", "shop_product_id"),
    Index("delivery_by_job", "job_id"),
    partial_index("delivery_by_sending", "shop", "sent_at", where="sent_at IS NOT NULL"),
)

# Either an error that stopped the last calls to a shop, or a limit of its own that holds uploads back until a time.
shop_trouble = Table(
    "shop_trouble",
    metadata,
    Column("shop", Text, primary_key=True),
    Column("is_error", Boolean, primary_key=True),
    Column("reason", Text, nullable=False),
    Column("until", Moment, nullable=False),
)
