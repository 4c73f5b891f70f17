"""PgQueuer on asyncpg and uvloop. It picks a job again once its heartbeat is stale."""

import json
from datetime import timedelta

import asyncpg
import uvloop
from pgqueuer import Queries, QueueManager
from pgqueuer.types import QueueExecutionMode

from benchmarks.contenders.async_job import open_job
from benchmarks.contenders.job import CREATE_CHECKPOINTS, payloads

_ENTRYPOINT = "make_video"
_LOOK_SECONDS = 0.05


def enqueue(assignment):
    uvloop.run(_enqueue(assignment))


def work(assignment):
    uvloop.run(_work(assignment))


async def enqueue_all(queries, jobs):
    bodies = [json.dumps(job).encode() for job in jobs]
    return await queries.enqueue([_ENTRYPOINT] * len(bodies), bodies, [0] * len(bodies))


async def _enqueue(assignment):
    connection = await asyncpg.connect(assignment.settings.database_url)
    queries = Queries.from_asyncpg_connection(connection)
    await queries.install()
    await connection.execute(CREATE_CHECKPOINTS)
    await enqueue_all(queries, payloads(assignment))
    await connection.execute("ANALYZE")
    await connection.close()


async def _work(assignment):
    url, tuning = assignment.settings.database_url, assignment.tuning
    async with (
        asyncpg.create_pool(url, min_size=4, max_size=4, reset=_leave_as_is) as pool,
        open_job(assignment) as job,
    ):

        async def make_video(queued):
            payload = json.loads(queued.payload)
            if not (remote_id := await pool.fetchval("SELECT remote_id FROM checkpoint WHERE job_id = $1", queued.id)):
                remote_id = await job.submit(payload)
                await pool.execute("INSERT INTO checkpoint VALUES ($1, $2)", queued.id, remote_id)
            await job.collect(payload, remote_id)

        connection = await asyncpg.connect(url)
        # Draining does not wait for a dead worker's jobs to go stale.
        while await pool.fetchval("SELECT EXISTS (SELECT FROM pgqueuer)"):
            manager = QueueManager(Queries.from_asyncpg_connection(connection))
            manager.entrypoint(_ENTRYPOINT)(make_video)
            await manager.run(
                mode=QueueExecutionMode.drain,
                batch_size=tuning["batch"],
                max_concurrent_tasks=tuning["concurrency"],
                dequeue_timeout=timedelta(seconds=_LOOK_SECONDS),
                heartbeat_timeout=timedelta(seconds=assignment.settings.lease_seconds),
            )
        await connection.close()


async def _leave_as_is(connection):
    """Spares the query with which asyncpg resets a connection after each use."""
