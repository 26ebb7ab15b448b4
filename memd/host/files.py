"""Durable writes: when a function here returns, the change survives a crash, whole."""

import errno
import fcntl
import os
import secrets
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memd.errors import ConflictError, InvalidError
from memd.host import locks, overwriting
from memd.host.probes import probe

TEMPORARY_PREFIX = ".memd-tmp-"
_REDO = "redo-"
_UNSUPPORTED = frozenset({errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EINVAL})
_TIME_TO_LOCK_S = 60
_TIME_TO_APPEND_S = 2.0


def stamp_of(status: os.stat_result) -> str:
    """What must stay the same for a file to count as unchanged."""
    return f"{status.st_size}:{status.st_ino}:{status.st_mtime_ns}:{status.st_ctime_ns}"


@probe
def stamp(path: Path | str) -> str | None:
    """The stamp of the file at `path`, or None if there is none."""
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None


def mtime_and_size(stamp: str) -> tuple[int, int]:
    """The modification time and the size in a stamp, or zeros if it holds neither."""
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
    """Give `path` new content atomically. An existing file keeps its permissions."""
    try:
        kept = stat.S_IMODE(path.stat().st_mode)
    except FileNotFoundError:
        kept = None
    with _staged(path.parent, content, mode if kept is None else kept) as staged:
        if kept is not None and stat.S_IMODE(staged.stat().st_mode) != kept:
            staged.chmod(kept)  # the umask removed some permissions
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
        _sync(descriptor)
    if not size:
        _sync_folder(path.parent)


def rewrite(path: Path, change: Callable[[bytes], bytes]) -> None:
    """Give a file `change(its content)`. Its mode, owner, links and attributes stay.

    What another program appends meanwhile is kept, or else nothing is changed.

    Raises:
        ConflictError: Another program is writing to the file.
        InvalidError: The file is read-only.
    """
    with locked(path.parent), path.open("rb", buffering=0) as old:
        before = old.readall()
        after = change(before)
        if after == before:
            return
        status = os.fstat(old.fileno())
        if not status.st_mode & 0o222:
            raise InvalidError(f"{path} is read-only. Make it writable with `chmod u+w` first.")
        os.close(os.open(path, os.O_WRONLY))  # check for permission, which a rename would not

        def is_unshared() -> bool:
            """Whether it is certain that no program could go on writing to the old file."""
            try:
                is_certain = locks.await_writers(old.fileno(), _TIME_TO_APPEND_S)
            except BlockingIOError:
                message = f"another program has {path} open for writing. Close it there first."
                raise ConflictError(message) from None
            is_same_file = os.path.samestat(status, path.stat())
            if not is_same_file or os.pread(old.fileno(), len(before), 0) != before:
                raise ConflictError(f"another program is changing {path}. Try again.")
            return is_certain and status.st_nlink == 1

        # Renaming a new file over the old one is best: readers never see a part of the change.
        with _staged(path.parent, after, stat.S_IMODE(status.st_mode)) as staged:
            new = staged.stat()
            if is_unshared() and (new.st_uid, new.st_gid) == (status.st_uid, status.st_gid):
                shutil.copystat(path, staged)
                os.utime(staged)
                staged.replace(path)
            else:
                late = old.readall()
                old.close()  # a file is shortened only while nothing else has it open
                _overwrite(path, before + late, after + late)
        _sync_folder(path.parent)
        if not old.closed:
            with suppress(BlockingIOError):  # for a program that opened it just before the rename
                locks.await_writers(old.fileno(), _TIME_TO_APPEND_S)
            if late := old.readall():
                append(path, late)


def move(path: Path, target: Path) -> None:
    """Give a file a name that is free, on any disk. Its mode, dates and attributes stay.

    Raises:
        FileExistsError: The name is taken.
    """
    try:
        _publish(path, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with _staged(target.parent, path.read_bytes(), 0o600) as staged:
            shutil.copystat(path, staged)
            _publish(staged, target)
    _sync_folder(target.parent)
    path.unlink(missing_ok=True)
    _sync_folder(path.parent)


def remove_if_abandoned(temporary: str | Path) -> None:
    """Clean up after a writer that crashed. A live writer holds a lock on its temporary file."""
    with suppress(OSError), _opened(temporary, os.O_RDWR | os.O_NONBLOCK | os.O_NOFOLLOW) as file:
        status = os.fstat(file)
        if status.st_size or abs(time.time() - status.st_mtime) > _TIME_TO_LOCK_S:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if Path(temporary).name.startswith(TEMPORARY_PREFIX + _REDO):
                overwriting.finish(Path(temporary), _sync)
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


def _overwrite(path: Path, before: bytes, after: bytes) -> None:
    """Change a file in place, after saving a record from which a crash can be repaired."""
    redo = overwriting.Redo(os.fsencode(path.name), path.stat().st_ino, before, after)
    with _staged(path.parent, redo.encode(), 0o600, _REDO + secrets.token_hex(8)):
        _sync_folder(path.parent)
        overwriting.overwrite(path, before, after, _sync)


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
            _sync(descriptor)
            yield path
        finally:
            path.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    with _opened(folder, os.O_RDONLY | os.O_DIRECTORY) as descriptor:
        try:
            _sync(descriptor)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:  # as on the shared folders of virtual machines
                raise


def _sync(descriptor: int) -> None:
    """Wait until a file's changes are on the drive. On macOS, fsync stops at the drive's cache."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:
            if error.errno not in {errno.ENOTTY, *_UNSUPPORTED}:  # as on network shares
                raise


@contextmanager
def _opened(path: str | Path, flags: int, mode: int = 0o666) -> Iterator[int]:
    descriptor = os.open(path, flags, mode)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
