"""The end of a preparation: a coming catalog whose videos are made ahead, beside the import in force."""

from datetime import timedelta
from functools import partial

from sqlalchemy import select

from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Database
from video_pipeline.queue import demand
from video_pipeline.queue.catalogs import ImportRow, import_in
from video_pipeline.queue.states import Role
from video_pipeline.queue.turn import Queue, in_short_turns, turn
from video_pipeline.queue.wanted import HAS_LASTING_SPAN

# A launch may slip, but one that never comes must not keep its videos for good.
LASTS_PAST_ITS_TIME = timedelta(days=30)
_PRODUCTS_PER_TURN = 200
_job, _span, _product = tables.video_job.c, tables.import_job.c, tables.import_product.c


def end_preparation(database: Database, actor: str, catalog: str) -> bool:
    """Call it under the catalog's import lock. Returns whether there was one."""
    with database.read() as tx:
        if not (prepared := import_in(tx, catalog, Role.PREPARED)):
            return False
        product_ids = tx.scalars(select(_product.product_id).filter_by(catalog=catalog, wanted_until=prepared.id + 1))
    in_short_turns(database, actor, batched(product_ids, _PRODUCTS_PER_TURN), partial(_let_go, prepared))
    with turn(database, actor) as queue:
        queue.tx.execute(tables.catalog_import.update().filter_by(id=prepared.id).values(role=None))
    return True


def end_preparation_if_over(database: Database, actor: str, catalog: str) -> None:
    """It is over once its file is in force and its time has come, or long after that time."""
    with database.read() as tx:
        prepared, in_force = import_in(tx, catalog, Role.PREPARED), import_in(tx, catalog, Role.IN_FORCE)
    if prepared and in_force:
        same_input = (in_force.source_sha256, in_force.plan) == (prepared.source_sha256, prepared.plan)
        has_come = same_input and in_force.id > prepared.id and in_force.imported_at >= prepared.priced_at
        if has_come or tx.now > prepared.priced_at + LASTS_PAST_ITS_TIME:
            end_preparation(database, actor, catalog)


def _let_go(prepared: ImportRow, queue: Queue, product_ids: list[str]) -> None:
    tx = queue.tx
    jobs = select(_job.id).where(among(_job.product_id, product_ids), unindexed(_job.catalog) == prepared.catalog)
    spans = tables.import_job.update().where(_span.job_id.in_(jobs), _span.since_import_id == prepared.id)
    job_ids = tx.scalars(spans.values(until_import_id=prepared.id).returning(_span.job_id))
    unwanted = tables.video_job.update().where(among(_job.id, job_ids), ~HAS_LASTING_SPAN)
    demand.refresh(tx, set(tx.scalars(unwanted.values(wanted_until=_job.wanted_from).returning(_job.clip_id))))
