"""Queues requests to update the index, and lets callers wait until the loop has served them."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple

from memd.errors import UnavailableError
from memd.index.index import Index
from memd.indexing.tracked import FILES_AT_ONCE, ScanRequest, Tracked
from memd.vaults.vault import Vault

_AFTER_EVENT_S = 0.005  # an editor's save is several events
_AFTER_WRITE_S = 0.2  # a commit's fsyncs would slow the next write; a read skips this delay
_GATHERING_S = 2.0
_WRITE_PATIENCE_S = 10.0  # on a busy machine, a late answer is better than a wrong one


class Chore(NamedTuple):
    """A function to run on the loop's thread, which is the only one that writes the index."""

    run: Callable[[], None]
    outcome: Future[None]


class Indexer:
    """Delays each request briefly to batch it, unless a reader waits. Any thread may call it."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.trouble: str | None = None  # why the index cannot be written
        self.stopping = threading.Event()
        self.wake: Callable[[float], None] = lambda _delay: None  # the loop sets this
        self._tracked: dict[str, Tracked] = {}
        self._requests: dict[str, ScanRequest] = {}
        self._chores: list[Chore] = []
        self._lock = threading.RLock()
        self._progressed = threading.Condition(self._lock)

    def tracked(self, vault: Vault) -> Tracked:
        """A vault's indexing state. The first call for a vault starts its first scan."""
        if tracked := self._tracked.get(vault.key):
            return tracked
        with self._lock:
            if vault.key not in self._tracked:
                tracked = Tracked(vault)
                self._notice(tracked, "", 0)
                self._tracked[vault.key] = tracked
            return self._tracked[vault.key]

    def look_at(self, vault: Vault, path: str = "") -> None:
        """Request a scan, because something at or below this path may have changed."""
        with self._lock:
            if tracked := self._tracked.get(vault.key):
                due = max(time.monotonic() + _AFTER_EVENT_S, tracked.rests_until)
                self._notice(tracked, path, due)

    def expect_more(self, vault: Vault) -> None:
        """Let the vault's changes gather for a while, so that workers can take them in bulk."""
        self.tracked(vault).rests_until = time.monotonic() + _GATHERING_S

    def wrote(self, vault: Vault, path: str) -> int:
        """Request the indexing of a file that memd itself changed. Returns the request's number."""
        with self._lock:
            tracked = self.tracked(vault)
            request = self._request(tracked)
            request.noticed.discard(path)  # the event for this very write may have come first
            if not request.noticed:
                request.noticed_due = math.inf
            if not request.written:
                request.written_due = time.monotonic() + _AFTER_WRITE_S
                self.wake(_AFTER_WRITE_S)
            request.written.add(path)
            request.number = tracked.written = tracked.asked = tracked.asked + 1
            return request.number

    def settle(
        self, vaults: Iterable[Vault], timeout: float, *, fully: bool = False, strict: bool = False
    ) -> bool:
        """Wait until the changes known so far are searchable. Returns whether they are.

        Only with `fully` does this wait for a large re-index, up to the last requested full scan.
        memd's own writes are indexed first, and the wait for them may exceed `timeout` unless that
        is `strict`. A vault that is still behind afterwards is reported as being indexed.
        """
        targets = {}
        for tracked in map(self.tracked, vaults):
            if tracked.is_in_doubt or self.index.damaged:
                self.look_at(tracked.vault)
            targets[tracked] = tracked.asked, tracked.written

        def has_writes() -> bool:
            return all(tracked.done >= written for tracked, (_, written) in targets.items())

        def has_changes(tracked: Tracked, asked: int) -> bool:
            if fully:  # `whole >= asked` might never hold while a file keeps growing
                return tracked.done >= asked and tracked.whole >= tracked.last_scan
            return tracked.done >= asked or bool(tracked.backlog)

        def settled() -> bool:
            return has_writes() and all(
                tracked.scanned and has_changes(tracked, asked)
                for tracked, (asked, _) in targets.items()
            )

        if settled() or self._await(targets, settled, timeout):
            return True
        if not strict:
            self._await(targets, has_writes, _WRITE_PATIENCE_S)
        with self._lock:
            is_settled = settled()
            for tracked, (asked, _) in targets.items():
                if tracked.done < asked and not (fully or self.trouble):
                    tracked.backlog = tracked.backlog or 1
        return is_settled

    def require_available(self, vault: Vault) -> None:
        """Refuse a write to an unavailable vault: it might land in a bare mount point.

        This waits for the vault's first scan, so that a write that is repeated after a crash is
        recognised as a duplicate.
        """
        tracked = self.tracked(vault)
        target = tracked.first_scan
        if tracked.trouble or tracked.is_in_doubt:
            self.look_at(vault)
            target = tracked.asked
        if tracked.done < target:
            self._await([tracked], lambda: tracked.done >= target, _WRITE_PATIENCE_S)
        if tracked.trouble:
            raise UnavailableError(
                f"vault {vault.name} is unavailable ({vault.path}: {tracked.trouble}). Restore the "
                "folder, or write to another vault."
            )

    def perform(self, chore: Callable[[], None]) -> None:
        """Run something on the loop's thread, just after a commit, and wait for it."""
        outcome: Future[None] = Future()
        with self._lock:
            self._chores.append(Chore(chore, outcome))
            self.wake(0)
            if self.stopping.is_set():
                self.stop()
        outcome.result()

    def has_backlog(self) -> bool:
        """Whether a large re-index is under way."""
        return not self.trouble and any(tracked.backlog for tracked in self.all_tracked())

    def rebuild(self) -> None:
        """Throw the index away, and start to read every vault again."""
        self.index.condemn()
        self.perform(lambda: None)

    # The loop uses the methods below.

    def all_tracked(self) -> list[Tracked]:
        return list(self._tracked.values())

    def take_due(self) -> tuple[list[ScanRequest], list[Chore]]:
        """Remove and return the requests that are due, and all chores."""
        with self._lock:
            now = time.monotonic()
            due = [key for key, request in self._requests.items() if request.due <= now]
            chores, self._chores = self._chores, []
            return [self._requests.pop(key) for key in due], chores

    def next_due(self) -> float:
        """When the next request is due, by the monotonic clock."""
        with self._lock:
            return min((request.due for request in self._requests.values()), default=math.inf)

    @contextmanager
    def progressing(self) -> Iterator[None]:
        """Hold the lock while the block updates progress, and then wake the waiting readers."""
        with self._lock:
            yield
            self._progressed.notify_all()

    def start_over(self, *, from_nothing: bool) -> None:
        """Scan every vault again. With `from_nothing`, results count as partial until then."""
        with self._lock:
            for tracked in self._tracked.values():
                self._notice(tracked, "", 0)
                if from_nothing:
                    tracked.scanned, tracked.first_scan = False, tracked.asked

    def untrack(self, tracked: Tracked) -> None:
        """Stop tracking a vault, and release the readers that wait for it."""
        with self.progressing():
            del self._tracked[tracked.vault.key]
            self._requests.pop(tracked.vault.key, None)
            tracked.scanned, tracked.backlog = True, 0
            tracked.done = tracked.whole = tracked.asked

    def stop(self) -> None:
        """Release the waiting readers, and fail the chores that have not run."""
        with self.progressing():
            self.stopping.set()
            while self._chores:
                stopped = UnavailableError("memd is stopping. Try again.")
                self._chores.pop().outcome.set_exception(stopped)

    def _request(self, tracked: Tracked) -> ScanRequest:
        key = tracked.vault.key
        return self._requests.get(key) or self._requests.setdefault(key, ScanRequest(tracked))

    def _notice(self, tracked: Tracked, path: str, due: float) -> None:
        request = self._request(tracked)
        if path not in request.written:
            request.noticed.add(path)
            request.number = tracked.asked = tracked.asked + 1
            if not path:
                tracked.last_scan = tracked.asked
            if len(request.noticed) > FILES_AT_ONCE and not tracked.backlog:
                tracked.backlog, due = len(request.noticed), 0  # tell readers now, so none waits
                self._progressed.notify_all()
            if due < request.noticed_due:
                request.noticed_due = due
                self.wake(due - time.monotonic())

    def _await(self, among: Iterable[Tracked], reached: Callable[[], bool], timeout: float) -> bool:
        with self._lock:
            for tracked in among:
                if request := self._requests.get(tracked.vault.key):
                    request.noticed_due = request.written_due = 0
            self.wake(0)
            self._progressed.wait_for(
                lambda: reached() or self.trouble or self.stopping.is_set(), timeout
            )
            return reached()
