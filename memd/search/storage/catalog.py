"""The half of the index that holds files and entries whole, in SQLite."""

import sqlite3
from collections.abc import Collection
from typing import Any, NamedTuple

import msgspec

from memd.entries.model import Entry, Problem
from memd.search.storage.database import Database
from memd.search.storage.records import STUB_SEPARATOR, Reading, Record, Resume, Stored

SCHEMA = """
CREATE TABLE IF NOT EXISTS roots (vault TEXT PRIMARY KEY, device TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (
    vault TEXT, path TEXT, stamp TEXT, resume BLOB, problems BLOB, PRIMARY KEY (vault, path)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS troubled_files ON files (vault) WHERE problems IS NOT NULL;
CREATE TABLE IF NOT EXISTS entries (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    vault TEXT, path TEXT, line INTEGER, id TEXT, fingerprint TEXT, gist TEXT, has_edges INTEGER,
    stub TEXT
);
CREATE INDEX IF NOT EXISTS entries_by_file ON entries (vault, path, line);
CREATE INDEX IF NOT EXISTS entries_by_id ON entries (id, vault);
CREATE INDEX IF NOT EXISTS entries_by_gist ON entries (gist);
CREATE INDEX IF NOT EXISTS entries_with_edges ON entries (vault) WHERE has_edges;
CREATE TABLE IF NOT EXISTS contents (key INTEGER PRIMARY KEY, entry BLOB, passages BLOB);
"""
_ANY_OF = "(SELECT value FROM json_each(?))"
_PROBLEMS = msgspec.msgpack.Decoder(list[Problem])
_ENTRY = msgspec.msgpack.Decoder(Entry)


class Address(NamedTuple):
    """Where an entry is."""

    key: int
    vault: str
    id: str


class Catalog:
    """Any thread may read. One thread writes, and readers see its changes from their commit on."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._rows = database.rows

    def load(self, keys: Collection[int]) -> dict[int, Stored]:
        """The entries with these keys, less any that have changed since."""
        if not keys:
            return {}
        loaded = {}
        for key, vault, path, line, packed, passages in self._rows(
            "SELECT key, vault, path, line, entry, passages FROM entries JOIN contents USING (key)"
            f" WHERE key IN {_ANY_OF}",
            _json(keys),
        ):
            entry = _ENTRY.decode(packed)
            entry.line = line
            loaded[key] = Stored(key, vault, path, entry, passages)
        return loaded

    def no_larger(self, keys: Collection[int], size: int) -> list[int]:
        """Those of these entries that take at most so many bytes. None of them is read."""
        query = f"SELECT key FROM contents WHERE key IN {_ANY_OF} AND length(entry) <= ?"
        return self._column(query, _json(keys), size) if keys else []

    def named(self, ids: Collection[str]) -> list[Address]:
        rows = self._rows(f"SELECT key, vault, id FROM entries WHERE id IN {_ANY_OF}", _json(ids))
        return [Address(*row) for row in rows]

    def starting(self, prefix: str, vaults: Collection[str], limit: int) -> list[Address]:
        """The first entries whose ids start so, and the last, which bounds what all share."""
        query = (
            "SELECT key, vault, id FROM entries INDEXED BY entries_by_id WHERE id >= ?1 AND"
            " id < ?1 || char(1114111) AND vault IN (SELECT value FROM json_each(?2)) ORDER BY id"
        )
        both = f"SELECT * FROM ({query} LIMIT ?3) UNION SELECT * FROM ({query} DESC LIMIT 1)"
        return [Address(*row) for row in self._rows(both, prefix, _json(vaults), limit)]

    def addresses(self, vault: str) -> list[Address]:
        rows = self._rows("SELECT key, vault, id FROM entries WHERE vault = ? ORDER BY key", vault)
        return [Address(*row) for row in rows]

    def below(self, vault: str, folder: str, limit: int) -> list[int]:
        """The first entries in or below a folder of a vault."""
        where = "vault = ?1 AND path > ?2 || '/' AND path < ?2 || '0'"
        return self._column(f"SELECT key FROM entries WHERE {where} LIMIT ?3", vault, folder, limit)

    def with_gist(self, vault: str, gist: str) -> list[int]:
        return self._column("SELECT key FROM entries WHERE gist = ? AND +vault = ?", gist, vault)

    def with_edges(self, vault: str) -> list[int]:
        """The entries that supersede or resolve others."""
        return self._column(
            "SELECT key FROM entries INDEXED BY entries_with_edges WHERE has_edges AND vault = ?",
            vault,
        )

    def keys(self) -> list[int]:
        return self._column("SELECT key FROM entries")

    def counts(self) -> dict[str, int]:
        """How many entries each vault has."""
        return dict(self._rows("SELECT vault, count(*) FROM entries GROUP BY vault"))

    def stubs(self, vault: str) -> str:
        """The items of a vault's `memory.json`, by id."""
        (joined,) = self._column(
            "SELECT group_concat(stub, ?) FROM"
            " (SELECT stub FROM entries WHERE vault = ? ORDER BY id, path)",
            STUB_SEPARATOR,
            vault,
        )
        return joined or ""

    def problems(self, vault: str, path: str | None = None) -> list[tuple[str, Problem]]:
        """What is wrong in the files of a vault, or in one of them."""
        rows = self._rows(
            "SELECT path, problems FROM files INDEXED BY troubled_files WHERE vault = ?"
            " AND problems IS NOT NULL AND path BETWEEN ? AND ? ORDER BY path",
            vault,
            path or "",
            path or "\U0010ffff",
        )
        return [(path, problem) for path, packed in rows for problem in _PROBLEMS.decode(packed)]

    def devices(self) -> dict[str, str]:
        """Each vault that has been scanned, with the device that its root was on."""
        return dict(self._rows("SELECT vault, device FROM roots"))

    # The rest is for the writing thread, which sees its own uncommitted changes.

    def stamps(self, vault: str, below: str) -> dict[str, str]:
        """The files at or below a path, with their stamps."""
        query = "SELECT path, stamp FROM files WHERE vault = ?1"
        if not below:
            return dict(self._writer.execute(query, (vault,)))
        query = f"{query} AND path = ?2 UNION ALL {query} AND path > ?2 || '/' AND path < ?2 || '0'"
        return dict(self._writer.execute(query, (vault, below)))

    def resume(self, vault: str, path: str) -> Resume | None:
        query = "SELECT resume FROM files WHERE vault = ? AND path = ? AND resume IS NOT NULL"
        row = self._writer.execute(query, (vault, path)).fetchone()
        return msgspec.msgpack.decode(row[0], type=Resume) if row else None

    def fingerprints(self, vault: str, path: str, from_line: int = 0) -> dict[str, int]:
        """The key of each entry of a file, by its fingerprint."""
        query = "SELECT fingerprint, key FROM entries WHERE vault = ? AND path = ? AND line >= ?"
        return dict(self._writer.execute(query, (vault, path, from_line)))

    def holds_above(self, vault: str, ids: Collection[str], line: int) -> bool:
        query = f"SELECT 1 FROM entries WHERE id IN {_ANY_OF} AND +vault = ? AND line < ?"
        return self._writer.execute(query, (_json(ids), vault, line)).fetchone() is not None

    def put_file(self, vault: str, reading: Reading) -> None:
        where = (vault, reading.path)
        if reading.stamp is None:
            self._writer.execute("DELETE FROM files WHERE vault = ? AND path = ?", where)
            return
        problems = reading.problems
        if reading.from_line:  # what was found above that line still holds
            query = "SELECT problems FROM files WHERE vault = ? AND path = ? AND problems NOT NULL"
            for (found,) in self._writer.execute(query, where).fetchall():
                above = [each for each in _PROBLEMS.decode(found) if each.line <= reading.from_line]
                problems = above + problems
        packed = (
            msgspec.msgpack.encode(each) if each else None for each in (reading.resume, problems)
        )
        self._writer.execute(
            "REPLACE INTO files VALUES (?, ?, ?, ?, ?)", (*where, reading.stamp, *packed)
        )

    def add(self, vault: str, path: str, record: Record) -> int:
        facts = (record.line, record.id, record.fingerprint, record.gist, record.has_edges)
        key = self._writer.execute(
            "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (vault, path, *facts, record.stub),
        ).lastrowid
        self._writer.execute(
            "INSERT INTO contents VALUES (?, ?, ?)", (key, record.entry, record.passages)
        )
        return key or 0

    def move(self, key: int, line: int) -> None:
        self._writer.execute(
            "UPDATE entries SET line = ?1 WHERE key = ?2 AND line != ?1", (line, key)
        )

    def remove(self, keys: Collection[int]) -> None:
        for table in ("entries", "contents"):
            self._writer.execute(f"DELETE FROM {table} WHERE key IN {_ANY_OF}", (_json(keys),))

    def put_device(self, vault: str, device: str | None) -> None:
        if device is None:
            self._writer.execute("DELETE FROM roots WHERE vault = ?", (vault,))
        else:
            self._writer.execute("REPLACE INTO roots VALUES (?, ?)", (vault, device))

    @property
    def _writer(self) -> sqlite3.Connection:
        return self._database.writer

    def _column(self, query: str, *arguments: object) -> list[Any]:
        return [row[0] for row in self._rows(query, *arguments)]


def _json(values: Collection[int] | Collection[str]) -> str:
    return msgspec.json.encode(list(values)).decode()
