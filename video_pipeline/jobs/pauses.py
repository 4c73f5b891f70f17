"""Pauses stop submits: a person's until they resume, a provider's until one probe gets through."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.bulk import put
from video_pipeline.db.database import Transaction
from video_pipeline.jobs.history import Event, write_history
from video_pipeline.jobs.lanes import Lane
from video_pipeline.providers.contract import ErrorClass

PROVIDER_WIDE = (ErrorClass.BAD_KEY, ErrorClass.NO_CREDIT, ErrorClass.RATE_LIMITED, ErrorClass.OUTAGE)
LONGEST_WAIT_SECONDS = 300
_LONGEST_RETRY_AFTER_SECONDS = 86_400

_ALL = select(tables.pause)


@dataclass
class Pause:
    catalog: str
    provider: str
    automatic: bool
    since: datetime
    actor: str
    error_class: str | None
    reason: str
    probe_at: datetime | None = None
    probes: int = 0
    probing: bool = False

    def covers(self, lane: Lane) -> bool:
        return self.catalog in ("", lane.plan.catalog) and self.provider in ("", lane.provider)


def wait_after(error_class: str, failures: int, retry_after: float | None = None) -> float:
    """Seconds before a provider in this kind of trouble is tried again."""
    if retry_after is not None:
        return min(retry_after, _LONGEST_RETRY_AFTER_SECONDS)
    if error_class in (ErrorClass.BAD_KEY, ErrorClass.NO_CREDIT):
        return LONGEST_WAIT_SECONDS
    # A rate limit holds polls back too, and those free the very slots that it may be about.
    longest = 30 if error_class == ErrorClass.RATE_LIMITED else LONGEST_WAIT_SECONDS
    return min(0.25 * 4.0 ** min(failures, 9), longest)


class Pauses:
    """All pauses, read once for a transaction and written through."""

    def __init__(self, tx: Transaction, actor: str = "") -> None:
        self._tx = tx
        self._actor = actor
        self.all = [Pause(*row) for row in tx.execute(_ALL)]

    def by_person(self, lane: Lane) -> bool:
        return any(pause.covers(lane) for pause in self.all if not pause.automatic)

    def of_provider(self, provider: str) -> Pause | None:
        return next((pause for pause in self.all if pause.automatic and pause.provider == provider), None)

    def rate_limit_left(self, provider: str) -> float:
        """Seconds for which the provider has asked not to be called at all."""
        pause = self.of_provider(provider)
        if pause and pause.probe_at and pause.error_class == ErrorClass.RATE_LIMITED and not pause.probing:
            return max(0, (pause.probe_at - self._tx.now).total_seconds())
        return 0

    def note_trouble(self, provider: str, error_class: str, reason: str, retry_after: float | None = None) -> None:
        pause = self.of_provider(provider)
        if pause is None:
            pause = Pause("", provider, True, self._tx.now, self._actor, error_class, reason)
            self.all.append(pause)
            self._log(f"paused {provider}: {error_class}: {reason}")
        probe_at = self._tx.now + timedelta(seconds=wait_after(error_class, pause.probes, retry_after))
        if pause.probing or not pause.probe_at or probe_at > pause.probe_at:
            pause.probe_at, pause.probing, pause.error_class, pause.reason = probe_at, False, error_class, reason
            put(self._tx, tables.pause, [vars(pause)])

    def start_probe(self, pause: Pause, seconds: float) -> None:
        """No other probe starts for `seconds`, by when this one has reported or its worker is gone."""
        pause.probe_at, pause.probing, pause.probes = self._tx.now + timedelta(seconds=seconds), True, pause.probes + 1
        put(self._tx, tables.pause, [vars(pause)])

    def probe_now(self, provider: str) -> None:
        if pause := self.of_provider(provider):
            pause.probe_at, pause.probing = self._tx.now, False
            put(self._tx, tables.pause, [vars(pause)])

    def probe_again(self) -> None:
        """Cut short every wait that a person may have made needless. A rate limit's delay still stands."""
        mendable = (ErrorClass.BAD_KEY, ErrorClass.NO_CREDIT, ErrorClass.OUTAGE)
        for pause in self.all:
            if pause.error_class in mendable and not pause.probing:
                self.probe_now(pause.provider)
        clip = tables.clip.c
        unanswered = (clip.due_at > self._tx.now, clip.lease_token.is_(None), clip.error_class.in_(mendable))
        self._tx.execute(tables.clip.update().where(*unanswered).values(due_at=self._tx.now))

    def probe_succeeded(self, provider: str) -> None:
        pause = self.of_provider(provider)
        if pause and pause.probing:
            self._remove(pause)
            self._log(f"resumed {provider}: the probe got through")

    def pause(self, catalog: str, provider: str, reason: str) -> None:
        put(self._tx, tables.pause, [vars(Pause(catalog, provider, False, self._tx.now, self._actor, None, reason))])
        self._log(f"paused {describe_scope(catalog, provider)}: {reason}")

    def resume(self, catalog: str, provider: str) -> list[Pause]:
        """End every pause within this catalog and provider; empty names mean all."""
        ended = [pause for pause in self.all if catalog in ("", pause.catalog) and provider in ("", pause.provider)]
        for pause in ended:
            self._remove(pause)
            self._log(f"resumed {describe_scope(pause.catalog, pause.provider)}")
        return ended

    def _remove(self, pause: Pause) -> None:
        self.all.remove(pause)
        key = {name: getattr(pause, name) for name in ("catalog", "provider", "automatic")}
        self._tx.execute(tables.pause.delete().filter_by(**key))

    def _log(self, note: str) -> None:
        write_history(self._tx, self._actor, [Event(note=note)])


def describe_scope(catalog: str, provider: str) -> str:
    return " on ".join(filter(None, (catalog, provider))) or "everything"
