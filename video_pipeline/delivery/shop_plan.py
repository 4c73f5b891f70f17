"""Brings the deliveries in line with the cuts that may be shown. It calls no shop."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial

from video_pipeline.batching import batched
from video_pipeline.db.bulk import insert_many
from video_pipeline.db.database import Database, Transaction
from video_pipeline.db.tables import delivery as table
from video_pipeline.delivery.listing import Video, list_products
from video_pipeline.delivery.replaced import merely_replaced
from video_pipeline.plan.model import Plan
from video_pipeline.queue import deliveries
from video_pipeline.queue.catalogs import ImportRow, import_in, plan_of
from video_pipeline.queue.deliveries import LIVE, Delivery, DeliveryState
from video_pipeline.queue.states import Role
from video_pipeline.queue.turn import Queue, in_short_turns
from video_pipeline.shopify.client import shop_name

ACTOR = "delivery"
_CHANGES_PER_TURN = 200
_Page = tuple[str, str]
"""A shop, and its id of a product."""


@dataclass(frozen=True)
class DeliveryChanges:
    catalog: str
    ending: list[int]
    adding: list[tuple[_Page, Video]]

    def apply(self, database: Database) -> None:
        in_short_turns(database, ACTOR, batched(self.ending, _CHANGES_PER_TURN), _end)
        in_short_turns(database, ACTOR, batched(self.adding, _CHANGES_PER_TURN), partial(_add, self.catalog))


def delivery_changes(tx: Transaction, in_force: ImportRow, plan: Plan, cuts: Collection[Video]) -> DeliveryChanges:
    """A page has one video of ours, even where several of our products stand for it."""
    wanted = _cuts_by_page(plan, cuts)
    served, others = set(), []
    for delivery in deliveries.in_states(tx, plan.catalog, LIVE):
        if _is_among(delivery, wanted.get(_page_of(delivery), ())):
            served.add(_page_of(delivery))
        else:
            others.append(delivery)
    # One that was merely replaced stays on its page until its successor is there.
    shown = [each for each in others if each.state == DeliveryState.SHOWN and _page_of(each) in wanted]
    harmless = merely_replaced(tx, in_force, plan, cuts, {each.sha256 for each in shown})
    staying = {each.id for each in shown if each.sha256 in harmless}
    return DeliveryChanges(
        plan.catalog,
        ending=[each.id for each in others if each.id not in staying],
        adding=[(page, min(videos)) for page, videos in wanted.items() if page not in served],
    )


def shop_of(tx: Transaction, catalog: str) -> str | None:
    """The one that the plan in force reads."""
    in_force = import_in(tx, catalog, Role.IN_FORCE)
    plan = plan_of(in_force) if in_force else None
    return shop_name(str(plan.source)) if plan and plan.reads_shopify else None


def is_still_wanted(tx: Transaction, delivery: Delivery) -> bool:
    """Asked in the turn before a video can appear, since a withdrawal may not have reached the deliveries yet."""
    in_force = import_in(tx, delivery.catalog, Role.IN_FORCE)
    assert in_force
    plan = plan_of(in_force)
    cuts = list_products(tx, in_force, plan, [delivery.product_id]).page_cuts
    return _is_among(delivery, _cuts_by_page(plan, cuts).get(_page_of(delivery), ()))


def _cuts_by_page(plan: Plan, cuts: Iterable[Video]) -> dict[_Page, list[Video]]:
    if not plan.delivers_to_shopify:
        return {}
    shop, by_page = shop_name(str(plan.source)), defaultdict(list)
    for video in cuts:
        if video.shop_product_id:
            by_page[shop, video.shop_product_id].append(video)
    return by_page


def _page_of(delivery: Delivery) -> _Page:
    return delivery.shop, delivery.shop_product_id


def _is_among(delivery: Delivery, videos: Iterable[Video]) -> bool:
    return any((video.creative.product_id, video.sha256) == (delivery.product_id, delivery.sha256) for video in videos)


def _end(queue: Queue, ids: list[int]) -> None:
    """Read again, as an upload may have moved them on."""
    for delivery in deliveries.with_ids(queue.tx, ids):
        if delivery.state in LIVE:
            deliveries.end(queue, delivery, deliveries.UNWANTED)


def _add(catalog: str, queue: Queue, adding: list[tuple[_Page, Video]]) -> None:
    rows = [
        {
            "catalog": catalog,
            "product_id": video.creative.product_id,
            "shop": shop,
            "shop_product_id": shop_product_id,
            "job_id": video.job_id,
            "sha256": video.sha256,
            "state": DeliveryState.WAITING,
            "state_since": queue.now,
            "due_at": queue.now,
        }
        for (shop, shop_product_id), video in adding
    ]
    insert_many(queue.tx, table, rows)
