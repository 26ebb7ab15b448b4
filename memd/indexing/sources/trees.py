"""Watching with one of watchdog's observers, which take a whole tree as one watch."""

import os
from collections.abc import Callable

from watchdog import events
from watchdog.observers.api import BaseObserver

from memd.indexing.sources.protocol import Report

# Open and close events are left out, because the indexer's own reads raise those.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirAttribEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]


class Trees:
    """Watches a folder and all that is below it."""

    is_recursive = True

    def __init__(self, observer: BaseObserver) -> None:
        self._observer = observer
        self._observer.start()
        self._cancels: dict[str, Callable[[], None]] = {}

    def watch(self, path: str, report: Report) -> Callable[[], None]:
        def cancel() -> None:
            if self._cancels.get(path) is cancel:
                del self._cancels[path]
                self._observer.unschedule(watch)

        if path in self._cancels:  # otherwise the observer would keep watching the old folder
            self._cancels[path]()
        handler = _Handler(path, report)
        watch = self._observer.schedule(handler, path, recursive=True, event_filter=_CHANGES)
        self._cancels[path] = cancel
        return cancel

    def close(self) -> None:
        self._observer.stop()


class _Handler(events.FileSystemEventHandler):
    def __init__(self, root: str, report: Report) -> None:
        self._prefix = os.path.join(root, "")
        self._report = report

    def dispatch(self, event: events.FileSystemEvent) -> None:
        is_edit = event.event_type == events.EVENT_TYPE_MODIFIED
        for path in map(os.fsdecode, filter(None, (event.src_path, event.dest_path))):
            is_below = path.startswith(self._prefix)
            relative = path.removeprefix(self._prefix) if is_below else ""
            self._report(relative, is_folder=event.is_directory, is_edit=is_edit)
