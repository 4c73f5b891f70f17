"""A section is a run of products, with its rows in the manifest and in each feed.

An export writes its files section by section, so its memory stays flat. It records how long each part is, so the next
one can copy the sections in which nothing has changed.
"""

from bisect import bisect_right
from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, ValidationError
from sqlalchemy import select

from video_pipeline import __version__
from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.delivery.freshness import LastExport, is_of_this_ledger, read_last_export
from video_pipeline.hashing import canonical_json, sha256
from video_pipeline.queue.catalogs import ImportRow, held_import
from video_pipeline.queue.history import latest_event_id
from video_pipeline.queue.wanted import wanted_by
from video_pipeline.storage.store import MissingObject, Store

# When 1% of the products change, a tenth of the sections do. Fewer would make a whole export slower.
_PRODUCTS_PER_SECTION = 10
# Past either of these, a whole export is about as quick.
_MOST_EVENTS = 200_000
_MOST_PRODUCTS_PER_SECTION = 1000
_job, _product, _history = tables.video_job.c, tables.import_product.c, tables.history.c


class Part(NamedTuple):
    """A section's rows in one file."""

    size: int
    rows: int
    skipped: dict[str, int]


class Section(BaseModel):
    first_product_id: str
    parts: list[Part]
    """In the order of the files, the manifest first."""
    stand_ins: int
    withheld: dict[str, int]
    prices_until: datetime | None


class Members(NamedTuple):
    """Of a section that is to be written."""

    first_product_id: str
    """Where it begins, even after that product has gone."""
    product_ids: list[str]


class Layout(BaseModel):
    """Of the files that an export wrote."""

    export: LastExport
    basis: str
    import_id: int
    held_import_id: int | None
    checksums: dict[str, str] = {}
    """Of the files, by key."""
    sections: list[Section] = []
    spared: dict[str, list[str]] = {}
    """The checksums of the public videos that stay although it did not list them, each with its products."""


def basis_of(tx: Transaction, import_id: int) -> str:
    """Sections can be copied only between exports of one plan, by one release, on one ledger."""
    record = tx.execute(select(tables.catalog_import).filter_by(id=import_id)).first()
    is_settling = tx.scalar(select(select(tables.pending_terms).filter_by(import_id=import_id).exists()))
    if is_settling or not record:
        return ""
    return f"{sha256(canonical_json([__version__, record.plan]))} {record.fingerprint} {record.imported_at}"


def save_layout(store: Store, catalog: str, layout: Layout) -> None:
    store.replace(_layout_key(catalog), layout.model_dump_json().encode())


def delete_layout(store: Store, catalog: str) -> None:
    store.delete(_layout_key(catalog))


def usable_layout(tx: Transaction, store: Store, in_force: ImportRow) -> Layout | None:
    """That of the last export, if that one finished and all that has changed since can be told."""
    try:
        layout = Layout.model_validate_json(store.read(_layout_key(in_force.catalog)))
    except (MissingObject, ValidationError):
        return None
    is_last = layout.export == read_last_export(store, in_force.catalog) and is_of_this_ledger(tx, layout.export)
    is_same_plan = layout.basis.split()[:1] == basis_of(tx, in_force.id).split()[:1]
    is_sound = layout.basis and layout.basis == basis_of(tx, layout.import_id)
    is_recent = latest_event_id(tx) - layout.export.history_id < _MOST_EVENTS
    return layout if is_last and is_same_plan and is_sound and is_recent and layout.sections else None


def new_sections(product_ids: list[str]) -> list[Members]:
    return [Members(each[0], each) for each in batched(product_ids, _PRODUCTS_PER_SECTION)]


def changed_sections(
    tx: Transaction, in_force: ImportRow, layout: Layout, product_ids: list[str]
) -> tuple[dict[int, Members], set[str]] | None:
    """The products of each section to write anew, by its position; and the changed products. None if too many."""
    changed = _changed_products(tx, in_force, layout)
    starts = [section.first_product_id for section in layout.sections]

    def position_of(product_id: str) -> int:
        return max(0, bisect_right(starts, product_id) - 1)

    expired = {n for n, each in enumerate(layout.sections) if each.prices_until and each.prices_until <= tx.now}
    members = defaultdict(list)
    for product_id in product_ids:
        members[position_of(product_id)].append(product_id)
    sections = {n: Members(starts[n], members[n]) for n in sorted({*map(position_of, changed), *expired})}
    if any(len(each.product_ids) > _MOST_PRODUCTS_PER_SECTION for each in sections.values()):
        return None
    return sections, changed.union(*(each.product_ids for each in sections.values()))


def products_in_force(tx: Transaction, in_force: ImportRow) -> list[str]:
    """Sorted here, since the two databases order text differently."""
    current = select(_product.product_id).where(wanted_by(tables.import_product, in_force.catalog, in_force.id))
    return sorted(tx.scalars(current))


def _changed_products(tx: Transaction, in_force: ImportRow, layout: Layout) -> set[str]:
    """A listing changes only by an import, a held import's prices, a move in the history, or the end of a price."""
    changed: set[str] = set()
    if layout.import_id != in_force.id:
        for column in (_product.wanted_from, _product.wanted_until):
            since = column > layout.import_id, column <= in_force.id
            changed.update(tx.scalars(select(_product.product_id).where(_product.catalog == in_force.catalog, *since)))
    held = held_import(tx, in_force.catalog)
    if held_ids := {held.id if held else None, layout.held_import_id} - {None}:
        changed.update(
            tx.scalars(select(tables.price_end.c.product_id).where(tables.price_end.c.import_id.in_(held_ids)))
        )
    moves = _history.id > layout.export.history_id
    own_jobs = select(_job.product_id).where(unindexed(_job.catalog) == in_force.catalog)
    # Also by job, since a new take leaves the old clip without any.
    for column, moved in ((_job.clip_id, _history.clip_id), (_job.id, _history.job_id)):
        changed.update(tx.scalars(own_jobs.where(among(column, set(tx.scalars(select(moved).where(moves))) - {None}))))
    return changed


def _layout_key(catalog: str) -> str:
    return f"videos/{catalog}/layout.json"
