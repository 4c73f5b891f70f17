"""The `video` asset. Its ops are milestones of one pipelined worker, so early clips are stored while late ones wait."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from video_pipeline.defs import runs
from video_pipeline.defs.batches import JOBS_AT_ONCE
from video_pipeline.defs.metadata import column_schema
from video_pipeline.defs.names import Names
from video_pipeline.defs.next_steps import import_first
from video_pipeline.defs.resources import RESOURCE_KEY
from video_pipeline.defs.video_run import VideoRun
from video_pipeline.worker.milestones import Milestone

_MILESTONES = {
    "submit": (Milestone.SUBMITTED, "Works until every clip that may be bought is accepted by its provider."),
    "poll": (Milestone.GENERATED, "Works until every accepted clip is generated."),
    "materialize": (Milestone.IDLE, "Works until every clip is stored and captioned; fails if a job needs a person."),
}
_DESCRIPTION = "One verified video for each job. Materializing a finished one buys nothing."
_WHY_RED = (
    "To see why a partition is red, press **View logs** on its page. "
    "The check [nothing_parked](video_jobs?view=checks&checkDetail=nothing_parked) lists the parked ones together."
)
_KEYS = {"keys": dg.Field([str], default_value=[], description="Job keys, for a run that has no partitions.")}


def video_definitions(names: Names) -> tuple[dg.AssetsDefinition, dg.JobDefinition]:
    """The partitioned asset, and the same graph as a job for keys that form no range."""
    submit, poll, materialize = (_milestone_op(names, name).alias(name) for name in _MILESTONES)

    @dg.config_mapping(config_schema=_KEYS)
    def same_keys(config: Any) -> Any:
        return {name: {"config": config} for name in _MILESTONES}

    @dg.graph(name=names.of("video"), ins={"video_jobs": dg.GraphIn()}, config=same_keys)
    def video(video_jobs: Any) -> Any:
        return materialize(poll(submit(video_jobs)))

    asset = dg.AssetsDefinition.from_graph(
        video,
        keys_by_input_name={"video_jobs": names.asset("video_jobs")},
        keys_by_output_name={"result": names.asset("video")},
        partitions_def=names.partitions,
        backfill_policy=dg.BackfillPolicy.multi_run(JOBS_AT_ONCE),
        descriptions_by_output_name={"result": f"{_DESCRIPTION} {import_first(names)}\n\n{_WHY_RED}"},
        metadata_by_output_name={
            "result": column_schema(
                uri="The video in our own storage",
                sha256="Its checksum",
                attempts="Every call that was, or may have been, paid for",
                cost_usd="Of its clip, which other videos may share",
                import_id="The import that made its job",
                row="The catalog row, as a spreadsheet numbers it",
            )
        },
        tags_by_output_name={"result": {"dagster/kind/python": "", "dagster/kind/mp4": ""}},
        group_name=names.group,
    )

    @dg.job(
        name=names.of("videos_by_key"),
        description="Works on scattered job keys in one run.",
        executor_def=dg.in_process_executor,
    )
    def by_key() -> None:
        video.alias("video")()

    return asset, by_key


def _milestone_op(names: Names, name: str) -> dg.OpDefinition:
    milestone, description = _MILESTONES[name]
    is_last = milestone == Milestone.IDLE

    # The last output is never yielded: that would mark every partition green, and each job is logged by itself.
    @dg.op(
        name=names.of(name),
        description=description,
        ins={"after": dg.In(dg.Nothing)},
        out=dg.Out(dg.Nothing, is_required=not is_last),
        config_schema=_KEYS,
        required_resource_keys={RESOURCE_KEY},
    )
    def work(context: dg.OpExecutionContext) -> Iterator[dg.Output[None]]:
        keys = list(context.partition_keys) if context.has_partitions else context.op_config["keys"]
        with (
            getattr(context.resources, RESOURCE_KEY).open() as pipeline,
            runs.heartbeat(context.instance, context.run_id, pipeline.settings.lease_seconds),
        ):
            run = VideoRun(context, pipeline, names, keys)
            if milestone == Milestone.SUBMITTED:
                run.begin()
            run.work(milestone)
            if is_last:
                run.finish()
        if not is_last:
            yield dg.Output(None)

    return work
