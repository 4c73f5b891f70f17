"""Storing new jobs on Postgres, from a catalog that is already expanded in memory.

We write, in short transactions that let other writers in: a row for each job with its unique key, a row that ties it
to its import, a clip and its demand for every three jobs, and a snapshot and a product for every twelve.
We run ANALYZE.
PgQueuer, in one call, writes a queue row and a log row for each job, with the job and its request as JSON and no
unique key. Each side's time includes encoding its rows.
"""

import gc
from functools import partial
from pathlib import Path

import asyncpg
import psycopg
import uvloop
from pgqueuer import Queries

from benchmarks.contenders.on_pgqueuer import enqueue_all
from benchmarks.harness import catalogs
from benchmarks.harness.lab import require
from benchmarks.harness.meters import stopwatch
from benchmarks.harness.processes import Child
from benchmarks.harness.report import compared, print_figures
from video_pipeline.imports.assessment import assess
from video_pipeline.imports.compiling import compile_plan
from video_pipeline.imports.draft import read_draft
from video_pipeline.imports.records import import_record
from video_pipeline.imports.staging import StagedImport
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.loading import load_plan
from video_pipeline.queue.turn import turn
from video_pipeline.settings import Settings


def measure(lab):
    products = lab.size(8334, quick=500)
    contenders = {
        "video-pipeline": partial(_run, lab, products, "store_ours", "video_job"),
        "PgQueuer": partial(_run, lab, products, "store_in_pgqueuer", "pgqueuer"),
    }
    found = lab.medians(contenders, rounds=3)
    title = f"{products * catalogs.JOBS_PER_PRODUCT:,} new jobs"
    print_figures(title, found, rate="jobs/s", wall="wall s", cpu="client CPU s", server_cpu="Postgres CPU s")
    yield compared(f"Storing {title}", "jobs/s", *(each["rate"] for each in found.values()), "PgQueuer", at_least=2)


def _run(lab, products, function, table):
    jobs = products * catalogs.JOBS_PER_PRODUCT
    with lab.shop(sqlite=False) as shop:
        arguments = {"plan_file": str(catalogs.fill(shop, products).plan_file), "server_pid": lab.server_pid}
        figures = Child(shop.folder, shop.env, f"{__name__}:{function}", **arguments).result()
        with psycopg.connect(shop.env["VIDEO_PIPELINE_DATABASE_URL"]) as connection:
            require(f"rows in {table}", connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0], jobs)
    return figures | {"rate": jobs / figures["wall"]}


def store_ours(plan_file, server_pid):
    pipeline, draft, assessment = _expanded(plan_file)
    with stopwatch(server_pid) as figures:
        with turn(pipeline.database, "a benchmark") as queue:
            staged = StagedImport(pipeline.database, queue, import_record(draft, assessment.report))
        staged.put_in_force(assessment.changes, draft.snapshots, assessment.rebuying)
    return figures


def store_in_pgqueuer(plan_file, server_pid):
    pipeline, _, assessment = _expanded(plan_file)
    payloads = [_payload(job, assessment.changes.clips[job.request_hash]) for job in assessment.changes.jobs()]

    async def store():
        connection = await asyncpg.connect(pipeline.settings.database_url)
        queries = Queries.from_asyncpg_connection(connection)
        await queries.install()
        with stopwatch(server_pid) as figures:
            await enqueue_all(queries, payloads)
        await connection.close()
        return figures

    return uvloop.run(store())


def _expanded(plan_file):
    gc.disable()  # as an import does, and so for both
    pipeline, plan = Pipeline.open(Settings()), load_plan(Path(plan_file))
    draft = read_draft(pipeline, compile_plan(plan), None, keep=True)
    with pipeline.database.read() as tx:
        return pipeline, draft, assess(tx, draft)


def _payload(job, clip):
    product, recipe = job.offer.product, job.recipe
    return {
        "key": job.key,
        "product_id": product.id,
        "template": recipe.name,
        "template_version": recipe.template.version,
        "locale": recipe.locale,
        "aspect_ratio": job.aspect_ratio,
        "variant": recipe.variant,
        "captions": job.captions.decode(),
        "shown_price": job.shown_price,
        "request_hash": job.request_hash,
        "copy_finding": job.copy_finding,
        "row": product.row,
        "snapshot_hash": job.offer.snapshot_hash,
        "request": clip.request,
    }
