"""The scheduler for background work: delayed, repeated, and run once for a burst of requests."""

import math
import threading
import time
from collections.abc import Callable, Hashable

import structlog

log = structlog.get_logger()

_LONGEST_REST_S = 5.0
_RETRY_S = 60.0


class BackgroundJob:
    """Calls `work` on a thread that exists only while a run is scheduled. Runs never overlap.

    `work` may return the seconds until its next run. If it raises, the error is logged and it runs
    again a minute later. After each run the job pauses for `rest` times as long as the run took,
    up to five seconds, so that constant requests cannot keep it busy. Any thread may call this.
    """

    def __init__(self, name: str, work: Callable[[], float | None], *, rest: float = 0) -> None:
        self._name = name
        self._work = work
        self._rest = rest
        self._due = math.inf
        self._rests_until = 0.0
        self._started = self._finished = self._awaited = 0  # runs are numbered from 1
        self._has_thread = self._is_closed = False
        self._changed = threading.Condition()

    def schedule(self, delay: float = 0) -> None:
        """Run in `delay` seconds, unless a run is due sooner."""
        with self._changed:
            if (due := time.monotonic() + delay) < self._due and not self._is_closed:
                self._due = due
                self._changed.notify_all()
                if not self._has_thread:
                    threading.Thread(target=self._loop, name=self._name, daemon=True).start()
                    self._has_thread = True

    def flush(self, timeout: float | None = None) -> bool:
        """Start a scheduled run now, and wait for it and any current run. False on a time-out."""
        with self._changed:
            self._awaited = run = self._started + (self._due < math.inf)
            self._changed.notify_all()
            return self._changed.wait_for(
                lambda: self._finished >= run or not self._has_thread, timeout
            )

    def close(self, timeout: float | None = None) -> None:
        """Cancel all future runs, and wait for the current one."""
        with self._changed:
            self._is_closed, self._due = True, math.inf
            self.flush(timeout)

    def _loop(self) -> None:
        while self._wait_until_due():
            began = time.monotonic()
            try:
                delay = self._work()
            except BaseException:  # a panic in a Rust library is not an Exception
                log.exception("background job failed", job=self._name)
                delay = _RETRY_S
            now = time.monotonic()
            with self._changed:
                self._finished += 1
                self._rests_until = now + min(self._rest * (now - began), _LONGEST_REST_S)
                self.schedule(math.inf if delay is None else delay)
                self._changed.notify_all()

    def _wait_until_due(self) -> bool:
        with self._changed:
            while self._due < math.inf:
                left = max(self._due, self._rests_until) - time.monotonic()
                if left <= 0 or self._awaited > self._started:
                    self._started, self._due = self._started + 1, math.inf
                    return True
                self._changed.wait(left)
            self._has_thread = False
            self._changed.notify_all()
            return False


class KeyedJob[Key: Hashable](BackgroundJob):
    """Calls `work(key)` once for each requested key, `delay` seconds after the first request."""

    def __init__(
        self, name: str, work: Callable[[Key], None], delay: float = 0, *, rest: float = 0
    ) -> None:
        super().__init__(name, self._work_on_keys, rest=rest)
        self._work_on = work
        self._delay = delay
        self._keys: dict[Key, None] = {}

    def request(self, key: Key) -> None:
        with self._changed:
            self._keys[key] = None
            self.schedule(self._delay)

    def _work_on_keys(self) -> None:
        with self._changed:
            keys, self._keys = self._keys, {}
        for key in keys:
            try:
                self._work_on(key)
            except Exception:  # one bad key must not stop the rest
                log.exception("background job failed", job=self._name)
