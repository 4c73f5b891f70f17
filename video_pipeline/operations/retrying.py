"""Giving parked jobs one more try."""

from dataclasses import dataclass
from datetime import datetime

from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.providers.contract import ErrorClass, Recovery
from video_pipeline.providers.registry import provider_class, why_unavailable
from video_pipeline.queue import clearing, submits
from video_pipeline.queue.records import Clip
from video_pipeline.queue.retries import RETRIES
from video_pipeline.queue.states import Outcome, State
from video_pipeline.queue.turn import Queue
from video_pipeline.queue.video_jobs import take_back
from video_pipeline.spending.holds import Purchase
from video_pipeline.spending.pauses import Pauses
from video_pipeline.words import counted


@dataclass(frozen=True)
class Retried:
    clips: int
    captions: int
    left_alone: int
    """Parked clips that need `resolve` or `confirm` instead."""
    bought_again: Purchase
    """Those of the clips whose failed attempt was billed."""
    not_bought_again: Purchase
    """Such clips that stay parked, because the caller would not pay again."""

    def __str__(self) -> str:
        captions = f" and the captions of {counted(self.captions, 'job')}" if self.captions else ""
        sentences = [f"Retrying {counted(self.clips, 'clip')}{captions}."]
        if self.bought_again.clips:
            sentences.append(f"Bought again, after a failed attempt that was billed: {self.bought_again}.")
        if self.left_alone:
            sentences.append(f"Left alone, as they need `resolve` or `confirm`: {counted(self.left_alone, 'clip')}.")
        return " ".join(sentences)


def retry(queue: Queue, jobs: JobFilter, parked_before: datetime | None = None, *, pay_again: bool = True) -> Retried:
    """A clip that its provider has made is collected again. One that failed is sent again."""
    parked = jobs.clips_in(queue, State.NEEDS_ATTENTION, only_wanted=True)
    parked = [clip for clip in parked if clip.state_since <= (parked_before or queue.now)]
    retriable = [clip for clip in parked if _can_be_retried(clip)]
    billed = {clip.id: clip.estimate_usd for clip in retriable if _would_be_paid_again(queue, clip)}
    clips = [clip for clip in retriable if pay_again or clip.id not in billed]
    if any(clip.error_class == ErrorClass.STORAGE_FAILED for clip in clips):
        Pauses(queue.tx, queue.actor).store_mended()
    for clip in clips:
        _retry_clip(queue, clip)
    uncaptioned = jobs.jobs_in(queue, State.NEEDS_ATTENTION)
    take_back(queue, uncaptioned, State.CAPTIONING)
    purchase = Purchase.of(billed.values())
    return Retried(
        clips=len(clips),
        captions=len(uncaptioned),
        left_alone=len(parked) - len(retriable),
        bought_again=purchase if pay_again else Purchase(),
        not_bought_again=Purchase() if pay_again else purchase,
    )


def _would_be_paid_again(queue: Queue, clip: Clip) -> bool:
    attempts = [queue.attempt(clip, number) for number in range(1, clip.attempts + 1)]
    is_at_provider = attempts and attempts[-1].outcome in (Outcome.UNKNOWN, Outcome.ACCEPTED)
    if clip.estimate_usd == 0 or clip.object_key or is_at_provider:
        return False
    return bool(clip.sha256) or any(attempt.charge.clips for attempt in attempts)


def _can_be_retried(clip: Clip) -> bool:
    if clip.error_class == ErrorClass.UNKNOWN_SUBMIT:
        # Reading the list again buys nothing, whereas a provider may have forgotten an idempotency key by now.
        return (
            not why_unavailable(clip.last_provider) and provider_class(clip.last_provider).recovery == Recovery.JOB_LIST
        )
    return clip.error_class not in (ErrorClass.REBUY_HELD, ErrorClass.AWAITS_RENEWAL)


def _retry_clip(queue: Queue, clip: Clip) -> None:
    attempt = queue.attempt(clip) if clip.attempts else None
    if clip.object_key:
        clip.failures = None
        clearing.move_on(queue, clip, "retried")
    elif attempt and attempt.outcome == Outcome.UNKNOWN:
        queue.move(clip, State.SUBMITTING, "retried: looking for it again", ErrorClass.UNKNOWN_SUBMIT, due_in=0)
    elif attempt and attempt.outcome == Outcome.ACCEPTED:
        attempt.waiting_since = queue.now
        queue.move(clip, State.DOWNLOADING if attempt.was_generated else State.ACCEPTED, "retried", due_in=0)
    else:
        # Counts as the last automatic retry too, so that "once" means once.
        clip.failures = {**(clip.failures or {}), ErrorClass.GENERATION_FAILED: RETRIES[ErrorClass.GENERATION_FAILED]}
        submits.buy_anew(queue, clip, "retried")
