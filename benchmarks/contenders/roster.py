"""The contenders and their settings; starting one, and checking its work."""

from collections import Counter

from benchmarks.harness.processes import Child
from video_pipeline.hashing import sha256, sha256_of_file

OURS = "video-pipeline"
NO_DATABASE = "no database"
PGQUEUER_WITH_REQUESTS = "PgQueuer with requests"

CONTENDERS = {
    OURS: ("ours", {}),
    "DBOS": ("on_dbos", {"concurrency": 16, "poll_seconds": 0.05}),
    "Procrastinate": ("on_procrastinate", {"concurrency": 64, "http": "aiohttp", "threads": 2}),
    "PgQueuer": ("on_pgqueuer", {"concurrency": 64, "batch": 16, "http": "aiohttp", "threads": 2}),
    PGQUEUER_WITH_REQUESTS: ("on_pgqueuer", {"concurrency": 64, "batch": 16, "http": "requests", "threads": 2}),
    NO_DATABASE: ("no_database", {"threads": 2}),
}


def start(name, lab, shop, *, resume=False, **changed_tuning):
    module, tuning = CONTENDERS[name]
    return Child(
        shop.folder,
        shop.env,
        "benchmarks.contenders.assignment:run",
        module=module,
        tuning=tuning | changed_tuning,
        jobs=len(shop.products),
        plan_file=str(shop.save()),
        server_pid=lab.server_pid,
        resume=resume,
    )


def audit(shop, simulator):
    """Judged by the provider's ledger and the stored bytes, not by what the contender says."""
    stored = {sha256_of_file(path) for path in (shop.folder / "home/objects/clips").rglob("*.mp4")}
    bills = Counter(bill.prompt for bill in simulator.ledger)
    delivered = {bill.prompt for bill in simulator.ledger if sha256(bill.video) in stored}
    return {"duplicates": bills.total() - len(bills), "unfinished": len(shop.products) - len(delivered)}
