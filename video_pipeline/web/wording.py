"""The queue's terms in a marketer's words."""

import re
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from video_pipeline.money import dollars, to_the_cent
from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.deliveries import DeliveryState
from video_pipeline.queue.shown_prices import SEPARATOR
from video_pipeline.queue.states import State
from video_pipeline.reports.advice import confirming_by
from video_pipeline.reports.backlog import View
from video_pipeline.reports.stages import Stage

STAGES = {
    Stage.FINISHED: "Finished",
    Stage.IN_PROGRESS: "In progress",
    Stage.REVIEW: "To review",
    Stage.PARKED: "Parked",
    Stage.REJECTED: "Rejected",
    Stage.BLOCKED: "Blocked",
}
VIEWS = {
    View.CLIPS: "Clips",
    View.COPY: "Copy",
    View.TAKES: "New takes",
    View.PARKED: "Parked",
    View.REJECTED: "Rejected",
}
PLATFORMS = {"google": "Google", "meta": "Meta", "tiktok": "TikTok"}
DELIVERIES = {
    DeliveryState.WAITING: "Waiting to be uploaded",
    DeliveryState.SENDING: "Being uploaded",
    DeliveryState.PROCESSING: "Being processed by Shopify",
    DeliveryState.SHOWN: "On the product page",
    DeliveryState.REMOVING: "Being taken off",
    DeliveryState.REMOVED: "Taken off",
    DeliveryState.ABANDONED: "Left in a shop that cannot be reached",
}
_STATES: dict[str, str] = {
    State.READY: "Queued",
    State.LEASED: "Being ordered",
    State.SUBMITTING: "Being ordered",
    State.ACCEPTED: "Being generated",
    State.DOWNLOADING: "Being collected",
    State.JUDGING: "Being compared with the picture",
    State.RETRY_WAIT: "About to be tried again",
    State.REVIEW: "To review",
    State.CAPTIONING: "Being rendered",
    State.COMPLETE: "Finished",
    State.NEEDS_ATTENTION: "Parked",
    State.AWAITING_CLIP: "Waiting for its clip",
    State.SUPERSEDED: "Replaced",
}


class Trouble(NamedTuple):
    text: str
    retry: str | None = "Try again"
    """The label of the button that retries it, where that can help."""
    is_paid_for: bool = False


_UNCOLLECTED = Trouble("The clip is paid for, but could not be collected", "Collect again", is_paid_for=True)
_TROUBLES: dict[str, Trouble] = {
    ErrorClass.BAD_KEY: Trouble("The provider refuses our key, which an engineer has to replace"),
    ErrorClass.NO_CREDIT: Trouble("The provider's account has no credit left; top it up"),
    ErrorClass.RATE_LIMITED: Trouble("The provider asked us to slow down"),
    ErrorClass.OUTAGE: Trouble("The provider does not answer"),
    ErrorClass.NO_WEIGHTS: Trouble("The likeness check lacks its model, which an engineer has to provide"),
    ErrorClass.INVALID_REQUEST: Trouble("The provider refused the request; its template may need correcting"),
    ErrorClass.MODERATED: Trouble(
        "The provider's moderation refused the prompt or the picture, which may need changing"
    ),
    ErrorClass.GENERATION_FAILED: Trouble("The provider failed to make the clip"),
    ErrorClass.POLL_FAILED: _UNCOLLECTED,
    ErrorClass.NO_OUTPUT: _UNCOLLECTED,
    ErrorClass.OUTPUT_EXPIRED: _UNCOLLECTED,
    ErrorClass.DOWNLOAD_FAILED: _UNCOLLECTED,
    ErrorClass.CORRUPT_OUTPUT: _UNCOLLECTED,
    ErrorClass.TIMED_OUT: _UNCOLLECTED,
    ErrorClass.STORAGE_FAILED: Trouble("The clip could not be stored; an engineer has to mend the store first"),
    ErrorClass.JUDGING_FAILED: Trouble("The clip could not be compared with its picture", "Check again"),
    ErrorClass.UNKNOWN_SUBMIT: Trouble("The provider may have taken the order; look for it in its console", None),
    ErrorClass.REBUY_HELD: Trouble("It would be bought again, and waits for a confirmation on the overview", None),
    ErrorClass.AWAITS_RENEWAL: Trouble("Its new take is ordered by the next import, with the current prompt", None),
    ErrorClass.RUN_TERMINATED: Trouble("Someone stopped the run that was to buy it", "Go on"),
    ErrorClass.CAPTION_FAILED: Trouble("The ad could not be rendered from its clip", "Render again"),
}


def trouble(error_class: str) -> Trouble:
    return _TROUBLES.get(error_class, Trouble("Something went wrong on our side"))


def state(name: str) -> str:
    return _STATES.get(name, name.capitalize())


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")


def without_digests(finding: str) -> str:
    """A finding on copy names its text by a digest, which tells a reader nothing."""
    return re.sub(r" \(text [0-9a-f]{8}\)", "", finding)


def finding(reason: str) -> str:
    return sentence(confirming_by("press Confirm", reason))


def person(actor: str | None) -> str:
    return (actor or "someone").removesuffix(" (review page)")


def money(usd: Decimal | None) -> str:
    return dollars(usd and to_the_cent(usd))


def moment(at: datetime) -> str:
    return f"{at.day} {at:%b %Y, %H:%M} UTC"


def prices(shown_price: str | None) -> list[str]:
    """What a video states about the price, the amount to pay first."""
    parts = (shown_price or "").split(SEPARATOR)
    return [part for part in parts if any(map(str.isdigit, part))]
