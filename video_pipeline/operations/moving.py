"""Moves a ledger from SQLite to Postgres. At no instant can both buy.

The old ledger is closed first, and the copy then appears in one transaction. After a kill, neither works until the
same command has finished the move.
"""

from dataclasses import dataclass

from sqlalchemy import func, select

from video_pipeline.db import schema, tables
from video_pipeline.db.copying import copy_ledger
from video_pipeline.db.database import Database
from video_pipeline.errors import PipelineError
from video_pipeline.pipeline import Pipeline, database_of
from video_pipeline.queue.states import Outcome
from video_pipeline.queue.turn import turn
from video_pipeline.settings import Settings
from video_pipeline.spending.pauses import Pauses
from video_pipeline.words import counted

_MOVING = "moving"
"""The error class of the pause under which the last submits finish. It is not copied."""
_LONGEST_DRAIN_SECONDS = 120
_clip, _attempt = tables.clip.c, tables.attempt.c


@dataclass(frozen=True)
class Moved:
    target: str
    rows: int | None
    """None if an earlier run had copied them."""

    def __str__(self) -> str:
        done = (
            "The ledger is already"
            if self.rows is None
            else f"Copied and checked {counted(self.rows, 'row')}. The ledger is now"
        )
        return (
            f"{done} at {self.target}, and the old one is closed.\n"
            "Set VIDEO_PIPELINE_DATABASE_URL to it, keep the same store, and start the workers again."
        )


def move_ledger(settings: Settings, actor: str, url: str) -> Moved:
    source, target = database_of(settings), _postgres_at(url)
    try:
        _require_movable(source)
        moved_to = schema.moved_to(source)
        if moved_to not in (None, _place_of(target)):
            raise PipelineError(
                f"this ledger has gone to {moved_to}; a second copy would buy every clip again. "
                "Name that database, made anew if it was lost"
            )
        if schema.revision_of(target):
            if not (moved_to and _ledger_id(source) == _ledger_id(target)):
                raise PipelineError(f"the database at {target} holds a ledger already; name an empty one")
            return Moved(_place_of(target), None)
        if not moved_to:
            _close(settings, actor, _place_of(target))
        return Moved(_place_of(target), _copy_or_reopen(source, target))
    finally:
        source.close()
        target.close()


def _postgres_at(url: str) -> Database:
    if not url.startswith("postgres"):
        raise PipelineError("--to must look like postgresql://user:password@host/database")
    return Database(url, setting="--to")


def _require_movable(source: Database) -> None:
    if not source.file:
        raise PipelineError(f"the ledger at {source} is on Postgres already; move it with pg_dump")
    if not source.file.exists():
        raise PipelineError(f"there is no ledger at {source}; check VIDEO_PIPELINE_HOME")


def _close(settings: Settings, actor: str, target: str) -> None:
    """Submits in flight get time to record their outcome, which some providers could not tell us later."""
    with Pipeline.open(settings) as pipeline:
        database, clock = pipeline.database, pipeline.database.clock
        deadline = clock.seconds() + _LONGEST_DRAIN_SECONDS
        while True:
            with turn(database, actor) as queue:
                pauses = Pauses(queue.tx, actor)
                if not any(pause.scope == "everything" for pause in pauses.all):
                    pauses.pause("", "", "`db copy` has begun; if it was stopped, run it again", _MOVING)
                sending = select(func.count()).where(
                    _attempt.clip_id == _clip.id, _clip.due_at > queue.now, _attempt.outcome == Outcome.SENDING
                )
                if not queue.tx.scalar(sending) or clock.seconds() > deadline:
                    queue.tx.execute(tables.pause.delete().filter_by(error_class=_MOVING))
                    schema.close_ledger(queue.tx, target)
                    return
            clock.sleep(0.2)


def _copy_or_reopen(source: Database, target: Database) -> int:
    with target.write() as tx:
        if schema.revision_in(tx):
            raise PipelineError(f"another process has put a ledger at {target} meanwhile; run this again to check it")
        try:
            return copy_ledger(source, tx)
        except PipelineError as error:
            # Nothing has been committed there, so the old ledger can safely go on.
            with source.write() as old:
                schema.reopen_ledger(old)
            raise PipelineError(f"{error}. Nothing was moved, and the old ledger works as before.") from None


def _ledger_id(database: Database) -> str:
    with database.read() as tx:
        return str(tx.scalar(select(tables.ledger.c.id)))


def _place_of(database: Database) -> str:
    """Without the login, so that the same database is known however its URL is written."""
    url = database.url
    return f"postgresql://{url.host or url.query.get('host', '')}:{url.port or 5432}/{url.database}"
