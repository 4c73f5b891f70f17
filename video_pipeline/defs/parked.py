"""A check that lists the parked jobs. Dagster shows a partition's metadata only once it has had a video."""

import dagster as dg
from sqlalchemy import select, union_all

from video_pipeline.db import tables
from video_pipeline.db.database import Transaction
from video_pipeline.defs.metadata import text_table
from video_pipeline.defs.names import Names
from video_pipeline.defs.next_steps import next_step
from video_pipeline.defs.plain import plain
from video_pipeline.queue.catalogs import newest_current_ids
from video_pipeline.reports.explanations import explain
from video_pipeline.reports.gallery import ways_to_be_in
from video_pipeline.reports.lineage import lineages
from video_pipeline.reports.stages import Stage
from video_pipeline.storage.store import Store
from video_pipeline.words import counted

NOTHING_PARKED = "nothing_parked"
_JOBS_LISTED = 50


def nothing_parked(tx: Transaction, store: Store, names: Names) -> dg.AssetCheckResult:
    ways = ways_to_be_in(Stage.PARKED, newest_current_ids(tx, names.catalog))
    parked = union_all(*(select(tables.video_job.c.id).where(way) for way in ways))
    job_ids = sorted(tx.scalars(parked))
    jobs = lineages(tx, store, job_ids[:_JOBS_LISTED])
    explanations = explain(tx, names.catalog, jobs)
    rows = [{"key": job.key, "why": explanations[job.id].why, "next_step": next_step(job, [])} for job in jobs]
    listed = f" The first {_JOBS_LISTED} are listed." if len(job_ids) > _JOBS_LISTED else ""
    return dg.AssetCheckResult(
        passed=not job_ids,
        asset_key=names.asset("video_jobs"),
        check_name=NOTHING_PARKED,
        severity=dg.AssetCheckSeverity.WARN,
        description=plain(f"Parked: {counted(len(job_ids), 'job')}.{listed}"),
        metadata=plain({"parked": len(job_ids), "jobs": text_table(rows, ("key", "why", "next_step"))}),
    )
