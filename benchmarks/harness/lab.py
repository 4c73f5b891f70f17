"""One run's Postgres server, scratch space, sizes and rounds."""

import tempfile
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import psycopg

from video_pipeline_tests.support.postgres import Postgres
from video_pipeline_tests.support.shop import Shop


class BrokenRun(Exception):
    """A contender did not do its work, so its time means nothing."""


def require(what, found, expected):
    if found != expected:
        raise BrokenRun(f"{what}: expected {expected}, found {found}")


@dataclass
class Lab:
    postgres: Postgres
    cleanup: ExitStack
    quick: bool
    rounds: int | None
    sqlite: bool
    imported_shops: dict[int, Shop] = field(default_factory=dict)
    """By their number of products: what one measure leaves for the next."""

    def size(self, full, *, quick):
        return quick if self.quick else full

    def medians(self, contenders, *, rounds):
        """Call each contender in turn, round after round. Each returns figures by name, and gets back their medians."""
        names, samples = list(contenders), defaultdict(list)
        for number in range(self.rounds or self.size(rounds, quick=1)):
            first = number % len(names)
            for name in names[first:] + names[:first]:
                samples[name].append(contenders[name]())
        return {
            name: {figure: median(run[figure] for run in runs) for figure in runs[0]} for name, runs in samples.items()
        }

    @property
    def server_pid(self):
        return int((self.postgres.folder / "data" / "postmaster.pid").read_text().split()[0])

    @contextmanager
    def database(self):
        """Dropped afterwards, which forces a checkpoint: no contender pays for the upkeep of an earlier one's rows."""
        url = self.postgres.new_database()
        try:
            yield url
        finally:
            server, _, name = url.rpartition("/")
            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                connection.execute(f"DROP DATABASE {name} WITH (FORCE)")

    @contextmanager
    def shop(self, *, sqlite=None):
        """With an empty ledger and store."""
        with ExitStack() as stack:
            on_sqlite = self.sqlite if sqlite is None else sqlite
            url = None if on_sqlite else stack.enter_context(self.database())
            shop = Shop(stack.enter_context(scratch_folder()), url)
            stack.callback(shop.close)
            yield shop


@contextmanager
def open_lab(**options):
    with Postgres(durable=True) as postgres, ExitStack() as cleanup:
        yield Lab(postgres, cleanup, **options)


@contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory(prefix="video-pipeline-bench-") as folder:
        yield Path(folder)
