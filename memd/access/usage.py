"""Counts when each entry was offered to an agent, and when it was opened.

The counts are in memd's data folder, never in a vault. They name an entry by its handle, and hold
none of its text. They are not worth a failure: if the file cannot be used, memd works without it.
"""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import structlog

from memd.access.handles import handle_of, vault_hash
from memd.entries.model import Entry
from memd.entries.times import DAY_S
from memd.errors import UnavailableError
from memd.host.background import BackgroundJob
from memd.index.damage import delete_database, is_damage
from memd.index.database import ANY_OF, listed
from memd.vaults.vault import Vault

log = structlog.get_logger()

BRIEFING_HOOK = "session-start"

_OFFERS_KEPT_S = 90 * DAY_S
_HALF_LIFE_S = 30 * DAY_S
_WEIGHT_EPOCH = 1_800_000_000  # weights are 1 in January 2027, and fit a float for 80 years
_OPENING_WORTH = 3  # opening an entry counts as much as this many offers
_WRITE_DELAY_S = 1.0

_SCHEMA = """
PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON;
PRAGMA cache_size=-500;
CREATE TABLE IF NOT EXISTS entries (
    handle TEXT PRIMARY KEY, vault INTEGER, type TEXT, briefed INTEGER, offered INTEGER,
    opened INTEGER, last_offered REAL, last_opened REAL, weight REAL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS entries_by_weight ON entries (vault, type, weight) WHERE weight > 0;
CREATE INDEX IF NOT EXISTS unopened ON entries (vault, offered) WHERE opened = 0;
CREATE TABLE IF NOT EXISTS offers (time REAL, conversation TEXT, hook TEXT, handle TEXT);
CREATE INDEX IF NOT EXISTS offers_by_time ON offers (time);
CREATE INDEX IF NOT EXISTS offers_by_conversation ON offers (conversation, time);
CREATE INDEX IF NOT EXISTS offers_by_handle ON offers (handle, time);
"""
_COUNT = """
INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE SET
    type = ?3, briefed = briefed + ?4, offered = offered + ?5, opened = opened + ?6,
    last_offered = coalesce(?7, last_offered), last_opened = coalesce(?8, last_opened),
    weight = weight + ?9
"""
_COUNTS = "SELECT handle, briefed, offered, opened, last_offered, last_opened, weight FROM entries"
_OFFERS = "SELECT time, conversation, hook, handle FROM offers WHERE conversation = ?"


class UseCounts(NamedTuple):
    """How an entry has been used. Times are seconds since 1970."""

    briefed: int = 0  # the briefings that held it
    offered: int = 0  # the times that another hook gave it, for a prompt, a file or a failure
    opened: int = 0
    last_offered: float | None = None  # by any hook
    last_opened: float | None = None
    weight: float = 0  # the sum of `weight_at` for its uses. Being in a briefing is not a use.


class Offer(NamedTuple):
    """One entry that a hook gave to an agent. The entries of one call have the same time."""

    time: float
    conversation: str
    hook: str
    handle: str


class _Use(NamedTuple):
    vault: Vault
    id: str
    type: str
    time: float
    hook: str | None = None  # None if the entry was opened
    conversation: str = ""


def weight_at(moment: float) -> float:
    """The worth of a use at this time. It doubles each month, so old sums never need decaying."""
    return float(2 ** ((moment - _WEIGHT_EPOCH) / _HALF_LIFE_S))


class Usage:
    """Any thread may call this. Recording only queues a use; every read sees the queued ones."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._queue: deque[_Use] = deque()
        self._writing = BackgroundJob("usage", self._flush)

    def record_offered(
        self, conversation: str, hook: str, entries: Iterable[tuple[Vault, Entry]]
    ) -> None:
        """Count the entries that one call of a hook gave to a conversation."""
        now = time.time()
        self._queue.extend(
            [_Use(vault, entry.id, entry.type, now, hook, conversation) for vault, entry in entries]
        )
        self._writing.schedule(_WRITE_DELAY_S)

    def record_opened(self, vault: Vault, entry: Entry) -> None:
        self._queue.append(_Use(vault, entry.id, entry.type, time.time()))
        self._writing.schedule(_WRITE_DELAY_S)

    def counts(self, handles: Collection[str]) -> dict[str, UseCounts]:
        """The counts of each of these entries; all zero for one that was never used."""
        found = self._counts(f"handle IN {ANY_OF}", listed(handles))
        return {handle: found.get(handle, UseCounts()) for handle in handles}

    def most_used(self, vaults: Iterable[Vault], types: Collection[str], limit: int) -> list[str]:
        """The handles of the entries of these types with the most weight."""
        query = (
            "SELECT weight, handle FROM entries WHERE vault = ? AND type = ? AND weight > 0"
            " ORDER BY weight DESC LIMIT ?"
        )
        hashes = set(map(vault_hash, vaults))
        rows = [row for each in hashes for t in types for row in self._rows(query, each, t, limit)]
        return [handle for _, handle in sorted(rows, reverse=True)[:limit]]

    def never_opened(
        self, vaults: Iterable[Vault], least_offers: int, limit: int
    ) -> dict[str, UseCounts]:
        """By handle, the entries that hooks offered often and nobody opened, most offered first."""
        where = f"opened = 0 AND vault IN {ANY_OF} AND offered >= ? ORDER BY offered DESC LIMIT ?"
        return self._counts(where, listed(map(vault_hash, vaults)), least_offers, limit)

    def offers_to(self, conversation: str) -> list[Offer]:
        """What a conversation was given in the last 90 days, in order."""
        query = f"{_OFFERS} ORDER BY time, rowid"
        return [Offer(*row) for row in self._rows(query, conversation)]

    def erase(self, handle: str) -> None:
        """Remove every trace of an entry."""
        with self._database() as database:
            with database:
                database.execute("DELETE FROM entries WHERE handle = ?", [handle])
                database.execute("DELETE FROM offers WHERE handle = ?", [handle])
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._writing.close()
        self._flush()
        with self._lock:
            self._disconnect()

    def _counts(self, where: str, *arguments: object) -> dict[str, UseCounts]:
        rows = self._rows(f"{_COUNTS} WHERE {where}", *arguments)
        return {handle: UseCounts(*counts) for handle, *counts in rows}

    def _flush(self) -> None:
        if self._queue:
            self._rows("SELECT 1")

    def _rows(self, query: str, *arguments: object) -> list[Any]:
        try:
            with self._database() as database:
                return database.execute(query, arguments).fetchall()
        except UnavailableError as error:
            log.warning("usage counts are unavailable", error=str(error))
            return []

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """The connection, with the queue written. A damaged file is deleted, to start afresh."""
        with self._lock:
            uses = [self._queue.popleft() for _ in range(len(self._queue))]
            try:
                if self._connection is None:
                    self._path.touch(0o600)
                    self._connection = sqlite3.connect(self._path, check_same_thread=False)
                    self._connection.executescript(_SCHEMA)
                if uses:
                    _write(self._connection, uses)
                yield self._connection
            except (sqlite3.Error, OSError) as error:
                self._disconnect()
                if is_damage(error):
                    delete_database(self._path)
                raise UnavailableError(f"{self._path} cannot be used ({error}).") from error

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


def _write(database: sqlite3.Connection, uses: list[_Use]) -> None:
    with database:
        for use in uses:
            handle, weight = handle_of(use.vault, use.id), weight_at(use.time)
            if use.hook is None:
                added = UseCounts(opened=1, last_opened=use.time, weight=_OPENING_WORTH * weight)
            elif use.hook == BRIEFING_HOOK:
                added = UseCounts(briefed=1, last_offered=use.time)
            else:
                added = UseCounts(offered=1, last_offered=use.time, weight=weight)
            database.execute(_COUNT, (handle, vault_hash(use.vault), use.type.lower(), *added))
            if use.hook is not None:
                offer = Offer(use.time, use.conversation, use.hook, handle)
                database.execute("INSERT INTO offers VALUES (?, ?, ?, ?)", offer)
        database.execute("DELETE FROM offers WHERE time < ?", [time.time() - _OFFERS_KEPT_S])
