"""The SQLite file under the catalog: one connection that writes, and a pool that read."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from memd.errors import UnavailableError
from memd.index.damage import DamagedError, is_damage

ANY_OF = "(SELECT value FROM json_each(?))"  # its argument comes from `listed`
_IDLE_READERS = 8
_BRIEFLY_MS = 50
_PATIENTLY_MS = 60_000
_LONG_LOG_BYTES = 4_000_000
# No fsync at commit: what a power cut takes from here is read from the notes again.
_WRITING = (
    "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;"
    "PRAGMA cache_size=-4000; PRAGMA journal_size_limit=8000000;"
    "PRAGMA wal_autocheckpoint=25000;"  # pages; `tidy` normally does it first, off the commit
)

type Rows = Callable[..., list[Any]]  # takes a query and its arguments


def listed(values: Iterable[int] | Iterable[str]) -> str:
    """Any number of values as one argument, so that a statement is prepared only once."""
    return msgspec.json.encode(list(values)).decode()


class Database:
    """Any thread may read, even while the writing thread replaces the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged = False
        self.writer = sqlite3.connect(":memory:", check_same_thread=False)  # until it is opened
        self._readers: list[sqlite3.Connection] = []
        self._opening = threading.RLock()

    @contextmanager
    def reopening(self, schema: str) -> Iterator[None]:
        """Close the file for the time of the block, then open it, or a new one in its place."""
        with self._opening:
            self.close()
            yield
            self.writer = sqlite3.connect(self.path, check_same_thread=False)
            self.writer.executescript(_WRITING + schema)
            self.damaged = False

    def close(self) -> None:
        """Close the file. Its log stays, empty, so that reopening needs no free disk space."""
        idle, self._readers = self._readers, []
        with suppress(sqlite3.Error):
            self.writer.rollback()
            self._checkpoint(_BRIEFLY_MS)
        self.writer.close()  # first, since SQLite deletes the log if a writer is the last to go
        with suppress(IndexError):  # one at a time, as a reader may be taking one
            while True:
                idle.pop().close()

    def tidy(self) -> None:
        """Free the writer's cache, and move a long log into the file. Call it when idle."""
        self.writer.execute("PRAGMA shrink_memory")
        with suppress(FileNotFoundError):
            if os.path.getsize(f"{self.path}-wal") > _LONG_LOG_BYTES:
                self._checkpoint(_BRIEFLY_MS)

    def empty_log(self) -> None:
        """Erase the log, which is the one place where removed text lingers."""
        if not self._checkpoint(_PATIENTLY_MS):
            raise UnavailableError("the index is still being read. Run `memctl wait`.")

    def rows(self, query: str, *arguments: object) -> list[Any]:
        """The result of a query, as of the last commit."""
        with self._connection() as rows:
            return rows(query, *arguments)

    @contextmanager
    def transaction(self) -> Iterator[Rows]:
        """Queries in the block all see the commit that was the last when the block began."""
        with self._connection() as rows:
            rows("BEGIN")
            rows("PRAGMA user_version")  # a transaction takes its snapshot at its first read
            yield rows

    @contextmanager
    def _connection(self) -> Iterator[Rows]:
        pool = self._readers
        try:
            reader = self._take(pool)
            try:
                yield partial(_fetch, reader)
            finally:
                reader.rollback()
                if pool is self._readers and len(pool) < _IDLE_READERS:
                    pool.append(reader)
                else:
                    reader.close()
        except sqlite3.DatabaseError as error:
            if not is_damage(error) and self.path.exists():
                message = f"the index cannot be read ({error}). Run `memctl doctor`."
                raise UnavailableError(message) from error
            self.damaged |= pool is self._readers
            raise DamagedError from error

    def _checkpoint(self, patience_ms: int) -> bool:
        """Move the log into the file. Returns False if a reader still needs the log."""
        self.writer.execute(f"PRAGMA busy_timeout={patience_ms}")
        is_busy, *_ = self.writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        self.writer.execute(f"PRAGMA busy_timeout={_PATIENTLY_MS}")
        return not is_busy

    def _take(self, pool: list[sqlite3.Connection]) -> sqlite3.Connection:
        try:
            return pool.pop()
        except IndexError:
            with self._opening:
                address = f"{self.path.as_uri()}?mode=ro"
                reader = sqlite3.connect(address, uri=True, check_same_thread=False)
                reader.execute("PRAGMA cache_size=-1000")
                return reader


def _fetch(connection: sqlite3.Connection, query: str, *arguments: object) -> list[Any]:
    return connection.execute(query, arguments).fetchall()
