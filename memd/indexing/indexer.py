"""The thread that owns the index: it decides when to reconcile what, and when to commit."""

import os
import threading
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

import structlog

from memd.entries.model import Problem
from memd.host.settings import SettingsFile
from memd.indexing.reconcile import Reconciler
from memd.indexing.watcher import Watcher
from memd.search.index import Change, Index, is_damage
from memd.vaults.registry import Registry
from memd.vaults.vault import Vault
from memd.vaults.walk import Walk

log = structlog.get_logger()

_AFTER_EVENT_S = 0.005  # an editor's save is several events
_AFTER_WRITE_S = 0.2  # a commit's fsyncs would slow the next write, and a reader need not wait
_TICK_S = 3.0
_RESCAN_S = 900.0
_POLL_REST = 50  # a polled vault is scanned for no more than a fiftieth of the time
_BACKLOG_SLICE_S = 0.02
_BACKLOG_COMMIT_S = 2.0


@dataclass
class Tracked:
    """What the indexer knows of one vault."""

    vault: Vault
    root: tuple[int, ...] | None = None  # the identity of the folder that was scanned
    trouble: str | None = None  # why it is unavailable
    unwatched: str | None = None  # why it is polled
    polled: bool = False
    problems: list[tuple[str, Problem]] = field(default_factory=list)
    scanned: bool = False  # whether all of it has been in the index since this process began
    backlog: int = 0
    next_scan: float = 0
    dirty: set[str] = field(default_factory=set)
    urgent: set[str] = field(default_factory=set)
    # Requests are numbered, so that a reader can wait for those made before it came.
    asked: int = 0
    written: int = 0
    done: int = 0


class Indexer:
    """Keeps the index equal to the disk. Without `watching`, it does only what is asked."""

    def __init__(
        self, index: Index, registry: Registry, settings: SettingsFile, *, watching: bool
    ) -> None:
        self.index = index
        self.listeners: list[Callable[[Vault, Change], None]] = []
        self.trouble: str | None = None  # why the index cannot be written
        self._registry = registry
        self._settings = settings
        self._reconciler = Reconciler(index)
        self._watcher = Watcher(self.look_at) if watching else None
        self._tracked: dict[str, Tracked] = {}
        self._vaults: list[Vault] | None = None
        self._ignore = settings.current.ignore
        self._chores: list[Callable[[], None]] = []
        self._changed = threading.Condition()
        self._due = self._next_tick = self._next_commit = 0.0
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="indexer", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        self._thread.join()
        if self._watcher:
            self._watcher.close()
        self._reconciler.abandon()
        self.index.close()

    def tracked(self, vault: Vault) -> Tracked:
        """A vault's state. Asking for it is what starts its first scan."""
        tracked = self._tracked.get(vault.key)
        if tracked is None:
            with self._changed:
                tracked = self._tracked.setdefault(vault.key, Tracked(vault))
                self._ask(tracked, "", 0)
        return tracked

    def look_at(self, vault: Vault, path: str = "") -> None:
        """Something at or below this path may have changed."""
        with self._changed:
            if tracked := self._tracked.get(vault.key):
                self._ask(tracked, path, 0 if path in tracked.urgent else _AFTER_EVENT_S)

    def wrote(self, vault: Vault, path: str) -> int:
        """A file was changed by memd itself. Returns the request's number."""
        tracked = self.tracked(vault)
        with self._changed:
            tracked.urgent.add(path)
            self._ask(tracked, path, _AFTER_WRITE_S)
            tracked.written = tracked.asked
            return tracked.written

    def settle(self, vaults: Iterable[Vault], timeout: float, *, fully: bool = False) -> bool:
        """Wait until the changes known so far are searchable. Returns whether they are.

        A large re-index is waited for only `fully`; memd's own writes go ahead of it.
        """
        targets = []
        for vault in vaults:
            tracked = self.tracked(vault)
            self._check_root(tracked)
            hurried = tracked.backlog and tracked.scanned and not fully
            targets.append((tracked, tracked.written if hurried else tracked.asked))

        def settled() -> bool:
            return all(
                tracked.done >= target and tracked.scanned and not (fully and tracked.backlog)
                for tracked, target in targets
            )

        if settled():
            return True
        with self._changed:
            self._due = 0
            self._changed.notify_all()
            self._changed.wait_for(lambda: settled() or self._stopping or self.trouble, timeout)
        return settled()

    def perform(self, chore: Callable[[], None]) -> None:
        """Run something on the indexer's thread, between commits, and wait for it."""
        with self._changed:
            self._chores.append(chore)
            self._due = 0
            self._changed.notify_all()
            self._changed.wait_for(lambda: chore not in self._chores or self._stopping)

    def rebuild(self) -> None:
        """Throw the index away and read every vault again."""
        self.perform(self._reset)

    def _ask(self, tracked: Tracked, path: str, delay: float) -> None:
        is_echo = not delay and path in tracked.dirty  # the event for one of our own writes
        if not is_echo:
            tracked.dirty.add(path)
            tracked.asked += 1
        due = time.monotonic() + delay
        if due < self._due and not (is_echo and path):
            self._due = due
            self._changed.notify_all()

    def _check_root(self, tracked: Tracked) -> None:
        """A root that is replaced, removed or closed raises no event that can be relied on."""
        if tracked.done and _identity(tracked.vault) != tracked.root:
            self.look_at(tracked.vault)

    def _run(self) -> None:
        while self._wait_for_work():
            try:
                self._step()
            except BaseException as error:  # noqa: BLE001 - the thread must outlive any failure
                self._recover(error)

    def _wait_for_work(self) -> bool:
        with self._changed:
            while not self._stopping and not self._reconciler.busy:
                remaining = min(self._due, self._next_tick) - time.monotonic()
                if remaining <= 0:
                    break
                self._changed.wait(remaining)
            return not self._stopping

    def _step(self) -> None:
        now = time.monotonic()
        if now >= self._next_tick or self._registry.vaults is not self._vaults:
            self._tick(now)
        with self._changed:
            taken = self._take_requests() if self._due <= time.monotonic() else []
            chores = list(self._chores)
        for tracked, paths, urgent, _ in taken:
            self._reconcile(tracked, paths, urgent)
        was_busy = self._reconciler.busy
        if was_busy:
            self._reconciler.work_off(_BACKLOG_SLICE_S)
        pressing = any(urgent or not tracked.backlog for tracked, _, urgent, _ in taken)
        if pressing or not self._reconciler.busy or now >= self._next_commit:
            self._commit()
        self._publish({tracked.vault.key: asked for tracked, _, _, asked in taken})
        for chore in chores:
            try:
                chore()
            finally:
                with self._changed:
                    self._chores.remove(chore)
                    self._changed.notify_all()

    def _take_requests(self) -> list[tuple[Tracked, set[str], set[str], int]]:
        self._due = float("inf")
        taken = []
        for tracked in self._tracked.values():
            if tracked.dirty:
                taken.append((tracked, tracked.dirty, tracked.urgent, tracked.asked))
                tracked.dirty, tracked.urgent = set(), set()
        return taken

    def _tick(self, now: float) -> None:
        self._next_tick = now + _TICK_S
        if not self.index.folder.is_dir():
            self._reset()
        if (vaults := self._registry.vaults) is not self._vaults:
            self._follow_registry(vaults)
        ignore, self._ignore = self._ignore, self._settings.current.ignore
        for tracked in list(self._tracked.values()):
            self._check_root(tracked)
            unwatched = self._watcher and self._watcher.unwatched.get(tracked.vault.key)
            due = now >= tracked.next_scan or unwatched != tracked.unwatched
            if self._watcher and tracked.done and (due or ignore != self._ignore):
                self.look_at(tracked.vault)

    def _follow_registry(self, vaults: list[Vault]) -> None:
        before, self._vaults = self._vaults or vaults, vaults
        keys = {vault.key for vault in vaults}
        for key in (self.index.catalog.devices().keys() | self._tracked.keys()) - keys:
            self._reconciler.drop(key)
            with self._changed:
                gone = self._tracked.pop(key, None)
            if gone:
                gone.scanned, gone.backlog, gone.done = True, 0, gone.asked
                if self._watcher:
                    self._watcher.unwatch(gone.vault)
        moved = {vault.path for vault in before} ^ {vault.path for vault in vaults}
        for vault in vaults:
            if self._watcher or vault.key in self._tracked:
                self.tracked(vault).vault = vault
                if any(path != vault.path and vault.contains(path) for path in moved):
                    self.look_at(vault)  # a file belongs to the innermost vault

    def _reconcile(self, tracked: Tracked, paths: Collection[str], urgent: set[str]) -> None:
        vault, started = tracked.vault, time.monotonic()
        if (root := _identity(vault)) != tracked.root or tracked.trouble:
            paths, tracked.root = [""], root
            if self._watcher:
                self._watcher.watch(vault)
        walk = Walk(vault, self._settings.current.ignore, self._registry.vaults)
        scan = self._reconciler.reconcile(walk, vault, paths, urgent)
        if scan.trouble != tracked.trouble:
            log.warning("availability changed", vault=vault.name, trouble=scan.trouble)
        tracked.trouble = scan.trouble
        tracked.unwatched = self._watcher.unwatched.get(vault.key) if self._watcher else None
        if "" in paths:
            tracked.problems = scan.problems
            tracked.polled = bool(scan.followed_links or scan.problems or tracked.unwatched)
            rest = (time.monotonic() - started) * _POLL_REST if tracked.polled else _RESCAN_S
            tracked.next_scan = time.monotonic() + rest
        elif scan.followed_links or scan.problems:
            tracked.next_scan = min(tracked.next_scan, started + _TICK_S)

    def _commit(self) -> None:
        changes = self.index.commit()
        self._next_commit = time.monotonic() + _BACKLOG_COMMIT_S
        self.trouble = None
        for key, tracked in list(self._tracked.items()):
            if key in changes or not tracked.scanned:
                for listener in self.listeners:
                    try:
                        listener(tracked.vault, changes.get(key, Change()))
                    except Exception:
                        log.exception("a listener failed", vault=tracked.vault.name)

    def _publish(self, handled: dict[str, int]) -> None:
        backlog = self._reconciler.backlog()
        with self._changed:
            for key, tracked in self._tracked.items():
                tracked.done = handled.get(key, tracked.done)
                # Files that are read but not committed still count.
                tracked.backlog = backlog.get(key, 0) or int(self.index.has_pending(key))
                tracked.scanned |= tracked.done > 0 and not tracked.backlog
            self._changed.notify_all()

    def _reset(self) -> None:
        self._reconciler.abandon()
        self.index.reset()
        self._rescan_all(scanned=False)

    def _rescan_all(self, *, scanned: bool) -> None:
        with self._changed:
            for tracked in self._tracked.values():
                tracked.scanned &= scanned
                self._ask(tracked, "", 0)

    def _recover(self, error: BaseException) -> None:
        """Whatever went wrong, an empty index and the notes are a sound place to start from."""
        log.error("indexing failed", exc_info=error)
        try:
            if is_damage(error) or isinstance(error, OSError):
                self._reset()
            else:
                self._rescan_all(scanned=True)
        except BaseException:
            log.exception("the index could not be reset")
        repeated, self.trouble = self.trouble, f"{type(error).__name__}: {error}"[:200]
        with self._changed:
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._stopping, _TICK_S if repeated else 0)


def _identity(vault: Vault) -> tuple[int, ...]:
    try:
        status = os.stat(vault.path)
    except OSError:
        return ()
    return status.st_dev, status.st_ino, status.st_mode
