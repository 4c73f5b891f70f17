"""Events that Dagster's public API cannot write. Its minor version is pinned for their sake."""

import logging
import time
from collections.abc import Iterable

import dagster as dg
from dagster._core.events import AssetMaterializationPlannedData, StepMaterializationData


def log_materializations(context: dg.OpExecutionContext, materializations: Iterable[dg.AssetMaterialization]) -> None:
    """In one write. On Postgres, `log_event` would open several connections for each."""
    step = context.get_step_execution_context().step
    entries = []
    for materialization in materializations:
        event = dg.DagsterEvent(
            dg.DagsterEventType.ASSET_MATERIALIZATION.value,
            context.job_name,
            step_handle=step.handle,
            node_handle=step.node_handle,
            event_specific_data=StepMaterializationData(materialization),
            message=f"Materialized {materialization.partition}.",
        )
        entries.append(
            dg.EventLogEntry(  # type: ignore[no-untyped-call]
                None, logging.DEBUG, "", context.run_id, time.time(), step.key, context.job_name, event
            )
        )
    if entries:
        context.instance.event_log_storage.store_event_batch(entries)


def plan_partition(context: dg.OpExecutionContext, asset: dg.AssetKey, key: str) -> None:
    """Only what a failed run had planned turns red, and a run without partitions has planned nothing."""
    step = context.get_step_execution_context().step
    planned = AssetMaterializationPlannedData(asset, key)
    event = dg.DagsterEvent.build_asset_materialization_planned_event(context.job_name, step.key, planned)
    context.instance.report_dagster_event(event, context.run_id)
