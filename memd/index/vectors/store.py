"""Vectors on disk, by the digest of their passage, so that no text is embedded twice."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from queue import LifoQueue
from typing import Any, NamedTuple

from memd.index.database import ANY_OF, listed

_CONNECTIONS = 4
_BUSY_TIMEOUT_S = 60  # erasing many vectors keeps other writers waiting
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

    signs: bytes  # the sign bits of `vector`, which are small enough to scan in memory
    vector: bytes  # int8
    spans: bytes  # the sign bits of a vector for each span of a few tokens


class Sketch(NamedTuple):
    """The part of an embedding that stays in memory, and the store row that has the rest."""

    row: int
    signs: bytes


class VectorStore:
    """One model's vectors. Several threads may use it at once."""

    def __init__(self, path: Path) -> None:
        # All connections are opened now, so that they keep working if the file is deleted.
        self._idle: LifoQueue[sqlite3.Connection] = LifoQueue()
        try:
            for _ in range(_CONNECTIONS):
                connection = sqlite3.connect(path, timeout=_BUSY_TIMEOUT_S, check_same_thread=False)
                self._idle.put(connection)
                connection.executescript(_SCHEMA)
        except sqlite3.Error:
            self.close()
            raise

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def sketches(self, digests: Collection[str]) -> dict[str, Sketch]:
        rows = self._select(f"digest, row, signs FROM vectors WHERE digest IN {ANY_OF}", digests)
        return {digest: Sketch(row, signs) for digest, row, signs in rows}

    def embeddings(self, rows: Collection[int]) -> dict[int, Embedding]:
        found = self._select(f"row, signs, vector, spans FROM vectors WHERE row IN {ANY_OF}", rows)
        return {row: Embedding(*parts) for row, *parts in found}

    def vectors(self, rows: Collection[int]) -> dict[int, bytes]:
        return dict(self._select(f"row, vector FROM vectors WHERE row IN {ANY_OF}", rows))

    def add(self, embeddings: Mapping[str, Embedding]) -> None:
        with self._connection() as connection, connection:
            connection.executemany(
                "INSERT INTO vectors VALUES (NULL, ?, ?, ?, ?)",
                [(digest, *embedding) for digest, embedding in embeddings.items()],
            )

    def keep_only(self, digests: Iterable[str]) -> None:
        """Erase all other vectors, except those that are added while `digests` is being read."""
        unwanted = f"DELETE FROM vectors WHERE digest NOT IN {ANY_OF} AND row <= ?"
        with self._connection() as connection:
            (last,) = connection.execute("SELECT max(row) FROM vectors").fetchone()
            with connection:
                connection.execute(unwanted, (listed(set(digests)), last))
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _select(self, query: str, values: Collection[int] | Collection[str]) -> list[Any]:
        with self._connection() as connection:
            return connection.execute(f"SELECT {query}", (listed(values),)).fetchall()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        connection = self._idle.get()
        try:
            yield connection
        finally:
            self._idle.put(connection)
