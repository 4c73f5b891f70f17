"""Looking for submits whose outcome is unknown, in whichever way the provider allows."""

from collections import defaultdict
from dataclasses import replace

from video_pipeline.providers.contract import (
    Accepted,
    ErrorClass,
    Listing,
    Provider,
    ProviderError,
    Recovery,
    Refused,
    SubmitOutcome,
)
from video_pipeline.queue import leases, reconciling, submits
from video_pipeline.queue.records import Clip
from video_pipeline.queue.states import State
from video_pipeline.worker.coordinator import Coordinator
from video_pipeline.worker.step import attempting
from video_pipeline.worker.steps.provider_step import ProviderStep, due_calls
from video_pipeline.worker.steps.send import submit

_MOST_AT_ONCE = 128


class Reconcile(ProviderStep):
    name = "reconcile"
    threads = 16

    @classmethod
    def start_due(cls, coordinator: Coordinator) -> None:
        queue = coordinator.queue
        sharing_a_list: dict[tuple[Provider, str], list[Clip]] = defaultdict(list)
        for clip, provider in due_calls(coordinator, [State.SUBMITTING], _MOST_AT_ONCE - coordinator.count(Replay)):
            if provider.recovery == Recovery.NONE:
                reconciling.give_up(queue, clip, f"{provider.name} offers no way to look for it", provider.options)
            elif provider.recovery == Recovery.KEY_REPLAY:
                coordinator.start(Replay(coordinator, provider, clip))
            elif leases.is_suspect(clip):
                coordinator.start(ListJobs(coordinator, provider, [clip]))
            else:
                sharing_a_list[provider, queue.attempt(clip).model].append(clip)
        for (provider, _), clips in sharing_a_list.items():
            if coordinator.may_start(clips[0]):
                coordinator.start(ListJobs(coordinator, provider, clips))


class Replay(Reconcile):
    _outcome: SubmitOutcome | ProviderError

    def __init__(self, coordinator: Coordinator, provider: Provider, clip: Clip) -> None:
        super().__init__(coordinator.toolkit, provider, clip)
        self._send_by = coordinator.send_by
        self._order = self.toolkit.order(clip.last_request, coordinator.queue.attempt(clip).idempotency_key)

    def run(self) -> None:
        self._outcome = attempting(self._replay, ErrorClass.INVALID_REQUEST)

    def _replay(self) -> SubmitOutcome:
        outcome = submit(self, replace(self.provider.prepare(self._order), send_by=self._send_by))
        return outcome or Refused(ErrorClass.OUTAGE, "it could not be sent within the lease")

    def record(self, coordinator: Coordinator) -> None:
        queue = coordinator.queue
        clip = queue.get(Clip, self.clip.id)
        if isinstance(self._outcome, Accepted):
            attempt = queue.attempt(clip, self.clip.attempts)
            submits.accept(queue, clip, attempt, self._outcome, 0, "found by replaying its idempotency key")
        elif queue.still_leased(self.clip):
            # A refusal now says nothing of the first submit.
            detail = self._outcome if isinstance(self._outcome, ProviderError) else self._outcome.detail
            reconciling.keep_looking(queue, clip, f"replaying it failed: {detail}", self.provider.options)


class ListJobs(Reconcile):
    timeouts = 30
    _outcome: Listing | ProviderError

    def __init__(self, coordinator: Coordinator, provider: Provider, clips: list[Clip]) -> None:
        super().__init__(coordinator.toolkit, provider, *clips)
        attempts = [coordinator.queue.attempt(clip) for clip in clips]
        self._model, self._asked_at = attempts[0].model, coordinator.queue.now
        self._since = min(attempt.started_at for attempt in attempts) - reconciling.CLOCK_SLACK

    def run(self) -> None:
        self._outcome = attempting(lambda: self.provider.list_jobs(self._model, self._since), ErrorClass.POLL_FAILED)

    def record(self, coordinator: Coordinator) -> None:
        queue, options = coordinator.queue, self.provider.options
        held = [clip for clip in map(queue.still_leased, self.clips) if clip]
        if isinstance(self._outcome, ProviderError):
            for clip in held:
                reconciling.keep_looking(queue, clip, f"the provider's job list failed: {self._outcome}", options)
            return
        evidence = reconciling.weigh(queue, self.provider.name, self.clip.account, self._outcome, self._asked_at)
        for clip in held:
            reconciling.settle_from_list(queue, clip, evidence, options)
