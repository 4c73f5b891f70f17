"""The `video_feed` asset, and the sensor that keeps it current."""

from typing import Any

import dagster as dg

from video_pipeline.defs import runs
from video_pipeline.defs.caller import Caller
from video_pipeline.defs.names import Names
from video_pipeline.defs.plain import plain
from video_pipeline.defs.resources import PipelineResource
from video_pipeline.delivery.export import Export, export_catalog
from video_pipeline.delivery.freshness import is_due_whole, why_stale
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.catalogs import import_in
from video_pipeline.queue.states import Role

# After two failures in a row, so that a store that is down does not fill the list of runs.
_RETRY_SECONDS = 300
_REASON_TAG = "video-pipeline/reason"


def feed_definitions(names: Names, caller: Caller | None = None) -> dg.Definitions:
    @dg.asset(
        key=names.asset("video_feed"),
        deps=[names.asset("video")],
        group_name=names.group,
        kinds={"csv"},
        description="The manifest and each market's feeds. Lists what may be published now, whatever else is red.",
    )
    def video_feed(context: dg.AssetExecutionContext, video_pipeline: PipelineResource) -> dg.MaterializeResult[None]:
        with (
            video_pipeline.open() as pipeline,
            runs.heartbeat(context.instance, context.run.run_id, pipeline.settings.lease_seconds),
        ):
            # A person who materializes it may mean to mend the folder.
            is_routine = _REASON_TAG in context.run.tags and not is_due_whole(pipeline, names.catalog)
            export = export_catalog(pipeline, names.catalog, only_changes=is_routine)
        if caller:
            caller.export = export
        return dg.MaterializeResult(metadata=plain(_metadata(export)))

    job = dg.define_asset_job(
        names.of("feed"),
        dg.AssetSelection.assets(video_feed),
        description="Publishes the videos and replaces the manifest and the feeds.",
        executor_def=dg.in_process_executor,
    )

    @dg.sensor(
        name=names.of("feed_sensor"),
        job=job,
        description="Exports after an import, a completion, a rejection or the end of a listed price.",
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def feed_sensor(context: dg.SensorEvaluationContext, video_pipeline: PipelineResource) -> Any:
        with video_pipeline.open() as pipeline:
            # Before the staleness, or an export that ends in between would be asked for again.
            if runs.is_running(context.instance, names, job.name, pipeline.settings.lease_seconds):
                return dg.SkipReason("An export is under way.")
            reason = why_stale(pipeline, names.catalog) or _why_unshown(context.instance, pipeline, names)
        if not reason:
            return dg.SkipReason("Nothing has changed since the last export.")
        broken_for = runs.seconds_since_breakdowns(context.instance, [names.of("feed")], in_a_row=2)
        if broken_for is not None and broken_for < _RETRY_SECONDS:
            return dg.SkipReason(f"The last exports failed; trying again every {_RETRY_SECONDS // 60} minutes.")
        return dg.RunRequest(tags=plain({_REASON_TAG: reason}))

    return dg.Definitions(assets=[video_feed], jobs=[job], sensors=[feed_sensor])


def _why_unshown(instance: dg.DagsterInstance, pipeline: Pipeline, names: Names) -> str | None:
    if instance.get_latest_materialization_event(names.asset("video_feed")):
        return None
    with pipeline.database.read() as tx:
        return "the asset is new or was wiped" if import_in(tx, names.catalog, Role.IN_FORCE) else None


def _metadata(export: Export) -> dict[str, Any]:
    feeds = [
        dg.TableRecord(
            {
                "platform": feed.platform,
                "market": feed.locale,
                "rows": feed.rows,
                "skipped": "; ".join(f"{count:,}: {reason}" for reason, count in feed.skipped.items()),
                "url": feed.url,
            }
        )
        for feed in export.feeds
    ]
    return {
        "dagster/uri": dg.MetadataValue.path(export.manifest_uri),
        "dagster/row_count": export.videos,
        "import": export.import_id,
        "stand_ins": export.stand_ins,
        "withheld": dg.MetadataValue.json(export.withheld),
        **({"page_videos": export.page_videos} if export.pages_uri else {}),
        "copied": export.copied,
        "removed": export.removed,
        **({"feeds": dg.MetadataValue.table(feeds)} if feeds else {}),
    }
