"""Turns file system events into "look at this path again"."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from memd.vaults.vault import Vault
from memd.vaults.walk import IGNORE_FILE

# Not the events of opening and closing: the indexer's own reads raise those.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]


class Watcher:
    """Calls `changed(vault, path)`; the path is empty when anything may have changed."""

    def __init__(self, changed: Callable[[Vault, str], None]) -> None:
        self._changed = changed
        self._watches: dict[str, tuple[Vault, ObservedWatch]] = {}
        self.unwatched: dict[str, str] = {}  # vaults whose changes may raise no event, and why
        self._observer = Observer()
        self._observer.start()
        self._complaints = _Complaints(self._missed)
        logging.getLogger("watchdog").addHandler(self._complaints)

    def watch(self, vault: Vault) -> None:
        """Watch the folder that is at the vault's path now."""
        self.unwatch(vault)
        handler = _Handler(vault, self._changed)
        try:
            watch = self._observer.schedule(
                handler, vault.path, recursive=True, event_filter=_EVENTS
            )
        except OSError as error:
            self.unwatched[vault.key] = error.strerror or "the system refused"
        else:
            self._watches[vault.key] = vault, watch

    def unwatch(self, vault: Vault) -> None:
        self.unwatched.pop(vault.key, None)
        if watched := self._watches.pop(vault.key, None):
            with suppress(KeyError, OSError):
                self._observer.unschedule(watched[1])

    def close(self) -> None:
        logging.getLogger("watchdog").removeHandler(self._complaints)
        self._observer.stop()

    def _missed(self, folder: str) -> None:
        for vault, _ in list(self._watches.values()):
            if vault.contains(folder):
                self.unwatched[vault.key] = "the limit on watches is reached"


class _Handler(events.FileSystemEventHandler):
    def __init__(self, vault: Vault, changed: Callable[[Vault, str], None]) -> None:
        self._vault = vault
        self._changed = changed
        self._prefix = os.path.join(vault.path, "")

    def dispatch(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self._changed(self._vault, "")
        elif not (event.is_directory and event.event_type == events.EVENT_TYPE_MODIFIED):
            for path in filter(None, (event.src_path, event.dest_path)):
                self._look_at(os.fsdecode(path), is_folder=event.is_directory)

    def _look_at(self, path: str, *, is_folder: bool) -> None:
        relative = path.removeprefix(self._prefix)
        if relative in {path, IGNORE_FILE}:
            self._changed(self._vault, "")
        elif "/." not in f"/{relative}" and (
            is_folder or self._vault.layout.holds(relative) or self._may_be_link(relative)
        ):
            self._changed(self._vault, relative)

    def _may_be_link(self, relative: str) -> bool:
        """A link to a folder raises the events of a file."""
        return self._vault.follows_links and "." not in os.path.basename(relative)


class _Complaints(logging.Handler):
    """watchdog only logs that it could not watch a new folder."""

    def __init__(self, missed: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._missed = missed

    def emit(self, record: logging.LogRecord) -> None:
        if str(record.msg).startswith("Unable to") and isinstance(record.args, tuple):
            folder = record.args[0]
            if isinstance(folder, str | bytes):
                self._missed(os.fsdecode(folder))
