"""What every object store offers. An object appears whole or not at all, and is durable once a call returns."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from video_pipeline.errors import StorageError
from video_pipeline.hashing import sha256_of_file


class MissingObject(StorageError):
    def __init__(self, uri: str) -> None:
        super().__init__(f"{uri} is missing from the store; `video-pipeline verify` lists all that is")


class Store(ABC):
    def __init__(self, scratch_folder: Path) -> None:
        self._scratch_folder = scratch_folder

    @abstractmethod
    def uri(self, key: str) -> str: ...

    @abstractmethod
    def exists(self, key: str) -> bool: ...

    @abstractmethod
    def create(self, key: str, content: Path | bytes) -> bool:
        """Write the object unless it exists, and say whether we did. A path must come from `scratch`."""

    @abstractmethod
    def replace(self, key: str, content: Path | bytes) -> None:
        """A path must come from `scratch`, and may be gone afterwards."""

    @abstractmethod
    def copy(self, key: str, to_key: str) -> None: ...

    @abstractmethod
    def read(self, key: str) -> bytes: ...

    @abstractmethod
    def as_file(self, key: str) -> AbstractContextManager[Path]:
        """The object as a local file, to be read only."""

    @abstractmethod
    def keys(self, folder: str) -> Iterator[str]:
        """Every key below a folder."""

    @abstractmethod
    def delete(self, key: str) -> None: ...

    def checksum(self, key: str) -> str | None:
        """None if the object is missing."""
        try:
            with self.as_file(key) as path:
                return sha256_of_file(path)
        except MissingObject:
            return None

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A path for a temporary object, which is removed afterwards."""
        path = self._scratch_folder / uuid4().hex
        try:
            self._scratch_folder.mkdir(parents=True, exist_ok=True)
            yield path
        except OSError as error:
            raise StorageError(f"could not write in {self._scratch_folder}: {error.strerror or error}") from error
        finally:
            with suppress(OSError):
                path.unlink()

    def prune_scratch(self, older_than_seconds: float) -> int:
        """Remove the temporary objects that killed processes left, and count them."""
        removed = 0
        for path in self._scratch_folder.glob("*"):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - older_than_seconds:
                    path.unlink()
                    removed += 1
        return removed
