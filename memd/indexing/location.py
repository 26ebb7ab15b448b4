"""Which folder a process keeps its index in. The real one has a single writer."""

import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import structlog

from memd.host import locks
from memd.host.places import PRIVATE, Places

log = structlog.get_logger()

_LOCK = "index.lock"
_COPY_PREFIX = "memd-index-"
_DAEMON_PATIENCE_S = 5.0  # for a command that runs without a daemon to end


def claim_index_folder(places: Places, closing: ExitStack, *, in_daemon: bool) -> Path:
    """The index's folder or, without the right to write it, a copy that lasts until closing."""
    folder = places.index
    with suppress(OSError):
        places.prepare()
        _lock(places.state / _LOCK, closing, _DAEMON_PATIENCE_S if in_daemon else 0)
        if os.access(places.cache, os.W_OK):
            return folder
    if in_daemon:
        log.warning("the index is in use or read-only; working on a copy until the next start")
    copy = _temporary_folder(closing)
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


def _temporary_folder(closing: ExitStack) -> Path:
    """A temporary folder, locked while in use. Unlocked ones, left by a crash, are removed."""
    for other in Path(tempfile.gettempdir()).glob(f"{_COPY_PREFIX}*/index"):
        with suppress(OSError), ExitStack() as trying:
            if other.parent.lstat().st_uid == os.getuid():
                _lock(other.parent / _LOCK, trying, 0)
                shutil.rmtree(other.parent)
    folder = Path(closing.enter_context(tempfile.TemporaryDirectory(prefix=_COPY_PREFIX)))
    _lock(folder / _LOCK, closing, 0)
    return folder


def _lock(path: Path, closing: ExitStack, patience: float) -> None:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    closing.callback(os.close, descriptor)
    locks.lock(descriptor, patience)
