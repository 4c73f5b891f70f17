"""A spell of calls to a shop. What stops it is kept in the ledger, for `status` to show."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from video_pipeline.delivery.shop_plan import ACTOR
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue import deliveries
from video_pipeline.queue.turn import turn
from video_pipeline.shopify.client import USUAL_TRIES, ShopifyError, open_shop
from video_pipeline.shopify.files import Files


@contextmanager
def shop_files(pipeline: Pipeline, name: str, tries: int = USUAL_TRIES) -> Iterator[Files]:
    database = pipeline.database
    try:
        with open_shop(name, pipeline.settings, database.clock, tries) as shop:
            yield Files(shop)
    except ShopifyError as error:
        with turn(database, ACTOR) as queue:
            deliveries.note_trouble(queue, name, str(error), timedelta(0))
        raise
    with turn(database, ACTOR) as queue:
        deliveries.forget_past_trouble(queue, name)
