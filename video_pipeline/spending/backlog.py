"""What the clips that are still to be bought will cost, and when the budgets will have allowed them."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from math import ceil

from video_pipeline.db.database import Transaction
from video_pipeline.money import dollars
from video_pipeline.plan.model import Plan
from video_pipeline.queue.catalogs import newest_current_ids
from video_pipeline.spending.budget import Allowance, Cap
from video_pipeline.spending.holds import Purchase
from video_pipeline.spending.queued import queued_purchase
from video_pipeline.words import counted

_LONGEST_FORECAST_DAYS = 3660
_ROUNDING = Decimal("0.000001")
_OTHERS = "the other catalogs"


@dataclass(frozen=True)
class Backlog:
    clips: int
    usd: Decimal | None
    done_on: date | None
    """The UTC day on which the last is bought, if the provider keeps up. None if not within ten years."""
    days: int | None
    """Today included."""

    @property
    def when(self) -> str:
        if not (self.done_on and self.days):
            return "never done at this budget"
        return f"{counted(self.days, 'day')} at this budget, until {self.done_on}"

    def __str__(self) -> str:
        return f"{counted(self.clips, 'clip')} to buy for {dollars(self.usd)}, {self.when}"


def backlog_of(tx: Transaction, plan: Plan, purchase: Purchase) -> Backlog:
    """Each clip counts at the average price. Catalogs share a cap over all of them in proportion to their backlogs."""
    allowance = Allowance.read(tx)
    others = Decimal(0)
    if allowance.usd_per_month is not None:
        others += sum(queued_purchase(tx, name).known_usd for name in newest_current_ids(tx) if name != plan.catalog)
    left = Decimal(purchase.clips)
    for days in range(1, _LONGEST_FORECAST_DAYS):
        left -= _buy_for_a_day(allowance, plan, purchase, left, others)
        if left < _ROUNDING:
            return Backlog(purchase.clips, purchase.usd, allowance.today, days)
        allowance.pass_a_day()
    return Backlog(purchase.clips, purchase.usd, None, None)


def _buy_for_a_day(allowance: Allowance, plan: Plan, purchase: Purchase, left: Decimal, others_usd: Decimal) -> Decimal:
    limits, clips_per_day = [left], plan.budget.clips_per_day
    if clips_per_day is not None:
        limits.append(Decimal(clips_per_day - allowance.spent[plan.catalog].clips_today))
    for cap, usd_left in allowance.dollars_left(plan.catalog, plan.budget):
        if purchase.usd is None:
            return Decimal(0)
        if purchase.usd and others_usd and cap == Cap.ALL_CATALOGS:
            # Its share may be less than a clip a month, and still adds up.
            limits.append(usd_left * purchase.clips / (purchase.usd + others_usd))
        elif purchase.usd:
            limits.append(usd_left * purchase.clips // purchase.usd)
    bought = max(Decimal(0), min(limits))
    if bought:
        allowance.add(plan.catalog, allowance.today, ceil(bought), purchase.known_usd * bought / purchase.clips)
        allowance.add(_OTHERS, allowance.today, 0, others_usd * bought / purchase.clips)
    return bought
