"""One export: publish the videos, replace the files that name them, then remove what nothing names any more."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from sqlalchemy import select

from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.db.locks import catalog_lock
from video_pipeline.delivery.exported import MISSING, Export, FeedFile
from video_pipeline.delivery.feeds import Link
from video_pipeline.delivery.freshness import export_of, save_last_export, was_exported
from video_pipeline.delivery.inventory import Inventory
from video_pipeline.delivery.listing import Video, list_page_cuts, list_products
from video_pipeline.delivery.listing_files import ListingFiles, feeds_of
from video_pipeline.delivery.page_videos import PageVideos, checksums_by_name
from video_pipeline.delivery.public_folder import PublicFolder
from video_pipeline.delivery.replaced import merely_replaced, still_public
from video_pipeline.delivery.sections import (
    Layout,
    Members,
    Section,
    basis_of,
    changed_sections,
    delete_layout,
    new_sections,
    products_in_force,
    save_layout,
    usable_layout,
)
from video_pipeline.delivery.shop_plan import delivery_changes
from video_pipeline.errors import PipelineError, did_you_mean
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.model import Destinations
from video_pipeline.queue.catalogs import catalogs_in_force, held_import, import_in, plan_of
from video_pipeline.queue.states import Cut, ImportStatus, Role

__all__ = ["MISSING", "Export", "export_catalog", "public_videos"]

# If copying took longer, the queue is read again before the feeds are written.
_FRESH_SECONDS = 30
_KEYS_PER_QUERY = 1000
_SECTIONS_PER_QUERY = 10
_imports = tables.catalog_import.c


def export_catalog(pipeline: Pipeline, catalog: str, *, copy: bool = True, only_changes: bool = False) -> Export:
    """Follows the plan of the import in force. Without `copy`, it lists only videos that are public already.

    With `only_changes`, it trusts the last export for the products that have not changed since, if it can.
    """
    with pipeline.database.read() as tx:
        _require_import(tx, catalog)
    # One at a time, so that an older view never overwrites a newer one.
    with catalog_lock(pipeline.database, "export", catalog) as check_lock:
        copied = 0
        while True:
            with ExitStack() as stack:
                exporter = _Exporter(stack, pipeline, catalog, check_lock, copy=copy)
                exporter.write_sections(only_changes=only_changes)
                copied += exporter.copied
                if exporter.copying_seconds < _FRESH_SECONDS:
                    return replace(exporter.finish(), copied=copied)


def public_videos(pipeline: Pipeline) -> Iterator[tuple[str, str]]:
    """The key and the checksum of every public copy."""
    with pipeline.database.read() as tx:
        prefixes = {catalog: _prefixes_ever_used(tx, catalog) for catalog in catalogs_in_force(tx)}
    for catalog in prefixes:
        for prefix in prefixes[catalog]:
            folder = PublicFolder(pipeline.store, prefix, catalog, lambda: None)
            yield from ((key, checksum) for key in folder.own_keys() if (checksum := folder.checksum_in(key)))
            for name, checksum in checksums_by_name(pipeline.store, folder).items():
                yield folder.page_keys(name)[0], checksum


class _Exporter:
    """It reads a few sections in each transaction. What changes meanwhile makes the export stale at once."""

    def __init__(
        self, stack: ExitStack, pipeline: Pipeline, catalog: str, check_lock: Callable[[], None], *, copy: bool
    ) -> None:
        self._database, self._store = pipeline.database, pipeline.store
        self._catalog, self._check_lock, self._may_copy = catalog, check_lock, copy
        with self._database.read() as tx:
            in_force, held = import_in(tx, catalog, Role.IN_FORCE), held_import(tx, catalog)
            assert in_force
            self._in_force, self._plan = in_force, plan_of(in_force)
            self._layout = Layout(
                export=export_of(tx, in_force),
                basis=basis_of(tx, in_force.id),
                import_id=in_force.id,
                held_import_id=held.id if held else None,
            )
        self._destinations = self._plan.destinations or Destinations()
        self._folder = PublicFolder(self._store, self._destinations.prefix, catalog, check_lock)
        self._feeds = list(feeds_of(self._plan, self._folder))
        self._private_manifest_key = f"videos/{catalog}/manifest.csv"
        manifest_key = self._folder.manifest_key if self._plan.destinations else self._private_manifest_key
        self._files = ListingFiles(stack, self._store, self._plan, manifest_key, self._feeds)
        self._inventory = stack.enter_context(closing(Inventory()))
        self.copied, self.copying_seconds = 0, 0.0

    def write_sections(self, *, only_changes: bool) -> None:
        with self._database.read() as tx:
            product_ids = products_in_force(tx, self._in_force)
            last = usable_layout(tx, self._store, self._in_force) if only_changes else None
            changes = last and changed_sections(tx, self._in_force, last, product_ids)
            prefixes = _prefixes_ever_used(tx, self._catalog)
        if not was_exported(self._store, self._catalog):
            save_last_export(self._store, self._catalog, None)
        # If we stop halfway, the next export must trust nothing.
        delete_layout(self._store, self._catalog)
        if last and changes and self._files.open_old(last):
            self._write_changed_sections(last, *changes)
            return
        for prefix in prefixes:
            self._inventory.add(PublicFolder(self._store, prefix, self._catalog, self._check_lock).own_keys())
        self._layout.sections = list(self._write(new_sections(product_ids)))

    def finish(self) -> Export:
        with self._database.read() as tx:
            cuts = list_page_cuts(tx, self._in_force, self._plan)
            deliveries = delivery_changes(tx, self._in_force, self._plan, cuts)
        deliveries.apply(self._database)
        self._layout.checksums = self._files.publish(self._check_lock)
        self._inventory.name(self._files.keys)
        export = self._report()
        if self._plan.destinations:
            self._store.delete(self._private_manifest_key)
        pages = PageVideos(self._store, self._folder, self._inventory, self._destinations.base_url, self._check_lock)
        if self._plan.page_cut:
            pages.withdraw(cuts, partial(self._merely_replaced, cuts))
        export.removed = sum(map(self._remove_unless_needed, batched(self._inventory.unnamed(), _KEYS_PER_QUERY)))
        # Last, since their posters can take long, and nothing that must go waits for them.
        if self._plan.page_cut:
            self._publish_pages(pages, len(cuts), export)
        if self._may_copy:
            ends = (section.prices_until for section in self._layout.sections)
            self._layout.export.prices_until = min(filter(None, ends), default=None)
            save_layout(self._store, self._catalog, self._layout)
            save_last_export(self._store, self._catalog, self._layout.export)
        return export

    def _write_changed_sections(self, last: Layout, members: dict[int, Members], changed: set[str]) -> None:
        self._layout.export.read_at = last.export.read_at
        self._layout.spared = {each: owners for each, owners in last.spared.items() if changed.isdisjoint(owners)}
        self._inventory.add(map(self._folder.video_key, last.spared.keys() - self._layout.spared.keys()))
        for name in checksums_by_name(self._store, self._folder) if self._plan.page_cut else ():
            self._inventory.add(self._folder.page_keys(name))
        if self._plan.destinations:
            self._inventory.add(map(self._folder.video_key, self._files.old_checksums(last, members)))
        rewritten = self._write(members.values())
        for position, section in enumerate(last.sections):
            if position in members:
                self._files.drop_section(section)
                self._layout.sections.append(next(rewritten))
            else:
                self._files.copy_section(section)
                self._layout.sections.append(section)

    def _write(self, sections: Iterable[Members]) -> Iterator[Section]:
        """Reads ahead, but writes each section only when it is asked for."""
        for batch in batched(sections, _SECTIONS_PER_QUERY):
            with self._database.read() as tx:
                product_ids = [product_id for each in batch for product_id in each.product_ids]
                listing = list_products(tx, self._in_force, self._plan, product_ids, Cut.AD)
            links_by_product = defaultdict(list)
            for url, video in self._links(sorted(listing.videos)):
                links_by_product[video.creative.product_id].append((url, video))
            for product_id, count in Counter(video.creative.product_id for video in listing.videos).items():
                listing.withheld[product_id] += [MISSING] * (count - len(links_by_product[product_id]))
            for first_product_id, own in batch:
                links = [link for each in own for link in links_by_product[each]]
                yield Section(
                    first_product_id=first_product_id,
                    parts=self._files.write_section(links),
                    stand_ins=sum(video.is_stand_in for _, video in links),
                    withheld=Counter(reason for each in own for reason in listing.withheld[each]),
                    prices_until=min((end for each in own for end in listing.price_ends[each]), default=None),
                )

    def _links(self, videos: list[Video]) -> list[Link]:
        """For those that are public, or can be made so."""
        if not self._plan.destinations:
            return [(self._store.uri(video.object_key), video) for video in videos]
        keyed = [(self._folder.video_key(video.sha256), video) for video in videos]
        public = self._inventory.present([key for key, _ in keyed])
        if self._may_copy and (new := [video for key, video in keyed if key not in public]):
            began = time.monotonic()
            copies = self._folder.publish(new)
            # Those that are lost take time in every round, and must not make us go round for ever.
            self.copying_seconds += (time.monotonic() - began) * bool(copies)
            self.copied += len(copies)
            public |= copies
        self._inventory.name(public)
        return [(self._folder.url(key, self._destinations.base_url), video) for key, video in keyed if key in public]

    def _merely_replaced(self, successors: list[Video], checksums: set[str]) -> set[str]:
        with self._database.read() as tx:
            return merely_replaced(tx, self._in_force, self._plan, successors, checksums)

    def _publish_pages(self, pages: PageVideos, wanted: int, export: Export) -> None:
        export.page_videos = pages.publish(copy=self._may_copy)
        export.pages_uri = self._store.uri(self._folder.page_list_key)
        export.withheld = _total([export.withheld, {MISSING: wanted - export.page_videos}])

    def _remove_unless_needed(self, keys: list[str]) -> int:
        checksums = set(filter(None, map(self._folder.checksum_in, keys if self._plan.destinations else ())))
        with self._database.read() as tx:
            spared = still_public(tx, self._in_force, self._plan, checksums)
        self._layout.spared |= spared
        stale = set(keys).difference(map(self._folder.video_key, spared))
        self._folder.for_each(self._store.delete, sorted(stale))
        return len(stale)

    def _report(self) -> Export:
        sections, uri = self._layout.sections, self._store.uri
        videos, stand_ins = sum(each.parts[0].rows for each in sections), sum(each.stand_ins for each in sections)
        withheld = _total(each.withheld for each in sections)
        export = Export(self._catalog, self._in_force.id, uri(self._files.keys[0]), videos, stand_ins, withheld)
        for position, feed in enumerate(self._feeds, 1):
            parts, url = (
                [each.parts[position] for each in sections],
                self._folder.url(feed.key, self._destinations.base_url),
            )
            rows, skipped = sum(part.rows for part in parts), _total(part.skipped for part in parts)
            export.feeds.append(FeedFile(feed.platform, feed.audience.locale, uri(feed.key), url, rows, skipped))
        return export


def _total(counts: Iterable[dict[str, int]]) -> dict[str, int]:
    total = Counter[str]()
    for each in filter(None, counts):
        total.update(each)
    return dict(+total)


def _prefixes_ever_used(tx: Transaction, catalog: str) -> set[str]:
    """What was published under an earlier plan has to be taken down too."""
    stated = select(_imports.plan["destinations"]).filter_by(
        catalog=catalog, status=ImportStatus.ACCEPTED, is_trial=False
    )
    return {each.get("prefix", Destinations().prefix) for each in tx.scalars(stated) if each is not None}


def _require_import(tx: Transaction, catalog: str) -> None:
    if catalog in (known := catalogs_in_force(tx)):
        return
    if import_in(tx, catalog, Role.TRIAL):
        raise PipelineError(f"`{catalog}` has only had a trial, which is never published; import the whole catalog")
    hint = did_you_mean(catalog, known) or " Run `video-pipeline import PLAN` first."
    raise PipelineError(f"no catalog named `{catalog}` has been imported.{hint}")
