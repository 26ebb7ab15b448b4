"""The state of one repository's sync, kept in its git folder for every process to read."""

import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from memd.host import files
from memd.sync.repository import Repository
from memd.sync.worktree import Conflict

_FILE = "memd-sync"
_CONFLICTS_SHOWN_FOR = timedelta(days=7)


class SyncState(msgspec.Struct):
    """What `memctl status` and `memctl sync` show of one repository."""

    name: str
    path: str
    remote: str | None
    problem: str | None
    conflicts: list[str]
    held: list[str]  # the credentials that keep entries from being synced, as `path:line: kind`
    synced: str | None


class Facts(msgspec.Struct, frozen=True):
    """The outcome of the last commit and of the last exchange with the remote."""

    remote: str | None = None
    synced: str | None = None
    commit_problem: str | None = None
    exchange_problem: str | None = None
    conflicts: tuple[tuple[datetime, Conflict], ...] = ()
    held: tuple[str, ...] = ()
    # For each branch of the remote `shared_with`, the last commit that both sides had. These are
    # not git refs, because a tool that rewrites history would rewrite those too.
    shared: dict[str, str] = {}
    shared_with: str | None = None
    offered: str | None = None  # the commit of a push whose outcome is unknown

    @property
    def problem(self) -> str | None:
        return self.commit_problem or self.exchange_problem


class SyncStatus:
    """The facts of one repository, in memory and on disk."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._lock = threading.RLock()
        self._stamp: str | None = None
        self._facts = Facts()
        self._loaded = False
        self.has_new_conflict = False

    @property
    def facts(self) -> Facts:
        """The facts as this process last saw them. Only the first call reads the disk."""
        return self._facts if self._loaded else self.load()

    def update(self, **changes: Any) -> None:
        with self._lock:
            before = self.load()
            self._facts = msgspec.structs.replace(before, **changes)
            if self._facts != before:
                # On a full disk the facts stay in memory, so that the problem is still reported.
                with suppress(OSError):
                    path = self._repository.git_folder / _FILE
                    files.replace(path, msgspec.json.encode(self._facts))
                    self._stamp = files.stamp(path)

    def add_conflicts(self, conflicts: list[Conflict]) -> None:
        """Record new conflicts, and drop those that have expired or whose file is gone."""
        now = datetime.now(UTC)
        with self._lock:
            self.has_new_conflict |= bool(conflicts)
            found = {conflict: time for time, conflict in self._standing_conflicts()}
            found |= dict.fromkeys(conflicts, now)
            self.update(conflicts=tuple((time, conflict) for conflict, time in found.items()))

    def state(self) -> SyncState:
        root = self._repository.root
        facts = self.load()
        return SyncState(
            name=self._repository.layout.name,
            path=str(root),
            remote=facts.remote,
            problem=facts.problem,
            conflicts=[f"{root / c.name}: {c.message}" for _, c in self._standing_conflicts()],
            held=[f"{root}/{each}" for each in facts.held if facts.remote],
            synced=facts.synced,
        )

    def _standing_conflicts(self) -> list[tuple[datetime, Conflict]]:
        oldest = datetime.now(UTC) - _CONFLICTS_SHOWN_FOR
        return [
            (time, conflict)
            for time, conflict in self.load().conflicts
            if time > oldest and (self._repository.root / conflict.name).exists()
        ]

    def load(self) -> Facts:
        """The current facts, including what other processes have recorded."""
        with self._lock:
            with suppress(OSError, msgspec.DecodeError):
                path = self._repository.git_folder / _FILE
                if (stamp := files.stamp(path)) != self._stamp:
                    self._stamp = stamp
                    self._facts = msgspec.json.decode(path.read_bytes(), type=Facts)
            self._loaded = True
            return self._facts
