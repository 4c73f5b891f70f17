"""The schema's version, and upgrades."""

from pathlib import Path

from sqlalchemy import inspect, select, text

from video_pipeline.db.database import Database, Transaction
from video_pipeline.db.tables import ledger
from video_pipeline.errors import PipelineError

# Spelled out so that a command which only reads never loads Alembic; a test compares it with the migrations.
HEAD = "0009"
# Not Alembic's default name, which Dagster's storage uses and may share a database with us.
VERSION_TABLE = "video_pipeline_version"
MIGRATIONS = Path(__file__).parent / "migrations"
_STORED_REVISION = text(f"SELECT version_num FROM {VERSION_TABLE}")
_SET_REVISION = text(f"UPDATE {VERSION_TABLE} SET version_num = :revision")
# In place of a revision. Every turn checks that, in every release, so it stops all workers at no further cost.
_MOVED = "moved"


def revision_of(database: Database) -> str | None:
    """None for a database that holds no ledger yet."""
    if database.file and not database.file.exists():
        return None
    with database.read() as tx:
        revision = revision_in(tx)
        if revision == _MOVED:
            raise _has_moved(tx)
    if revision and revision > HEAD:
        raise PipelineError(f"the database at {database} was written by a newer video-pipeline; upgrade this one")
    return revision


def revision_in(tx: Transaction) -> str | None:
    if not inspect(tx.connection).has_table(VERSION_TABLE):
        return None
    revision: str | None = tx.scalar(_STORED_REVISION)
    return revision


def require_unchanged(tx: Transaction) -> None:
    """For a process that has been running for a while, and must not write by rules that no longer hold."""
    revision = tx.scalar(_STORED_REVISION)
    if revision == _MOVED:
        raise _has_moved(tx)
    if revision != HEAD:
        raise PipelineError(
            f"the ledger's schema has changed from {HEAD} to {revision} since this process started; "
            "upgrade video-pipeline here and start it again"
        )


def upgrade(database: Database) -> None:
    database.prepare_file()
    with database.write() as tx:
        upgrade_in(tx)


def upgrade_in(tx: Transaction) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": tx.connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")


def moved_to(database: Database) -> str | None:
    with database.read() as tx:
        return tx.scalar(select(ledger.c.moved_to)) if revision_in(tx) == _MOVED else None


def close_ledger(tx: Transaction, destination: str) -> None:
    tx.execute(ledger.update().values(moved_to=destination))
    tx.execute(_SET_REVISION, {"revision": _MOVED})


def reopen_ledger(tx: Transaction) -> None:
    tx.execute(ledger.update().values(moved_to=None))
    tx.execute(_SET_REVISION, {"revision": HEAD})


def _has_moved(tx: Transaction) -> PipelineError:
    return PipelineError(
        f"this ledger has moved to {tx.scalar(select(ledger.c.moved_to))}; set VIDEO_PIPELINE_DATABASE_URL to that. "
        "If `video-pipeline db copy` did not finish, run it again."
    )
