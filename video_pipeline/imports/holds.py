"""The changes that wait for `confirm`: a catalog that shrank, a plan that empties the feeds, and clips bought again."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from sqlalchemy import func, select

from video_pipeline.batching import batched
from video_pipeline.catalog.product import ProductStatus
from video_pipeline.db import tables
from video_pipeline.db.bulk import among
from video_pipeline.db.database import Transaction
from video_pipeline.findings import Action, Finding
from video_pipeline.imports.changes import Changes, ProductChange
from video_pipeline.imports.draft import Draft
from video_pipeline.imports.withdrawn_videos import Cause
from video_pipeline.plan.model import Plan
from video_pipeline.queue.blocks import blocks_by_id
from video_pipeline.queue.catalogs import ImportRow
from video_pipeline.queue.states import State
from video_pipeline.queue.wanted import active_in
from video_pipeline.spending.holds import (
    WINDOW,
    Purchase,
    recently_let_through,
    select_paid_for_pictures,
    select_paid_for_products,
)

# In a tiny catalog, one discontinued product is a large share.
_FEWEST_LOST = 3
_REQUESTS_COMPARED = 200
_IDS_PER_QUERY = 10_000
_FIELD_NAMES = {"image_sha256": "picture", "seconds": "length", "aspect_ratio": "aspect ratio"}


@dataclass
class Rebuying:
    """The new paid requests of products or pictures that have had a paid clip, by what becomes of them."""

    let_through: set[str] = field(default_factory=set)
    held: set[str] = field(default_factory=set)
    recently_let_through: int = 0
    cause: str = ""
    held_for_blocked: set[str] = field(default_factory=set)
    """Those of blocked products, which matter only after an `unblock` and so hold up no others."""

    def holds(self, request_hash: str) -> bool:
        return request_hash in self.held or request_hash in self.held_for_blocked


def shrinkage(draft: Draft, changes: Changes, plan_in_force: Plan) -> Finding | None:
    had_videos = [product for product in changes.products if product.in_force()]
    unchanged = sum(row.jobs > 0 for row in changes.unchanged.values())
    vanished = {product.product_id for product in had_videos if not product.planned.jobs}
    has_jobs = bool(unchanged or any(changes.jobs()))
    # A narrower `select` is deliberate, unless it leaves nothing, which is more likely a slip.
    if has_jobs and draft.plan.select != plan_in_force.select:
        vanished -= {product.id for product in draft.catalog.products if product.status == ProductStatus.SKIPPED}
    before = unchanged + len(had_videos)
    if len(vanished) < (_FEWEST_LOST if has_jobs else 1) or not _is_much(draft.plan, len(vanished), before):
        return None
    reason = (
        f"{len(vanished):,} of {before:,} products would lose their videos. Import the whole file, "
        f"or run `video-pipeline confirm --catalog {draft.plan.catalog}` if they are really gone"
    )
    return Finding(None, "products", ", ".join(sorted(vanished)[:5]), reason, Action.HOLD_IMPORT)


def mass_withdrawal(tx: Transaction, plan: Plan, in_force: ImportRow, withdrawn: Mapping[Cause, int]) -> Finding | None:
    """Only what an edit of the plan withdraws. A price must leave at once, and vanished products have a hold."""
    edits = Cause.REVIEW, Cause.LIKENESS, Cause.TEMPLATE, Cause.PLAN
    by_plan = {cause: withdrawn[cause] for cause in edits if cause in withdrawn}
    if (leaving := sum(by_plan.values())) < _FEWEST_LOST:
        return None
    complete = max(leaving, tx.scalar(select(func.count()).where(active_in(plan.catalog, in_force.id, State.COMPLETE))))
    if not _is_much(plan, leaving, complete):
        return None
    reason = (
        f"{leaving:,} of {complete:,} videos would leave the feeds, because {' or '.join(by_plan)}. "
        f"Undo the edit, or run `video-pipeline confirm --catalog {plan.catalog}` to go ahead"
    )
    return Finding(None, "plan", "", reason, Action.HOLD_IMPORT)


def assess_rebuying(tx: Transaction, draft: Draft, changes: Changes) -> Rebuying:
    """Past the limit, an import's are all held. A trial gets as many as the limit still allows."""
    ids_by_request = _new_paid_requests(tx, changes, is_trial=not draft.is_whole)
    again = _bought_before(tx, changes, ids_by_request)
    recent = recently_let_through(tx)
    room = max(0, draft.plan.holds.replaced_clips - recent)
    if len(again) <= room:
        return Rebuying(set(again), set(), recent)
    cause = _cause(tx, changes, {request: ids_by_request[request] for request in again[:_REQUESTS_COMPARED]})
    blocked = blocks_by_id(tx, draft.plan.catalog)
    buyers = (product for product in changes.products if product.product_id not in blocked)
    buyable = {job.request_hash for product in buyers for job in product.planned.jobs}
    urgent = [request for request in again if request in buyable]
    let_through = room if not draft.is_whole or len(urgent) <= room else 0
    return Rebuying(set(urgent[:let_through]), set(urgent[let_through:]), recent, cause, set(again) - buyable)


def rebuying_finding(plan: Plan, changes: Changes, rebuying: Rebuying, all_held: Purchase) -> Finding:
    own = Purchase.of([changes.clips[request].estimate_usd for request in rebuying.held])
    reason = (
        f"{own} would be bought for products or pictures that have had one, because of a changed {rebuying.cause}. "
    )
    if rebuying.recently_let_through:
        reason += f"The limit is {plan.holds.replaced_clips:,} in {WINDOW.days} days, "
        reason += f"and {rebuying.recently_let_through:,} went through before. "
    buys = "them" if all_held == own else f"them and those held before, {all_held} in all"
    reason += f"Undo the change, or run `video-pipeline confirm --catalog {plan.catalog}` to buy {buys}"
    if "picture" not in rebuying.cause:
        reason += ". With --keep-existing, those products keep their clips instead"
    return Finding(None, "clips", rebuying.cause, reason, Action.HOLD_CLIPS)


def _is_much(plan: Plan, lost: int, of: int) -> bool:
    return 100 * lost > plan.holds.vanished_percent * of


def _new_paid_requests(tx: Transaction, changes: Changes, *, is_trial: bool) -> dict[str, list[str]]:
    """Each with all ids that its products have gone by. Only a trial asks anew for a clip that is held already."""
    askers: dict[str, list[ProductChange]] = defaultdict(list)
    for product in (each for each in changes.products if not each.is_renewed):
        for request in dict.fromkeys(job.request_hash for job in product.planned.jobs):
            known = changes.known_clips.get(request)
            if changes.clips[request].paid and (not known or known.is_dormant or (is_trial and known.is_held)):
                askers[request].append(product)
    newcomers = {product.product_id: product for each in askers.values() for product in each if not product.stored}
    earlier = _earlier_ids(tx, {each: {each, *product.aliases()} for each, product in newcomers.items()})
    return {
        request: [each for product in products for each in earlier.get(product.product_id, (product.product_id,))]
        for request, products in askers.items()
    }


def _earlier_ids(tx: Transaction, own_ids: Mapping[str, set[str]]) -> dict[str, set[str]]:
    """A product that is new by its id may be known items in a new grouping."""
    alias, owners = tables.product_alias.c, defaultdict(set)
    for ids in batched(set().union(*own_ids.values()), _IDS_PER_QUERY):
        for row in tx.execute(select(alias.alias, alias.product_id).where(among(alias.alias, ids))):
            owners[row.alias].add(row.product_id)
    return {product_id: ids.union(*(owners.get(each, ()) for each in ids)) for product_id, ids in own_ids.items()}


def _bought_before(tx: Transaction, changes: Changes, ids_by_request: Mapping[str, list[str]]) -> list[str]:
    paid_products, paid_pictures = set(), set()
    for ids in batched(set().union(*ids_by_request.values()), _IDS_PER_QUERY):
        paid_products.update(tx.scalars(select_paid_for_products(ids).distinct()))
    for pictures in batched({changes.clips[request].image_sha256 for request in ids_by_request}, _IDS_PER_QUERY):
        paid_pictures.update(tx.scalars(select_paid_for_pictures(pictures).distinct()))
    return [
        request
        for request, own_ids in ids_by_request.items()
        if changes.clips[request].image_sha256 in paid_pictures or not paid_products.isdisjoint(own_ids)
    ]


def _cause(tx: Transaction, changes: Changes, sample: Mapping[str, Collection[str]]) -> str:
    """What most often sets a new request apart from the paid one that is most like it."""
    request_column = tables.clip.c.request
    pictures = {changes.clips[request].image_sha256 for request in sample}
    paid = defaultdict(list)
    for statement in (
        select_paid_for_products(set().union(*sample.values()), request_column),
        select_paid_for_pictures(pictures, request_column).limit(_IDS_PER_QUERY),
    ):
        for product_or_picture, request in tx.execute(statement):
            paid[product_or_picture].append(request)
    differences: Counter[str] = Counter()
    for request_hash, product_ids in sample.items():
        new = json.loads(changes.clips[request_hash].request)
        earlier = [old for product_id in product_ids for old in paid[product_id]] or paid[new["image_sha256"]]
        differing = ([name for name in new if new[name] != old.get(name)] for old in earlier[-_REQUESTS_COMPARED:])
        differences.update(_FIELD_NAMES.get(name, name) for name in min(differing, key=len, default=[]))
    return " and ".join(name for name, _ in differences.most_common(3)) or "request"
