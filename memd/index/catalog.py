"""Reads the half of the index that holds files and entries whole, in SQLite."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import msgspec

from memd.entries.model import Entry, Problem
from memd.index.damage import MismatchError
from memd.index.database import ANY_OF, Rows, listed
from memd.index.records import STUB_SEPARATOR, Stored
from memd.index.text.passages import Passages, Snippet, best_passage

PROBLEMS = msgspec.msgpack.Decoder(list[Problem])
_ENTRY = msgspec.msgpack.Decoder(Entry)
_PASSAGES = msgspec.msgpack.Decoder(Passages)
_COUNTS = msgspec.msgpack.Decoder(dict[int, int])


class Address(NamedTuple):
    """Where an entry is."""

    key: int
    vault: str
    id: str


class Catalog:
    """The queries that read the catalog. `rows` decides which commit they see."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    def load(self, keys: Collection[int]) -> dict[int, Stored]:
        """The entries with these keys, in order, less any that have changed since."""
        return self._entries(keys, "long_body")

    def skim(self, keys: Collection[int]) -> dict[int, Stored]:
        """Like `load`, at a bounded cost: a body is cut at `LONGEST_OPENING` characters."""
        return self._entries(keys, "NULL")

    def snippet(
        self, stored: Stored, weights: Mapping[str, float], number: int | None = None
    ) -> Snippet:
        """The passage with this number, else the best for these terms."""
        if stored.passages is not None:
            passages = _PASSAGES.decode(stored.passages)
            if number is None:
                number = best_passage(weights, passages.counts) if passages.ends[1:] else 0
            return next(passages.snippets(stored.entry.body, number))
        if number is None:
            query = f"SELECT term, counts FROM long_terms WHERE key = ? AND term IN {ANY_OF}"
            found = {
                t: _COUNTS.decode(c) for t, c in self._rows(query, stored.key, listed(weights))
            }
            number = best_passage(weights, lambda term: found.get(term, {}).items())
        query = "SELECT snippet FROM long_passages WHERE key = ? AND number = ?"
        for packed in self._column(query, stored.key, number):
            return msgspec.msgpack.decode(packed, type=Snippet)
        raise MismatchError

    def files(self, keys: Collection[int], vaults: Collection[str]) -> dict[int, str]:
        """A name for the file of each of these entries that is in one of the vaults."""
        query = (
            f"SELECT key, vault || path FROM entries WHERE key IN {ANY_OF} AND +vault IN {ANY_OF}"
        )
        return dict(self._rows(query, listed(keys), listed(vaults)))

    def named(self, ids: Collection[str]) -> list[Address]:
        rows = self._rows(f"SELECT key, vault, id FROM entries WHERE id IN {ANY_OF}", listed(ids))
        return [Address(*row) for row in rows]

    def starting(self, prefix: str, vaults: Collection[str], limit: int) -> list[Address]:
        """The first `limit` entries whose ids start with `prefix`, plus the last such entry."""
        query = (
            "SELECT key, vault, id FROM entries INDEXED BY entries_by_id WHERE id >= ?1 AND"
            " id < ?1 || char(1114111) AND vault IN (SELECT value FROM json_each(?2)) ORDER BY id"
        )
        both = f"SELECT * FROM ({query} LIMIT ?3) UNION SELECT * FROM ({query} DESC LIMIT 1)"
        return [Address(*row) for row in self._rows(both, prefix, listed(vaults), limit)]

    def addresses(self, vault: str) -> list[Address]:
        rows = self._rows("SELECT key, vault, id FROM entries WHERE vault = ? ORDER BY key", vault)
        return [Address(*row) for row in rows]

    def unlike(self, vault: str, others: Collection[str]) -> list[Address]:
        """The entries of a vault whose ids none of the others has."""
        rows = self._rows(
            "SELECT key, vault, id FROM entries AS one WHERE vault = ? AND NOT EXISTS"
            f" (SELECT 1 FROM entries WHERE id = one.id AND +vault IN {ANY_OF})",
            vault,
            listed(others),
        )
        return [Address(*row) for row in rows]

    def below(self, vault: str, folder: str, limit: int) -> list[int]:
        """The first entries in or below a folder of a vault."""
        where = "vault = ?1 AND path > ?2 || '/' AND path < ?2 || '0'"
        return self._column(f"SELECT key FROM entries WHERE {where} LIMIT ?3", vault, folder, limit)

    def in_file(self, vault: str, path: str) -> list[int]:
        """The entries of a file, in the order in which they stand there."""
        query = "SELECT key FROM entries WHERE vault = ? AND path = ? ORDER BY line"
        return self._column(query, vault, path)

    def file_sizes(self, vault: str, prefix: str) -> list[int]:
        """The number of entries in each file whose path starts with `prefix`."""
        query = "SELECT count() FROM entries WHERE vault = ? AND instr(path, ?) = 1 GROUP BY path"
        return self._column(query, vault, prefix)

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
        return [(path, problem) for path, packed in rows for problem in PROBLEMS.decode(packed)]

    def devices(self) -> dict[str, str]:
        """Each vault that has been scanned, with the device that its root was on."""
        return dict(self._rows("SELECT vault, device FROM roots"))

    def _entries(self, keys: Collection[int], body: str) -> dict[int, Stored]:
        if not keys:
            return {}
        loaded = {}
        for key, vault, path, line, packed, passages, whole in self._rows(
            f"SELECT value, vault, entries.path, line, entry, passages, {body} FROM json_each(?)"
            " CROSS JOIN entries ON entries.key = value"  # CROSS: in the order of the keys
            " CROSS JOIN contents ON contents.key = value",
            listed(keys),
        ):
            entry = _ENTRY.decode(packed)
            entry.line, entry.body = line, whole or entry.body
            loaded[key] = Stored(key, vault, path, entry, passages)
        return loaded

    def _column(self, query: str, *arguments: object) -> list[Any]:
        return [row[0] for row in self._rows(query, *arguments)]
