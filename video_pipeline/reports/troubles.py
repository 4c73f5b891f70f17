"""When a person is needed. `status --check`, the metrics, the webhook and Dagster's check all go by these rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

from croniter import CroniterError, croniter
from sqlalchemy import func, select

from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import alert
from video_pipeline.delivery.freshness import staleness, was_exported
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.model import Plan
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.catalogs import IS_FINISHED, import_in, newest_current_ids, plan_of
from video_pipeline.queue.lanes import Lanes
from video_pipeline.queue.states import ImportStatus, Role, State
from video_pipeline.reports.status import Status, queue_status
from video_pipeline.reports.waits import Cause, Waits
from video_pipeline.spending.forecast import has_work
from video_pipeline.spending.pauses import Pauses
from video_pipeline.words import counted

# Each is long enough for a healthy deployment to catch up by itself, so that nobody is woken for nothing.
_WORKER_SILENCE = timedelta(minutes=15)
_LONG_OUTAGE = timedelta(hours=1)
_LATE_IMPORT = timedelta(hours=3)
_LATE_WITHDRAWAL = timedelta(minutes=15)
# New videos may wait for a daily export.
_LATE_EXPORT = timedelta(hours=26)
_imports = tables.catalog_import.c


class Kind(StrEnum):
    CANNOT_BUY = "cannot_buy"
    PARKED = "parked"
    REVIEW = "review"
    IMPORT_STOPPED = "import_stopped"
    SHOP = "shop"
    NO_WORKER = "no_worker"
    MISSED_IMPORT = "missed_import"
    STALE_FEED = "stale_feed"


@dataclass(frozen=True)
class Trouble:
    catalog: str
    kind: Kind
    cause: str
    """Tells troubles of one kind apart. Unlike the message, it stays the same for as long as the trouble lasts."""
    message: str

    @property
    def key(self) -> str:
        return f"{self.catalog} {self.kind} {self.cause}".strip()

    def __str__(self) -> str:
        return f"{self.catalog}: {self.message}"


def troubles(pipeline: Pipeline, catalog: str | None = None) -> list[Trouble]:
    """A spent budget and a person's pause are none: somebody chose them."""
    with pipeline.database.read() as tx:
        named = select(_imports.catalog).where(IS_FINISHED).distinct()
        names = [name for name in sorted(tx.scalars(named)) if catalog in (None, name)]
        found = [each for name in names for each in _in_the_ledger(tx, name)]
        now = tx.now
    return [*found, *(each for name in names if (each := _stale_feed(pipeline, name, now)))]


def _in_the_ledger(tx: Transaction, catalog: str) -> Iterator[Trouble]:
    status = queue_status(tx, catalog)
    yield from _awaiting_a_person(catalog, status)
    yield from _stopped_buying(tx, catalog)
    if catalog in newest_current_ids(tx) and (since := _without_a_worker_since(tx, catalog, status)):
        message = f"no worker has run since {_minute(since)}, and jobs wait. Start Dagster or `video-pipeline work`."
        yield Trouble(catalog, Kind.NO_WORKER, "", message)
    in_force = import_in(tx, catalog, Role.IN_FORCE)
    if in_force and in_force.summary["products_valid"] and (due := _missed_import(tx, plan_of(in_force))):
        message = f"the import of {_minute(due)} has not happened. Check its schedule, and its last run's error."
        yield Trouble(catalog, Kind.MISSED_IMPORT, "", message)


def _awaiting_a_person(catalog: str, status: Status) -> Iterator[Trouble]:
    [own] = status.catalogs
    if own.latest_import_status != ImportStatus.ACCEPTED:
        command = f"video-pipeline show --import {own.latest_import_id}"
        message = f"its latest import is {own.latest_import_status}. See `{command}`."
        yield Trouble(catalog, Kind.IMPORT_STOPPED, own.latest_import_status, message)
    for parked in status.parked:
        command = f"video-pipeline show {parked.example_key}"
        message = f"{counted(parked.jobs, 'job')} parked: {parked.error_class}. See `{command}`."
        yield Trouble(catalog, Kind.PARKED, parked.error_class, message)
    if status.review_backlog:
        yield Trouble(catalog, Kind.REVIEW, "", f"{counted(status.review_backlog, 'job')} to review, on the pages.")
    for shop in own.shops:
        if shop.trouble or shop.failing:
            yield Trouble(catalog, Kind.SHOP, shop.shop, " ".join(shop.remarks()))


def _stopped_buying(tx: Transaction, catalog: str) -> Iterator[Trouble]:
    passing = (ErrorClass.OUTAGE, ErrorClass.RATE_LIMITED)
    is_long = any(pause.error_class in passing and tx.now - pause.since > _LONG_OUTAGE for pause in Pauses(tx).all)
    for wait in Waits(tx, catalog).of():
        if wait.is_fault or (wait.cause == Cause.PROVIDER_TROUBLE and is_long):
            yield Trouble(catalog, Kind.CANNOT_BUY, wait.cause, wait.reason)


def _without_a_worker_since(tx: Transaction, catalog: str, status: Status) -> datetime | None:
    """Dagster starts a worker only when there is work, so silence alone is no trouble."""
    seen_at: datetime | None = tx.scalar(select(tables.ledger.c.worker_seen_at))
    if seen_at and tx.now - seen_at < _WORKER_SILENCE:
        return None
    if not (State.CAPTIONING in status.jobs or has_work(tx, Lanes(tx), catalog)):
        return None
    # The work may have only just appeared: by an import, by a person's action, or with a new day's budget.
    history = tables.history.c
    imported_at: datetime = tx.scalar(select(func.max(_imports.imported_at)).filter_by(catalog=catalog))
    acted_at = tx.scalar(select(history.at).order_by(history.id.desc()).limit(1))
    midnight = tx.now.replace(hour=0, minute=0, second=0, microsecond=0)
    may_be_new = tx.now - max(imported_at, acted_at or midnight, midnight) < _WORKER_SILENCE
    # If it was told already, it must not seem to end each midnight.
    was_told = tx.scalar(select(alert.c.trouble).filter_by(trouble=f"{catalog} {Kind.NO_WORKER}"))
    return None if may_be_new and not was_told else seen_at or imported_at


def _missed_import(tx: Transaction, plan: Plan) -> datetime | None:
    if not plan.schedule:
        return None
    try:
        due: datetime = croniter(plan.schedule, (tx.now - _LATE_IMPORT).astimezone(ZoneInfo(plan.timezone))).get_prev(
            datetime
        )
    except CroniterError:
        return None  # Dagster refuses such a schedule when it loads the plan.
    read_at = tx.scalar(select(func.max(_imports.read_at)).filter_by(catalog=plan.catalog, is_trial=False))
    return due if read_at < due else None


def _stale_feed(pipeline: Pipeline, catalog: str, now: datetime) -> Trouble | None:
    with pipeline.database.read() as tx:
        in_force = import_in(tx, catalog, Role.IN_FORCE)
    is_published = was_exported(pipeline.store, catalog)
    if not (in_force and (is_published or plan_of(in_force).destinations)):
        return None
    for only_urgent, patience in ((True, _LATE_WITHDRAWAL if is_published else _LATE_EXPORT), (False, _LATE_EXPORT)):
        stale = staleness(pipeline, catalog, only_urgent=only_urgent)
        if stale and now - stale.since > patience:
            message = (
                f"its feeds are out of date since {_minute(stale.since)}: {stale.reason}. Run `video-pipeline export`."
            )
            return Trouble(catalog, Kind.STALE_FEED, "", message)
    return None


def _minute(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M %Z}"
