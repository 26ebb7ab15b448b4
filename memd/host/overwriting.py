"""Changes a file in place, which keeps its hard links, its attributes and others' descriptors."""

import errno
import fcntl
import os
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import msgspec

from memd.errors import ConflictError
from memd.host import locks

type Fsync = Callable[[int], None]
_TIME_TO_CLOSE_S = 2.0


class Redo(msgspec.Struct):
    """A change that is about to be made to a file in the same folder as this record."""

    name: bytes
    inode: int
    before: bytes
    after: bytes

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)


def overwrite(path: Path, before: bytes, after: bytes, sync: Fsync) -> None:
    """Turn the content `before` into `after`, unless the file has grown since it was read.

    The size changes first, so that whatever is appended from then on lands beyond the new text.
    """
    with open(os.open(path, os.O_RDWR | os.O_APPEND), "r+b") as file:
        descriptor, extra = file.fileno(), after[len(before) :]
        is_shorter = len(after) < len(before)
        try:
            # Truncating would cut off an append that came just after the check of the size.
            with locks.sole_use(descriptor, _TIME_TO_CLOSE_S) if is_shorter else nullcontext():
                if os.lseek(descriptor, 0, os.SEEK_END) != len(before):
                    raise ConflictError(f"another program is changing {path}. Try again.")
                if is_shorter:
                    os.ftruncate(descriptor, len(after))
        except BlockingIOError:
            raise ConflictError(f"another program has {path} open. Close it there first.") from None
        if extra:
            if os.write(descriptor, extra) < len(extra):
                os.ftruncate(descriptor, len(before))
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
            slipped_in = os.lseek(descriptor, 0, os.SEEK_CUR) - len(after)
            after += os.pread(descriptor, slipped_in, len(before))
        fcntl.fcntl(descriptor, fcntl.F_SETFL, 0)  # ends the append mode
        file.seek(0)
        file.write(after)
        file.flush()
        sync(descriptor)


def finish(record: Path, sync: Fsync) -> None:
    """Complete the change in a `Redo` record, if a crash left its file half written."""
    try:
        redo = msgspec.msgpack.decode(record.read_bytes(), type=Redo)
        path = record.with_name(os.fsdecode(redo.name))
        # The inode ties the record to this disk, so one that came with a clone changes nothing.
        if path.lstat().st_ino != redo.inode:
            return
    except msgspec.DecodeError, ValueError, FileNotFoundError:
        return
    with path.open("r+b") as file:
        if _is_half_written(file.read(), redo.before, redo.after):
            file.seek(0)
            file.write(redo.after)
            file.flush()
            sync(file.fileno())


def _is_half_written(content: bytes, before: bytes, after: bytes) -> bool:
    """Whether the file has been resized, and each byte is still the old one or the new one."""
    if len(after) < len(before):
        is_resized = len(content) >= len(after) and not content.startswith(before)
    else:
        is_resized = len(content) >= len(before) and content != before
    resized = before + after[len(before) :]
    return is_resized and all(
        byte in {old, new} for byte, old, new in zip(content, resized, after, strict=False)
    )
