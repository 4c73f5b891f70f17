"""Clips, video jobs and attempts, as a turn reads and changes them. The fields are the tables' columns."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

from sqlalchemy import Table

from video_pipeline.db import tables
from video_pipeline.queue.history import Event
from video_pipeline.queue.states import CLIP_MOVES, JOB_MOVES, Outcome, State


class Charge(NamedTuple):
    """What an attempt takes from its day's budget."""

    attempts: int = 0
    clips: int = 0
    usd: Decimal = Decimal(0)
    unpriced_clips: int = 0


def charge_of(outcome: Outcome, estimate_usd: Decimal | None, billed_usd: Decimal | None) -> Charge:
    """An attempt stays charged until it is proved to have cost nothing."""
    if outcome == Outcome.NOT_ACCEPTED or (outcome == Outcome.FAILED and billed_usd == 0):
        return Charge(attempts=1)
    usd = estimate_usd if billed_usd is None else billed_usd
    return Charge(attempts=1, clips=1, usd=usd or Decimal(0), unpriced_clips=int(usd is None))


@dataclass
class Attempt:
    clip_id: int
    number: int
    outcome: Outcome
    catalog: str
    import_id: int
    worker: str
    software_version: str
    adapter_version: str
    request_hash: str
    provider: str
    account: str
    model: str
    image_sha256: str
    parameters: dict[str, Any]
    idempotency_key: str
    marker: str | None
    started_at: datetime
    waiting_since: datetime
    ended_at: datetime | None = None
    request_id: str | None = None
    remote_id: str | None = None
    http_status: int | None = None
    error_class: str | None = None
    detail: str | None = None
    polls: dict[str, Any] | None = None
    usage: dict[str, Any] | None = None
    estimate_usd: Decimal | None = None
    billed_usd: Decimal | None = None
    object_key: str | None = None
    sha256: str | None = None
    size_bytes: int | None = None
    seconds: float | None = None

    @property
    def charge(self) -> Charge:
        return charge_of(self.outcome, self.estimate_usd, self.billed_usd)

    @property
    def was_generated(self) -> bool:
        """Once the provider has reported a clip, we take it to be billed, whatever it says later."""
        return bool(self.polls and self.polls.get("generated"))

    def end(self, outcome: Outcome, now: datetime, error_class: str | None = None, detail: str | None = None) -> None:
        self.outcome, self.ended_at, self.error_class, self.detail = outcome, now, error_class, detail


@dataclass
class Work:
    """Whatever a step can be leased on. Leases, retries, parking and history are the same for all of it."""

    table: ClassVar[Table]
    moves: ClassVar[dict[State, set[State]]]

    id: int
    state: State
    state_since: datetime
    due_at: datetime | None
    lease_owner: str | None
    lease_token: str | None
    lease_step: str | None
    failures: dict[str, int] | None
    error_class: str | None
    note: str | None
    object_key: str | None
    sha256: str | None
    size_bytes: int | None

    def event(self, to: State, note: str | None) -> Event:
        raise NotImplementedError

    def count_failure(self, name: str) -> int:
        count = (self.failures or {}).get(name, 0) + 1
        self.failures = {**(self.failures or {}), name: count}
        return count

    def forgive(self, *prefixes: str) -> None:
        if self.failures:
            self.failures = {name: count for name, count in self.failures.items() if not name.startswith(prefixes)}


@dataclass
class Clip(Work):
    table = tables.clip
    moves = CLIP_MOVES

    request_hash: str
    take: int
    provider: str
    account: str | None
    request: dict[str, Any]
    fallback_request: dict[str, Any] | None
    estimate_usd: Decimal | None
    manual_review: bool
    reviewed_by: str | None
    attempts: int
    width: int | None
    height: int | None
    seconds: float | None
    is_generated: bool
    wants_likeness: bool
    retakes: int
    predates_likeness: bool
    likeness_score: float | None
    likeness_version: str | None
    likeness_doubt: str | None
    worst_frame_seconds: float | None
    file_doubt: str | None

    @property
    def last_request(self) -> dict[str, Any]:
        """As its latest attempt sent it."""
        return self.fallback_request or self.request

    @property
    def last_provider(self) -> str:
        return str(self.last_request["provider"])

    def event(self, to: State, note: str | None) -> Event:
        return Event(self.id, None, self.state, to, note)


@dataclass
class VideoJob(Work):
    table = tables.video_job
    moves = JOB_MOVES

    key: str
    catalog: str
    product_id: str
    template: str
    locale: str
    aspect_ratio: str
    clip_id: int
    captions: dict[str, Any] | None
    width: int | None
    height: int | None
    seconds: float | None
    shown_price: str | None
    copy_finding: str | None
    flagged_words: list[str] | None

    def event(self, to: State, note: str | None) -> Event:
        return Event(self.clip_id, self.id, self.state, to, note)
