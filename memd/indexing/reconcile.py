"""Compares the disk with the index and applies the differences, for every kind of scan."""

import os
from collections.abc import Collection
from dataclasses import dataclass

from memd.entries.model import Problem
from memd.host import files
from memd.index.index import Index
from memd.index.records import Reading
from memd.indexing.backlog import Backlog, Unread
from memd.indexing.tracked import FILES_AT_ONCE, ScanRequest
from memd.vaults.vault import Vault
from memd.vaults.walk import Walk, is_text

_FIRST_FILES_AT_ONCE = 600  # higher, because readers must wait for a first scan anyway
_BYTES_AT_ONCE = 1024 * 1024  # beyond this, starting the workers is faster


@dataclass
class Survey:
    """What is on disk at and below some paths of a vault. The empty path is all of it."""

    paths: Collection[str]
    stamps: dict[str, str]
    closed: tuple[str, ...]  # the prefixes of folders that cannot be read
    problems: list[tuple[str, Problem]]
    met_links: bool


def survey(walk: Walk, paths: Collection[str]) -> Survey:
    """Stamp the files at and below `paths`. Raises OSError if the vault is unavailable."""
    stamps = {path: stamp for top in paths for path, stamp in walk.stamps(top)}
    causes = {path: f"skipped: {why}" for path, why in walk.unfollowed.items()} | walk.faults()
    return Survey(
        list(filter(is_text, paths)),
        stamps,
        tuple(os.path.join(folder, "") for folder in walk.closed_folders),
        [(path, Problem(0, cause)) for path, cause in sorted(causes.items())],
        walk.met_links,
    )


class Reconciler:
    """Compares stamps. It reads a few changed files immediately, and queues many as a backlog."""

    def __init__(self, index: Index, backlog: Backlog) -> None:
        self._index = index
        self._backlog = backlog

    def check_root(self, vault: Vault) -> None:
        """Raise OSError if the root is missing, or looks like an unmounted disk's mount point."""
        catalog, catalog_writer = self._index.catalog, self._index.catalog_writer
        device, before = str(os.stat(vault.path).st_dev), catalog.devices().get(vault.key)
        if device != before:
            if before and not os.listdir(vault.path) and catalog_writer.stamps(vault.key, ""):
                raise OSError("it is empty and on another device, so it seems unmounted")
            catalog_writer.put_device(vault.key, device)

    def reconcile(self, request: ScanRequest, found: Survey) -> None:
        """Bring the index in line with a survey. memd's own writes skip the backlog."""
        vault = request.tracked.vault
        indexed: dict[str, str] = {}
        for top in found.paths:
            indexed |= self._index.catalog_writer.stamps(vault.key, top)
        unread = self._backlog.below(vault.key, [p for p in found.paths if p not in found.stamps])
        for path in (indexed.keys() | unread) - found.stamps.keys():
            if not path.startswith(found.closed):
                self._remove(vault.key, path)
        changed = [
            (*files.mtime_and_size(stamp), path)
            for path, stamp in found.stamps.items()
            if indexed.get(path) != stamp or path in request.written
        ]
        # Reading the oldest first orders the entries that are dated to the same second. Usually
        # only the end of a file with many entries is read again, so its size does not count.
        due = []
        for _, size, path in sorted(changed):
            is_reread = vault.layout.many_per_file and path in indexed
            due.append(Unread(vault, path, 0 if is_reread else size, request.number))
        small = sum(file.size for file in due if file.size <= _BYTES_AT_ONCE)
        most = FILES_AT_ONCE if request.tracked.scanned else _FIRST_FILES_AT_ONCE
        are_few = len(due) <= most and small <= 2 * _BYTES_AT_ONCE
        for file in due:
            if file.path in request.written or (are_few and file.size <= _BYTES_AT_ONCE):
                self._backlog.read_now(file)
            else:
                self._backlog.add(file)

    def drop(self, vault_key: str) -> None:
        """Take a vault out of the index."""
        indexed = self._index.catalog_writer.stamps(vault_key, "")
        for path in indexed.keys() | self._backlog.below(vault_key, [""]):
            self._remove(vault_key, path)
        self._index.catalog_writer.put_device(vault_key, None)

    def _remove(self, vault_key: str, path: str) -> None:
        self._backlog.cancel(vault_key, path)
        self._index.put(vault_key, Reading(path, None))
