"""How far a worker goes, and whether it has got there."""

from enum import Enum

from sqlalchemy import select

from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import clip
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.lanes import Lane, Lanes
from video_pipeline.queue.states import State
from video_pipeline.spending.forecast import PATIENCE, next_affordable, stuck_slots, under_way
from video_pipeline.spending.pauses import Pauses
from video_pipeline.spending.routes import open_routes
from video_pipeline.spending.scope import Scope
from video_pipeline.worker.steps import KINDS

# Outage probes back off to a few seconds apart within this many, and a run should not hang on for the rest.
_PROBES_SAT_OUT = 3


class Milestone(Enum):
    """The value is the states that no clip is in any more."""

    SUBMITTED = (State.LEASED, State.SUBMITTING, State.RETRY_WAIT)
    GENERATED = (*SUBMITTED, State.ACCEPTED)
    IDLE = (*GENERATED, State.DOWNLOADING, State.JUDGING)


def is_reached(tx: Transaction, lanes: Lanes, scope: Scope, milestone: Milestone) -> bool:
    short_of_it = select(clip.c.id).where(under_way(tx, milestone.value), scope.contains(clip.c.id))
    if tx.scalar(short_of_it.where(clip.c.provider.not_in(lanes.unavailable_providers)).limit(1)):
        return False
    pauses, stuck = Pauses(tx), stuck_slots(tx)
    if any(lane.has_pending_terms and scope.takes_in(lane) for lane in lanes.workable):
        return False
    for route in open_routes(tx, lanes, pauses):
        may_buy = (
            scope.takes_in(route.lane) and stuck.have_room(route.to) and _is_worth_waiting_for(tx, pauses, route.to)
        )
        if may_buy and next_affordable(tx, route, scope, 1):
            return False
    return milestone != Milestone.IDLE or not any(kind.is_pending(tx, lanes, scope) for kind in KINDS)


def _is_worth_waiting_for(tx: Transaction, pauses: Pauses, lane: Lane) -> bool:
    pause = pauses.of_account(lane.account)
    if not pause or not pause.is_waiting(tx.now) or pause.probing:
        return True
    is_passing = pause.error_class == ErrorClass.RATE_LIMITED or pause.probes < _PROBES_SAT_OUT
    return is_passing and not pause.is_waiting(tx.now + PATIENCE)
