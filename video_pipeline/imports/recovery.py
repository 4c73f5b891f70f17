"""Finishes what an import left when its process stopped: what was staged is removed, and pending terms are applied."""

from functools import partial

from sqlalchemy import or_, select

from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Database
from video_pipeline.db.tables import NO_END
from video_pipeline.imports.aliases import restore_aliases
from video_pipeline.imports.staging import apply_pending_terms
from video_pipeline.queue import demand
from video_pipeline.queue.catalogs import ImportRow, import_in
from video_pipeline.queue.lanes import Lanes
from video_pipeline.queue.states import Role
from video_pipeline.queue.turn import Queue, in_short_turns, turn
from video_pipeline.queue.wanted import HAS_LASTING_SPAN, IS_TRIALS_SPAN

_PRODUCTS_PER_TURN = 100
_imports, _product = tables.catalog_import.c, tables.import_product.c
_job, _span, _clip = tables.video_job.c, tables.import_job.c, tables.clip.c


def recover(database: Database, actor: str, catalog: str) -> None:
    """Call it under the catalog's import lock."""
    with database.read() as tx:
        unfinished = import_in(tx, catalog, Role.STAGED) or import_in(tx, catalog, Role.ABANDONED)
        pending = {lane.import_id for lane in Lanes(tx).all if lane.catalog == catalog and lane.has_pending_terms}
    for import_id in sorted(pending):
        apply_pending_terms(database, actor, import_id)
    if unfinished:
        _remove(database, actor, unfinished)


def _remove(database: Database, actor: str, staged: ImportRow) -> None:
    own_row = _imports.id == staged.id
    with turn(database, actor) as queue:
        queue.tx.execute(tables.catalog_import.update().where(own_row).values(role=Role.ABANDONED))
    with database.read() as tx:
        touched = or_(_product.wanted_from == staged.id, _product.wanted_until == staged.id)
        product_ids = tx.scalars(
            select(_product.product_id).where(_product.catalog == staged.catalog, touched).distinct()
        )
    in_short_turns(database, actor, batched(product_ids, _PRODUCTS_PER_TURN), partial(_restore_products, staged))
    with turn(database, actor) as queue:
        for table in (tables.finding, tables.price_end):
            queue.tx.execute(table.delete().filter_by(import_id=staged.id))
        queue.tx.execute(tables.catalog_import.delete().where(own_row))


def _restore_products(staged: ImportRow, queue: Queue, product_ids: list[str]) -> None:
    tx = queue.tx
    of_products = select(_job.id, _job.clip_id).where(
        among(_job.product_id, product_ids), unindexed(_job.catalog) == staged.catalog
    )
    clip_ids = dict(tx.execute(of_products).all())
    own_jobs, own_spans = among(_job.id, clip_ids), among(_span.job_id, clip_ids)
    tx.execute(
        tables.pending_terms.delete()
        .filter_by(import_id=staged.id)
        .where(among(tables.pending_terms.c.job_id, clip_ids))
    )
    tx.execute(tables.import_job.delete().where(own_spans, _span.since_import_id == staged.id))
    tx.execute(
        tables.import_job.update().where(own_spans, _span.until_import_id == staged.id).values(until_import_id=None)
    )

    spans = select(_span.job_id).where(_span.job_id == _job.id)
    removed = tx.scalars(tables.video_job.delete().where(own_jobs, ~spans.exists()).returning(_job.id))
    history = tables.history.c
    tx.execute(
        tables.history.delete().where(among(history.clip_id, set(clip_ids.values())), among(history.job_id, removed))
    )
    has_jobs = select(_job.id).where(_job.clip_id == _clip.id).exists()
    tx.execute(
        tables.clip.delete().where(
            among(_clip.id, {clip_ids[job_id] for job_id in removed}), ~has_jobs, _clip.attempts == 0
        )
    )

    jobs = tables.video_job.update().where(own_jobs)
    tx.execute(jobs.values(wanted_from=0, wanted_until=0))
    if trial := import_in(tx, staged.catalog, Role.TRIAL):
        named = spans.where(_span.since_import_id == trial.id).exists()
        tx.execute(jobs.where(named).values(wanted_from=trial.id, wanted_until=trial.id + 1))
    if prepared := import_in(tx, staged.catalog, Role.PREPARED):
        tx.execute(jobs.where(HAS_LASTING_SPAN).values(wanted_from=prepared.id, wanted_until=NO_END))
    if in_force := import_in(tx, staged.catalog, Role.IN_FORCE):
        named = spans.where(_span.until_import_id.is_(None), ~IS_TRIALS_SPAN).exists()
        tx.execute(jobs.where(named).values(wanted_from=in_force.id, wanted_until=NO_END))
    demand.refresh(tx, set(clip_ids.values()))
    restore_aliases(tx, staged.id, product_ids)

    own_rows = (_product.catalog == staged.catalog, among(_product.product_id, product_ids))
    # A trial's rows end with the next id, and not because that import ended them.
    is_trials = _product.wanted_from.in_(select(_imports.id).where(_imports.is_trial))
    tx.execute(tables.import_product.delete().where(*own_rows, _product.wanted_from == staged.id))
    ended = tables.import_product.update().where(*own_rows, unindexed(_product.wanted_until) == staged.id, ~is_trials)
    tx.execute(ended.values(wanted_until=NO_END))
