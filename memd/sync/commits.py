"""Turns writes, and edits made outside memd, into commits."""

import math
import threading
import time
from collections.abc import Collection
from typing import NamedTuple

from memd.sync.layouts import JOURNAL_FILE
from memd.sync.repository import Repository
from memd.sync.staging import Staging

# Writes beyond this many share one commit, so a burst costs a bounded amount of memory and git.
MOST_QUEUED = 50


class Write(NamedTuple):
    """A change that waits for its commit. `size` is that of the file just after it."""

    name: str
    message: str
    size: int


class Committer:
    """The queue of writes to one repository."""

    def __init__(self, repository: Repository) -> None:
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

    def commit(self) -> bool:
        """Commit each queued write, then all other changes. Say whether there were any."""
        repository = self._repository
        with repository.locked():
            repository.branch()
            writes = self._queue.copy()
            changed = repository.changed()
            others = changed - {write.name for write in self._queue}
            if others and repository.head() is None:
                title = f"Initialize {repository.layout.name} repository"
                Staging(repository).add_files(others).commit(title)
            for write in writes:
                if write.name in changed and time.monotonic() < self._deadline:
                    self._stage(write).commit(write.message)
                with self._lock:
                    del self._queue[0]
            if writes:
                others = repository.changed() - {write.name for write in self._queue}
            if others:
                Staging(repository).add_files(others).commit(_describe(others))
            return bool(changed)

    def _stage(self, write: Write) -> Staging:
        """Stage a file, less any journal entries that later writes have appended to it."""
        repository = self._repository
        staging, path = Staging(repository), repository.root / write.name
        if path.name == JOURNAL_FILE and path.is_file() and write.size < path.stat().st_size:
            content = path.read_bytes()[: write.size]
            committed = int(repository.ask("cat-file", "-s", f"HEAD:{write.name}") or 0)
            if committed < write.size and content.endswith(b"\n---\n"):
                blob = repository.run("hash-object", "-w", "--stdin", stdin=content)
                return staging.add_objects([("100644", blob, write.name)])
        return staging.add_files([write.name])


def _describe(names: Collection[str]) -> str:
    scope = "global" if all(name.startswith("global/") for name in names) else "project"
    summary = next(iter(names)) if len(names) == 1 else f"{len(names)} files"
    return f"[{scope}] update: {summary}"
