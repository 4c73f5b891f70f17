"""An import's counts, worked out from those of the import in force and from what changed."""

from collections import defaultdict

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.bulk import among
from video_pipeline.db.database import Transaction
from video_pipeline.findings import Action, Finding
from video_pipeline.imports.changes import Changes
from video_pipeline.imports.expansion import PlannedClip
from video_pipeline.imports.holds import Rebuying
from video_pipeline.imports.report import Counts
from video_pipeline.queue.blocks import blocks_by_id
from video_pipeline.queue.catalogs import ImportRow
from video_pipeline.queue.states import Role
from video_pipeline.queue.wanted import is_wanted
from video_pipeline.spending.holds import Purchase, held_clips, still_to_buy

_job = tables.video_job.c


def count_jobs(counts: Counts, changes: Changes, *, is_trial: bool) -> None:
    counts.jobs_reused = sum(row.jobs for row in changes.unchanged.values())
    for product in changes.products:
        had_jobs, jobs = bool(product.in_force()) and not is_trial, product.planned.jobs
        counts.products_added += bool(jobs) and not had_jobs
        counts.products_keeping += bool(product.planned.kept)
        counts.products_removed += had_jobs and not jobs
        counts.products_changed += had_jobs and bool(product.gained())
        reused = sum(job.key in product.stored for job in jobs) if product.stored else 0
        counts.jobs_reused += reused
        counts.jobs_new += len(jobs) - reused
        counts.jobs_replaced += len(product.dropped()) if had_jobs else 0


def count_clips(
    tx: Transaction, catalog: str, changes: Changes, rebuying: Rebuying, in_force: ImportRow | None
) -> tuple[int, Purchase, Purchase]:
    """How many clips the import wants, which of those are still to be bought, and which of those are held."""
    known, blocked = changes.known_clips, blocks_by_id(tx, catalog)
    buyers = (product for product in changes.products if product.product_id not in blocked)
    requests = {job.request_hash for product in buyers for job in product.planned.jobs}
    unbought = [request for request in requests if request not in known or known[request].is_unbought]
    still_held = {request for request in unbought if request in known and known[request].is_held} - rebuying.let_through
    clips = len(changes.clips)
    to_buy = Purchase.of([changes.clips[request].estimate_usd for request in unbought])
    held = [changes.clips[request].estimate_usd for request in still_held | rebuying.held]
    if in_force and changes.unchanged:
        leaving, counted_here = _clips_of_changed_products(tx, catalog, changes)
        clips += in_force.summary["clips"] - len(leaving) - len(counted_here)
        not_of_unchanged = leaving | {clip.id for clip in known.values()}
        to_buy = to_buy.plus(still_to_buy(tx, in_force)).minus(still_to_buy(tx, in_force, not_of_unchanged))
        held += [usd for clip_id, usd in held_clips(tx, in_force).items() if clip_id not in not_of_unchanged]
    return clips, to_buy, Purchase.of(held)


def saved_by_clip_ratio(changes: Changes) -> Purchase:
    """What it would add to buy each shape, for the paid clips that are still to be bought."""
    known, shapes = changes.known_clips, defaultdict(set)
    for job in changes.jobs():
        if job.recipe.template.clip_ratio and (job.request_hash not in known or known[job.request_hash].is_unbought):
            shapes[job.request_hash].add(job.aspect_ratio)
    paid = ((changes.clips[request], len(ratios)) for request, ratios in shapes.items() if changes.clips[request].paid)
    return Purchase.of([clip.estimate_usd for clip, count in paid for _ in range(count - 1)])


def count_rendered_again(changes: Changes) -> int:
    """The new jobs whose clip is there already."""
    bought = {request for request, clip in changes.known_clips.items() if not clip.is_unbought}
    jobs = (job for product in changes.products for job in product.planned.jobs if job.key not in product.stored)
    return sum(job.request_hash in bought and job.ad_json is not None for job in jobs) if bought else 0


def locales_finding(changes: Changes) -> Finding | None:
    """What it costs that prompts differ between locales. A locale with its own picture needs its own clip anyway."""
    known = changes.known_clips
    extra: dict[str, PlannedClip] = {}
    for product in changes.products:
        requests: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
        for job in product.planned.jobs:
            requests[job.recipe.name, job.recipe.variant, job.aspect_ratio, job.offer.image_sha256][
                job.request_hash
            ] = None
        for _, *others in requests.values():
            extra |= {each: changes.clips[each] for each in others if each not in known or known[each].is_unbought}
    if not (estimates := [clip.estimate_usd for clip in extra.values() if clip.paid]):
        return None
    reason = (
        f"the prompt differs between locales, which adds {Purchase.of(estimates)} to the bill. To share one clip, use "
        "`product.untranslated_name` and `product.untranslated_description` there, and keep prices for the captions"
    )
    return Finding(None, "prompt", "", reason, Action.WARNING)


def _clips_of_changed_products(tx: Transaction, catalog: str, changes: Changes) -> tuple[set[int], set[int]]:
    """Of the clips wanted now, the ids of those that nothing will want, and of those that are planned again."""
    before = {job.clip_id for product in changes.products for job in product.in_force().values()}
    planned = {clip.id for clip in changes.known_clips.values()}
    users = select(_job.clip_id, _job.product_id, _job.catalog).where(among(_job.clip_id, before | planned))
    rows = tx.execute(users.where(is_wanted(tables.video_job, Role.IN_FORCE)))
    of_unchanged = {row.clip_id for row in rows if row.catalog == catalog and row.product_id in changes.unchanged}
    return before - planned - of_unchanged, planned & (before | of_unchanged)
