"""The ledger."""

from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)
MICRODOLLARS = sa.BigInteger()


def upgrade() -> None:
    op.create_table(
        "catalog_import",
        sa.Column("id", ID, nullable=False),
        sa.Column("catalog", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("imported_at", MOMENT, nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("source_sha256", sa.Text(), nullable=False),
        sa.Column("plan_file", sa.Text(), nullable=False),
        sa.Column("plan", sa.JSON(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("prices_until", MOMENT),
        sa.Column("corrects_import_id", ID),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["corrects_import_id"],
            ["catalog_import.id"],
        ),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("catalog_import_by_catalog", "catalog_import", ["catalog", "id"])
    op.create_table(
        "clip",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("request_hash", sa.Text(), nullable=False),
        sa.Column("take", sa.Integer(), nullable=False),
        sa.Column("provider", sa.Text(), nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("estimate_usd", MICRODOLLARS),
        sa.Column("manual_review", sa.Boolean(), nullable=False),
        sa.Column("reviewed_by", sa.Text()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("width", sa.Integer()),
        sa.Column("height", sa.Integer()),
        sa.Column("seconds", sa.Float()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("state_since", MOMENT, nullable=False),
        sa.Column("wanted_by", sa.Text()),
        sa.Column("due_at", MOMENT),
        sa.Column("lease_owner", sa.Text()),
        sa.Column("lease_token", sa.Text()),
        sa.Column("failures", sa.JSON()),
        sa.Column("error_class", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.Column("object_key", sa.Text()),
        sa.Column("sha256", sa.Text()),
        sa.Column("size_bytes", sa.BigInteger()),
        sa.CheckConstraint("state <> 'complete' OR sha256 IS NOT NULL", name="complete_clip_has_checksum"),
        sa.CheckConstraint("state <> 'needs_attention' OR error_class IS NOT NULL", name="parked_clip_says_why"),
        sa.CheckConstraint("lease_token IS NULL OR due_at IS NOT NULL", name="clip_lease_expires"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("request_hash", "take", name="one_clip_per_request_and_take"),
    )
    op.create_index("clip_by_state", "clip", ["state", "wanted_by", "provider", "id"])
    op.create_index(
        "clip_due",
        "clip",
        ["due_at"],
        sqlite_where=sa.text("due_at IS NOT NULL"),
        postgresql_where=sa.text("due_at IS NOT NULL"),
    )
    op.create_table(
        "history",
        sa.Column("id", ID, nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("clip_id", ID),
        sa.Column("job_id", ID),
        sa.Column("from_state", sa.Text()),
        sa.Column("to_state", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("history_by_clip", "history", ["clip_id"])
    op.create_table(
        "image",
        sa.Column("address_hash", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("etag", sa.Text()),
        sa.Column("last_modified", sa.Text()),
        sa.PrimaryKeyConstraint("address_hash"),
    )
    op.create_table(
        "import_job",
        sa.Column("job_id", ID, nullable=False),
        sa.Column("since_import_id", ID, nullable=False),
        sa.Column("until_import_id", ID),
        sa.Column("catalog", sa.Text(), nullable=False),
        sa.Column("row", sa.Integer(), nullable=False),
        sa.Column("snapshot_hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "since_import_id"),
    )
    op.create_index(
        "import_job_open",
        "import_job",
        ["catalog", "job_id"],
        sqlite_where=sa.text("until_import_id IS NULL"),
        postgresql_where=sa.text("until_import_id IS NULL"),
    )
    op.create_table(
        "ledger",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("paired", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "outbox",
        sa.Column("catalog", sa.Text(), nullable=False),
        sa.Column("dagster_id", sa.Text(), nullable=False),
        sa.Column("partitions_added", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("catalog"),
    )
    op.create_table(
        "pause",
        sa.Column("catalog", sa.Text(), nullable=False),
        sa.Column("provider", sa.Text(), nullable=False),
        sa.Column("automatic", sa.Boolean(), nullable=False),
        sa.Column("since", MOMENT, nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("error_class", sa.Text()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("probe_at", MOMENT),
        sa.Column("probes", sa.Integer(), nullable=False),
        sa.Column("probing", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("catalog", "provider", "automatic"),
    )
    op.create_table(
        "snapshot",
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("product", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("hash"),
    )
    op.create_table(
        "spend",
        sa.Column("catalog", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("clips", sa.Integer(), nullable=False),
        sa.Column("usd", MICRODOLLARS, nullable=False),
        sa.Column("unpriced_clips", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("catalog", "day"),
    )
    op.create_table(
        "submit_clock",
        sa.Column("provider", sa.Text(), nullable=False),
        sa.Column("next_submit_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("provider"),
    )
    op.create_table(
        "tally",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "video_job",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("catalog", sa.Text(), nullable=False),
        sa.Column("product_id", sa.Text(), nullable=False),
        sa.Column("template", sa.Text(), nullable=False),
        sa.Column("template_version", sa.Text(), nullable=False),
        sa.Column("locale", sa.Text(), nullable=False),
        sa.Column("aspect_ratio", sa.Text(), nullable=False),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("captions", sa.JSON()),
        sa.Column("shown_price", sa.Text()),
        sa.Column("copy_finding", sa.Text()),
        sa.Column("approved_copy", sa.Text()),
        sa.Column("clip_id", ID, nullable=False),
        sa.Column("unreported", sa.Integer(), nullable=False),
        sa.Column("partition_position", sa.BigInteger()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("state_since", MOMENT, nullable=False),
        sa.Column("wanted_by", sa.Text()),
        sa.Column("due_at", MOMENT),
        sa.Column("lease_owner", sa.Text()),
        sa.Column("lease_token", sa.Text()),
        sa.Column("failures", sa.JSON()),
        sa.Column("error_class", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.Column("object_key", sa.Text()),
        sa.Column("sha256", sa.Text()),
        sa.Column("size_bytes", sa.BigInteger()),
        sa.CheckConstraint("state <> 'complete' OR sha256 IS NOT NULL", name="complete_video_job_has_checksum"),
        sa.CheckConstraint("state <> 'needs_attention' OR error_class IS NOT NULL", name="parked_video_job_says_why"),
        sa.CheckConstraint("lease_token IS NULL OR due_at IS NOT NULL", name="video_job_lease_expires"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("key", name="one_video_job_per_key"),
    )
    op.create_index(
        "video_job_by_checksum",
        "video_job",
        ["sha256"],
        sqlite_where=sa.text("sha256 IS NOT NULL"),
        postgresql_where=sa.text("sha256 IS NOT NULL"),
    )
    op.create_index("video_job_by_clip", "video_job", ["clip_id"])
    op.create_index("video_job_by_product", "video_job", ["product_id"])
    op.create_index("video_job_by_state", "video_job", ["wanted_by", "state"])
    op.create_index(
        "video_job_unreported",
        "video_job",
        ["catalog", "id"],
        sqlite_where=sa.text("unreported > 0"),
        postgresql_where=sa.text("unreported > 0"),
    )
    op.create_table(
        "attempt",
        sa.Column("clip_id", ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("catalog", sa.Text(), nullable=False),
        sa.Column("import_id", ID, nullable=False),
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("software_version", sa.Text(), nullable=False),
        sa.Column("adapter_version", sa.Text(), nullable=False),
        sa.Column("request_hash", sa.Text(), nullable=False),
        sa.Column("provider", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("parameters", sa.JSON(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=False),
        sa.Column("marker", sa.Text()),
        sa.Column("started_at", MOMENT, nullable=False),
        sa.Column("waiting_since", MOMENT, nullable=False),
        sa.Column("ended_at", MOMENT),
        sa.Column("request_id", sa.Text()),
        sa.Column("remote_id", sa.Text()),
        sa.Column("http_status", sa.Integer()),
        sa.Column("error_class", sa.Text()),
        sa.Column("detail", sa.Text()),
        sa.Column("polls", sa.JSON()),
        sa.Column("usage", sa.JSON()),
        sa.Column("estimate_usd", MICRODOLLARS),
        sa.Column("billed_usd", MICRODOLLARS),
        sa.Column("object_key", sa.Text()),
        sa.Column("sha256", sa.Text()),
        sa.Column("size_bytes", sa.BigInteger()),
        sa.Column("seconds", sa.Float()),
        sa.CheckConstraint("outcome <> 'accepted' OR remote_id IS NOT NULL", name="accepted_attempt_has_remote_id"),
        sa.ForeignKeyConstraint(
            ["clip_id"],
            ["clip.id"],
        ),
        sa.PrimaryKeyConstraint("clip_id", "number"),
    )
    op.create_index("attempt_by_remote_id", "attempt", ["provider", "remote_id"])
    op.create_index(
        "one_open_or_successful_attempt_per_clip",
        "attempt",
        ["clip_id"],
        unique=True,
        sqlite_where=sa.text("outcome IN ('sending', 'unknown', 'accepted', 'succeeded')"),
        postgresql_where=sa.text("outcome IN ('sending', 'unknown', 'accepted', 'succeeded')"),
    )
    op.create_table(
        "catalog",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("current_import_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["current_import_id"],
            ["catalog_import.id"],
        ),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "finding",
        sa.Column("import_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("row", sa.Integer()),
        sa.Column("field", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("product_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["import_id"],
            ["catalog_import.id"],
        ),
        sa.PrimaryKeyConstraint("import_id", "position"),
    )
    op.execute(sa.text("INSERT INTO ledger (id, paired) VALUES (:id, FALSE)").bindparams(id=uuid4().hex))
