"""Doing something every so often while other work goes on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread


@contextmanager
def repeating(action: Callable[[], float]) -> Iterator[None]:
    """The action runs at once, then on a thread until the block ends. It returns the seconds until its next run."""
    done = Event()

    def repeat(seconds: float) -> None:
        while not done.wait(seconds):
            seconds = action()

    thread = Thread(target=repeat, args=[action()], daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
