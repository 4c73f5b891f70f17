"""Going ahead with what an import held back. One `confirm` releases one hold."""

from dataclasses import dataclass

from video_pipeline.batching import batched
from video_pipeline.delivery.withdrawing import withdrawing
from video_pipeline.errors import PipelineError
from video_pipeline.imports.again import draft_again
from video_pipeline.imports.importing import import_draft, storing_objects
from video_pipeline.imports.report import ImportReport
from video_pipeline.pipeline import Pipeline
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.catalogs import ImportRow, newest_current_ids, require_catalog
from video_pipeline.queue.records import Clip
from video_pipeline.queue.states import State
from video_pipeline.queue.turn import Queue, in_short_turns
from video_pipeline.reports.holds import Hold, holds_of
from video_pipeline.words import counted

_CLIPS_PER_TURN = 1000


@dataclass(frozen=True)
class Confirmed:
    hold: Hold | None
    report: ImportReport | None
    """Unless it only released clips."""
    still_held: list[Hold]

    def __str__(self) -> str:
        if not self.hold:
            return "Nothing is held."
        if self.report and self.hold.clip_ids:
            keeping = counted(self.report.counts.products_keeping, "product")
            done = f"{keeping} kept earlier clips, by import {self.report.import_id}."
        elif self.report:
            done = f"Confirmed {self.hold}, which is {self.report.status} as import {self.report.import_id}."
        else:
            done = f"Released {self.hold}, which will now be bought."
        return done + "".join(f" Still held, until the next `confirm`: {hold}." for hold in self.still_held)


def confirm(pipeline: Pipeline, actor: str, catalog: str | None, *, keep_existing: bool = False) -> Confirmed:
    """Of a catalog's holds, the latest goes first. With `keep_existing`, products keep their clips and buy none."""
    with pipeline.database.read() as tx:
        require_catalog(tx, catalog)
        holds = [hold for name in newest_current_ids(tx, catalog) for hold in holds_of(tx, name)]
    if len({hold.record.catalog for hold in holds}) > 1:
        raise PipelineError(f"several catalogs have a hold, so name one: {'; '.join(map(str, holds))}")
    if not holds:
        return Confirmed(None, None, [])
    # Only a real import can keep anything, so its hold goes first then.
    hold, report = min(holds, key=lambda each: keep_existing and each.record.is_trial), None
    if keep_existing and hold.record.is_trial:
        raise PipelineError(f"the hold is on {hold}, which publishes nothing; use --keep-existing with the real import")
    if hold.clip_ids and not keep_existing:
        in_short_turns(pipeline.database, actor, batched(hold.clip_ids, _CLIPS_PER_TURN), _release)
    else:
        report = _import_again(pipeline, actor, hold.record, keep_existing=keep_existing)
    with pipeline.database.read() as tx:
        return Confirmed(hold, report, holds_of(tx, hold.record.catalog))


def _release(queue: Queue, clip_ids: list[int]) -> None:
    for clip in queue.load(Clip, clip_ids):
        if clip.error_class == ErrorClass.REBUY_HELD:
            queue.move(clip, State.READY, "confirmed")


def _import_again(pipeline: Pipeline, actor: str, record: ImportRow, *, keep_existing: bool) -> ImportReport:
    with withdrawing(pipeline), storing_objects(pipeline):
        draft = draft_again(pipeline, record)
        draft.keeps_existing = keep_existing or record.summary.get("keeps_existing", False)
        return import_draft(pipeline, draft, actor, confirmed=True)
