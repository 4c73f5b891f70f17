"""Whether the last export still tells the truth. Costs one small object and the history since."""

from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import BaseModel, ValidationError
from sqlalchemy import ColumnElement, func, or_, select

from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.catalogs import ImportRow, held_import, import_in
from video_pipeline.queue.history import latest_event_id
from video_pipeline.queue.states import COPY_STATES, ImportStatus, Role, State
from video_pipeline.storage.store import MissingObject, Store

# Puts back what was deleted from the public folder, and bounds the history that a check reads.
_LONGEST_REST = timedelta(days=1)
RESTED = "the last export is a day old"
_history, _job = tables.history.c, tables.video_job.c


class LastExport(BaseModel):
    """What an export saw. A ledger restored from a backup uses its ids again, so no id stands here alone."""

    imports: str
    history_id: int
    history_at: datetime | None
    read_at: datetime
    """Of the last export that trusted none before it."""
    prices_until: datetime | None = None


def export_of(tx: Transaction, in_force: ImportRow) -> LastExport:
    history_id = latest_event_id(tx)
    return LastExport(
        imports=_describe_imports(tx, in_force),
        history_id=history_id,
        history_at=_time_of_event(tx, history_id),
        read_at=tx.now,
    )


def save_last_export(store: Store, catalog: str, last_export: LastExport | None) -> None:
    """Without one, the catalog counts as published and stale, as it is if an export stops halfway."""
    store.replace(_last_export_key(catalog), last_export.model_dump_json().encode() if last_export else b"{}")


def read_last_export(store: Store, catalog: str) -> LastExport | None:
    try:
        return LastExport.model_validate_json(store.read(_last_export_key(catalog)))
    except (MissingObject, ValidationError):
        return None


def is_of_this_ledger(tx: Transaction, last_export: LastExport) -> bool:
    return last_export.history_at == _time_of_event(tx, last_export.history_id)


def is_due_whole(pipeline: Pipeline, catalog: str) -> bool:
    last_export = read_last_export(pipeline.store, catalog)
    with pipeline.database.read() as tx:
        return not last_export or last_export.read_at + _LONGEST_REST <= tx.now


def was_exported(store: Store, catalog: str) -> bool:
    return store.exists(_last_export_key(catalog))


class Staleness(NamedTuple):
    reason: str
    since: datetime


def why_stale(pipeline: Pipeline, catalog: str, *, only_urgent: bool = False) -> str | None:
    stale = staleness(pipeline, catalog, only_urgent=only_urgent)
    return stale.reason if stale else None


def staleness(pipeline: Pipeline, catalog: str, *, only_urgent: bool = False) -> Staleness | None:
    """None if an export would change nothing. With `only_urgent`, also if it could only add newly complete videos."""
    last_export = read_last_export(pipeline.store, catalog)
    with pipeline.database.read() as tx:
        in_force = import_in(tx, catalog, Role.IN_FORCE)
        if in_force is None:
            return None
        if last_export is None or last_export.imports != _describe_imports(tx, in_force):
            latest = held_import(tx, catalog) or in_force
            return Staleness(f"import {latest.id} is not exported yet", _first_unexported(tx, latest, last_export))
        if not is_of_this_ledger(tx, last_export):
            return Staleness("the ledger is not the one that was exported", last_export.read_at)
        if last_export.prices_until and last_export.prices_until <= tx.now:
            return Staleness("a listed price has ended", last_export.prices_until)
        # Any catalog's withdrawal counts: they are rare, and a new take leaves the old clip without jobs to ask.
        is_withdrawal = or_(
            _history.from_state.in_((State.COMPLETE, State.BLOCKED)), _history.to_state == State.BLOCKED
        )
        if since := _first_since(tx, last_export, is_withdrawal):
            return Staleness("videos were withdrawn or unblocked", since)
        if only_urgent:
            return None
        if since := _first_since(tx, last_export, _may_complete_a_video(catalog)):
            return Staleness("videos were completed", since)
        rested_at = last_export.read_at + _LONGEST_REST
        return Staleness(RESTED, rested_at) if rested_at <= tx.now else None


def _first_unexported(tx: Transaction, latest: ImportRow, last_export: LastExport | None) -> datetime:
    """Or each night's import would make a stale feed seem only hours old."""
    imports, exported_id = tables.catalog_import.c, int(last_export.imports.split()[0]) if last_export else 0
    accepted = select(func.min(imports.imported_at)).filter_by(
        catalog=latest.catalog, is_trial=False, status=ImportStatus.ACCEPTED
    )
    at: datetime = tx.scalar(accepted.where(imports.id > exported_id)) or latest.imported_at
    return at


def _describe_imports(tx: Transaction, in_force: ImportRow) -> str:
    records = filter(None, (in_force, held_import(tx, in_force.catalog)))
    is_settling = tx.scalar(select(select(tables.pending_terms).filter_by(import_id=in_force.id).exists()))
    described = [f"{record.id} {record.fingerprint} {record.imported_at.isoformat()}" for record in records]
    return ", ".join([*described, "with pending terms"] if is_settling else described)


def _may_complete_a_video(catalog: str) -> ColumnElement[bool]:
    is_ours = select(_job.id).where(_job.clip_id == _history.clip_id, _job.catalog == catalog).exists()
    # Approved copy completes an uncaptioned video without a further event.
    is_approved_copy = _history.job_id.is_not(None) & _history.from_state.in_(COPY_STATES)
    return or_(_history.to_state == State.COMPLETE, is_approved_copy) & is_ours


def _first_since(tx: Transaction, last_export: LastExport, event: ColumnElement[bool]) -> datetime | None:
    later = select(_history.at).where(_history.id > last_export.history_id, event)
    at: datetime | None = tx.scalar(later.order_by(_history.id).limit(1))
    return at


def _time_of_event(tx: Transaction, history_id: int) -> datetime | None:
    at: datetime | None = tx.scalar(select(_history.at).filter_by(id=history_id))
    return at


def _last_export_key(catalog: str) -> str:
    return f"videos/{catalog}/last-export.json"
