"""The next step for a job that waits for a person. Each interface words the remedies in its own terms."""

import re
from enum import Enum
from shlex import quote
from typing import NamedTuple

from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue.states import State


class Remedy(Enum):
    """Something that a person can do. The value is its command."""

    RETRY = "retry {key}"
    ADOPT = "resolve {key} --adopt REMOTE_ID"
    NOT_SENT = "resolve {key} --not-sent"
    RESEND = "resolve {key} --resend"
    CONFIRM = "confirm --catalog {catalog}"
    RESUME = "resume --catalog {catalog}"
    UNBLOCK = "unblock {product_id}"
    APPROVE = "approve {key}"
    REJECT = "reject {key} --reason TEXT"
    NEW_TAKE = "reject {key} --reason TEXT --new-take"


class Advice(NamedTuple):
    first: str | None
    """What to know, or to do outside this program, before choosing."""
    choices: dict[Remedy, str]
    """Each remedy, and what it is for."""


_RUN_CONFIRM = re.compile(r"run `video-pipeline confirm[^`]*`")
_RETRY = Advice(None, {Remedy.RETRY: "To try again"})
_SEND_UNCHANGED = {Remedy.RETRY: "To send it unchanged"}
_COLLECT = Advice(
    "The clip is paid for.",
    {Remedy.RETRY: "To collect it again, free of charge", Remedy.RESEND: "If it is gone for good, to buy it again"},
)
_ADVICE: dict[str, Advice] = {
    ErrorClass.UNKNOWN_SUBMIT: Advice(
        "The provider may have billed this submit. Look for it in the provider's console.",
        {
            Remedy.ADOPT: "If it is there",
            Remedy.NOT_SENT: "If it is not",
            Remedy.RESEND: "To send it again, and risk paying twice",
        },
    ),
    ErrorClass.REBUY_HELD: Advice(
        "If the change was a slip, undo it and import again.", {Remedy.CONFIRM: "To buy the held clips"}
    ),
    ErrorClass.AWAITS_RENEWAL: Advice("Import the catalog, which orders the new take by today's plan.", {}),
    ErrorClass.RUN_TERMINATED: Advice(None, {Remedy.RESUME: "To let it go on"}),
    ErrorClass.MODERATED: Advice("Change the prompt or the picture, and import again.", _SEND_UNCHANGED),
    ErrorClass.INVALID_REQUEST: Advice("Correct the template, and import again.", _SEND_UNCHANGED),
    ErrorClass.GENERATION_FAILED: Advice(None, {Remedy.RETRY: "To buy another try"}),
    ErrorClass.STORAGE_FAILED: Advice("Free some space, or mend the store.", {Remedy.RETRY: "Then"}),
    ErrorClass.POLL_FAILED: _COLLECT,
    ErrorClass.NO_OUTPUT: _COLLECT,
    ErrorClass.OUTPUT_EXPIRED: _COLLECT,
    ErrorClass.DOWNLOAD_FAILED: _COLLECT,
    ErrorClass.CORRUPT_OUTPUT: _COLLECT,
    ErrorClass.TIMED_OUT: _COLLECT,
    ErrorClass.JUDGING_FAILED: Advice("The clip is paid for.", {Remedy.RETRY: "To judge it again, free of charge"}),
    State.BLOCKED: Advice(None, {Remedy.UNBLOCK: "To publish it again"}),
    State.REVIEW: Advice(None, {Remedy.APPROVE: "To publish it", Remedy.REJECT: "To keep it out"}),
    State.REJECTED: Advice(None, {Remedy.NEW_TAKE: "To buy another take"}),
}


def advice_for(state: str, error_class: str | None) -> Advice | None:
    return _ADVICE.get(error_class or "", _RETRY) if state == State.NEEDS_ATTENTION else _ADVICE.get(state)


def confirming_by(action: str, reason: str) -> str:
    """A hold's finding is stored with the terminal's command. This names another way, such as "press Confirm"."""
    return _RUN_CONFIRM.sub(action, reason)


def next_step(key: str, catalog: str, product_id: str, state: str, error_class: str | None) -> str | None:
    """The advice as commands for a terminal."""
    advice = advice_for(state, error_class)
    if not advice:
        return None
    names = {"key": key, "catalog": catalog, "product_id": quote(product_id)}
    commands = [
        f"{purpose}: video-pipeline {remedy.value.format(**names)}" for remedy, purpose in advice.choices.items()
    ]
    return "\n".join(filter(None, (advice.first, *commands)))
