"""The source of events for macOS, with watchdog's own emitter over a stand-in for its C module."""

import sys
import threading
from contextlib import closing
from queue import Queue
from types import SimpleNamespace
from unittest.mock import patch

import watchdog.observers.api  # noqa: F401 - loaded first, so that it outlasts the stand-in

MUST_SCAN_SUBDIRS = 0x1
ITEM_MODIFIED = 0x1000


class NativeEvent:
    def __init__(self, path, inode, flags, event_id):
        self.path, self.inode = path, inode
        self.must_scan_subdirs = bool(flags & MUST_SCAN_SUBDIRS)
        self.is_modified = bool(flags & ITEM_MODIFIED)

    def __getattr__(self, other_flag):
        return False


def test_lost_events_ask_for_a_scan_of_the_whole_vault(tmp_path):
    class Stream:
        def __init__(self, paths, latency):
            self.stopped = threading.Event()
            self.stop = self.stopped.set

        def run(self, deliver, on_started):
            on_started()
            deliver([f"{tmp_path}/a.md"], [1], [ITEM_MODIFIED], [1])
            deliver([f"{tmp_path}/deep"], [2], [MUST_SCAN_SUBDIRS], [2])
            self.stopped.wait()

    native = SimpleNamespace(Stream=Stream, NativeEvent=NativeEvent)
    with patch.dict(sys.modules, _watchdog_fsevents=native):
        from memd.indexing.sources.fsevents import FSEvents

    reports = Queue()
    with closing(FSEvents()) as source:
        source.watch(str(tmp_path), lambda path, **_: reports.put(path))
        assert [reports.get(timeout=10) for _ in range(2)] == ["a.md", ""]
