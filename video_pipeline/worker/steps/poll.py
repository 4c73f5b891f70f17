"""Asking the provider how a clip stands."""

from video_pipeline.providers.contract import (
    ErrorClass,
    Failed,
    Generated,
    Generating,
    PollOutcome,
    Provider,
    ProviderError,
)
from video_pipeline.queue import collecting
from video_pipeline.queue.collecting import StoredClip
from video_pipeline.queue.records import Attempt, Clip
from video_pipeline.queue.states import State
from video_pipeline.worker.coordinator import Coordinator
from video_pipeline.worker.promoting import latest_stored_take
from video_pipeline.worker.step import attempting
from video_pipeline.worker.steps.download import Download
from video_pipeline.worker.steps.provider_step import ProviderStep, due_calls
from video_pipeline.worker.toolkit import Toolkit

_MOST_AT_ONCE = 128


class Poll(ProviderStep):
    name = "poll"
    threads = 16
    _outcome: PollOutcome | StoredClip | ProviderError

    def __init__(self, toolkit: Toolkit, provider: Provider, clip: Clip, attempt: Attempt) -> None:
        super().__init__(toolkit, provider, clip)
        self._remote_id, self._order = (
            attempt.remote_id or "",
            toolkit.order(clip.last_request, attempt.idempotency_key),
        )

    @classmethod
    def start_due(cls, coordinator: Coordinator) -> None:
        room = _MOST_AT_ONCE - coordinator.count(cls)
        for clip, provider in due_calls(coordinator, (State.ACCEPTED, State.DOWNLOADING), room):
            coordinator.start(cls(coordinator.toolkit, provider, clip, coordinator.queue.attempt(clip)))

    def run(self) -> None:
        self._outcome = attempting(self._poll, ErrorClass.POLL_FAILED)

    def _poll(self) -> PollOutcome | StoredClip:
        # An earlier download may have been stored by a worker that died before it could say so.
        is_resumed = self.clip.state == State.DOWNLOADING
        stored = latest_stored_take(self.toolkit.store, self.clip, self.clip.take) if is_resumed else None
        return stored or self.provider.poll(self._remote_id, self._order)

    def record(self, coordinator: Coordinator) -> None:
        queue, options = coordinator.queue, self.provider.options
        if not (clip := queue.still_leased(self.clip)):
            return
        age = (queue.now - queue.attempt(clip).waiting_since).total_seconds()
        match outcome := self._outcome:
            case Generating():
                wait = next_poll_in(self.toolkit, self.provider, clip, age)
                collecting.still_generating(queue, clip, outcome, options, wait)
            case Generated():
                if clip.state == State.ACCEPTED and queue.attempt(clip).worker == queue.actor:
                    self.toolkit.pacing.observe(_model_and_length(clip), age)
                collecting.generated(queue, clip, outcome)
                coordinator.start(Download(self.toolkit, self.provider, clip, outcome, self._order))
            case Failed():
                collecting.generation_failed(queue, clip, outcome, options)
            case StoredClip():
                collecting.stored(queue, clip, outcome)
            case ProviderError():
                self.record_failed_call(coordinator, clip, outcome)


def next_poll_in(toolkit: Toolkit, provider: Provider, clip: Clip, age: float) -> float:
    if not provider.paid and not age:
        return 0
    return toolkit.pacing.next_poll_in(_model_and_length(clip), age, provider.options.poll_seconds)


def _model_and_length(clip: Clip) -> object:
    return clip.last_provider, clip.last_request["model"], clip.request["seconds"]
