"""Pruning what imports stored: pictures, and the catalogs' raw files."""

from datetime import datetime

from sqlalchemy import func, or_, select

from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.bulk import among
from video_pipeline.db.database import Transaction
from video_pipeline.db.locks import objects_lock
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.catalogs import held_import, newest_current_ids
from video_pipeline.queue.turn import Queue, in_short_turns, turn
from video_pipeline.queue.wanted import IS_TRIALS_SPAN
from video_pipeline.storage.keys import held_plan_key, image_key, source_key

_PICTURES_PER_TURN = 1000
_imports, _span, _snapshot, _clip = tables.catalog_import.c, tables.import_job.c, tables.snapshot.c, tables.clip.c


def prune_inputs(pipeline: Pipeline, actor: str, cutoff: datetime, *, dry_run: bool) -> tuple[int, int]:
    """Returns how many pictures and how many files. It waits for running imports, and new ones wait for it."""
    database, store = pipeline.database, pipeline.store
    with objects_lock(database, shared=dry_run) as check_lock:
        with database.read() as tx:
            needed_imports = _needed_imports(tx, cutoff)
            needed_pictures, has_file = _needed_pictures(tx, cutoff, needed_imports), _files_by_import(tx)
        pictures = [each for each in map(_name_in, store.keys("images")) if each not in needed_pictures]
        needed_files = {has_file[each] for each in needed_imports}
        # One that the ledger has never seen may be all that is left of an import which a restore forgot.
        files = (set(has_file.values()) - needed_files).intersection(map(_name_in, store.keys("imports/sources")))
        if dry_run:
            return len(pictures), len(files)
        in_short_turns(database, actor, batched(pictures, _PICTURES_PER_TURN), _forget_pictures)
        with turn(database, actor) as queue:
            queue.tx.execute(
                tables.catalog_import.update().where(among(_imports.source_sha256, files)).values(is_pruned=True)
            )
        plans = set(store.keys("imports/plans")).intersection(map(held_plan_key, has_file.keys() - needed_imports))
        for key in (*map(image_key, pictures), *map(source_key, files), *plans):
            check_lock()
            store.delete(key)
    return len(pictures), len(files)


def _needed_imports(tx: Transaction, cutoff: datetime) -> set[int]:
    """Those that have a role or are held, and those that were read or were current since the cutoff."""
    recent = select(_imports.id).where(_imports.imported_at > cutoff)
    is_needed = or_(_imports.role.is_not(None), _imports.id.in_(recent), _imports.ended_by_import_id.in_(recent))
    held = (held_import(tx, catalog) for catalog in newest_current_ids(tx))
    return {
        *tx.scalars(select(_imports.id).where(is_needed | (_imports.read_at > cutoff))),
        *(each.id for each in held if each),
    }


def _files_by_import(tx: Transaction) -> dict[int, str]:
    return dict(tx.execute(select(_imports.id, _imports.source_sha256)).all())


def _needed_pictures(tx: Transaction, cutoff: datetime, needed_imports: set[int]) -> set[str]:
    last_before = tx.scalar(select(func.max(_imports.id)).where(_imports.imported_at <= cutoff)) or 0
    is_open = _span.until_import_id.is_(None) & ~IS_TRIALS_SPAN
    is_recent = or_(is_open, _span.until_import_id > last_before, among(_span.since_import_id, needed_imports))
    snapshots = select(_snapshot.product["image_sha256"].as_string(), _snapshot.product["further_pictures"])
    needed: set[str] = set()
    for main, further in tx.execute(snapshots.where(_snapshot.hash.in_(select(_span.snapshot_hash).where(is_recent)))):
        needed.update((main, *(further or ())))
    was_sent = (_clip.attempts > 0) | _clip.sha256.is_not(None)
    needed.update(tx.scalars(select(_clip.request["image_sha256"].as_string()).where(was_sent)))
    # What the latest reading found, which a held import has nowhere else.
    catalogs_with_hold = select(_imports.catalog).where(among(_imports.id, needed_imports), _imports.status == "held")
    latest = tables.product_picture.c
    return needed.union(tx.scalars(select(latest.sha256).where(latest.catalog.in_(catalogs_with_hold))))


def _forget_pictures(queue: Queue, digests: list[str]) -> None:
    for table in (tables.image, tables.product_original, tables.product_picture):
        queue.tx.execute(table.delete().where(among(table.c.sha256, digests)))


def _name_in(key: str) -> str:
    return key.rpartition("/")[2]
