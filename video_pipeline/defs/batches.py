"""Which jobs are worth a Dagster run, and how to group them. An idle catalog costs a few index look-ups."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.defs.outbox import Partition, Positions, is_outside, news_of
from video_pipeline.queue.catalogs import import_in, newest_current_ids
from video_pipeline.queue.lanes import Lanes
from video_pipeline.queue.states import Role, State
from video_pipeline.queue.video_jobs import select_trial_jobs
from video_pipeline.queue.wanted import IS_ACTIVE, active_in
from video_pipeline.spending.forecast import clips_to_send, under_way

JOBS_AT_ONCE = 5000
# More runs start when those under way are down to this many unsent clips, so that slots stay full in between.
_OVERLAP_CLIPS = 200
_MOST_RANGES = 3
_SHORTEST_RANGE = 50
_job, _clip = tables.video_job.c, tables.clip.c


class Batch(NamedTuple):
    """The jobs of one run."""

    partitions: list[Partition]
    is_range: bool


def next_batches(tx: Transaction, catalog: str, busy: Sequence[Positions] = ()) -> list[Batch]:
    """Jobs that can advance or have news, apart from those that runs under way will see to."""
    is_free = is_outside(busy)
    partitions = select(_job.partition_position, _job.key).where(_job.partition_position.is_not(None))
    of_catalog = partitions.where(unindexed(_job.catalog) == catalog)
    lanes, import_id = Lanes(tx), newest_current_ids(tx).get(catalog, 0)

    unsent = of_catalog.where(among(_job.clip_id, clips_to_send(tx, lanes, catalog, JOBS_AT_ONCE)), IS_ACTIVE)
    unsent = unsent.where(_job.state == State.AWAITING_CLIP).add_columns(_job.clip_id, is_free.label("is_free"))
    rows = tx.execute(unsent).all()
    chosen = set()
    if len({row.clip_id for row in rows if not row.is_free}) <= _OVERLAP_CLIPS:
        chosen = {Partition(row.partition_position, row.key) for row in rows if row.is_free}

    sent = select(_clip.id).where(under_way(tx), _clip.provider.not_in(lanes.unavailable_providers))
    for jobs in (
        of_catalog.where(among(_job.clip_id, tx.scalars(sent))),
        partitions.where(active_in(catalog, import_id, State.CAPTIONING)),
        partitions.where(news_of(catalog), _job.wanted_from <= import_id).order_by(_job.id),
    ):
        chosen.update(map(Partition._make, tx.execute(jobs.where(is_free).limit(JOBS_AT_ONCE))))
    return as_batches(sorted(chosen)[:JOBS_AT_ONCE])


def trial_batches(tx: Transaction, catalog: str) -> list[Batch]:
    trial = import_in(tx, catalog, Role.TRIAL)
    jobs = tx.execute(select_trial_jobs(trial, _job.partition_position, _job.key)) if trial else ()
    return as_batches(sorted(map(Partition._make, jobs)))


def as_batches(partitions: list[Partition]) -> list[Batch]:
    """A run costs seconds, so only a few long stretches become ranges, and the rest share one run."""
    # Within a stretch, a partition's position and its place in this list rise together.
    by_offset = groupby(enumerate(partitions), lambda entry: entry[1].position - entry[0])
    stretches = [[partition for _, partition in entries] for _, entries in by_offset]
    if len(stretches) > _MOST_RANGES:
        longest = sorted(stretches, key=len)[-_MOST_RANGES:]
        stretches = sorted(stretch for stretch in longest if len(stretch) >= _SHORTEST_RANGE)
    scattered = sorted(set(partitions).difference(*stretches))
    return [Batch(stretch, True) for stretch in stretches] + ([Batch(scattered, False)] if scattered else [])


def positions_of(tx: Transaction, catalog: str, keys: Collection[str]) -> Positions | None:
    named = select(_job.partition_position).where(among(_job.key, keys), unindexed(_job.catalog) == catalog)
    positions = [position for position in tx.scalars(named) if position is not None]
    return (min(positions), max(positions)) if positions else None
