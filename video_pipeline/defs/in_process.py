"""What the sensor and the daemon do over time, done in one go for `video-pipeline run`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg

from video_pipeline.defs import batches, runs
from video_pipeline.defs.caller import Caller
from video_pipeline.defs.catalog import catalog_definitions
from video_pipeline.defs.instance import dagster_environment
from video_pipeline.defs.names import Names
from video_pipeline.defs.outlines import Outline
from video_pipeline.defs.partitions import follow_jobs
from video_pipeline.defs.plain import plain
from video_pipeline.defs.resources import RESOURCE_KEY, PipelineResource
from video_pipeline.delivery.export import Export
from video_pipeline.errors import PipelineError
from video_pipeline.imports.importing import Trial
from video_pipeline.imports.report import ImportReport
from video_pipeline.operations import pausing
from video_pipeline.operations.acting import this_person
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.model import Plan
from video_pipeline.queue.history import latest_event_id
from video_pipeline.queue.turn import turn
from video_pipeline.settings import Settings

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@contextmanager
def open_instance(settings: Settings) -> Iterator[dg.DagsterInstance]:
    os.environ.update(dagster_environment(settings))
    Path(os.environ["DAGSTER_HOME"]).mkdir(parents=True, exist_ok=True)
    with dg.DagsterInstance.get() as instance:
        yield instance


class Materializer:
    def __init__(
        self, instance: dg.DagsterInstance, pipeline: Pipeline, plan: Plan, source: str | None, trial: Trial | None
    ) -> None:
        self._instance, self._pipeline, self._names, self._trial = instance, pipeline, Names(plan.catalog), trial
        self._caller = Caller(source, trial)
        resources = dg.Definitions(resources={RESOURCE_KEY: PipelineResource.from_environment()})
        self._definitions = dg.Definitions.merge(catalog_definitions(Outline.of(plan), self._caller), resources)

    def import_catalog(self) -> ImportReport:
        trial = self._trial or Trial()
        config = {"limit": trial.limit, "skus": list(trial.skus)}
        self._execute(self._names.of("import"), {}, {"ops": {self._names.of("import_catalog"): {"config": config}}})
        assert self._caller.report
        return self._caller.report

    def make_videos(self) -> None:
        with turn(self._pipeline.database, this_person()) as queue:
            pausing.probe_paused_accounts(queue)
        tried: set[str] = set()
        moves_before = None
        while True:
            due, moves = self._next_batches()
            keys = {partition.key for batch in due for partition in batch.partitions}
            # The same jobs again, and nothing moved: a trial is over, or another Dagster keeps claiming the news.
            if keys <= tried and (not keys or self._trial or moves == moves_before):
                return
            for batch in due:
                self._execute(*runs.request_for(self._names, batch))
            tried, moves_before = tried | keys, moves

    def export(self) -> Export:
        self._execute(self._names.of("feed"), {}, {})
        assert self._caller.export
        return self._caller.export

    def deliver(self) -> None:
        self._execute(self._names.of("delivery"), {}, {})

    def _next_batches(self) -> tuple[list[batches.Batch], int]:
        follow_jobs(self._instance, self._pipeline, self._names)
        with self._pipeline.database.read() as tx:
            return (batches.trial_batches if self._trial else batches.next_batches)(
                tx, self._names.catalog
            ), latest_event_id(tx)

    def _execute(self, job: str, tags: dict[str, str], config: dict[str, Any]) -> dg.ExecuteInProcessResult:
        result = self._definitions.resolve_job_def(job).execute_in_process(
            run_config=plain(config | _QUIET),
            instance=self._instance,
            raise_on_error=False,
            tags=plain({"user": this_person(), **tags}),
        )
        run = self._instance.get_run_by_id(result.run_id)
        if not result.success and (not run or not run.is_failure or runs.broke_down(run)):
            raise PipelineError(_failure_of(result))
        return result


def _failure_of(result: dg.ExecuteInProcessResult) -> str:
    """Dagster turns Ctrl-C into a failed run; this turns it back."""
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.error and failure.error.cls_name == "DagsterExecutionInterruptedError":
            raise KeyboardInterrupt
        return (failure.user_failure_data and failure.user_failure_data.description) or str(failure.error)
    return f"Dagster run {result.run_id} did not finish; `video-pipeline ui` shows why"
