"""What Dagster's public API cannot do, or only one at a time. Its minor version is pinned for their sake."""

import logging
import time
from collections.abc import Sequence

import dagster as dg
from dagster._core.events import AssetMaterializationPlannedData, AssetObservationData, StepMaterializationData
from dagster._core.storage.event_log import SqlEventLogStorage, SqliteEventLogStorage
from dagster._core.storage.event_log.schema import DynamicPartitionsTable, SqlEventLogStorageTable


def log_together(
    context: dg.OpExecutionContext, asset_events: Sequence[dg.AssetMaterialization] | Sequence[dg.AssetObservation]
) -> None:
    """In one write. `log_event` would open several connections for each."""
    step = context.get_step_execution_context().step
    entries = []
    for each in asset_events:
        data: StepMaterializationData | AssetObservationData
        if isinstance(each, dg.AssetMaterialization):
            kind, data = dg.DagsterEventType.ASSET_MATERIALIZATION, StepMaterializationData(each)
            message = f"Materialized {each.partition}."
        else:
            kind, data = dg.DagsterEventType.ASSET_OBSERVATION, AssetObservationData(each)
            message = f"{each.partition}: {each.description}"
        event = dg.DagsterEvent(
            kind.value,
            context.job_name,
            step_handle=step.handle,
            node_handle=step.node_handle,
            event_specific_data=data,
            message=message,
        )
        entries.append(
            dg.EventLogEntry(  # type: ignore[no-untyped-call]
                None, logging.DEBUG, "", context.run_id, time.time(), step.key, context.job_name, event
            )
        )
    storage = context.instance.event_log_storage
    if entries and isinstance(storage, SqliteEventLogStorage):
        _store_in_sqlite(storage, entries)
    elif entries:
        storage.store_event_batch(entries)


def _store_in_sqlite(storage: SqliteEventLogStorage, entries: list[dg.EventLogEntry]) -> None:
    """As Dagster stores a batch on Postgres. On SQLite it would open and commit two files for each event."""
    insert, rows = SqlEventLogStorageTable.insert(), [storage._event_to_row(entry) for entry in entries]
    # The index first: a run that finds an event in its own log takes the partition for green.
    with storage.index_transaction() as index:
        ids = index.scalars(insert.returning(SqlEventLogStorageTable.c.id, sort_by_parameter_order=True), rows).all()
        storage._store_asset_event_tags(index, entries, ids)
        storage._store_asset_event(index, entries[-1], ids[-1])
    with storage.run_connection(entries[0].run_id) as run_log:
        run_log.execute(insert, rows)


def delete_partitions(instance: dg.DagsterInstance, name: str, keys: list[str], deadline: float) -> list[str]:
    """Returns the keys that it got to. Dagster+ has no SQL for us, so there each takes a call of its own."""
    storage, table = instance.event_log_storage, DynamicPartitionsTable
    if keys and isinstance(storage, SqlEventLogStorage):
        with storage.index_connection() as connection:
            connection.execute(table.delete().where(table.c.partitions_def_name == name, table.c.partition.in_(keys)))
        return keys
    for count, key in enumerate(keys, 1):
        instance.delete_dynamic_partition(name, key)
        if time.monotonic() > deadline:
            return keys[:count]
    return keys


def plan_partition(context: dg.OpExecutionContext, asset: dg.AssetKey, key: str) -> None:
    """Only what a failed run had planned turns red, and a run without partitions has planned nothing."""
    step = context.get_step_execution_context().step
    planned = AssetMaterializationPlannedData(asset, key)
    event = dg.DagsterEvent.build_asset_materialization_planned_event(context.job_name, step.key, planned)
    context.instance.report_dagster_event(event, context.run_id)
