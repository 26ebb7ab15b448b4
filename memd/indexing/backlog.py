"""Reads changed files into the index: a few in this process, or many in worker processes."""

import itertools
import os
import time
from collections import OrderedDict, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import structlog

from memd.host.processes import WorkerError, WorkerPool
from memd.index.index import Index
from memd.index.records import Lines, Reading
from memd.indexing.reading import Job, read_files, read_part
from memd.vaults.vault import Vault

log = structlog.get_logger()

# Two batches must fit in a pipe's buffer, and their results must fit in memory.
_BATCH_FILES = 32
_BATCH_PATH_BYTES = 24 * 1024
_BATCH_BYTES = 1024 * 1024


class Unread(NamedTuple):
    """A changed file, with the number of the scan request that found the change."""

    vault: Vault
    path: str
    size: int
    request: int


@dataclass
class _Queue:
    """One vault's files by path. A file that changes while a worker reads it is in both maps."""

    waiting: OrderedDict[str, Unread] = field(default_factory=OrderedDict)
    handed_out: dict[str, tuple[Unread, Job]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.waiting) + len(self.handed_out)


class Backlog:
    """The files that wait to be read. An empty backlog is false."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._queues: defaultdict[str, _Queue] = defaultdict(_Queue)
        self._workers = WorkerPool(read_files, niceness=2, depth=2)
        self._workers_failed = False

    def __bool__(self) -> bool:
        return any(self._queues.values())

    def count(self, vault_key: str) -> int:
        return len(self._queues.get(vault_key, ()))

    def oldest_request(self, vault_key: str) -> int:
        """The oldest request with unread files. The vault must have at least one such file."""
        queue = self._queues[vault_key]
        first_waiting = itertools.islice(queue.waiting.values(), 1)
        handed_out = (file for file, _ in queue.handed_out.values())
        return min(file.request for file in (*first_waiting, *handed_out))

    def below(self, vault_key: str, paths: Collection[str]) -> set[str]:
        """The files at or below these paths."""
        queue = self._queues.get(vault_key)
        if not (queue and paths):
            return set()
        tops = tuple(os.path.join(path, "") for path in paths)
        return {path for path in (*queue.waiting, *queue.handed_out) if f"{path}/".startswith(tops)}

    def add(self, file: Unread) -> None:
        self._queues[file.vault.key].waiting.setdefault(file.path, file)

    def cancel(self, vault_key: str, path: str) -> None:
        """Forget a file. If a worker has it, its reading will be thrown away."""
        if queue := self._queues.get(vault_key):
            queue.waiting.pop(path, None)
            queue.handed_out.pop(path, None)

    def read_now(self, file: Unread) -> None:
        self.cancel(file.vault.key, file.path)
        reading = self._read_changed_part(file) or read_files([self._job(file)])[0]
        self._index.put(file.vault.key, reading)

    def work_off(self, seconds: float) -> None:
        """Spend about this long on the backlog."""
        deadline = time.monotonic() + seconds
        while self and time.monotonic() < deadline:
            if self._workers_failed:
                self.read_now(next(iter(self._shortest_first()[0].waiting.values())))
                continue
            try:
                self._use_workers(seconds)
            except WorkerError:
                log.warning("a reading process failed; reading in the daemon instead")
                self._take_back()
        if not self:
            self.clear()

    def clear(self) -> None:
        """Forget every file, and end the workers."""
        self._queues.clear()
        self._workers_failed = False
        self._workers.close()

    def _shortest_first(self) -> list[_Queue]:
        """The queues that have files, shortest first, so that no vault waits for a larger one."""
        return sorted(filter(None, self._queues.values()), key=len)

    def _use_workers(self, timeout: float) -> None:
        self._workers.feed(self._take_batch)
        for job, reading in self._workers.collect(timeout):
            handed_out = self._queues[job.vault.key].handed_out
            if job.path in handed_out and handed_out[job.path][1] is job:
                del handed_out[job.path]
                self._index.put(job.vault.key, reading)

    def _take_batch(self) -> list[Job]:
        jobs: list[Job] = []
        size = path_size = 0
        for queue in self._shortest_first():
            free = (file for path, file in queue.waiting.items() if path not in queue.handed_out)
            for file in list(itertools.islice(free, _BATCH_FILES - len(jobs))):
                job = self._job(file)
                if len(job.known) > 1:  # its fingerprints may not fit in the pipe
                    self.read_now(file)
                    continue
                jobs.append(job)
                queue.handed_out[file.path] = queue.waiting.pop(file.path), jobs[-1]
                size += file.size
                path_size += len(os.fsencode(file.vault.path + file.path))
                if size > _BATCH_BYTES or path_size > _BATCH_PATH_BYTES:
                    return jobs
        return jobs

    def _take_back(self) -> None:
        self._workers_failed = True
        for queue in self._queues.values():
            while queue.handed_out:
                path, (file, _) = queue.handed_out.popitem()
                queue.waiting[path] = file
                queue.waiting.move_to_end(path, last=False)

    def _job(self, file: Unread) -> Job:
        known = self._index.catalog_writer.fingerprints(file.vault.key, file.path, Lines())
        return Job(file.vault, file.path, frozenset(known))

    def _read_changed_part(self, file: Unread) -> Reading | None:
        """Read only what has changed in a file of many entries, if that gives the same ids."""
        catalog, where = self._index.catalog_writer, (file.vault.key, file.path)
        segments = catalog.segments(*where)
        if not segments:
            return None
        reading = read_part(file.vault, file.path, segments, partial(catalog.fingerprints, *where))
        # A duplicate's id depends on how many copies precede it, so it needs the whole file read.
        ids = {record.id for record in reading.records}
        gone = catalog.ids(*where, reading.replaces) - ids
        related = ids.union(*map(_next_copies, ids | gone))
        return None if catalog.holds_outside(*where, reading.replaces, related) else reading


def _next_copies(entry_id: str) -> list[str]:
    """The ids that the next copy of an entry may have: `ID-2` follows `ID`, and `ID-3` that."""
    stem, _, number = entry_id.rpartition("-")
    return [f"{entry_id}-2", *([f"{stem}-{int(number) + 1}"] if number.isdecimal() else [])]
