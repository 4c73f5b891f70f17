"""The cuts for the shop's own pages, each with a poster, at addresses that stay the same when a video changes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping

from video_pipeline.delivery.inventory import Inventory
from video_pipeline.delivery.listing import Video
from video_pipeline.delivery.public_folder import PublicFolder
from video_pipeline.hashing import sha256
from video_pipeline.spreadsheet import to_csv
from video_pipeline.storage.store import MissingObject, Store

_HEADER = ("product_id", "url", "poster_url", "name", "sha256", "width", "height", "seconds", "job_key", "item_ids")
_PLAIN_ID = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)
# By then the first scene's words are in place.
_POSTER_SECONDS = 1


class PageVideos:
    """`pages.csv` lists them, and is also the record of what each address holds."""

    def __init__(
        self,
        store: Store,
        folder: PublicFolder,
        inventory: Inventory,
        base_url: str | None,
        check_lock: Callable[[], None],
    ) -> None:
        self._store, self._folder, self._base_url, self._check_lock = store, folder, base_url, check_lock
        self._inventory = inventory
        self._wanted: dict[str, Video] = {}
        self._in_place: dict[str, Video] = {}

    def withdraw(self, videos: Collection[Video], replaced: Callable[[set[str]], set[str]]) -> None:
        """Names the addresses that may stay. `replaced` tells which of some checksums were merely replaced."""
        self._wanted, held = _by_name(videos), checksums_by_name(self._store, self._folder)
        held = {name: held[name] for name in held.keys() & self._wanted.keys() if self._is_whole(name)}
        self._in_place = {name: self._wanted[name] for name in held if held[name] == self._wanted[name].sha256}
        harmless = replaced({held[name] for name in held.keys() - self._in_place.keys()})
        # If we stop halfway, the record must not vouch for an address that holds another video by then.
        self._write_list(self._in_place)
        staying = (name for name in held if name in self._in_place or held[name] in harmless)
        self._inventory.name(
            [self._folder.page_list_key, *(key for name in staying for key in self._folder.page_keys(name))]
        )

    def publish(self, *, copy: bool) -> int:
        """After `withdraw`. Returns how many are in place."""

        def put(name: str) -> None:
            if copy and self._put(name, self._wanted[name]):
                self._in_place[name] = self._wanted[name]
            else:
                for key in self._folder.page_keys(name):
                    self._store.delete(key)

        if changing := self._wanted.keys() - self._in_place.keys():
            self._folder.for_each(put, changing)
            self._write_list(self._in_place)
        return len(self._in_place)

    def _is_whole(self, name: str) -> bool:
        keys = self._folder.page_keys(name)
        return len(self._inventory.present(keys)) == len(keys)

    def _put(self, name: str, video: Video) -> bool:
        # These load FFmpeg, which an export without new pages does not need.
        from video_pipeline.media.children import ChildFailed, run_in_child
        from video_pipeline.media.decoding import CorruptVideo, poster_frame

        try:
            with self._store.as_file(video.object_key) as path:
                if sha256(content := path.read_bytes()) != video.sha256:
                    return False
                poster = run_in_child(poster_frame, path, video.width, _POSTER_SECONDS)
        except (MissingObject, ChildFailed, CorruptVideo):
            return False
        for key, data in zip(self._folder.page_keys(name), (content, poster), strict=True):
            self._store.replace(key, data)
        return True

    def _write_list(self, videos: Mapping[str, Video]) -> None:
        rows = (
            (
                video.creative.product_id,
                *(self._folder.url(key, self._base_url) for key in self._folder.page_keys(name)),
                *(name, video.sha256, video.width, video.height, video.seconds, video.key),
                ",".join(video.item_ids),
            )
            for name, video in sorted(videos.items())
        )
        self._check_lock()
        self._store.replace(self._folder.page_list_key, to_csv(_HEADER, rows).encode("utf-8-sig"))


def checksums_by_name(store: Store, folder: PublicFolder) -> dict[str, str]:
    try:
        text = store.read(folder.page_list_key).decode("utf-8-sig")
    except MissingObject:
        return {}
    return {row["name"]: row["sha256"] for row in csv.DictReader(io.StringIO(text))}


def possible_names(product_id: str) -> list[str]:
    """The id itself if it is safe in a path, and its hash."""
    return [product_id, sha256(product_id)] if _PLAIN_ID.fullmatch(product_id) else [sha256(product_id)]


def _by_name(videos: Collection[Video]) -> dict[str, Video]:
    """Ids that differ only in case go by their hashes, since a disk that ignores case would mix them up."""
    by_id = {video.creative.product_id: video for video in videos}
    spellings = Counter(product_id.lower() for product_id in by_id)
    return {possible_names(each)[0 if spellings[each.lower()] == 1 else -1]: video for each, video in by_id.items()}
