"""How a draft differs from the import in force. Only the products that differ are expanded and compared."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import Row, and_, select

from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.imports.draft import Draft
from video_pipeline.imports.expansion import Expander, PlannedClip, PlannedJob, PlannedProduct
from video_pipeline.imports.keeping import Keeper, Keeping, products_to_revisit
from video_pipeline.imports.known_clips import KnownClip, known_clips, prompts_to_reuse
from video_pipeline.queue.catalogs import ImportRow
from video_pipeline.queue.clearing import NEEDS_JUDGING
from video_pipeline.queue.copy_decisions import rejected_words
from video_pipeline.queue.video_jobs import JOBS_WITH_CLIPS
from video_pipeline.queue.wanted import IS_WANTED, span_covers, wanted_by
from video_pipeline.words import folded

_PRODUCTS_PER_QUERY = 1000
_job, _span, _product = tables.video_job.c, tables.import_job.c, tables.import_product.c


class StoredJob(NamedTuple):
    id: int
    clip_id: int
    template: str
    variant: str
    locale: str
    aspect_ratio: str
    cut: str
    state: str
    shown_price: str | None
    copy_finding: str | None
    is_blocked: bool
    wanted_from: int
    wanted_until: int
    is_wanted: bool
    """By any current import."""
    reviewed_by: str | None
    needs_judging: bool
    snapshot_in_force: str | None
    """None unless the import in force wants it."""


@dataclass(slots=True)
class ProductChange:
    product_id: str
    fingerprint: str | None
    """None for a product that has left the catalog."""
    planned: PlannedProduct
    stored: dict[str, StoredJob]
    """By key: every job that the product has had."""
    is_renewed: bool = False

    def gained(self) -> list[PlannedJob]:
        return [job for job in self.planned.jobs if not self._snapshot_in_force(job)]

    def restated(self) -> list[PlannedJob]:
        """Still wanted, but from another snapshot."""
        return [job for job in self.planned.jobs if self._snapshot_in_force(job) not in (None, job.offer.snapshot_hash)]

    def in_force(self) -> dict[str, StoredJob]:
        return {key: job for key, job in self.stored.items() if job.snapshot_in_force}

    def dropped(self) -> list[StoredJob]:
        keys = {job.key for job in self.planned.jobs} if self.stored else ()
        return [job for key, job in self.in_force().items() if key not in keys]

    def aliases(self) -> set[str]:
        """The planned product's other ids: its items', and that of the product which it is a part of."""
        offered = {job.offer.snapshot_hash: job.offer.product for job in self.planned.jobs}.values()
        return {each for product in offered for each in (*product.item_ids, product.whole, product.global_id)} - {
            self.product_id,
            "",
        }

    def search_text(self) -> str:
        names = {job.offer.product.name for job in self.planned.jobs}
        return folded(" ".join(sorted({self.product_id, *names, *self.aliases()})))

    def _snapshot_in_force(self, job: PlannedJob) -> str | None:
        return self.stored[job.key].snapshot_in_force if job.key in self.stored else None


@dataclass
class Changes:
    products: list[ProductChange] = field(default_factory=list)
    unchanged: dict[str, Row[Any]] = field(default_factory=dict)
    """The other products' rows of `import_product`."""
    clips: dict[str, PlannedClip] = field(default_factory=dict)
    """Of the changed products, by request hash."""
    known_clips: dict[str, KnownClip] = field(default_factory=dict)
    priorities: dict[str, float] | None = None

    def jobs(self) -> Iterator[PlannedJob]:
        return (job for product in self.products for job in product.planned.jobs)


def compare(tx: Transaction, draft: Draft, in_force: ImportRow | None) -> Changes:
    """A trial names all of its products itself, so none of them counts as unchanged."""
    before = _products_of(tx, in_force) if draft.is_whole else {}
    revisited = products_to_revisit(tx, draft, in_force)
    changes, fingerprints = Changes(priorities=draft.priorities), {}
    for product_id, fingerprint in draft.product_fingerprints.items():
        if product_id in before and before[product_id].fingerprint == fingerprint and product_id not in revisited:
            changes.unchanged[product_id] = before[product_id]
        else:
            fingerprints[product_id] = fingerprint
    planned, keepings = _expand(tx, draft, in_force, fingerprints, changes)
    removed = {product_id: PlannedProduct() for product_id in before if product_id not in draft.offers}
    changes.products = _with_stored_jobs(tx, draft.plan.catalog, in_force, planned | removed, fingerprints)
    for product in changes.products if keepings else ():
        product.is_renewed = product.product_id in keepings and keepings[product.product_id].is_renewed
    return changes


def removal_of_all(tx: Transaction, catalog: str, in_force: ImportRow | None) -> Changes:
    removed = {product_id: PlannedProduct() for product_id in _products_of(tx, in_force)}
    return Changes(_with_stored_jobs(tx, catalog, in_force, removed, {}))


def _products_of(tx: Transaction, in_force: ImportRow | None) -> dict[str, Row[Any]]:
    if not in_force:
        return {}
    products = select(*_product["product_id", "fingerprint", "jobs", "findings"])
    return {
        row.product_id: row
        for row in tx.execute(products.where(wanted_by(tables.import_product, in_force.catalog, in_force.id)))
    }


def _expand(
    tx: Transaction, draft: Draft, in_force: ImportRow | None, product_ids: Iterable[str], changes: Changes
) -> tuple[dict[str, PlannedProduct], dict[str, Keeping]]:
    """A product that takes an earlier request for the plan's is expanded twice. Fills in the clips of `changes`."""
    expander = Expander(draft.compiled, draft.columns, rejected_words(tx))
    planned = {product_id: expander.expand(draft.offers[product_id]) for product_id in product_ids}
    known = known_clips(tx, expander.clips)
    new = {request: clip for request, clip in expander.clips.items() if request not in known}
    if reused := prompts_to_reuse(tx, new):
        expander.prompts_in_place_of = reused
        for product_id, product in planned.items():
            if any(job.request_hash in reused for job in product.jobs):
                planned[product_id] = expander.expand(draft.offers[product_id])
        known = known_clips(tx, expander.clips)
    keepings = {}
    # A trial is there to try the plan as it is.
    if in_force and draft.is_whole:
        keeper = Keeper(tx, draft, in_force, known)
        keepings = keeper.decide(planned)
        expander.clips = keeper.clips | expander.clips
        known |= known_clips(tx, keeper.clips)
        for product_id in (each for each in keepings if keepings[each].requests):
            planned[product_id] = expander.expand(draft.offers[product_id], keepings[product_id].requests)
    used = dict.fromkeys(job.request_hash for product in planned.values() for job in product.jobs)
    changes.clips = {request: expander.clips[request] for request in used}
    changes.known_clips = {request: known[request] for request in used if request in known}
    return planned, keepings


def _with_stored_jobs(
    tx: Transaction,
    catalog: str,
    in_force: ImportRow | None,
    planned: Mapping[str, PlannedProduct],
    fingerprints: Mapping[str, str],
) -> list[ProductChange]:
    others = {
        "is_wanted": IS_WANTED,
        "reviewed_by": tables.clip.c.reviewed_by,
        "needs_judging": NEEDS_JUDGING,
        "snapshot_in_force": _span.snapshot_hash,
    }
    columns = [others[name] if name in others else _job[name] for name in StoredJob._fields]
    span_in_force = and_(_span.job_id == _job.id, span_covers(in_force.id if in_force else 0))
    jobs = select(_job.product_id, _job.key, *columns).select_from(
        JOBS_WITH_CLIPS.outerjoin(tables.import_job, span_in_force)
    )
    jobs = jobs.where(among(_job.product_id, "ids"), unindexed(_job.catalog) == catalog)
    stored: dict[str, dict[str, StoredJob]] = defaultdict(dict)
    for product_ids in batched(planned, _PRODUCTS_PER_QUERY):
        # A product's jobs repeat the same few texts, and a million copies of each would take most of the memory.
        shared: dict[str, str] = {}
        for product_id, key, *cells in tx.execute(jobs, {"ids": product_ids}).all():
            stored[product_id][key] = StoredJob._make([shared.setdefault(c, c) if type(c) is str else c for c in cells])
    return [ProductChange(each, fingerprints.get(each), planned[each], stored.get(each, {})) for each in planned]
