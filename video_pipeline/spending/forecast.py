"""What can still advance without a person, a new day's budget or the end of an account's pause."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import ColumnElement, and_, or_, select

from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import clip
from video_pipeline.queue.lanes import Lanes
from video_pipeline.queue.retries import ACCOUNT_WIDE
from video_pipeline.queue.states import State
from video_pipeline.spending.budget import Allowance
from video_pipeline.spending.pauses import Pauses
from video_pipeline.spending.routes import Route, open_routes
from video_pipeline.spending.scope import Scope
from video_pipeline.spending.slots import Slots

# A worker sits out an account's trouble that ends sooner than this, and calls anything longer a pause.
PATIENCE = timedelta(seconds=60)
UNDER_WAY = (State.LEASED, State.SUBMITTING, State.RETRY_WAIT, State.ACCEPTED, State.DOWNLOADING, State.JUDGING)


def under_way(tx: Transaction, states: Collection[State] = UNDER_WAY) -> ColumnElement[bool]:
    """Clips in these states that a worker should stay for."""
    is_answered = or_(clip.c.error_class.is_(None), clip.c.error_class.not_in(ACCOUNT_WIDE))
    is_soon = or_(clip.c.lease_token.is_not(None), clip.c.due_at <= tx.now + PATIENCE)
    return and_(clip.c.state.in_(states), or_(is_answered, is_soon))


def stuck_slots(tx: Transaction) -> Slots:
    """Those that will not come free soon, because the provider does not answer the polls of their clips."""
    return Slots(tx, counting=~under_way(tx))


def next_affordable(tx: Transaction, route: Route, scope: Scope, most: int) -> list[int]:
    """The ids of the route's next clips, as far as the budgets go."""
    found = tx.execute(*scope.next_clips(route.lane, most, route.only))
    if not (estimates := {row.id: row.estimate_usd for row in found}):
        return []
    allowance = Allowance.read(tx)
    return [each for each, usd in estimates.items() if allowance.take(route.lane.plan, route.price(usd))]


def clips_to_send(tx: Transaction, lanes: Lanes, catalog: str, most: int) -> list[int]:
    """The catalog's clips that a worker would send now."""
    pauses, stuck, clip_ids = Pauses(tx), stuck_slots(tx), []
    for route in open_routes(tx, lanes, pauses):
        pause = pauses.of_account(route.to.account)
        if route.lane.catalog != catalog or (pause and pause.is_waiting(tx.now)) or not stuck.have_room(route.to):
            continue
        if pause:
            # While an account is in trouble, its next probe finds out as much as thousands of clips would.
            clip_ids += next_affordable(tx, route, Scope(), pause.probes + 1)[-1:]
        elif next_affordable(tx, route, Scope(), 1):
            clip_ids += next_affordable(tx, route, Scope(), most)
    return clip_ids


def has_work(tx: Transaction, lanes: Lanes, catalog: str) -> bool:
    """Whether a worker would do anything for the catalog's clips."""
    sent = select(clip.c.id).where(under_way(tx), Scope(catalog).contains(clip.c.id))
    return bool(tx.scalar(sent.limit(1)) or clips_to_send(tx, lanes, catalog, 1))
