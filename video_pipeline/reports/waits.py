"""Why a catalog buys nothing, where the cause is not with any one job."""

from dataclasses import dataclass
from enum import StrEnum

from video_pipeline.db.database import Transaction
from video_pipeline.money import dollars
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.lanes import Lane, Lanes
from video_pipeline.spending.budget import Allowance, Cap
from video_pipeline.spending.forecast import PATIENCE
from video_pipeline.spending.pauses import Pause, Pauses
from video_pipeline.spending.routes import Route, open_routes
from video_pipeline.spending.scope import Scope
from video_pipeline.words import counted


class Cause(StrEnum):
    BAD_KEY = "bad_key"
    NO_CREDIT = "no_credit"
    NO_ADAPTER = "no_adapter"
    NO_WEIGHTS = "no_weights"
    NO_PRICE = "no_price"
    STORAGE_FAILED = "storage_failed"
    PROVIDER_TROUBLE = "provider_trouble"
    PAUSED = "paused"
    BUDGET = "budget"


@dataclass(frozen=True)
class Wait:
    cause: Cause
    reason: str
    """A sentence that stays the same for as long as the wait does."""

    @property
    def is_fault(self) -> bool:
        """Nobody chose it, and it will not pass by itself."""
        return self.cause not in (Cause.PROVIDER_TROUBLE, Cause.PAUSED, Cause.BUDGET)


class Waits:
    def __init__(self, tx: Transaction, catalog: str) -> None:
        lanes, pauses = Lanes(tx), Pauses(tx)
        self._found = [
            (lane.provider, wait)
            for lane in lanes.all
            if lane.catalog == catalog
            for wait in _waits_of(tx, lanes, pauses, lane)
        ]

    def of(self, provider: str | None = None) -> list[Wait]:
        """Those that hold up this provider's clips, or any."""
        return list({wait.reason: wait for each, wait in self._found if provider in (None, each)}.values())


def budget_wait(tx: Transaction, lanes: Lanes, lane: Lane) -> Wait | None:
    """If the lane's next clip is not bought for want of money, on the last route that is open to it."""
    routes = [route for route in open_routes(tx, lanes, Pauses(tx)) if route.lane is lane] or [Route(lane, lane)]
    heads = ((route, tx.execute(*Scope().next_clips(lane, 1, route.only)).first()) for route in reversed(routes))
    prices = [route.price(head.estimate_usd) for route, head in heads if head]
    allowance = Allowance.read(tx)
    if not (prices and (cap := allowance.cap_against(lane.plan, prices[0]))):
        return None
    if cap == Cap.ALL_CATALOGS and prices[0] is None:
        cure = "state `usd_per_clip` in the template or its fallback, and import again"
        return Wait(Cause.NO_PRICE, f"The cap over all catalogs allows no clip of unknown price: {cure}.")
    spent = allowance.spent[lane.catalog]
    used = {
        Cap.DAY: f"{counted(spent.clips_today, 'clip')} for {dollars(spent.usd_today)}",
        Cap.MONTH: dollars(spent.usd_this_month),
        Cap.ALL_CATALOGS: dollars(allowance.usd_this_month),
    }
    return Wait(Cause.BUDGET, f"{cap.capitalize()} does not cover another clip, after {used[cap]}.")


def _waits_of(tx: Transaction, lanes: Lanes, pauses: Pauses, lane: Lane) -> list[Wait]:
    waits = [_wait_for(tx, pause) for pause in pauses.all if pause.covers(lane)]
    if problem := lanes.adapter_problem(lane.provider):
        waits.append(Wait(Cause.NO_ADAPTER, f"{lane.provider} cannot be used: {problem}."))
    return [wait for wait in (*waits, budget_wait(tx, lanes, lane)) if wait]


def _wait_for(tx: Transaction, pause: Pause) -> Wait | None:
    """None for a provider's trouble that has only just begun, as most passes within seconds."""
    said = pause.reason.rstrip(".")
    match pause.error_class:
        case ErrorClass.BAD_KEY:
            return Wait(Cause.BAD_KEY, f"The key for {pause.provider} is missing or refused: {said}.")
        case ErrorClass.NO_CREDIT:
            return Wait(Cause.NO_CREDIT, f"The account at {pause.provider} has no credit: {said}.")
        case ErrorClass.NO_WEIGHTS:
            return Wait(Cause.NO_WEIGHTS, f"Clips from {pause.provider} cannot be judged: {said}.")
        case ErrorClass.STORAGE_FAILED:
            return Wait(Cause.STORAGE_FAILED, f"Buying from {pause.provider} has stopped, as {said}.")
    if not pause.automatic:
        return Wait(Cause.PAUSED, f"{pause.actor} paused {pause.scope}: {said}.")
    if pause.since < tx.now - PATIENCE or pause.is_waiting(tx.now + PATIENCE) or pause.probes > 1:
        return Wait(Cause.PROVIDER_TROUBLE, f"{pause.provider} takes no clips: {pause.error_class}: {said}.")
    return None
