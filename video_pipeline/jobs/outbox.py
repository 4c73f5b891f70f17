"""What Dagster has yet to be told, and which jobs are worth a run. An idle catalog costs a few index look-ups."""

from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, Protocol

from sqlalchemy import ColumnElement, and_, case, literal_column, not_, or_, select, true

from video_pipeline.db import tables
from video_pipeline.db.bulk import among, put, update_many
from video_pipeline.db.database import Database, Transaction
from video_pipeline.jobs.identity import trial_of
from video_pipeline.jobs.lanes import Lanes
from video_pipeline.jobs.outlook import sendable, stuck_slots, under_way
from video_pipeline.jobs.pauses import Pauses
from video_pipeline.jobs.scope import Scope
from video_pipeline.jobs.states import AWAITING_PERSON, State
from video_pipeline.jobs.video_jobs import JOBS_WITH_CLIPS, shown

JOBS_PER_WAVE = 5000
# One huge call fails on Dagster's SQLite storage.
PARTITIONS_PER_CALL = 10_000
# The next wave starts when the runs under way are down to this many unsent clips, so slots stay full between waves.
_OVERLAP_CLIPS = 200
_MOST_RANGES = 3
_SHORTEST_RANGE = 50

_job, _clip = tables.video_job.c, tables.clip.c
# A literal, or SQLite would not see that its partial index applies.
_HAS_NEWS = _job.unreported > literal_column("0")
_SETTLED = (State.COMPLETE, *AWAITING_PERSON)

Span = tuple[int, int]
"""The first and last partition positions of a run's jobs."""


class Partition(NamedTuple):
    position: int
    key: str


class Batch(NamedTuple):
    """The jobs of one run."""

    partitions: list[Partition]
    is_range: bool

    @property
    def span(self) -> Span:
        return self.partitions[0].position, self.partitions[-1].position


class Partitions(Protocol):
    """One catalog's partitions in one Dagster instance."""

    @property
    def dagster_id(self) -> str: ...

    def keys(self) -> Sequence[str]: ...

    def add(self, keys: list[str]) -> None: ...


def register_partitions(database: Database, catalog: str, partitions: Partitions) -> int:
    """Give the next jobs that lack one a partition, and count them. Another Dagster instance is told all anew."""
    unregistered = select(_job.id, _job.key).where(_news_of(catalog), _job.partition_position.is_(None))
    unregistered = unregistered.order_by(_job.id).limit(PARTITIONS_PER_CALL)
    own_row, dagster_id = select(tables.outbox).filter_by(catalog=catalog), partitions.dagster_id
    with database.read() as tx:
        known, jobs = tx.execute(own_row).first(), tx.execute(unregistered).all()
    if known.dagster_id != dagster_id if known else jobs:
        _start_over(database, catalog, partitions, was_known=known is not None)
        return register_partitions(database, catalog, partitions)
    if not jobs:
        return 0
    # Outside the write lock: adding twice is harmless, and Dagster keeps the order of the first time.
    partitions.add([job.key for job in jobs])
    with database.write() as tx:
        known = tx.execute(own_row).one()
        if known.dagster_id != dagster_id:
            return 0
        first = known.partitions_added
        ids = tx.scalars(
            select(_job.id).where(among(_job.id, [job.id for job in jobs]), _job.partition_position.is_(None))
        )
        rows = [{"id": job_id, "partition_position": first + n} for n, job_id in enumerate(sorted(ids))]
        update_many(tx, tables.video_job, rows)
        put(tx, tables.outbox, [{"catalog": catalog, "dagster_id": dagster_id, "partitions_added": first + len(ids)}])
        _drop_idle_news(tx, among(_job.id, ids))
    return len(jobs)


def next_wave(tx: Transaction, catalog: str, busy: Sequence[Span] = ()) -> list[Batch]:
    """Jobs that can advance or have news, apart from those that runs under way will see to."""
    free = and_(true(), *(not_(_job.partition_position.between(*span)) for span in busy))
    partitions = select(_job.partition_position, _job.key).where(_job.partition_position.is_not(None))
    names = [catalog, trial_of(catalog)]
    of_catalog = partitions.where(_job.catalog + "" == catalog)
    is_wanted = (_job.wanted_by + "").is_not(None)

    unsent = of_catalog.where(among(_job.clip_id, _sendable_clips(tx, catalog)), is_wanted)
    unsent = unsent.where(_job.state + "" == State.AWAITING_CLIP).add_columns(_job.clip_id, free.label("free"))
    rows = tx.execute(unsent).all()
    wave = set()
    if len({row.clip_id for row in rows if not row.free}) <= _OVERLAP_CLIPS:
        wave = {Partition(*row[:2]) for row in rows if row.free}
    for jobs in (
        of_catalog.where(among(_job.clip_id, tx.scalars(select(_clip.id).where(under_way(tx))))),
        partitions.where(_job.wanted_by.in_(names), _job.state == State.CAPTIONING),
        partitions.where(_news_of(catalog)).order_by(_job.id),
    ):
        wave.update(map(Partition._make, tx.execute(jobs.where(free).limit(JOBS_PER_WAVE))))
    return as_batches(sorted(wave)[:JOBS_PER_WAVE])


def trial_wave(tx: Transaction, catalog: str) -> list[Batch]:
    span = tables.import_job.c
    jobs = select(_job.partition_position, _job.key).join(tables.import_job, span.job_id == _job.id)
    wanted = jobs.where(span.catalog == trial_of(catalog), span.until_import_id.is_(None))
    return as_batches(sorted(map(Partition._make, tx.execute(wanted))))


def as_batches(partitions: list[Partition]) -> list[Batch]:
    """A run costs seconds, so only a few long stretches become ranges, and the rest share one run."""
    stretches = [[p for _, p in run] for _, run in groupby(enumerate(partitions), lambda at: at[1].position - at[0])]
    if len(stretches) > _MOST_RANGES:
        longest = sorted(stretches, key=len)[-_MOST_RANGES:]
        stretches = sorted(stretch for stretch in longest if len(stretch) >= _SHORTEST_RANGE)
    scattered = sorted(set(partitions).difference(*stretches))
    return [Batch(stretch, True) for stretch in stretches] + ([Batch(scattered, False)] if scattered else [])


def span_of(tx: Transaction, keys: Collection[str]) -> Span | None:
    positions = [p for p in tx.scalars(select(_job.partition_position).where(among(_job.key, keys))) if p is not None]
    return (min(positions), max(positions)) if positions else None


def announce_settled(tx: Transaction, catalog: str, keys: Collection[str]) -> None:
    """Have these jobs shown again: a run that planned them and then failed has turned them red."""
    settled = select(_job.id).select_from(JOBS_WITH_CLIPS).where(among(_job.key, keys), _job.catalog + "" == catalog)
    job_ids = tx.scalars(settled.where(shown("state").in_(_SETTLED)))
    tx.execute(tables.video_job.update().where(among(_job.id, job_ids)).values(unreported=_job.unreported + 1))


def news_among(tx: Transaction, job_ids: Collection[int], *, complete_only: bool) -> dict[int, int]:
    """How many changes each of these jobs has had since it was last shown."""
    news = select(_job.id, _job.unreported).where(among(_job.id, job_ids), _job.unreported + 0 > 0)
    return dict(tx.execute(news.where(_job.state + "" == State.COMPLETE) if complete_only else news).all())


def mark_reported(tx: Transaction, seen: Mapping[int, int]) -> None:
    """A job that has changed again meanwhile keeps its news."""
    for count in set(seen.values()):
        job_ids = [job_id for job_id, each in seen.items() if each == count]
        unchanged = tables.video_job.update().where(among(_job.id, job_ids), _job.unreported + 0 == count)
        tx.execute(unchanged.values(unreported=0))


def catalogs_in_dagster(tx: Transaction) -> list[str]:
    return tx.scalars(select(tables.outbox.c.catalog))


def retirable(tx: Transaction, catalog: str, dagster_id: str) -> list[Partition]:
    """Superseded jobs that still have a partition in this Dagster instance, and no clip left to collect."""
    if tx.scalar(select(tables.outbox.c.dagster_id).filter_by(catalog=catalog)) != dagster_id:
        return []
    superseded = select(_job.partition_position, _job.key).select_from(JOBS_WITH_CLIPS)
    superseded = superseded.where(_job.wanted_by.is_(None), _job.catalog == catalog)
    collected = _clip.state.not_in((State.SUBMITTING, State.ACCEPTED, State.DOWNLOADING))
    return list(map(Partition._make, tx.execute(superseded.where(_job.partition_position.is_not(None), collected))))


def mark_retired(tx: Transaction, keys: Collection[str]) -> None:
    # One that an import has just brought back is registered again.
    still_news = case((_job.wanted_by.is_not(None), 1), else_=0)
    tx.execute(
        tables.video_job.update().where(among(_job.key, keys)).values(partition_position=None, unreported=still_news)
    )


def _news_of(catalog: str) -> ColumnElement[bool]:
    return and_(_job.catalog == catalog, _HAS_NEWS)


def _sendable_clips(tx: Transaction, catalog: str) -> list[int]:
    pauses, stuck, clip_ids = Pauses(tx), stuck_slots(tx), []
    for lane in Lanes(tx).all():
        pause = pauses.of_provider(lane.provider)
        waiting = pauses.by_person(lane) or (pause and pause.probe_at and pause.probe_at > tx.now)
        # A clip that two catalogs want travels in the lane of the one whose name comes first.
        may_hold_ours = lane.wanted_by <= trial_of(catalog)
        if may_hold_ours and not waiting and stuck.have_room(lane) and sendable(tx, lane, Scope(), 1):
            scope = Scope() if lane.plan.catalog == catalog else Scope.of_catalog(tx, catalog)
            # While a provider is in trouble, a run for one clip finds out as much as a run for thousands.
            clip_ids += sendable(tx, lane, scope, pause.probes + 1 if pause else JOBS_PER_WAVE)[-1 if pause else 0 :]
    return clip_ids


def _drop_idle_news(tx: Transaction, which: ColumnElement[bool]) -> None:
    """Once a job has its partition, only a settled state is news."""
    unsettled = select(_job.id).select_from(JOBS_WITH_CLIPS).where(which, shown("state").not_in(_SETTLED))
    tx.execute(tables.video_job.update().where(among(_job.id, tx.scalars(unsettled))).values(unreported=0))


def _start_over(database: Database, catalog: str, partitions: Partitions, *, was_known: bool) -> None:
    """Follow the order of the partitions that this instance already has, since its ranges do."""
    positions = {key: position for position, key in enumerate(partitions.keys())}
    with database.write() as tx:
        jobs = tables.video_job.update().where(_job.catalog == catalog)
        if was_known:
            in_flight = _job.clip_id.in_(select(_clip.id).where(under_way(tx)))
            matters = or_(_job.wanted_by.is_not(None), in_flight)
            tx.execute(jobs.values(partition_position=None, unreported=case((matters, 1), else_=0)))
        found = tx.execute(select(_job.id, _job.key).where(among(_job.key, positions))).all()
        update_many(tx, tables.video_job, [{"id": job.id, "partition_position": positions[job.key]} for job in found])
        _drop_idle_news(tx, among(_job.id, [job.id for job in found]))
        row = {"catalog": catalog, "dagster_id": partitions.dagster_id, "partitions_added": len(positions)}
        put(tx, tables.outbox, [row])
