"""Which videos may be published now."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from sys import intern
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, Select, case, func, select

from video_pipeline.catalog.product import NO_FEED_IDS, SHOP_PRODUCT_ID
from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.plan.model import Plan
from video_pipeline.queue.catalogs import ImportRow
from video_pipeline.queue.clearing import NEEDS_JUDGING
from video_pipeline.queue.shown_prices import held_price_ends, is_still_true
from video_pipeline.queue.states import Cut, State
from video_pipeline.queue.video_jobs import JOBS_WITH_CLIPS, shown
from video_pipeline.queue.wanted import IS_PUBLISHING_SPAN, span_covers

_job, _clip, _span, _history = tables.video_job.c, tables.clip.c, tables.import_job.c, tables.history.c
_ROWS_AT_ONCE = 2000


class Creative(NamedTuple):
    """What stays the same when a new price, prompt or picture replaces a job."""

    product_id: str
    template: str
    variant: str
    locale: str
    aspect_ratio: str
    cut: str = Cut.AD

    @property
    def place(self) -> "Creative":
        """What a video takes from the one before. A page has one video, whatever its template, language or shape."""
        return Creative(self.product_id, "", "", "", "", self.cut) if self.cut == Cut.PAGE else self

    @property
    def name(self) -> str:
        """For platforms' reports, which can be joined to the manifest by it."""
        ratio = self.aspect_ratio.replace(":", "x")
        return "_".join((self.product_id, self.template, self.variant, self.locale, ratio))


class Video(NamedTuple):
    creative: Creative
    key: str
    object_key: str
    sha256: str
    size_bytes: int
    seconds: float
    width: int
    height: int
    shown_price: str | None
    import_id: int
    provider: str
    model: str
    item_ids: tuple[str, ...]
    is_stand_in: bool
    """Replaced, and listed only until its successor is complete."""
    feed_ids: Mapping[str, Mapping[str, str]] = NO_FEED_IDS
    """For each feed that does not list SKUs, the id that it gives each item."""
    job_id: int = 0
    shop_product_id: str | None = None
    """Known where the plan delivers to a Shopify shop."""


@dataclass
class ListedVideos:
    videos: list[Video] = field(default_factory=list)
    page_cuts: list[Video] = field(default_factory=list)
    withheld: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """By product: the reason for each wanted job that has no video here."""
    price_ends: dict[str, list[datetime]] = field(default_factory=lambda: defaultdict(list))
    """By product: when each listed price ends."""


class _Product(NamedTuple):
    name: str
    item_ids: tuple[str, ...]
    image_sha256: str
    price_until: datetime | None
    feed_ids: Mapping[str, Mapping[str, str]]
    shop_product_id: str | None


class Wanted(NamedTuple):
    """What the import in force asks of a creative."""

    shown_price: str | None
    snapshot_hash: str


_take = tables.clip.alias("take")
_was_ever_complete = (
    select(_history.id)
    .join(_take, _take.c.id == _history.clip_id)
    .where(_take.c.request_hash == _clip.request_hash, _history.to_state == State.COMPLETE)
    .exists()
)
JOBS_TO_LIST = (
    select(
        *_job[*Creative._fields, "id", "key", "is_blocked", "object_key", "sha256", "size_bytes", "shown_price"],
        *(func.coalesce(_job[name], _clip[name]).label(name) for name in ("seconds", "width", "height")),
        _clip.reviewed_by,
        func.coalesce(_clip.fallback_request["provider"].as_string(), _clip.provider).label("provider"),
        func.coalesce(_clip.fallback_request, _clip.request)["model"].as_string().label("model"),
        NEEDS_JUDGING.label("needs_judging"),
        _span.since_import_id.label("import_id"),
        _span.snapshot_hash,
        (_job.state == State.COMPLETE).label("is_complete"),
        case((_clip.state == State.COMPLETE, False), else_=_was_ever_complete).label("is_withdrawn"),
    )
    .select_from(JOBS_WITH_CLIPS.join(tables.import_job, _span.job_id == _job.id))
    .execution_options(yield_per=_ROWS_AT_ONCE)
)
_creative_fields = attrgetter(*Creative._fields)


def list_videos(tx: Transaction, in_force: ImportRow, plan: Plan, job_ids: Collection[int]) -> ListedVideos:
    return _list(tx, in_force, plan, among(_job.id, job_ids))


def list_products(
    tx: Transaction, in_force: ImportRow, plan: Plan, product_ids: Collection[str], cut: Cut | None = None
) -> ListedVideos:
    of_products = among(_job.product_id, product_ids)
    return _list(tx, in_force, plan, of_products & (_job.cut == cut) if cut else of_products)


def list_page_cuts(tx: Transaction, in_force: ImportRow, plan: Plan) -> list[Video]:
    return _list(tx, in_force, plan, _job.cut == Cut.PAGE).page_cuts if plan.page_cut else []


def _list(tx: Transaction, in_force: ImportRow, plan: Plan, chosen: ColumnElement[bool]) -> ListedVideos:
    lister, unfinished = Lister(tx, plan), {}
    is_wanted = unindexed(_job.catalog) == plan.catalog, _job.wanted_until > in_force.id, span_covers(in_force.id)
    wanted_jobs = JOBS_TO_LIST.where(chosen, *is_wanted)
    for jobs in tx.execute(wanted_jobs).partitions():
        complete = []
        for job in jobs:
            wanted = Wanted(job.shown_price, job.snapshot_hash)
            if job.is_blocked:
                lister.listing.withheld[job.product_id].append("blocked")
            elif job.is_complete:
                complete.append((job, wanted))
            elif job.is_withdrawn:
                lister.listing.withheld[job.product_id].append("withdrawn")
            else:
                unfinished[place_of(job)] = wanted
        lister.add(complete, are_stand_ins=False)
    for stand_ins in _stand_ins(tx, in_force, unfinished) if unfinished else ():
        lister.add(stand_ins, are_stand_ins=True)
    for creative in unfinished:
        lister.listing.withheld[creative.product_id].append("not complete")
    return lister.listing


def wanted_creatives(tx: Transaction, jobs: Select[Any]) -> dict[Creative, Wanted]:
    return {place_of(job): Wanted(job.shown_price, job.snapshot_hash) for job in tx.execute(jobs)}


def place_of(job: Row[Any]) -> Creative:
    return Creative(*_creative_fields(job)).place


def stand_in_keys(tx: Transaction, in_force: ImportRow, product_ids: Collection[str], *unless: State) -> list[str]:
    """The replaced videos that may be listed for these products, unless the successor shows one of these states."""
    active = JOBS_TO_LIST.where(among(_job.product_id, product_ids), span_covers(in_force.id))
    active = active.where(unindexed(_job.catalog) == in_force.catalog, shown("state").not_in((State.COMPLETE, *unless)))
    unfinished = wanted_creatives(tx, active)
    return [job.key for batch in _stand_ins(tx, in_force, unfinished) for job, _ in batch if job.is_complete]


def _stand_ins(
    tx: Transaction, in_force: ImportRow, unfinished: dict[Creative, Wanted]
) -> Iterator[list[tuple[Row[Any], Wanted]]]:
    """The video that each creative had last. Takes the creatives that it settles out of `unfinished`.

    A withdrawn video settles its creative too, or rejecting one would bring back the one that it replaced long ago.
    """
    replaced = JOBS_TO_LIST.where(
        among(_job.product_id, {creative.product_id for creative in unfinished}),
        unindexed(_job.catalog) == in_force.catalog,
        _span.until_import_id <= in_force.id,
        IS_PUBLISHING_SPAN,
    )
    for jobs in tx.execute(replaced.order_by(_span.until_import_id.desc())).partitions():
        settling = (job for job in jobs if job.is_complete or job.is_withdrawn)
        yield [(job, wanted) for job in settling if (wanted := unfinished.pop(place_of(job), None))]


class Lister:
    def __init__(self, tx: Transaction, plan: Plan) -> None:
        self._tx = tx
        self._manual = {name for name, template in plan.templates.items() if template.review == "manual"}
        self._checked = {name for name, template in plan.templates.items() if template.likeness}
        self._products: dict[str, _Product] = {}
        self._price_ends = held_price_ends(tx, plan.catalog)
        self.listing = ListedVideos()

    def add(self, candidates: Sequence[tuple[Row[Any], Wanted]], *, are_stand_ins: bool) -> None:
        self._load_products({each.snapshot_hash for pair in candidates for each in pair})
        listing = self.listing
        for job, wanted in candidates:
            product, then = self._products[wanted.snapshot_hash], self._products[job.snapshot_hash]
            price_until = self._end_of_price(job, product) if job.shown_price else None
            if not job.is_complete:
                listing.withheld[job.product_id].append("withdrawn")
            elif then.name != product.name and then.image_sha256 != product.image_sha256:
                # The id may have gone to another product.
                listing.withheld[job.product_id].append("not complete")
            elif not is_still_true(job.shown_price, wanted.shown_price) or (
                price_until and price_until <= self._tx.now
            ):
                listing.withheld[job.product_id].append("price no longer in force")
            elif job.template in self._manual and not job.reviewed_by:
                listing.withheld[job.product_id].append("not approved")
            elif job.template in self._checked and job.needs_judging:
                listing.withheld[job.product_id].append("not judged")
            else:
                videos = listing.page_cuts if job.cut == Cut.PAGE else listing.videos
                videos.append(_video(job, then, product, is_stand_in=are_stand_ins))
                if price_until:
                    listing.price_ends[job.product_id].append(price_until)

    def _end_of_price(self, job: Row[Any], product: _Product) -> datetime | None:
        ends = (product.price_until, self._price_ends.get((job.product_id, job.locale)))
        return min(filter(None, ends), default=None)

    def _load_products(self, hashes: Collection[str]) -> None:
        missing = [digest for digest in hashes if digest not in self._products]
        for digest, product in self._tx.execute(select(tables.snapshot).where(among(tables.snapshot.c.hash, missing))):
            until = product["price_until"] and datetime.fromisoformat(product["price_until"])
            self._products[digest] = _Product(
                product["name"],
                tuple(product["item_ids"]),
                product["image_sha256"],
                until,
                product.get("feed_ids", NO_FEED_IDS),
                product["columns"].get(SHOP_PRODUCT_ID),
            )


def _video(job: Row[Any], then: _Product, now: _Product, *, is_stand_in: bool) -> Video:
    return Video(
        creative=Creative(*map(intern, _creative_fields(job))),
        key=job.key,
        object_key=job.object_key,
        sha256=job.sha256,
        size_bytes=job.size_bytes,
        seconds=job.seconds,
        width=job.width,
        height=job.height,
        shown_price=job.shown_price,
        import_id=job.import_id,
        provider=job.provider,
        model=job.model,
        item_ids=_items_shown(then, now),
        is_stand_in=is_stand_in,
        feed_ids=now.feed_ids,
        job_id=job.id,
        shop_product_id=now.shop_product_id,
    )


def _items_shown(then: _Product, now: _Product) -> tuple[str, ...]:
    """A video of an earlier picture says nothing about the items that joined the product since."""
    if then.image_sha256 == now.image_sha256:
        return now.item_ids
    return tuple(sorted(set(then.item_ids).intersection(now.item_ids)))
