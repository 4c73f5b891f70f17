"""Whether a draft would be accepted, held or rejected, and its report. Reads the ledger and changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sqlalchemy import select

from video_pipeline.catalog.product import ProductStatus
from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.findings import Action, Finding
from video_pipeline.imports import counting, holds, records
from video_pipeline.imports.changes import Changes, compare
from video_pipeline.imports.draft import Draft
from video_pipeline.imports.feed_ids import choice_findings, sample_ids
from video_pipeline.imports.report import ImportReport
from video_pipeline.imports.withdrawn_videos import withdrawn_videos
from video_pipeline.masking import masked_detail
from video_pipeline.plan.model import Plan
from video_pipeline.queue.catalogs import ImportRow, import_in, plan_of
from video_pipeline.queue.copy_decisions import CopyDecisions
from video_pipeline.queue.states import COPY_STATES, ImportStatus, Role
from video_pipeline.queue.wanted import active_in
from video_pipeline.spending.backlog import backlog_of


@dataclass
class Assessment:
    report: ImportReport
    in_force: ImportRow | None
    changes: Changes = field(default_factory=Changes)
    rebuying: holds.Rebuying = field(default_factory=holds.Rebuying)


def assess(tx: Transaction, draft: Draft, *, confirmed: bool = False) -> Assessment:
    """With `confirmed`, the import itself is not held, though clips may be."""
    plan = draft.plan
    report = ImportReport(plan.catalog, draft.source.name, draft.source_sha256, draft.catalog)
    report.count_products()
    report.sample_ids = {feed: sample_ids(draft.catalog, feed) for feed in plan.feeds}
    in_force = import_in(tx, plan.catalog, Role.IN_FORCE)
    changes = Changes() if draft.stopped else compare(tx, draft, in_force)
    findings = [*draft.findings, *_expansion_findings(tx, draft, changes, in_force)]
    plan_in_force = plan_of(in_force) if in_force else None
    findings += choice_findings(plan, draft.catalog.platform, plan_in_force)
    has_jobs = any(changes.jobs()) or any(row.jobs for row in changes.unchanged.values())
    if not (draft.stopped or has_jobs or _withdraws_all(draft, in_force)):
        reason = "no video can be made from this file and plan; the other findings say why"
        findings.append(Finding(None, "products", "", reason, Action.STOP_IMPORT))
    if any(finding.action == Action.STOP_IMPORT for finding in findings):
        return Assessment(replace(report, status=ImportStatus.REJECTED, findings=_tidy(findings)), in_force)

    rebuying = holds.assess_rebuying(tx, draft, changes)
    counts = report.counts
    counting.count_jobs(counts, changes, is_trial=not draft.is_whole)
    counts.clips, to_buy, held = counting.count_clips(tx, plan.catalog, changes, rebuying, in_force)
    counts.clips_to_buy, counts.clips_held, report.estimate_usd = to_buy.clips, held.clips, to_buy.usd
    report.backlog = backlog_of(tx, plan, to_buy) if to_buy.clips else None
    saved = counting.saved_by_clip_ratio(changes)
    report.clips_saved, report.saved_usd = saved.clips, saved.usd
    report.rendered_again = counting.count_rendered_again(changes)

    others = [counting.locales_finding(changes), *_renamed(tx, plan)]
    if rebuying.held:
        others.append(holds.rebuying_finding(plan, changes, rebuying, held))
    if in_force and plan_in_force and not draft.is_trial:
        withdrawn = withdrawn_videos(draft, changes, plan_in_force)
        report.withdrawn = {cause.value: videos for cause, videos in withdrawn.items()}
        if not confirmed:
            others.append(holds.shrinkage(draft, changes, plan_in_force))
        if not confirmed and plan_in_force.destinations:
            others.append(holds.mass_withdrawal(tx, plan, in_force, withdrawn))
    report.findings = _tidy([*findings, *filter(None, others)])
    if any(finding.action == Action.HOLD_IMPORT for finding in report.findings):
        report.status = ImportStatus.HELD
    return Assessment(report, in_force, changes, rebuying)


def _withdraws_all(draft: Draft, in_force: ImportRow | None) -> bool:
    """A shop that drafts every product must still be able to take its videos out of the feeds."""
    is_real = in_force is not None and not draft.is_trial
    return is_real and all(product.status == ProductStatus.SKIPPED for product in draft.catalog.products)


def _expansion_findings(
    tx: Transaction, draft: Draft, changes: Changes, in_force: ImportRow | None
) -> Iterator[Finding]:
    """Those of the changed products, and those stored with the others. Copy that has been approved is left out."""
    findings = [finding for product in changes.products for finding in product.planned.findings]
    for product_id, row in changes.unchanged.items():
        if row.findings:
            row_number = next(iter(draft.offers[product_id].values())).product.row
            findings += [records.finding_from(stored, row_number, product_id) for stored in row.findings]

    flagged = [job for job in changes.jobs() if job.flagged_words]
    decisions = CopyDecisions(tx, {job.offer.product.id for job in flagged})
    unapproved = {
        job.offer.product.id
        for job in flagged
        if decisions.state_for(job.offer.product.id, job.flagged_words, None)[0] in COPY_STATES
    }
    if in_force:
        waiting = select(tables.video_job.c.product_id).where(active_in(in_force.catalog, in_force.id, *COPY_STATES))
        unapproved |= changes.unchanged.keys() & tx.scalars(waiting)
    return (each for each in findings if each.action != Action.COPY_REVIEW or each.product_id in unapproved)


def _renamed(tx: Transaction, plan: Plan) -> list[Finding]:
    reason = (
        "this plan file was imported under another name, and that catalog still buys clips; "
        "if you renamed it, run `video-pipeline retire {}`"
    )
    return [
        Finding(None, "catalog", name, reason.format(name), Action.WARNING)
        for name in records.other_catalogs_of(tx, plan)
    ]


def _tidy(findings: list[Finding]) -> list[Finding]:
    """In row order, each once, and safe to store."""
    safe = (replace(finding, value=masked_detail(finding.value)) for finding in findings)
    return sorted(dict.fromkeys(safe), key=lambda finding: finding.row or 0)
