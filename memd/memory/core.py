"""The parts that operations work with, wired together."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from memd.evidence import Evidence
from memd.host.deferred import Deferred
from memd.host.places import Places
from memd.host.settings import SettingsFile
from memd.indexing import snapshots
from memd.indexing.indexer import Indexer
from memd.memory.recent import RecentWrites
from memd.search.index import Change, Index
from memd.search.meaning.service import Meaning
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
        self.listeners: list[Callable[[Vault, Change], None]] = [self._request_snapshot]
        self.closing = ExitStack()
        self.closing.callback(self.evidence.close)
        self.closing.callback(self.sync.close)

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.close()

    @cached_property
    def indexer(self) -> Indexer:
        """Opened at first use: some commands need no index."""
        index = Index(self._index_folder())
        self._meaning = Meaning(index, self.settings, self.places.cache / "meaning")
        indexer = Indexer(index, self.registry, self.settings, watching=self.in_daemon)
        indexer.listeners = self.listeners
        indexer.start()
        self.closing.callback(indexer.close)
        self.closing.callback(self.snapshots.flush)
        return indexer

    @property
    def index(self) -> Index:
        return self.indexer.index

    @property
    def meaning(self) -> Meaning:
        """Opened with the index, which it follows. Only the daemon starts it."""
        _ = self.indexer
        return self._meaning

    def _index_folder(self) -> Path:
        """The index has one writer. Without the right to be it, work on a passing copy."""
        folder = self.places.cache / "index"
        try:
            self.places.prepare()
            lock = self.closing.enter_context((self.places.state / "index.lock").open("w"))
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if self.in_daemon else fcntl.LOCK_NB))
        except OSError:
            if self.in_daemon:
                raise
        else:
            if self.in_daemon or os.access(self.places.cache, os.W_OK):
                return folder
        copy = Path(self.closing.enter_context(tempfile.TemporaryDirectory(prefix="memd-")))
        with suppress(OSError):  # whatever a torn copy lacks is read from the notes
            shutil.copytree(
                folder,
                copy,
                ignore=shutil.ignore_patterns("*-shm", "*.lock"),
                copy_function=shutil.copyfile,
                dirs_exist_ok=True,
            )
        for path in (copy, *copy.rglob("*")):
            path.chmod(0o700)
        return copy

    def _request_snapshot(self, vault: Vault, _change: Change) -> None:
        self.snapshots.request(vault)

    def _write_snapshot(self, vault: Vault) -> None:
        if vault.key not in {each.key for each in self.registry.vaults}:
            return
        tracked = self.indexer.tracked(vault)
        if not tracked.trouble and not tracked.backlog and snapshots.may_write_unasked(vault):
            with suppress(OSError):  # a read-only vault is searched all the same
                path = snapshots.snapshot_path(vault, self.places)
                snapshots.write_snapshot(path, vault, self.index.catalog.stubs(vault.key))
