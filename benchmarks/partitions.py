"""Partitions a second through Dagster's daemon, from the first run's request to the last run's end, all green.

Dagster's storage and ours are on the same kind of database, and the provider is instant. Beside the sensor's range
runs: a sample of the same asset with the sensor stopped and a run for each partition, through the same run queue.
CPU is that of the daemon, the webserver and the runs, without Postgres.
"""

from functools import partial

import yaml

from benchmarks.harness.dagster_runs import video_runs, wait_for_videos
from benchmarks.harness.lab import require
from benchmarks.harness.meters import tree_cpu
from benchmarks.harness.report import compared, print_figures
from benchmarks.throughput import FLAT_OUT
from video_pipeline_tests.simulator import simulate
from video_pipeline_tests.support.dagster import Deployment
from video_pipeline_tests.support.processes import ROOT, wait_until

_WAYS = ("ranges", "a run per partition")
_HEADINGS = {"count": "partitions", "runs": "runs", "rate": "partitions/s", "wall": "wall s", "cpu": "CPU s"}


def measure(lab):
    jobs, sample = lab.size((1000, 15), quick=(100, 2))
    databases = lab.size(["SQLite", "Postgres"], quick=["Postgres"])
    found = lab.medians({database: partial(_run, lab, database, jobs, sample) for database in databases}, rounds=1)
    rows = {
        f"{database}, {way}": {figure: figures[way, figure] for figure in _HEADINGS}
        for database, figures in found.items()
        for way in _WAYS
    }
    print_figures("Database, runs", rows, **_HEADINGS)
    for database, figures in found.items():
        rates = (figures[way, "rate"] for way in _WAYS)
        yield compared(f"Partitions through the daemon, {database}", "a second", *rates, _WAYS[1], at_least=100)


def _run(lab, database, jobs, sample):
    with simulate("atlas") as atlas, lab.shop(sqlite=database == "SQLite") as shop:
        shop.stock(jobs).buy_from(atlas, **FLAT_OUT)
        _configure_dagster(shop)
        with Deployment(shop) as dagster:
            in_ranges = _timed(dagster, atlas, jobs, shop.import_)
            keys = _add_partitions_without_runs(dagster, sample)
            one_by_one = _timed(dagster, atlas, sample, partial(_launch_each, dagster, keys))
        require("bills", len(atlas.ledger), jobs + sample)
        require("jobs", shop.states(), {"complete": jobs + sample})
    ways = zip(_WAYS, (in_ranges, one_by_one), strict=True)
    return {(way, figure): value for way, figures in ways for figure, value in figures.items()}


def _configure_dagster(shop):
    config = yaml.safe_load((ROOT / "dagster.yaml").read_text())
    if url := shop.env.get("VIDEO_PIPELINE_DATABASE_URL"):
        config["storage"] = {"postgres": {"postgres_url": url.replace("postgresql:", "postgresql+psycopg2:")}}
    (home := shop.folder / "dagster-home").mkdir()
    (home / "dagster.yaml").write_text(yaml.safe_dump(config))
    shop.env["DAGSTER_HOME"] = str(home)


def _timed(dagster, atlas, count, begin):
    earlier, total = {run["id"] for run in video_runs(dagster)}, len(atlas.ledger) + count
    cpu = tree_cpu(dagster.processes[0].pid)
    begin()
    wait_for_videos(dagster, atlas, total)
    cpu = tree_cpu(dagster.processes[0].pid) - cpu
    runs = [run for run in video_runs(dagster) if run["id"] not in earlier]
    wall = max(run["endTime"] for run in runs) - min(run["creationTime"] for run in runs)
    return {"count": count, "runs": len(runs), "rate": count / wall, "wall": wall, "cpu": cpu}


def _add_partitions_without_runs(dagster, count):
    """On a paused queue the sensor registers new keys, but requests nothing."""
    shop, before = dagster.shop, dagster.partitions().keys()
    shop.cli("pause")
    shop.stock(len(before) + count).import_()
    wait_until(lambda: len(dagster.partitions()) == len(shop.products), 120, every=1)
    dagster.stop_sensor("video_sensor")
    shop.cli("resume")
    return dagster.partitions().keys() - before


def _launch_each(dagster, keys):
    for key in keys:
        dagster.launch(f"{dagster.catalog}_videos", tags={"dagster/partition": key})
