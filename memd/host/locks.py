"""Waiting for a file that another program is about to let go."""

import fcntl
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

_POLL_S = 0.005


def when_free[Result](take: Callable[[], Result], patience: float) -> Result:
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
    """Lock a file until it is closed, or raise BlockingIOError after `patience` seconds.

    Open the file for writing: NFS grants an exclusive lock on no other.
    """
    when_free(lambda: fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB), patience)


def await_writers(descriptor: int, patience: float) -> None:
    """Wait, for `patience` seconds at most, until nobody has a file open for writing.

    Linux grants a read lease only then. Where there are no leases, this returns at once.
    """
    if sys.platform == "linux":
        with suppress(OSError):
            # Opening a leased file signals the holder, by default with a SIGIO that would end it.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            when_free(lambda: fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK), patience)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
