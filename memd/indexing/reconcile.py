"""The one routine that makes the index equal to the disk, whatever prompted it."""

import os
import time
from collections.abc import Collection
from dataclasses import dataclass, field

import structlog

from memd.entries.model import Problem
from memd.indexing.reading import Job, read_file
from memd.indexing.workers import WorkerError, Workers
from memd.search.index import Index
from memd.search.records import Reading
from memd.vaults.vault import Vault
from memd.vaults.walk import Walk

log = structlog.get_logger()

_READ_AT_ONCE = 150  # files; more than that take longer than starting the workers
_BATCH = 32
_PATHS_WORTH_A_SCAN = 2000


@dataclass
class Scan:
    """What a look at a vault found, apart from its notes."""

    trouble: str | None = None  # why the vault is unavailable
    followed_links: bool = False
    problems: list[tuple[str, Problem]] = field(default_factory=list)


class Reconciler:
    """Compares stamps, reads a few changed files at once, and keeps many as a backlog."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._waiting: dict[tuple[str, str], Vault] = {}
        self._handed_out: dict[tuple[str, str], Job] = {}
        self._unread: dict[str, set[str]] = {}  # both of those, by vault
        self._workers: Workers | None = None
        self._workers_failed = False

    def backlog(self) -> dict[str, int]:
        """How many files of each vault are yet to be read."""
        return {vault: len(paths) for vault, paths in self._unread.items()}

    @property
    def busy(self) -> bool:
        return bool(self._waiting or self._handed_out)

    def reconcile(
        self, walk: Walk, vault: Vault, paths: Collection[str], urgent: Collection[str]
    ) -> Scan:
        """Compare the vault at and below `paths`. Urgent files never join the backlog."""
        scan = Scan()
        on_disk: dict[str, str] = {}
        indexed: dict[str, str] = {}
        try:
            self._check_root(vault)
            for path in [""] if "" in paths or len(paths) > _PATHS_WORTH_A_SCAN else paths:
                on_disk.update(walk.stamps(path))
                if _is_text(path):
                    indexed.update(self._index.catalog.stamps(vault.key, path))
        except OSError as error:
            return Scan(trouble=error.strerror or str(error))
        for folder, reason in walk.closed_folders.items():
            scan.problems.append((folder, Problem(0, f"the folder cannot be read: {reason}")))
        closed = tuple(f"{folder}/" for folder in walk.closed_folders)
        for path in indexed.keys() - on_disk.keys():
            if not path.startswith(closed):
                self._put(vault.key, Reading(path, None))
        changed = [path for path, stamp in on_disk.items() if indexed.get(path) != stamp]
        for path in changed:
            if not _is_text(path):
                scan.problems.append((path, Problem(0, "skipped: its name is not UTF-8")))
        changed = sorted(filter(_is_text, changed), key=lambda path: _modified(on_disk[path]))
        for path in changed:
            if len(changed) <= _READ_AT_ONCE or path in urgent:
                self._read_now(vault, path)
            else:
                self._handed_out.pop((vault.key, path), None)
                self._waiting[vault.key, path] = vault
                self._unread.setdefault(vault.key, set()).add(path)
        scan.followed_links = walk.followed_links
        return scan

    def work_off(self, seconds: float) -> None:
        """Spend about this long on the backlog."""
        deadline = time.monotonic() + seconds
        while self.busy and time.monotonic() < deadline:
            if self._workers_failed:
                (_, path), vault = next(iter(self._waiting.items()))
                self._read_now(vault, path)
                continue
            try:
                self._use_workers(seconds)
            except WorkerError:
                log.warning("a reading process failed; reading in the daemon instead")
                self._workers_failed = True
                self._waiting |= {file: job.vault for file, job in self._handed_out.items()}
                self._handed_out.clear()
        if not self.busy:
            self.abandon()

    def drop(self, vault_key: str) -> None:
        """Take a vault out of the index."""
        indexed = self._index.catalog.stamps(vault_key, "")
        for path in (*indexed, *self._unread.get(vault_key, ())):
            self._put(vault_key, Reading(path, None))
        self._index.catalog.put_device(vault_key, None)

    def abandon(self) -> None:
        """Forget the backlog, and end the workers."""
        self._waiting, self._handed_out, self._unread = {}, {}, {}
        self._workers_failed = False
        if self._workers:
            self._workers.close()
            self._workers = None

    def _check_root(self, vault: Vault) -> None:
        device = str(os.stat(vault.path).st_dev)
        before = self._index.catalog.devices().get(vault.key)
        if device != before:
            if before is not None and not os.listdir(vault.path):
                raise OSError("it is empty and on another device, so it seems unmounted")
            self._index.catalog.put_device(vault.key, device)

    def _use_workers(self, timeout: float) -> None:
        self._workers = self._workers or Workers()
        self._workers.feed(self._take_batch)
        for job, reading in self._workers.collect(timeout):
            # A file that was read again meanwhile is no longer waiting for this job.
            if reading and self._handed_out.get((job.vault.key, job.path)) is job:
                self._put(job.vault.key, reading)

    def _take_batch(self) -> list[Job]:
        jobs = []
        for file in [file for file, _ in zip(self._waiting, range(_BATCH), strict=False)]:
            vault = self._waiting.pop(file)
            if vault.layout.many_per_file:  # its fingerprints would not fit in the pipe
                self._read_now(vault, file[1])
            else:
                self._handed_out[file] = self._job(vault, file[1])
                jobs.append(self._handed_out[file])
        return jobs

    def _job(self, vault: Vault, path: str) -> Job:
        return Job(vault, path, frozenset(self._index.catalog.fingerprints(vault.key, path)))

    def _read_now(self, vault: Vault, path: str) -> None:
        reading = self._read_appended(vault, path) or read_file(self._job(vault, path))
        if reading:
            self._put(vault.key, reading)

    def _read_appended(self, vault: Vault, path: str) -> Reading | None:
        catalog = self._index.catalog
        resume = catalog.resume(vault.key, path)
        if resume is None:
            return None
        known = frozenset(catalog.fingerprints(vault.key, path, resume.line))
        reading = read_file(Job(vault, path, known, resume))
        if reading is None or reading.problems or not reading.records:
            return None
        # A copy of an earlier entry gets its id from the count of copies, which takes them all.
        ids = [record.id for record in reading.records]
        return None if catalog.holds_above(vault.key, ids, resume.line) else reading

    def _put(self, vault_key: str, reading: Reading) -> None:
        self._waiting.pop((vault_key, reading.path), None)
        self._handed_out.pop((vault_key, reading.path), None)
        self._unread.get(vault_key, set()).discard(reading.path)
        self._index.put(vault_key, reading)


def _is_text(path: str) -> bool:
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)


def _modified(stamp: str) -> int:
    """Files are read oldest first, which orders the entries that share a second."""
    fields = stamp.split(":")
    return int(fields[2]) if len(fields) > 2 else 0
