"""What a run tells Dagster of its jobs: each finished video at once, and at its end why the others have none."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import dagster as dg

from video_pipeline import __version__
from video_pipeline.batching import batched
from video_pipeline.defs import events, outbox, runs
from video_pipeline.defs.checks import show_parked
from video_pipeline.defs.import_events import JOB_SET_VERSION
from video_pipeline.defs.metadata import NO_VIDEO, explanation_metadata, video_metadata
from video_pipeline.defs.names import Names
from video_pipeline.defs.next_steps import cause_and_cure, next_step
from video_pipeline.defs.plain import plain
from video_pipeline.defs.selection import IN_FAILED_RUN
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.states import AWAITING_PERSON, State
from video_pipeline.reports.explanations import Explanation, explain
from video_pipeline.reports.lineage import Lineage, lineages
from video_pipeline.reports.waits import Waits
from video_pipeline.words import counted

_JOBS_PER_REPORT = 200
_EXAMPLES = 10
_NOT_TO_BE_MADE = (State.SUPERSEDED, State.BLOCKED)

Explained = list[tuple[Lineage, Explanation]]


class RunReport:
    def __init__(
        self, context: dg.OpExecutionContext, pipeline: Pipeline, names: Names, keys: Mapping[int, str]
    ) -> None:
        """`keys` has the run's jobs, by id."""
        self._context, self._pipeline, self._names, self._keys = context, pipeline, names, keys
        self._database, self._asset = pipeline.database, names.asset("video")
        logged = context.instance.get_records_for_run(context.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
        self._shown = {record.partition_key for record in logged.records}

    def show_complete(self) -> bool:
        """Returns whether more may be waiting."""
        with self._database.read() as tx:
            news = dict(sorted(outbox.news_among(tx, self._keys, complete_only=True).items())[:_JOBS_PER_REPORT])
        if news:
            complete, _ = self._show_videos(news)
            with self._database.write() as tx:
                outbox.mark_reported(tx, {job_id: news[job_id] for job_id in complete})
        return len(news) == _JOBS_PER_REPORT

    def finish(self) -> None:
        """Log every job's last word, and fail if any needs a person."""
        with self._database.read() as tx:
            news = outbox.news_among(tx, self._keys, complete_only=False)
        unshown = sorted(job_id for job_id, key in self._keys.items() if key not in self._shown)
        unfinished = [each for batch in batched(unshown, _JOBS_PER_REPORT) for each in self._show_videos(batch)[1]]
        red = [(job, explanation) for job, explanation in unfinished if self._is_red(job, explanation)]
        for job, _ in [] if self._context.has_partitions else red:
            events.plan_partition(self._context, self._asset, job.key)
        # A failed range turns all its unfinished partitions red, so each of them must say why.
        turned_red = {job.id for job, _ in (unfinished if red and self._context.has_partitions else red)}
        worth_a_word = turned_red | news.keys()
        self._observe([each for each in unfinished if each[0].id in worth_a_word or _is_settled(each[0])], turned_red)
        with self._database.write() as tx:
            # A job that was shown complete and has been rejected since keeps its news, for the next run.
            outbox.mark_reported(tx, {job_id: news[job_id] for job_id in news.keys() & unshown})
        self._say_what_waits(unfinished)
        show_parked(self._context.instance, self._pipeline, self._names)
        if red:
            raise self._failure(red)

    def _show_videos(self, job_ids: Collection[int]) -> tuple[list[int], Explained]:
        """Returns the ids of the jobs that have a video, and the jobs that need an explanation."""
        with self._database.read() as tx:
            jobs = lineages(tx, self._pipeline.store, job_ids)
            explanations = explain(tx, self._names.catalog, jobs)
        videos, provenance = [job for job in jobs if job.sha256], self._provenance()
        materializations = [
            dg.AssetMaterialization(
                self._asset,
                metadata=plain(self._metadata(job, explanations.get(job.id))),
                partition=job.key,
                tags=plain(provenance),
            )
            for job in videos
        ]
        events.log_together(self._context, materializations)
        self._shown.update(job.key for job in videos)
        return [job.id for job in videos], [
            (job, explanations[job.id]) for job in jobs if not job.sha256 and job.id in explanations
        ]

    def _observe(self, jobs: Explained, turned_red: set[int]) -> None:
        for batch in batched(jobs, _JOBS_PER_REPORT):
            observations = [
                dg.AssetObservation(
                    self._asset,
                    description=plain(explanation.why),
                    metadata=plain(
                        self._metadata(job, explanation) | (NO_VIDEO if job.key in self._once_green else {})
                    ),
                    partition=job.key,
                    tags=plain({IN_FAILED_RUN: "true"} if job.id in turned_red else {}),
                )
                for job, explanation in batch
            ]
            events.log_together(self._context, observations)

    def _metadata(self, job: Lineage, explanation: Explanation | None) -> dict[str, Any]:
        return (explanation_metadata(job, explanation) if explanation else {}) | video_metadata(job, self._pipeline)

    def _is_red(self, job: Lineage, explanation: Explanation) -> bool:
        if job.state in (State.NEEDS_ATTENTION, State.REJECTED) or any(wait.is_fault for wait in explanation.waits):
            return True
        # A video that has gone back to review, or made way for a new take, must not stay green.
        return job.state not in _NOT_TO_BE_MADE and job.key in self._once_green

    @cached_property
    def _once_green(self) -> set[str]:
        return self._context.instance.get_materialized_partitions(self._asset)

    def _say_what_waits(self, unfinished: Explained) -> None:
        with self._database.read() as tx:
            waits = Waits(tx, self._names.catalog).of()
        if waits:
            self._context.log.warning(plain(f"No more clips are bought for now. {cause_and_cure(waits)}"))
            causes = ", ".join(sorted({wait.cause for wait in waits}))
            self._context.instance.add_run_tags(self._context.run_id, {runs.WAITING_FOR: causes})
        if in_review := sum(job.state == State.REVIEW for job, _ in unfinished):
            pages = self._pipeline.settings.pages_url
            self._context.log.info(
                plain(f"To review, at {pages} or with approve_video_jobs: {counted(in_review, 'job')}.")
            )

    def _failure(self, red: Explained) -> dg.Failure:
        """Jobs that fail alike share their lines, so that a bad key is named once and hides no other reason."""
        keys_by_advice = defaultdict(list)
        for job, explanation in red:
            keys_by_advice[f"{explanation.why}\n{next_step(job, explanation.waits)}"].append(job.key)
        paragraphs = [f"No video for {len(red):,} of {counted(len(self._keys), 'partition')}."]
        for advice, (key, *others) in list(keys_by_advice.items())[:_EXAMPLES]:
            paragraphs.append(f"{key}{f' and {len(others):,} more' if others else ''}: {advice}")
        if len(keys_by_advice) > _EXAMPLES:
            paragraphs.append('For the others, open the partition and press "View all historical events".')
        return runs.failure_on_purpose(self._context.instance, self._context.run_id, "\n\n".join(paragraphs))

    def _provenance(self) -> dict[str, Any]:
        """Without these, Dagster would call every video stale after each import."""
        job_set = self._names.asset("video_jobs").to_user_string()
        return {
            "dagster/code_version": __version__,
            f"dagster/input_data_version/{job_set}": JOB_SET_VERSION,
            f"dagster/input_event_pointer/{job_set}": "NULL",
        }


def _is_settled(job: Lineage) -> bool:
    return job.state in (*AWAITING_PERSON, *_NOT_TO_BE_MADE)
