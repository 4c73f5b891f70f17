"""The catalogs that a ledger knows, and each one's imports by role."""

from typing import Any

from sqlalchemy import ColumnElement, Row, or_, select

from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.errors import PipelineError, did_you_mean
from video_pipeline.plan.loading import from_stored_form
from video_pipeline.plan.model import Plan
from video_pipeline.queue.states import CURRENT_ROLES, ImportStatus, Role

ImportRow = Row[Any]
"""A row of `catalog_import`."""

_imports = tables.catalog_import.c
IS_CURRENT = _imports.role.in_(CURRENT_ROLES)
IS_FINISHED = or_(_imports.role.is_(None), IS_CURRENT)
"""An import that is not, or no longer, being written."""


def import_in(tx: Transaction, catalog: str, role: Role) -> ImportRow | None:
    return _latest(tx, catalog, _imports.role == role)


def latest_import(tx: Transaction, catalog: str, *, is_trial: bool = False) -> ImportRow | None:
    return _latest(tx, catalog, IS_FINISHED, _imports.is_trial == is_trial)


def latest_reading(tx: Transaction, catalog: str) -> ImportRow | None:
    """Unlike `latest_import`, it passes over an older file that `renew` has imported again."""
    real = select(tables.catalog_import).where(_imports.catalog == catalog, IS_FINISHED, ~_imports.is_trial)
    # A reading from the future means that the clock was set back.
    real = real.order_by(_imports.read_at > tx.now, _imports.read_at.desc(), _imports.id.desc())
    row: ImportRow | None = tx.execute(real.limit(1)).first()
    return row


def latest_whole_reading(tx: Transaction, catalog: str) -> ImportRow | None:
    """The import in force, or a held one that came after it."""
    return _latest(tx, catalog, IS_FINISHED, ~_imports.is_trial, _imports.status != ImportStatus.REJECTED)


def held_import(tx: Transaction, catalog: str) -> ImportRow | None:
    latest = latest_whole_reading(tx, catalog)
    return latest if latest and latest.status == ImportStatus.HELD else None


def plan_of(record: ImportRow) -> Plan:
    return from_stored_form(record.plan, record.plan_file)


def newest_current_ids(tx: Transaction, catalog: str | None = None) -> dict[str, int]:
    """By catalog, the highest id of its current imports. `wanted_by` that id are all its wanted rows."""
    current = select(_imports.catalog, _imports.id).where(IS_CURRENT).order_by(_imports.id)
    return dict(tx.execute(current.filter_by(catalog=catalog) if catalog else current).all())


def catalogs_in_force(tx: Transaction) -> list[str]:
    return sorted(tx.scalars(select(_imports.catalog).filter_by(role=Role.IN_FORCE)))


def has_imports(tx: Transaction) -> bool:
    return tx.scalar(select(_imports.id).limit(1)) is not None


def require_catalog(tx: Transaction, catalog: str | None) -> None:
    """A misspelt name would otherwise match nothing, and pass for an empty catalog."""
    if catalog and catalog not in (known := newest_current_ids(tx)):
        raise PipelineError(f"no catalog named `{catalog}` has been imported.{did_you_mean(catalog, known)}")


def _latest(tx: Transaction, catalog: str, *conditions: ColumnElement[bool]) -> ImportRow | None:
    imports = select(tables.catalog_import).where(_imports.catalog == catalog, *conditions)
    row: ImportRow | None = tx.execute(imports.order_by(_imports.id.desc()).limit(1)).first()
    return row
