"""The Dagster entry point, and `build_definitions` for a code location of your own."""

import logging
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import dagster as dg

from video_pipeline.defs.catalog import broken_plan_definitions, catalog_definitions
from video_pipeline.defs.operations import operator_jobs
from video_pipeline.defs.outlines import outlines_of
from video_pipeline.defs.resources import RESOURCE_KEY, PipelineResource
from video_pipeline.defs.upkeep import video_pipeline_alerts, video_pipeline_pruning
from video_pipeline.plan.loading import plan_files
from video_pipeline.settings import Settings

__all__ = ["PipelineResource", "build_definitions", "defs"]

PlanPath = str | PathLike[str]


def build_definitions(plans: PlanPath | Iterable[PlanPath], resource: PipelineResource | None = None) -> dg.Definitions:
    """Each path is a plan or a folder of plans. Join the result to your own with `Definitions.merge`."""
    paths = [plans] if isinstance(plans, str | PathLike) else plans
    parts = [
        dg.Definitions(
            jobs=operator_jobs(),
            sensors=[video_pipeline_alerts],
            schedules=[video_pipeline_pruning],
            resources={RESOURCE_KEY: resource or PipelineResource.from_environment()},
        )
    ]
    for outline in outlines_of(list(dict.fromkeys(file for path in paths for file in plan_files(Path(path))))):
        if outline.error:
            logging.getLogger(__name__).error("%s", outline.error)
            parts.append(broken_plan_definitions(outline, len(parts)))
        if outline.catalog:
            parts.append(catalog_definitions(outline))
    return dg.Definitions.merge(*parts)


@dg.definitions
def defs() -> dg.Definitions:
    own = build_definitions(Settings.load().plans)
    return dg.Definitions.merge(own, dg.Definitions(executor=dg.in_process_executor))
