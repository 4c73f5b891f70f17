"""Pruning one catalog's rendered videos. A pruned job waits to be rendered, which happens once it is wanted again."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from sqlalchemy import ColumnElement, func, or_, select

from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.db.tables import delivery
from video_pipeline.delivery.listing import list_products
from video_pipeline.delivery.replaced import GRACE, merely_replaced
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.catalogs import IS_FINISHED, import_in, plan_of
from video_pipeline.queue.deliveries import LIVE
from video_pipeline.queue.history import Event
from video_pipeline.queue.records import VideoJob
from video_pipeline.queue.states import Role, State
from video_pipeline.queue.turn import Queue, in_short_turns, turn
from video_pipeline.queue.wanted import IS_WANTED, span_covers

_PRODUCTS_PER_TURN = 50
_KEYS_PER_QUERY = 2000
# They are deleted within a turn, so few enough that a slow store keeps no writer waiting for long.
_DELETIONS_PER_TURN = 32
_THREADS = 8
_VIDEO = re.compile(r"videos/[^/]+/(.+)-[0-9a-f]{12}\.mp4")
_job, _span, _imports = tables.video_job.c, tables.import_job.c, tables.catalog_import.c


class VideoPruner:
    def __init__(self, pipeline: Pipeline, actor: str, catalog: str, cutoff: datetime, *, honours_grace: bool) -> None:
        self._database, self._store, self._actor = pipeline.database, pipeline.store, actor
        self._catalog, self._cutoff, self._honours_grace = catalog, cutoff, honours_grace

    def count(self) -> int:
        batches = self._product_batches()
        with self._database.read() as tx:
            unneeded = sum(len(self._unneeded(tx, product_ids)) for product_ids in batches)
        return unneeded + sum(1 for _ in self._stray_keys())

    def run(self) -> int:
        in_short_turns(self._database, self._actor, self._product_batches(), self._let_go)
        deleted = 0
        with ThreadPoolExecutor(_THREADS) as pool:
            for keys in batched(self._stray_keys(), _DELETIONS_PER_TURN):
                # Within the turn no worker can lease the job, find its old video under the key, and adopt it.
                with turn(self._database, self._actor) as queue:
                    deleted += len(list(pool.map(self._store.delete, self._strays_among(queue.tx, keys))))
                self._database.let_others_write()
        return deleted

    def _product_batches(self) -> list[list[str]]:
        with self._database.read() as tx:
            product_ids = tx.scalars(
                select(_job.product_id).where(self._is_old(tx), _job.catalog == self._catalog).distinct()
            )
        return list(batched(product_ids, _PRODUCTS_PER_TURN))

    def _let_go(self, queue: Queue, product_ids: list[str]) -> None:
        for job in queue.load(VideoJob, self._unneeded(queue.tx, product_ids)):
            # No move: that would pass for a withdrawal. Its checksum stays, so that `show` still knows a copy.
            job.object_key, job.state = None, State.CAPTIONING
            queue.events.append(Event(job.clip_id, job.id, note="its video was pruned"))

    def _unneeded(self, tx: Transaction, product_ids: list[str]) -> list[int]:
        own = among(_job.product_id, product_ids), unindexed(_job.catalog) == self._catalog
        old = dict(tx.execute(select(_job.id, _job.sha256).where(*own, self._is_old(tx))).all())
        in_force = import_in(tx, self._catalog, Role.IN_FORCE)
        assert in_force
        plan = plan_of(in_force)
        listing = list_products(tx, in_force, plan, product_ids)
        standing_in = {video.job_id for video in (*listing.videos, *listing.page_cuts)}
        on_pages = set(
            tx.scalars(select(delivery.c.job_id).where(among(delivery.c.job_id, old), delivery.c.state.in_(LIVE)))
        )
        checksums = set(old.values()) if self._honours_grace else ()
        in_grace = merely_replaced(tx, in_force, plan, listing.videos, checksums, GRACE)
        return [each for each in old.keys() - standing_in - on_pages if old[each] not in in_grace]

    def _is_old(self, tx: Transaction) -> ColumnElement[bool]:
        """Rendered here, and wanted by no import since the cutoff. An import that is being staged counts as later."""
        last_before = select(func.max(_imports.id)).where(_imports.imported_at <= self._cutoff, IS_FINISHED)
        last_id = tx.scalar(last_before) or 0
        is_recent = or_(_span.since_import_id > last_id, _span.until_import_id > last_id)
        if prepared := import_in(tx, self._catalog, Role.PREPARED):
            # It counts on the videos that were in force then, wherever its products were the same.
            is_recent |= span_covers(prepared.id)
        was_wanted = select(_span.job_id).where(_span.job_id == _job.id, is_recent).exists()
        is_rendered = (unindexed(_job.state) == State.COMPLETE) & _job.captions.is_not(None)
        return is_rendered & ~IS_WANTED & ~was_wanted & (_job.state_since <= self._cutoff)

    def _stray_keys(self) -> Iterator[str]:
        for keys in batched(self._store.keys(f"videos/{self._catalog}"), _KEYS_PER_QUERY):
            with self._database.read() as tx:
                strays = self._strays_among(tx, keys)
            yield from strays

    def _strays_among(self, tx: Transaction, keys: list[str]) -> list[str]:
        """Videos that their job no longer names: pruned ones, and those of a rejected or replaced take."""
        job_keys = {key: named[1] for key in keys if (named := _VIDEO.fullmatch(key))}
        at_rest = select(_job.key, _job.object_key).where(
            among(_job.key, set(job_keys.values())), _job.lease_token.is_(None), _job.state_since <= self._cutoff
        )
        own_keys = dict(tx.execute(at_rest).all())
        return [key for key, job_key in job_keys.items() if own_keys.get(job_key, key) != key]
