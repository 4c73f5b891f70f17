"""A catalog's folder under the public prefix."""

import re
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor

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
    """Listed once, so that a video that is already there costs no call. `check_lock` raises to stop the changes."""

    def __init__(self, store: Store, prefix: str, catalog: str, check_lock: Callable[[], None]) -> None:
        self._store, self._prefix, self._catalog, self._check_lock = store, prefix, catalog, check_lock
        self._folder = f"{prefix}/{catalog}"
        self._keys = {key for key in store.keys(self._folder) if _OURS.fullmatch(key, len(self._folder) + 1)}
        self._lost: set[str] = set()
        self.manifest_key = f"{self._folder}/manifest.csv"
        self.page_list_key = f"{self._folder}/pages.csv"

    def feed_key(self, platform: str, audience_name: str) -> str:
        return f"{self._folder}/feeds/{platform}-{audience_name}.csv"

    def video_key(self, video: Video) -> str:
        return public_video_key(self._prefix, self._catalog, video.sha256)

    def page_keys(self, name: str) -> tuple[str, str]:
        return page_keys(self._prefix, self._catalog, name)

    def has_page(self, name: str) -> bool:
        return self._keys.issuperset(self.page_keys(name))

    def url(self, key: str, base_url: str | None) -> str:
        return base_url + key.removeprefix(self._prefix) if base_url else self._store.uri(key)

    def has(self, video: Video) -> bool:
        return self.video_key(video) in self._keys

    def checksums(self) -> dict[str, str]:
        """What each video's name says that its checksum is."""
        videos = (key for key in self._keys if key.startswith(f"{self._folder}/videos/"))
        return {key: key.rpartition("/")[2].removesuffix(".mp4") for key in videos}

    def publish(self, videos: Iterable[Video]) -> int:
        """Returns how many were copied. A lost or damaged video must not keep the feeds from being corrected."""
        new = (video for video in videos if not self.has(video) and video.object_key not in self._lost)
        sources = {self.video_key(video): video for video in new}
        before = len(self._keys)

        def copy(key: str) -> None:
            video = sources[key]
            if self._store.checksum(video.object_key) == video.sha256:
                self._store.copy(video.object_key, key)
                self._keys.add(key)
            else:
                self._lost.add(video.object_key)

        self.for_each(copy, list(sources))
        return len(self._keys) - before

    def remove_all_but(self, keys: Collection[str]) -> int:
        stale = sorted(self._keys.difference(keys))
        self.for_each(self._store.delete, stale)
        self._keys.difference_update(stale)
        return len(stale)

    def for_each(self, call: Callable[[str], None], keys: list[str]) -> None:
        with ThreadPoolExecutor(_THREADS) as pool:
            for start in range(0, len(keys), _CALLS_BETWEEN_CHECKS):
                self._check_lock()
                list(pool.map(call, keys[start : start + _CALLS_BETWEEN_CHECKS]))
