"""When a person is needed. `status --check`, the metrics, the webhook and Dagster's check all go by these rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum
from zoneinfo import ZoneInfo

from croniter import CroniterError, croniter
from sqlalchemy import func, select

from video_pipeline.db import tables
from video_pipeline.db.bulk import unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.delivery.freshness import RESTED, staleness, was_exported
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.model import Plan
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.catalogs import IS_FINISHED, import_in, newest_current_ids, plan_of
from video_pipeline.queue.lanes import Lanes
from video_pipeline.queue.states import ImportStatus, Role, State
from video_pipeline.queue.wanted import active_in
from video_pipeline.reports.status import Status, queue_status
from video_pipeline.reports.waits import Cause, Waits
from video_pipeline.spending.forecast import UNDER_WAY, has_work
from video_pipeline.spending.pauses import Pauses
from video_pipeline.words import counted

# Each is long enough for a healthy deployment to catch up by itself, so that nobody is woken for nothing.
_WORKER_SILENCE = timedelta(minutes=15)
_LONG_OUTAGE = timedelta(hours=1)
_LATE_IMPORT = timedelta(hours=3)
_LATE_WITHDRAWAL = timedelta(minutes=15)
# New videos may wait for a daily export.
_LATE_EXPORT = timedelta(hours=26)
_imports, _job, _clip = tables.catalog_import.c, tables.video_job.c, tables.clip.c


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
    if catalog in newest_current_ids(tx) and _lacks_a_worker(tx, catalog):
        message = "jobs wait, and no worker has run for 15 minutes. Start Dagster or `video-pipeline work`."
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


def _lacks_a_worker(tx: Transaction, catalog: str) -> bool:
    """Dagster starts a worker only when there is work, so silence alone is no trouble."""
    a_while_ago, seen, history = tx.now - _WORKER_SILENCE, tables.worker_seen.c, tables.history.c
    if tx.scalar(select(seen.at).where(seen.catalog.in_(("", catalog)), seen.at > a_while_ago).limit(1)):
        return False
    # A pause may have only just ended, or a new day's budget begun.
    latest = tx.execute(select(history.at, history.clip_id).order_by(history.id.desc()).limit(1)).first()
    if latest and latest.clip_id is None and latest.at > a_while_ago:
        return False
    could_work = all(has_work(each, Lanes(tx), catalog) for each in (tx, replace(tx, now=a_while_ago)))
    import_id = newest_current_ids(tx)[catalog]
    renders = select(_job.id).where(active_in(catalog, import_id, State.CAPTIONING), _job.state_since < a_while_ago)
    clips = select(_job.id).where(
        active_in(catalog, import_id, State.AWAITING_CLIP),
        _clip.id == _job.clip_id,
        unindexed(_clip.state).in_((State.READY, *UNDER_WAY)),
        _clip.state_since < a_while_ago,
    )
    return bool(tx.scalar(select(renders.exists())) or (could_work and tx.scalar(select(clips.exists()))))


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
        if stale and stale.reason != RESTED and now - stale.since > patience:
            message = (
                f"its feeds are out of date since {_minute(stale.since)}: {stale.reason}. Run `video-pipeline export`."
            )
            return Trouble(catalog, Kind.STALE_FEED, "", message)
    return None


def _minute(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M %Z}"
