"""What may be sent right now: pauses, slots, the submit rate and budgets, across all workers."""

from collections.abc import Iterable
from datetime import timedelta
from enum import Enum, auto
from functools import cached_property

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.bulk import put
from video_pipeline.queue.lanes import Lane, Lanes
from video_pipeline.queue.records import Clip
from video_pipeline.queue.states import State
from video_pipeline.queue.turn import Queue
from video_pipeline.spending.budget import Allowance
from video_pipeline.spending.pauses import Pauses
from video_pipeline.spending.routes import Route, open_routes
from video_pipeline.spending.scope import Scope
from video_pipeline.spending.slots import Slots

# A worker that wakes a little late may catch up by this much; any more would be a burst.
_RATE_SLACK = timedelta(milliseconds=50)


class Admission(Enum):
    SEND = auto()
    WAIT = auto()
    """For a slot or the submit rate; not for long."""
    PUT_BACK = auto()


class Gate:
    """Counts from the moment it is built, so build it after the turn's outcomes are recorded."""

    def __init__(self, queue: Queue, lanes: Lanes, pauses: Pauses) -> None:
        self._queue = queue
        self._pauses = pauses
        self._unsaved_spend = queue.unsaved_spend()
        self._slots = Slots(queue.tx)
        for clip, stored in queue.unsaved_moves(Clip):
            self._slots.note_move(clip.account, stored.state, clip.state)
        self.routes = [route for route in open_routes(queue.tx, lanes, pauses) if not route.lane.has_pending_terms]
        self.next_opening: float | None = None
        """Seconds until the submit rate lets a waiting clip through."""

    def admit(self, route: Route, clip: Clip, *, is_probe: bool, has_sender: bool) -> Admission:
        """SEND takes the slot, the budget and the place in the submit rate: the caller must open the attempt."""
        pause, usd = self._pauses.of_account(route.to.account), route.price(clip.estimate_usd)
        if (pause and not (is_probe and pause.probing)) or self._allowance.cap_against(route.lane.plan, usd):
            return Admission.PUT_BACK
        if not (has_sender and self._slots.have_room(route.to) and self._take_place_in_rate(route.to)):
            return Admission.WAIT
        self._allowance.take(route.lane.plan, usd)
        self._slots.note_move(route.to.account, State.LEASED, State.SUBMITTING)
        return Admission.SEND

    def next_clips(self, route: Route, scope: Scope, most: int, ahead: Iterable[tuple[Route, Clip]]) -> list[Clip]:
        """The route's next clips that the budget covers. For an account that is paused, one to probe with at most.

        The clips `ahead` are prepared already. They count, or a worse clip could overtake them for the last money.
        """
        pause, plan = self._pauses.of_account(route.to.account), route.lane.plan
        if most <= 0 or (pause and (pause.is_waiting(self._queue.now) or not self._slots.have_room(route.to))):
            return []
        query = scope.next_clips(route.lane, pause.probes + 1 if pause else most, route.only)
        if not (found := self._queue.tx.execute(*query).all()):
            return []
        allowance = self._allowance.copy()
        for its_route, clip in ahead:
            allowance.take(its_route.lane.plan, its_route.price(clip.estimate_usd))
        affordable = list(
            {row.id: None for row in found if not allowance.cap_against(plan, route.price(row.estimate_usd))}
        )
        # Each probe tries another clip, in case the trouble is with one clip and not with the account.
        chosen = affordable[-1:] if pause else affordable
        self._queue.load(Clip, chosen)
        clips = (self._queue.get(Clip, clip_id) for clip_id in chosen)
        return [
            clip for clip in clips if clip.state == State.READY and allowance.take(plan, route.price(clip.estimate_usd))
        ]

    @cached_property
    def _allowance(self) -> Allowance:
        return Allowance.read(self._queue.tx, self._unsaved_spend)

    def _take_place_in_rate(self, lane: Lane) -> bool:
        if lane.options.submits_per_minute is None:
            return True
        tx, clock = self._queue.tx, tables.submit_clock
        allowed_at = tx.scalar(select(clock.c.next_submit_at).filter_by(account=lane.account)) or tx.now
        if allowed_at > tx.now:
            self.next_opening = (allowed_at - tx.now).total_seconds()
            return False
        next_at = max(allowed_at, tx.now - _RATE_SLACK) + timedelta(minutes=1 / lane.options.submits_per_minute)
        put(tx, clock, [{"account": lane.account, "next_submit_at": next_at}])
        return True
