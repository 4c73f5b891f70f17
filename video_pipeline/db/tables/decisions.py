"""What people decided, which outlasts any job."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Table, Text, UniqueConstraint

from video_pipeline.db.tables.base import metadata
from video_pipeline.db.types import Id, Json, Moment

# A person's decision on a product's words, which outlasts its jobs.
copy_decision = Table(
    "copy_decision",
    metadata,
    Column("product_id", Text, primary_key=True),
    Column("words", Text, primary_key=True),
    # Null for an approval.
    Column("rejection", Text),
    Column("decided_by", Text),
)

# The latest decisions made on the pages, each with what undoes it.
recent_decision = Table(
    "recent_decision",
    metadata,
    Column("number", Id, primary_key=True),
    # Random: a restored ledger uses numbers again, and a page that is still open would then undo another decision.
    Column("id", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("actor", Text, nullable=False),
    Column("job_key", Text, nullable=False),
    Column("product_name", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("undo", Json, nullable=False),
    Column("is_undone", Boolean, nullable=False),
    UniqueConstraint("id", name="one_recent_decision_per_id"),
)

# The other ids of a product: its items', and that of the product which it is a part of.
product_alias = Table(
    "product_alias",
    metadata,
    Column("product_id", Text, primary_key=True),
    Column("catalog", Text, primary_key=True),
    Column("alias", Text, primary_key=True),
    Column("since_import_id", Id, primary_key=True),
    Column("until_import_id", Id),
    Index("product_by_alias", "alias"),
)

# In these two, an empty catalog means all of them.
block = Table(
    "block",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("catalog", Text, nullable=False),
    Column("since", Moment, nullable=False),
    Column("actor", Text, nullable=False),
    Column("reason", Text, nullable=False),
)

blocked_id = Table(
    "blocked_id",
    metadata,
    Column("id", Text, primary_key=True),
    Column("catalog", Text, primary_key=True),
    Column("block_id", Id, ForeignKey("block.id", ondelete="CASCADE"), primary_key=True),
)
