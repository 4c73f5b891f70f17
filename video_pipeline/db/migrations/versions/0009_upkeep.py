"""Monthly budgets, priorities, fallbacks, kept requests, prepared videos, alerts and pruning."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("ledger", sa.Column("usd_per_month", sa.BigInteger()))
    op.add_column("ledger", sa.Column("moved_to", sa.Text()))
    op.add_column("clip", sa.Column("fallback_request", sa.JSON()))
    op.add_column("catalog_import", sa.Column("fallbacks", sa.JSON()))
    op.add_column("catalog_import", sa.Column("priced_at", _MOMENT))
    op.add_column("catalog_import", sa.Column("is_pruned", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("import_job", sa.Column("is_prepared", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("import_product", sa.Column("kept", sa.JSON()))
    op.execute("CREATE INDEX import_product_kept ON import_product (catalog, product_id) WHERE kept IS NOT NULL")
    for table in ("video_job", "demand"):
        op.add_column(table, sa.Column("rank", sa.Float(), nullable=False, server_default="0"))
    op.drop_index("demand_by_state", "demand")
    op.create_index(
        "demand_by_state", "demand", ["catalog", "state", "provider", "wanted_until", "rank", "wanted_from", "clip_id"]
    )
    op.create_table(
        "worker_seen", sa.Column("catalog", sa.Text(), primary_key=True), sa.Column("at", _MOMENT, nullable=False)
    )
    op.create_table(
        "gone_model",
        sa.Column("account", sa.Text(), primary_key=True),
        sa.Column("model", sa.Text(), primary_key=True),
        sa.Column("seen_at", _MOMENT, nullable=False),
    )
    op.create_table(
        "alert", sa.Column("trouble", sa.Text(), primary_key=True), sa.Column("message", sa.Text(), nullable=False)
    )
