"""A job can be the cut for a product page, and deliveries put it there."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("video_job", sa.Column("cut", sa.Text(), nullable=False, server_default="ad"))
    op.create_table(
        "delivery",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("catalog", sa.Text(), nullable=False),
        sa.Column("product_id", sa.Text(), nullable=False),
        sa.Column("shop", sa.Text(), nullable=False),
        sa.Column("shop_product_id", sa.Text(), nullable=False),
        sa.Column("job_id", _ID, nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("state_since", _MOMENT, nullable=False),
        sa.Column("due_at", _MOMENT),
        sa.Column("filename", sa.Text()),
        sa.Column("sent_at", _MOMENT),
        sa.Column("file_id", sa.Text()),
        sa.Column("may_be_shown", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("has_failed", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.Column("note", sa.Text()),
    )
    op.create_index("delivery_by_state", "delivery", ["catalog", "state"])
    op.create_index("delivery_by_product", "delivery", ["shop", "shop_product_id"])
    op.create_index("delivery_by_job", "delivery", ["job_id"])
    op.execute("CREATE INDEX delivery_by_sending ON delivery (shop, sent_at) WHERE sent_at IS NOT NULL")
    op.create_table(
        "shop_trouble",
        sa.Column("shop", sa.Text(), primary_key=True),
        sa.Column("is_error", sa.Boolean(), primary_key=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("until", _MOMENT, nullable=False),
    )
