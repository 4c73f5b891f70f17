"""Real `video-pipeline` processes that can be killed or frozen at a chosen line, with no fault point in the product.

They are forked from a server that has done the imports, which take longer than most tests do.
"""

import functools
import multiprocessing
import os
import pkgutil
import signal
import sys
import threading
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from uuid import uuid4

import psutil

from video_pipeline.cli.main import main
from video_pipeline.db.database import Database
from video_pipeline_tests.support.processes import wait_until

_forking = multiprocessing.get_context("forkserver")
_forking.set_forkserver_preload(
    [
        __name__,
        "psycopg",
        "sqlalchemy.dialects.postgresql",
        "sqlalchemy.dialects.sqlite",
        "video_pipeline.cli.progress",
        "video_pipeline.cli.status_view",
        "video_pipeline.defs.in_process",
        "video_pipeline.imports.importing",
        "video_pipeline.providers.http_provider",
        "video_pipeline.storage.s3",
        "video_pipeline.worker.loop",
    ]
)


@dataclass(frozen=True)
class Trap:
    """The process signals itself at the first call of `module:Class.function`."""

    function: str
    after: bool = False
    signal: int = signal.SIGKILL

    def set(self):
        owner_name, _, name = self.function.rpartition(".")
        owner = pkgutil.resolve_name(owner_name)
        original, sprung, writing = getattr(owner, name), threading.Lock(), _lock_held_while_writing()

        def spring():
            # A step that froze its process during the coordinator's transaction would block SQLite for everyone.
            if sprung.acquire(blocking=False):
                with writing if self.signal == signal.SIGSTOP else nullcontext():
                    signal.raise_signal(self.signal)

        @functools.wraps(original)
        def trapped(*arguments, **options):
            if not self.after:
                spring()
            result = original(*arguments, **options)
            spring()
            return result

        setattr(owner, name, trapped)


def _lock_held_while_writing():
    lock, write = threading.RLock(), Database.write

    @contextmanager
    def locked_write(*arguments):
        with lock, write(*arguments) as tx:
            yield tx

    Database.write = locked_write
    return lock


class Command:
    def __init__(self, shop, *arguments, trap=None, errors_apart=False):
        self._log = shop.folder / "logs" / f"{uuid4().hex}.log"
        self._log.parent.mkdir(exist_ok=True)
        self._error_log = self._log.with_suffix(".errors") if errors_apart else self._log
        self._log.touch()
        self._error_log.touch()
        launch = (shop.folder, {**os.environ, **shop.env}, list(map(str, arguments)), self._log, self._error_log, trap)
        self._process = _forking.Process(target=_run, args=launch, daemon=True)
        self._process.start()
        self.pid = self._process.pid

    @property
    def running(self):
        return self._process.is_alive()

    @property
    def output(self):
        return self._log.read_text()

    @property
    def errors(self):
        return self._error_log.read_text()

    def send(self, number):
        if self.running:
            os.kill(self.pid, number)

    def wait(self):
        """The exit status, or minus the signal that ended it."""
        self._process.join(240)
        assert not self.running, f"it has not ended: {self.output}"
        assert "Traceback" not in self.errors, self.errors
        return self._process.exitcode

    def wait_until_frozen(self):
        wait_until(lambda: psutil.Process(self.pid).status() == psutil.STATUS_STOPPED)

    def kill(self):
        self._process.kill()
        self._process.join()


def _run(folder, environment, arguments, log, error_log, trap):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for stream, path in ((sys.stdout, log), (sys.stderr, error_log)):
        with path.open("a") as file:
            os.dup2(file.fileno(), stream.fileno())
    if trap:
        trap.set()
    sys.argv = ["video-pipeline", *arguments]
    main()
