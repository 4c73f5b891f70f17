"""Checking and importing a catalog. Both assess it by the same code; only importing writes."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from video_pipeline.catalog.reading import MAX_FILE_BYTES
from video_pipeline.db import tables
from video_pipeline.db.locks import catalog_lock, objects_lock
from video_pipeline.errors import PipelineError
from video_pipeline.imports import records
from video_pipeline.imports.assessment import Assessment, assess
from video_pipeline.imports.changes import removal_of_all
from video_pipeline.imports.compiling import compile_plan
from video_pipeline.imports.draft import Draft, read_draft
from video_pipeline.imports.feed_ids import match_ids
from video_pipeline.imports.holds import Rebuying
from video_pipeline.imports.preparations import end_preparation, end_preparation_if_over
from video_pipeline.imports.price_ends import price_ends
from video_pipeline.imports.ranking import rank_waiting_jobs
from video_pipeline.imports.recovery import recover
from video_pipeline.imports.report import ImportReport, findings_csv
from video_pipeline.imports.source import Location
from video_pipeline.imports.staging import StagedImport, end_imports
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.model import Plan
from video_pipeline.queue.catalogs import import_in, latest_import, latest_whole_reading, require_catalog
from video_pipeline.queue.states import ImportStatus, Role
from video_pipeline.queue.turn import Queue, turn
from video_pipeline.spending.holds import recently_let_through
from video_pipeline.storage.keys import brand_key, held_plan_key, report_key, source_key

_FURTHEST_PREPARATION = timedelta(days=366)


@dataclass(frozen=True)
class Trial:
    """A few products, made beside the import in force. The next real import ends it, and reuses its clips."""

    limit: int | None = None
    skus: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit < 1:
            raise PipelineError(f"`limit` is {self.limit}, but a trial needs 1 or more. Leave it out to import all.")

    def narrow(self, plan: Plan) -> Plan:
        narrowed = {"ids": list(self.skus) or plan.select.ids, "limit": self.limit or plan.select.limit}
        return plan.model_copy(update={"select": plan.select.model_copy(update=narrowed)})


@dataclass(frozen=True)
class Preparation:
    """A coming catalog. Its videos are made and none is published, so that the real import switches in one step."""

    as_of: str | None = None
    """In ISO 8601, and in the plan's time zone unless it names another. None for now."""

    def time(self, pipeline: Pipeline, plan: Plan) -> datetime:
        with pipeline.database.read() as tx:
            now = tx.now
        try:
            stated = datetime.fromisoformat(self.as_of) if self.as_of else now
        except ValueError:
            raise PipelineError(f"`{self.as_of}` is not a time; write it like 2027-11-26T00:00") from None
        stated = stated.replace(tzinfo=stated.tzinfo or ZoneInfo(plan.timezone))
        if not now <= stated <= now + _FURTHEST_PREPARATION:
            raise PipelineError(f"`{self.as_of}` must lie within the coming year; leave it out for today's prices")
        return stated.astimezone(UTC)


def check_catalog(
    pipeline: Pipeline, plan: Plan, source: str | None = None, *, offline: bool = False, match: Path | None = None
) -> ImportReport:
    """`match` is an ad platform's export of its catalog."""
    with _without_cycle_collection():
        draft = read_draft(pipeline, compile_plan(plan), source, keep=False, offline=offline)
        with pipeline.database.read() as tx:
            report = assess(tx, draft).report
    if match:
        report.id_matches = match_ids(draft.catalog, plan, match)
    return report


def import_catalog(
    pipeline: Pipeline,
    plan: Plan,
    actor: str,
    source: Location | None = None,
    *,
    trial: Trial | None = None,
    preparation: Preparation | None = None,
    keep_existing: bool = False,
) -> ImportReport:
    """With `keep_existing`, a changed prompt or model applies only to products that have no clip."""
    if trial and (preparation or keep_existing):
        raise PipelineError("a trial cannot be prepared or keep existing clips; import all products for that")
    priced_at = preparation.time(pipeline, plan) if preparation else None
    with _without_cycle_collection(), storing_objects(pipeline):
        compiled = compile_plan(trial.narrow(plan) if trial else plan)
        draft = read_draft(pipeline, compiled, source, keep=True, priced_at=priced_at)
        draft.is_trial, draft.keeps_existing = bool(trial or preparation), keep_existing
        return import_draft(pipeline, draft, actor)


def storing_objects(pipeline: Pipeline) -> AbstractContextManager[object]:
    """An import stores its pictures and its file before the ledger names them. This keeps `prune` from taking them."""
    return objects_lock(pipeline.database, shared=True)


def import_draft(pipeline: Pipeline, draft: Draft, actor: str, *, confirmed: bool = False) -> ImportReport:
    """With `confirmed`, the import itself is not held, though clips may be."""
    if len(draft.source.data) <= MAX_FILE_BYTES or draft.plan.reads_shopify:
        pipeline.store.create(source_key(draft.source_sha256), draft.source.data)
    with _without_cycle_collection(), catalog_lock(pipeline.database, "import", draft.plan.catalog):
        report = None
        while report is None:
            recover(pipeline.database, actor, draft.plan.catalog)
            report = _try_import(pipeline, draft, actor, confirmed=confirmed)
        end_preparation_if_over(pipeline.database, actor, draft.plan.catalog)
    return report


def cancel_preparation(pipeline: Pipeline, actor: str, catalog: str) -> bool:
    with pipeline.database.read() as tx:
        require_catalog(tx, catalog)
    with catalog_lock(pipeline.database, "import", catalog):
        recover(pipeline.database, actor, catalog)
        return end_preparation(pipeline.database, actor, catalog)


def remove_all_products(pipeline: Pipeline, actor: str, catalog: str) -> int:
    """Put an import in force that wants nothing. Returns how many jobs were wanted."""
    database = pipeline.database
    with database.read() as tx:
        require_catalog(tx, catalog)
    with _without_cycle_collection(), catalog_lock(database, "import", catalog):
        recover(database, actor, catalog)
        with database.read() as tx:
            in_force = import_in(tx, catalog, Role.IN_FORCE)
            last = in_force or import_in(tx, catalog, Role.TRIAL) or import_in(tx, catalog, Role.PREPARED)
            changes = removal_of_all(tx, catalog, in_force)
        assert last
        end_preparation(database, actor, catalog)
        with turn(database, actor) as queue:
            staged = StagedImport(database, queue, records.retirement_record(last, queue.now))
        staged.put_in_force(changes, {}, Rebuying())
    return sum(len(product.in_force()) for product in changes.products)


def _try_import(pipeline: Pipeline, draft: Draft, actor: str, *, confirmed: bool) -> ImportReport | None:
    """None if the ledger changed in a way that matters while the draft was assessed."""
    database = pipeline.database
    with database.read() as tx:
        assessment = assess(tx, draft, confirmed=confirmed)
        report = assessment.report
        ends = price_ends(tx, draft, assessment.changes) if report.status == ImportStatus.HELD else {}
    # Only now are the fonts known that the products' names need.
    for digest, data in draft.compiled.brand_files.by_hash.items():
        pipeline.store.create(brand_key(digest), data)
    is_accepted = report.status == ImportStatus.ACCEPTED
    with turn(database, actor) as queue:
        if not _is_assessment_current(queue, draft, assessment):
            return None
        if not draft.priced_at and (earlier := _reuse_earlier_import(queue, draft, assessment)):
            return earlier
        let_through = len(assessment.rebuying.let_through) if is_accepted else 0
        staged = StagedImport(
            database, queue, records.import_record(draft, report) | {"clips_let_through": let_through}
        )
    report.import_id, report.priced_at = staged.id, draft.priced_at
    # Replaced, because a ledger that was restored from a backup uses import ids again.
    pipeline.store.replace(report_key(staged.id), findings_csv(report.findings))
    staged.add_findings(report.findings)
    if is_accepted:
        if assessment.in_force and not draft.is_trial:
            rank_waiting_jobs(database, actor, assessment.in_force, draft.priorities)
        staged.put_in_force(assessment.changes, draft.snapshots, assessment.rebuying)
        return report
    if report.status == ImportStatus.HELD:
        pipeline.store.replace(
            held_plan_key(staged.id), draft.plan.model_dump_json(exclude_defaults=True, exclude={"source"}).encode()
        )
        staged.add_price_ends(ends)
    staged.keep_as_record()
    return report


def _is_assessment_current(queue: Queue, draft: Draft, assessment: Assessment) -> bool:
    """Another catalog's import draws on the same limit, and a process that was frozen may have lost its lock."""
    in_force, rebuying = import_in(queue.tx, draft.plan.catalog, Role.IN_FORCE), assessment.rebuying
    if (in_force and in_force.id) != (assessment.in_force and assessment.in_force.id):
        return False
    return not rebuying.let_through or recently_let_through(queue.tx) <= rebuying.recently_let_through


def _reuse_earlier_import(queue: Queue, draft: Draft, assessment: Assessment) -> ImportReport | None:
    """For a draft that was overtaken, or says what the latest import does. None if it needs an import of its own."""
    tx, catalog, report = queue.tx, draft.plan.catalog, assessment.report
    newest = None if draft.is_trial else latest_whole_reading(tx, catalog)
    # A reading from the future means that the clock was set back, and must not stop all imports until then.
    if newest and draft.read_at < newest.read_at <= queue.now:
        return replace(report, status=ImportStatus.OVERTAKEN, import_id=newest.id, unchanged=True, withdrawn={})
    latest = latest_import(tx, catalog, is_trial=draft.is_trial)
    is_accepted = report.status == ImportStatus.ACCEPTED
    is_same = latest and (latest.status, latest.fingerprint) == (report.status, draft.fingerprint)
    if not latest or not is_same or (is_accepted and assessment.changes.products):
        # After a rejected or held import, even the old file is recorded anew: it is the correction.
        report.corrects_import_id = latest.id if latest and latest.status != ImportStatus.ACCEPTED else None
        return None
    tx.execute(tables.catalog_import.update().filter_by(id=latest.id).values(read_at=draft.read_at))
    if is_accepted:
        end_imports(queue, catalog, [Role.TRIAL], latest.id)
    return replace(report, import_id=latest.id, unchanged=True)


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
