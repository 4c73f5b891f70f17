"""The schema's version, and upgrades."""

from pathlib import Path

from sqlalchemy import inspect, text

from video_pipeline.db.database import Database, Transaction
from video_pipeline.db.tables import deliveries  # noqa: F401 - registers its tables
from video_pipeline.errors import PipelineError

# Spelled out so that a command which only reads never loads Alembic; a test compares it with the migrations.
HEAD = "0008"
# Not Alembic's default name, which Dagster's storage uses and may share a database with us.
VERSION_TABLE = "video_pipeline_version"
MIGRATIONS = Path(__file__).parent / "migrations"
_STORED_REVISION = text(f"SELECT version_num FROM {VERSION_TABLE}")


def revision_of(database: Database) -> str | None:
    """None for a database that holds no ledger yet."""
    if database.file and not database.file.exists():
        return None
    with database.read() as tx:
        revision = _revision(tx)
    if revision and revision > HEAD:
        raise PipelineError(f"the database at {database} was written by a newer video-pipeline; upgrade this one")
    return revision


def require_unchanged(tx: Transaction) -> None:
    """For a process that has been running for a while, and must not write by rules that no longer hold."""
    if (revision := tx.scalar(_STORED_REVISION)) != HEAD:
        raise PipelineError(
            f"the ledger's schema has changed from {HEAD} to {revision} since this process started; "
            "upgrade video-pipeline here and start it again"
        )


def upgrade(database: Database) -> None:
    from alembic import command
    from alembic.config import Config

    database.prepare_file()
    with database.write() as tx:
        config = Config(attributes={"connection": tx.connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def _revision(tx: Transaction) -> str | None:
    if not inspect(tx.connection).has_table(VERSION_TABLE):
        return None
    revision: str | None = tx.scalar(_STORED_REVISION)
    return revision
