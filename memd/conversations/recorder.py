"""Brings the records up to date with transcripts."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from memd.access.store import Store
from memd.conversations.forks import Lineage
from memd.conversations.ledger import ReadingLedger, open_ledger
from memd.conversations.placement import Placement
from memd.conversations.readers.protocol import Transcript
from memd.conversations.records import RecordKeeper
from memd.conversations.sources import Assignment, read_all
from memd.conversations.turns import Cursor, Excerpt
from memd.entries.model import digest
from memd.entries.times import epoch
from memd.entries.turns import Turn
from memd.errors import UnavailableError
from memd.host.processes import WorkerError
from memd.indexing.indexer import Indexer
from memd.vaults.vault import Vault

_COMMIT_EVERY_S = 1.0
_INDEXED_AT_ONCE = 8  # transcripts; the records of more join the indexer's backlog


class Recorder:
    """Any thread or process may call this; they take turns."""

    def __init__(self, store: Store, indexer: Indexer) -> None:
        self.store = store
        self.stopping = threading.Event()
        self._indexer = indexer

    def read(
        self,
        transcripts: Iterable[Transcript],
        *,
        is_import: bool = False,
        progress: Callable[[str], None] = lambda _: None,
    ) -> list[str]:
        """Record what is new in these transcripts. Returns the paths that cannot be read.

        An import also takes the turns that earlier settings left out.
        """
        with open_ledger(self.store.places.conversations) as ledger:
            if is_import:
                ledger.reopen_gaps()
            due = [Assignment(t, cursor) for t in transcripts if (cursor := ledger.resume(t))]
            keeper = self._keeper(ledger, is_import=is_import, is_bulk=len(due) > _INDEXED_AT_ONCE)
            unreadable, committed = [], time.monotonic()
            with _explaining_workers():
                for done, (assignment, excerpt) in enumerate(read_all(due), 1):
                    if self.stopping.is_set():
                        break
                    if excerpt is None:
                        unreadable.append(assignment.transcript.path)
                        continue
                    if assignment.cursor == Cursor():
                        self._keep_forgotten(ledger, excerpt.turns)
                    has_gaps, repeated = keeper.add(excerpt.turns, excerpt.earlier_steps)
                    self._note_lineage(assignment.cursor, excerpt, repeated)
                    ledger.advance(assignment.transcript, excerpt.cursor, has_gaps=has_gaps)
                    progress(f"Reading: {done:,} of {len(due):,} transcripts")
                    if time.monotonic() - committed > _COMMIT_EVERY_S:
                        ledger.commit()
                        committed = time.monotonic()
        if is_import and self.stopping.is_set():
            raise UnavailableError("memd is stopping. Run `memctl history import` again.")
        return unreadable

    def add(self, turns: Iterable[Turn]) -> None:
        """Record turns that are in no transcript."""
        with open_ledger(self.store.places.conversations) as ledger:
            self._keeper(ledger).add(turns, {})

    def place_strays(self) -> int:
        """Move the turns without a project whose project is known by now. Returns how many."""
        with open_ledger(self.store.places.conversations) as ledger:
            return self._keeper(ledger, is_bulk=True).place_strays(self.store)

    def _keep_forgotten(self, ledger: ReadingLedger, turns: list[Turn]) -> None:
        """Mark as recorded the turns of a conversation whose memd 0.2 record was forgotten."""
        for conversation in {turn.conversation for turn in turns}:
            for record in self.store.trash.find(f"conversation-{digest(conversation)[:12]}"):
                for turn in turns:
                    was_said = epoch(turn.time) <= record.forgotten.timestamp()
                    if was_said and turn.conversation == conversation:
                        ledger.add(turn.id)

    def _note_lineage(self, start: Cursor, excerpt: Excerpt, repeated: list[str]) -> None:
        """Old versions of Claude Code resume under a new id, and copy lines with the old one."""
        setting = excerpt.cursor.setting
        named = [start.setting.conversation, setting.conversation]
        named += (turn.conversation for turn in excerpt.turns)
        if own := named[-1]:
            parents = {*named, setting.parent} - {own, ""}
            Lineage(self.store.places, own).inherit(repeated, parents)

    def _keeper(
        self, ledger: ReadingLedger, *, is_import: bool = False, is_bulk: bool = False
    ) -> RecordKeeper:
        placement = Placement(self.store, heeds_pauses=not is_import)
        return RecordKeeper(ledger, placement, self._queue if is_bulk else self._indexer.wrote)

    def _queue(self, vault: Vault, path: str) -> None:
        self._indexer.expect_more(vault)
        self._indexer.look_at(vault, path)


@contextmanager
def _explaining_workers() -> Iterator[None]:
    try:
        yield
    except WorkerError as error:
        message = f"transcripts cannot be read: {error}. Run `memctl history import` again."
        raise UnavailableError(message) from error
