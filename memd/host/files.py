"""Durable writes: when a function here returns, the change survives a crash, whole."""

import errno
import fcntl
import os
import secrets
import stat
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memd.errors import ConflictError
from memd.host import locks

TEMPORARY_PREFIX = ".memd-tmp-"
_UNSUPPORTED = frozenset({errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL})
_TIME_TO_LOCK_S = 60
_TIME_TO_APPEND_S = 2.0


def stamp_of(status: os.stat_result) -> str:
    """What must stay the same for a file to count as unchanged."""
    return f"{status.st_size}:{status.st_ino}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def stamp(path: Path | str) -> str | None:
    """The stamp of the file at `path`, or None if there is none."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None


def age_and_size(stamp: str) -> tuple[int, int]:
    """The time of modification and the size in a stamp; zeros if it has none."""
    fields = stamp.split(":")
    return (int(fields[2]), int(fields[0])) if len(fields) > 2 else (0, 0)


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
                _publish(staged, path)
            except FileExistsError:
                continue
        _sync_folder(folder)
        return path
    raise ConflictError(f"cannot create a file in {folder}: the name is taken.")


def replace(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Give `path` new content at one stroke. An existing file keeps its permissions."""
    try:
        kept = stat.S_IMODE(path.stat().st_mode)
    except FileNotFoundError:
        kept = None
    with _staged(path.parent, content, mode if kept is None else kept) as staged:
        if kept is not None and stat.S_IMODE(staged.stat().st_mode) != kept:
            staged.chmod(kept)  # the umask took some away
        staged.replace(path)
    _sync_folder(path.parent)


def remove(path: Path) -> None:
    """Delete a file."""
    path.unlink()
    _sync_folder(path.parent)


def append(path: Path, content: bytes) -> None:
    """Add to a file in a single write, so that another program's append cannot cut into it."""
    with _opened(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT) as descriptor:
        size = os.fstat(descriptor).st_size
        written = os.write(descriptor, content)
        if written < len(content):
            if os.fstat(descriptor).st_size == size + written:
                os.ftruncate(descriptor, size)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
        os.fsync(descriptor)
    if not size:
        _sync_folder(path.parent)


def rewrite(path: Path, change: Callable[[bytes], bytes]) -> None:
    """Replace a file by `change(its content)`, keeping whatever is appended to it meanwhile.

    Raises:
        ConflictError: Another program, which knows nothing of our lock, rewrote it meanwhile.
    """
    with locked(path.parent), path.open("rb", buffering=0) as old:
        before = old.readall()
        after = change(before)
        if after == before:
            return
        is_same_file = os.path.samestat(os.fstat(old.fileno()), path.stat())
        if not is_same_file or os.pread(old.fileno(), len(before), 0) != before:
            raise ConflictError(f"another program is changing {path}. Try again.")
        replace(path, after)
        # A program that opened the old file a moment ago has yet to append to it.
        locks.await_writers(old.fileno(), _TIME_TO_APPEND_S)
        if late := old.readall():
            append(path, late)


def remove_if_abandoned(temporary: str | Path) -> None:
    """Remove a temporary file that a crash left behind. A live writer holds a lock on its own."""
    with suppress(OSError), _opened(temporary, os.O_RDWR | os.O_NONBLOCK | os.O_NOFOLLOW) as file:
        status = os.fstat(file)
        if status.st_size or abs(time.time() - status.st_mtime) > _TIME_TO_LOCK_S:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.unlink(temporary)


def sweep(folder: Path) -> None:
    """Remove the abandoned temporary files of one folder."""
    for temporary in folder.glob(f"{TEMPORARY_PREFIX}*"):
        remove_if_abandoned(temporary)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other memd threads and processes from changing files in `folder`. Not re-entrant."""
    with _opened(folder, os.O_RDONLY | os.O_DIRECTORY) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _publish(staged: Path, path: Path) -> None:
    """Give a file a name that is free, or raise FileExistsError."""
    try:
        os.link(staged, path)  # unlike a rename, this cannot replace a file
    except OSError as error:
        if error.errno not in {errno.EPERM, *_UNSUPPORTED}:
            raise
        # FAT and many shares have no hard links. There, writers first claim the name.
        claim = f"claim-{zlib.crc32(os.fsencode(path.name.casefold())):x}"
        remove_if_abandoned(path.with_name(TEMPORARY_PREFIX + claim))
        with _staged(path.parent, b"claimed", name=claim):
            if os.path.lexists(path):
                raise FileExistsError(path) from None
            staged.rename(path)


@contextmanager
def _staged(folder: Path, content: bytes, mode: int = 0o666, name: str = "") -> Iterator[Path]:
    path = folder / f"{TEMPORARY_PREFIX}{name or secrets.token_hex(8)}"
    with _opened(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode) as descriptor:
        try:
            with suppress(OSError):  # where there are no locks, nothing is swept either
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            with open(descriptor, "wb", closefd=False) as file:
                file.write(content)
            os.fsync(descriptor)
            yield path
        finally:
            path.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    with _opened(folder, os.O_RDONLY | os.O_DIRECTORY) as descriptor:
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:  # as on the shared folders of virtual machines
                raise


@contextmanager
def _opened(path: str | Path, flags: int, mode: int = 0o666) -> Iterator[int]:
    descriptor = os.open(path, flags, mode)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
