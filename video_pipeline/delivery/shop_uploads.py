"""Puts the cuts on a shop's product pages.

Shopify has no idempotency key for a file, so the intent is written first and a lost reply is looked up. A file reaches
a page only by its id, so even one that is never found cannot give a page a second video.
"""

from collections.abc import Callable
from datetime import timedelta
from secrets import token_hex

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.db.locks import catalog_lock
from video_pipeline.delivery.shop_limits import why_uploads_wait
from video_pipeline.delivery.shop_plan import ACTOR, is_still_wanted, shop_of
from video_pipeline.delivery.shop_removals import ASK_AGAIN, remove_due
from video_pipeline.delivery.shop_session import ShopSession, name_prefix, remove_forgotten
from video_pipeline.hashing import sha256
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue import deliveries
from video_pipeline.queue.deliveries import Delivery, DeliveryState
from video_pipeline.queue.turn import Queue, turn
from video_pipeline.shopify.files import Busy, Files, Refusal
from video_pipeline.storage.store import MissingObject

_DELIVERIES_PER_ROUND = 20
# A file that the search has not shown by then is sent again. If it turns up later, it is deleted.
_LONGEST_SEARCH = timedelta(minutes=15)
_LONGEST_PROCESSING = timedelta(days=1)
# With nothing else to do, a run waits this long for the shop. The next run goes on from there.
_PATIENCE_SECONDS = 120
_FULL_SHOP_WAIT = timedelta(hours=1)
_LONGEST_ALT_TEXT = 512
_AT_THE_SHOP = (DeliveryState.SENDING, DeliveryState.PROCESSING)


def deliver(pipeline: Pipeline, catalog: str) -> None:
    """Works on the deliveries that the last export left, until none can advance."""
    database, clock = pipeline.database, pipeline.database.clock
    with catalog_lock(database, "deliver", catalog) as check_lock, ShopSession(pipeline) as session:
        advanced_at = clock.seconds()
        while clock.seconds() - advanced_at < _PATIENCE_SECONDS:
            check_lock()
            remove_due(session, catalog)
            with database.read() as tx:
                if error := session.errors.get(shop_of(tx, catalog) or ""):
                    raise error
                due = _next_round(tx, catalog)
                if not due and not deliveries.in_states(tx, catalog, _AT_THE_SHOP, most=1):
                    return
            session.for_each(due, lambda files, delivery: _Uploader(pipeline, files).advance(delivery))
            with database.read() as tx:
                states = {each.id: each.state for each in deliveries.with_ids(tx, [each.id for each in due])}
            if any(states.get(each.id) != each.state for each in due):
                advanced_at = clock.seconds()
            else:
                clock.sleep(1)


def _next_round(tx: Transaction, catalog: str) -> list[Delivery]:
    """Those that the shop has already come first."""
    due = deliveries.due(tx, catalog, _AT_THE_SHOP, _DELIVERIES_PER_ROUND)
    waiting = deliveries.due(tx, catalog, [DeliveryState.WAITING], _DELIVERIES_PER_ROUND - len(due))
    return due + waiting if waiting and not why_uploads_wait(tx, catalog, waiting[0].shop) else due


class _Uploader:
    def __init__(self, pipeline: Pipeline, files: Files) -> None:
        self._database, self._store, self._files = pipeline.database, pipeline.store, files

    def advance(self, delivery: Delivery) -> None:
        steps: dict[str, Callable[[Delivery], None]] = {
            DeliveryState.WAITING: self._send,
            DeliveryState.SENDING: self._look_up,
            DeliveryState.PROCESSING: self._show,
        }
        steps[delivery.state](delivery)

    def _send(self, delivery: Delivery) -> None:
        with turn(self._database, ACTOR) as queue:
            if not _may_send(queue, delivery):
                return
            filename = f"{name_prefix(queue, delivery)}{token_hex(6)}.mp4"
            object_key = queue.tx.scalar(select(tables.video_job.c.object_key).filter_by(id=delivery.job_id))
            alt_text = _product_name(queue, delivery)[:_LONGEST_ALT_TEXT]
        staged = self._stage(delivery, filename, object_key)
        with turn(self._database, ACTOR) as queue:
            if isinstance(staged, Refusal):
                _refused(queue, delivery, staged)
                return
            intent = _may_send(queue, delivery) and deliveries.move(
                queue, delivery, DeliveryState.SENDING, filename=filename, sent_at=queue.now
            )
        if not intent:
            return
        created = self._files.create(staged, alt_text)
        with turn(self._database, ACTOR) as queue:
            if isinstance(created, Refusal):
                _refused(queue, intent, created)
            elif created:
                deliveries.record_file(queue, intent, created)

    def _stage(self, delivery: Delivery, filename: str, object_key: str | None) -> str | Refusal:
        try:
            content = self._store.read(object_key) if object_key else b""
        except MissingObject:
            content = b""
        if sha256(content) != delivery.sha256:
            return Refusal("the stored video is missing or damaged; run `video-pipeline verify --repair`")
        return self._files.stage(filename, content)

    def _look_up(self, delivery: Delivery) -> None:
        file_id = self._files.find(delivery.filename)
        with turn(self._database, ACTOR) as queue:
            if file_id:
                deliveries.record_file(queue, delivery, file_id)
            elif queue.now - delivery.sent_at > _LONGEST_SEARCH:
                deliveries.fail(
                    queue, delivery, "its reply was lost, and the shop has no such file", may_have_file=True
                )
            else:
                deliveries.postpone(queue, delivery, queue.now + ASK_AGAIN)

    def _show(self, delivery: Delivery) -> None:
        outcome = self._files.readiness(delivery.file_id)
        if outcome is None:
            with turn(self._database, ACTOR) as queue:
                if not _keep_if_wanted(queue, delivery):
                    return
                deliveries.about_to_show(queue, delivery)
            outcome = self._files.attach(delivery.file_id, delivery.shop_product_id)
        on_page = self._files.videos_of(delivery.shop_product_id) if outcome is None else {}
        with turn(self._database, ACTOR) as queue:
            if outcome is None:
                deliveries.show_alone(queue, delivery)
                remove_forgotten(queue, delivery, on_page)
            elif isinstance(outcome, Busy) and queue.now - delivery.sent_at < _LONGEST_PROCESSING:
                deliveries.postpone(queue, delivery, queue.now + ASK_AGAIN)
            else:
                reason = "the shop did not finish processing it" if isinstance(outcome, Busy) else outcome.reason
                deliveries.fail(queue, delivery, reason, may_have_file=True)
                if isinstance(outcome, Refusal) and outcome.is_shop_full:
                    deliveries.note_limit(queue, delivery.shop, reason, queue.now + _FULL_SHOP_WAIT)


def _may_send(queue: Queue, delivery: Delivery) -> bool:
    if not _keep_if_wanted(queue, delivery) or why_uploads_wait(queue.tx, delivery.catalog, delivery.shop):
        return False
    for other in deliveries.of_same_page(queue.tx, delivery):
        if other.catalog != delivery.catalog and other.state in (*_AT_THE_SHOP, DeliveryState.SHOWN):
            note = f"the catalog {other.catalog} has a video on that page"
            deliveries.postpone(queue, delivery, queue.now + timedelta(days=1), note)
            return False
    return True


def _keep_if_wanted(queue: Queue, delivery: Delivery) -> bool:
    if not (is_wanted := is_still_wanted(queue.tx, delivery)):
        deliveries.end(queue, delivery, deliveries.UNWANTED)
    return is_wanted


def _refused(queue: Queue, delivery: Delivery, refusal: Refusal) -> None:
    """The shop is known to have made no file."""
    if not refusal.is_shop_full:
        deliveries.fail(queue, delivery, refusal.reason, may_have_file=False)
        return
    deliveries.note_limit(queue, delivery.shop, refusal.reason, queue.now + _FULL_SHOP_WAIT)
    if delivery.state == DeliveryState.SENDING:
        deliveries.move(queue, delivery, DeliveryState.WAITING, filename=None, sent_at=None)


def _product_name(queue: Queue, delivery: Delivery) -> str:
    span, snapshot = tables.import_job.c, tables.snapshot.c
    products = select(snapshot.product).where(span.job_id == delivery.job_id, snapshot.hash == span.snapshot_hash)
    return str(queue.tx.scalar(products.order_by(span.since_import_id.desc()).limit(1))["name"])
