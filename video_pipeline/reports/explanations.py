"""Why a job has no current video, in sentences."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.delivery.listing import Creative
from video_pipeline.queue.states import UNSENT, State
from video_pipeline.queue.wanted import IS_WANTED
from video_pipeline.reports.lineage import Lineage
from video_pipeline.reports.waits import Cause, Wait, Waits

_job, _clip = tables.video_job.c, tables.clip.c
_creative_of = attrgetter(*Creative._fields)
_AT_THE_PROVIDER = (State.SUBMITTING, State.ACCEPTED, State.DOWNLOADING)


@dataclass(frozen=True)
class Explanation:
    why: str
    waits: list[Wait]
    """What holds up this job, along with others."""
    replaced_by: str | None


def explain(tx: Transaction, catalog: str, jobs: Sequence[Lineage]) -> dict[int, Explanation]:
    """By id, for each of these jobs of one catalog that is not complete."""
    jobs = [job for job in jobs if job.state != State.COMPLETE]
    if not jobs:
        return {}
    waits, rejections = Waits(tx, catalog), _rejections(tx, jobs)
    successors = successor_keys(tx, catalog, [job.key for job in jobs if job.state == State.SUPERSEDED])
    explanations = {}
    for job in jobs:
        own_waits = _holding_up(job, waits)
        successor = successors.get(job.key)
        sentences = _sentences(job, successor, rejections.get((job.request_hash, job.take - 1)), own_waits)
        explanations[job.id] = Explanation(" ".join(sentences), own_waits, successor)
    return explanations


def successor_keys(tx: Transaction, catalog: str, keys: Collection[str]) -> dict[str, str | None]:
    """For each of these jobs that is no longer wanted, the wanted job of the same creative, if there is one."""
    jobs = select(_job.key, *_job[*Creative._fields]).where(unindexed(_job.catalog) == catalog)
    replaced = tx.execute(jobs.where(among(_job.key, keys), ~IS_WANTED)).all()
    wanted = tx.execute(jobs.where(among(_job.product_id, {job.product_id for job in replaced}), IS_WANTED))
    key_of = {_creative_of(job): job.key for job in wanted}
    return {job.key: key_of.get(_creative_of(job)) for job in replaced}


def _sentences(job: Lineage, successor: str | None, rejection: str | None, waits: list[Wait]) -> Iterator[str]:
    note = (job.note or "no reason was given").rstrip(".")
    if job.state == State.SUPERSEDED:
        yield f"It was replaced by {successor}." if successor else "The import in force no longer wants it."
        return
    if job.state == State.BLOCKED:
        yield from (f"{block.actor} blocked its product: {block.reason.rstrip('.')}." for block in job.blocks)
        return
    if rejection:
        yield rejection
    if job.state == State.NEEDS_ATTENTION:
        yield f"{job.error_class}: {note}."
    elif job.state == State.REJECTED:
        yield f"It was rejected{f' by {job.reviewed_by}' if job.reviewed_by else ''}: {note}."
    elif job.state == State.REVIEW:
        yield f"It waits for review: {note}."
    else:
        yield f"{f'Take {job.take}' if rejection else 'It'} {'waits' if waits else 'is queued or under way'}."
        yield from (wait.reason for wait in waits)


def _holding_up(job: Lineage, waits: Waits) -> list[Wait]:
    of_provider = waits.of(job.request["provider"])
    if job.state == State.JUDGING:
        return [wait for wait in of_provider if wait.cause == Cause.NO_WEIGHTS]
    if job.state in _AT_THE_PROVIDER:
        return [
            wait
            for wait in of_provider
            if wait.cause in (Cause.BAD_KEY, Cause.NO_CREDIT, Cause.NO_ADAPTER, Cause.PROVIDER_TROUBLE)
        ]
    return of_provider if job.state in UNSENT else []


def _rejections(tx: Transaction, jobs: Sequence[Lineage]) -> dict[tuple[str, int], str]:
    """A sentence for each rejected take, by its request and number."""
    takes = select(*_clip["request_hash", "take", "reviewed_by", "note"]).where(
        among(_clip.request_hash, {job.request_hash for job in jobs if job.take > 1}),
        unindexed(_clip.state) == State.REJECTED,
    )
    return {
        (request_hash, take): f"Take {take} was rejected{f' by {actor}' if actor else ''}: {str(note).rstrip('.')}."
        for request_hash, take, actor, note in tx.execute(takes)
    }
