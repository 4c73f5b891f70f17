"""Dagster's backfills. One fixes its keys when it is launched, and fails unless each of them gets a video."""

from collections.abc import Mapping

import dagster as dg
from dagster._core.definitions.assets.graph.asset_graph_subset import AssetGraphSubset
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus, PartitionBackfill

from video_pipeline.db.database import Database
from video_pipeline.defs import outbox
from video_pipeline.defs.names import Names
from video_pipeline.reports.explanations import successor_keys

_BACKFILL = "dagster/backfill"
_UNDER_WAY = BulkActionsFilter(
    statuses=[BulkActionStatus.REQUESTED, BulkActionStatus.CANCELING, BulkActionStatus.FAILING]
)


def backfill_of(instance: dg.DagsterInstance, run: dg.DagsterRun) -> PartitionBackfill | None:
    """A run that is executed again keeps the tag, but is a request of its own."""
    return instance.get_backfill(run.tags[_BACKFILL]) if _BACKFILL in run.tags and not run.parent_run_id else None


def keys_in(instance: dg.DagsterInstance, backfill: PartitionBackfill) -> set[str]:
    if not backfill.asset_backfill_data:
        return set(backfill.partition_names or ())
    subsets = backfill.asset_backfill_data.target_subset.partitions_subsets_by_asset_key.values()
    with dg.partition_loading_context(dynamic_partitions_store=instance):
        return {key for subset in subsets for key in subset.get_partition_keys()}


def keys_in_any(instance: dg.DagsterInstance) -> set[str]:
    """Of those that are under way."""
    return {key for backfill in instance.get_backfills(_UNDER_WAY) for key in keys_in(instance, backfill)}


def that_import(instance: dg.DagsterInstance, names: Names) -> list[PartitionBackfill]:
    """Those under way that import and then make videos, as "Materialize all" does."""
    assets = {names.asset("video_jobs"), names.asset("video")}
    return [
        backfill
        for backfill in instance.get_backfills(_UNDER_WAY)
        if backfill.asset_backfill_data and assets <= backfill.asset_backfill_data.target_subset.asset_keys
    ]


def follow_replacements(instance: dg.DagsterInstance, database: Database, names: Names) -> None:
    """Point each backfill that imports at the successors of its replaced keys.

    The daemon may write back a backfill that it had read before, so the sensor does this again on each tick.
    """
    for backfill in that_import(instance, names):
        with database.read() as tx:
            successors = successor_keys(tx, names.catalog, keys_in(instance, backfill))
            if not successors:
                continue
            registered = outbox.registered_keys(tx, names.catalog)
        # A key without a partition would fail the backfill, and another import may have come just now.
        if all(key in registered for key in successors.values() if key):
            _replace_keys(instance, backfill.backfill_id, names, successors)


def _replace_keys(
    instance: dg.DagsterInstance, backfill_id: str, names: Names, successors: Mapping[str, str | None]
) -> None:
    # Read anew, to overwrite as little as possible of what the daemon or a person has done to it.
    backfill = instance.get_backfill(backfill_id)
    assert backfill and backfill.asset_backfill_data
    data = backfill.asset_backfill_data
    subsets = dict(data.target_subset.partitions_subsets_by_asset_key)
    with dg.partition_loading_context(dynamic_partitions_store=instance):
        # Not only `video`: other people's assets may share its partitions.
        for asset, subset in subsets.items():
            before = list(subset.get_partition_keys())
            after = [successor for key in before if (successor := successors.get(key, key))]
            # With no key left, Dagster would never start what is downstream.
            if after and after != before:
                subsets[asset] = names.partitions.subset_with_partition_keys(after)
    target = AssetGraphSubset(subsets, data.target_subset.non_partitioned_asset_keys)  # type: ignore[call-arg]
    instance.update_backfill(backfill._replace(asset_backfill_data=data._replace(target_subset=target)))
