"""What the steps that call a provider have in common."""

from collections.abc import Collection, Iterator
from typing import ClassVar

from sqlalchemy import bindparam

from video_pipeline.db import tables
from video_pipeline.db.bulk import among, unindexed
from video_pipeline.providers.contract import ErrorClass, Provider, ProviderError
from video_pipeline.queue import collecting
from video_pipeline.queue.records import Clip
from video_pipeline.queue.retries import ACCOUNT_WIDE
from video_pipeline.queue.states import State
from video_pipeline.queue.turn import ALL_WORK
from video_pipeline.worker.coordinator import Coordinator
from video_pipeline.worker.step import Step
from video_pipeline.worker.toolkit import Toolkit

_clip = tables.clip.c
_DUE = (
    ALL_WORK[Clip]
    .where(_clip.due_at <= bindparam("now"), _clip.lease_token.is_(None), among(unindexed(_clip.state), "states"))
    .where(~among(_clip.provider, "unavailable"))
    .order_by(_clip.due_at)
    .limit(bindparam("most"))
)


class ProviderStep(Step):
    timeouts: ClassVar[int] = 10
    """Its deadline, in multiples of the provider's `timeout_seconds`."""

    def __init__(self, toolkit: Toolkit, provider: Provider, *clips: Clip) -> None:
        self.toolkit, self.provider = toolkit, provider
        self.clip, self.clips, self.work = clips[0], clips, clips
        self.deadline_seconds = self.timeouts * provider.options.timeout_seconds

    def record_failed_call(self, coordinator: Coordinator, clip: Clip, error: ProviderError) -> None:
        """For a poll or a download."""
        collecting.call_failed(coordinator.queue, clip, error, self.provider.options)
        if clip.state != State.NEEDS_ATTENTION and error.error_class in ACCOUNT_WIDE:
            account = clip.account or clip.last_provider
            coordinator.pauses.note_trouble(
                clip.last_provider, account, error.error_class, str(error), error.retry_after
            )
        if (clip.state, clip.error_class) == (State.NEEDS_ATTENTION, ErrorClass.STORAGE_FAILED):
            coordinator.pauses.note_broken_store(clip.provider, str(error))


def due_clips(coordinator: Coordinator, states: Collection[State], most: int) -> list[Clip]:
    """Those in these states whose time has come, apart from any whose adapter this machine lacks."""
    queue, lanes = coordinator.queue, coordinator.toolkit.lanes
    parameters = {"now": queue.now, "states": states, "unavailable": lanes.unavailable_providers, "most": most}
    found = queue.select(Clip, _DUE, parameters) if most > 0 else []
    still_due = (clip for clip in found if clip.state in states and clip.due_at and clip.due_at <= queue.now)
    return [clip for clip in still_due if not lanes.adapter_problem(clip.last_provider)]


def due_calls(coordinator: Coordinator, states: Collection[State], most: int) -> Iterator[tuple[Clip, Provider]]:
    """The due clips whose provider may be called now."""
    for clip in due_clips(coordinator, states, most):
        if delay := coordinator.pauses.delay_of_polls(clip.account):
            coordinator.queue.release(clip, due_in=delay)
        elif coordinator.may_start(clip):
            yield clip, coordinator.toolkit.provider_of(coordinator.queue, clip)
