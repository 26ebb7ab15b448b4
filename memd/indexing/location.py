"""Which folder a process keeps its index in. The real one has a single writer."""

import fcntl
import os
import shutil
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import structlog

from memd.host.places import PRIVATE, Places

log = structlog.get_logger()

_DAEMON_PATIENCE_S = 5.0  # for a command that runs without a daemon to end


def claim_index_folder(places: Places, closing: ExitStack, *, in_daemon: bool) -> Path:
    """The index's folder or, without the right to write it, a copy that lasts until closing."""
    folder = places.cache / "index"
    with suppress(OSError):
        places.prepare()
        lock = closing.enter_context((places.state / "index.lock").open("w"))
        _lock(lock.fileno(), _DAEMON_PATIENCE_S if in_daemon else 0)
        if os.access(places.cache, os.W_OK):
            return folder
    if in_daemon:
        log.warning("the index is in use or read-only; working on a copy until the next start")
    copy = Path(closing.enter_context(tempfile.TemporaryDirectory(prefix="memd-")))
    with suppress(OSError):  # whatever a torn copy lacks is read from the notes
        shutil.copytree(
            folder,
            copy / "index",
            ignore=shutil.ignore_patterns("*-shm", "*.lock"),
            copy_function=shutil.copyfile,
        )
    for path in copy.rglob("*"):
        path.chmod(PRIVATE)
    return copy / "index"


def _lock(descriptor: int, patience: float) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.01)
