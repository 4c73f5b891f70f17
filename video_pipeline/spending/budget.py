"""What the budgets still allow: each plan's, by UTC day and month, and the ledger's over all catalogs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import Self

from sqlalchemy import bindparam, select

from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import ledger, spend
from video_pipeline.plan.model import Budget, Plan
from video_pipeline.queue.records import Charge

_THIS_MONTH = select(ledger.c.usd_per_month, *spend.c["catalog", "day", "clips", "usd"]).outerjoin_from(
    ledger, spend, spend.c.day >= bindparam("first_day")
)


class Cap(StrEnum):
    DAY = "today's budget"
    MONTH = "this month's budget"
    ALL_CATALOGS = "this month's budget for all catalogs"


@dataclass
class Spent:
    clips_today: int = 0
    usd_today: Decimal = Decimal(0)
    usd_this_month: Decimal = Decimal(0)


@dataclass
class Allowance:
    """A catalog, its trial and its preparation draw on the same spend."""

    today: date
    usd_per_month: Decimal | None
    """Over all catalogs."""
    spent: dict[str, Spent] = field(default_factory=lambda: defaultdict(Spent))

    @classmethod
    def read(cls, tx: Transaction, unsaved: Mapping[tuple[str, date], Charge] | None = None) -> Self:
        today = tx.now.date()
        rows = tx.execute(_THIS_MONTH, {"first_day": today.replace(day=1)}).all()
        allowance = cls(today, rows[0].usd_per_month if rows else None)
        for row in rows:
            if row.catalog is not None:
                allowance.add(row.catalog, row.day, row.clips, row.usd)
        for (catalog, day), charge in (unsaved or {}).items():
            allowance.add(catalog, day, charge.clips, charge.usd)
        return allowance

    @property
    def usd_this_month(self) -> Decimal:
        return sum((spent.usd_this_month for spent in self.spent.values()), Decimal(0))

    def cap_against(self, plan: Plan, usd: Decimal | None) -> Cap | None:
        """The longest-lasting cap that forbids a clip at this price. No dollar cap allows an unknown price."""
        for cap, usd_left in self.dollars_left(plan.catalog, plan.budget):
            if usd is None or usd > max(usd_left, Decimal(0)):
                return cap
        clips = plan.budget.clips_per_day
        return Cap.DAY if clips is not None and self.spent[plan.catalog].clips_today >= clips else None

    def take(self, plan: Plan, usd: Decimal | None) -> bool:
        if self.cap_against(plan, usd):
            return False
        self.add(plan.catalog, self.today, 1, usd or Decimal(0))
        return True

    def dollars_left(self, catalog: str, budget: Budget) -> Iterator[tuple[Cap, Decimal]]:
        if self.usd_per_month is not None:
            yield Cap.ALL_CATALOGS, self.usd_per_month - self.usd_this_month
        if budget.usd_per_month is not None:
            yield Cap.MONTH, budget.usd_per_month - self.spent[catalog].usd_this_month
        if budget.usd_per_day is not None:
            yield Cap.DAY, budget.usd_per_day - self.spent[catalog].usd_today

    def add(self, catalog: str, day: date, clips: int, usd: Decimal) -> None:
        spent = self.spent[catalog]
        if day.replace(day=1) == self.today.replace(day=1):
            spent.usd_this_month += usd
        if day == self.today:
            spent.clips_today += clips
            spent.usd_today += usd

    def copy(self) -> Self:
        return deepcopy(self)

    def pass_a_day(self) -> None:
        self.today += timedelta(days=1)
        for catalog, spent in self.spent.items():
            self.spent[catalog] = Spent(usd_this_month=spent.usd_this_month if self.today.day > 1 else Decimal(0))
