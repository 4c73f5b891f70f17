"""Going ahead with what an import held back. One `confirm` releases one hold."""

import json
from dataclasses import dataclass

from video_pipeline.batching import batched
from video_pipeline.delivery.withdrawing import withdrawing
from video_pipeline.errors import PipelineError
from video_pipeline.imports.compiling import compile_plan
from video_pipeline.imports.draft import draft_of
from video_pipeline.imports.importing import import_draft
from video_pipeline.imports.report import ImportReport
from video_pipeline.imports.source import Source
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.loading import from_stored_form
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.catalogs import ImportRow, newest_current_ids, require_catalog
from video_pipeline.queue.records import Clip
from video_pipeline.queue.states import State
from video_pipeline.queue.turn import Queue, in_short_turns
from video_pipeline.reports.holds import Hold, holds_of
from video_pipeline.storage.keys import held_plan_key, source_key

_CLIPS_PER_TURN = 1000


@dataclass(frozen=True)
class Confirmed:
    hold: Hold | None
    report: ImportReport | None
    """If the hold was of an import."""
    still_leased: list[Hold]

    def __str__(self) -> str:
        if not self.hold:
            return "Nothing is held."
        if self.report:
            done = f"Confirmed {self.hold}, which is {self.report.status} as import {self.report.import_id}."
        else:
            done = f"Released {self.hold}, which will now be bought."
        return done + "".join(f" Still held, until the next `confirm`: {hold}." for hold in self.still_leased)


def confirm(pipeline: Pipeline, actor: str, catalog: str | None) -> Confirmed:
    """Of a catalog's holds, the latest goes first."""
    with pipeline.database.read() as tx:
        require_catalog(tx, catalog)
        holds = [hold for name in newest_current_ids(tx, catalog) for hold in holds_of(tx, name)]
    if len({hold.record.catalog for hold in holds}) > 1:
        raise PipelineError(f"several catalogs have a hold, so name one: {'; '.join(map(str, holds))}")
    if not holds:
        return Confirmed(None, None, [])
    hold, report = holds[0], None
    if hold.clip_ids:
        in_short_turns(pipeline.database, actor, batched(hold.clip_ids, _CLIPS_PER_TURN), _release)
    else:
        with withdrawing(pipeline):
            report = _import_again(pipeline, actor, hold.record)
    with pipeline.database.read() as tx:
        return Confirmed(hold, report, holds_of(tx, hold.record.catalog))


def _release(queue: Queue, clip_ids: list[int]) -> None:
    for clip in queue.load(Clip, clip_ids):
        if clip.error_class == ErrorClass.REBUY_HELD:
            queue.move(clip, State.READY, "confirmed")


def _import_again(pipeline: Pipeline, actor: str, held: ImportRow) -> ImportReport:
    """From the stored file, and as of the time that it was read, so that any later reading still wins."""
    store, plan_key = pipeline.store, held_plan_key(held.id)
    as_written = json.loads(store.read(plan_key)) if store.exists(plan_key) else {}
    plan = from_stored_form(held.plan | as_written, held.plan_file)
    source = Source(held.source, store.read(source_key(held.source_sha256)))
    draft = draft_of(pipeline, compile_plan(plan), source, held.read_at, keep=True)
    return import_draft(pipeline, draft, actor, confirmed=True)
