"""Clips, attempts and video jobs, and what all workers must agree on."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Date,
    Float,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
    true,
)

from video_pipeline.db.tables.base import NO_END, metadata, partial_index
from video_pipeline.db.types import Dollars, Id, Json, Moment


def _leased_work(table: str) -> list[Any]:
    return [
        Column("state", Text, nullable=False),
        Column("state_since", Moment, nullable=False),
        # When a worker must next look at it. Under a lease, that is the lease's expiry.
        Column("due_at", Moment),
        Column("lease_owner", Text),
        Column("lease_token", Text),
        Column("lease_step", Text),
        Column("failures", Json),
        Column("error_class", Text),
        Column("note", Text),
        Column("object_key", Text),
        Column("sha256", Text),
        Column("size_bytes", BigInteger),
        CheckConstraint("lease_token IS NULL OR due_at IS NOT NULL", name=f"{table}_lease_expires"),
        CheckConstraint("state <> 'complete' OR sha256 IS NOT NULL", name=f"complete_{table}_has_checksum"),
        CheckConstraint("state <> 'needs_attention' OR error_class IS NOT NULL", name=f"parked_{table}_says_why"),
        partial_index(f"{table}_due", "due_at", where="due_at IS NOT NULL"),
    ]


# One row. The object store holds the same id.
ledger = Table(
    "ledger",
    metadata,
    Column("id", Text, primary_key=True),
    Column("paired", Boolean, nullable=False),
    # The cap over all catalogs.
    Column("usd_per_month", Dollars),
    # Where `db copy` has taken it.
    Column("moved_to", Text),
)

clip = Table(
    "clip",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("request_hash", Text, nullable=False),
    Column("take", Integer, nullable=False),
    Column("provider", Text, nullable=False),
    Column("request", Json, nullable=False),
    Column("estimate_usd", Dollars),
    Column("manual_review", Boolean, nullable=False),
    Column("reviewed_by", Text),
    Column("attempts", Integer, nullable=False),
    Column("width", Integer),
    Column("height", Integer),
    Column("seconds", Float),
    # The hash that the request would have with single spaces in its prompt, where that differs.
    Column("single_spaced_hash", Text),
    # These two are of its latest attempt. The request is null unless a fallback was sent it.
    Column("account", Text),
    Column("fallback_request", Json),
    Column("is_generated", Boolean, nullable=False, server_default=true()),
    Column("wants_likeness", Boolean, nullable=False, server_default=true()),
    Column("retakes", Integer, nullable=False, server_default="0"),
    # It was complete before the likeness check existed, and counts as passed until it is judged.
    Column("predates_likeness", Boolean, nullable=False, server_default=false()),
    # What the likeness check found, once it has judged these bytes. The score runs from 0, the most doubtful, to 1.
    Column("likeness_score", Float),
    Column("likeness_version", Text),
    Column("likeness_doubt", Text),
    Column("worst_frame_seconds", Float),
    # Why else a person should see it, such as a wrong length.
    Column("file_doubt", Text),
    *_leased_work("clip"),
    UniqueConstraint("request_hash", "take", name="one_clip_per_request_and_take"),
    Index("clip_by_state", "state"),
    partial_index("new_take_by_state", "state", where="take > 1"),
    partial_index("clip_by_single_spaced_hash", "single_spaced_hash", where="single_spaced_hash IS NOT NULL"),
)

attempt = Table(
    "attempt",
    metadata,
    Column("clip_id", Id, ForeignKey("clip.id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("outcome", Text, nullable=False),
    Column("catalog", Text, nullable=False),
    Column("import_id", Id, nullable=False),
    Column("worker", Text, nullable=False),
    Column("software_version", Text, nullable=False),
    Column("adapter_version", Text, nullable=False),
    Column("request_hash", Text, nullable=False),
    Column("provider", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("parameters", Json, nullable=False),
    Column("idempotency_key", Text, nullable=False),
    Column("marker", Text),
    Column("started_at", Moment, nullable=False),
    # When the present wait on the provider began; its deadline counts from here.
    Column("waiting_since", Moment, nullable=False),
    Column("ended_at", Moment),
    Column("request_id", Text),
    Column("remote_id", Text),
    Column("http_status", Integer),
    Column("error_class", Text),
    Column("detail", Text),
    Column("polls", Json),
    Column("usage", Json),
    Column("estimate_usd", Dollars),
    Column("billed_usd", Dollars),
    Column("object_key", Text),
    Column("sha256", Text),
    Column("size_bytes", BigInteger),
    Column("seconds", Float),
    Column("account", Text, nullable=False, server_default=""),
    Column("image_sha256", Text, nullable=False, server_default=""),
    CheckConstraint("outcome <> 'accepted' OR remote_id IS NOT NULL", name="accepted_attempt_has_remote_id"),
    partial_index(
        "one_open_or_successful_attempt_per_clip",
        "clip_id",
        where="outcome IN ('sending', 'unknown', 'accepted', 'succeeded')",
        unique=True,
    ),
    Index("attempt_by_remote_id", "provider", "remote_id"),
    Index("attempt_by_picture", "image_sha256"),
)

video_job = Table(
    "video_job",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("key", Text, nullable=False),
    Column("catalog", Text, nullable=False),
    Column("product_id", Text, nullable=False),
    Column("template", Text, nullable=False),
    Column("template_version", Text, nullable=False),
    Column("locale", Text, nullable=False),
    Column("aspect_ratio", Text, nullable=False),
    Column("variant", Text, nullable=False),
    Column("cut", Text, nullable=False, server_default="ad"),
    # The ad, as `ads.description` writes it. Null where the video is the provider's file.
    Column("captions", Json),
    # Of a rendered video. Null where they are the clip's.
    Column("width", Integer),
    Column("height", Integer),
    Column("seconds", Float),
    # The price as the prompt or captions state it, if they do.
    Column("shown_price", Text),
    # What is wrong with its text, and that text as `copy_decision` names it.
    Column("copy_finding", Text),
    Column("flagged_words", Json),
    Column("wanted_from", Id, nullable=False, server_default="0"),
    Column("wanted_until", Id, nullable=False, server_default="0"),
    Column("is_blocked", Boolean, nullable=False, server_default=false()),
    # Clips of a lower rank are bought first.
    Column("rank", Float, nullable=False, server_default="0"),
    # No foreign key on the tables that an import fills in bulk: checking them would double its time.
    Column("clip_id", Id, nullable=False),
    # Counts the changes that Dagster has not been told of.
    Column("unreported", Integer, nullable=False),
    # Its place among the catalog's partitions, which Dagster's ranges follow. Null until it has one.
    Column("partition_position", BigInteger),
    *_leased_work("video_job"),
    UniqueConstraint("key", name="one_video_job_per_key"),
    Index("video_job_by_clip", "clip_id"),
    Index("video_job_by_product", "product_id"),
    Index("video_job_by_state", "catalog", "is_blocked", "state", "wanted_until", "wanted_from"),
    partial_index("video_job_by_checksum", "sha256", where="sha256 IS NOT NULL"),
    partial_index("video_job_unreported", "catalog", "id", where="unreported > 0"),
    partial_index(
        "video_job_ending", "catalog", "id", where=f"partition_position IS NOT NULL AND wanted_until < {NO_END}"
    ),
)

# The clips that a catalog's jobs wait for, while those wait to be sent or for a person. Derived from the jobs.
demand = Table(
    "demand",
    metadata,
    Column("clip_id", Id, primary_key=True),
    Column("catalog", Text, primary_key=True),
    Column("wanted_from", Id, primary_key=True),
    Column("wanted_until", Id, primary_key=True),
    Column("state", Text, nullable=False),
    Column("provider", Text, nullable=False),
    # How many jobs wait, so that counting them reads no job.
    Column("jobs", Integer, nullable=False, server_default="0"),
    Column("rank", Float, nullable=False, server_default="0"),
    Index("demand_by_state", "catalog", "state", "provider", "wanted_until", "rank", "wanted_from", "clip_id"),
)

# A row without a clip records an action on the whole queue, such as a pause.
history = Table(
    "history",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("actor", Text, nullable=False),
    Column("clip_id", Id),
    Column("job_id", Id),
    Column("from_state", Text),
    Column("to_state", Text),
    Column("note", Text),
    Index("history_by_clip", "clip_id"),
)

# The sum of the attempts' charges, kept beside them so that a budget check reads one row.
spend = Table(
    "spend",
    metadata,
    Column("catalog", Text, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("attempts", Integer, nullable=False),
    Column("clips", Integer, nullable=False),
    Column("usd", Dollars, nullable=False),
    Column("unpriced_clips", Integer, nullable=False),
)

# An empty catalog, provider or account means all of them. Only an automatic pause names an account.
pause = Table(
    "pause",
    metadata,
    Column("catalog", Text, primary_key=True),
    Column("provider", Text, primary_key=True),
    Column("account", Text, primary_key=True),
    Column("since", Moment, nullable=False),
    Column("actor", Text, nullable=False),
    Column("error_class", Text),
    Column("reason", Text, nullable=False),
    Column("probe_at", Moment),
    Column("probes", Integer, nullable=False),
    Column("probing", Boolean, nullable=False),
)

submit_clock = Table(
    "submit_clock",
    metadata,
    Column("account", Text, primary_key=True),
    Column("next_submit_at", Moment, nullable=False),
)

counter = Table(
    "counter",
    metadata,
    Column("name", Text, primary_key=True),
    Column("total", BigInteger, nullable=False),
)

# Which Dagster instance has been told of a catalog's jobs.
outbox = Table(
    "outbox",
    metadata,
    Column("catalog", Text, primary_key=True),
    Column("dagster_id", Text, nullable=False),
    Column("partitions_added", BigInteger, nullable=False),
    # Wipes of the `video` asset up to this Unix time have been made good.
    Column("rebuilt_after", Float),
)
