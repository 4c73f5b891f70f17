"""DBOS: a queued workflow of two steps. A step's result is its checkpoint, and a launch recovers what was pending."""

import time
from contextlib import closing

import psycopg
from dbos import DBOS, DBOSClient, run_dbos_database_migrations

from benchmarks.contenders.job import Job, payloads

_NAME, _QUEUE = "benchmark", "videos"
_LOOK_SECONDS = 0.1


def enqueue(assignment):
    url = assignment.settings.database_url
    run_dbos_database_migrations(url)
    # One transaction for each workflow, and not timed, so it need not wait for the disk.
    client = DBOSClient(system_database_url=f"{url}?options=-csynchronous_commit%3Doff", application_name=_NAME)
    for payload in payloads(assignment):
        client.enqueue({"queue_name": _QUEUE, "workflow_name": "make_video"}, payload)
    client.destroy()
    with closing(psycopg.connect(url, autocommit=True)) as connection:
        connection.execute("ANALYZE")


def work(assignment):
    job, tuning = Job(assignment), assignment.tuning

    @DBOS.step()
    def submit(payload):
        return job.submit(payload)

    @DBOS.step()
    def collect(payload, remote_id):
        return job.collect(payload, remote_id)

    @DBOS.workflow(name="make_video")
    def make_video(payload):
        return collect(payload, submit(payload))

    # Without a Conductor key or OTLP, DBOS talks to its database alone.
    DBOS(
        config={
            "name": _NAME,
            "system_database_url": assignment.settings.database_url,
            "application_version": "1",
            "enable_otlp": False,
            "log_level": "WARNING",
        }
    )
    DBOS.launch()
    DBOS.register_queue(_QUEUE, worker_concurrency=tuning["concurrency"], polling_interval_sec=tuning["poll_seconds"])
    while DBOS.list_queued_workflows(limit=1, load_input=False):
        time.sleep(_LOOK_SECONDS)
