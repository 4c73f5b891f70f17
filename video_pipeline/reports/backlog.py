"""What waits for a person, a page at a time. Every query starts from the rows that wait, however many others exist."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Select, false, func, literal, literal_column, or_, select

from video_pipeline.ads.description import words_of
from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.queue.catalogs import newest_current_ids
from video_pipeline.queue.clearing import MANUAL_REVIEW
from video_pipeline.queue.states import CLIP_MOVES, COPY_STATES, State
from video_pipeline.queue.wanted import IS_WANTED, any_active_in, is_active_in, wanted_by
from video_pipeline.reports.lineage import Lineage, lineages
from video_pipeline.reports.products import select_product_ids
from video_pipeline.reports.takes import Take, takes_of
from video_pipeline.storage.store import Store

PAGE_SIZE = 24
# A search starts from the products that it finds if they are this few, or if the list has many more clips.
_FEW_PRODUCTS = 2000
_CLIPS_PER_PRODUCT = 4
_STORE_THREADS = 8
_ARRIVED = (State.REVIEW, State.COMPLETE)
_ON_THE_WAY = [state for state in CLIP_MOVES if state not in (*_ARRIVED, State.REJECTED)]
_NEW_FOR = timedelta(days=1)
_job, _clip, _demand = tables.video_job.c, tables.clip.c, tables.demand.c


class View(StrEnum):
    CLIPS = "clips"
    COPY = "copy"
    TAKES = "takes"
    """New takes that are on their way, or have arrived within a day."""
    PARKED = "parked"
    REJECTED = "rejected"

    @property
    def state(self) -> State:
        return {View.PARKED: State.NEEDS_ATTENTION, View.REJECTED: State.REJECTED}.get(self, State.REVIEW)


@dataclass(frozen=True)
class BacklogFilter:
    search: str = ""
    """In the product's names and ids, or in the reason."""
    catalog: str = ""
    template: str = ""
    aspect_ratio: str = ""


@dataclass(frozen=True)
class Item:
    """A clip with all the jobs that share it, or one product's text with all the jobs that state it."""

    job: Lineage
    is_copy: bool
    takes: list[Take]
    has_file: bool
    videos: int
    captions: dict[str, list[str]]
    """By locale, since a decision holds for all of them."""


@dataclass(frozen=True)
class Backlog:
    items: list[Item]
    page: int
    pages: int
    counts: dict[View, int]
    """What the filter finds in each list."""


def read_backlog(tx: Transaction, store: Store, view: View, chosen: BacklogFilter, page: int = 1) -> Backlog:
    lists = _Lists(tx, chosen)
    counts = {each: lists.count(each) for each in View}
    pages = max(1, -(-counts[view] // PAGE_SIZE))
    page = min(page, pages)
    job_ids = lists.first_job_ids(view, (page - 1) * PAGE_SIZE)
    jobs = sorted(lineages(tx, store, job_ids), key=lambda job: job_ids.index(job.id))
    return Backlog(_items(tx, store, jobs), page, pages, counts)


def count_to_review(tx: Transaction) -> dict[View, int]:
    lists = _Lists(tx, BacklogFilter())
    return {view: lists.count(view) for view in (View.CLIPS, View.COPY)}


class _Lists:
    """A list holds clips, and then groups of jobs that are themselves in its state."""

    def __init__(self, tx: Transaction, chosen: BacklogFilter) -> None:
        self._tx, self._search = tx, chosen.search
        self._current = newest_current_ids(tx, chosen.catalog)
        self._of_kind = [
            _job[name] == value for name in ("template", "aspect_ratio") if (value := getattr(chosen, name))
        ]
        self._products = select_product_ids(self._current, chosen.search)
        self._found = tx.scalars(self._products) if chosen.search else []
        self._matching: dict[View, list[int]] = {View.COPY: []}

    def count(self, view: View) -> int:
        return self._count_clips(view) + self._count(self._own_jobs(view))

    def first_job_ids(self, view: View, offset: int) -> list[int]:
        """Of each item on the page."""
        if self._is_narrowed(view):
            clip_ids = self._matching_clip_ids(view)[offset : offset + PAGE_SIZE]
        else:
            clip_ids = self._tx.scalars(self._clips(view).offset(offset).limit(PAGE_SIZE))
        firsts = select(_job.clip_id, func.min(unindexed(_job.id))).where(among(_job.clip_id, clip_ids))
        first_of = dict(self._tx.execute(firsts.where(*self._shows_clip(view)).group_by(_job.clip_id)).all())
        job_ids = [first_of[clip_id] for clip_id in clip_ids]
        if len(job_ids) < PAGE_SIZE:
            own = self._own_jobs(view).order_by("first_id").offset(max(0, offset - self._count_clips(view)))
            job_ids += self._tx.scalars(own.limit(PAGE_SIZE - len(job_ids)))
        return job_ids

    def _is_narrowed(self, view: View) -> bool:
        """Otherwise its clips are just those with a demand in its state, which one index counts."""
        return bool(self._search or self._of_kind) or view in (View.COPY, View.TAKES)

    def _count_clips(self, view: View) -> int:
        if self._is_narrowed(view):
            return len(self._matching_clip_ids(view))
        return self._count_demanded(view)

    def _count_demanded(self, view: View) -> int:
        clips = _demanded(self._current, view.state).with_only_columns(func.count(_demand.clip_id.distinct()))
        return int(self._tx.scalar(clips))

    def _matching_clip_ids(self, view: View) -> list[int]:
        if view not in self._matching:
            self._matching[view] = self._tx.scalars(self._clips(view))
        return self._matching[view]

    def _count(self, rows: Select[Any]) -> int:
        return int(self._tx.scalar(select(func.count()).select_from(rows.subquery())))

    def _clips(self, view: View) -> Select[Any]:
        jobs = select(_job.id).where(_job.clip_id == _clip.id, *self._shows_clip(view))
        clips = select(_clip.id).order_by(*_order_of(view))
        if view == View.TAKES:
            state = unindexed(_clip.state)
            has_just_arrived = state.in_(_ARRIVED) & (_clip.state_since > self._tx.now - _NEW_FOR)
            # The 1 is spelled out, so that both databases see that the index of new takes applies.
            clips = clips.where(_clip.take > literal_column("1"), state.in_(_ON_THE_WAY) | has_just_arrived)
        else:
            is_demanded = unindexed(_clip.id).in_(_demanded(self._current, view.state))
            clips = clips.where(_clip.state == view.state, is_demanded)
        if view == View.TAKES or self._of_kind:
            clips = clips.where(jobs.exists())
        if not self._search:
            return clips
        if self._starts_from_products(view):
            of_products = select(_job.clip_id).where(among(_job.product_id, self._found), *self._shows_clip(view))
            return clips.where(or_(self._is_in(_clip.note), unindexed(_clip.id).in_(of_products)))
        # Not EXISTS, which Postgres would answer by reading every job.
        found_job = jobs.where(self._is_of_found_product()).limit(1).scalar_subquery()
        return clips.where(or_(self._is_in(_clip.note), found_job.is_not(None)))

    def _starts_from_products(self, view: View) -> bool:
        if len(self._found) < _FEW_PRODUCTS:
            return True
        return view != View.TAKES and len(self._found) * _CLIPS_PER_PRODUCT < self._count_demanded(view)

    def _shows_clip(self, view: View) -> list[ColumnElement[bool]]:
        """Conditions on a job through which its clip is in the list."""
        state = _job.state.not_in(COPY_STATES) if view == View.TAKES else _job.state == State.AWAITING_CLIP
        return [state, is_active_in(self._current), *self._of_kind]

    def _own_jobs(self, view: View) -> Select[Any]:
        if view in (View.CLIPS, View.TAKES):
            return select(literal(0).label("first_id")).where(false())
        jobs = select(func.min(unindexed(_job.id)).label("first_id"))
        jobs = jobs.where(any_active_in(self._current, view.state), *self._of_kind)
        if self._search:
            jobs = jobs.where(or_(self._is_in(_job.note), self._is_of_found_product()))
        return jobs.group_by(_job.catalog, _job.product_id, _job.copy_finding, _job.note)

    def _is_in(self, note: ColumnElement[Any]) -> ColumnElement[bool]:
        return note.icontains(self._search, autoescape=True)

    def _is_of_found_product(self) -> ColumnElement[bool]:
        return unindexed(_job.product_id).in_(self._products)


def _demanded(current: Mapping[str, int], state: State) -> Select[Any]:
    is_current = or_(false(), *(wanted_by(tables.demand, *each) for each in current.items()))
    return select(_demand.clip_id).where(_demand.state == state, is_current)


def _order_of(view: View) -> list[Any]:
    if view == View.CLIPS:
        # A clip that some check held comes before one that only its template holds, however well that one scored.
        return [func.coalesce(_clip.note, "") == MANUAL_REVIEW, _clip.likeness_score.asc().nulls_last(), _clip.id]
    return [unindexed(_clip.id)] if view == View.PARKED else [_clip.state_since.desc(), _clip.id]


def _items(tx: Transaction, store: Store, jobs: list[Lineage]) -> list[Item]:
    takes = takes_of(tx, jobs)
    keys = [takes[job.id][-1].object_key for job in jobs]
    with ThreadPoolExecutor(_STORE_THREADS) as pool:
        are_stored = list(pool.map(lambda key: bool(key and store.exists(key)), keys))
    columns = select(*_job["id", "catalog", "product_id", "clip_id", "state", "copy_finding", "locale", "captions"])
    of_products = columns.where(among(_job.product_id, {job.product_id for job in jobs}), IS_WANTED)
    of_clips = columns.where(among(_job.clip_id, {job.clip_id for job in jobs}), IS_WANTED)
    related = {row.id: row for rows in (of_products, of_clips) for row in tx.execute(rows)}
    items = []
    for job, has_file in zip(jobs, are_stored, strict=True):
        is_copy = related[job.id].state in COPY_STATES
        alike = ("catalog", "product_id", "state", "copy_finding") if is_copy else ("clip_id",)
        covered = [row for _, row in sorted(related.items()) if _agree(row, related[job.id], alike)]
        captions: dict[str, list[str]] = {}
        for row in covered:
            if words := [*captions.get(row.locale, ()), *words_of(row.captions)]:
                captions[row.locale] = list(dict.fromkeys(words))
        items.append(Item(job, is_copy, takes[job.id], has_file, len(covered), captions))
    return items


def _agree(one: object, other: object, names: tuple[str, ...]) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in names)
