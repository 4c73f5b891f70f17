"""Clips paid for twice when a worker is killed between the provider's bill and its reply.

The provider takes no idempotency key but lists its jobs, and answers in 50 ms. The peers save its id as soon as they
have it, and recover by their own means. A peer's duplicates grow with its concurrency, here the one it is fastest at.
"""

import signal
from functools import partial

from benchmarks.contenders import roster
from benchmarks.contenders.roster import OURS
from benchmarks.harness.lab import require
from benchmarks.harness.report import Result, number, print_figures
from video_pipeline_tests.simulator import simulate

_PEERS = ("DBOS", "Procrastinate", "PgQueuer")
_LATENCY_SECONDS = 0.05
_LEASE_SECONDS = 3


def measure(lab):
    jobs, kills = lab.size((300, 5), quick=(100, 1))
    found = lab.medians({name: partial(_run, lab, name, jobs, kills) for name in (OURS, *_PEERS)}, rounds=1)
    title = f"{jobs} jobs, killed {kills}x"
    print_figures(title, found, duplicates="duplicate bills", unfinished="parked or lost")
    ours = found[OURS]
    yield Result(
        f"Duplicate bills, {title}",
        f"{number(ours['duplicates'])}, and {number(ours['unfinished'])} parked or lost",
        "; ".join(f"{number(found[name]['duplicates'])}, {name}" for name in _PEERS),
        None,
        "0, and none parked",
        met=not any(ours.values()),
    )


def _run(lab, name, jobs, kills):
    with simulate("atlas") as atlas, lab.shop(sqlite=False) as shop:
        atlas.latency = _LATENCY_SECONDS
        shop.stock(jobs).buy_from(atlas, max_in_flight=64, settle_seconds=1, timeout_seconds=5)
        shop.env["VIDEO_PIPELINE_LEASE_SECONDS"] = str(_LEASE_SECONDS)
        for kill in range(kills):
            with roster.start(name, lab, shop, resume=kill > 0) as worker:
                atlas.on_event = partial(_kill_at, jobs * (kill + 1) // (kills + 1), atlas, worker)
                status = worker.wait()
                require(f"the status of {name}, which printed {worker.output!r}", status, -signal.SIGKILL)
        roster.start(name, lab, shop, resume=True).result()
        return roster.audit(shop, atlas)


def _kill_at(products_billed, atlas, worker, event):
    if event == "submit_billed" and len({bill.prompt for bill in atlas.ledger}) >= products_billed:
        worker.process.kill()
