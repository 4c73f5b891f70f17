"""Locks for long jobs of which one may run at a time. They do not hold up the ledger's writers."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import text

from video_pipeline.db.database import Database

# The timeout frees the lock of a frozen host, whose job then fails at its next check.
_LOCK = (
    "SELECT set_config('idle_in_transaction_session_timeout', :patience, true)"
    " FROM pg_advisory_xact_lock{mode}(hashtext(:job), hashtext(:subject))"
)
_Check = Callable[[], None]
"""Raises if the lock was lost."""


def catalog_lock(database: Database, job: str, catalog: str) -> AbstractContextManager[_Check]:
    """Waits for the lock, which ends with the process at the latest."""
    return _lock(database, job, catalog, shared=False, patience="10min")


def objects_lock(database: Database, *, shared: bool) -> AbstractContextManager[_Check]:
    """Imports share it, and `prune` takes it alone. An import may wait for hours for its shop and its pictures."""
    return _lock(database, "objects", "all", shared=shared, patience="12h")


@contextmanager
def _lock(database: Database, job: str, subject: str, *, shared: bool, patience: str) -> Iterator[_Check]:
    if database.file:
        with Path(f"{database.file}-{job}-{subject}.lock").open("a") as file:
            fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
            yield lambda: None
    else:
        # Not through `read`, whose snapshot would keep Postgres from clearing away old rows meanwhile.
        with database.connect() as connection:
            names = {"job": f"video-pipeline {job}", "subject": subject, "patience": patience}
            connection.execute(text(_LOCK.format(mode="_shared" if shared else "")), names)
            yield lambda: connection.scalar(text("SELECT 1"))
