"""The parts that operations work with, wired together."""

from contextlib import ExitStack, suppress
from functools import cached_property
from typing import Self

from memd.evidence import Evidence
from memd.host import files
from memd.host.deferred import Deferred
from memd.host.places import Places
from memd.host.settings import SettingsFile
from memd.index.index import Change, Index
from memd.index.vectors.service import Meaning
from memd.indexing import snapshots
from memd.indexing.erasing import Eraser
from memd.indexing.indexer import Indexer
from memd.indexing.location import claim_index_folder
from memd.indexing.loop import Listener, Loop
from memd.indexing.sources import native_source
from memd.indexing.watcher import Watcher
from memd.memory.recent import RecentWrites
from memd.sync import Sync
from memd.vaults.registry import Registry
from memd.vaults.trash import Trash
from memd.vaults.vault import Vault

_SNAPSHOT_DELAY_S = 0.25


class Memory:
    """All of a user's memory. The daemon keeps one; a command without a daemon opens its own."""

    def __init__(self, places: Places, *, in_daemon: bool) -> None:
        self.places = places
        self.in_daemon = in_daemon
        self.settings = SettingsFile(places.settings)
        self.registry = Registry(places.registry)
        self.trash = Trash(places.data / "trash")
        self.evidence = Evidence(places.data / "evidence")
        self.sync = Sync(journal=places.journal, private=places.private)
        self.recent = RecentWrites()
        self.snapshots: Deferred[Vault] = Deferred(self._write_snapshot, _SNAPSHOT_DELAY_S)
        self.listeners: list[Listener] = [self._request_snapshot]
        self.closing = ExitStack()
        # For listeners' last work: it is closed after the last commit, and before the index.
        self.after_indexing = ExitStack()
        self.after_indexing.callback(self.snapshots.flush)
        self.closing.callback(self.evidence.close)
        self.closing.callback(self.sync.close)
        if in_daemon:  # a vault is swept by its scans
            files.sweep(places.data)
            files.sweep(places.data / "trash")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.close()

    @cached_property
    def indexer(self) -> Indexer:
        """Opened at first use: some commands need no index."""
        index = Index(claim_index_folder(self.places, self.closing, in_daemon=self.in_daemon))
        self.closing.callback(index.close)
        self.closing.enter_context(self.after_indexing)
        indexer, vectors = Indexer(index), self.places.cache / "meaning"
        self._meaning = Meaning(index, self.settings, vectors, indexer.has_backlog)
        self._eraser = Eraser(indexer, [self.snapshots.flush, self._meaning.scrub])
        self.after_indexing.callback(self._eraser.close)
        watcher = Watcher(indexer.look_at, native_source()) if self.in_daemon else None
        if watcher:
            self.closing.callback(watcher.close)
        loop = Loop(indexer, self.registry, self.settings, watcher, self.listeners)
        loop.start()
        self.closing.callback(loop.close)
        return indexer

    @property
    def index(self) -> Index:
        return self.indexer.index

    @property
    def meaning(self) -> Meaning:
        """Opened with the index, which it follows. Only the daemon starts it."""
        _ = self.indexer
        return self._meaning

    @property
    def eraser(self) -> Eraser:
        _ = self.indexer
        return self._eraser

    def _request_snapshot(self, vault: Vault, change: Change) -> None:
        if self.in_daemon or change.added or change.removed:  # else every command would write them
            self.snapshots.request(vault)

    def _write_snapshot(self, vault: Vault) -> None:
        if vault.key not in {each.key for each in self.registry.vaults}:
            return
        if self.indexer.tracked(vault).is_current and snapshots.may_write_unasked(vault):
            with suppress(OSError):  # a read-only vault is searched all the same
                path = snapshots.snapshot_path(vault, self.places)
                snapshots.write_snapshot(path, vault, self.index.catalog.stubs(vault.key))
