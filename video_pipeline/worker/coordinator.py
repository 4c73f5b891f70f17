"""One turn of a worker: record what has finished, then start what is due, all in one transaction."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

from video_pipeline.providers.contract import ErrorClass
from video_pipeline.queue import leases, terms
from video_pipeline.queue.records import Work
from video_pipeline.queue.turn import Queue
from video_pipeline.spending.gate import Gate
from video_pipeline.spending.pauses import Pauses
from video_pipeline.spending.scope import Scope
from video_pipeline.worker.step import Step
from video_pipeline.worker.toolkit import Toolkit


class Coordinator:
    """What it decides is acted on only once the transaction has committed."""

    def __init__(self, toolkit: Toolkit, queue: Queue, scope: Scope, running: Collection[Step], began: float) -> None:
        self.toolkit, self.queue, self.scope = toolkit, queue, scope
        self.pauses = Pauses(queue.tx, queue.actor)
        self.send_by = began + toolkit.lease_seconds * 0.9
        """No paid request may leave later than this, or another worker could take our silence for proof."""
        self.running = running
        self.started: list[Step] = []
        self.waiting: list[Step] = []
        """Steps that have run and wait to carry on. They keep their leases, and are recorded again next turn."""
        self.wake_in: list[float] = []
        self.suspect_waits = False
        self._suspect_waited = False
        self._counts = Counter(map(type, running))
        self._runs_suspect = any(leases.is_suspect(work) for step in running for work in step.work)
        toolkit.lanes.refresh(queue.tx)

    @cached_property
    def gate(self) -> Gate:
        return Gate(self.queue, self.toolkit.lanes, self.pauses)

    def record(self, finished: Collection[Step]) -> None:
        leased = [work for step in finished for work in step.work]
        for kind in set(map(type, leased)):
            self.queue.load(kind, [work.id for work in leased if type(work) is kind])
        for step in finished:
            for work in filter(None, map(self.queue.still_leased, step.work)):
                leases.step_reported(work)
            step.record(self)

    def interrupt_hung(self, steps: Iterable[Step]) -> None:
        for step in steps:
            for work in filter(None, map(self.queue.still_leased, step.work)):
                cause = f"there was no result after {step.deadline_seconds:g} s"
                leases.interrupt(self.queue, work, ErrorClass.STEP_HUNG, cause)

    def start_due(self, kinds: Iterable[type[Step]], *, suspect_waited: bool) -> None:
        """If a suspect waited in the last turn, nothing else starts until it can run alone."""
        self._suspect_waited = suspect_waited
        for import_id in {lane.import_id for lane in self.toolkit.lanes.all if lane.has_pending_terms}:
            terms.apply_some(self.queue, import_id)
        leases.end_expired(self.queue)
        for kind in kinds:
            kind.start_due(self)
        self.queue.save()
        self.pauses.end_needless(self.toolkit.lanes.all)

    def wind_down(self, unstarted: Collection[Step]) -> None:
        """Start nothing more, and hand back what has not begun."""
        for step in (*unstarted, *self.started, *self.waiting):
            step.put_back(self.queue)
        self.started, self.waiting = [], []

    def may_start(self, work: Work) -> bool:
        """Ask before starting a step for work that is due. Work that may be killing workers runs alone."""
        if self._runs_suspect:
            return False
        if not leases.is_suspect(work):
            return not self._suspect_waited
        self.suspect_waits |= bool(self.running or self.started)
        return not (self.running or self.started)

    def start(self, step: Step) -> None:
        for work in step.work:
            self.queue.lease(work, step.name, self.toolkit.lease_seconds)
            self._runs_suspect |= leases.is_suspect(work)
        self.started.append(step)
        self._counts[type(step)] += 1

    def count(self, kind: type[Step]) -> int:
        """How many of this kind are running or about to."""
        return self._counts[kind]
