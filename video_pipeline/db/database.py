"""Connections and transactions.

Writers take turns: SQLite has one write lock, and on Postgres we take an advisory one. Budgets and slots need that
anyway, workers batch their writes so that turns are few, and it leaves one set of rules for both databases.
"""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from sqlalchemy import URL, Connection, Engine, StaticPool, Table, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError

from video_pipeline.clock import Clock
from video_pipeline.errors import PipelineError
from video_pipeline.hashing import canonical_json
from video_pipeline.masking import mask, masked_detail

# Long enough to wait out another process's upgrade of a large ledger.
_BUSY_SECONDS = 600
# SQLite keeps no queue of waiting writers, so each one asks again this often.
_ASK_AGAIN_MILLISECONDS = 3

# Compiling a query can take Postgres longer than running it.
_BEGIN_READING = "SELECT now(), set_config('jit', 'off', true)"
_TAKE_TURN = text(
    "SELECT clock_timestamp(), set_config('idle_in_transaction_session_timeout', :patience, true)"
    " FROM pg_advisory_xact_lock(hashtext('video-pipeline'))"
)


class DatabaseUnavailable(PipelineError):
    """The database could not be reached or written; the same work may succeed later."""


@dataclass(frozen=True, slots=True)
class Transaction:
    connection: Connection
    now: datetime
    """The one time that deadlines, days and months are counted by."""

    def execute(self, statement: Any, parameters: Any = None) -> Any:
        return self.connection.execute(statement, parameters)

    def scalar(self, statement: Any, parameters: Any = None) -> Any:
        return self.connection.scalar(statement, parameters)

    def scalars(self, statement: Any, parameters: Any = None) -> list[Any]:
        return list(self.connection.scalars(statement, parameters))


class Database:
    def __init__(self, url: str, clock: Clock | None = None, *, setting: str = "VIDEO_PIPELINE_DATABASE_URL") -> None:
        self.url = _parse(url, setting)
        self.clock = clock or Clock()
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self._engine = _sqlite_engine(self.url) if self.is_sqlite else _postgres_engine(self.url)

    def __str__(self) -> str:
        return str(self.file or mask(self.url.render_as_string()))

    @property
    def file(self) -> Path | None:
        return Path(self.url.database) if self.is_sqlite and self.url.database else None

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One consistent view, which blocks nobody."""
        with self.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
                now = datetime.now(UTC)
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
                now = connection.exec_driver_sql(_BEGIN_READING).scalar_one().astimezone(UTC)
            yield Transaction(connection, self.clock.now(now))

    @contextmanager
    def write(self, patience_seconds: float = _BUSY_SECONDS) -> Iterator[Transaction]:
        """Our turn to write. Postgres ends it after `patience_seconds` of silence, so a frozen host blocks nobody."""
        with self.connect() as connection:
            if self.is_sqlite:
                _lock_sqlite(connection)
                now = datetime.now(UTC)
            else:
                patience = {"patience": str(round(patience_seconds * 1000))}
                now = connection.scalar(_TAKE_TURN, patience).astimezone(UTC)
            yield Transaction(connection, self.clock.now(now))
            connection.commit()

    def let_others_write(self) -> None:
        """Between two turns of a long job. Postgres serves its waiting writers in order anyway."""
        if self.is_sqlite:
            time.sleep(3 * _ASK_AGAIN_MILLISECONDS / 1000)

    def analyze(self, *tables: Table) -> None:
        """After many new rows, which would mislead Postgres's planner. It keeps no writer waiting."""
        if not self.is_sqlite:
            with self.connect() as connection:
                connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {', '.join(map(_with_indexed_columns, tables))}")
                connection.commit()

    def prepare_file(self) -> None:
        """Create SQLite's file, in the mode that lets readers work beside a writer."""
        if not self.file or self.file.exists():
            return
        # Made aside and linked in: two processes that switch one file's mode at once can lock each other out.
        draft = self.file.with_name(f"{self.file.name}.{uuid4().hex}")
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(draft)) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
            with suppress(FileExistsError):
                self.file.hardlink_to(draft)
            draft.unlink()
        except (OSError, sqlite3.Error) as error:
            raise DatabaseUnavailable(f"could not create {self.file}: {error}. Check VIDEO_PIPELINE_HOME.") from None

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            unreadable = getattr(error.orig, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
            if unreadable or error.connection_invalidated or isinstance(error, OperationalError | InterfaceError):
                raise DatabaseUnavailable(f"the database at {self} failed: {masked_detail(error.orig)}") from error
            raise


def _with_indexed_columns(table: Table) -> str:
    """The only ones whose statistics decide a plan here."""
    names = {column.name for index in table.indexes for column in index.columns} or table.primary_key.columns.keys()
    return f"{table.name} ({', '.join(sorted(names))})"


def _lock_sqlite(connection: Connection) -> None:
    """SQLite's own wait sleeps ever longer, and would sleep through the gaps between an import's turns."""
    deadline = time.monotonic() + _BUSY_SECONDS
    driver: Any = connection.connection.driver_connection
    driver.execute(f"PRAGMA busy_timeout = {_ASK_AGAIN_MILLISECONDS}")
    try:
        while not driver.in_transaction:
            try:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            except OperationalError as error:
                if "BUSY" not in getattr(error.orig, "sqlite_errorname", "") or time.monotonic() > deadline:
                    raise
    finally:
        driver.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")


def _parse(url: str, setting: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    match parsed and parsed.drivername.partition("+")[0]:
        case "sqlite" if parsed:
            return parsed.set(drivername="sqlite")
        case "postgres" | "postgresql" if parsed:
            return parsed.set(drivername="postgresql+psycopg")
    raise PipelineError(f"{setting} must look like postgresql://user:password@host/database")


_COMMON: dict[str, Any] = {"json_serializer": canonical_json, "json_deserializer": json.loads, "hide_parameters": True}


def _sqlite_engine(url: URL) -> Engine:
    arguments = {"timeout": _BUSY_SECONDS, "isolation_level": None, "check_same_thread": False}
    engine = create_engine(url, connect_args=arguments, poolclass=None if url.database else StaticPool, **_COMMON)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # A full sync, because an attempt must outlive a power cut that its request outlived.
        for pragma in ("synchronous = FULL", "foreign_keys = ON", "cache_size = -65536"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: URL) -> Engine:
    defaults = {"connect_timeout": "10", "keepalives_idle": "30", "application_name": "video-pipeline"}
    return create_engine(url.update_query_dict(defaults | dict(url.query)), pool_pre_ping=True, **_COMMON)
