"""Decides how much of a vault to scan for a request, and when to scan it again."""

import time
from collections.abc import Collection

import structlog

from memd.errors import cause_of
from memd.host.settings import SettingsFile
from memd.indexing.reconcile import Reconciler, Survey, survey
from memd.indexing.tracked import ScanRequest, Tracked, identity
from memd.indexing.watcher import Watcher
from memd.vaults.registry import Registry
from memd.vaults.vault import Vault
from memd.vaults.walk import IGNORE_FILE, Walk

log = structlog.get_logger()

_WHOLE = ("",)
_PATHS_WORTH_A_WHOLE_SCAN = 2000
_RESCAN_S = 900.0  # events are hints, and a network file system raises none for other machines
# The pause before the next scan, as a multiple of the time that the last one took.
_REST_UNWATCHED = 50
_REST_WITH_LINKS = 2000  # a link's target can appear or be replaced without an event


class Scanner:
    """Scans vaults. It schedules periodic scans only if it has a watcher."""

    def __init__(
        self,
        reconciler: Reconciler,
        registry: Registry,
        settings: SettingsFile,
        watcher: Watcher | None,
    ) -> None:
        self._reconciler = reconciler
        self._registry = registry
        self._settings = settings
        self._watcher = watcher

    def serve(self, request: ScanRequest) -> None:
        """Reconcile what was asked for, and note in the vault's state what was found."""
        tracked, started = request.tracked, time.thread_time()
        vault, root = tracked.vault, identity(tracked.vault)
        paths: Collection[str] = request.noticed | request.written
        if root != tracked.root or _needs_whole_scan(tracked, paths):
            paths = _WHOLE
        try:
            self._reconciler.check_root(vault)
            found = self._survey(vault, paths)
            if paths is not _WHOLE and _is_inconclusive(found):
                paths, found = _WHOLE, self._survey(vault, _WHOLE)
        except OSError as error:
            _set_root(tracked, root, cause_of(error))
            self._look_again(tracked, _RESCAN_S)
            return
        cost = time.thread_time() - started
        _set_root(tracked, root, None)
        self._reconciler.reconcile(request, found)
        was_watched = not tracked.unwatched
        tracked.unwatched = self._watcher.refusal(vault) if self._watcher else None
        if paths is _WHOLE:
            tracked.problems = found.problems
            self._look_again(tracked, cost * _REST_WITH_LINKS if found.met_links else _RESCAN_S)
        if tracked.unwatched and (was_watched or paths is _WHOLE):
            self._look_again(tracked, cost * _REST_UNWATCHED)

    def drop(self, vault_key: str) -> None:
        """Take a vault out of the index, and stop watching it."""
        self._reconciler.drop(vault_key)
        if self._watcher:
            self._watcher.forget(vault_key)

    def _survey(self, vault: Vault, paths: Collection[str]) -> Survey:
        patterns, vaults = self._settings.current.ignore, self._registry.vaults
        if self._watcher is None:
            return survey(Walk(vault, patterns, vaults), paths)
        with self._watcher.renewing(vault, paths) as watch:
            return survey(Walk(vault, patterns, vaults, watch), paths)

    def _look_again(self, tracked: Tracked, seconds: float) -> None:
        if self._watcher:
            tracked.next_scan = time.monotonic() + min(seconds, _RESCAN_S)


def _needs_whole_scan(tracked: Tracked, paths: Collection[str]) -> bool:
    if tracked.trouble or "" in paths or len(paths) > _PATHS_WORTH_A_WHOLE_SCAN:
        return True
    tops = tuple(f"{path}/" for path in paths)
    return any(f"{path}/".startswith(tops) for path, _ in tracked.problems)


def _is_inconclusive(found: Survey) -> bool:
    """Whether a partial scan met links or problems, which only a full scan can handle."""
    return found.met_links or any(path != IGNORE_FILE for path, _ in found.problems)


def _set_root(tracked: Tracked, root: tuple[int, ...], trouble: str | None) -> None:
    if trouble != tracked.trouble:
        log.warning("availability changed", vault=tracked.vault.name, trouble=trouble)
    tracked.trouble, tracked.root = trouble, root
