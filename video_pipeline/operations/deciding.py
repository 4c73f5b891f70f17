"""A verdict on what a person saw. It applies only while that is still so, and says what happened otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import select

from video_pipeline.db import tables
from video_pipeline.db.bulk import among
from video_pipeline.errors import PipelineError
from video_pipeline.operations import reviewing
from video_pipeline.operations.consent import asking_before_buying
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.operations.recent_decisions import Result, remember
from video_pipeline.operations.undoing import ClipUndo, CopyUndo, Undo
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.records import Clip, VideoJob
from video_pipeline.queue.states import COPY_STATES, State
from video_pipeline.queue.takes import add_take
from video_pipeline.queue.turn import ALL_WORK, Queue
from video_pipeline.queue.wanted import IS_WANTED

_job, _clip, _span = tables.video_job.c, tables.clip.c, tables.import_job.c
_REPLACED = "an import has replaced it since the page showed it"


class Verdict(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    NEW_TAKE = "new_take"
    """Rejects the clip, unless it is rejected already, and asks for another."""


@dataclass(frozen=True)
class Seen:
    key: str
    state: State
    """The clip's, or the job's own where its copy was shown."""
    clip_id: int | None = None
    sha256: str | None = None
    """These two name the footage. They are None for copy."""


class _Overtaken(Exception):
    """Says what happened to the item instead."""


def require_files(pipeline: Pipeline, items: Sequence[Seen]) -> None:
    """Nobody can have watched a missing clip. Call it before the turn, which must not wait for the store."""
    with pipeline.database.read() as tx:
        keys = tx.scalars(select(_clip.object_key).where(among(_clip.id, [each.clip_id or 0 for each in items])))
    if not all(key and pipeline.store.exists(key) for key in keys):
        raise PipelineError(
            "a clip whose file is missing cannot be approved; `video-pipeline verify --repair` fetches it again"
        )


def decide(queue: Queue, items: Sequence[Seen], verdict: Verdict, reason: str, agreed: str | None) -> list[Result]:
    product_ids = queue.tx.scalars(select(_job.product_id).where(among(_job.key, [each.key for each in items])))
    with asking_before_buying(queue, product_ids, agreed):
        return [_decide_one(queue, seen, verdict, reason) for seen in items]


def _decide_one(queue: Queue, seen: Seen, verdict: Verdict, reason: str) -> Result:
    found = queue.select(VideoJob, ALL_WORK[VideoJob].where(_job.key == seen.key))
    if not found:
        raise PipelineError("that video is not in this ledger; load the page again")
    [job] = found
    name = _name_of(queue, job)
    try:
        if seen.clip_id:
            undo: Undo = _decide_clip(queue, job, seen, verdict, reason)
        else:
            undo = _decide_copy(queue, job, seen, verdict, reason)
    except _Overtaken as what_happened:
        return Result(f"Not saved for {name}: {what_happened}.", is_done=False)
    undo.seal(queue)
    return remember(queue, seen.key, name, _what_was_done(name, seen, verdict), undo)


def _what_was_done(name: str, seen: Seen, verdict: Verdict) -> str:
    subject = name if seen.clip_id else f"the copy of {name}"
    if verdict == Verdict.APPROVE:
        return f"Approved {subject}."
    if seen.state == State.REJECTED:
        return f"A new take of {name} is queued."
    asked = " A new take is queued." if verdict == Verdict.NEW_TAKE and seen.clip_id else ""
    return f"Rejected {subject}.{asked}"


def _decide_clip(queue: Queue, job: VideoJob, seen: Seen, verdict: Verdict, reason: str) -> ClipUndo:
    shown = ALL_WORK[Clip].where(_clip.id == seen.clip_id, _clip.sha256 == (seen.sha256 or ""))
    if not (found := queue.select(Clip, shown)):
        raise _Overtaken("its footage has changed since the page showed it")
    [clip] = found
    if clip.id != job.clip_id:
        raise _Overtaken(f"{_what_became_of(clip)}, and a new take was asked for")
    is_decided_so = clip.state == {Verdict.APPROVE: State.COMPLETE, Verdict.REJECT: State.REJECTED}.get(verdict)
    if clip.state != seen.state or is_decided_so:
        raise _Overtaken(_what_became_of(clip))
    # A new price replaces the job but not its clip, which is what the person judged.
    current = select(_job.key).where(_job.clip_id == clip.id, _job.state.not_in(COPY_STATES), IS_WANTED)
    keys = queue.tx.scalars(current)
    if not keys and (verdict != Verdict.REJECT or job.state in COPY_STATES):
        raise _Overtaken(_REPLACED)
    undo, jobs = ClipUndo.of(queue, clip), JobFilter(keys or [job.key])
    if verdict == Verdict.APPROVE:
        reviewing.approve(queue, jobs)
    elif clip.state == State.REJECTED:
        add_take(queue, clip)
    else:
        reviewing.reject(queue, jobs, reason, new_take=verdict == Verdict.NEW_TAKE)
    return undo


def _decide_copy(queue: Queue, job: VideoJob, seen: Seen, verdict: Verdict, reason: str) -> CopyUndo:
    is_decided_so = job.state == State.REJECTED and verdict != Verdict.APPROVE
    if job.state != seen.state or job.state not in COPY_STATES or is_decided_so:
        raise _Overtaken(_what_became_of_copy(queue, job))
    same_text = JobFilter(skus=[job.product_id], catalog=job.catalog).select(_job.key)
    keys = queue.tx.scalars(same_text.where(_job.state == job.state, _job.copy_finding == job.copy_finding))
    if job.key not in keys:
        raise _Overtaken(_REPLACED)
    undo = CopyUndo.of(queue, job.product_id)
    if verdict == Verdict.APPROVE:
        reviewing.approve(queue, JobFilter(keys))
    else:
        reviewing.reject(queue, JobFilter(keys), reason)
    return undo


def _what_became_of(clip: Clip) -> str:
    if clip.state == State.REJECTED:
        return f"{clip.reviewed_by or 'the likeness check'} has already rejected it (“{clip.note}”)"
    if clip.state == State.COMPLETE and clip.reviewed_by:
        return f"{clip.reviewed_by} has already approved it"
    return "it waits for review again" if clip.state == State.REVIEW else "it no longer waits for review"


def _what_became_of_copy(queue: Queue, job: VideoJob) -> str:
    decision = tables.copy_decision.c
    decided = select(decision.decided_by, decision.rejection).where(decision.product_id == job.product_id)
    decided = decided.where(among(decision.words, job.flagged_words or ()))
    if job.state == State.REVIEW:
        return "it waits for review again"
    if not (found := queue.tx.execute(decided.order_by(decision.rejection.is_(None))).first()):
        return "it no longer waits for review"
    verdict = f"rejected it (“{found.rejection}”)" if found.rejection else "approved it"
    return f"{found.decided_by or 'someone'} has already {verdict}"


def _name_of(queue: Queue, job: VideoJob) -> str:
    snapshot = tables.snapshot.c
    names = select(snapshot.product["name"].as_string()).where(snapshot.hash == _span.snapshot_hash)
    return str(queue.tx.scalar(names.where(_span.job_id == job.id).order_by(_span.since_import_id.desc())))
