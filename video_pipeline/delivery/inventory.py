"""The public objects that an export knows of, and which of them it still names. On disk, as they may be millions."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator

_AMONG = "key IN (SELECT value FROM json_each(?))"


class Inventory:
    def __init__(self) -> None:
        # With no name, SQLite keeps a few megabytes in memory and the rest in a file that goes when it is closed.
        self._keys = sqlite3.connect("")
        self._keys.execute("CREATE TABLE object (key TEXT PRIMARY KEY, is_named INTEGER NOT NULL) WITHOUT ROWID")

    def add(self, keys: Iterable[str]) -> None:
        self._keys.executemany("INSERT OR IGNORE INTO object VALUES (?, 0)", ((key,) for key in keys))

    def present(self, keys: Collection[str]) -> set[str]:
        return {key for (key,) in self._keys.execute(f"SELECT key FROM object WHERE {_AMONG}", [json.dumps([*keys])])}

    def name(self, keys: Collection[str]) -> None:
        """They are there, and must stay."""
        self._keys.executemany("INSERT OR REPLACE INTO object VALUES (?, 1)", ((key,) for key in keys))

    def unnamed(self) -> Iterator[str]:
        return (key for (key,) in self._keys.execute("SELECT key FROM object WHERE NOT is_named"))

    def close(self) -> None:
        self._keys.close()
