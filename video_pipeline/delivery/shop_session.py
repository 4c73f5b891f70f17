"""One run's calls to shops. What stops them is kept in the ledger, for `status` to show."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.delivery.shop_plan import ACTOR
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue import deliveries
from video_pipeline.queue.deliveries import Delivery
from video_pipeline.queue.turn import Queue, turn
from video_pipeline.shopify.client import USUAL_TRIES, ShopifyError, open_shop
from video_pipeline.shopify.files import Files

_THREADS = 4


class ShopSession(ExitStack):
    """It keeps each shop's token and connections until it is closed."""

    def __init__(self, pipeline: Pipeline, tries: int = USUAL_TRIES) -> None:
        super().__init__()
        self.pipeline, self._tries = pipeline, tries
        self._files: dict[str, Files] = {}
        self.errors: dict[str, ShopifyError] = {}
        """By shop. One that has failed is not called again, and holds up no other."""

    def for_each(self, due: Iterable[Delivery], step: Callable[[Files, Delivery], None]) -> None:
        database, due = self.pipeline.database, list(due)
        for shop in {each.shop for each in due}.difference(self.errors):
            try:
                with ThreadPoolExecutor(_THREADS) as pool:
                    list(pool.map(partial(step, self.files_of(shop)), [each for each in due if each.shop == shop]))
            except ShopifyError as error:
                self.errors[shop] = error
            with turn(database, ACTOR) as queue:
                deliveries.note_error(queue, shop, self.errors.get(shop))

    def files_of(self, shop: str) -> Files:
        if shop not in self._files:
            opening = open_shop(shop, self.pipeline.settings, self.pipeline.database.clock, self._tries)
            self._files[shop] = Files(self.enter_context(opening))
        return self._files[shop]


def ledger_prefix(tx: Transaction) -> str:
    """Marks a file as this ledger's, even after a restore from a backup has forgotten it."""
    return f"vp-{tx.scalar(select(tables.ledger.c.id))[:8]}-"


def name_prefix(queue: Queue, delivery: Delivery) -> str:
    return f"{ledger_prefix(queue.tx)}{delivery.shop_product_id}-"


def remove_forgotten(queue: Queue, delivery: Delivery, on_page: dict[str, str]) -> None:
    """`on_page` has the names of the page's videos, by their ids."""
    prefix = name_prefix(queue, delivery)
    known = {each.filename for each in deliveries.of_same_page(queue.tx, delivery)}
    for file_id, filename in on_page.items():
        if filename.startswith(prefix) and filename not in known:
            deliveries.add_removal(queue, delivery, file_id, filename)
