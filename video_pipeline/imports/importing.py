"""Checking and importing a catalog. Both reach their verdict by the same code; only importing writes."""

import gc
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Row, select

from video_pipeline.catalog.product import ProductStatus
from video_pipeline.catalog.reading import MAX_FILE_BYTES
from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.findings import Action, Finding
from video_pipeline.imports import holds, records
from video_pipeline.imports.applying import Application, drop_all_jobs, end_trial
from video_pipeline.imports.changes import Changes, compare
from video_pipeline.imports.draft import Draft, draft_import
from video_pipeline.imports.recipes import compile_plan
from video_pipeline.imports.report import ImportReport, findings_csv
from video_pipeline.imports.source import Source, locate, read_source
from video_pipeline.jobs import operating
from video_pipeline.jobs.identity import trial_of
from video_pipeline.jobs.queue import Queue, turn
from video_pipeline.jobs.states import ImportStatus
from video_pipeline.jobs.status import clips_to_buy, products_in_copy_review
from video_pipeline.masking import masked_detail
from video_pipeline.money import total
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.loading import from_stored_form
from video_pipeline.plan.model import Plan
from video_pipeline.storage.keys import brand_key, report_key, source_key


@dataclass(frozen=True)
class Trial:
    """A few products, made beside the import in force. The next real import ends it, and reuses its clips."""

    limit: int | None = None
    skus: Sequence[str] = ()

    def narrow(self, plan: Plan) -> Plan:
        narrowed = {"ids": list(self.skus) or plan.select.ids, "limit": self.limit or plan.select.limit}
        return plan.model_copy(update={"select": plan.select.model_copy(update=narrowed)})


def check_catalog(pipeline: Pipeline, plan: Plan, source: str | None = None, *, offline: bool = False) -> ImportReport:
    with _without_cycle_collection():
        book = compile_plan(plan)
        draft = draft_import(pipeline, book, read_source(pipeline, source or locate(plan)), keep=False, offline=offline)
        with pipeline.database.read() as tx:
            return _judge(tx, plan.catalog, draft)[0]


def import_catalog(
    pipeline: Pipeline,
    plan: Plan,
    actor: str,
    source: str | Source | None = None,
    *,
    trial: Trial | None = None,
    shrinkage_confirmed: bool = False,
) -> ImportReport:
    name = trial_of(plan.catalog) if trial else plan.catalog
    with _without_cycle_collection():
        book = compile_plan(trial.narrow(plan) if trial else plan)
        file = source if isinstance(source, Source) else read_source(pipeline, source or locate(plan))
        draft = draft_import(pipeline, book, file, keep=True)
        if len(file.data) <= MAX_FILE_BYTES:
            pipeline.store.create(source_key(draft.source_sha256), file.data)
        for digest, data in book.brand_files.items():
            pipeline.store.create(brand_key(digest), data)
        report = None if trial else _unchanged(pipeline, draft, actor)
        if report is None:
            draft.expansion  # noqa: B018 - the long part, done before taking the write lock
            with turn(pipeline.database, actor) as queue:
                report = _import(queue, name, draft, shrinkage_confirmed)
    assert report.import_id
    pipeline.store.create(report_key(report.import_id), findings_csv(report.findings))
    return report


def confirm(pipeline: Pipeline, actor: str, catalog: str | None) -> tuple[list[ImportReport], int]:
    """Release the held clips, then accept the held imports; any clips that those hold need a second look."""
    with turn(pipeline.database, actor) as queue:
        released = operating.release_held_clips(queue, catalog)
        names = [catalog] if catalog else queue.tx.scalars(select(tables.catalog.c.name))
        latest = [records.latest_import(queue.tx, name) for name in names]
    reports = []
    for held in (row for row in latest if row and row.status == ImportStatus.HELD):
        source = Source(held.source, pipeline.store.read(source_key(held.source_sha256)))
        plan = from_stored_form(held.plan, held.plan_file)
        reports.append(import_catalog(pipeline, plan, actor, source, shrinkage_confirmed=True))
    return reports, released


def retire(queue: Queue, catalog: str) -> int:
    """Stop wanting the catalog's jobs, and count them. Its next import brings them back, with their clips."""
    operating.require_catalog(queue, catalog)
    current = records.current_import(queue.tx, catalog) or records.current_import(queue.tx, trial_of(catalog))
    assert current
    import_id = records.record_retirement(queue.tx, queue.actor, current)
    end_trial(queue, trial_of(catalog), import_id)
    return drop_all_jobs(queue, catalog, import_id)


def _unchanged(pipeline: Pipeline, draft: Draft, actor: str) -> ImportReport | None:
    """The report of a night on which nothing changed, which needs no expansion."""
    name = draft.plan.catalog
    with turn(pipeline.database, actor) as queue:
        current, latest = records.current_import(queue.tx, name), records.latest_import(queue.tx, name)
        # After a rejected or held import, even the old file is recorded anew: it is the correction.
        if not current or current != latest or current.fingerprint != draft.fingerprint:
            return None
        end_trial(queue, trial_of(name), current.id)
        report = replace(_blank_report(draft), import_id=current.id, unchanged=True)
        stored = records.findings_of(queue.tx, current.id)
        # The pictures and the queue may have moved on; whatever else the expansion found still holds.
        of_expansion = [each for each in stored if each.action in (Action.EXPANSION_INVALID, Action.COPY_REVIEW)]
        findings = [*draft.findings, *of_expansion, *_renamed(queue.tx, draft.plan)]
        report.findings = _tidy(findings, products_in_copy_review(queue.tx, name))
        report.counts.jobs_reused = current.summary["jobs_new"] + current.summary["jobs_reused"]
        report.counts.clips = current.summary["clips"]
        report.counts.clips_to_buy, report.counts.clips_held, report.estimate_usd = clips_to_buy(queue.tx, name)
        return report


def _import(queue: Queue, name: str, draft: Draft, shrinkage_confirmed: bool) -> ImportReport:
    tx, catalog = queue.tx, draft.plan.catalog
    report, changes, hold = _judge(tx, name, draft, shrinkage_confirmed=shrinkage_confirmed)
    latest = records.latest_import(tx, name)
    if latest and (latest.status, latest.fingerprint) == (report.status, draft.fingerprint) and not _alters(changes):
        return replace(report, import_id=latest.id, unchanged=True)
    report.import_id = records.record_import(tx, name, queue.actor, draft, report)
    if changes:
        Application(queue, report.import_id, name, catalog, changes).apply(draft.snapshots, hold)
        if name == catalog:
            end_trial(queue, trial_of(catalog), report.import_id)
        else:
            operating.release_clips(queue, [clip.id for clip in changes.clips.values() if clip.held], "for a trial")
    return report


def _alters(changes: Changes | None) -> bool:
    return bool(changes and (changes.gained or changes.dropped))


def _judge(
    tx: Transaction, name: str, draft: Draft, *, shrinkage_confirmed: bool = False
) -> tuple[ImportReport, Changes | None, holds.Rebuying | None]:
    """The report, and for an accepted import what it would change and hold."""
    report, current = _blank_report(draft), records.current_import(tx, name)
    findings = [*draft.findings, *([] if draft.stopped else draft.expansion.findings)]
    if not draft.stopped and not draft.expansion.jobs and not _all_withdrawn(draft, current):
        reason = "no video can be made from this file and plan; the other findings say why"
        findings.append(Finding(None, "products", "", reason, Action.STOP_IMPORT))
    if any(finding.action == Action.STOP_IMPORT for finding in findings):
        return replace(report, status=ImportStatus.REJECTED, findings=_tidy(findings, ())), None, None

    changes = compare(tx, name, draft.plan.catalog, draft.expansion)
    is_trial = name != draft.plan.catalog
    hold = None if is_trial else holds.rebuying(tx, draft.plan, changes)
    shrinkage = None
    if current and not (is_trial or shrinkage_confirmed):
        shrinkage = holds.shrinkage(draft, changes, from_stored_form(current.plan, current.plan_file))
    findings += [*([shrinkage] if shrinkage else []), *([hold.finding] if hold else []), *_renamed(tx, draft.plan)]
    flagged = (key for key, job in draft.expansion.jobs.items() if job.copy_finding)
    report.findings = _tidy(
        findings, {draft.expansion.jobs[key].product_id for key in flagged if changes.needs_copy_review(key)}
    )
    _count(report, changes, hold)
    return (replace(report, status=ImportStatus.HELD), None, None) if shrinkage else (report, changes, hold)


def _all_withdrawn(draft: Draft, current: Row[Any] | None) -> bool:
    """A shop that drafts every product must still be able to take its videos out of the feeds."""
    is_real = current is not None and current.catalog == draft.plan.catalog
    return is_real and all(product.status == ProductStatus.SKIPPED for product in draft.catalog.products)


def _blank_report(draft: Draft) -> ImportReport:
    report = ImportReport(draft.plan.catalog, draft.source.name, draft.source_sha256, draft.catalog, draft.plan.budget)
    report.count_products()
    return report


def _count(report: ImportReport, changes: Changes, hold: holds.Rebuying | None) -> None:
    counts, jobs, clips = report.counts, changes.expansion.jobs, changes.expansion.clips
    before, after = {job.product_id for job in changes.wanted.values()}, {job.product_id for job in jobs.values()}
    counts.products_added, counts.products_removed = len(after - before), len(before - after)
    counts.products_changed = len(before.intersection(jobs[key].product_id for key in changes.gained))
    counts.jobs_new, counts.jobs_reused = len(changes.new), len(jobs) - len(changes.new)
    counts.jobs_replaced, counts.clips, counts.clips_to_buy = len(changes.dropped), len(clips), len(changes.to_buy)
    counts.clips_held = sum(clip.held for clip in changes.clips.values()) + (len(hold.request_hashes) if hold else 0)
    report.estimate_usd = total([clips[request_hash].estimate_usd for request_hash in changes.to_buy])


def _renamed(tx: Transaction, plan: Plan) -> list[Finding]:
    return [
        Finding(
            None,
            "catalog",
            name,
            f"this plan file was imported under another name, whose jobs are still wanted and bought; "
            f"if it was renamed, run `video-pipeline retire {name}`",
            Action.WARNING,
        )
        for name in records.other_catalogs_of(tx, plan)
    ]


def _tidy(findings: list[Finding], in_copy_review: Container[str]) -> list[Finding]:
    """In row order, each once, safe to store, and without copy that has been approved."""
    pending = (each for each in findings if each.action != Action.COPY_REVIEW or each.product_id in in_copy_review)
    safe = (replace(finding, value=masked_detail(finding.value)) for finding in pending)
    return sorted(dict.fromkeys(safe), key=lambda finding: finding.row or 0)


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """An import makes millions of objects and no cycles; collecting would rescan them all, over and over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
