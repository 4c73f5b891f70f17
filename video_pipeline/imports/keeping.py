"""Products that keep an earlier request, and with it their clips, after the plan's prompt or model has changed.

What a product keeps is stored with its row of `import_product`, so it takes effect with its import.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Row, or_, select

from video_pipeline.batching import batched
from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.findings import Action
from video_pipeline.hashing import canonical_json
from video_pipeline.imports.draft import Draft
from video_pipeline.imports.expansion import KeptRequests, PlannedClip, PlannedProduct, place_of
from video_pipeline.imports.known_clips import KnownClip
from video_pipeline.plan.wording import Wording
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.catalogs import ImportRow, plan_of
from video_pipeline.queue.shown_prices import PRICE_FIELDS
from video_pipeline.queue.states import State
from video_pipeline.queue.video_jobs import JOBS_WITH_CLIPS
from video_pipeline.queue.wanted import IS_PUBLISHING_SPAN, wanted_by
from video_pipeline.spending.holds import IS_UNBOUGHT

_IDS_PER_QUERY = 1000
_STATES_A_PRICE = "its prompt states a price, so the product's earlier clip cannot be kept at later prices"
_job, _clip, _demand, _product = tables.video_job.c, tables.clip.c, tables.demand.c, tables.import_product.c
_imports, _span = tables.catalog_import.c, tables.import_job.c
_is_keeping = _product.kept.is_not(None)


class Keeping(NamedTuple):
    requests: KeptRequests
    is_renewed: bool
    """A person has ended what it kept, and so agreed to buy its clips."""


def products_to_revisit(tx: Transaction, draft: Draft, in_force: ImportRow | None) -> set[str]:
    """Those whose requests may change although their fingerprints have not."""
    if not in_force:
        return set()
    if draft.keeps_existing:
        # By their jobs, since a product that is blocked or awaits review has no demand.
        wanted = select(_job.product_id).where(wanted_by(tables.video_job, in_force.catalog, in_force.id))
        return set(tx.scalars(wanted.where(_job.state != State.COMPLETE, _clip.id == _job.clip_id, IS_UNBOUGHT)))
    if not tx.scalar(select(select(_product.kept).filter_by(catalog=in_force.catalog).where(_is_keeping).exists())):
        return set()
    # A kept clip that must be bought anew: for a new take, or from a provider that the plan no longer has.
    stuck = select(_job.product_id).where(
        wanted_by(tables.demand, in_force.catalog, in_force.id),
        _clip.id == _demand.clip_id,
        _job.clip_id == _demand.clip_id,
        unindexed(_job.catalog) == in_force.catalog,
        or_(_clip.error_class == ErrorClass.AWAITS_RENEWAL, _demand.provider.not_in(in_force.accounts)),
    )
    return {*tx.scalars(stuck), *draft.renewing}


def keeping_products(tx: Transaction, in_force: ImportRow) -> list[str]:
    current = select(_product.product_id).where(wanted_by(tables.import_product, in_force.catalog, in_force.id))
    return tx.scalars(current.where(_is_keeping))


class Keeper:
    def __init__(self, tx: Transaction, draft: Draft, in_force: ImportRow, known: Mapping[str, KnownClip]) -> None:
        self._tx, self._draft, self._in_force, self._known = tx, draft, in_force, known
        self._states_a_price = cache(self._prompt_states_a_price)
        self._plans = cache(lambda each: plan_of(tx.execute(select(tables.catalog_import).filter_by(id=each)).one()))
        self.clips: dict[str, PlannedClip] = {}
        """Those that are kept, by request hash."""

    def decide(self, planned: Mapping[str, PlannedProduct]) -> dict[str, Keeping]:
        """For the products that keep something, or did. `planned` has the requests that the plan asks for."""
        decided: dict[str, Keeping] = {}
        for product_ids in batched(planned, _IDS_PER_QUERY):
            before = self._kept_before(product_ids)
            candidates = self._bought_last(product_ids, planned) if self._draft.keeps_existing else {}
            wishes = {each: candidates.get(each, {}) | before.get(each, {}) for each in (*before, *candidates)}
            clips = self._latest_takes({request for wish in wishes.values() for request in wish.values()})
            decided |= {each: self._keeping(each, planned[each], wish, clips) for each, wish in wishes.items()}
        return decided

    def _keeping(
        self, product_id: str, planned: PlannedProduct, wish: KeptRequests, clips: Mapping[str, Row[Any]]
    ) -> Keeping:
        if product_id in self._draft.renewing:
            return Keeping({}, is_renewed=True)
        kept = {place: request for place, request in wish.items() if not clips[request].is_unbought}
        is_renewed = any(clips[request].error_class == ErrorClass.AWAITS_RENEWAL for request in wish.values())
        in_place_of = {}
        for job in planned.jobs:
            if request := kept.get(job.place):
                if request == job.request_hash or clips[request].request["image_sha256"] != job.offer.image_sha256:
                    del kept[job.place]
                else:
                    in_place_of[job.request_hash] = request
        # A new locale or shape that would share the plan's clip shares the kept one.
        for job in planned.jobs:
            if job.request_hash in in_place_of:
                kept.setdefault(job.place, in_place_of[job.request_hash])
        for request in set(kept.values()).difference(self.clips):
            self.clips[request] = _as_planned(clips[request])
        return Keeping(kept, is_renewed)

    def _kept_before(self, product_ids: Collection[str]) -> dict[str, KeptRequests]:
        """By each product's last real import, even if it has been out of the catalog since."""
        of_products = select(_product.product_id).filter_by(catalog=self._in_force.catalog)
        if not (ever := self._tx.scalars(of_products.where(among(_product.product_id, product_ids), _is_keeping))):
            return {}
        rows = of_products.add_columns(_product.kept).where(
            among(_product.product_id, ever),
            _product.wanted_from.in_(select(_imports.id).where(~_imports.is_trial, _imports.id <= self._in_force.id)),
        )
        latest = dict(self._tx.execute(rows.order_by(_product.wanted_from)).all())
        return {product_id: kept for product_id, kept in latest.items() if kept}

    def _bought_last(
        self, product_ids: Collection[str], planned: Mapping[str, PlannedProduct]
    ) -> dict[str, KeptRequests]:
        """For each job whose clip would have to be bought, the clip that its place had last, if that is any good.

        Only what was in force counts. A clip that awaits a new take was rejected, and no older one comes back for it.
        """
        earlier = select(
            *_job["product_id", "template", "variant", "locale", "aspect_ratio", "shown_price"],
            *_clip["request_hash", "state", "take"],
            _span.since_import_id,
            IS_UNBOUGHT.label("is_unbought"),
        ).select_from(JOBS_WITH_CLIPS.join(tables.import_job, _span.job_id == _job.id))
        earlier = earlier.where(
            among(_job.product_id, product_ids), unindexed(_job.catalog) == self._in_force.catalog, IS_PUBLISHING_SPAN
        )
        last = {
            (job.product_id, place_of(job.template, job.variant, job.locale, job.aspect_ratio)): job
            for job in self._tx.execute(earlier.order_by(_span.since_import_id))
            if not job.is_unbought or job.take > 1
        }
        found: dict[str, KeptRequests] = defaultdict(dict)
        for product_id in product_ids:
            for job in planned[product_id].jobs:
                known, old = self._known.get(job.request_hash), last.get((product_id, job.place))
                is_usable = old and not old.is_unbought and old.state not in (State.REJECTED, State.NEEDS_ATTENTION)
                if not (old and is_usable) or (known and not known.is_missing):
                    continue
                if old.shown_price and self._states_a_price(old.since_import_id, old.template, old.variant, old.locale):
                    planned[product_id].note(job.offer.product, "prompt", old.template, _STATES_A_PRICE, Action.WARNING)
                else:
                    found[product_id][job.place] = old.request_hash
        return found

    def _prompt_states_a_price(self, import_id: int, template: str, variant: str, locale: str) -> bool:
        plan = self._plans(import_id)
        if variant not in getattr(plan.templates.get(template), "variants", ()):
            return True  # There is no telling, and a wrong price is the worse outcome.
        prompt = Wording(plan, ("templates", template, "prompt"), plan.templates[template].prompt, variant, locale)
        return any(f"product.{name}" in prompt.names for name in PRICE_FIELDS)

    def _latest_takes(self, request_hashes: Collection[str]) -> dict[str, Row[Any]]:
        columns = _clip["request_hash", "provider", "request", "estimate_usd", "is_generated", "error_class"]
        takes = select(*columns, IS_UNBOUGHT.label("is_unbought")).where(among(_clip.request_hash, request_hashes))
        return {row.request_hash: row for row in self._tx.execute(takes.order_by(_clip.id))} if request_hashes else {}


def _as_planned(clip: Row[Any]) -> PlannedClip:
    request, is_paid = canonical_json(clip.request), clip.estimate_usd != 0
    return PlannedClip(
        clip.provider, request, clip.request["image_sha256"], None, clip.estimate_usd, is_paid, clip.is_generated
    )
