"""A catalog's exports take turns, so an older view never overwrites a newer one. Workers are not held up."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import text

from video_pipeline.db.database import Database

# The timeout frees the lock of a frozen host, whose export then fails at its next check.
_TAKE_TURN = text(
    "SELECT set_config('idle_in_transaction_session_timeout', '10min', true)"
    " FROM pg_advisory_xact_lock(hashtext('video-pipeline export'), hashtext(:catalog))"
)


@contextmanager
def export_turn(database: Database, catalog: str) -> Iterator[Callable[[], None]]:
    """Waits for the turn, which ends with the process at the latest. Yields a check that raises if it was lost."""
    if database.file:
        with Path(f"{database.file}-export-{catalog}.lock").open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield lambda: None
    else:
        with database.read() as tx:
            tx.execute(_TAKE_TURN, {"catalog": catalog})
            yield lambda: tx.scalar(text("SELECT 1"))
