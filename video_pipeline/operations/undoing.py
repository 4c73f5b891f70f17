"""Taking a decision back. Nothing that may be paid for is thrown away, and nobody else's decision is overwritten.

These records are stored as JSON, so a field that is added needs a default.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.bulk import insert_many
from video_pipeline.errors import PipelineError
from video_pipeline.queue import clearing, demand, job_updates
from video_pipeline.queue.copy_decisions import CopyDecisions
from video_pipeline.queue.history import Event, latest_event_id
from video_pipeline.queue.records import Clip, VideoJob
from video_pipeline.queue.states import COPY_STATES, State
from video_pipeline.queue.turn import ALL_WORK, Queue
from video_pipeline.queue.video_jobs import jobs_of, take_back
from video_pipeline.spending.queued import queued_estimates
from video_pipeline.words import counted

_UNDONE = "a decision was undone"
_STANDING = {
    State.COMPLETE: "Its videos are rendered again for free, and return to the feeds at the next export.",
    State.REJECTED: "It stays rejected.",
}
_job, _clip, _history = tables.video_job.c, tables.clip.c, tables.history.c


@dataclass
class ClipUndo:
    """Make it before the decision, and `seal` it after."""

    clip_id: int
    state_before: State
    note_before: str | None
    reviewer_before: str | None
    decided_at: datetime
    jobs_with_videos: set[int]
    """Another catalog may publish a clip that this one holds for review."""
    last_event_id: int = 0

    @classmethod
    def of(cls, queue: Queue, clip: Clip) -> Self:
        with_videos = {job.id for job in jobs_of(queue, [clip.id]) if job.state != State.AWAITING_CLIP}
        return cls(clip.id, State(clip.state), clip.note, clip.reviewed_by, queue.now, with_videos)

    def seal(self, queue: Queue) -> None:
        queue.save()
        self.last_event_id = latest_event_id(queue.tx)

    def undo(self, queue: Queue) -> str:
        """Returns how things stand now."""
        later = select(_history.actor).where(_history.clip_id == self.clip_id, _history.job_id.is_(None))
        if actor := queue.tx.scalar(later.where(_history.id > self.last_event_id).order_by(_history.id.desc())):
            raise PipelineError(f"{actor} has changed it since")
        if self.state_before not in (State.REVIEW, State.REJECTED, State.COMPLETE):
            raise PipelineError("its clip was not ready for use when it was rejected; look for it under Rejected")
        clip = queue.get(Clip, self.clip_id)
        cancelled = self._cancel_new_take(queue, clip)
        if clip.state == State.COMPLETE:
            take_back(queue, [job for job in jobs_of(queue, [clip.id]) if job.id not in self.jobs_with_videos])
        queue.events.append(Event(clip.id, note=_UNDONE))
        clip.reviewed_by = self.reviewer_before
        if self.state_before == State.COMPLETE:
            # Its template may have come to ask for a check meanwhile.
            queue.move(clip, State.REVIEW)
            clearing.move_on(queue, clip)
        else:
            queue.move(clip, self.state_before, self.note_before)
        return cancelled + _STANDING.get(clip.state, "It waits for review again.")

    def _cancel_new_take(self, queue: Queue, old: Clip) -> str:
        later = ALL_WORK[Clip].where(_clip.request_hash == old.request_hash, _clip.take > old.take)
        takes = queue.select(Clip, later.order_by(_clip.take))
        if not takes:
            return ""
        take = takes[0]
        if take.attempts:
            raise PipelineError(f"take {take.take} has already been ordered, and a purchase cannot be taken back")
        # Once a worker has held it, that worker may still come back for it.
        if (take.state, take.state_since) != (State.READY, self.decided_at):
            raise PipelineError(f"take {take.take} is already on its way")
        for table in (tables.video_job, tables.history):
            queue.tx.execute(table.update().filter_by(clip_id=take.id).values(clip_id=old.id))
        queue.tx.execute(tables.clip.delete().filter_by(id=take.id))
        demand.refresh(queue.tx, [old.id, take.id])
        job_updates.announce_clips(queue.tx, [old.id])
        return f"Take {take.take} is cancelled before it was bought. "


@dataclass
class CopyUndo:
    """Make it before the decision, and `seal` it after."""

    product_id: str
    words_of_cleared_jobs: dict[int, list[str] | None]
    """The flagged words of each job that its copy did not hold up."""
    decisions_before: list[dict[str, Any]]
    queued_before: set[int]
    decisions_after: list[dict[str, Any]] | None = None
    clips_let_through: frozenset[int] = frozenset()

    @classmethod
    def of(cls, queue: Queue, product_id: str) -> Self:
        jobs = _jobs_of_product(queue, product_id)
        words = {job.id: job.flagged_words for job in jobs if job.state not in COPY_STATES}
        return cls(product_id, words, _decisions(queue, product_id), set(queued_estimates(queue.tx, [product_id])))

    def seal(self, queue: Queue) -> None:
        queue.save()
        self.decisions_after = _decisions(queue, self.product_id)
        self.clips_let_through = frozenset(queued_estimates(queue.tx, [self.product_id])) - self.queued_before

    def undo(self, queue: Queue) -> str:
        """Returns how things stand now."""
        if _decisions(queue, self.product_id) != self.decisions_after:
            raise PipelineError("there has been another decision on this product's copy since")
        queue.tx.execute(tables.copy_decision.delete().filter_by(product_id=self.product_id))
        insert_many(queue.tx, tables.copy_decision, self.decisions_before)
        decisions = CopyDecisions(queue.tx, [self.product_id])
        for job in _jobs_of_product(queue, self.product_id):
            if job.id in self.words_of_cleared_jobs:
                # A rejection reaches the videos that stated those words before anyone was asked.
                if job.state == State.REJECTED:
                    job.flagged_words = self.words_of_cleared_jobs[job.id]
                    queue.move(job, State.AWAITING_CLIP, _UNDONE)
                continue
            state, note = decisions.state_for(job.product_id, job.flagged_words, job.copy_finding)
            if state != job.state and (state in COPY_STATES or job.state in COPY_STATES):
                take_back(queue, [job])
                queue.move(job, state, note)
        bought = sum(clip.attempts > 0 for clip in queue.load(Clip, self.clips_let_through))
        kept = f" What was ordered meanwhile is kept: {counted(bought, 'clip')}." if bought else ""
        return f"The copy is as it was before.{kept}"


Undo = ClipUndo | CopyUndo


def _jobs_of_product(queue: Queue, product_id: str) -> list[VideoJob]:
    return queue.select(VideoJob, ALL_WORK[VideoJob].where(_job.product_id == product_id))


def _decisions(queue: Queue, product_id: str) -> list[dict[str, Any]]:
    decided = select(tables.copy_decision).filter_by(product_id=product_id).order_by(tables.copy_decision.c.words)
    return [row._asdict() for row in queue.tx.execute(decided)]
