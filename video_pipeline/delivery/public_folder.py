"""A catalog's folder under the public prefix."""

import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from video_pipeline.batching import batched
from video_pipeline.delivery.listing import Video
from video_pipeline.storage.keys import page_keys, public_video_key
from video_pipeline.storage.store import Store

_THREADS = 8
_CALLS_BETWEEN_CHECKS = 200
# Anything else in the folder is someone else's, and is left alone.
_OURS = re.compile(
    r"(manifest|pages|feeds/(google|meta|tiktok)-[\w-]+)\.csv|videos/[0-9a-f]{64}\.mp4|page-videos/[\w.-]+\.(mp4|jpg)"
)


class PublicFolder:
    """`check_lock` raises to stop the changes."""

    def __init__(self, store: Store, prefix: str, catalog: str, check_lock: Callable[[], None]) -> None:
        self._store, self._prefix, self._catalog, self._check_lock = store, prefix, catalog, check_lock
        self._folder = f"{prefix}/{catalog}"
        self.manifest_key = f"{self._folder}/manifest.csv"
        self.page_list_key = f"{self._folder}/pages.csv"

    def own_keys(self) -> Iterator[str]:
        return (key for key in self._store.keys(self._folder) if _OURS.fullmatch(key, len(self._folder) + 1))

    def feed_key(self, platform: str, audience_name: str) -> str:
        return f"{self._folder}/feeds/{platform}-{audience_name}.csv"

    def video_key(self, checksum: str) -> str:
        return public_video_key(self._prefix, self._catalog, checksum)

    def checksum_in(self, key: str) -> str | None:
        """What a video's name says that its checksum is. None for any other object."""
        checksum = key.rpartition("/")[2].removesuffix(".mp4")
        return checksum if key == self.video_key(checksum) else None

    def page_keys(self, name: str) -> tuple[str, str]:
        return page_keys(self._prefix, self._catalog, name)

    def url(self, key: str, base_url: str | None) -> str:
        return base_url + key.removeprefix(self._prefix) if base_url else self._store.uri(key)

    def publish(self, videos: Iterable[Video]) -> set[str]:
        """Returns the keys of the copies. A lost or damaged video must not keep the feeds from being corrected."""
        sources, copied = {self.video_key(video.sha256): video for video in videos}, set()

        def copy(key: str) -> None:
            if self._store.checksum(sources[key].object_key) == sources[key].sha256:
                self._store.copy(sources[key].object_key, key)
                copied.add(key)

        self.for_each(copy, sources)
        return copied

    def for_each(self, call: Callable[[str], None], keys: Iterable[str]) -> None:
        with ThreadPoolExecutor(_THREADS) as pool:
            for batch in batched(keys, _CALLS_BETWEEN_CHECKS):
                self._check_lock()
                list(pool.map(call, batch))
