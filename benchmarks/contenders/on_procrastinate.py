"""Procrastinate, with an async task on uvloop. Stalled jobs are retried by their worker's heartbeat."""

import asyncio

import procrastinate
import uvloop

from benchmarks.contenders.async_job import open_job
from benchmarks.contenders.job import CREATE_CHECKPOINTS, payloads

_LOOK_SECONDS = 0.05


def enqueue(assignment):
    uvloop.run(_enqueue(assignment))


def work(assignment):
    uvloop.run(_work(assignment))


async def _make_video(context, **payload):
    database, job, job_id = context.app.connector, context.additional_context["job"], context.job.id
    find = "SELECT remote_id FROM checkpoint WHERE job_id = %(id)s"
    if context.job.attempts and (saved := await database.execute_query_all_async(find, id=job_id)):
        remote_id = saved[0]["remote_id"]
    else:
        remote_id = await job.submit(payload)
        save = "INSERT INTO checkpoint VALUES (%(id)s, %(remote_id)s)"
        await database.execute_query_async(save, id=job_id, remote_id=remote_id)
    await job.collect(payload, remote_id)


def _app(assignment):
    connector = procrastinate.PsycopgConnector(conninfo=assignment.settings.database_url, min_size=4, max_size=8)
    app = procrastinate.App(connector=connector)
    app.task(name="make_video", pass_context=True)(_make_video)
    return app


async def _enqueue(assignment):
    async with _app(assignment).open_async() as app:
        await app.schema_manager.apply_schema_async()
        await app.connector.execute_query_async(CREATE_CHECKPOINTS)
        await app.tasks["make_video"].batch_defer_async(*payloads(assignment))
        await app.connector.execute_query_async("ANALYZE")


async def _work(assignment):
    lease_seconds = assignment.settings.lease_seconds
    async with _app(assignment).open_async() as app, open_job(assignment) as job:
        while True:
            for stalled in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=lease_seconds):
                await app.job_manager.retry_job(stalled)
            await app.run_worker_async(
                concurrency=assignment.tuning["concurrency"],
                wait=False,
                listen_notify=False,
                update_heartbeat_interval=lease_seconds / 3,
                stalled_worker_timeout=lease_seconds,
                additional_context={"job": job},
            )
            if not await app.job_manager.list_jobs_async(status="doing"):
                return
            await asyncio.sleep(_LOOK_SECONDS)
