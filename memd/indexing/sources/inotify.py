"""Linux: one inotify watch for each folder that holds notes.

This uses watchdog's reader without its observer, which would spend the user's watches on `.git`
and `node_modules`, start a thread for each vault, and hold back all of a vault's events for half
a second whenever a file is moved out of it.
"""

import os
from collections.abc import Callable
from functools import partial

from watchdog.observers.inotify_c import (
    CallbackId,
    InotifyEvent,
    InotifyFD,
    Mask,
    WatchDescriptor,
)
from watchdog.observers.inotify_c import InotifyConstants as Events

from memd.indexing.sources.protocol import Report

# Open and close events are left out, because the indexer's own reads raise those.
_CHANGES = Mask(
    (Events.IN_CREATE | Events.IN_MODIFY | Events.IN_ATTRIB)
    | (Events.IN_MOVE | Events.IN_MOVE_SELF | Events.IN_DELETE | Events.IN_DELETE_SELF)
    | Events.IN_EXCL_UNLINK
)


class Inotify:
    """Watches single folders and files."""

    is_recursive = False

    def __init__(self) -> None:
        self._reader: InotifyFD | None = None

    def watch(self, path: str, report: Report) -> Callable[[], None]:
        if self._reader is None:  # created here, where a refusal by the system is handled
            self._reader = InotifyFD()
            self._reader.start()
        callback = _Callback(report)
        descriptor = self._reader.add_callback(os.fsencode(path), _CHANGES, callback, callback.id)
        return partial(callback.cancel, self._reader, descriptor)

    def close(self) -> None:
        if self._reader:
            self._reader.stop()


class _Callback:
    def __init__(self, report: Report) -> None:
        self.id = CallbackId(id(self))
        self._report = report

    def cancel(self, reader: InotifyFD, descriptor: WatchDescriptor) -> None:
        reader.remove_callbacks([(descriptor, self.id)])

    def on_event(self, event: InotifyEvent) -> None:
        is_folder = event.is_directory or not event.name
        self._report(os.fsdecode(event.name), is_folder=is_folder, is_edit=event.is_modify)

    def on_events_lost(self) -> None:
        self._report("", is_folder=True, is_edit=False)

    def on_queue_overflow(self) -> None:
        """Do nothing, since watchdog calls `on_events_lost` next."""

    def on_watch_deleted(self, wd: WatchDescriptor) -> None:
        """Do nothing, since the deletion or the unmounting has been reported already."""
