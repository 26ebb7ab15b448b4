"""Where file system events come from: watchdog, used in the way that suits each system."""

import sys

from memd.indexing.sources.protocol import EventSource


def native_source() -> EventSource:
    """The source for this system. Each can be imported only on its own system."""
    if sys.platform == "linux":
        from memd.indexing.sources.inotify import Inotify as Native
    else:
        from memd.indexing.sources.fsevents import FSEvents as Native
    return Native()
