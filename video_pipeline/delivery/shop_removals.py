"""Takes videos off a shop's pages. It needs no lock, so it waits for no upload and for none of the shop's limits."""

from datetime import timedelta
from functools import partial

from video_pipeline.delivery.shop_plan import ACTOR, shop_of
from video_pipeline.delivery.shop_session import ShopSession, remove_forgotten
from video_pipeline.errors import PipelineError
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue import deliveries
from video_pipeline.queue.deliveries import Delivery, DeliveryState
from video_pipeline.queue.turn import turn
from video_pipeline.shopify.files import Busy, Files

ASK_AGAIN = timedelta(seconds=5)
_AFTER_REFUSAL = timedelta(minutes=5)
# A file whose reply was lost is on no page, but it would count against the shop's limits.
_SEARCH_EVERY = timedelta(hours=1)
_SEARCH_FOR = timedelta(days=1)
# The credentials have usually gone with a shop that the plan no longer names.
_FORMER_SHOP_EVERY = timedelta(hours=1)
_FORMER_SHOP_FOR = timedelta(days=7)
# Whoever blocked a product is waiting for the command to end. A worker or the sensor tries again.
_TRIES = 3


def remove_from_shops(pipeline: Pipeline, catalog: str) -> None:
    """Raises if the plan's shop may still show a video that it must not."""
    with ShopSession(pipeline, _TRIES) as session:
        remove_due(session, catalog)
    with pipeline.database.read() as tx:
        removing = deliveries.in_states(tx, catalog, [DeliveryState.REMOVING])
        shop = shop_of(tx, catalog) if removing else None
    for delivery in (each for each in removing if each.shop == shop and each.may_be_shown):
        raise session.errors.get(delivery.shop) or PipelineError(
            f"{delivery.shop} keeps {delivery.product_id}'s: {delivery.note}"
        )


def remove_due(session: ShopSession, catalog: str) -> None:
    database, tried = session.pipeline.database, set[int]()
    while True:
        # Again, since a removal may find a video that the ledger had forgotten.
        with database.read() as tx:
            due = [each for each in deliveries.due(tx, catalog, [DeliveryState.REMOVING]) if each.id not in tried]
        if not due:
            return
        tried.update(each.id for each in due)
        session.for_each(due, partial(_remove, session.pipeline))
        if failed := [each for each in due if each.shop in session.errors]:
            _let_former_shops_wait(session.pipeline, catalog, failed)


def _remove(pipeline: Pipeline, files: Files, delivery: Delivery) -> None:
    file_id = delivery.file_id or files.find(delivery.filename)
    outcome = files.delete(file_id) if file_id else None
    for _ in range(_TRIES - 1):
        if file_id and isinstance(outcome, Busy) and delivery.may_be_shown:
            pipeline.database.clock.sleep(2)
            outcome = files.delete(file_id)
    on_page = files.videos_of(delivery.shop_product_id) if delivery.may_be_shown else {}
    with turn(pipeline.database, ACTOR) as queue:
        remove_forgotten(queue, delivery, on_page)
        if isinstance(outcome, Busy):
            deliveries.postpone(queue, delivery, queue.now + ASK_AGAIN, "the shop is still at work on the file")
        elif outcome:
            deliveries.postpone(queue, delivery, queue.now + _AFTER_REFUSAL, outcome.reason)
        elif file_id or queue.now - delivery.sent_at > _SEARCH_FOR:
            deliveries.move(queue, delivery, DeliveryState.REMOVED, delivery.note, file_id=file_id)
        elif not deliveries.with_ids(queue.tx, [delivery.id])[0].file_id:
            deliveries.postpone(queue, delivery, queue.now + _SEARCH_EVERY)


def _let_former_shops_wait(pipeline: Pipeline, catalog: str, failed: list[Delivery]) -> None:
    with turn(pipeline.database, ACTOR) as queue:
        shop = shop_of(queue.tx, catalog)
        for delivery in (each for each in failed if each.shop != shop):
            if queue.now - delivery.state_since < _FORMER_SHOP_FOR:
                deliveries.postpone(queue, delivery, queue.now + _FORMER_SHOP_EVERY)
            else:
                deliveries.move(queue, delivery, DeliveryState.ABANDONED, "the shop could not be reached for a week")
