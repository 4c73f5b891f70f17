"""The worker's loop: wait for steps to finish, take a turn at the queue, start what it decided."""

import logging
import os
import socket
from secrets import token_hex

from video_pipeline.db import tables
from video_pipeline.db.bulk import put
from video_pipeline.db.database import DatabaseUnavailable
from video_pipeline.pipeline import Pipeline
from video_pipeline.queue import leases
from video_pipeline.queue.turn import turn
from video_pipeline.spending.scope import Scope
from video_pipeline.worker.coordinator import Coordinator
from video_pipeline.worker.milestones import Milestone, is_reached
from video_pipeline.worker.pools import Pools
from video_pipeline.worker.step import Step
from video_pipeline.worker.steps import KINDS
from video_pipeline.worker.toolkit import Toolkit

log = logging.getLogger(__name__)

# How soon we notice what others changed: an import, a freed slot, the end of a pause.
_LOOK_SECONDS = 0.25
# A turn costs much the same for one outcome as for fifty, so the first outcome waits this long for others.
_GATHERING_SECONDS = 0.03
_DATABASE_PATIENCE_SECONDS = 300


class Worker:
    def __init__(self, pipeline: Pipeline, scope: Scope | None = None) -> None:
        self.name = f"worker {socket.gethostname()}:{os.getpid()}:{token_hex(2)}"
        self._database, self._clock = pipeline.database, pipeline.database.clock
        self._toolkit = Toolkit(pipeline)
        self._scope = scope or Scope()
        self._pools = Pools(self._clock)
        # Each is kept until a turn that has dealt with it commits.
        self._finished: list[Step] = []
        self._unstarted: list[Step] = []
        self._hung: list[Step] = []
        self._extended_at = self._looked_at = 0.0
        self.stopping = self._arrived = self._suspect_waited = False

    def stop(self) -> None:
        """Finish the submits in flight, release every lease and return. Safe in a signal handler."""
        self.stopping = True
        self._pools.wake()

    def run(self, until: Milestone | None = None) -> None:
        """Work until stopped, or until nothing in scope can advance short of the milestone."""
        answered_at = self._clock.seconds()
        try:
            while not self._is_done():
                try:
                    wake_in = self._take_turn(until)
                    answered_at = self._clock.seconds()
                    self._gather(wake_in)
                except DatabaseUnavailable as error:
                    # Outcomes stay in memory meanwhile; if we give up, the leases lapse as after a crash.
                    if self.stopping or self._clock.seconds() - answered_at > _DATABASE_PATIENCE_SECONDS:
                        raise
                    log.warning("%s; trying again", error)
                    self._clock.sleep(1)
        finally:
            self._pools.close()

    def _is_done(self) -> bool:
        return (self.stopping or self._arrived) and not (self._pools.running or self._finished or self._unstarted)

    def _take_turn(self, until: Milestone | None) -> float:
        """Returns the seconds until the next turn is needed even if no step finishes."""
        stopping = self.stopping  # a signal may set it between any two lines
        winding_down = stopping or self._arrived
        if winding_down:
            self._unstarted += self._pools.take_unstarted()
        if stopping:
            self._unstarted += self._pools.give_up(step for step in self._pools.running if not step.finishes_on_stop)
        self._hung += self._pools.give_up(self._pools.hung())

        lease_seconds, began = self._toolkit.lease_seconds, self._clock.seconds()
        is_extending = began - self._extended_at > lease_seconds / 4
        with turn(self._database, self.name, patience_seconds=max(lease_seconds, 2)) as queue:
            if is_extending:
                held = [work for step in (*self._pools.running, *self._finished) for work in step.work]
                leases.extend(queue, held, lease_seconds)
                put(queue.tx, tables.worker_seen, [{"catalog": self._scope.catalog or "", "at": queue.now}])
            coordinator = Coordinator(self._toolkit, queue, self._scope, self._pools.running, began)
            coordinator.record(self._finished)
            coordinator.interrupt_hung(self._hung)
            if winding_down:
                coordinator.wind_down(self._unstarted)
            else:
                coordinator.start_due(KINDS, suspect_waited=self._suspect_waited)
            next_due_in = leases.seconds_to_next_due(queue.tx, _LOOK_SECONDS)

        self._extended_at = began if is_extending else self._extended_at
        self._finished, self._unstarted, self._hung = coordinator.waiting, [], []
        self._suspect_waited = coordinator.suspect_waits
        for step in coordinator.started:
            self._pools.start(step)
        if until and not winding_down:
            self._look_for(until)
        return min(next_due_in, lease_seconds / 4, *coordinator.wake_in)

    def _look_for(self, milestone: Milestone) -> None:
        if not self._pools.running or self._clock.seconds() - self._looked_at > _LOOK_SECONDS:
            self._looked_at = self._clock.seconds()
            with self._database.read() as tx:
                self._toolkit.lanes.refresh(tx)
                self._arrived = is_reached(tx, self._toolkit.lanes, self._scope, milestone)

    def _gather(self, wake_in: float) -> None:
        if self._is_done():
            return
        self._finished += self._pools.wait(wake_in)
        if self._pools.running:
            self._clock.sleep(_GATHERING_SECONDS)
            self._finished += self._pools.wait(0)
