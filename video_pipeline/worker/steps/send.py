"""The one paid step. Its attempt is committed before the request leaves, and a remote id is recorded however late."""

from collections import Counter
from dataclasses import replace

from video_pipeline.masking import masked_detail
from video_pipeline.providers.contract import Accepted, ErrorClass, Prepared, Recovery, Refused, SubmitOutcome, Unknown
from video_pipeline.queue import submits
from video_pipeline.queue.records import Clip
from video_pipeline.queue.retries import ACCOUNT_WIDE
from video_pipeline.queue.states import Outcome, State
from video_pipeline.queue.turn import Queue
from video_pipeline.spending.gate import Admission
from video_pipeline.spending.routes import Route
from video_pipeline.spending.scope import still_demanded
from video_pipeline.worker.coordinator import Coordinator
from video_pipeline.worker.step import log_bug
from video_pipeline.worker.steps.poll import next_poll_in
from video_pipeline.worker.steps.prepare import Prepare
from video_pipeline.worker.steps.provider_step import ProviderStep

# A crash leaves one unknown submit for each sender, and where those cannot be looked up a person must settle them.
_SENDERS_WITHOUT_RECOVERY = 2


class Send(ProviderStep):
    name = "submit"
    threads = 32
    timeouts = 5
    finishes_on_stop = True
    _outcome: SubmitOutcome | None

    def __init__(self, preparation: Prepare, clip: Clip, prepared: Prepared) -> None:
        super().__init__(preparation.toolkit, preparation.provider, clip)
        self._preparation, self._prepared, self.account = preparation, prepared, preparation.route.to.account

    @classmethod
    def start_due(cls, coordinator: Coordinator) -> None:
        """Open an attempt for each prepared submit that everything still allows. The others wait, or are put back."""
        queue = coordinator.queue
        preparations = [step for step in coordinator.waiting if isinstance(step, Prepare)]
        coordinator.waiting = [step for step in coordinator.waiting if not isinstance(step, Prepare)]
        routes = _routes_that_still_want(coordinator, preparations)
        sending = Counter(step.account for step in coordinator.running if isinstance(step, cls))
        for step in preparations:
            clip, route = queue.still_leased(step.clip), routes.get(step)
            admission = Admission.PUT_BACK
            if clip and route:
                has_sender = cls._has_sender(coordinator, step, sending) and coordinator.may_start(clip)
                admission = coordinator.gate.admit(route, clip, is_probe=step.is_probe, has_sender=has_sender)
            if clip and route and admission == Admission.SEND:
                assert isinstance(step.outcome, Prepared)
                clip.fallback_request, usd = route.fallback_request(clip), route.price(clip.estimate_usd)
                submits.open_attempt(queue, clip, route.to, step.outcome, step.provider.version, usd)
                coordinator.start(cls(step, clip, replace(step.outcome, send_by=coordinator.send_by)))
                sending[route.to.account] += 1
            elif admission == Admission.WAIT:
                coordinator.waiting.append(step)
            else:
                step.put_back(queue)
        if preparations and coordinator.gate.next_opening:
            coordinator.wake_in.append(coordinator.gate.next_opening)

    @classmethod
    def _has_sender(cls, coordinator: Coordinator, step: Prepare, sending: Counter[str]) -> bool:
        if step.provider.recovery == Recovery.NONE and sending[step.route.to.account] >= _SENDERS_WITHOUT_RECOVERY:
            return False
        return coordinator.count(cls) < cls.threads and step.toolkit.clock.seconds() < coordinator.send_by

    def run(self) -> None:
        self._outcome = submit(self, self._prepared)

    def record(self, coordinator: Coordinator) -> None:
        queue, outcome = coordinator.queue, self._outcome
        clip = queue.get(Clip, self.clip.id)
        attempt = queue.attempt(clip, self.clip.attempts)
        if self._preparation.is_probe and (isinstance(outcome, Accepted) or _is_refused_for_itself(outcome)):
            coordinator.pauses.probe_succeeded(self.account)
        decides = self._has_last_word(queue) and clip.state == State.SUBMITTING
        match outcome:
            case Accepted():
                submits.accept(queue, clip, attempt, outcome, next_poll_in(self.toolkit, self.provider, clip, 0))
            case Refused() if decides:
                self._preparation.record_refusal(coordinator, clip, outcome)
            case Unknown() if decides:
                attempt.http_status, attempt.request_id = outcome.http_status, outcome.request_id
                submits.mark_unknown(queue, clip, outcome.detail)
                coordinator.pauses.note_trouble(
                    self.provider.name, self.account, ErrorClass.OUTAGE, outcome.detail, None
                )
            case None:
                self.put_back(queue)

    def put_back(self, queue: Queue) -> None:
        if self._has_last_word(queue):
            submits.never_left(queue, queue.get(Clip, self.clip.id), "the worker did not send it")

    def _has_last_word(self, queue: Queue) -> bool:
        """What the sender saw is evidence even after its lease, unless another worker may have replayed the key."""
        if self.provider.recovery == Recovery.KEY_REPLAY:
            return queue.still_leased(self.clip) is not None
        return queue.attempt(self.clip, self.clip.attempts).outcome in (Outcome.SENDING, Outcome.UNKNOWN)


def submit(step: ProviderStep, prepared: Prepared) -> SubmitOutcome | None:
    """None if it is too late: after a freeze, another worker may have taken our silence for proof."""
    if step.toolkit.clock.seconds() >= prepared.send_by:
        return None
    try:
        outcome = step.provider.submit(prepared)
    except Exception as error:  # wherever it broke, the request may have left
        outcome = Unknown(log_bug(error))
    return outcome if isinstance(outcome, Accepted) else replace(outcome, detail=masked_detail(outcome.detail))


def _routes_that_still_want(coordinator: Coordinator, preparations: list[Prepare]) -> dict[Prepare, Route]:
    """An import, a block, a rejection, a pause or an outage's end may have come between preparing and sending."""
    routes: dict[Prepare, Route] = {}
    for route in coordinator.gate.routes if preparations else ():
        if steps := [step for step in preparations if step.route.goes_as(route)]:
            demanded = coordinator.queue.tx.scalars(*still_demanded(route.lane, [step.clip.id for step in steps]))
            for step in steps:
                if step.clip.id in demanded and (
                    step not in routes or step.route.lane.import_id == route.lane.import_id
                ):
                    routes[step] = route
    return routes


def _is_refused_for_itself(outcome: SubmitOutcome | None) -> bool:
    return isinstance(outcome, Refused) and outcome.error_class not in ACCOUNT_WIDE
