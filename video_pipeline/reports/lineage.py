"""Lineage in both directions: from a video to all that made it, and from an import to what it changed."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, and_, case, func, or_, select

from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.errors import PipelineError
from video_pipeline.findings import Action
from video_pipeline.hashing import sha256_of_file
from video_pipeline.masking import mask_all
from video_pipeline.queue.blocks import Block, blocks_by_id
from video_pipeline.queue.catalogs import IS_FINISHED, import_in
from video_pipeline.queue.copy_decisions import CopyDecisions
from video_pipeline.queue.records import Attempt
from video_pipeline.queue.states import Role, State
from video_pipeline.queue.video_jobs import JOBS_WITH_CLIPS, SHOWN_STATE, select_trial_jobs, shown
from video_pipeline.queue.wanted import IS_PUBLISHING_SPAN, IS_TRIALS_SPAN, active_in, span_covers
from video_pipeline.reports.advice import next_step
from video_pipeline.reports.deliveries import DeliveryOfJob, deliveries_of
from video_pipeline.storage.keys import report_key, source_key
from video_pipeline.storage.store import Store

_job, _clip, _span, _imports = tables.video_job.c, tables.clip.c, tables.import_job.c, tables.catalog_import.c
_GRAVE = (Action.STOP_IMPORT, Action.HOLD_IMPORT)


@dataclass(frozen=True)
class ImportOfJob:
    """An import that began to want the job, and the row and snapshot that it read."""

    import_id: int
    imported_at: datetime
    source: str
    source_sha256: str
    row: int
    until_import_id: int | None
    is_prepared: bool
    """It made the job ahead of its time, and did not publish it."""
    snapshot_hash: str
    snapshot: dict[str, Any]


@dataclass(frozen=True)
class Lineage:
    id: int
    key: str
    catalog: str
    product_id: str
    template: str
    template_version: str
    locale: str
    aspect_ratio: str
    variant: str
    cut: str
    captions: dict[str, Any] | None
    sha256: str | None
    size_bytes: int | None
    object_key: str | None
    error_class: str | None
    note: str | None
    clip_id: int
    request_hash: str
    take: int
    request: dict[str, Any]
    fallback_request: dict[str, Any] | None
    """If a fallback was sent it last."""
    reviewed_by: str | None
    likeness_score: float | None
    likeness_version: str | None
    likeness_doubt: str | None
    worst_frame_seconds: float | None
    state: str
    uri: str | None
    clip_uri: str | None
    imports: list[ImportOfJob]
    """Oldest first: the first made the job."""
    attempts: list[Attempt]
    """Of every take."""
    usd: Decimal | None
    """Charged for the clip, which other jobs may share. None if a price is unknown."""
    blocks: list[Block]
    deliveries: list[DeliveryOfJob]
    next_step: str | None

    @property
    def is_pruned(self) -> bool:
        return self.sha256 is not None and self.object_key is None

    def numbered_attempts(self) -> list[tuple[int, int, Attempt]]:
        """Each with its place among all of them, and its take. An attempt's own number starts anew with each take."""
        clip_ids = sorted({self.clip_id, *(attempt.clip_id for attempt in self.attempts)})
        takes = {clip_id: take for take, clip_id in enumerate(clip_ids, self.take - clip_ids.index(self.clip_id))}
        return [(number, takes[attempt.clip_id], attempt) for number, attempt in enumerate(self.attempts, 1)]


_STORED_FIELDS = select(
    *_job["id", "key", "catalog", "product_id", "template", "template_version", "locale", "aspect_ratio", "variant"],
    *_job["cut", "captions", "sha256", "size_bytes", "object_key", "clip_id"],
    *_clip["request_hash", "take", "request", "fallback_request", "reviewed_by"],
    *_clip["likeness_score", "likeness_version", "likeness_doubt", "worst_frame_seconds"],
    shown("error_class"),
    shown("note"),
    SHOWN_STATE,
    _clip.object_key.label("clip_key"),
    _job.flagged_words,
).select_from(JOBS_WITH_CLIPS)


def lineages(tx: Transaction, store: Store, job_ids: Collection[int]) -> list[Lineage]:
    """Leaves out a job that only a staged import has."""
    origins = _origins(tx, job_ids)
    rows = tx.execute(_STORED_FIELDS.where(among(_job.id, origins)).order_by(_job.id)).all()
    attempts = _attempts(tx, {row.request_hash for row in rows})
    blocks = {
        catalog: blocks_by_id(tx, catalog, {row.product_id for row in rows})
        for catalog in {row.catalog for row in rows}
    }
    decisions = CopyDecisions(tx, {row.product_id for row in rows if row.flagged_words})
    deliveries = deliveries_of(tx, origins)
    found = []
    for row in rows:
        stored = row._asdict() | {name: mask_all(getattr(row, name)) for name in ("request", "fallback_request")}
        clip_key = stored.pop("clip_key")
        if rejected_copy := decisions.rejection_of(row.product_id, stored.pop("flagged_words")):
            stored["reviewed_by"] = rejected_copy.decided_by
        charges = [attempt.charge for attempt in attempts[row.request_hash]]
        found.append(
            Lineage(
                **stored,
                uri=row.object_key and store.uri(row.object_key),
                clip_uri=clip_key and store.uri(clip_key),
                imports=origins[row.id],
                attempts=attempts[row.request_hash],
                usd=None if any(c.unpriced_clips for c in charges) else sum((c.usd for c in charges), Decimal(0)),
                blocks=blocks[row.catalog].get(row.product_id, []),
                deliveries=deliveries[row.id],
                next_step=next_step(row.key, row.catalog, row.product_id, row.state, row.error_class),
            )
        )
    return found


def history_of(tx: Transaction, job: Lineage) -> list[dict[str, Any]]:
    history = tables.history.c
    takes = tx.scalars(select(_clip.id).filter_by(request_hash=job.request_hash))
    events = select(*history["at", "actor", "from_state", "to_state", "note"]).where(
        among(history.clip_id, takes), func.coalesce(history.job_id, job.id) == job.id
    )
    return [row._asdict() for row in tx.execute(events.order_by(history.id))]


def find_jobs(tx: Transaction, name: str) -> list[int]:
    """The jobs that a key, a SKU, a video file, a checksum or a provider's job id names."""
    checksum = sha256_of_file(Path(name)) if _is_file(name) else name
    attempt = tables.attempt.c
    # By key or SKU first, as the last two read the clips or the attempts whole.
    for condition in (
        _job.key == name,
        _job.product_id == name,
        _job.sha256 == checksum,
        _job.clip_id.in_(select(_clip.id).where(_clip.sha256 == checksum)),
        _job.clip_id.in_(select(attempt.clip_id).where(attempt.remote_id == name)),
    ):
        if job_ids := tx.scalars(select(_job.id).where(condition)):
            return job_ids
    what = "is not a video that was made here, or it was changed" if checksum != name else "names no job, SKU or file"
    raise PipelineError(f"`{name}` {what}. `video-pipeline status` shows the catalogs in this ledger.")


def latest_videos(tx: Transaction, catalog: str, *, is_trial: bool, most: int) -> list[str]:
    """The object keys of a few of the complete videos that the catalog, or its trial, wants."""
    current = import_in(tx, catalog, Role.TRIAL if is_trial else Role.IN_FORCE)
    if not current:
        return []
    if is_trial:
        videos = select_trial_jobs(current, _job.object_key).where(_job.state == State.COMPLETE)
    else:
        videos = select(_job.object_key).where(active_in(catalog, current.id, State.COMPLETE))
    return tx.scalars(videos.order_by(unindexed(_job.id).desc()).limit(most))


def import_lineage(tx: Transaction, store: Store, import_id: int, most_keys: int | None = None) -> dict[str, Any]:
    """The import, and the keys of the jobs that it created, reused and replaced."""
    columns = _imports[
        "id",
        "catalog",
        "is_trial",
        "priced_at",
        "is_pruned",
        "role",
        "status",
        "imported_at",
        "actor",
        "source",
        "source_sha256",
        "corrects_import_id",
    ]
    record = tx.execute(
        select(*columns, _imports.summary, _imports.plan).where(_imports.id == import_id, IS_FINISHED)
    ).first()
    if record is None:
        raise PipelineError(f"there is no import {import_id}; `video-pipeline status` shows the latest")
    finding = tables.finding.c
    grave = select(finding.reason).filter_by(import_id=import_id).where(finding.action.in_(_GRAVE))
    other = tables.import_job.alias()
    of_same_job = select(other.c.job_id).where(other.c.job_id == _span.job_id)
    is_first = ~of_same_job.where(other.c.since_import_id < import_id).exists()
    wanted = _trials_span(import_id) if record.is_trial else span_covers(import_id)
    ended = (_span.until_import_id == import_id) & ~of_same_job.where(other.c.since_import_id == import_id).exists()
    ended &= IS_TRIALS_SPAN if record.is_trial else IS_PUBLISHING_SPAN

    def keys(condition: ColumnElement[bool]) -> list[str]:
        spans = select(_job.key).where(_job.id == _span.job_id, unindexed(_job.catalog) == record.catalog, condition)
        return tx.scalars(spans.order_by(_span.job_id).limit(most_keys)) if record.status == "accepted" else []

    return {
        **record._asdict(),
        "plan": mask_all(record.plan),
        "source_uri": store.uri(source_key(record.source_sha256)),
        "report_uri": store.uri(report_key(import_id)),
        "corrected_by": tx.scalar(select(_imports.id).filter_by(corrects_import_id=import_id)),
        "stopped_by": tx.scalars(grave.order_by(finding.reason).distinct().limit(10)),
        "created": keys(wanted & is_first),
        "reused": keys(wanted & ~is_first),
        "replaced": keys(ended),
    }


def _trials_span(import_id: int) -> ColumnElement[bool]:
    """Ledgers of schema 0001 hold spans that several trials in a row shared."""
    is_shared = and_(_span.since_import_id < import_id, _span.until_import_id > import_id, IS_TRIALS_SPAN)
    return or_(_span.since_import_id == import_id, is_shared)


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:  # too long to be a path
        return False


def _origins(tx: Transaction, job_ids: Collection[int]) -> dict[int, list[ImportOfJob]]:
    end_of_trial = case((_imports.is_trial, _imports.ended_by_import_id))
    spans = (
        select(_span.job_id, *_imports["id", "imported_at", "source", "source_sha256"])
        .add_columns(_span.row, func.coalesce(_span.until_import_id, end_of_trial), _span.is_prepared)
        .add_columns(_span.snapshot_hash, tables.snapshot.c.product)
        .where(IS_FINISHED)
        .join(tables.catalog_import, _imports.id == _span.since_import_id)
        .join(tables.snapshot, tables.snapshot.c.hash == _span.snapshot_hash)
    )
    origins = defaultdict(list)
    for job_id, *origin in tx.execute(spans.where(among(_span.job_id, job_ids)).order_by(_span.since_import_id)):
        origins[job_id].append(ImportOfJob(*origin))
    return origins


def _attempts(tx: Transaction, request_hashes: Collection[str]) -> dict[str, list[Attempt]]:
    made = select(tables.attempt).join(tables.clip).where(among(_clip.request_hash, request_hashes))
    attempts = defaultdict(list)
    for row in tx.execute(made.order_by(_clip.take, tables.attempt.c.number)):
        attempts[row.request_hash].append(Attempt(**row._asdict() | {"parameters": mask_all(row.parameters)}))
    return attempts
