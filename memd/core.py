"""Builds the parts that operations take. Only the interfaces see them all."""

import threading
from contextlib import ExitStack, suppress
from functools import partial
from typing import Self

from memd.access.reader import Reader
from memd.access.renames import follow_renames
from memd.access.staleness import Staleness
from memd.access.store import Store
from memd.access.writer import Writer
from memd.conversations.follower import Follower
from memd.conversations.last_replies import LastReplies
from memd.conversations.recorder import Recorder
from memd.evidence import Evidence
from memd.host import files
from memd.host.background import KeyedJob
from memd.host.places import Places
from memd.index.damage import DamagedError
from memd.index.index import Change, Index
from memd.index.vectors.service import EmbeddingService
from memd.indexing import snapshots
from memd.indexing.erasing import Eraser
from memd.indexing.indexer import Indexer
from memd.indexing.location import claim_index_folder
from memd.indexing.loop import Listener, Loop
from memd.indexing.sources import native_source
from memd.indexing.watcher import Watcher
from memd.memory.history import Historian
from memd.memory.status import Monitor
from memd.sync import Sync
from memd.vaults.copies import keep_uncommitted
from memd.vaults.vault import Vault

_SNAPSHOT_DELAY_S = 0.25


class Memory:
    """The daemon keeps one; a command without a daemon opens its own.

    The properties open the index at first use, since some commands need none.
    """

    def __init__(self, places: Places, *, in_daemon: bool) -> None:
        self.in_daemon = in_daemon
        self.store = Store.at(places)
        self.sync = Sync(
            journal=places.journal,
            private=places.private,
            trash=self.store.trash,
            on_renames=partial(follow_renames, self.store),
        )
        self.listeners: list[Listener] = [self._request_snapshot]
        self.last_replies = LastReplies()
        self.closing = ExitStack()
        # For listeners' last work: it is closed after the last commit, and before the index.
        self.after_indexing = ExitStack()
        self._evidence = Evidence(places.data / "evidence")
        self._snapshots = KeyedJob("snapshots", self._write_snapshot, _SNAPSHOT_DELAY_S, rest=20)
        self._writer: Writer | None = None
        self._follower: Follower | None = None
        self._opening = threading.Lock()
        self.after_indexing.callback(self._snapshots.flush)
        self.closing.callback(self.store.usage.close)
        self.closing.callback(self._evidence.close)
        self.closing.callback(self.sync.close)
        if in_daemon:  # a vault is swept by its scans
            files.sweep(places.data)
            files.sweep(places.data / "trash")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.close()

    @property
    def reader(self) -> Reader:
        return self.writer.reader

    @property
    def writer(self) -> Writer:
        with self._opening:
            self._writer = self._writer or self._open_index()
            return self._writer

    @property
    def monitor(self) -> Monitor:
        return Monitor(
            self.reader, self.sync, self.writer.eraser, self.follower, self._snapshots.flush
        )

    @property
    def follower(self) -> Follower:
        indexer = self.reader.indexer
        with self._opening:
            if self._follower is None:
                self._follower = Follower(Recorder(self.store, indexer))
                self.closing.callback(self._follower.close)
            return self._follower

    @property
    def historian(self) -> Historian:
        return Historian(self.reader, self.follower)

    def _open_index(self) -> Writer:
        store, closing = self.store, self.closing
        index = Index(claim_index_folder(store.places, closing, in_daemon=self.in_daemon))
        closing.callback(index.close)
        closing.enter_context(self.after_indexing)
        indexer = Indexer(index)
        vectors = store.places.cache / "meaning"
        meaning = EmbeddingService(index, store.settings, vectors, indexer.has_backlog)
        eraser = Eraser(indexer, store.places.index, [self._snapshots.flush, meaning.scrub])
        self.after_indexing.callback(eraser.close)
        watcher = Watcher(indexer.look_at, native_source()) if self.in_daemon else None
        if watcher:
            closing.callback(watcher.close)
        loop = Loop(indexer, store.registry, store.settings, watcher, self.listeners)
        loop.start()
        closing.callback(loop.close)
        staleness = Staleness(self._evidence, store.registry, self.in_daemon)
        reader = Reader(store, indexer, meaning, staleness, self.in_daemon)
        return Writer(store, reader, self.sync, eraser)

    def _request_snapshot(self, vault: Vault, change: Change) -> None:
        # Without a daemon only a change counts, or every command would write the snapshots.
        if vault.holds_notes and (self.in_daemon or change.added or change.removed):
            self._snapshots.request(vault)

    def _write_snapshot(self, vault: Vault) -> None:
        if vault.key not in {each.key for each in self.store.registry.vaults}:
            return
        if vault.in_worktree and not vault.is_repository:
            keep_uncommitted(vault, self.store.places)
        indexer = self.reader.indexer
        if indexer.tracked(vault).is_current and snapshots.may_write_unasked(vault):
            # A read-only vault needs no snapshot. A damaged index requests one when it is rebuilt.
            with suppress(OSError, DamagedError):
                path = snapshots.snapshot_path(vault, self.store.places)
                snapshots.write_snapshot(path, vault, indexer.index.catalog.stubs(vault.key))
