"""What runs by itself for the whole ledger: the alerts, and the weekly pruning."""

from typing import Any

import dagster as dg

from video_pipeline.defs.plain import plain
from video_pipeline.defs.resources import PipelineResource
from video_pipeline.operations.alerting import send_alerts
from video_pipeline.words import counted


@dg.sensor(
    description="Tells the webhook in VIDEO_PIPELINE_WEBHOOK_URL when a trouble begins and when it ends.",
    minimum_interval_seconds=60,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def video_pipeline_alerts(video_pipeline: PipelineResource) -> dg.SkipReason:
    with video_pipeline.open() as pipeline:
        if not pipeline.settings.webhook_url:
            return dg.SkipReason("VIDEO_PIPELINE_WEBHOOK_URL is not set.")
        return dg.SkipReason(f"Sent {counted(send_alerts(pipeline), 'alert')}.")


@dg.schedule(
    job_name="prune_video_jobs",
    cron_schedule="43 13 * * 0",
    description="Prunes every Sunday, if VIDEO_PIPELINE_KEEP_DAYS says how many days to keep.",
    default_status=dg.DefaultScheduleStatus.RUNNING,
)
def video_pipeline_pruning(video_pipeline: PipelineResource) -> Any:
    with video_pipeline.open() as pipeline:
        if (keep_days := pipeline.settings.keep_days) is None:
            return dg.SkipReason("VIDEO_PIPELINE_KEEP_DAYS is not set.")
    return dg.RunRequest(run_config=plain({"ops": {"prune": {"config": {"keep_days": keep_days}}}}))
