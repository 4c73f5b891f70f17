"""Errors that a user can act on. Each message names the place, the cause and the next step."""

from collections.abc import Iterable
from difflib import get_close_matches


class PipelineError(Exception):
    """Shown as its message alone, never as a traceback."""


class PlanError(PipelineError):
    """The plan cannot be used as written."""


class StorageError(PipelineError):
    """The object store could not be read or written."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing if no choice is close."""
    close = get_close_matches(word.lower(), list(choices), n=1)
    return f" Did you mean `{close[0]}`?" if close else ""
