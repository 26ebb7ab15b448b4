"""Turns file system events into requests to scan a path."""

import errno
import math
import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial

from memd.indexing.sources.protocol import EventSource
from memd.vaults.vault import Vault
from memd.vaults.walk import IGNORE_FILE

_EXHAUSTED = frozenset({errno.ENOSPC, errno.EMFILE, errno.ENFILE, errno.ENOMEM})
_TRY_AGAIN_S = 600.0


class Watcher:
    """Calls `changed(vault, path)`; the path is empty when anything may have changed."""

    def __init__(self, changed: Callable[[Vault, str], None], source: EventSource) -> None:
        self._changed = changed
        self._source = source
        self._watches: dict[str, dict[str, Callable[[], None]]] = {}  # by vault, then by path
        self._refused: dict[str, tuple[str, float]] = {}  # by vault: why, and when

    def refusal(self, vault: Vault) -> str | None:
        """Why a vault is not watched."""
        return self._refused[vault.key][0] if vault.key in self._refused else None

    @contextmanager
    def renewing(self, vault: Vault, paths: Collection[str]) -> Iterator[Callable[[str], None]]:
        """Replace the watches at and below `paths` by those that are asked for in the block."""
        watches = self._watches.setdefault(vault.key, {})
        _, refused_at = self._refused.get(vault.key, ("", math.inf))
        if "" in paths and time.monotonic() - refused_at > _TRY_AGAIN_S:
            del self._refused[vault.key]
        tops = tuple(os.path.join(path, "") for path in paths if path in watches)
        within = [path for path in watches if f"{path}/".startswith(tops)] if tops else []
        outdated = [watches.pop(path) for path in within]
        try:
            yield partial(self._watch, vault)
        finally:
            for cancel in outdated:
                cancel()

    def forget(self, vault_key: str) -> None:
        """Stop watching a vault."""
        self._refused.pop(vault_key, None)
        for cancel in self._watches.pop(vault_key, {}).values():
            cancel()

    def close(self) -> None:
        self._source.close()

    def _watch(self, vault: Vault, path: str) -> None:
        if vault.key in self._refused or (path and self._source.is_recursive):
            return
        watches = self._watches[vault.key]
        if path in watches:
            return
        try:
            watches[path] = self._source.watch(
                str(vault.root / path), partial(self._on_event, vault, path)
            )
        except OSError as error:
            if error.errno in _EXHAUSTED:
                self.forget(vault.key)  # it is polled from now on, so free its watches for others
                self._refused[vault.key] = error.strerror or "refused", time.monotonic()
            elif not path:  # below the root, the parent's watch reports when the path is back
                raise

    def _on_event(
        self, vault: Vault, watched: str, path: str, *, is_folder: bool, is_edit: bool
    ) -> None:
        relative = f"{watched}/{path}".strip("/")
        may_be_link = vault.follows_links and not is_edit  # a link to a folder has file events
        if relative in {"", IGNORE_FILE}:
            self._changed(vault, "")
        elif vault.is_repository:  # nearly all of a checkout's events are about something else
            folder, name = os.path.split(relative)
            if name == ".gitignore" and (not folder or vault.layout.enters(folder)):
                self._changed(vault, "")
            elif vault.layout.enters(relative) if is_folder else vault.layout.holds(relative):
                self._changed(vault, relative)
        elif "/." not in f"/{relative}" and (
            is_folder or may_be_link or vault.layout.holds(relative)
        ):
            self._changed(vault, relative)
