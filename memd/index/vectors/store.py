"""Vectors on disk, by the digest of their passage, so that no text is embedded twice."""

import sqlite3
import threading
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memd.index.database import ANY_OF, listed

_SCHEMA = """
PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;
PRAGMA cache_size=-500;
CREATE TABLE IF NOT EXISTS vectors (
    row INTEGER PRIMARY KEY AUTOINCREMENT, digest TEXT, signs BLOB, vector BLOB, spans BLOB
);
CREATE INDEX IF NOT EXISTS signs_by_digest ON vectors (digest, signs);
"""


class Embedding(NamedTuple):
    """A passage at three levels of detail."""

    signs: bytes  # of `vector`, a bit each: small enough to keep in memory and scan
    vector: bytes  # int8
    spans: bytes  # the signs of a vector for every few tokens


class Sketch(NamedTuple):
    """The part of an embedding that stays in memory, and where the rest is."""

    row: int
    signs: bytes


class Store:
    """One model's vectors. Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(path, check_same_thread=False)
        try:
            self._connection.executescript(_SCHEMA)
        except sqlite3.Error:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def sketches(self, digests: Collection[str]) -> dict[str, Sketch]:
        rows = self._select(f"digest, row, signs FROM vectors WHERE digest IN {ANY_OF}", digests)
        return {digest: Sketch(row, signs) for digest, row, signs in rows}

    def embeddings(self, rows: Collection[int]) -> dict[int, Embedding]:
        found = self._select(f"row, signs, vector, spans FROM vectors WHERE row IN {ANY_OF}", rows)
        return {row: Embedding(*parts) for row, *parts in found}

    def add(self, embeddings: Mapping[str, Embedding]) -> None:
        with self._lock, self._connection:
            self._connection.executemany(
                "INSERT INTO vectors VALUES (NULL, ?, ?, ?, ?)",
                [(digest, *embedding) for digest, embedding in embeddings.items()],
            )

    def keep_only(self, digests: Iterable[str]) -> None:
        """Erase all other vectors, bar those that are added while `digests` is read."""
        with self._lock:
            (last,) = self._connection.execute("SELECT max(row) FROM vectors").fetchone()
        unwanted = f"DELETE FROM vectors WHERE digest NOT IN {ANY_OF} AND row <= ?"
        kept = listed(set(digests))
        with self._lock:
            with self._connection:
                self._connection.execute(unwanted, (kept, last))
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _select(self, query: str, values: Collection[int] | Collection[str]) -> list[Any]:
        with self._lock:
            return self._connection.execute(f"SELECT {query}", (listed(values),)).fetchall()


def discard(path: Path) -> None:
    """Delete a store that cannot be used, with its log."""
    for file in path.parent.glob(f"{path.name}*"):
        with suppress(OSError):
            file.unlink()
