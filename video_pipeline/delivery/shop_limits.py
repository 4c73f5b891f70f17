"""Whether a shop takes another video now."""

from datetime import timedelta

from sqlalchemy import func, select

from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import delivery, shop_trouble
from video_pipeline.queue import deliveries
from video_pipeline.queue.catalogs import import_in, plan_of
from video_pipeline.queue.deliveries import DeliveryState
from video_pipeline.queue.states import Role

_WEEK = timedelta(days=7)


def why_uploads_wait(tx: Transaction, catalog: str, shop: str) -> str | None:
    troubles = select(shop_trouble.c.reason).where(shop_trouble.c.shop == shop, shop_trouble.c.until > tx.now)
    if reason := tx.scalar(troubles):
        return f"{shop} takes no more videos for now: {reason}"
    in_force = import_in(tx, catalog, Role.IN_FORCE)
    destinations = in_force and plan_of(in_force).destinations
    if not (destinations and destinations.shopify):
        return None
    this_week = select(func.count(), func.min(delivery.c.sent_at)).where(delivery.c.sent_at > tx.now - _WEEK)
    sent, first = tx.execute(this_week.where(delivery.c.shop == shop)).one()
    if sent < destinations.shopify.videos_per_week:
        return None
    return f"{shop} has had its {sent:,} videos of the week; uploads go on at {first + _WEEK:%Y-%m-%d %H:%M} UTC"


def has_due_deliveries(tx: Transaction, catalog: str) -> bool:
    """Whether `deliver` would do anything."""
    begun = DeliveryState.SENDING, DeliveryState.PROCESSING, DeliveryState.REMOVING
    waiting = deliveries.due(tx, catalog, [DeliveryState.WAITING], most=1)
    may_upload = bool(waiting) and not why_uploads_wait(tx, catalog, waiting[0].shop)
    return may_upload or bool(deliveries.due(tx, catalog, begun, most=1))
