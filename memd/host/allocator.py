"""Makes glibc's allocator return the memory of large, short-lived buffers to the system."""

import ctypes
import platform
from functools import cache

# From malloc.h. By default, glibc raises both thresholds to the largest block that was freed, and
# keeps that much memory for each thread that has ever searched.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MB = 1 << 20


def keep_small() -> None:
    """Have memory that is freed from now on released promptly."""
    if libc := _glibc():
        libc.mallopt(_M_TRIM_THRESHOLD, _MB)
        libc.mallopt(_M_MMAP_THRESHOLD, _MB)
        libc.mallopt(_M_ARENA_MAX, 2)


def release() -> None:
    """Release the free memory that lies between blocks in use, which glibc would keep."""
    if libc := _glibc():
        libc.malloc_trim(0)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
