"""The job that writes the index: it serves requests, commits, and recovers from any failure."""

import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import structlog

from memd.errors import MemdError, UnavailableError
from memd.host import allocator
from memd.host.background import BackgroundJob
from memd.host.settings import SettingsFile
from memd.index.damage import is_damage
from memd.index.index import Change
from memd.indexing.backlog import Backlog
from memd.indexing.indexer import Chore, Indexer
from memd.indexing.reconcile import Reconciler
from memd.indexing.scanner import Scanner
from memd.indexing.tracked import ScanRequest, Tracked
from memd.indexing.watcher import Watcher
from memd.vaults.registry import Registry
from memd.vaults.vault import Vault

log = structlog.get_logger()
Listener = Callable[[Vault, Change], None]

_TICK_S = 3.0
_BACKLOG_SLICE_S = 0.02
# Each commit of a backlog leaves a segment to be merged, so the time between them keeps doubling.
_FIRST_COMMIT_S, _SLOWEST_COMMIT_S = 2.0, 16.0
# A vault that never stops changing gets a tenth of the time, unless a reader asks for more.
_REST_PER_STEP = 9
_LONGEST_REST_S = 2.0
_PAUSES_S = (0, 0.25, 0.5, 1, 2, 4, 8)  # after each failure in a row
_ROOM_BYTES = 32 * 1024 * 1024


class Loop:
    """Keeps the index equal to the disk. Without a watcher, it does only what is asked."""

    def __init__(
        self,
        indexer: Indexer,
        registry: Registry,
        settings: SettingsFile,
        watcher: Watcher | None,
        listeners: Sequence[Listener],
    ) -> None:
        self._indexer = indexer
        self._index = indexer.index
        self._registry = registry
        self._settings = settings
        self._watches = watcher is not None
        self._listeners = listeners
        self._backlog = Backlog(self._index)
        self._scanner = Scanner(Reconciler(self._index, self._backlog), registry, settings, watcher)
        self._vaults: list[Vault] | None = None
        self._ignore = settings.current.ignore
        self._next_tick = self._next_commit = 0.0
        self._commit_interval = _FIRST_COMMIT_S
        self._failures = 0
        self._rescans: dict[Tracked, int] = {}  # the scans requested after the last failure
        self._needs_roll_back = False
        self._job = BackgroundJob("indexer", self._run)

    def start(self) -> None:
        self._indexer.wake = self._job.schedule
        self._job.schedule()

    def close(self) -> None:
        """Index memd's latest writes, so that the snapshots include them, and then stop."""
        behind = [each.vault for each in self._indexer.all_tracked() if each.written > each.done]
        self._indexer.settle(behind, 0)
        self._indexer.stop()
        self._job.close()
        self._backlog.clear()

    def _run(self) -> float:
        """Do the work that is due, and return the seconds until there is more."""
        requests, chores = self._indexer.take_due()
        if requests or chores or self._next_step() <= time.monotonic():
            try:
                self._step(requests, chores)
            except BaseException as error:  # noqa: BLE001 - a Rust panic is not an Exception
                self._recover(error, chores)
        return min(self._next_step(), self._indexer.next_due()) - time.monotonic()

    def _next_step(self) -> float:
        """When a step is due even without a request."""
        return 0 if self._backlog or self._needs_roll_back else self._next_tick

    def _step(self, requests: list[ScanRequest], chores: list[Chore]) -> None:
        started = time.monotonic()
        self._mend()
        requests = self._follow_registry(requests)
        if started >= self._next_tick:
            self._tick(started)
        is_awaited = any(each.written or not each.tracked.backlog for each in requests)
        for request in requests:
            self._scanner.serve(request)
        had_backlog = bool(self._backlog)
        self._backlog.work_off(_BACKLOG_SLICE_S)
        if is_awaited or chores or not self._backlog or started >= self._next_commit:
            self._commit(requests, started)
        else:
            self._report_progress(requests)
        for chore in chores:
            chore.run()
            chore.outcome.set_result(None)
        if not (requests or chores or had_backlog):
            self._index.tidy()
            allocator.release()

    def _mend(self) -> None:
        if not self._index.is_intact():
            log.info("the index is rebuilt", deleted=not self._index.damaged)
            self._backlog.clear()
            self._indexer.start_over(from_nothing=True)
            self._index.reset()
        elif self._needs_roll_back:
            self._index.roll_back()
        self._needs_roll_back = False

    def _tick(self, now: float) -> None:
        """Request the scans that no file system event triggers, such as periodic ones."""
        self._next_tick = now + _TICK_S
        before, self._ignore = self._ignore, self._settings.current.ignore
        for tracked in self._indexer.all_tracked():
            if now >= tracked.next_scan or before != self._ignore or tracked.is_in_doubt:
                self._indexer.look_at(tracked.vault)

    def _follow_registry(self, requests: list[ScanRequest]) -> list[ScanRequest]:
        """Track new vaults and drop removed ones. Returns the requests for registered vaults."""
        tracked = {each.vault.key: each for each in self._indexer.all_tracked()}
        vaults = self._registry.vaults  # read second, so that it includes every tracked vault
        if vaults is self._vaults and all(request.tracked.done for request in requests):
            return requests
        registered = {vault.key: vault for vault in vaults}
        for key in (self._index.catalog.devices().keys() | tracked.keys()) - registered.keys():
            self._scanner.drop(key)
            if key in tracked:
                self._indexer.untrack(tracked.pop(key))
        moved = {each.path for each in self._vaults or vaults} ^ {each.path for each in vaults}
        for key, vault in registered.items():
            if known := tracked.get(key):
                self._update(known, vault, moved)
            elif self._watches:
                self._indexer.tracked(vault)
        self._vaults = vaults
        return [request for request in requests if request.tracked.vault.key in registered]

    def _update(self, tracked: Tracked, vault: Vault, moved: set[str]) -> None:
        before, tracked.vault = tracked.vault, vault
        # A file belongs to the innermost vault.
        overlaps = any(path != vault.path and vault.contains(path) for path in moved)
        if overlaps or before.follows_links != vault.follows_links:
            self._indexer.look_at(vault)

    def _commit(self, requests: list[ScanRequest], started: float) -> None:
        changes = self._index.commit()
        now = time.monotonic()
        doubled = min(2 * self._commit_interval, _SLOWEST_COMMIT_S)
        self._commit_interval = doubled if changes and self._backlog else _FIRST_COMMIT_S
        self._next_commit = now + self._commit_interval
        done = {request.tracked: request.number for request in requests}
        progress = []
        for tracked in self._indexer.all_tracked():
            key, was_current = tracked.vault.key, tracked.is_current
            whole = number = done.get(tracked, tracked.done)
            if backlog := self._backlog.count(key):
                whole = min(number, self._backlog.oldest_request(key) - 1)
            tracked.backlog = backlog
            tracked.scanned |= whole >= tracked.first_scan
            if key in changes or (tracked.is_current and not was_current):
                self._tell_listeners(tracked.vault, changes.get(key, Change()))
            progress.append((tracked, number, whole))
        with self._indexer.progressing():
            for tracked, number, whole in progress:
                tracked.done, tracked.whole = number, whole
            for tracked in done:
                rest = min((now - started) * _REST_PER_STEP, _LONGEST_REST_S)
                tracked.rests_until = max(tracked.rests_until, now + rest)
            if all(tracked.whole >= self._rescans.get(tracked, 0) for tracked, _, _ in progress):
                self._failures, self._rescans, self._indexer.trouble = 0, {}, None

    def _report_progress(self, requests: list[ScanRequest]) -> None:
        with self._indexer.progressing():
            for request in requests:
                request.tracked.done = request.number
            for tracked in self._indexer.all_tracked():
                if tracked.backlog:  # keep it above zero until the files are committed
                    tracked.backlog = self._backlog.count(tracked.vault.key) or 1

    def _tell_listeners(self, vault: Vault, change: Change) -> None:
        for listener in self._listeners:
            try:
                listener(vault, change)
            except Exception:
                log.exception("a listener failed", vault=vault.name)

    def _recover(self, error: BaseException, chores: list[Chore]) -> None:
        """Roll back to the last commit and scan everything again. Readers are not disturbed."""
        self._backlog.clear()
        self._needs_roll_back, self._vaults = True, None
        self._indexer.start_over(from_nothing=False)
        self._rescans = {tracked: tracked.asked for tracked in self._indexer.all_tracked()}
        is_full = False
        with suppress(OSError):
            is_full = shutil.disk_usage(self._index.folder).free < _ROOM_BYTES
        # On a full disk any error may be due to that, and a rebuild could not succeed.
        if is_damage(error) and not is_full:
            self._index.condemn()
        trouble = "its disk is full" if is_full else f"{type(error).__name__}: {error}"[:200]
        if trouble != self._indexer.trouble:
            is_bug = not (is_full or is_damage(error) or isinstance(error, MemdError | OSError))
            log.error("indexing failed", cause=type(error).__name__, exc_info=is_bug and error)
        if self._failures:  # a first failure is retried at once, so readers keep waiting
            with self._indexer.progressing():
                self._indexer.trouble = trouble
        for chore in chores:
            if not chore.outcome.done():
                message = f"the index cannot be updated ({trouble}). Run `memctl doctor`."
                chore.outcome.set_exception(UnavailableError(message))
        self._indexer.stopping.wait(_PAUSES_S[min(self._failures, len(_PAUSES_S) - 1)])
        self._failures += 1
