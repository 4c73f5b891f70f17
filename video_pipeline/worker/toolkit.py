"""What a worker's steps share."""

from functools import lru_cache, partial
from typing import Any

from video_pipeline.likeness.weights import Weights
from video_pipeline.pipeline import Pipeline
from video_pipeline.plan.model import ProviderOptions
from video_pipeline.providers.contract import Order, Provider
from video_pipeline.providers.registry import provider_class
from video_pipeline.queue.identity import request_from
from video_pipeline.queue.lanes import Lanes
from video_pipeline.queue.records import Clip
from video_pipeline.queue.turn import Queue
from video_pipeline.storage.keys import brand_key, image_key
from video_pipeline.worker.pacing import Pacing


class Toolkit:
    def __init__(self, pipeline: Pipeline) -> None:
        self.store, self.clock = pipeline.store, pipeline.database.clock
        self.lease_seconds = pipeline.settings.lease_seconds
        self.lanes = Lanes()
        self.pacing = Pacing()
        self.weights = Weights(pipeline.settings.likeness_weights)
        self.brand_file = lru_cache(maxsize=8)(lambda sha256: pipeline.store.read(brand_key(sha256)))
        self._allowed_hosts = pipeline.settings.allowed_hosts
        self._providers: dict[tuple[str, ProviderOptions], Provider] = {}

    def provider(self, name: str, options: ProviderOptions) -> Provider:
        if (name, options) not in self._providers:
            self._providers[name, options] = provider_class(name)(options, self._allowed_hosts)
        return self._providers[name, options]

    def provider_of(self, queue: Queue, clip: Clip) -> Provider:
        """The provider as the clip's latest attempt reached it, whatever the plan says today."""
        return self.provider(clip.last_provider, self.lanes.options_for(queue.tx, queue.attempt(clip)))

    def order(self, stored_request: dict[str, Any], idempotency_key: str) -> Order:
        request = request_from(stored_request)
        return Order(request, idempotency_key, partial(self.store.read, image_key(request.image_sha256)))
