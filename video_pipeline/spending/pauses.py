"""Pauses stop submits: a person's until they resume, an account's until one probe gets through."""

from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta

from sqlalchemy import bindparam, func, select

from video_pipeline.db import tables
from video_pipeline.db.bulk import put
from video_pipeline.db.database import Transaction
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.history import Event, write_history
from video_pipeline.queue.lanes import Lane
from video_pipeline.queue.retries import wait_after
from video_pipeline.queue.states import IN_FLIGHT, State
from video_pipeline.queue.wanted import wanted_by

# A longer delay is a quota on submits. Clips that are paid for could expire while their polls waited it out.
_LONGEST_DELAY_OF_POLLS_SECONDS = 60

_DOWN = (ErrorClass.OUTAGE, ErrorClass.NO_CREDIT)
"""What a fallback can stand in for."""

_clip = tables.clip.c
_ALL = select(tables.pause)
_SENT_CLIP = select(_clip.id).where(
    func.coalesce(_clip.account, _clip.provider) == bindparam("account"),
    _clip.state.in_((*IN_FLIGHT, State.DOWNLOADING, State.JUDGING)),
)


@dataclass
class Pause:
    catalog: str
    provider: str
    account: str
    since: datetime
    actor: str
    error_class: str | None
    reason: str
    probe_at: datetime | None = None
    probes: int = 0
    probing: bool = False
    automatic: bool = field(init=False)

    def __post_init__(self) -> None:
        self.automatic = bool(self.account)

    @property
    def scope(self) -> str:
        return " on ".join(filter(None, (self.catalog, self.account or self.provider))) or "everything"

    def covers(self, lane: Lane) -> bool:
        return (
            self.catalog in ("", lane.catalog)
            and self.provider in ("", lane.provider)
            and self.account in ("", lane.account)
        )

    def is_waiting(self, now: datetime) -> bool:
        """For the time of its next probe."""
        return self.probe_at is not None and self.probe_at > now


class Pauses:
    """All pauses, read once for a transaction and written through."""

    def __init__(self, tx: Transaction, actor: str = "") -> None:
        self._tx = tx
        self._actor = actor
        self.all = [Pause(**row._asdict()) for row in tx.execute(_ALL)]

    def by_person(self, lane: Lane) -> bool:
        return any(pause.covers(lane) for pause in self.all if not pause.automatic)

    def of_account(self, account: str | None) -> Pause | None:
        return next((pause for pause in self.all if pause.automatic and pause.account == account), None)

    def is_down_for(self, account: str, minutes: float) -> bool:
        pause = self.of_account(account)
        return bool(pause and pause.error_class in _DOWN and self._tx.now - pause.since >= timedelta(minutes=minutes))

    def delay_of_polls(self, account: str | None) -> float:
        """Seconds for which the provider has asked not to be called at all."""
        pause = self.of_account(account)
        if pause and pause.probe_at and pause.error_class == ErrorClass.RATE_LIMITED and not pause.probing:
            left = (pause.probe_at - self._tx.now).total_seconds()
            return left if 0 < left <= _LONGEST_DELAY_OF_POLLS_SECONDS else 0
        return 0

    def note_trouble(
        self, provider: str, account: str, error_class: str, reason: str, retry_after: float | None
    ) -> None:
        pause = self.of_account(account)
        if pause is None:
            pause = Pause("", provider, account, self._tx.now, self._actor, error_class, reason)
            self.all.append(pause)
            self._log(f"paused {account}: {error_class}: {reason}")
        probe_at = self._tx.now + timedelta(seconds=wait_after(error_class, pause.probes, retry_after))
        if pause.probing or not pause.probe_at or probe_at > pause.probe_at:
            if error_class in _DOWN and pause.error_class not in _DOWN:
                pause.since = self._tx.now
            pause.probe_at, pause.probing, pause.error_class, pause.reason = probe_at, False, error_class, reason
            self._save(pause)

    def note_broken_store(self, provider: str, reason: str) -> None:
        """Stop buying clips that cannot be kept. No probe can tell when that is mended, so a person ends it."""
        if not any((pause.catalog, pause.provider, pause.account) == ("", provider, "") for pause in self.all):
            self.pause("", provider, f"clips cannot be stored: {reason}", ErrorClass.STORAGE_FAILED)

    def store_mended(self) -> None:
        for pause in [pause for pause in self.all if pause.error_class == ErrorClass.STORAGE_FAILED]:
            self._end(pause, "storing is being tried again")

    def start_probe(self, pause: Pause, seconds: float) -> None:
        """No other probe starts for `seconds`, by when this one has reported or its worker is gone."""
        pause.probe_at, pause.probing, pause.probes = self._tx.now + timedelta(seconds=seconds), True, pause.probes + 1
        self._save(pause)

    def probe_now(self, account: str) -> None:
        if pause := self.of_account(account):
            pause.probe_at, pause.probing = self._tx.now, False
            self._save(pause)

    def probe_again(self) -> None:
        """Cut short every wait that a person may have made needless. A rate limit's delay still stands."""
        mendable = (ErrorClass.BAD_KEY, ErrorClass.NO_CREDIT, ErrorClass.OUTAGE, ErrorClass.NO_WEIGHTS)
        for pause in self.all:
            if pause.error_class in mendable and not pause.probing:
                self.probe_now(pause.account)
        unanswered = (_clip.due_at > self._tx.now, _clip.lease_token.is_(None), _clip.error_class.in_(mendable))
        self._tx.execute(tables.clip.update().where(*unanswered).values(due_at=self._tx.now))

    def probe_succeeded(self, account: str) -> None:
        pause = self.of_account(account)
        if pause and pause.probing:
            self._end(pause, "the probe got through")

    def end_needless(self, lanes: list[Lane]) -> None:
        """With no clip left to probe with, an account's pause would stand for ever."""
        for pause in [pause for pause in self.all if pause.automatic]:
            if pause.error_class == ErrorClass.RATE_LIMITED and pause.is_waiting(self._tx.now):
                continue
            import_ids = {lane.import_id for lane in lanes if pause.covers(lane)}
            users = (lane for lane in lanes if lane.import_id in import_ids and lane.may_use(pause.provider))
            has_unsent = any(map(self._has_unsent_clips, users))
            if not has_unsent and not self._tx.scalar(_SENT_CLIP.limit(1), {"account": pause.account}):
                self._end(pause, "no clip waits for it")

    def pause(self, catalog: str, provider: str, reason: str, error_class: str | None = None) -> Pause:
        pause = Pause(catalog, provider, "", self._tx.now, self._actor, error_class, reason)
        self.all.append(pause)
        self._save(pause)
        self._log(f"paused {pause.scope}: {reason}")
        return pause

    def resume(self, catalog: str, provider: str) -> list[Pause]:
        """End every pause within this catalog and provider; empty names mean all."""
        ended = [pause for pause in self.all if catalog in ("", pause.catalog) and provider in ("", pause.provider)]
        for pause in ended:
            self._end(pause)
        return ended

    def _has_unsent_clips(self, lane: Lane) -> bool:
        unsent = select(tables.demand.c.clip_id).filter_by(state=State.READY, provider=lane.provider)
        return bool(self._tx.scalar(unsent.where(wanted_by(tables.demand, lane.catalog, lane.import_id)).limit(1)))

    def _save(self, pause: Pause) -> None:
        put(self._tx, tables.pause, [{each.name: getattr(pause, each.name) for each in fields(pause) if each.init}])

    def _end(self, pause: Pause, why: str | None = None) -> None:
        self.all.remove(pause)
        key = {name: getattr(pause, name) for name in ("catalog", "provider", "account")}
        self._tx.execute(tables.pause.delete().filter_by(**key))
        self._log(f"resumed {pause.scope}" + (f": {why}" if why else ""))

    def _log(self, note: str) -> None:
        write_history(self._tx, self._actor, [Event(note=note)])
