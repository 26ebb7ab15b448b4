"""A job that runs again and again on a thread of its own."""

import math
import threading
import time
from collections.abc import Callable

import structlog

log = structlog.get_logger()

_LONGEST_REST = 5.0
_PAUSE_AFTER_FAULT = 60.0


class Recurring:
    """`job` returns the number of seconds until its next run."""

    def __init__(self, name: str, job: Callable[[], float]) -> None:
        self._job = job
        self._thread = threading.Thread(target=self._loop, name=name, daemon=True)
        self._changed = threading.Condition()
        self._due = math.inf
        self._rested = 0.0
        self._stopped = False

    def start(self) -> None:
        self._thread.start()

    def within(self, seconds: float) -> None:
        """Bring the next run forward."""
        with self._changed:
            due = max(time.monotonic() + seconds, self._rested)
            if due < self._due:
                self._due = due
                self._changed.notify()

    def stop(self) -> None:
        """Start no further run."""
        with self._changed:
            self._stopped = True
            self._changed.notify()

    def join(self, timeout: float | None = None) -> None:
        if self._thread.is_alive():
            self._thread.join(timeout)

    def _loop(self) -> None:
        while self._wait():
            began = time.monotonic()
            try:
                delay = self._job()
            except Exception:
                log.exception("background job failed", job=self._thread.name)
                delay = _PAUSE_AFTER_FAULT
            now = time.monotonic()
            with self._changed:
                # A rest in step with the run leaves the disk to other work during a burst.
                self._rested = now + min(3 * (now - began), _LONGEST_REST)
                self._due = max(min(self._due, now + delay), self._rested)

    def _wait(self) -> bool:
        with self._changed:
            while not self._stopped and (left := self._due - time.monotonic()) > 0:
                self._changed.wait(min(left, threading.TIMEOUT_MAX))
            self._due = math.inf
            return not self._stopped
