"""Turns writes, and edits made outside memd, into commits."""

import math
import threading
import time
from collections.abc import Collection
from typing import NamedTuple

from memd.sync.interim import InterimWrites
from memd.sync.repository import Repository
from memd.sync.staging import Staging
from memd.sync.status import SyncStatus

# Writes beyond this many share one commit, so a burst costs a bounded amount of memory and git.
MOST_QUEUED = 50


class Write(NamedTuple):
    """A change that is not yet committed. `size` is the file's size just after the change."""

    name: str
    message: str
    size: int


class Committer:
    """The queue of writes to one repository."""

    def __init__(self, repository: Repository, status: SyncStatus) -> None:
        self.interim = InterimWrites(repository)
        self._status = status
        self._repository = repository
        self._lock = threading.Lock()
        self._queue: list[Write] = []
        self._deadline = math.inf

    @property
    def waiting(self) -> bool:
        return bool(self._queue)

    def add(self, write: Write) -> None:
        with self._lock:
            if len(self._queue) < MOST_QUEUED:
                self._queue.append(write)

    def hurry(self, seconds: float) -> None:
        """Let the writes that are still queued after this long share one commit."""
        self._deadline = time.monotonic() + seconds

    def commit(self, *, allow_secrets: bool = False) -> bool:
        """Commit each queued write, then all other changes. Say whether a commit was made."""
        repository = self._repository
        with repository.locked():
            repository.branch()
            changed = repository.changed()
            if self.interim.is_pending:
                self._status.add_conflicts(self.interim.replay())
                changed = repository.changed()
            head, writes = repository.head(), self._queue.copy()
            others = changed - {write.name for write in self._queue}
            if others and head is None:
                title = f"Initialize {repository.layout.name} repository"
                Staging(repository).add_files(others).commit(title)
            for write in writes:
                if write.name in changed and time.monotonic() < self._deadline:
                    self._stage(write).commit(write.message)
                with self._lock:
                    del self._queue[0]
            if writes:
                others = repository.changed() - {write.name for write in self._queue}
            held = []
            if others:
                staging = Staging(repository, allow_secrets=allow_secrets).add_files(others)
                held = sorted(staging.held)
                staging.commit(_describe(others))
            self._status.update(held=tuple(held))
            return bool(changed) and repository.head() != head

    def _stage(self, write: Write) -> Staging:
        """Stage a file, without the journal entries that later writes have appended to it."""
        repository = self._repository
        staging, path = Staging(repository), repository.root / write.name
        is_journal = repository.layout.is_journal(write.name)
        if is_journal and path.is_file() and write.size < path.stat().st_size:
            content = (repository.on_disk(write.name) or b"")[: write.size]
            committed = int(repository.ask("cat-file", "-s", f"HEAD:{write.name}") or 0)
            if committed < write.size and content.endswith(b"\n---\n"):
                return staging.add_content(write.name, content)
        return staging.add_files([write.name])


def _describe(names: Collection[str]) -> str:
    scope = "global" if all(name.startswith("global/") for name in names) else "project"
    summary = next(iter(names)) if len(names) == 1 else f"{len(names)} files"
    return f"[{scope}] update: {summary}"
