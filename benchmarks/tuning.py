"""Each peer's throughput with its usual settings, and with one of them changed. Run only when named.

If a change wins on your machine, put it in `benchmarks/contenders/roster.py`: a peer is measured at its best.
"""

from functools import partial

from benchmarks import throughput
from benchmarks.contenders.roster import NO_DATABASE, PGQUEUER_WITH_REQUESTS
from benchmarks.harness.report import print_figures

_CHANGES = {
    "DBOS": [{"concurrency": 8}, {"concurrency": 32}, {"concurrency": 64, "poll_seconds": 0.2}],
    "Procrastinate": [{"concurrency": 16}, {"threads": 1}, {"threads": 4}, {"http": "requests"}],
    "PgQueuer": [{"concurrency": 256, "batch": 64}, {"threads": 1}, {"threads": 4}],
    PGQUEUER_WITH_REQUESTS: [{"threads": 4}, {"threads": 8}],
    NO_DATABASE: [{"threads": 4}, {"threads": 8}],
}


def measure(lab):
    jobs = lab.size(1000, quick=200)
    for name, changes in _CHANGES.items():
        runs = {str(change or "usual"): partial(throughput.run, lab, name, jobs, **change) for change in [{}, *changes]}
        print_figures(name, lab.medians(runs, rounds=1), **throughput.HEADINGS)
    return []
