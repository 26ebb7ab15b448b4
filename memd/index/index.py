"""The one index of all vaults. It can be deleted at any time: the notes are the truth."""

import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import structlog

from memd.errors import UnavailableError
from memd.host import files
from memd.host.cache import Cache
from memd.host.places import PRIVATE
from memd.index.catalog import Catalog
from memd.index.catalog_writer import SCHEMA, CatalogWriter
from memd.index.damage import DamagedError, is_damage, is_read_damage
from memd.index.database import Database
from memd.index.reader import IndexReader
from memd.index.records import CITING, Reading, Stored, record_of
from memd.index.terms import TermReader, TermWriter

log = structlog.get_logger()

# Raise it with any change to what is stored or to how text is read or analysed.
VERSION = 9
_BATCH = 100
_CACHED_RESULTS = 48


@dataclass
class Change:
    """What one commit did to one vault, as entry keys."""

    added: list[int] = field(default_factory=list)
    removed: list[int] = field(default_factory=list)
    citing: list[int] = field(default_factory=list)  # those of `added` that cite code


class IndexFollower(Protocol):
    """Keeps something of its own for each entry. It is called on the writing thread."""

    def committed(self, changes: Mapping[str, Change]) -> None:
        """Entries have come and gone, by vault."""

    def cleared(self) -> None:
        """All entries are gone, and their keys will be used again."""


class Index:
    """A catalog and a term index with the same keys. One thread writes; any may read."""

    terms: TermReader

    def __init__(self, parent: Path) -> None:
        self.folder = parent / f"v{VERSION}"
        self._generations: dict[str, int] = {}
        self._cache = Cache(_CACHED_RESULTS)
        self.followers: list[IndexFollower] = []
        self._terms_folder = self.folder / "terms"
        self._database = Database(self.folder / "catalog.db")
        self.catalog = Catalog(self._database.rows)
        self.catalog_writer = CatalogWriter(self._database)
        self._changes: dict[str, Change] = {}
        self._publishing = threading.RLock()
        for other in parent.glob("v*"):
            if other != self.folder:
                shutil.rmtree(other, ignore_errors=True)
        try:
            self._open(keep=self.is_intact())
        except BaseException as error:
            if not is_damage(error):
                raise UnavailableError(f"cannot open the index in {parent}: {error}") from error
            log.warning("the index is damaged and is rebuilt", cause=type(error).__name__)
            self.reset()

    @property
    def damaged(self) -> bool:
        """Whether the index was found unusable. Whoever writes it should `reset` it."""
        return self._database.damaged

    def condemn(self) -> None:
        """Have the index count as damaged."""
        self._database.damaged = True

    def is_intact(self) -> bool:
        """Whether it is neither damaged nor deleted."""
        exists = self._database.path.exists() and (self._terms_folder / "meta.json").exists()
        return exists and not self.damaged

    def reset(self) -> None:
        """Start again from nothing."""
        with self._publishing:
            self._close_terms()
            self._open(keep=False)
            self._cache = Cache(_CACHED_RESULTS)
        for follower in self.followers:
            follower.cleared()

    def roll_back(self) -> None:
        """Forget what was put since the last commit. Readers go on undisturbed."""
        self._database.writer.rollback()
        self._close_terms()
        self._open_terms()

    def close(self) -> None:
        self._close_terms()
        self._database.close()

    def batches(self, keys: Sequence[int]) -> Iterator[list[Stored]]:
        """Those of these entries that still exist, a few at a time."""
        for start in range(0, len(keys), _BATCH):
            yield list(self.catalog.load(keys[start : start + _BATCH]).values())

    @contextmanager
    def reader(self) -> Iterator[IndexReader]:
        """The index as it stands now, for the time of the block. Damage sets off a rebuild."""
        try:
            with ExitStack() as reading:
                with self._publishing:
                    catalog = Catalog(reading.enter_context(self._database.transaction()))
                    reader = IndexReader(self.terms, catalog, self._generations, self._cache)
                yield reader
        except BaseException as error:
            if not is_read_damage(error):
                raise
            self.condemn()
            raise DamagedError from error

    def put(self, vault: str, reading: Reading) -> None:
        """Make the index hold what a file holds. Entries that are unchanged cost nothing."""
        old = self.catalog_writer.fingerprints(vault, reading.path, reading.replaces)
        self.catalog_writer.shift(vault, reading)
        change = self._changes.setdefault(vault, Change())
        for record in reading.records:
            if (key := old.pop(record.fingerprint, None)) is not None:
                self.catalog_writer.move(key, record.line)
                continue
            key = self.catalog_writer.add(vault, reading.path, record)
            self._writer.add(key, vault, record)
            change.added.append(key)
            if CITING in record.marks:
                change.citing.append(key)
        if old:
            self.catalog_writer.remove(old.values())
            self._writer.remove(old.values())
            change.removed += old.values()
        self.catalog_writer.put_file(vault, reading)

    def commit(self) -> dict[str, Change]:
        """Publish what was put. Returns what changed, by vault."""
        changes = {v: each for v, each in self._changes.items() if each.added or each.removed}
        self._changes = {}
        terms = self._writer.commit() if changes else self.terms
        with self._publishing:
            self._database.writer.commit()
            self.terms = terms
            raised = {vault: self._generations.get(vault, 0) + 1 for vault in changes}
            self._generations = self._generations | raised  # a copy, as readers keep the old one
        for follower in self.followers if changes else []:
            follower.committed(changes)
        return changes

    def tidy(self) -> None:
        """Do what commits have put off. Call it just after one."""
        self._database.tidy()

    def rewrite(self, keys: Sequence[int]) -> None:
        """Move entries to a new file of terms. Call it just after a commit.

        tantivy keeps a removed entry's terms until no other entry is left in their file.
        """
        self._writer.remove(keys)
        self._add_terms(keys)
        self.terms = self._writer.commit()

    def drop_leftovers(self) -> None:
        """Delete the files that hold only removed entries. Call it just after a commit."""
        self._writer.close()  # a merge that is under way keeps its sources
        self._open_terms()
        self._database.empty_log()

    def _open(self, *, keep: bool) -> None:
        with self._database.reopening(SCHEMA):
            if not keep:
                shutil.rmtree(self.folder, ignore_errors=True)
            files.make_folder(self.folder, PRIVATE)
        self._open_terms()

    def _open_terms(self) -> None:
        """Open the term index, and repair it from the catalog if a crash left the two different."""
        self._changes = {}
        self._writer = TermWriter(self._terms_folder)
        # A commit that was cut off leaves files under the very names that the next will need.
        self._writer.collect_garbage()
        terms = self._writer.reader()
        listed, searchable = set(self.catalog.keys()), set(terms.every())
        if listed != searchable:
            self._writer.remove(searchable - listed)
            self._add_terms(sorted(listed - searchable))
            terms = self._writer.commit()
        self.terms = terms

    def _close_terms(self) -> None:
        # There may be no writer yet, or one that has failed or is closed.
        with suppress(AttributeError, ValueError, RuntimeError):
            self._writer.close()

    def _add_terms(self, keys: Sequence[int]) -> None:
        for batch in self.batches(keys):
            for stored in batch:
                self._writer.add(stored.key, stored.vault, record_of(stored.entry, stored.path))
