"""The threads that run steps."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread

from video_pipeline.worker.step import Pool, Step


class Pools:
    """Daemon threads, unlike an executor's: a stopped worker's process must not wait for a long download."""

    def __init__(self, sizes: Mapping[Pool, int]) -> None:
        self._sizes = sizes
        self._inboxes: dict[Pool, SimpleQueue[Step | None]] = {pool: SimpleQueue() for pool in sizes}
        self._finished: SimpleQueue[Step | None] = SimpleQueue()
        self._threads: Counter[Pool] = Counter()
        self._load: Counter[Pool] = Counter()
        self.running: set[Step] = set()
        """Started, and not yet handed back by `wait` or `withdraw`."""

    def start(self, step: Step) -> None:
        self.running.add(step)
        self._load[step.pool] += 1
        self._inboxes[step.pool].put(step)
        if self._threads[step.pool] < min(self._load[step.pool], self._sizes[step.pool]):
            self._threads[step.pool] += 1
            Thread(target=self._serve, args=[step.pool], name=step.pool.name.lower(), daemon=True).start()

    def wait(self, seconds: float) -> list[Step]:
        """The steps that have finished, once there is one or the time is up."""
        finished = []
        with suppress(Empty):
            finished.append(self._finished.get(timeout=max(seconds, 0)))
        return self._hand_back([*finished, *_drain(self._finished)])

    def wake(self) -> None:
        """End a `wait` early. Safe in a signal handler."""
        self._finished.put(None)

    def withdraw(self) -> list[Step]:
        """Take back the steps that no thread has picked up."""
        return self._hand_back([step for inbox in self._inboxes.values() for step in _drain(inbox)])

    def abandon(self, *, keep: Pool) -> list[Step]:
        """Stop waiting for the steps of every other pool; their outcomes will be dropped."""
        return self._hand_back([step for step in self.running if step.pool is not keep])

    def close(self) -> None:
        for pool in self._threads.elements():
            self._inboxes[pool].put(None)

    def _hand_back(self, entries: list[Step | None]) -> list[Step]:
        steps = [step for step in entries if step and step in self.running]
        self.running.difference_update(steps)
        self._load.subtract(step.pool for step in steps)
        return steps

    def _serve(self, pool: Pool) -> None:
        while step := self._inboxes[pool].get():
            step.run()
            self._finished.put(step)


def _drain(queue: SimpleQueue[Step | None]) -> list[Step | None]:
    entries = []
    with suppress(Empty):
        while True:
            entries.append(queue.get_nowait())
    return entries
