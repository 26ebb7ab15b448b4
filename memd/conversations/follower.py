"""Follows the agents' transcripts as they grow."""

import heapq
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from memd.conversations.choices import changing_choices, read_choices
from memd.conversations.recorder import Recorder
from memd.conversations.sources import AgentFolder, agent_folders, transcripts_in
from memd.host import files
from memd.host.background import BackgroundJob
from memd.indexing.sources import native_source

_AFTER_EVENT_S = 0.005
_CHECK_EVERY_S = 2.0  # for a change of the settings or the followed folders
_SCAN_EVERY_S = 60.0
_MOST_WATCHES = 500  # the folders that changed last; the rest are left to scans and hooks
_MOST_HINTS = 100


class Follower:
    """Events and hooks say which file to read. A slow scan finds what they miss."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self._store = recorder.store
        self._job = BackgroundJob("history", self._work, rest=1)
        self._source = native_source()
        self._lock = threading.Lock()
        self._changed: set[tuple[str, str]] = set()  # each an agent and a path
        self._hinted: dict[tuple[str, str], str | None] = {}  # with the stamp when last seen
        self._watches: dict[str, Callable[[], None]] = {}
        self._next_scan = 0.0
        self._scanned: list[AgentFolder] = []
        self._is_started = False

    def start(self) -> None:
        """Watch and scan from now on. Until then, only the files that hooks name are read."""
        self._is_started = True
        self._job.schedule()

    def hint(self, agent: str, path: str, patience: float) -> None:
        """Read a transcript that a hook named, and wait for that for `patience` seconds.

        It is checked for a while after, since an agent may write its last lines after the hook.
        """
        with self._lock:
            self._hinted.pop((agent, path), None)
            self._hinted[agent, path] = None
            if len(self._hinted) > _MOST_HINTS:
                del self._hinted[next(iter(self._hinted))]
        self._job.schedule()
        self.catch_up(patience if self._is_started else None)

    def catch_up(self, patience: float | None, *, scan: bool = False) -> None:
        """Wait until the changes known so far are recorded; with `scan`, all changes."""
        if scan:
            self._next_scan = 0
            self._job.schedule()
        self._job.flush(patience)

    def close(self) -> None:
        self.recorder.stopping.set()
        self._job.close()
        self._source.close()

    def _work(self) -> float | None:
        is_on = self._follow_settings()
        tops = agent_folders(read_choices(self._store.places).followed) if is_on else []
        tops = [top for top in tops if os.path.isdir(top.path)]
        paths = self._take_changed()
        is_due = time.monotonic() >= self._next_scan or tops != self._scanned
        if self._is_started and is_due:
            self._next_scan, self._scanned = time.monotonic() + _SCAN_EVERY_S, tops
            paths |= self._scan(tops)
        if is_on and paths:
            self.recorder.read(transcripts_in(paths))
        return _CHECK_EVERY_S if self._is_started else None

    def _follow_settings(self) -> bool:
        """Whether to record. What is said while recording is off must not be read afterwards."""
        settings, places = self._store.settings, self._store.places
        is_on, pauses = settings.current.record_conversations, read_choices(places).pauses
        if settings.problem:
            return False
        is_paused = bool(pauses) and pauses[-1][1] is None
        if is_on == is_paused:  # the setting has changed, so a pause ends or begins
            changed = _modified_ns(str(settings.path)) / 1e9 or time.time()
            with changing_choices(places) as choices:
                if is_paused:
                    choices.pauses = [*pauses[:-1], (pauses[-1][0], changed)]
                else:
                    choices.pauses = [*pauses, (changed, None)]
        return is_on

    def _take_changed(self) -> set[tuple[str, str]]:
        with self._lock:
            changed, self._changed = self._changed, set()
            for (agent, path), before in self._hinted.items():
                if (stamp := files.stamp(path)) != before:
                    self._hinted[agent, path] = stamp
                    changed.add((agent, path))
        return changed

    def _scan(self, tops: list[AgentFolder]) -> set[tuple[str, str]]:
        found = [each for top in tops for each in top.walk()]
        folders = (folder for folder, _ in found)
        recent = heapq.nlargest(_MOST_WATCHES, folders, key=lambda each: _modified_ns(each.path))
        wanted = tops if self._source.is_recursive else [*tops, *recent]
        before, self._watches = self._watches, {}
        for folder in dict.fromkeys(wanted):
            with suppress(OSError):  # the system is out of watches
                report = partial(self._notice, folder)
                self._watches[folder.path] = self._source.watch(folder.path, report)
                if folder.path not in before:  # a file may have appeared before the watch did
                    self._next_scan = 0
        for cancel in before.values():
            cancel()
        if not self._next_scan:
            self._job.schedule()
        return {(folder.agent, path) for folder, paths in found for path in paths}

    def _notice(self, top: AgentFolder, path: str, *, is_folder: bool, is_edit: bool) -> None:
        *parents, name = path.split("/")
        folder: AgentFolder | None = top
        for parent in parents:
            folder = folder and folder.child(parent)
        if folder is None:
            return
        if is_edit:
            name = name.removesuffix("-wal")  # where SQLite writes first
        if is_folder and (not name or folder.child(name)):
            self._next_scan = 0
        elif folder.holds(name):
            with self._lock:
                self._changed.add((folder.agent, f"{folder.path}/{name}"))
        else:
            return
        self._job.schedule(_AFTER_EVENT_S)


def _modified_ns(path: str) -> int:
    """When a file or folder was last modified, or 0 if there is none."""
    with suppress(OSError):
        return os.stat(path).st_mtime_ns
    return 0
