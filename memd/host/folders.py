"""When a folder was created, and whether macOS guards it. `os` tells neither."""

import ctypes
import os
import struct
import sys
from typing import NamedTuple

# macOS asks the user, or refuses, when a program first looks into one of these.
_PROTECTED = frozenset(
    {"desktop", "documents", "downloads", "library", "movies", "music", "pictures", ".trash"}
)


class Birth(NamedTuple):
    """Tells a folder from a copy of it, and from a later folder that got its path and inode."""

    device: int
    inode: int
    nanoseconds: int  # 0 on a file system that does not record it


if sys.platform == "linux":
    _AT_FDCWD, _STATX_BTIME, _STATX_BYTES, _BTIME_OFFSET = -100, 0x800, 256, 80
    _statx = ctypes.CDLL(None).statx  # `os.statx` arrives with Python 3.15

    def _created(path: str, _status: os.stat_result) -> int:
        reply = ctypes.create_string_buffer(_STATX_BYTES)
        _statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, reply)
        seconds, nanoseconds = struct.unpack_from("qI", reply, _BTIME_OFFSET)
        return int(seconds * 10**9 + nanoseconds)

else:

    def _created(_path: str, status: os.stat_result) -> int:
        return int(status.st_birthtime * 10**9)


def birth(path: str) -> Birth | None:
    """The birth of the folder at `path`, or None if there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return Birth(status.st_dev, status.st_ino, _created(path, status))


def is_protected(path: str, home: str) -> bool:
    """Whether macOS guards this absolute path. Finding out does not touch the disk."""
    top = path.removeprefix(f"{home}/").partition("/")[0].casefold()
    return sys.platform == "darwin" and (top in _PROTECTED or path.startswith("/Volumes/"))
