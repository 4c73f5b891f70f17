"""Jobs a second on Postgres, from an instant provider's first request until the worker finds nothing left.

Each job fits and uploads a picture, submits, saves the provider's id, polls, downloads a tiny clip, decodes every
frame, takes its checksum and stores it durably. Filling the queue is not timed. The simulator shares the cores.
"""

import time
from functools import partial

from benchmarks.contenders import roster
from benchmarks.contenders.roster import CONTENDERS, OURS
from benchmarks.harness.lab import require
from benchmarks.harness.report import compared, print_figures
from video_pipeline_tests.simulator import simulate
from video_pipeline_tests.simulator.videos import unique_video

FLAT_OUT = {"max_in_flight": 1000, "poll_seconds": 0.001}
HEADINGS = {"rate": "jobs/s", "wall": "wall s", "cpu": "worker CPU ms/job", "server_cpu": "Postgres CPU ms/job"}
_TARGETS = {"DBOS": 2, "Procrastinate": 1.5, "PgQueuer": 1.1}


def measure(lab):
    for jobs, rounds in lab.size([(1000, 3), (10_000, 1)], quick=[(200, 1)]):
        found = lab.medians({name: partial(run, lab, name, jobs) for name in CONTENDERS}, rounds=rounds)
        print_figures(f"{jobs:,} jobs", found, **HEADINGS)
        for name, target in _TARGETS.items():
            rates = found[OURS]["rate"], found[name]["rate"]
            yield compared(f"Throughput, {jobs:,} jobs", "jobs/s", *rates, name, at_least=target)


def run(lab, name, jobs, **changed_tuning):
    with simulate("atlas") as atlas, lab.shop(sqlite=False) as shop:
        unique_video("1:1", atlas.seconds, "encoded before the clock starts")
        first_seen = {}

        def note(event):
            first_seen.setdefault(event, time.time())

        atlas.on_event = note
        figures = roster.start(name, lab, shop.stock(jobs).buy_from(atlas, **FLAT_OUT), **changed_tuning).result()
        require(name, roster.audit(shop, atlas), {"duplicates": 0, "unfinished": 0})
    wall = figures["ended_at"] - first_seen["upload"]
    return {"rate": jobs / wall, "wall": wall} | {key: 1000 * figures[key] / jobs for key in ("cpu", "server_cpu")}
