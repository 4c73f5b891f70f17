"""Which rows an import wants, as SQL conditions on the tables that have `wanted_from` and `wanted_until`."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, Table, and_, false, func, or_, select, true

from video_pipeline.db import tables
from video_pipeline.db.bulk import unindexed
from video_pipeline.db.database import Transaction
from video_pipeline.queue.states import CURRENT_ROLES, Role, State

_imports = tables.catalog_import.alias("wanting")
_job, _span = tables.video_job.c, tables.import_job.c


def wanted_by(table: Table, catalog: Any, import_id: Any) -> ColumnElement[bool]:
    """For a trial's id, this takes in all that the import in force wants."""
    return and_(table.c.catalog == catalog, table.c.wanted_from <= import_id, table.c.wanted_until > import_id)


def is_wanted(table: Table, *roles: Role) -> ColumnElement[bool]:
    """By any current import of its catalog, unless `roles` names one. It checks rows that were found otherwise."""
    wanting = select(_imports.c.id).where(
        _imports.c.role.in_(roles or CURRENT_ROLES),
        _imports.c.catalog == unindexed(table.c.catalog),
        _imports.c.id >= table.c.wanted_from,
        _imports.c.id < table.c.wanted_until,
        # A preparation outlasts later imports, and must not go on wanting what those have ended.
        or_(_imports.c.role != Role.PREPARED, table.c.wanted_until == tables.NO_END),
    )
    return wanting.exists()


IS_WANTED = is_wanted(tables.video_job)
IS_ACTIVE = IS_WANTED & ~_job.is_blocked
"""A job that is to be made and published."""


def active_in(catalog: str, import_id: int, *states: State) -> ColumnElement[bool]:
    """The active jobs that are themselves in these states, found by their index."""
    return and_(wanted_by(tables.video_job, catalog, import_id), _job.is_blocked == false(), _job.state.in_(states))


def any_active_in(import_ids: Mapping[str, int], *states: State) -> ColumnElement[bool]:
    """`active_in` for several catalogs, each with its import's id."""
    return or_(false(), *(active_in(catalog, import_id, *states) for catalog, import_id in import_ids.items()))


def is_active_in(import_ids: Mapping[str, int]) -> ColumnElement[bool]:
    """As `IS_ACTIVE` for these catalogs, and quicker over many rows."""
    of_each = (
        and_(unindexed(_job.catalog) == catalog, _job.wanted_from <= import_id, _job.wanted_until > import_id)
        for catalog, import_id in import_ids.items()
    )
    return or_(false(), *of_each) & ~_job.is_blocked


def count_blocked(tx: Transaction, catalog: str, import_id: int) -> int:
    blocked = select(func.count()).where(wanted_by(tables.video_job, catalog, import_id), _job.is_blocked == true())
    return int(tx.scalar(blocked))


IS_TRIALS_SPAN = _span.since_import_id.in_(select(_imports.c.id).where(_imports.c.is_trial))
"""A preparation counts as a trial here."""
IS_PUBLISHING_SPAN = ~IS_TRIALS_SPAN & ~_span.is_prepared
HAS_LASTING_SPAN = (
    select(_span.job_id)
    .where(_span.job_id == _job.id, _span.until_import_id.is_(None), _span.is_prepared | ~IS_TRIALS_SPAN)
    .exists()
)
"""A job that stays wanted until some import says otherwise: one in force, or one that is prepared."""


def span_covers(import_id: int) -> ColumnElement[bool]:
    """The one `import_job` row by which this import, which is no trial, wants a job."""
    goes_on = or_(_span.until_import_id.is_(None), _span.until_import_id > import_id)
    return and_(_span.since_import_id <= import_id, goes_on, IS_PUBLISHING_SPAN)
