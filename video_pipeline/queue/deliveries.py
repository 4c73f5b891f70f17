"""Deliveries and their moves. Each move names the state that it starts from, so two processes never undo each other.

waiting -> sending -> processing -> shown -> removing -> removed
"""

from collections.abc import Collection
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Row, select

from video_pipeline.db import tables
from video_pipeline.db.bulk import among, put
from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import delivery as table
from video_pipeline.db.tables import shop_trouble
from video_pipeline.masking import masked_detail
from video_pipeline.queue.history import Event
from video_pipeline.queue.turn import Queue

Delivery = Row[Any]
"""A row of `delivery`."""

UNWANTED = "it may no longer be shown"
_LONGEST_WAIT_HOURS = 7 * 24
_delivery = table.c


class DeliveryState(StrEnum):
    WAITING = "waiting"
    SENDING = "sending"
    """The shop may have been asked for the file."""
    PROCESSING = "processing"
    SHOWN = "shown"
    REMOVING = "removing"
    REMOVED = "removed"
    ABANDONED = "abandoned"
    """Left in a shop that the plan no longer names, and that cannot be reached."""


UNDER_WAY = (DeliveryState.WAITING, DeliveryState.SENDING, DeliveryState.PROCESSING)
LIVE = (*UNDER_WAY, DeliveryState.SHOWN)


def find(tx: Transaction, *conditions: ColumnElement[bool], most: int | None = None) -> list[Delivery]:
    return list(tx.execute(select(table).where(*conditions).order_by(_delivery.id).limit(most)))


def with_ids(tx: Transaction, ids: Collection[int]) -> list[Delivery]:
    return find(tx, among(_delivery.id, ids))


def in_states(
    tx: Transaction, catalog: str, states: Collection[DeliveryState], most: int | None = None
) -> list[Delivery]:
    return find(tx, _delivery.catalog == catalog, _delivery.state.in_(states), most=most)


def due(tx: Transaction, catalog: str, states: Collection[DeliveryState], most: int | None = None) -> list[Delivery]:
    return find(tx, _delivery.catalog == catalog, _delivery.state.in_(states), _delivery.due_at <= tx.now, most=most)


def of_same_page(tx: Transaction, delivery: Delivery) -> list[Delivery]:
    """In any state and of any catalog, the delivery itself included."""
    return find(tx, _delivery.shop == delivery.shop, _delivery.shop_product_id == delivery.shop_product_id)


def move(
    queue: Queue, delivery: Delivery, to: DeliveryState, note: str | None = None, **values: Any
) -> Delivery | None:
    """Returns it as it is now, or None if another process has moved it since it was read."""
    values = {"due_at": queue.now if to in (*UNDER_WAY, DeliveryState.REMOVING) else None} | values
    change = table.update().filter_by(id=delivery.id, state=delivery.state)
    moved: Delivery | None = queue.tx.execute(
        change.values(state=to, state_since=queue.now, note=note, **values).returning(table)
    ).first()
    if moved:
        clip_id = queue.tx.scalar(select(tables.video_job.c.clip_id).filter_by(id=delivery.job_id))
        said = f"product page in {delivery.shop}: {to}" + (f", as {note}" if note else "")
        queue.events.append(Event(clip_id, delivery.job_id, note=said))
    return moved


def postpone(queue: Queue, delivery: Delivery, until: datetime, note: str | None = None) -> None:
    change = table.update().filter_by(id=delivery.id, state=delivery.state)
    queue.tx.execute(change.values(due_at=until, note=masked_detail(note) if note else delivery.note))


def record_file(queue: Queue, delivery: Delivery, file_id: str) -> None:
    """However late: if the delivery has ended meanwhile, its file must go."""
    [now] = with_ids(queue.tx, [delivery.id])
    if now.state == DeliveryState.SENDING:
        move(queue, now, DeliveryState.PROCESSING, file_id=file_id)
    elif not now.file_id:
        move(queue, now, DeliveryState.REMOVING, now.note, file_id=file_id)


def about_to_show(queue: Queue, delivery: Delivery) -> None:
    queue.tx.execute(table.update().filter_by(id=delivery.id).values(may_be_shown=True))


def show_alone(queue: Queue, delivery: Delivery) -> None:
    if move(queue, delivery, DeliveryState.SHOWN):
        for other in of_same_page(queue.tx, delivery):
            if other.state == DeliveryState.SHOWN and other.id != delivery.id:
                end(queue, other, "a newer video replaced it")


def add_removal(queue: Queue, beside: Delivery, file_id: str, filename: str) -> None:
    forgotten = {"file_id": file_id, "filename": filename, "may_be_shown": True, "note": "the ledger had forgotten it"}
    _add_like(queue, beside, DeliveryState.REMOVING, queue.now, **forgotten)


def end(queue: Queue, delivery: Delivery, why: str) -> None:
    if delivery.state == DeliveryState.WAITING:
        queue.tx.execute(table.delete().filter_by(id=delivery.id, state=DeliveryState.WAITING))
    else:
        move(queue, delivery, DeliveryState.REMOVING, why)


def fail(queue: Queue, delivery: Delivery, reason: str, *, may_have_file: bool) -> None:
    """Another delivery takes its place: at once the first time, and then after 1, 3, 7 hours and so on."""
    reason = masked_detail(reason)
    to = DeliveryState.REMOVING if may_have_file else DeliveryState.REMOVED
    if move(queue, delivery, to, reason, has_failed=True):
        failures = sum(each.has_failed and each.sha256 == delivery.sha256 for each in of_same_page(queue.tx, delivery))
        hours = min(2 ** (failures - 1) - 1, _LONGEST_WAIT_HOURS)
        _add_like(queue, delivery, DeliveryState.WAITING, queue.now + timedelta(hours=hours), note=reason)


def note_limit(queue: Queue, shop: str, reason: str, until: datetime) -> None:
    put(queue.tx, shop_trouble, [{"shop": shop, "is_error": False, "reason": masked_detail(reason), "until": until}])


def note_error(queue: Queue, shop: str, error: Exception | None) -> None:
    """With None, the last calls went through."""
    queue.tx.execute(shop_trouble.delete().filter_by(shop=shop, is_error=True))
    if error:
        put(
            queue.tx,
            shop_trouble,
            [{"shop": shop, "is_error": True, "reason": masked_detail(error), "until": queue.now}],
        )


def _add_like(queue: Queue, model: Delivery, state: DeliveryState, due_at: datetime, **values: Any) -> None:
    kept = ("catalog", "product_id", "shop", "shop_product_id", "job_id", "sha256")
    values |= {name: getattr(model, name) for name in kept}
    queue.tx.execute(table.insert().values(state=state, state_since=queue.now, due_at=due_at, **values))
