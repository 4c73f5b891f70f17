"""Objects as files in a folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from video_pipeline.errors import StorageError
from video_pipeline.storage.store import MissingObject, Store


class LocalStore(Store):
    def __init__(self, root: Path) -> None:
        self._root = root.expanduser().absolute()
        # Beside the objects, because a link cannot cross file systems.
        super().__init__(self._root / "tmp")

    def uri(self, key: str) -> str:
        return str(self._root / key)

    def exists(self, key: str) -> bool:
        with self._reporting(key):
            return (self._root / key).exists()

    def create(self, key: str, content: Path | bytes) -> bool:
        if isinstance(content, bytes):
            if self.exists(key):
                return False
            with self.scratch() as path:
                path.write_bytes(content)
                return self.create(key, path)
        with self._reporting(key):
            _sync(content)
            target = self._with_folder(key)
            try:
                os.link(content, target)
            except FileExistsError:
                return False
            finally:
                _sync(target.parent)
        return True

    def replace(self, key: str, content: Path | bytes) -> None:
        if isinstance(content, bytes):
            with self.scratch() as path:
                path.write_bytes(content)
                return self.replace(key, path)
        with self._reporting(key):
            _sync(content)
            return _sync(content.replace(self._with_folder(key)).parent)

    def copy(self, key: str, to_key: str) -> None:
        with self.as_file(key) as path:
            self.create(to_key, path)

    def read(self, key: str) -> bytes:
        with self._reporting(key):
            return (self._root / key).read_bytes()

    @contextmanager
    def as_file(self, key: str) -> Iterator[Path]:
        if not self.exists(key):
            raise MissingObject(self.uri(key))
        yield self._root / key

    def keys(self, folder: str) -> Iterator[str]:
        # Not os.walk, which reads all of a folder's names at once.
        with suppress(FileNotFoundError), os.scandir(self._root / folder) as entries:
            for entry in entries:
                key = f"{folder}/{entry.name}"
                yield from self.keys(key) if entry.is_dir() else (key,)

    def delete(self, key: str) -> None:
        with self._reporting(key):
            (self._root / key).unlink(missing_ok=True)

    def _with_folder(self, key: str) -> Path:
        path = self._root / key
        for folder in reversed([] if path.parent.is_dir() else path.parents):
            if not folder.is_dir():
                folder.mkdir(exist_ok=True)
                _sync(folder.parent)
        return path

    @contextmanager
    def _reporting(self, key: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise MissingObject(self.uri(key)) from None
        except OSError as error:
            raise StorageError(f"{self.uri(key)}: {error.strerror}") from error


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
