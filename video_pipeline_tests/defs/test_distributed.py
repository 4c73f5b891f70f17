"""The configuration in deploy/, run for real: Celery on Redis, two workers, Postgres and S3."""

import shutil
import subprocess
from collections import Counter

import psutil
import pytest

from video_pipeline.hashing import sha256
from video_pipeline_tests.support.dagster import PORT, Deployment, kill_tree
from video_pipeline_tests.support.processes import ROOT, find_program, free_ports, wait_until

pytestmark = pytest.mark.e2e
WORKER = ["dagster-celery", "worker", "start", "--app", "dagster_celery.app", "--config-yaml", "celery.yaml"]


@pytest.fixture
def redis_url(tmp_path):
    [port] = free_ports(1)
    command = [find_program("redis-server", "redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        yield f"redis://127.0.0.1:{port}/0"
        server.kill()


def test_killing_a_worker_midway_loses_nothing_and_bills_once(sqlite_shop, atlas, postgres, s3, redis_url):
    shop, database = sqlite_shop.stock(100).buy_from(atlas, max_in_flight=5), postgres.new_database()
    for file in ("deploy/dagster.yaml", "deploy/celery.yaml", "workspace.yaml"):
        shutil.copy(ROOT / file, shop.folder)
    shop.env.update(
        VIDEO_PIPELINE_PLANS=str(shop.plan_file),
        VIDEO_PIPELINE_DATABASE_URL=database,
        VIDEO_PIPELINE_STORAGE=s3.new_storage(),
        VIDEO_PIPELINE_LEASE_SECONDS="5",
        DAGSTER_HOME=str(shop.folder),
        DAGSTER_POSTGRES_URL=database.replace("postgresql:", "postgresql+psycopg2:"),
        CELERY_BROKER_URL=redis_url,
    )
    atlas.generation_seconds, atlas.latency = 0.5, 0.05
    assert "is at schema" in shop.cli("db", "upgrade")
    webserver = ["dagster-webserver", "--host", "127.0.0.1", "--port", PORT]

    with Deployment(shop, WORKER, WORKER, webserver, ["dagster-daemon", "run"]) as dagster:
        dagster.launch("shop_import")
        wait_until(lambda: len(atlas.ledger) >= 30, 180, every=0.002)
        buyer = psutil.Process(int(shop.rows("attempt")[0].worker.split(":")[1]))
        [victim] = [worker for worker in dagster.processes[:2] if worker.pid in [each.pid for each in buyer.parents()]]
        kill_tree(victim.pid)
        assert len(atlas.ledger) < 100

        dagster.wait_for(green=100)

        assert [run["status"] for run in dagster.runs("videos")][-1] == "FAILURE"
    assert list(Counter(bill.prompt for bill in atlas.ledger).values()) == [1] * 100
    billed = {bill.prompt: sha256(bill.video) for bill in atlas.ledger}
    assert {job.request["prompt"]: sha256(shop.pipeline.store.read(job.object_key)) for job in shop.jobs()} == billed
