"""One run's share of the queue: a worker on its own thread, while this thread tells Dagster what has finished."""

from concurrent.futures import ThreadPoolExecutor, wait
from datetime import datetime

import dagster as dg
from sqlalchemy import select

from video_pipeline.db.bulk import among, unindexed
from video_pipeline.db.tables import video_job
from video_pipeline.defs import backfills, outbox, runs
from video_pipeline.defs.names import Names
from video_pipeline.defs.next_steps import import_first
from video_pipeline.defs.partitions import describe_strays
from video_pipeline.defs.plain import plain
from video_pipeline.defs.run_report import RunReport
from video_pipeline.defs.selection import why_not_to_pay_again
from video_pipeline.operations import pausing, retrying
from video_pipeline.operations.job_filter import JobFilter
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue.turn import turn
from video_pipeline.spending.scope import Scope
from video_pipeline.worker.loop import Worker
from video_pipeline.worker.milestones import Milestone

_REPORT_SECONDS = 0.5


class VideoRun:
    def __init__(self, context: dg.OpExecutionContext, pipeline: Pipeline, names: Names, keys: list[str]) -> None:
        self._context, self._pipeline, self._names, self._database = context, pipeline, names, pipeline.database
        with self._database.read() as tx:
            named = select(*video_job.c["id", "key", "clip_id"]).where(among(video_job.c.key, keys))
            jobs = tx.execute(named.where(unindexed(video_job.c.catalog) == names.catalog)).all()
        self._keys, self._clip_ids = [job.key for job in jobs], frozenset(job.clip_id for job in jobs)
        self._strays = sorted(set(keys).difference(self._keys))
        self._report = RunReport(context, pipeline, names, {job.id: job.key for job in jobs})

    def begin(self) -> None:
        if self._strays:
            self._pass_over_strays()
        with self._database.write() as tx:
            # If this run fails, it turns red whatever it has not logged, even what was green before.
            outbox.announce_settled(tx, self._names.catalog, self._keys)
        if self._keys and (asked_at := runs.asked_by_a_person_at(self._context.instance, self._context.run)):
            self._retry(asked_at)

    def work(self, until: Milestone) -> None:
        worker = Worker(self._pipeline, Scope(self._names.catalog, self._clip_ids))
        with ThreadPoolExecutor(1) as thread:
            working = thread.submit(worker.run, until)
            try:
                while not working.done():
                    if not self._report.show_complete():
                        wait([working], _REPORT_SECONDS)
            except BaseException:
                worker.stop()
                wait([working])
                self._stop_unsent_if_terminated()
                raise
        working.result()

    def finish(self) -> None:
        self._report.finish()

    def _pass_over_strays(self) -> None:
        said = f"{describe_strays(self._strays, self._names)} The sensor drops such partitions."
        if not self._keys:
            raise dg.Failure(plain(f"{said} {import_first(self._names)} The ledger is at {self._database}."))
        self._context.log.warning(plain(said))

    def _retry(self, asked_at: datetime) -> None:
        """First all that costs nothing more, then the rest if the selection shows that the person meant it."""
        instance, run, jobs = self._context.instance, self._context.run, JobFilter(keys=self._keys)
        with turn(self._database, runs.actor_of(run)) as queue:
            pausing.probe_paused_accounts(queue)
            retried = retrying.retry(queue, jobs, asked_at, pay_again=False)
        if retried.clips or retried.captions or retried.left_alone:
            self._context.log.info(plain(str(retried)))
        if not retried.not_bought_again.clips:
            return
        backfill = backfills.backfill_of(instance, run)
        selection = backfills.keys_in(instance, backfill) if backfill else self._keys
        if objection := why_not_to_pay_again(instance, self._database, self._names, selection, asked_at):
            said = (
                f"Not bought again, as a failed attempt was billed and {objection}: {retried.not_bought_again}. "
                "To pay again, launch retry_video_jobs."
            )
        else:
            with turn(self._database, runs.actor_of(run)) as queue:
                said = str(retrying.retry(queue, jobs, asked_at))
        self._context.log.warning(plain(said))

    def _stop_unsent_if_terminated(self) -> None:
        """A person's "terminate" must stop the spending, which the sensor would otherwise take up again."""
        run = self._context.instance.get_run_by_id(self._context.run_id)
        if run and run.status in (dg.DagsterRunStatus.CANCELING, dg.DagsterRunStatus.CANCELED):
            with turn(self._database, runs.actor_of(run)) as queue:
                pausing.stop_unsent(queue, self._clip_ids, f"run {run.run_id[:8]} was terminated")
