"""Another take of a request. It is bought like any clip: within the budget, and only while a job waits for it."""

from typing import Any

from sqlalchemy import func, select

from video_pipeline.db import tables
from video_pipeline.db.bulk import unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue import demand
from video_pipeline.queue.history import Event
from video_pipeline.queue.records import Clip
from video_pipeline.queue.states import Role, State
from video_pipeline.queue.turn import Queue
from video_pipeline.queue.wanted import IS_WANTED, is_wanted

_WAS_KEPT = "the clip was kept from an earlier plan; the next import orders its new take with the current one"
_job, _clip, _product = tables.video_job.c, tables.clip.c, tables.import_product.c
_INHERITED = (
    *("request_hash", "provider", "request", "is_generated"),
    *("estimate_usd", "manual_review", "wants_likeness", "retakes"),
)


def add_take(queue: Queue, rejected: Clip) -> None:
    """The rejected clip's jobs wait for the new take from now on."""
    queue.save()
    clip_id = queue.tx.scalar(select(func.max(tables.clip.c.id))) + 1
    take: dict[str, Any] = {
        "id": clip_id,
        "take": rejected.take + 1,
        "attempts": 0,
        "state": State.READY,
        "state_since": queue.now,
    }
    if _is_only_kept(queue.tx, rejected):
        take |= {"state": State.NEEDS_ATTENTION, "error_class": ErrorClass.AWAITS_RENEWAL, "note": _WAS_KEPT}
    queue.tx.execute(tables.clip.insert(), take | {name: getattr(rejected, name) for name in _INHERITED})
    queue.tx.execute(tables.video_job.update().filter_by(clip_id=rejected.id).values(clip_id=clip_id))
    demand.refresh(queue.tx, [rejected.id, clip_id])
    queue.events.append(Event(clip_id, None, None, take["state"], f"take {rejected.take + 1} was asked for"))


def catalogs_awaiting_renewal(tx: Transaction) -> list[str]:
    parked = _clip.state == State.NEEDS_ATTENTION, _clip.error_class == ErrorClass.AWAITS_RENEWAL
    return tx.scalars(select(_job.catalog).where(_job.clip_id == _clip.id, *parked, IS_WANTED).distinct())


def _is_only_kept(tx: Transaction, clip: Clip) -> bool:
    """Whether products keep it, and no plan in force asks for it."""
    of_its_products = select(_product.kept).where(
        _job.clip_id == clip.id,
        IS_WANTED,
        _product.catalog == unindexed(_job.catalog),
        _product.product_id == _job.product_id,
        is_wanted(tables.import_product, Role.IN_FORCE),
    )
    keeps = [clip.request_hash in (kept or {}).values() for kept in tx.scalars(of_its_products)]
    return bool(keeps) and all(keeps)
