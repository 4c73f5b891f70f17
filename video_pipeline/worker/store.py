"""Downloading a clip to a temporary object, verifying it, and promoting it to its final key."""

from pathlib import Path

from video_pipeline.hashing import sha256_of_file
from video_pipeline.jobs import collecting
from video_pipeline.jobs.collecting import StoredClip
from video_pipeline.jobs.pauses import Pauses
from video_pipeline.jobs.queue import Queue
from video_pipeline.jobs.records import Clip
from video_pipeline.media.verify import review_reasons, verify_video
from video_pipeline.providers.contract import ErrorClass, Generated, Order, Provider, ProviderError
from video_pipeline.storage.keys import clip_key
from video_pipeline.storage.store import Store
from video_pipeline.worker.step import Bench, Pool, Step, attempting


class Download(Step):
    pool = Pool.STORE
    _outcome: StoredClip | ProviderError

    def __init__(self, bench: Bench, clip: Clip, provider: Provider, generated: Generated, order: Order) -> None:
        self._store, self.clips, self._provider = bench.pipeline.store, [clip], provider
        self._generated, self._order = generated, order

    def run(self) -> None:
        self._outcome = attempting(self._download, ErrorClass.DOWNLOAD_FAILED)

    def _download(self) -> StoredClip:
        with self._store.scratch() as path:
            self._provider.download(self._generated, self._order, path)
            verified = _verify(path, self.clips[0])
            if self._store.create(verified.object_key, path):
                return verified
        # The first verified object wins.
        with self._store.as_file(verified.object_key) as path:
            return _verify(path, self.clips[0])

    def record(self, queue: Queue, pauses: Pauses) -> None:
        if not (clip := queue.still_held(self.clips[0])):
            return
        if isinstance(self._outcome, StoredClip):
            collecting.stored(queue, clip, self._outcome)
        else:
            collecting.call_failed(queue, pauses, clip, self._outcome, self._provider.options)


def find_stored(store: Store, clip: Clip) -> StoredClip | None:
    key = clip_key(clip.request_hash, clip.take)
    if not store.exists(key):
        return None
    with store.as_file(key) as path:
        return _verify(path, clip)


def _verify(path: Path, clip: Clip) -> StoredClip:
    info = verify_video(path)
    return StoredClip(
        object_key=clip_key(clip.request_hash, clip.take),
        sha256=sha256_of_file(path),
        size_bytes=path.stat().st_size,
        width=info.width,
        height=info.height,
        seconds=info.seconds,
        review_reasons=review_reasons(info, clip.request["aspect_ratio"], clip.request["seconds"]),
    )
