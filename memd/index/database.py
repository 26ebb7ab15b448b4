"""The SQLite file under the catalog: one connection that writes, and a pool that read."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from memd.errors import UnavailableError
from memd.index.damage import DamagedError, is_damage

ANY_OF = "(SELECT value FROM json_each(?))"  # its argument comes from `listed`
_IDLE_READERS = 8
_LONG_LOG_BYTES = 4_000_000
# No fsync at commit: what a power cut takes from here is read from the notes again.
_WRITING = (
    "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;"
    "PRAGMA cache_size=-4000; PRAGMA journal_size_limit=8000000;"
    "PRAGMA wal_autocheckpoint=25000;"  # pages. Short of that, `tidy` spares a commit the work.
)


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
        """Leave the log empty but in place: to open the file again then takes no free space."""
        idle, self._readers = self._readers, []
        with suppress(sqlite3.Error):
            self.writer.rollback()
            self.empty_log()
        self.writer.close()  # first, since SQLite deletes the log if a writer is the last to go
        with suppress(IndexError):  # one at a time, as a reader may be taking one
            while True:
                idle.pop().close()

    def tidy(self) -> None:
        """Move a long log into the file. Call it between commits, when nobody is waiting."""
        with suppress(FileNotFoundError):
            if os.path.getsize(f"{self.path}-wal") > _LONG_LOG_BYTES:
                self.empty_log()

    def empty_log(self) -> None:
        """The log is the one place where removed text lingers."""
        self.writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def rows(self, query: str, *arguments: object) -> list[Any]:
        """The result of a query, as of the last commit."""
        pool = self._readers
        try:
            reader = self._take(pool)
            try:
                return reader.execute(query, arguments).fetchall()
            finally:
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

    def _take(self, pool: list[sqlite3.Connection]) -> sqlite3.Connection:
        try:
            return pool.pop()
        except IndexError:
            with self._opening:
                address = f"{self.path.as_uri()}?mode=ro"
                reader = sqlite3.connect(address, uri=True, check_same_thread=False)
                reader.execute("PRAGMA cache_size=-1000")
                return reader
