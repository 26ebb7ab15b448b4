"""Durable writes: when a function here returns, the change survives a crash, whole."""

import errno
import fcntl
import os
import secrets
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memd.errors import ConflictError

TEMPORARY_PREFIX = ".memd-tmp-"


def stamp_of(status: os.stat_result) -> str:
    """What must stay the same for a file to count as unchanged."""
    return f"{status.st_size}:{status.st_ino}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def stamp(path: Path | str) -> str | None:
    """The stamp of the file at `path`, or None if there is none."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None


def make_folder(folder: Path, mode: int = 0o777) -> None:
    """Create `folder` and its parents, so that a file published in it cannot be orphaned."""
    if not folder.is_dir():
        make_folder(folder.parent, mode)
        folder.mkdir(mode, exist_ok=True)
        _sync_folder(folder.parent)


def create(folder: Path, versions: Iterable[tuple[str, bytes]]) -> Path:
    """Publish the first of `versions`, each a name and its content, whose name is free."""
    for name, content in versions:
        path = folder / name
        if os.path.lexists(path):
            continue
        with _staged(folder, content) as staged:
            try:
                os.link(staged, path)  # unlike a rename, this cannot replace a file
            except FileExistsError:
                continue
        _sync_folder(folder)
        return path
    raise ConflictError(f"cannot create a file in {folder}: the name is taken.")


def replace(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Give `path` new content at one stroke. An existing file keeps its permissions."""
    with _staged(path.parent, content, mode) as staged:
        with suppress(FileNotFoundError):
            staged.chmod(stat.S_IMODE(path.stat().st_mode))
        staged.replace(path)
    _sync_folder(path.parent)


def remove(path: Path) -> None:
    """Delete a file."""
    path.unlink()
    _sync_folder(path.parent)


def append(path: Path, content: bytes) -> None:
    """Add to a file in a single write, so that another program's append cannot cut into it."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    try:
        size = os.fstat(descriptor).st_size
        written = os.write(descriptor, content)
        if written < len(content):
            if os.fstat(descriptor).st_size == size + written:
                os.ftruncate(descriptor, size)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
    if not size:
        _sync_folder(path.parent)


def rewrite(path: Path, change: Callable[[bytes], bytes]) -> None:
    """Replace a file by `change(its content)`, keeping whatever is appended to it meanwhile."""
    with locked(path.parent), path.open("rb") as old:
        before = old.read()
        after = change(before)
        if after != before:
            replace(path, after)
            # A program that knows nothing of our lock may have appended to the replaced file.
            if late := old.read():
                append(path, late)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other memd threads and processes from changing files in `folder`. Not re-entrant."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _staged(folder: Path, content: bytes, mode: int = 0o666) -> Iterator[Path]:
    path = folder / f"{TEMPORARY_PREFIX}{os.getpid()}-{secrets.token_hex(6)}"
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        yield path
    finally:
        path.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
