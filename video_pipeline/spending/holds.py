"""The hold on buying again, which looks at the whole ledger: what was paid for before, and what still waits."""

from collections.abc import Collection
from datetime import timedelta
from decimal import Decimal
from operator import add, sub
from typing import Any, NamedTuple, Self

from sqlalchemy import ColumnElement, Select, and_, func, or_, select

from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.money import dollars
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.catalogs import ImportRow
from video_pipeline.queue.states import COPY_STATES, UNSENT, Outcome, Role, State
from video_pipeline.queue.video_jobs import select_trial_jobs
from video_pipeline.queue.wanted import active_in, is_wanted, wanted_by
from video_pipeline.words import counted

# Without it, a change that reaches a few products each night would never be held.
WINDOW = timedelta(days=7)

_job, _clip, _attempt, _demand = tables.video_job.c, tables.clip.c, tables.attempt.c, tables.demand.c
IS_HELD = and_(unindexed(_clip.state) == State.NEEDS_ATTENTION, _clip.error_class == ErrorClass.REBUY_HELD)
IS_UNBOUGHT = or_(
    unindexed(_clip.state).in_(UNSENT),
    IS_HELD,
    _clip.error_class.in_((ErrorClass.RUN_TERMINATED, ErrorClass.AWAITS_RENEWAL)),
)
_was_charged = and_(_attempt.outcome != Outcome.NOT_ACCEPTED, func.coalesce(_attempt.billed_usd, 1) > 0)
_costs_money = func.coalesce(_clip.estimate_usd, 1) > 0


class Purchase(NamedTuple):
    """Clips that are still to be bought."""

    clips: int = 0
    known_usd: Decimal = Decimal(0)
    unpriced_clips: int = 0

    @classmethod
    def of(cls, estimates: Collection[Decimal | None]) -> Self:
        known = [usd for usd in estimates if usd is not None]
        return cls(len(estimates), sum(known, Decimal(0)), len(estimates) - len(known))

    @property
    def usd(self) -> Decimal | None:
        return None if self.unpriced_clips else self.known_usd

    def plus(self, other: "Purchase") -> "Purchase":
        return Purchase._make(map(add, self, other))

    def minus(self, other: "Purchase") -> "Purchase":
        return Purchase._make(map(sub, self, other))

    def __str__(self) -> str:
        cost = "price unknown" if self.usd is None else f"about {dollars(self.usd)}"
        return f"{counted(self.clips, 'paid clip')} ({cost})"


def select_paid_for_products(product_ids: Collection[str], *columns: Any) -> Select[Any]:
    """The clips that were paid for of any product with one of these ids, at any time and in any catalog."""
    has_charge = select(_attempt.number).where(_attempt.clip_id == _clip.id, _was_charged).exists()
    # A new take leaves the paid one without jobs.
    was_bought = or_(_clip.take > 1, _clip.sha256.is_not(None), has_charge)
    of_products = select(_job.product_id, *columns).where(among(_job.product_id, product_ids))
    return of_products.where(_clip.id == _job.clip_id, _costs_money, was_bought)


def select_paid_for_pictures(pictures: Collection[str], *columns: Any) -> Select[Any]:
    of_pictures = select(_attempt.image_sha256, *columns).where(among(_attempt.image_sha256, pictures), _was_charged)
    return of_pictures.where(_clip.id == _attempt.clip_id, _costs_money)


def recently_let_through(tx: Transaction) -> int:
    imports = tables.catalog_import.c
    return int(tx.scalar(select(func.sum(imports.clips_let_through)).where(imports.imported_at > tx.now - WINDOW)) or 0)


def held_clips(tx: Transaction, current: ImportRow) -> dict[int, Decimal | None]:
    """The estimate of each held clip that this trial or import in force wants, by its id."""
    if current.is_trial:
        return dict(tx.execute(select_trial_jobs(current, _clip.id, _clip.estimate_usd).where(IS_HELD)).all())
    held = select(_clip.id, _clip.estimate_usd).where(_is_awaited(current, [State.NEEDS_ATTENTION]), IS_HELD)
    return dict(tx.execute(held).all())


def still_to_buy(tx: Transaction, in_force: ImportRow, clip_ids: Collection[int] | None = None) -> Purchase:
    """What this import wants and was never sent, held or not; of all clips, unless some are named."""
    totals = select(func.count(), func.sum(_clip.estimate_usd), func.count(_clip.estimate_usd))
    awaited = _is_awaited(in_force, [State.READY, State.NEEDS_ATTENTION], clip_ids)
    clips, usd, priced = tx.execute(totals.where(awaited, IS_UNBOUGHT)).one()
    return Purchase(clips, usd or Decimal(0), clips - priced)


def _is_awaited(
    current: ImportRow, states: list[State], clip_ids: Collection[int] | None = None
) -> ColumnElement[bool]:
    """By a demand in one of these states, or by a job that will have one once its copy is approved."""
    after_approval = select(_job.clip_id).where(active_in(current.catalog, current.id, *COPY_STATES))
    if clip_ids is None:
        demanded = select(_demand.clip_id).where(wanted_by(tables.demand, current.catalog, current.id))
        return _clip.id.in_(demanded.where(_demand.state.in_(states)).union_all(after_approval))
    demanded = select(_demand.clip_id).where(among(_demand.clip_id, clip_ids), is_wanted(tables.demand, Role.IN_FORCE))
    demanded = demanded.where(unindexed(_demand.catalog) == current.catalog)
    return _clip.id.in_(demanded.union_all(after_approval.where(among(_job.clip_id, clip_ids))))
