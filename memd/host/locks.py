"""Waiting for a file that another program is about to let go."""

import fcntl
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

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


def await_writers(descriptor: int, patience: float) -> bool:
    """Wait until no program has a file open for writing. Returns False if the system cannot tell.

    Linux grants a read lease only then. Raises BlockingIOError after `patience` seconds.
    """
    with _leased(descriptor, fcntl.F_RDLCK, patience) as is_granted:
        return is_granted


def sole_use(descriptor: int, patience: float) -> AbstractContextManager[bool]:
    """Wait until nothing else has a file open, and make whatever opens it wait in turn.

    Yields False if the system cannot do that. Raises BlockingIOError after `patience` seconds.
    """
    return _leased(descriptor, fcntl.F_WRLCK, patience)


@contextmanager
def _leased(descriptor: int, kind: int, patience: float) -> Iterator[bool]:
    with ExitStack() as held:
        is_granted = False
        if sys.platform == "linux":
            try:
                # Opening a leased file signals the holder, by default with a fatal SIGIO.
                fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
                when_free(lambda: fcntl.fcntl(descriptor, fcntl.F_SETLEASE, kind), patience)
            except BlockingIOError:
                raise
            except OSError:
                pass  # the file is another user's, or its file system has no leases
            else:
                held.callback(fcntl.fcntl, descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
                is_granted = True
        yield is_granted
