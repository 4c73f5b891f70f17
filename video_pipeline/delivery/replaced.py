"""Videos that a successor has replaced, and that nothing is wrong with."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.delivery.listing import (
    JOBS_TO_LIST,
    Creative,
    Lister,
    Video,
    list_products,
    place_of,
    wanted_creatives,
)
from video_pipeline.plan.model import Plan
from video_pipeline.queue.catalogs import ImportRow
from video_pipeline.queue.states import Cut, State
from video_pipeline.queue.wanted import IS_PUBLISHING_SPAN, span_covers

# Platforms fetch a feed as seldom as once a week, and until then follow the links of the one before.
GRACE = timedelta(days=7)
_job, _span, _imports = tables.video_job.c, tables.import_job.c, tables.catalog_import.c


def still_public(tx: Transaction, in_force: ImportRow, plan: Plan, checksums: Collection[str]) -> dict[str, list[str]]:
    """Of these videos, those that are listed or in their grace, each with the products that have it."""
    if not checksums:
        return {}
    jobs = select(_job.sha256, _job.product_id).where(
        among(_job.sha256, checksums), unindexed(_job.catalog) == plan.catalog
    )
    owners = defaultdict(list)
    for checksum, product_id in tx.execute(jobs):
        owners[checksum].append(product_id)
    videos = list_products(tx, in_force, plan, set().union(*owners.values()), Cut.AD).videos
    listed = {video.sha256 for video in videos}.intersection(checksums)
    in_grace = merely_replaced(tx, in_force, plan, videos, set(checksums) - listed, GRACE)
    return {checksum: owners[checksum] for checksum in listed | in_grace}


def merely_replaced(
    tx: Transaction,
    in_force: ImportRow,
    plan: Plan,
    listed: Iterable[Video],
    checksums: Collection[str],
    within: timedelta = timedelta.max,
) -> set[str]:
    """Of these unlisted videos, those that a listed one replaced within this time, and could still stand in."""
    if not checksums:
        return set()
    own = unindexed(_job.catalog) == in_force.catalog
    product_ids = set(tx.scalars(select(_job.product_id).where(among(_job.sha256, checksums), own)))
    successors = {video.creative.place for video in listed if video.creative.product_id in product_ids}
    of_products = JOBS_TO_LIST.where(among(_job.product_id, product_ids), own, IS_PUBLISHING_SPAN)
    wanted = wanted_creatives(tx, of_products.where(span_covers(in_force.id)))
    complete = of_products.add_columns(_job.state_since, _imports.imported_at).where(
        unindexed(_job.state) == State.COMPLETE, _imports.id == _span.since_import_id
    )
    replaced_at: dict[Creative, datetime] = {}
    lister, candidates = Lister(tx, plan), []
    for job in tx.execute(complete.order_by(_span.since_import_id.desc())):
        creative = place_of(job)
        if creative in successors and job.sha256 in checksums and tx.now - replaced_at.get(creative, tx.now) < within:
            candidates.append((job, wanted[creative]))
        # A video that is wanted again was complete long before it replaced this one.
        replaced_at[creative] = max(job.state_since, job.imported_at)
    lister.add(candidates, are_stand_ins=True)
    return {video.sha256 for video in (*lister.listing.videos, *lister.listing.page_cuts)}
