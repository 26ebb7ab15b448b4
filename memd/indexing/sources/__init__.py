"""Where file system events come from: watchdog, used in the way that suits each system."""

import sys

from memd.indexing.sources.protocol import Source


def native_source() -> Source:
    """The source for this system. That of another may not even import."""
    if sys.platform == "linux":
        from memd.indexing.sources.inotify import Inotify as Native
    else:
        from memd.indexing.sources.trees import Trees as Native
    return Native()
