"""The free work before a submit. It is done ahead of time, so that a slot is filled the moment it comes free."""

from uuid import uuid4

from video_pipeline.providers.contract import ErrorClass, Prepared, ProviderError, Refused
from video_pipeline.queue import clearing, collecting, submits
from video_pipeline.queue.collecting import StoredClip
from video_pipeline.queue.records import Clip
from video_pipeline.queue.retries import ACCOUNT_WIDE
from video_pipeline.queue.states import State
from video_pipeline.queue.turn import Queue
from video_pipeline.spending.routes import Route, has_lost_its_model
from video_pipeline.worker.coordinator import Coordinator
from video_pipeline.worker.promoting import latest_stored_take
from video_pipeline.worker.step import attempting
from video_pipeline.worker.steps.provider_step import ProviderStep, due_clips
from video_pipeline.worker.toolkit import Toolkit

_MOST_AHEAD = 64
# A gateway may lack the call that checks a key, and a key may be good for generating and nothing else.
_CHECK_NOT_OFFERED = (403, 404, 405)


class Prepare(ProviderStep):
    name = "prepare"
    threads = 8
    outcome: Prepared | StoredClip | ProviderError

    def __init__(self, toolkit: Toolkit, clip: Clip, route: Route, *, is_probe: bool) -> None:
        super().__init__(toolkit, toolkit.provider(route.to.provider, route.to.options), clip)
        self.route, self.is_probe = route, is_probe

    @classmethod
    def start_due(cls, coordinator: Coordinator) -> None:
        queue, toolkit = coordinator.queue, coordinator.toolkit
        for clip in due_clips(coordinator, [State.RETRY_WAIT], _MOST_AHEAD):
            queue.move(clip, State.READY)
        own = [step for step in (*coordinator.running, *coordinator.waiting) if isinstance(step, cls)]
        ahead = [(step.route, step.clip) for step in own]
        for route in (each for each in coordinator.gate.routes if coordinator.scope.takes_in(each.lane)):
            taken = sum(
                (each.to.import_id, each.to.provider) == (route.to.import_id, route.to.provider) for each, _ in ahead
            )
            room = min(route.to.options.max_in_flight, _MOST_AHEAD) - taken
            pause = coordinator.pauses.of_account(route.to.account)
            for clip in filter(
                coordinator.may_start, coordinator.gate.next_clips(route, coordinator.scope, room, ahead)
            ):
                queue.move(clip, State.LEASED)
                coordinator.start(cls(toolkit, clip, route, is_probe=pause is not None))
                ahead.append((route, clip))
                if pause:
                    coordinator.pauses.start_probe(pause, toolkit.lease_seconds)

    def run(self) -> None:
        self.outcome = attempting(self._prepare, ErrorClass.INVALID_REQUEST)

    def _prepare(self) -> Prepared | StoredClip:
        if stored := latest_stored_take(self.toolkit.store, self.clip, self.clip.take):
            return stored
        if clearing.awaits_judgement(self.clip):
            # A clip that could not be judged is not bought.
            self.toolkit.weights.path()
        if self.is_probe:
            self._check_account()
        request = self.route.fallback_request(self.clip) or self.clip.request
        return self.provider.prepare(self.toolkit.order(request, uuid4().hex))

    def _check_account(self) -> None:
        """A free call first: a submit into an outage can end as unknown."""
        try:
            self.provider.check_key()
        except ProviderError as error:
            if error.http_status not in _CHECK_NOT_OFFERED:
                raise

    def record(self, coordinator: Coordinator) -> None:
        if not (clip := coordinator.queue.still_leased(self.clip)):
            return
        outcome = self.outcome
        if isinstance(outcome, Prepared):
            coordinator.waiting.append(self)
            return
        if isinstance(outcome, StoredClip):
            collecting.found_in_store(coordinator.queue, clip, outcome)
        else:
            refused = Refused(outcome.error_class, str(outcome), outcome.http_status, retry_after=outcome.retry_after)
            self.record_refusal(coordinator, clip, refused)
        if self.is_probe and getattr(outcome, "error_class", None) not in ACCOUNT_WIDE:
            coordinator.pauses.probe_now(self.route.to.account)

    def record_refusal(self, coordinator: Coordinator, clip: Clip, refused: Refused) -> None:
        queue, lanes = coordinator.queue, coordinator.toolkit.lanes
        falls_back = has_lost_its_model(queue, lanes, coordinator.pauses, self.route, clip, refused)
        submits.not_accepted(queue, clip, refused, self.route.to.options, falls_back=falls_back)
        if refused.error_class in ACCOUNT_WIDE:
            trouble = (refused.error_class, refused.detail, refused.retry_after)
            coordinator.pauses.note_trouble(self.route.to.provider, self.route.to.account, *trouble)

    def put_back(self, queue: Queue) -> None:
        if clip := queue.still_leased(self.clip):
            queue.move(clip, State.READY)
