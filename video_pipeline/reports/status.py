"""The queue's health. Every query here reads an index or a bounded number of rows."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from statistics import fmean
from typing import Any

from sqlalchemy import ColumnElement, func, select

from video_pipeline.db import tables
from video_pipeline.db.bulk import unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.plan.feed_ids import unchosen_feeds
from video_pipeline.plan.model import Budget
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.blocks import Block, all_blocks
from video_pipeline.queue.catalogs import (
    IS_FINISHED,
    import_in,
    latest_import,
    latest_reading,
    newest_current_ids,
    plan_of,
)
from video_pipeline.queue.lanes import Lanes
from video_pipeline.queue.leases import EXPIRED_LEASES
from video_pipeline.queue.states import AWAITING_PERSON, CLIP_MOVES, COPY_STATES, JOB_MOVES, ImportStatus, Role, State
from video_pipeline.queue.video_jobs import SHOWN_STATE, select_trial_jobs
from video_pipeline.queue.wanted import active_in, any_active_in, count_blocked, is_active_in, wanted_by
from video_pipeline.reports.deliveries import ShopStatus, shop_statuses
from video_pipeline.reports.waits import budget_wait
from video_pipeline.spending.backlog import Backlog, backlog_of
from video_pipeline.spending.budget import Allowance
from video_pipeline.spending.pauses import Pause, Pauses
from video_pipeline.spending.queued import queued_purchase
from video_pipeline.spending.scope import Scope

_job, _clip, _imports = tables.video_job.c, tables.clip.c, tables.catalog_import.c
_RECENT_MOVES = 5000
# Clips that are ready, complete or wait for a person can number millions; their jobs are counted without visiting them.
_FEW_CLIP_STATES = [state for state in CLIP_MOVES if state not in (State.READY, State.COMPLETE, *AWAITING_PERSON)]


@dataclass(frozen=True)
class Parked:
    error_class: str
    jobs: int
    example_key: str


@dataclass(frozen=True)
class CatalogStatus:
    name: str
    import_id: int | None
    imported_at: datetime | None
    latest_import_id: int
    latest_import_status: str
    invalid_rows: int
    clips_today: int
    usd_today: Decimal
    clips_per_day: int | None
    usd_per_day: Decimal | None
    usd_this_month: Decimal
    usd_per_month: Decimal | None
    awaits_budget: bool
    budget_wait: str | None
    adapter_problems: list[str]
    """Why this machine can buy and collect nothing for some of its templates."""
    feeds_without_id: list[str]
    """Those that list SKUs only because the plan has not chosen their `id`."""
    shops: list[ShopStatus]


@dataclass(frozen=True)
class Status:
    jobs: dict[str, int]
    """The wanted jobs, by the state that they show."""
    queue_age_seconds: float
    """How long the next clip to be sent has waited."""
    mean_seconds_in_state: dict[str, float]
    """Over the latest moves of all catalogs."""
    attempts: int
    expired_leases: int
    unknown_submits: int
    invalid_rows: int
    review_backlog: int
    clips_charged: int
    usd_charged: Decimal
    unpriced_clips: int
    usd_per_month: Decimal | None
    """The cap over all catalogs."""
    parked: list[Parked]
    pauses: list[Pause]
    blocks: list[Block]
    catalogs: list[CatalogStatus]

    @property
    def awaits_someone(self) -> bool:
        """Whether the work left, if any, needs a person, budget or a paused provider."""
        unfinished = any(state not in (State.COMPLETE, State.REJECTED, State.BLOCKED) for state in self.jobs)
        return unfinished or any(catalog.latest_import_status == ImportStatus.HELD for catalog in self.catalogs)


def queue_status(tx: Transaction, catalog: str | None = None) -> Status:
    lanes = Lanes(tx)
    jobs = count_catalog_jobs(tx, catalog)
    imported = [catalog] if catalog else sorted(tx.scalars(select(_imports.catalog).where(IS_FINISHED).distinct()))
    catalogs = [status for name in imported if (status := _catalog_status(tx, lanes, name))]
    spend = tables.spend.c
    spent = select(*(func.sum(spend[name]) for name in ("attempts", "clips", "usd", "unpriced_clips")))
    attempts, clips, usd, unpriced = tx.execute(spent.where(spend.catalog.in_(imported))).one()
    unknown = select(func.count()).where(
        _clip.state.in_((State.SUBMITTING, State.NEEDS_ATTENTION)), _clip.error_class == ErrorClass.UNKNOWN_SUBMIT
    )
    heads = (tx.execute(*Scope().next_clips(lane, 1)).first() for lane in lanes.all if catalog in (None, lane.catalog))
    return Status(
        jobs=jobs,
        queue_age_seconds=max(((tx.now - head.state_since).total_seconds() for head in heads if head), default=0),
        mean_seconds_in_state=_mean_seconds_in_state(tx),
        attempts=int(attempts or 0),
        expired_leases=tx.scalar(select(tables.counter.c.total).filter_by(name=EXPIRED_LEASES)) or 0,
        unknown_submits=tx.scalar(unknown.where(Scope(catalog).contains(_clip.id))),
        invalid_rows=sum(status.invalid_rows for status in catalogs),
        review_backlog=jobs.get(State.REVIEW, 0),
        clips_charged=int(clips or 0),
        usd_charged=usd or Decimal(0),
        unpriced_clips=int(unpriced or 0),
        usd_per_month=tx.scalar(select(tables.ledger.c.usd_per_month)),
        parked=_parked(tx, newest_current_ids(tx, catalog)),
        pauses=[pause for pause in Pauses(tx).all if not catalog or pause.catalog in ("", catalog)],
        blocks=[block for block in all_blocks(tx) if not catalog or block.catalog in ("", catalog)],
        catalogs=catalogs,
    )


def backlogs(tx: Transaction, catalog: str | None = None) -> dict[str, Backlog]:
    """By catalog. It reads every clip that waits, so it is no part of `queue_status`."""
    plans = {lane.catalog: lane.plan for lane in reversed(Lanes(tx).all) if catalog in (None, lane.catalog)}
    purchases = {name: queued_purchase(tx, name) for name in sorted(plans)}
    return {name: backlog_of(tx, plans[name], purchase) for name, purchase in purchases.items() if purchase.clips}


def count_catalog_jobs(tx: Transaction, catalog: str | None) -> dict[str, int]:
    current = newest_current_ids(tx, catalog)
    counts: Counter[str] = Counter()
    for name, import_id in current.items():
        own = select(_job.state, func.count()).where(active_in(name, import_id, *JOB_MOVES)).group_by(_job.state)
        counts.update(dict(tx.execute(own).all()))
        counts[State.BLOCKED] += count_blocked(tx, name, import_id)
        awaiting_person = _count_awaiting_person(tx, name, import_id)
        counts.update(awaiting_person)
        counts[State.AWAITING_CLIP] -= sum(awaiting_person.values())
    # A subquery for each clip, because Postgres would answer a join by reading every job.
    jobs = select(func.count()).where(_job.clip_id == _clip.id, _job.state == State.AWAITING_CLIP)
    jobs = jobs.where(is_active_in(current))
    waiting = select(_clip.state, func.sum(jobs.scalar_subquery())).where(_clip.state.in_(_FEW_CLIP_STATES))
    by_clip = {state: int(total) for state, total in tx.execute(waiting.group_by(_clip.state))}
    counts.update(by_clip)
    counts[State.READY] = counts.pop(State.AWAITING_CLIP, 0) - sum(by_clip.values())
    return {state.value: counts[state] for state in State if counts[state]}


def _count_awaiting_person(tx: Transaction, catalog: str, import_id: int) -> dict[str, int]:
    """The jobs that wait for a clip which waits for a person, by that clip's state."""
    demand = tables.demand.c
    totals = select(demand.state, func.sum(demand.jobs)).where(wanted_by(tables.demand, catalog, import_id))
    totals = totals.where(demand.state.in_(AWAITING_PERSON)).group_by(demand.state)
    return {state: int(jobs) for state, jobs in tx.execute(totals)}


def count_trial_jobs(tx: Transaction, catalog: str) -> dict[str, int]:
    trial = import_in(tx, catalog, Role.TRIAL)
    return Counter(tx.scalars(select_trial_jobs(trial, SHOWN_STATE)) if trial else ())


def _parked(tx: Transaction, current: dict[str, int]) -> list[Parked]:
    def grouped(error_class: Any, *conditions: ColumnElement[bool]) -> list[Parked]:
        groups = select(error_class, func.count(), func.min(unindexed(_job.key))).where(*conditions)
        return [Parked(*row) for row in tx.execute(groups.group_by(error_class))]

    of_parked_clip = (_clip.state == State.NEEDS_ATTENTION, _job.clip_id == _clip.id, _job.state.not_in(COPY_STATES))
    return [
        *grouped(_clip.error_class, *of_parked_clip, is_active_in(current)),
        *grouped(_job.error_class, any_active_in(current, State.NEEDS_ATTENTION)),
    ]


def _mean_seconds_in_state(tx: Transaction) -> dict[str, float]:
    history = tables.history.c
    moves = select(history.clip_id, history.from_state, history.at).where(
        history.id > select(func.max(history.id) - _RECENT_MOVES).scalar_subquery(),
        history.job_id.is_(None),
        history.from_state != history.to_state,
    )
    entered: dict[int, datetime] = {}
    stays: dict[str, list[float]] = defaultdict(list)
    for clip_id, state, left_at in tx.execute(moves.order_by(history.id)):
        if clip_id in entered:
            stays[state].append((left_at - entered[clip_id]).total_seconds())
        entered[clip_id] = left_at
    return {state.value: round(fmean(stays[state]), 3) for state in State if state in stays}


def _catalog_status(tx: Transaction, lanes: Lanes, name: str) -> CatalogStatus | None:
    latest = latest_reading(tx, name) or latest_import(tx, name, is_trial=True)
    if latest is None:
        return None
    current = import_in(tx, name, Role.IN_FORCE)
    own_lanes = [lane for lane in lanes.all if lane.catalog == name]
    spent, budget = Allowance.read(tx).spent[name], own_lanes[0].plan.budget if own_lanes else Budget()
    waits = [wait.reason for lane in own_lanes if (wait := budget_wait(tx, lanes, lane))]
    return CatalogStatus(
        name=name,
        import_id=current and current.id,
        imported_at=current and current.imported_at,
        latest_import_id=latest.id,
        latest_import_status=latest.status,
        invalid_rows=(current or latest).summary["products_invalid"],
        clips_today=spent.clips_today,
        usd_today=spent.usd_today,
        clips_per_day=budget.clips_per_day,
        usd_per_day=budget.usd_per_day,
        usd_this_month=spent.usd_this_month,
        usd_per_month=budget.usd_per_month,
        awaits_budget=bool(waits),
        budget_wait=next(iter(waits), None),
        adapter_problems=sorted({problem for lane in own_lanes if (problem := lanes.adapter_problem(lane.provider))}),
        feeds_without_id=[*unchosen_feeds(plan_of(current), current.summary.get("platform"))] if current else [],
        shops=shop_statuses(tx, name),
    )
