"""Waiting for a lock that its holder is about to let go."""

import fcntl
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

_POLL_S = 0.005


def when_free(take: Callable[[], Result], patience: float) -> Result:
    """Call `take` until it raises no BlockingIOError, or `patience` seconds have passed."""
    deadline = time.monotonic() + patience
    while True:
        try:
            return take()
        except BlockingIOError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(_POLL_S)


def lock(descriptor: int, patience: float) -> None:
    """Lock a file until it is closed, or raise BlockingIOError after `patience` seconds."""
    when_free(lambda: fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB), patience)
