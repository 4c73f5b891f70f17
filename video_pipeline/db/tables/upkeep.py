"""What the ledger notes about the world around it."""

from sqlalchemy import Column, Table, Text

from video_pipeline.db.tables.base import metadata
from video_pipeline.db.types import Moment

# A model that has served this ledger, and that its provider has since refused as unknown.
gone_model = Table(
    "gone_model",
    metadata,
    Column("account", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("seen_at", Moment, nullable=False),
)

# The troubles whose beginning the webhook has been told of.
alert = Table("alert", metadata, Column("trouble", Text, primary_key=True), Column("message", Text, nullable=False))

# When a worker last took a turn for a catalog. An empty one means all of them.
worker_seen = Table(
    "worker_seen", metadata, Column("catalog", Text, primary_key=True), Column("at", Moment, nullable=False)
)
