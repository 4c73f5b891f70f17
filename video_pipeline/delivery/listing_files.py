"""The manifest and the feeds, written section by section into temporary files that then replace the old ones."""

import os
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import BinaryIO

from video_pipeline.delivery.feeds import Link, build_feed, feed_header
from video_pipeline.delivery.manifest import MANIFEST_HEADER, checksums_in, manifest_rows
from video_pipeline.delivery.public_folder import PublicFolder
from video_pipeline.delivery.sections import Layout, Part, Section
from video_pipeline.hashing import sha256_of_file
from video_pipeline.plan.audiences import Audience, audiences
from video_pipeline.plan.model import Plan, Platform
from video_pipeline.storage.store import MissingObject, Store


@dataclass(frozen=True)
class FeedName:
    platform: Platform
    audience: Audience
    key: str


def feeds_of(plan: Plan, folder: PublicFolder) -> Iterator[FeedName]:
    for platform in plan.feeds:
        for audience in audiences(plan, platform):
            yield FeedName(platform, audience, folder.feed_key(platform, audience.name))


class ListingFiles:
    """Its files last as long as the stack."""

    def __init__(self, stack: ExitStack, store: Store, plan: Plan, manifest_key: str, feeds: list[FeedName]) -> None:
        self._stack, self._store, self._plan, self._feeds = stack, store, plan, feeds
        self.keys = [manifest_key, *(feed.key for feed in feeds)]
        self._headers = [MANIFEST_HEADER, *(feed_header(plan, feed.platform, feed.audience) for feed in feeds)]
        self._paths = [stack.enter_context(store.scratch()) for _ in self.keys]
        self._new = [stack.enter_context(path.open("wb")) for path in self._paths]
        self._old: list[BinaryIO] = []
        for file, header in zip(self._new, self._headers, strict=True):
            file.write(header)

    def open_old(self, layout: Layout) -> bool:
        """False unless the files in the store are just those that the layout describes."""
        try:
            paths = [self._stack.enter_context(self._store.as_file(key)) for key in self.keys]
        except MissingObject:
            return False
        if layout.checksums != {key: sha256_of_file(path) for key, path in zip(self.keys, paths, strict=True)}:
            return False
        self._old = [self._stack.enter_context(path.open("rb")) for path in paths]
        for file, header in zip(self._old, self._headers, strict=True):
            file.seek(len(header))
        return True

    def copy_section(self, section: Section) -> None:
        for old, new, part in zip(self._old, self._new, section.parts, strict=True):
            new.write(old.read(part.size))

    def drop_section(self, section: Section) -> None:
        for old, part in zip(self._old, section.parts, strict=True):
            old.seek(part.size, os.SEEK_CUR)

    def old_checksums(self, layout: Layout, positions: Container[int]) -> Iterator[str]:
        """Of the videos that these sections listed."""
        offset = len(MANIFEST_HEADER)
        for position, section in enumerate(layout.sections):
            size = section.parts[0].size
            if position in positions:
                yield from checksums_in(os.pread(self._old[0].fileno(), size, offset))
            offset += size

    def write_section(self, links: list[Link]) -> list[Part]:
        parts = [Part(self._new[0].write(manifest_rows(links)), len(links), {})]
        for file, name in zip(self._new[1:], self._feeds, strict=True):
            feed = build_feed(self._plan, name.platform, self._plan.feeds[name.platform], name.audience, links)
            parts.append(Part(file.write(feed.content), feed.rows, feed.skipped))
        return parts

    def publish(self, check_lock: Callable[[], None]) -> dict[str, str]:
        """The feeds first, as they matter most. Returns each file's checksum, by key."""
        checksums = {}
        for key, path, file in reversed(list(zip(self.keys, self._paths, self._new, strict=True))):
            file.close()
            checksums[key] = sha256_of_file(path)
            check_lock()
            self._store.replace(key, path)
        return checksums
