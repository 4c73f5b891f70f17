"""Keeps Dagster's dynamic partitions equal to the jobs."""

import math
import time
from collections.abc import Sequence
from functools import cached_property
from uuid import uuid4

import dagster as dg

from video_pipeline.defs import backfills, batches, events, outbox, runs
from video_pipeline.defs.names import Names
from video_pipeline.pipeline import Pipeline

# A set of partitions that no asset uses. Dagster+ offers a code location no other place for a name.
_INSTANCE_IDS = "video_pipeline_instance_id"
_STRAYS_NAMED = 10
_DROPPING_SECONDS = 5


class _Partitions:
    def __init__(self, instance: dg.DagsterInstance, names: Names) -> None:
        self._instance, self._name = instance, names.partitions_name

    @cached_property
    def dagster_id(self) -> str:
        """Tells a fresh or different instance from the one that has been kept up to date."""
        if not (ids := self._instance_ids()):
            self._instance.add_dynamic_partitions(_INSTANCE_IDS, [uuid4().hex])
            # Of two processes that name the instance at once, the first one wins.
            ids = self._instance_ids()
        return ids[0]

    def _instance_ids(self) -> Sequence[str]:
        return self._instance.get_paginated_dynamic_partitions(_INSTANCE_IDS, limit=1, ascending=True).results

    def keys(self) -> Sequence[str]:
        return self._instance.get_dynamic_partitions(self._name)

    def add(self, keys: list[str]) -> None:
        self._instance.add_dynamic_partitions(self._name, keys)


def follow_jobs(instance: dg.DagsterInstance, pipeline: Pipeline, names: Names, seconds: float = math.inf) -> bool:
    """Add the new jobs' partitions and remove the replaced ones'. Returns whether the time was enough."""
    deadline, partitions = time.monotonic() + seconds, _Partitions(instance, names)
    while time.monotonic() < deadline:
        added = outbox.register_partitions(pipeline.database, names.catalog, partitions)
        removed = _remove_some_replaced(instance, pipeline, names, deadline)
        if added < outbox.PARTITIONS_PER_CALL and not removed:
            backfills.follow_replacements(instance, pipeline.database, names)
            return True
    return False


def remove_replaced(instance: dg.DagsterInstance, pipeline: Pipeline, names: Names) -> int:
    """Returns how many partitions went."""
    return sum(iter(lambda: _remove_some_replaced(instance, pipeline, names, math.inf), 0))


def ends_in_stray(instance: dg.DagsterInstance, pipeline: Pipeline, names: Names) -> bool:
    """A cheap sign that someone has just added a partition by hand."""
    last = instance.get_paginated_dynamic_partitions(names.partitions_name, limit=1, ascending=False).results
    with pipeline.database.read() as tx:
        return bool(outbox.strays_among(tx, names.catalog, last))


def undo_edits_by_hand(instance: dg.DagsterInstance, pipeline: Pipeline, names: Names) -> list[str]:
    """Drop the partitions that are no job's, and return them. A job whose partition was deleted gets another."""
    partitions = _Partitions(instance, names)
    # The ledger first, or a partition that is added in between would seem to have been deleted.
    with pipeline.database.read() as tx:
        is_ours = outbox.is_kept_in(tx, names.catalog, partitions.dagster_id)
        registered = outbox.registered_keys(tx, names.catalog)
    listed = set(partitions.keys())
    if is_ours and (deleted := registered - listed):
        with pipeline.database.write() as tx:
            outbox.mark_removed(tx, names.catalog, deleted)
    with pipeline.database.read() as tx:
        strays = outbox.strays_among(tx, names.catalog, listed - registered)
    if not strays:
        return []
    named = backfills.keys_in_any(instance).union(*runs.bounds_of_all_runs(instance))
    unnamed = [key for key in strays if key not in named][: outbox.PARTITIONS_PER_CALL]
    return events.delete_partitions(instance, names.partitions_name, unnamed, time.monotonic() + _DROPPING_SECONDS)


def describe_strays(keys: Sequence[str], names: Names) -> str:
    more = f" and {len(keys) - _STRAYS_NAMED:,} more" if len(keys) > _STRAYS_NAMED else ""
    return f"No job of {names.catalog} has the key {', '.join(f'`{key}`' for key in keys[:_STRAYS_NAMED])}{more}."


def rebuild_if_wiped(instance: dg.DagsterInstance, pipeline: Pipeline, names: Names) -> None:
    # The ledger first, or a first video that is shown in between would look like a wipe.
    with pipeline.database.read() as tx:
        has_shown_any, rebuilt_after = outbox.has_shown_any(tx, names.catalog), outbox.rebuilt_after(tx, names.catalog)
    if not has_shown_any:
        return
    # Dagster hides a wiped asset's record until its next event.
    records = instance.get_asset_records([names.asset("video")])
    details = records[0].asset_entry.asset_details if records else None
    wiped_at = ((details and details.last_wipe_timestamp) or 0) if records else time.time()
    if wiped_at > rebuilt_after:
        with pipeline.database.write() as tx:
            outbox.announce_all_after_wipe(tx, names.catalog, wiped_at)


def announce_red(instance: dg.DagsterInstance, pipeline: Pipeline, names: Names) -> None:
    """Have the red partitions explained anew. Those that now wait for budget would go on blaming a mended key."""
    keys = _Partitions(instance, names).keys()
    statuses = instance.get_status_by_partition(names.asset("video"), keys, names.partitions) or {}
    with pipeline.database.write() as tx:
        outbox.announce(tx, [key for key, status in statuses.items() if status and status.name == "FAILED"])


def _remove_some_replaced(instance: dg.DagsterInstance, pipeline: Pipeline, names: Names, deadline: float) -> int:
    """Never one that a run or a backfill names, which a missing key would break."""
    with pipeline.database.read() as tx:
        if not outbox.replaced_after(tx, names.catalog, 0, most=1):
            return 0
    # Such a backfill may name its first keys again, if the daemon writes it back as it had read it.
    if backfills.that_import(instance, names):
        return 0
    dagster_id = _Partitions(instance, names).dagster_id
    in_backfills, bounds = backfills.keys_in_any(instance), runs.bounds_of_all_runs(instance)
    with pipeline.database.read() as tx:
        if not outbox.is_kept_in(tx, names.catalog, dagster_id):
            return 0
        busy = [positions for keys in bounds if (positions := batches.positions_of(tx, names.catalog, keys))]
        keys = outbox.removable(tx, names.catalog, busy, in_backfills)
    if removed := events.delete_partitions(instance, names.partitions_name, keys, deadline):
        with pipeline.database.write() as tx:
            outbox.mark_removed(tx, names.catalog, removed)
    return len(removed)
