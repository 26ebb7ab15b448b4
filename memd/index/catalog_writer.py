"""Writes the catalog, and says what its tables are."""

import sqlite3
from collections.abc import Collection

import msgspec

from memd.entries.model import Problem
from memd.index.catalog import PROBLEMS
from memd.index.database import ANY_OF, Database, listed
from memd.index.records import Lines, Reading, Record, Segment

SCHEMA = """
CREATE TABLE IF NOT EXISTS roots (vault TEXT PRIMARY KEY, device TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (
    vault TEXT, path TEXT, stamp TEXT, segments BLOB, problems BLOB, PRIMARY KEY (vault, path)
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
CREATE TABLE IF NOT EXISTS contents (
    key INTEGER PRIMARY KEY, entry BLOB, passages BLOB, long_body TEXT
);
CREATE TABLE IF NOT EXISTS long_passages (
    key INTEGER, number INTEGER, snippet BLOB, PRIMARY KEY (key, number)
);
CREATE TABLE IF NOT EXISTS long_terms (
    key INTEGER, term TEXT, counts BLOB, PRIMARY KEY (key, term)
) WITHOUT ROWID;
"""
_IN_LINES = "vault = ? AND path = ? AND line > ? AND line <= ?"


class CatalogWriter:
    """For the one thread that writes the index, which sees its own uncommitted changes."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def stamps(self, vault: str, below: str) -> dict[str, str]:
        """The files at or below a path, with their stamps."""
        query = "SELECT path, stamp FROM files WHERE vault = ?1"
        if not below:
            return dict(self._writer.execute(query, (vault,)))
        query = f"{query} AND path = ?2 UNION ALL {query} AND path > ?2 || '/' AND path < ?2 || '0'"
        return dict(self._writer.execute(query, (vault, below)))

    def segments(self, vault: str, path: str) -> list[Segment]:
        query = "SELECT segments FROM files WHERE vault = ? AND path = ? AND segments IS NOT NULL"
        row = self._writer.execute(query, (vault, path)).fetchone()
        return msgspec.msgpack.decode(row[0], type=list[Segment]) if row else []

    def fingerprints(self, vault: str, path: str, lines: Lines) -> dict[str, int]:
        """The key of each entry in some lines of a file, by its fingerprint."""
        query = f"SELECT fingerprint, key FROM entries WHERE {_IN_LINES}"
        return dict(self._writer.execute(query, (vault, path, *lines)))

    def ids(self, vault: str, path: str, lines: Lines) -> set[str]:
        query = f"SELECT id FROM entries WHERE {_IN_LINES}"
        return {entry_id for (entry_id,) in self._writer.execute(query, (vault, path, *lines))}

    def holds_outside(self, vault: str, path: str, lines: Lines, ids: Collection[str]) -> bool:
        """Whether an entry in the other lines of a file has one of these ids."""
        query = (
            f"SELECT 1 FROM entries WHERE id IN {ANY_OF} AND +vault = ? AND +path = ?"
            " AND NOT (line > ? AND line <= ?)"
        )
        found = self._writer.execute(query, (listed(ids), vault, path, *lines))
        return found.fetchone() is not None

    def shift(self, vault: str, reading: Reading) -> None:
        """Renumber the entries below the lines that a reading replaces."""
        if reading.shift:
            query = "UPDATE entries SET line = line + ? WHERE vault = ? AND path = ? AND line > ?"
            self._writer.execute(query, (reading.shift, vault, reading.path, reading.replaces.end))

    def put_file(self, vault: str, reading: Reading) -> None:
        where = (vault, reading.path)
        if reading.stamp is None:
            self._writer.execute("DELETE FROM files WHERE vault = ? AND path = ?", where)
            return
        problems, lines = reading.problems, reading.replaces
        if lines != Lines():  # the problems in the other lines still hold
            query = "SELECT problems FROM files WHERE vault = ? AND path = ? AND problems NOT NULL"
            for (found,) in self._writer.execute(query, where).fetchall():
                old = PROBLEMS.decode(found)
                above = [each for each in old if each.line <= lines.start]
                below = [
                    Problem(p.line + reading.shift, p.cause) for p in old if p.line > lines.end
                ]
                problems = above + problems + below
        packed = (
            msgspec.msgpack.encode(each) if each else None for each in (reading.segments, problems)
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
        long = record.long_body
        contents = (key, record.entry, record.passages, long.text if long else None)
        self._writer.execute("INSERT INTO contents VALUES (?, ?, ?, ?)", contents)
        if long:
            pieces = {"long_passages": enumerate(long.snippets), "long_terms": long.counts.items()}
            for table, rows in pieces.items():
                self._writer.executemany(f"INSERT INTO {table} VALUES ({key}, ?, ?)", rows)
        return key or 0

    def move(self, key: int, line: int) -> None:
        self._writer.execute(
            "UPDATE entries SET line = ?1 WHERE key = ?2 AND line != ?1", (line, key)
        )

    def remove(self, keys: Collection[int]) -> None:
        for table in ("entries", "contents", "long_passages", "long_terms"):
            self._writer.execute(f"DELETE FROM {table} WHERE key IN {ANY_OF}", (listed(keys),))

    def put_device(self, vault: str, device: str | None) -> None:
        if device is None:
            self._writer.execute("DELETE FROM roots WHERE vault = ?", (vault,))
        else:
            self._writer.execute("REPLACE INTO roots VALUES (?, ?)", (vault, device))

    @property
    def _writer(self) -> sqlite3.Connection:
        return self._database.writer
