"""Settling a lost submit on a person's word, where the evidence could not."""

from enum import StrEnum

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.errors import PipelineError
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.providers.contract import Accepted, ErrorClass
from video_pipeline.queue import submits
from video_pipeline.queue.records import Clip
from video_pipeline.queue.states import Outcome, State
from video_pipeline.queue.turn import Queue


class Resolution(StrEnum):
    ADOPT = "adopt"
    NOT_SENT = "not_sent"
    RESEND = "resend"


def resolve(queue: Queue, jobs: JobFilter, resolution: Resolution, remote_id: str | None = None) -> int:
    """Returns how many parked clips with an open attempt were settled."""
    parked = jobs.clips_in(queue, State.NEEDS_ATTENTION)
    clips = [clip for clip in parked if _can_be_resolved(queue, clip, jobs, resolution)]
    if not clips:
        raise PipelineError(
            "none of these jobs is parked with an unsettled submit; `video-pipeline show KEY` says more"
        )
    if resolution == Resolution.ADOPT:
        _adopt(queue, clips, (remote_id or "").strip())
        return 1
    for clip in clips:
        if resolution == Resolution.NOT_SENT:
            submits.never_left(queue, clip, "resolved: it was not sent")
        else:
            submits.abandon(queue, clip, "resolved: send again and accept the cost")
    return len(clips)


def _can_be_resolved(queue: Queue, clip: Clip, jobs: JobFilter, resolution: Resolution) -> bool:
    attempt = queue.attempt(clip) if clip.attempts else None
    if not attempt or attempt.outcome != Outcome.ACCEPTED:
        return bool(attempt and attempt.outcome == Outcome.UNKNOWN)
    if resolution == Resolution.ADOPT:
        # The provider does not know the id, which may be a mistyped one that was adopted before.
        return bool(jobs.keys) and clip.error_class == ErrorClass.POLL_FAILED and not attempt.was_generated
    # Only when named by key or by class may a clip that is known to be paid for be given up.
    return resolution == Resolution.RESEND and bool(jobs.keys or jobs.error_class)


def _adopt(queue: Queue, clips: list[Clip], remote_id: str) -> None:
    if len(clips) > 1:
        raise PipelineError(f"a remote id belongs to one clip, but these jobs have {len(clips)}; name one key")
    if not remote_id:
        raise PipelineError("adopting needs the job's id at the provider")
    clip = clips[0]
    if queue.tx.scalar(select(tables.attempt.c.clip_id).filter_by(provider=clip.last_provider, remote_id=remote_id)):
        raise PipelineError(
            f"`{remote_id}` already belongs to another clip; `video-pipeline show {remote_id}` names it"
        )
    attempt = queue.attempt(clip)
    attempt.remote_id = None
    submits.accept(queue, clip, attempt, Accepted(remote_id), 0, f"resolved: adopted {remote_id}")
