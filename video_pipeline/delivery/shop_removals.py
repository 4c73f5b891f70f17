"""Takes videos off a shop's pages. It needs no lock, so it waits for no upload and for none of the shop's limits."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

from video_pipeline.delivery.shop_plan import ACTOR
from video_pipeline.delivery.shop_session import shop_files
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
# Whoever blocked a product is waiting for the command to end. A worker or the sensor tries again.
_TRIES = 3
_THREADS = 4


def remove_from_shops(pipeline: Pipeline, catalog: str) -> None:
    with pipeline.database.read() as tx:
        due = deliveries.due(tx, catalog, [DeliveryState.REMOVING])
    for shop in {each.shop for each in due}:
        with shop_files(pipeline, shop, _TRIES) as files, ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(partial(_remove, pipeline, files), [each for each in due if each.shop == shop]))


def _remove(pipeline: Pipeline, files: Files, delivery: Delivery) -> None:
    file_id = delivery.file_id or files.find(delivery.filename)
    outcome = files.delete(file_id) if file_id else None
    with turn(pipeline.database, ACTOR) as queue:
        if isinstance(outcome, Busy):
            deliveries.postpone(queue, delivery, queue.now + ASK_AGAIN)
        elif outcome:
            deliveries.postpone(queue, delivery, queue.now + _AFTER_REFUSAL, outcome.reason)
        elif file_id or queue.now - delivery.sent_at > _SEARCH_FOR:
            deliveries.move(queue, delivery, DeliveryState.REMOVED, delivery.note, file_id=file_id)
        elif not deliveries.with_ids(queue.tx, [delivery.id])[0].file_id:
            deliveries.postpone(queue, delivery, queue.now + _SEARCH_EVERY)
