"""Running a contender in a process of its own."""

import json
import os
import subprocess
import sys
import time
from threading import Timer
from uuid import uuid4

from benchmarks.harness.lab import BrokenRun
from video_pipeline.settings import PREFIX
from video_pipeline_tests.support.processes import ROOT

_PATIENCE_SECONDS = 600


class Child:
    """Calls `module:function` with these arguments, in this folder."""

    def __init__(self, folder, env, function, **arguments):
        self._report = folder / f"child-{uuid4().hex}.json"
        self._log = self._report.with_suffix(".log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "benchmarks.harness.child", self._report, function, json.dumps(arguments)],
                cwd=folder,
                # The `video-pipeline` command turns off idle BLAS threads, so all contenders do.
                env=os.environ | env | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"},
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def output(self):
        return self._log.read_text()

    def wait(self):
        # Given a timeout, `Popen.wait` polls, which would add up to 50 ms to a command's time.
        deadline = time.monotonic() + _PATIENCE_SECONDS
        (watchdog := Timer(_PATIENCE_SECONDS, self.process.kill)).start()
        try:
            status = self.process.wait()
            if time.monotonic() >= deadline:
                raise BrokenRun(f"{self.process.args[4:]} did not end within {_PATIENCE_SECONDS} s")
            return status
        finally:
            watchdog.cancel()

    def result(self):
        """What the function returned."""
        with self:
            if status := self.wait():
                raise BrokenRun(f"{self.process.args[4]} ended with status {status}:\n{self.output[-4000:]}")
        return json.loads(self._report.read_text())


def start_command(shop, *arguments):
    return Child(shop.folder, shop.env, "benchmarks.harness.child:command", arguments=list(map(str, arguments)))


def run_command(shop, *arguments):
    """The figures of a whole `video-pipeline` command, start-up included, and what it printed."""
    began = time.perf_counter()
    with start_command(shop, *arguments) as child:
        figures = child.result()
        return figures | {"wall": time.perf_counter() - began}, child.output


def forget_own_deployment():
    """Settings in the caller's shell must not point a benchmark at a real ledger, store, Dagster or DBOS account."""
    for name in [name for name in os.environ if name.startswith((PREFIX, "DAGSTER_", "DBOS", "PGQUEUER_"))]:
        del os.environ[name]
