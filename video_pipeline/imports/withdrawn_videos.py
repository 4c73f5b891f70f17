"""What an import takes out of the feeds, and why."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum

from video_pipeline.imports.changes import Changes, ProductChange, StoredJob
from video_pipeline.imports.draft import Draft
from video_pipeline.plan.feed_limits import is_chosen
from video_pipeline.plan.model import Plan
from video_pipeline.queue.shown_prices import is_still_true
from video_pipeline.queue.states import Cut, State


class Cause(StrEnum):
    PRICE = "their price changed"
    PRODUCT = "their product is gone"
    REVIEW = "they now need approval"
    LIKENESS = "they now need the likeness check"
    TEMPLATE = "their template no longer makes them, or states the price differently"
    PLAN = "the plan no longer lists them"


def withdrawn_videos(draft: Draft, changes: Changes, before: Plan) -> Counter[Cause]:
    """Of the videos that are published now, those that would not be once the import is in force."""
    causes: Counter[Cause] = Counter()
    after = draft.plan
    edited = {name for name, template in before.templates.items() if after.templates.get(name) != template}
    for product in changes.products:
        prices = {
            _place(
                job.recipe.name, job.recipe.variant, job.recipe.locale, job.aspect_ratio, job.recipe.cut
            ): job.shown_price
            for job in product.planned.jobs
        }
        snapshots = {offer.snapshot_hash for offer in draft.offers.get(product.product_id, {}).values()}
        for wanted, video in _published(product, before):
            is_by_edit = video.template in edited and wanted.snapshot_in_force in snapshots
            if _listed_in(before, video) - _listed_in(after, video) or (before.destinations and not after.destinations):
                causes[Cause.PLAN] += 1
            elif _place_of(video) not in prices:
                causes[Cause.TEMPLATE if is_by_edit else Cause.PRODUCT] += 1
            elif _needs_approval(after, video):
                causes[Cause.REVIEW] += 1
            elif _needs_judging(after, video):
                causes[Cause.LIKENESS] += 1
            elif not is_still_true(video.shown_price, prices[_place_of(video)]):
                causes[Cause.TEMPLATE if is_by_edit else Cause.PRICE] += 1
    return causes


def _published(product: ProductChange, plan: Plan) -> Iterator[tuple[StoredJob, StoredJob]]:
    """Each wanted job with its own video, or else with the one that stands in for it."""
    complete = sorted(job for job in product.stored.values() if job.state == State.COMPLETE and not job.is_blocked)
    latest = {_place_of(job): job for job in complete}
    for wanted in product.in_force().values() if complete else ():
        video = wanted if wanted in complete else latest.get(_place_of(wanted))
        if not (video and is_still_true(video.shown_price, wanted.shown_price)):
            continue
        if _listed_in(plan, video) and not _needs_approval(plan, video) and not _needs_judging(plan, video):
            yield wanted, video


def _place_of(job: StoredJob) -> tuple[str, ...]:
    return _place(job.template, job.variant, job.locale, job.aspect_ratio, job.cut)


def _place(template: str, variant: str, locale: str, aspect_ratio: str, cut: str) -> tuple[str, ...]:
    return (cut,) if cut == Cut.PAGE else (template, variant, locale, aspect_ratio)


def _listed_in(plan: Plan, video: StoredJob) -> set[str]:
    """The feeds that choose it, and the manifest unless all of them pass it over."""
    template = plan.templates.get(video.template)
    if not (template and video.variant in template.variants):
        return set()
    if video.locale not in plan.locales or video.aspect_ratio not in plan.aspect_ratios:
        return set()
    if video.cut == Cut.PAGE:
        return {name for name, has in (("pages", plan.page_cut), ("shopify", plan.delivers_to_shopify)) if has}
    feeds = plan.feeds
    chosen = {name for name in feeds if is_chosen(feeds[name], video.template, video.variant, video.aspect_ratio)}
    return chosen | {"manifest"} if chosen or not feeds else set()


def _needs_approval(plan: Plan, video: StoredJob) -> bool:
    return plan.templates[video.template].review == "manual" and not video.reviewed_by


def _needs_judging(plan: Plan, video: StoredJob) -> bool:
    return plan.templates[video.template].likeness and video.needs_judging
