"""Deletes the videos that this ledger gave to a shop, and that a restore from a backup has made it forget."""

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.delivery.shop_plan import ACTOR, shop_of
from video_pipeline.delivery.shop_session import ShopSession, ledger_prefix
from video_pipeline.errors import PipelineError
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue import deliveries
from video_pipeline.queue.catalogs import catalogs_in_force, import_in, plan_of
from video_pipeline.queue.deliveries import DeliveryState
from video_pipeline.queue.states import Role
from video_pipeline.queue.turn import turn
from video_pipeline.shopify.files import Files, Refusal

_delivery = tables.delivery.c


def sweep_shops(pipeline: Pipeline) -> int:
    """Returns how many videos it deleted. The next export fills their pages again, if they may have a video."""
    with pipeline.database.read() as tx:
        shops = _shops_delivered_to(tx)
    with ShopSession(pipeline) as session:
        return sum(_sweep(pipeline, shop, session.files_of(shop)) for shop in sorted(shops))


def _shops_delivered_to(tx: Transaction) -> set[str]:
    imports = filter(None, (import_in(tx, catalog, Role.IN_FORCE) for catalog in catalogs_in_force(tx)))
    return set(filter(None, (shop_of(tx, each.catalog) for each in imports if plan_of(each).delivers_to_shopify)))


def _sweep(pipeline: Pipeline, shop: str, files: Files) -> int:
    with pipeline.database.read() as tx:
        prefix = ledger_prefix(tx)
    # The shop first: a name is in the ledger before its file is in the shop, so no new upload can seem forgotten.
    names = dict(files.starting_with(prefix))
    with turn(pipeline.database, ACTOR) as queue:
        known = set(queue.tx.scalars(select(_delivery.filename).filter_by(shop=shop)))
        forgotten = {file_id: name for file_id, name in names.items() if name not in known}
        pages = {name.removeprefix(prefix).partition("-")[0] for name in forgotten.values()}
        for shown in deliveries.find(queue.tx, _delivery.shop == shop, _delivery.state == DeliveryState.SHOWN):
            if shown.shop_product_id in pages:
                deliveries.end(queue, shown, "a video that the ledger had forgotten replaced it")
    for file_id, name in forgotten.items():
        if outcome := files.delete(file_id):
            reason = outcome.reason if isinstance(outcome, Refusal) else "it is still at work on the file"
            raise PipelineError(f"{shop} did not delete the forgotten video {name}: {reason}. Run this again.")
    return len(forgotten)
