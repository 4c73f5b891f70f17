"""One export: publish the videos, replace the files that name them, then remove what nothing names any more."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.db.locks import catalog_lock
from video_pipeline.delivery.feeds import Feed, Link, build_feed
from video_pipeline.delivery.freshness import LastExport, export_of, save_last_export, was_exported
from video_pipeline.delivery.listing import ListedVideos, list_videos
from video_pipeline.delivery.manifest import manifest_csv
from video_pipeline.delivery.page_videos import PageVideos, checksums_by_name
from video_pipeline.delivery.public_folder import PublicFolder
from video_pipeline.delivery.replaced import GRACE, merely_replaced
from video_pipeline.delivery.shop_plan import DeliveryChanges, delivery_changes
from video_pipeline.errors import PipelineError, did_you_mean
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.audiences import Audience, audiences
from video_pipeline.plan.model import Destinations, Plan, Platform
from video_pipeline.queue.catalogs import ImportRow, catalogs_in_force, import_in, plan_of
from video_pipeline.queue.states import ImportStatus, Role

MISSING = "missing or damaged in the store"
# If copying took longer, the queue is read again before the feeds are written.
_FRESH_SECONDS = 30
_imports = tables.catalog_import.c


@dataclass(frozen=True)
class FeedFile:
    platform: Platform
    locale: str
    uri: str
    url: str
    rows: int
    skipped: dict[str, int]
    """What the platform would refuse, by reason."""


@dataclass
class Export:
    catalog: str
    import_id: int
    manifest_uri: str
    videos: int
    stand_ins: int
    """Of the videos, those listed only until their successors are complete."""
    withheld: dict[str, int]
    """Wanted jobs without a listed video, by reason."""
    feeds: list[FeedFile] = field(default_factory=list)
    page_videos: int = 0
    pages_uri: str | None = None
    """Of their list."""
    copied: int = 0
    removed: int = 0


class _View(NamedTuple):
    """The catalog at one instant."""

    in_force: ImportRow
    plan: Plan
    listing: ListedVideos
    last_export: LastExport
    deliveries: DeliveryChanges


def export_catalog(pipeline: Pipeline, catalog: str, *, copy: bool = True) -> Export:
    """Follows the plan of the import in force. Without `copy`, it lists only videos that are public already."""
    with pipeline.database.read() as tx:
        _require_import(tx, catalog)
    # One at a time, so that an older view never overwrites a newer one.
    with catalog_lock(pipeline.database, "export", catalog) as check_lock:
        return _Exporter(pipeline, catalog, check_lock, copy=copy).run()


def public_videos(pipeline: Pipeline) -> Iterator[tuple[str, str]]:
    """The key and the checksum of every public copy."""
    with pipeline.database.read() as tx:
        prefixes = {catalog: _prefixes_ever_used(tx, catalog) for catalog in catalogs_in_force(tx)}
    for catalog in prefixes:
        for prefix in prefixes[catalog]:
            folder = PublicFolder(pipeline.store, prefix, catalog, lambda: None)
            yield from folder.checksums().items()
            for name, checksum in checksums_by_name(pipeline.store, folder).items():
                yield folder.page_keys(name)[0], checksum


class _Exporter:
    def __init__(self, pipeline: Pipeline, catalog: str, check_lock: Callable[[], None], *, copy: bool) -> None:
        self._database, self._store = pipeline.database, pipeline.store
        self._catalog, self._check_lock, self._may_copy = catalog, check_lock, copy
        self._private_manifest_key = f"videos/{catalog}/manifest.csv"
        self._folders: dict[str, PublicFolder] = {}
        self._named: set[str] = set()
        self._copied = 0

    def run(self) -> Export:
        if not was_exported(self._store, self._catalog):
            save_last_export(self._store, self._catalog, None)
        view = self._publish_videos() if self._may_copy else self._read()
        view.deliveries.apply(self._database)
        destinations = view.plan.destinations
        export = self._write_public(view, destinations) if destinations else self._write_private(view)
        export.copied = self._copied
        export.removed = sum(folder.remove_all_but(self._named) for folder in self._folders.values())
        if self._may_copy:
            save_last_export(self._store, self._catalog, view.last_export)
        return export

    def _publish_videos(self) -> _View:
        while True:
            view = self._read()
            started = time.monotonic()
            if view.plan.destinations:
                self._copied += self._folders[view.plan.destinations.prefix].publish(view.listing.videos)
            if time.monotonic() - started < _FRESH_SECONDS:
                return view

    def _read(self) -> _View:
        with self._database.read() as tx:
            in_force = import_in(tx, self._catalog, Role.IN_FORCE)
            assert in_force
            plan = plan_of(in_force)
            listing = list_videos(tx, in_force, plan)
            listing.videos.sort()
            last_export = export_of(tx, in_force, listing.prices_until)
            deliveries = delivery_changes(tx, in_force, plan, listing.page_cuts)
            prefixes = _prefixes_ever_used(tx, self._catalog)
        for prefix in prefixes.difference(self._folders):
            self._folders[prefix] = PublicFolder(self._store, prefix, self._catalog, self._check_lock)
        return _View(in_force, plan, listing, last_export, deliveries)

    def _write_private(self, view: _View) -> Export:
        links = [(self._store.uri(video.object_key), video) for video in view.listing.videos]
        return self._write_manifest(view, self._private_manifest_key, links)

    def _write_public(self, view: _View, destinations: Destinations) -> Export:
        folder = self._folders[destinations.prefix]
        published = [(folder.video_key(video), video) for video in view.listing.videos if folder.has(video)]
        self._named.update(key for key, _ in published)
        links = [(folder.url(key, destinations.base_url), video) for key, video in published]
        files = []
        for platform, audience, feed in _feeds(view.plan, destinations, links):
            self._replace(key := folder.feed_key(platform, audience.name), feed.content)
            url = folder.url(key, destinations.base_url)
            files.append(FeedFile(platform, audience.locale, self._store.uri(key), url, feed.rows, dict(feed.skipped)))
        export = self._write_manifest(view, folder.manifest_key, links)
        export.feeds = files
        self._store.delete(self._private_manifest_key)
        self._keep_replaced(view, folder)
        if view.plan.page_cut:
            self._write_pages(view, folder, destinations, export)
        return export

    def _write_pages(self, view: _View, folder: PublicFolder, destinations: Destinations, export: Export) -> None:
        pages = PageVideos(self._store, folder, destinations.base_url, self._check_lock)
        in_place = pages.publish(view.listing.page_cuts, copy=self._may_copy)
        self._named.update((folder.page_list_key, *(key for name in in_place for key in folder.page_keys(name))))
        export.page_videos, export.pages_uri = len(in_place), self._store.uri(folder.page_list_key)
        if missing := len(view.listing.page_cuts) - len(in_place):
            export.withheld[MISSING] = export.withheld.get(MISSING, 0) + missing

    def _keep_replaced(self, view: _View, folder: PublicFolder) -> None:
        unlisted = {checksum: key for key, checksum in folder.checksums().items() if key not in self._named}
        if unlisted:
            with self._database.read() as tx:
                in_grace = merely_replaced(tx, view.in_force, view.plan, view.listing.videos, unlisted, GRACE)
            self._named.update(unlisted[checksum] for checksum in in_grace)

    def _write_manifest(self, view: _View, key: str, links: list[Link]) -> Export:
        self._replace(key, manifest_csv(links))
        withheld = view.listing.withheld + Counter({MISSING: len(view.listing.videos) - len(links)})
        stand_ins = sum(video.is_stand_in for _, video in links)
        return Export(self._catalog, view.in_force.id, self._store.uri(key), len(links), stand_ins, dict(withheld))

    def _replace(self, key: str, content: bytes) -> None:
        self._check_lock()
        self._store.replace(key, content)
        self._named.add(key)


def _feeds(plan: Plan, destinations: Destinations, links: list[Link]) -> Iterator[tuple[Platform, Audience, Feed]]:
    for platform, choice in destinations.feeds.items():
        for audience in audiences(plan, platform):
            yield platform, audience, build_feed(plan, platform, choice, audience, links)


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
