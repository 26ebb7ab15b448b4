"""Background work that many changes ask for and one run serves."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import TypeVar

import structlog

log = structlog.get_logger()
Key = TypeVar("Key", bound=Hashable)

_REST_PER_RUN = 20  # however costly the work, it takes no more than a twentieth of the time


class Deferred[Key: Hashable]:
    """Runs `work(key)` on a thread a little after `request(key)`, once for a whole burst."""

    def __init__(self, work: Callable[[Key], None], delay: float) -> None:
        self._work = work
        self._shortest_delay = self._delay = delay
        self._requested: set[Key] = set()
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()
        self._running = threading.Lock()

    def request(self, key: Key) -> None:
        with self._lock:
            self._requested.add(key)
            if self._timer is None:
                self._timer = threading.Timer(self._delay, self.flush)
                self._timer.daemon = True
                self._timer.start()

    def flush(self) -> None:
        """Do now whatever was requested, and return when it is done."""
        with self._running:
            with self._lock:
                keys, self._requested = self._requested, set()
                if self._timer is not None:
                    self._timer.cancel()
                    self._timer = None
            started = time.thread_time()
            for key in keys:
                try:
                    self._work(key)
                except Exception:
                    log.exception("background work failed")
            spent = time.thread_time() - started
            self._delay = max(self._shortest_delay, spent * _REST_PER_RUN)
