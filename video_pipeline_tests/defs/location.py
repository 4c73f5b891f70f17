"""A code location in this process, on a real Dagster instance."""

import time

import dagster as dg
from dagster._core.definitions.assets.graph.asset_graph_subset import AssetGraphSubset
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill
from dagster_aws.s3 import S3Resource

from video_pipeline.definitions import PipelineResource, build_definitions
from video_pipeline.defs import backfills, runs
from video_pipeline.defs.names import Names

NAMES = Names("shop")
VIDEO = NAMES.asset("video")


class Location:
    """Does by hand what the daemon would."""

    def __init__(self, shop, instance):
        self.shop, self.instance = shop, instance
        self._loaded = self.cursor = self.skip_reason = None

    @property
    def definitions(self):
        """Loaded once, as in a deployment."""
        self.shop.save()
        if not self._loaded:
            settings = self.shop.pipeline.settings
            stated = {"home": str(settings.home), "database_url": settings.database_url, "storage": settings.storage}
            self._loaded = build_definitions(self.shop.folder, PipelineResource(**stated, s3=S3Resource()))
        return self._loaded

    def execute(self, job, config=None, tags=None):
        quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
        job = self.definitions.resolve_job_def(job)
        return job.execute_in_process((config or {}) | quiet, self.instance, raise_on_error=False, tags=tags)

    def import_(self, **config):
        return self.execute("shop_import", {"ops": {"shop_import_catalog": {"config": config}}})

    def operate(self, action, **config):
        return self.execute(f"{action}_video_jobs", {"ops": {action: {"config": config}}})

    def materialize(self, first, last=None, backfill=None):
        """As a person does."""
        tags = {runs.RANGE_START: first, runs.RANGE_END: last or first}
        return self.execute("shop_videos", tags=tags | ({"dagster/backfill": backfill.backfill_id} if backfill else {}))

    def start_backfill(self, keys, *other_assets):
        """It launches no runs: pass it to `materialize`."""
        videos = {VIDEO: NAMES.partitions.subset_with_partition_keys(keys)}
        subset = AssetGraphSubset(videos, set(map(NAMES.asset, other_assets)))
        backfill = PartitionBackfill.from_asset_graph_subset(
            backfill_id=str(time.time_ns()),
            asset_graph_subset=subset,
            backfill_timestamp=time.time(),
            tags={},
            dynamic_partitions_store=self.instance,
            title=None,
            description=None,
            run_config=None,
        )
        self.instance.add_backfill(backfill)
        return backfill

    def keys_in(self, backfill):
        return backfills.keys_in(self.instance, self.instance.get_backfill(backfill.backfill_id))

    def end_backfill(self, backfill):
        self.instance.update_backfill(backfill.with_status(BulkActionStatus.COMPLETED_SUCCESS))

    def tick(self, definitions=None):
        definitions = definitions or self.definitions
        with dg.build_sensor_context(
            instance=self.instance, cursor=self.cursor, definitions=definitions, resources=definitions.resources
        ) as context:
            tick = definitions.resolve_sensor_def("shop_video_sensor").evaluate_tick(context)
        self.cursor, self.skip_reason = tick.cursor, tick.skip_message
        return tick.run_requests

    def follow(self, name):
        """Runs what this sensor or schedule asks for. Returns the results."""
        definitions, resources = self.definitions, {"resources": self.definitions.resources}
        if name in (schedule.name for schedule in definitions.schedules):
            automation, context = definitions.resolve_schedule_def(name), dg.build_schedule_context
        else:
            automation, context = definitions.resolve_sensor_def(name), dg.build_sensor_context
        with context(instance=self.instance, repository_def=definitions.get_repository_def(), **resources) as ticking:
            requests = automation.evaluate_tick(ticking).run_requests
        return [self.execute(request.job_name or automation.job_name, request.run_config) for request in requests]

    def settle(self):
        requests = self.tick()
        self.results = [self.execute(request.job_name, request.run_config, request.tags) for request in requests]
        assert not self.tick()
        return requests

    def keys(self):
        return self.instance.get_dynamic_partitions(NAMES.partitions_name)

    def colours(self):
        statuses = self.instance.get_status_by_partition(VIDEO, keys := self.keys(), NAMES.partitions)
        names = {"MATERIALIZED": "green", "FAILED": "red"}
        return [names[status.name] if (status := statuses[key]) else "missing" for key in keys]

    def page(self, key):
        """A partition's latest materialization, overlaid with the observations since, as the UI does it."""
        of_key = dg.AssetRecordsFilter(VIDEO, asset_partitions=[key])
        made = self.instance.fetch_materializations(of_key, 1).records
        observed = self.instance.fetch_observations(of_key, 99, ascending=True).records
        events = [record.asset_materialization for record in made]
        events += [record.asset_observation for record in observed if not made or record.timestamp > made[0].timestamp]
        return {name: entry.value for event in events for name, entry in event.metadata.items()}

    def latest(self, asset):
        event = self.instance.get_latest_materialization_event(NAMES.asset(asset))
        return {name: entry.value for name, entry in event.asset_materialization.metadata.items()}

    def check(self, name, asset="video_jobs"):
        key = dg.AssetCheckKey(NAMES.asset(asset), name)
        return self.instance.get_latest_asset_check_evaluation_record(key).evaluation

    def said(self, result):
        """The run's own log lines, and why it failed."""
        lines = [entry.user_message for entry in self.instance.all_logs(result.run_id) if not entry.is_dagster_event]
        failures = [event.step_failure_data.user_failure_data for event in result.get_step_failure_events()]
        return "\n".join([*lines, *(failure.description for failure in failures)])
