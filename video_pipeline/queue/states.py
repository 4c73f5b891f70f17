"""States, and the moves that are legal between them."""

from enum import StrEnum


class State(StrEnum):
    READY = "ready"
    LEASED = "leased"
    SUBMITTING = "submitting"
    ACCEPTED = "accepted"
    DOWNLOADING = "downloading"
    JUDGING = "judging"
    REVIEW = "review"
    CAPTIONING = "captioning"
    COMPLETE = "complete"
    RETRY_WAIT = "retry_wait"
    NEEDS_ATTENTION = "needs_attention"
    REJECTED = "rejected"
    AWAITING_CLIP = "awaiting_clip"
    """Stored for a video job, which meanwhile shows its clip's state."""
    SUPERSEDED = "superseded"
    """Shown for a video job that no current import wants; never stored."""
    BLOCKED = "blocked"
    """Shown for a wanted video job whose product is blocked; never stored."""


# Any state before a later attempt can move to ACCEPTED, because a lost submit's id may turn up late.
CLIP_MOVES = {
    State.READY: {State.LEASED, State.ACCEPTED, State.NEEDS_ATTENTION},
    State.LEASED: {
        State.SUBMITTING,
        State.READY,
        State.ACCEPTED,
        State.RETRY_WAIT,
        State.NEEDS_ATTENTION,
        State.JUDGING,
        State.REVIEW,
    },
    State.SUBMITTING: {State.ACCEPTED, State.READY, State.RETRY_WAIT, State.NEEDS_ATTENTION},
    State.ACCEPTED: {State.DOWNLOADING, State.RETRY_WAIT, State.NEEDS_ATTENTION, State.REJECTED},
    State.DOWNLOADING: {State.JUDGING, State.REVIEW, State.ACCEPTED, State.NEEDS_ATTENTION, State.REJECTED},
    State.JUDGING: {State.REVIEW, State.REJECTED, State.DOWNLOADING, State.NEEDS_ATTENTION},
    State.REVIEW: {State.COMPLETE, State.REJECTED, State.JUDGING, State.DOWNLOADING, State.NEEDS_ATTENTION},
    State.COMPLETE: {State.REJECTED, State.REVIEW, State.JUDGING, State.DOWNLOADING, State.NEEDS_ATTENTION},
    State.RETRY_WAIT: {State.READY, State.ACCEPTED, State.NEEDS_ATTENTION},
    State.NEEDS_ATTENTION: {
        State.READY,
        State.SUBMITTING,
        State.ACCEPTED,
        State.DOWNLOADING,
        State.JUDGING,
        State.REVIEW,
        State.REJECTED,
    },
    State.REJECTED: {State.COMPLETE, State.REVIEW},
}

JOB_MOVES = {
    State.AWAITING_CLIP: {State.CAPTIONING, State.COMPLETE, State.REVIEW, State.REJECTED},
    State.CAPTIONING: {State.COMPLETE, State.NEEDS_ATTENTION, State.AWAITING_CLIP},
    State.COMPLETE: {State.CAPTIONING, State.AWAITING_CLIP},
    State.NEEDS_ATTENTION: {State.CAPTIONING, State.AWAITING_CLIP},
    State.REVIEW: {State.AWAITING_CLIP, State.REJECTED},
    State.REJECTED: {State.AWAITING_CLIP, State.REVIEW},
}

SHOWN_STATES = tuple(state for state in State if state not in (State.AWAITING_CLIP, State.SUPERSEDED))
"""Those that a wanted job can show."""
UNSENT = (State.READY, State.LEASED, State.RETRY_WAIT)
IN_FLIGHT = (State.SUBMITTING, State.ACCEPTED)
"""These take one of the provider's slots."""
AWAITING_PERSON = (State.REVIEW, State.NEEDS_ATTENTION, State.REJECTED)
COPY_STATES = (State.REVIEW, State.REJECTED)
"""A job is itself in one of these only because of its text, and then gives no reason to buy its clip."""


class Cut(StrEnum):
    """What a job's video is for."""

    AD = "ad"
    PAGE = "page"
    """The shop's own pages, which serve every market. It states no price."""


class Outcome(StrEnum):
    """How an attempt stands."""

    SENDING = "sending"
    UNKNOWN = "unknown"
    ACCEPTED = "accepted"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    """Accepted, but the provider made no clip."""
    NOT_ACCEPTED = "not_accepted"
    """Refused, or proved never to have arrived."""
    ABANDONED = "abandoned"
    """Given up for a new attempt, at the risk of paying for both."""
    DUPLICATE = "duplicate"
    """Found to be accepted after a later attempt had been made."""


class ImportStatus(StrEnum):
    ACCEPTED = "accepted"
    HELD = "held"
    REJECTED = "rejected"
    OVERTAKEN = "overtaken"
    """Another import, which read the source later, finished first. Never stored."""


class Role(StrEnum):
    """What an import does now. A catalog has at most one import in each role."""

    STAGED = "staged"
    """Being written, and without effect."""
    ABANDONED = "abandoned"
    """Staged by a process that stopped, and being removed."""
    IN_FORCE = "in_force"
    TRIAL = "trial"
    PREPARED = "prepared"
    """A coming catalog. Like a trial it publishes nothing, but later imports do not end it."""


CURRENT_ROLES = (Role.IN_FORCE, Role.TRIAL, Role.PREPARED)
