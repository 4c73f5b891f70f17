"""Dagster's runs, as far as we must know them: who asked, what they cover, and whether they are alive."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

import dagster as dg

from video_pipeline.background import repeating
from video_pipeline.defs.backfills import backfill_of
from video_pipeline.defs.batches import Batch
from video_pipeline.defs.names import Names
from video_pipeline.defs.plain import plain

RANGE_START = "dagster/asset_partition_range_start"
RANGE_END = "dagster/asset_partition_range_end"
_PARTITION = "dagster/partition"
UNATTENDED = "video-pipeline/unattended"
WAITING_FOR = "video-pipeline/waiting_for"
_ALIVE_UNTIL = "video-pipeline/alive_until"
_AUTOMATION_TAGS = ("dagster/sensor_name", "dagster/schedule_name", "dagster/auto_materialize")

_FAILED_ON_PURPOSE = "video-pipeline/failed_on_purpose"

_ASSETS = ("raw_import", "product_snapshot", "video_jobs", "video", "video_feed", "product_pages")
# For a started run's next step to be picked up.
_STARTING_LEASES = 6
_SHORTEST_GRACE_SECONDS = 60
_UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def request_for(names: Names, batch: Batch) -> tuple[str, dict[str, str], dict[str, Any]]:
    """The job's name, the tags and the run config of a batch's run."""
    keys = [partition.key for partition in batch.partitions]
    if batch.is_range:
        return names.of("videos"), {RANGE_START: keys[0], RANGE_END: keys[-1], UNATTENDED: "true"}, {}
    return names.of("videos_by_key"), {UNATTENDED: "true"}, {"ops": {"video": {"config": {"keys": keys}}}}


def unfinished_runs(instance: dg.DagsterInstance, names: Names) -> list[dg.RunRecord]:
    """The catalog's own, whether launched from its jobs, its assets or a backfill."""

    def is_ours(run: dg.DagsterRun) -> bool:
        own_jobs = {names.of(job) for job in ("import", "videos", "videos_by_key", "feed", "delivery")}
        return run.job_name in own_jobs or not _assets_of(names).isdisjoint(run.asset_selection or ())

    records = instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED))
    return [record for record in records if is_ours(record.dagster_run)]


def is_wholly_ours(run: dg.DagsterRun, names: Names) -> bool:
    """Other people's steps keep no heartbeat, so silence tells us nothing about a run that has some."""
    return _assets_of(names).issuperset(run.asset_selection or ())


def failure_on_purpose(
    instance: dg.DagsterInstance, run_id: str, reason: str, metadata: dict[str, Any] | None = None
) -> dg.Failure:
    """For a run that did its work, and fails only to show that something needs a person."""
    instance.add_run_tags(run_id, {_FAILED_ON_PURPOSE: "true"})
    return dg.Failure(plain(reason), metadata=plain(metadata), allow_retries=False)


def broke_down(run: dg.DagsterRun) -> bool:
    return run.status == dg.DagsterRunStatus.FAILURE and _FAILED_ON_PURPOSE not in run.tags


def seconds_since_breakdowns(instance: dg.DagsterInstance, job_names: list[str], in_a_row: int) -> float | None:
    """None unless the jobs' latest runs all broke down. Sensors wait a while then, so as not to fill the run list."""
    records = [each for job in job_names for each in instance.get_run_records(dg.RunsFilter(job_name=job), in_a_row)]
    latest = sorted(records, key=lambda record: record.storage_id)[-in_a_row:]
    if len(latest) < in_a_row or not all(broke_down(record.dagster_run) for record in latest):
        return None
    return time.time() - (latest[-1].end_time or 0)


def bounding_keys(run: dg.DagsterRun) -> list[str]:
    """Keys whose positions bound the run's partitions; none if it makes no videos."""
    if not run.job_name.endswith("_videos_by_key"):
        return [run.tags[tag] for tag in (RANGE_START, RANGE_END, _PARTITION) if tag in run.tags]
    config: Any = run.run_config
    for name in ("ops", "video", "config"):
        config = config.get(name) or {}
    return list(config.get("keys", ()))


def bounds_of_all_runs(instance: dg.DagsterInstance) -> list[list[str]]:
    """Of every unfinished run, since other people's assets may share our partitions."""
    return [keys for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED)) if (keys := bounding_keys(run))]


def asked_by_a_person_at(instance: dg.DagsterInstance, run: dg.DagsterRun) -> datetime | None:
    """None if no person asked. A backfill's runs share one time, so a clip that they share is retried once."""
    if "dagster/retry_number" in run.tags:
        return None
    if not run.parent_run_id and any(tag in run.tags for tag in (UNATTENDED, *_AUTOMATION_TAGS)):
        return None
    if backfill := backfill_of(instance, run):
        return datetime.fromtimestamp(backfill.backfill_timestamp, UTC)
    return datetime.now(UTC)


def actor_of(run: dg.DagsterRun) -> str:
    return f"{run.tags.get('user', 'Dagster')}, run {run.run_id[:8]}"


@contextmanager
def heartbeat(instance: dg.DagsterInstance, run_id: str, lease_seconds: float) -> Iterator[None]:
    """Dagster's default launcher cannot tell that a run's process died, so each step vouches for itself."""

    def vouch(leases: float) -> None:
        # A missed beat must not fail the step; if it goes on, the sensor judges.
        with suppress(Exception):
            instance.add_run_tags(run_id, {_ALIVE_UNTIL: str(round(time.time() + max(leases * lease_seconds, 10)))})

    def beat() -> float:
        vouch(2)
        return max(lease_seconds / 2, 2)

    try:
        with repeating(beat):
            yield
    finally:
        vouch(_STARTING_LEASES)


def is_dead(instance: dg.DagsterInstance, record: dg.RunRecord, lease_seconds: float) -> bool:
    run = record.dagster_run
    if run.status == dg.DagsterRunStatus.QUEUED:
        return False
    last_heard = record.update_timestamp.replace(tzinfo=UTC).timestamp()
    if run.status in (dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTING):
        return time.time() > last_heard + _seconds_to_start(instance)
    # A re-executed run inherits its parent's tag, which then lies before its own start.
    vouched = float(run.tags.get(_ALIVE_UNTIL, 0))
    return time.time() > (
        vouched if vouched > last_heard else last_heard + max(_STARTING_LEASES * lease_seconds, _SHORTEST_GRACE_SECONDS)
    )


def _seconds_to_start(instance: dg.DagsterInstance) -> float:
    if "DAGSTER_CLOUD_DEPLOYMENT_NAME" in os.environ:
        return math.inf  # Dagster+ fails such a run itself, by a setting that our code cannot read.
    return instance.run_monitoring_start_timeout_seconds or math.inf  # Dagster takes 0 for no limit.


def _assets_of(names: Names) -> set[dg.AssetKey]:
    return set(map(names.asset, _ASSETS))


def is_running(instance: dg.DagsterInstance, names: Names, job_name: str, lease_seconds: float) -> bool:
    return any(
        record.dagster_run.job_name == job_name and not is_dead(instance, record, lease_seconds)
        for record in unfinished_runs(instance, names)
    )
