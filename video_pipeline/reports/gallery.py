"""Every wanted video, by product, a few products at a time."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, and_, false, or_, select, true

from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.delivery.listing import Creative, Video, list_videos
from video_pipeline.queue.catalogs import import_in, newest_current_ids, plan_of
from video_pipeline.queue.lanes import Lanes
from video_pipeline.queue.states import Role, State
from video_pipeline.queue.video_jobs import JOBS_WITH_CLIPS, SHOWN_STATE
from video_pipeline.queue.wanted import IS_WANTED, any_active_in, is_active_in, wanted_by
from video_pipeline.reports.products import select_product_ids
from video_pipeline.reports.stages import STATE_OF, Stage, stage_of

PRODUCTS_PER_PAGE = 12
# So many products are looked at in order. If that fills no page, the filter is rare, and its own index is quicker.
_PRODUCTS_WALKED = 500
_job, _span, _demand = tables.video_job.c, tables.import_job.c, tables.demand.c


@dataclass(frozen=True)
class VideoFilter:
    search: str = ""
    catalog: str = ""
    locale: str = ""
    aspect_ratio: str = ""
    stage: Stage | None = None


@dataclass(frozen=True)
class Tile:
    key: str
    creative: Creative
    stage: Stage
    sha256: str | None
    shown_price: str | None
    stand_in: Video | None
    """The replaced video that is listed until this one is finished."""


@dataclass(frozen=True)
class ProductVideos:
    catalog: str
    product_id: str
    name: str
    picture: str
    tiles: list[Tile]


@dataclass(frozen=True)
class Gallery:
    products: list[ProductVideos]
    next_after: str | None
    """The product id after which the next page starts, if there is one."""


def read_gallery(tx: Transaction, chosen: VideoFilter, after: str = "") -> Gallery:
    """In the order of the products' ids."""
    product_ids = _next_product_ids(tx, chosen, after, PRODUCTS_PER_PAGE + 1)
    shown = product_ids[:PRODUCTS_PER_PAGE]
    return Gallery(videos_of(tx, shown, chosen), shown[-1] if product_ids != shown else None)


def videos_of(tx: Transaction, product_ids: list[str], chosen: VideoFilter) -> list[ProductVideos]:
    columns = _job[*Creative._fields, "id", "key", "catalog", "sha256", "shown_price"]
    jobs = tx.execute(_select_jobs(product_ids, chosen, *columns, SHOWN_STATE).order_by(unindexed(_job.id))).all()
    by_product = defaultdict(list)
    for job in jobs:
        by_product[job.catalog, job.product_id].append(job)
    snapshots = _latest_snapshots(tx, [own[0].id for own in by_product.values()])
    stand_ins = _stand_ins(tx, [job for job in jobs if job.state != State.COMPLETE])
    products = []
    for (catalog, product_id), own in by_product.items():
        snapshot = snapshots[own[0].id]
        tiles = [_tile(job, stand_ins[catalog]) for job in own]
        products.append(ProductVideos(catalog, product_id, snapshot["name"], snapshot["image_sha256"], tiles))
    return sorted(products, key=lambda product: (product_ids.index(product.product_id), product.catalog))


def filter_choices(tx: Transaction) -> dict[str, list[str]]:
    """What the current plans offer for each filter."""
    plans = [lane.plan for lane in Lanes(tx).all]
    return {
        "catalog": sorted({plan.catalog for plan in plans}),
        "template": sorted({name for plan in plans for name in plan.templates}),
        "locale": sorted({locale for plan in plans for locale in plan.locales}),
        "aspect_ratio": sorted({ratio for plan in plans for ratio in plan.aspect_ratios}),
    }


def _next_product_ids(tx: Transaction, chosen: VideoFilter, after: str, most: int) -> list[str]:
    current = _imports_offering(tx, chosen)
    products, product_id = select_product_ids(current, chosen.search), tables.import_product.c.product_id
    walked = tx.scalars(products.where(product_id > after).distinct().order_by(product_id).limit(_PRODUCTS_WALKED))
    matching = set(tx.scalars(_select_jobs(walked, chosen, _job.product_id).distinct()))
    found = [each for each in walked if each in matching]
    if len(found) < most and len(walked) == _PRODUCTS_WALKED:
        later_id = unindexed(_job.product_id)
        later = select(later_id.label("id")).where(later_id > walked[-1], *_of_locale_and_shape(chosen))
        if chosen.search:
            later = later.where(later_id.in_(products))
        first, *others = (later.where(way) for way in ways_to_be_in(chosen.stage, current))
        found += tx.scalars((first.union(*others) if others else first.distinct()).order_by("id").limit(most))
    return found[:most]


def _imports_offering(tx: Transaction, chosen: VideoFilter) -> dict[str, int]:
    """Leaves out the catalogs in which the filter could only fail, after a look at every job."""
    offering = {
        lane.catalog
        for lane in Lanes(tx).all
        if chosen.locale in ("", *lane.plan.locales) and chosen.aspect_ratio in ("", *lane.plan.aspect_ratios)
    }
    return {name: import_id for name, import_id in newest_current_ids(tx, chosen.catalog).items() if name in offering}


def _select_jobs(product_ids: Collection[str], chosen: VideoFilter, *columns: Any) -> Select[Any]:
    jobs = select(*columns).select_from(JOBS_WITH_CLIPS)
    jobs = jobs.where(among(_job.product_id, product_ids), IS_WANTED, *_of_locale_and_shape(chosen))
    if chosen.catalog:
        jobs = jobs.where(unindexed(_job.catalog) == chosen.catalog)
    if chosen.stage == Stage.IN_PROGRESS:
        return jobs.where(SHOWN_STATE.not_in(STATE_OF.values()))
    return jobs.where(SHOWN_STATE.in_([STATE_OF[chosen.stage]])) if chosen.stage else jobs


def _of_locale_and_shape(chosen: VideoFilter) -> list[ColumnElement[bool]]:
    return [_job[name] == value for name in ("locale", "aspect_ratio") if (value := getattr(chosen, name))]


def ways_to_be_in(stage: Stage | None, current: Mapping[str, int]) -> list[ColumnElement[bool]]:
    """Conditions on jobs that each follow an index."""
    is_wanted = or_(false(), *(wanted_by(tables.video_job, *each) for each in current.items()))
    match stage:
        case None:
            return [is_wanted]
        case Stage.BLOCKED:
            return [is_wanted & (_job.is_blocked == true())]
        case Stage.FINISHED:
            return [any_active_in(current, State.COMPLETE)]
        case Stage.IN_PROGRESS:
            # Not NOT IN, which takes quadratic time on Postgres once the list outgrows its memory.
            awaits_person = select(_demand.clip_id).where(_demand.clip_id == _job.clip_id, _demand.state != State.READY)
            awaits_worker = any_active_in(current, State.AWAITING_CLIP) & ~awaits_person.exists()
            return [awaits_worker, any_active_in(current, State.CAPTIONING)]
    clip_ids = select(_demand.clip_id).where(_demand.catalog.in_(current), _demand.state == STATE_OF[stage])
    by_its_clip = and_(_job.clip_id.in_(clip_ids), _job.state == State.AWAITING_CLIP, is_active_in(current))
    return [by_its_clip, any_active_in(current, STATE_OF[stage])]


def _latest_snapshots(tx: Transaction, job_ids: list[int]) -> dict[int, dict[str, Any]]:
    spans = select(_span.job_id, tables.snapshot.c.product).where(among(_span.job_id, job_ids))
    spans = spans.where(tables.snapshot.c.hash == _span.snapshot_hash).order_by(_span.since_import_id)
    return dict(tx.execute(spans).all())


def _stand_ins(tx: Transaction, unfinished: list[Row[Any]]) -> dict[str, dict[Creative, Video]]:
    """By catalog."""
    found: dict[str, dict[Creative, Video]] = defaultdict(dict)
    for catalog in {job.catalog for job in unfinished}:
        if in_force := import_in(tx, catalog, Role.IN_FORCE):
            listed = list_videos(tx, in_force, plan_of(in_force), [job.id for job in unfinished])
            found[catalog] = {
                video.creative.place: video for video in (*listed.videos, *listed.page_cuts) if video.is_stand_in
            }
    return found


def _tile(job: Row[Any], stand_ins: Mapping[Creative, Video]) -> Tile:
    creative = Creative(*job[: len(Creative._fields)])
    return Tile(job.key, creative, stage_of(job.state), job.sha256, job.shown_price, stand_ins.get(creative.place))
