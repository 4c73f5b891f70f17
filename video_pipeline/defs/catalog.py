"""Everything that Dagster shows for one plan."""

import re
import warnings
from pathlib import Path
from typing import Any

import dagster as dg

from video_pipeline.defs.caller import Caller
from video_pipeline.defs.checks import health_checks
from video_pipeline.defs.feed import feed_definitions
from video_pipeline.defs.imports import import_assets, import_sensors, nightly_schedule
from video_pipeline.defs.names import Names
from video_pipeline.defs.outlines import Outline
from video_pipeline.defs.plain import plain
from video_pipeline.defs.product_pages import product_page_definitions
from video_pipeline.defs.sensor import video_sensor
from video_pipeline.defs.videos import video_definitions

# Dagster warns of its own use of this parameter whenever it resolves a sensor.
warnings.filterwarnings("ignore", "Parameter `owners` of initializer `SensorDefinition", dg.BetaWarning)


def catalog_definitions(outline: Outline, caller: Caller | None = None) -> dg.Definitions:
    assert outline.catalog
    names = Names(outline.catalog)
    imported = import_assets(names, outline, caller)
    health = health_checks(names)
    video, by_key = video_definitions(names)

    def job(name: str, selection: dg.AssetSelection, description: str) -> Any:
        # One process: the steps pass no data, and a process apiece would cost more than most runs do.
        return dg.define_asset_job(
            names.of(name), selection, description=description, executor_def=dg.in_process_executor
        )

    videos = job("videos", dg.AssetSelection.assets(video), "Makes the videos of a range of partitions.")
    jobs = [
        job("import", dg.AssetSelection.assets(imported), "Imports the catalog and queues its jobs."),
        job("health", dg.AssetSelection.checks(health), "Checks the queue's health."),
        videos,
        by_key,
    ]
    hourly_health = dg.ScheduleDefinition(
        name=names.of("hourly_health"),
        job_name=names.of("health"),
        cron_schedule="17 * * * *",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    own = dg.Definitions(
        assets=[imported, video],
        asset_checks=[health],
        jobs=jobs,
        schedules=[hourly_health, *([nightly_schedule(names, outline)] if outline.schedule else [])],
        sensors=[video_sensor(names, [videos, by_key]), *import_sensors(names, outline)],
    )
    of_shop = [product_page_definitions(names)] if outline.reads_shopify else []
    return dg.Definitions.merge(own, feed_definitions(names, caller), *of_shop)


def broken_plan_definitions(outline: Outline, position: int) -> dg.Definitions:
    """A plan that does not load shows as an asset that says why, and leaves the other plans alone."""

    @dg.asset(
        name=f"{re.sub(r'[^A-Za-z0-9]', '_', Path(outline.file).stem)}_{position}",
        key_prefix="broken_plan",
        group_name="broken_plans",
        description="This plan does not load. Correct it and reload the code location.\n\n    "
        + plain(outline.error).replace("\n", "\n    "),
    )
    def broken_plan() -> None:
        raise dg.Failure(plain(outline.error), allow_retries=False)

    return dg.Definitions(assets=[broken_plan])
