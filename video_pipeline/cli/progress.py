"""A progress bar, fed from the database so that it counts other workers' videos too."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from video_pipeline.cli.terminal import console
from video_pipeline.db.database import Database, DatabaseUnavailable
from video_pipeline.jobs.states import State
from video_pipeline.jobs.status import count_jobs, wanted_by_names

# Counting a large queue takes a while, and must not take more than about one part in this many of our time.
_SPACING = 50


@contextmanager
def progress_bar(database: Database, catalog: str | None) -> Iterator[None]:
    columns = (
        TextColumn("Videos"),
        BarColumn(30),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", "dim"),
    )
    progress, done = Progress(*columns, console=console, auto_refresh=False), Event()
    task = progress.add_task("")

    def update() -> float:
        began = time.thread_time()
        with suppress(DatabaseUnavailable), database.read() as tx:
            jobs = count_jobs(tx, wanted_by_names(tx, catalog))
            others = ", ".join(f"{count:,} {state}" for state, count in jobs.items() if state != State.COMPLETE)
            progress.update(
                task, total=sum(jobs.values()), completed=jobs.get(State.COMPLETE, 0), description=others, refresh=True
            )
        return max(0.5, (time.thread_time() - began) * _SPACING)

    def keep_updating() -> None:
        while console.is_terminal and not done.wait(update()):
            pass

    with progress:
        thread = Thread(target=keep_updating, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            update()
