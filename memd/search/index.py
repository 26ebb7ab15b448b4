"""The one index of all vaults. It can be deleted at any time: the notes are the truth."""

import shutil
import sqlite3
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

import structlog
from tantivy import Query

from memd.search.catalog import Catalog
from memd.search.records import CITING, Reading, Stored, record_of
from memd.search.terms import TermReader, TermWriter

log = structlog.get_logger()
Result = TypeVar("Result")

# Raise it with any change to what is stored or to how text is read or analysed.
VERSION = 2
_BATCH = 100


@dataclass
class Change:
    """What one commit did to one vault, as entry keys."""

    added: list[int] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)
    citing: list[int] = field(default_factory=list)  # those of `added` that cite code


class Follower(Protocol):
    """Keeps something of its own for each entry. It is called on the writing thread."""

    def committed(self, changes: Mapping[str, Change]) -> None:
        """Entries have come and gone, by vault."""

    def cleared(self) -> None:
        """All entries are gone, and their keys will be used again."""

    def scrub(self) -> None:
        """Erase what removed entries left behind."""


class OutdatedError(Exception):
    """An entry changed between finding its key and loading it."""


class Index:
    """A catalog and a term index with the same keys. One thread writes; any may read."""

    def __init__(self, parent: Path) -> None:
        self.folder = parent / f"v{VERSION}"
        self.generations: Counter[str] = Counter()  # by vault; rises with each commit to it
        self.followers: list[Follower] = []
        self._changes: dict[str, Change] = {}
        self._publishing = threading.Lock()
        for other in parent.glob("v*"):
            if other != self.folder:
                shutil.rmtree(other, ignore_errors=True)
        try:
            self._open()
        except BaseException as error:
            if not is_damage(error):
                raise
            log.warning("the index is damaged and is rebuilt", cause=type(error).__name__)
            self.reset()

    def _open(self) -> None:
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        self.catalog = Catalog(self.folder / "catalog.db")
        self._writer = TermWriter(self.folder / "terms")
        self.terms: TermReader = self._writer.reader()
        # The halves commit one after the other, so a crash can leave either one ahead.
        listed, searchable = set(self.catalog.keys()), set(self.terms.every(Query.all_query()))
        if listed != searchable:
            self._writer.remove(searchable - listed)
            self.catalog.distrust(listed - searchable)
            self.terms = self._writer.commit()
            self.catalog.commit()

    def reset(self) -> None:
        """Start again from nothing."""
        with self._publishing:
            self.close()
            shutil.rmtree(self.folder, ignore_errors=True)
            self._changes = {}
            self.generations.update(list(self.generations))
            self._open()
        for follower in self.followers:
            follower.cleared()

    def close(self) -> None:
        for half in ("_writer", "catalog"):
            with suppress(AttributeError, ValueError, RuntimeError, sqlite3.Error):
                getattr(self, half).close()

    def load(self, keys: list[int]) -> list[Stored]:
        """The entries with these keys, in order. Call it inside `consistently`."""
        loaded = self.catalog.load(keys) if keys else {}
        try:
            return [loaded[key] for key in keys]
        except KeyError:
            raise OutdatedError from None

    def batches(self, keys: Sequence[int]) -> Iterator[list[Stored]]:
        """Those of these entries that still exist, a few at a time."""
        for start in range(0, len(keys), _BATCH):
            yield list(self.catalog.load(keys[start : start + _BATCH]).values())

    def consistently(self, read: Callable[[], Result]) -> Result:
        """Run a read that spans both halves. If a commit cuts in, hold off the next and retry."""
        try:
            return read()
        except (OutdatedError, sqlite3.ProgrammingError):
            with self._publishing:
                return read()

    def put(self, vault: str, reading: Reading) -> None:
        """Make the index hold what a file holds. Entries that are unchanged cost nothing."""
        old = self.catalog.fingerprints(vault, reading.path, reading.from_line)
        change = self._changes.setdefault(vault, Change())
        for record in reading.records:
            if (key := old.pop(record.fingerprint, None)) is not None:
                self.catalog.move(key, record.line)
                continue
            key = self.catalog.add(vault, reading.path, record)
            self._writer.add(key, vault, record)
            change.added.append(key)
            if CITING in record.marks:
                change.citing.append(key)
        if old:
            self.catalog.remove(old.values())
            self._writer.remove(old.values())
            change.removed += old.values()
        self.catalog.put_file(vault, reading)

    def has_pending(self, vault: str) -> bool:
        """Whether something was put for this vault since the last commit."""
        return vault in self._changes

    def commit(self) -> dict[str, Change]:
        """Publish what was put. Returns what changed, by vault."""
        changes = {v: each for v, each in self._changes.items() if each.added or each.removed}
        self._changes = {}
        terms = self._writer.commit() if changes else self.terms
        with self._publishing:
            self.catalog.commit()
            self.terms = terms
            self.generations.update(changes.keys())
        for follower in self.followers if changes else []:
            follower.committed(changes)
        return changes

    def scrub(self) -> None:
        """Erase what removed entries left behind. tantivy keeps their terms until it merges."""
        self._writer.clear()
        for batch in self.batches(self.catalog.keys()):
            for stored in batch:
                self._writer.add(stored.key, stored.vault, record_of(stored.entry, stored.path))
        self.terms = self._writer.commit()
        self._writer.collect_garbage()
        self.catalog.scrub()
        for follower in self.followers:
            follower.scrub()


def is_damage(error: BaseException) -> bool:
    """Whether this is how SQLite or tantivy report files that they cannot use."""
    # A Rust panic has no importable class, and is not an Exception.
    panicked = type(error).__name__ == "PanicException"
    return panicked or isinstance(error, sqlite3.DatabaseError) or type(error) is ValueError
