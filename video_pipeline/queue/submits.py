"""The one paid step: its intent, written before the request leaves, and its outcome."""

from decimal import Decimal

from video_pipeline import __version__
from video_pipeline.masking import mask_all
from video_pipeline.plan.model import ProviderOptions
from video_pipeline.providers.contract import Accepted, ErrorClass, Prepared, Refused
from video_pipeline.queue.clearing import forget_footage
from video_pipeline.queue.history import Event
from video_pipeline.queue.lanes import Lane
from video_pipeline.queue.records import Attempt, Clip
from video_pipeline.queue.retries import ACCOUNT_WIDE, COLLECTING_FAILURES, retry_or_park
from video_pipeline.queue.states import Outcome, State
from video_pipeline.queue.turn import Queue


def open_attempt(
    queue: Queue, clip: Clip, lane: Lane, prepared: Prepared, adapter_version: str, usd: Decimal | None
) -> Attempt:
    """`lane` is that of the account which is sent it, at this price."""
    attempt = Attempt(
        clip_id=clip.id,
        number=clip.attempts + 1,
        outcome=Outcome.SENDING,
        catalog=lane.catalog,
        import_id=lane.import_id,
        worker=queue.actor,
        software_version=__version__,
        adapter_version=adapter_version,
        request_hash=clip.request_hash,
        provider=lane.provider,
        account=lane.account,
        model=prepared.order.request.model,
        image_sha256=prepared.order.request.image_sha256,
        parameters=mask_all(dict(prepared.parameters)),
        idempotency_key=prepared.order.idempotency_key,
        marker=prepared.marker,
        started_at=queue.now,
        waiting_since=queue.now,
        estimate_usd=usd,
    )
    queue.add_attempt(clip, attempt)
    queue.move(clip, State.SUBMITTING)
    return attempt


def accept(
    queue: Queue, clip: Clip, attempt: Attempt, accepted: Accepted, poll_in: float, note: str | None = None
) -> None:
    """Record a remote id, whoever holds the lease and however late it comes: it is proof of a charge."""
    if attempt.remote_id is not None:
        if attempt.remote_id != accepted.remote_id:
            second = f"attempt {attempt.number} was also accepted as {accepted.remote_id}, which is not collected"
            queue.events.append(Event(clip.id, note=second))
        return
    attempt.remote_id, attempt.request_id = accepted.remote_id, accepted.request_id or attempt.request_id
    attempt.http_status = accepted.http_status or attempt.http_status
    if attempt.number < clip.attempts:
        attempt.end(Outcome.DUPLICATE, queue.now, ErrorClass.UNKNOWN_SUBMIT, "accepted, but known only too late")
        queue.events.append(Event(clip.id, note=f"attempt {attempt.number} was accepted too, and is a duplicate"))
        return
    attempt.outcome, attempt.waiting_since, attempt.ended_at = Outcome.ACCEPTED, queue.now, None
    clip.forgive(*COLLECTING_FAILURES, ErrorClass.WORKER_DIED)
    queue.move(clip, State.ACCEPTED, note, due_in=poll_in)


def not_accepted(
    queue: Queue, clip: Clip, refused: Refused, options: ProviderOptions, *, falls_back: bool = False
) -> None:
    """The provider refused the submit, or the free work before it failed."""
    if clip.state == State.SUBMITTING:
        attempt = queue.attempt(clip)
        attempt.http_status, attempt.request_id = refused.http_status, refused.request_id
        attempt.end(Outcome.NOT_ACCEPTED, queue.now, refused.error_class, refused.detail)
    if falls_back or refused.error_class in ACCOUNT_WIDE:
        queue.move(clip, State.READY, refused.detail)
    else:
        retry_or_park(queue, clip, State.RETRY_WAIT, refused.error_class, refused.detail, options.poll_seconds)


def never_left(queue: Queue, clip: Clip, note: str) -> None:
    """The attempt is known to have bought nothing, through no fault of the clip's."""
    queue.attempt(clip).end(Outcome.NOT_ACCEPTED, queue.now, None, note)
    queue.move(clip, State.READY, note)


def mark_unknown(queue: Queue, clip: Clip, detail: str) -> None:
    """Nothing is being sent any more, so the time to settle starts now."""
    attempt = queue.attempt(clip)
    attempt.outcome, attempt.waiting_since = Outcome.UNKNOWN, queue.now
    attempt.error_class, attempt.detail = ErrorClass.UNKNOWN_SUBMIT, detail
    queue.move(clip, State.SUBMITTING, detail, ErrorClass.UNKNOWN_SUBMIT, due_in=0)


def abandon(queue: Queue, clip: Clip, note: str) -> None:
    """Give up the open attempt, which stays charged."""
    attempt = queue.attempt(clip)
    attempt.end(Outcome.ABANDONED, queue.now, attempt.error_class or clip.error_class, note)
    buy_anew(queue, clip, note)


def buy_anew(queue: Queue, clip: Clip, note: str) -> None:
    if clip.sha256:
        # The footage that was lost gives way to the new.
        forget_footage(queue, clip)
    queue.move(clip, State.READY, note)
