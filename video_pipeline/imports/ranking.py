"""The order in which clips are bought. A job's rank is lower the sooner its clip should be."""

from collections.abc import Mapping

from sqlalchemy import select

from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.bulk import update_many
from video_pipeline.db.database import Database
from video_pipeline.imports.changes import ProductChange
from video_pipeline.queue import demand
from video_pipeline.queue.catalogs import ImportRow
from video_pipeline.queue.states import State
from video_pipeline.queue.turn import Queue, in_short_turns
from video_pipeline.queue.wanted import wanted_by

_FIRST_VIDEO, _USUAL = -1.0, 0.0
# Finite, because JSON has no infinity.
_LAST = 1e300
_JOBS_PER_TURN = 4000
_job = tables.video_job.c


def ranks_of(product: ProductChange, priorities: Mapping[str, float] | None) -> dict[str, float]:
    """By job key. Without priorities, every product gets one clip before any gets another."""
    jobs = [*product.planned.jobs, *product.planned.coming]
    if priorities is not None:
        return dict.fromkeys((job.key for job in jobs), _rank(priorities, product.product_id))
    has_video = any(job.state == State.COMPLETE for job in product.stored.values())
    first = None if has_video or not jobs else jobs[0].request_hash
    return {job.key: _FIRST_VIDEO if job.request_hash == first else _USUAL for job in jobs}


def rank_waiting_jobs(
    database: Database, actor: str, in_force: ImportRow, priorities: Mapping[str, float] | None
) -> None:
    """Priorities may change every night, so they are no part of a product's fingerprint, and are applied here."""
    if priorities is None and "priority" not in in_force.plan:
        return
    waiting = select(*_job["id", "clip_id", "product_id", "rank"]).where(
        wanted_by(tables.video_job, in_force.catalog, in_force.id), _job.state == State.AWAITING_CLIP
    )
    with database.read() as tx:
        ranked = (
            (job, _USUAL if priorities is None else _rank(priorities, job.product_id)) for job in tx.execute(waiting)
        )
        changed = [(job.id, job.clip_id, rank) for job, rank in ranked if rank != job.rank]
    in_short_turns(database, actor, batched(changed, _JOBS_PER_TURN), _save)


def _rank(priorities: Mapping[str, float], product_id: str) -> float:
    return -priorities[product_id] if product_id in priorities else _LAST


def _save(queue: Queue, changed: list[tuple[int, int, float]]) -> None:
    update_many(queue.tx, tables.video_job, [{"id": job_id, "rank": rank} for job_id, _, rank in changed])
    demand.refresh(queue.tx, {clip_id for _, clip_id, _ in changed})
