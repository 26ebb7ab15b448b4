"""Keeps glibc's allocator from hoarding what large, short-lived buffers leave behind."""

import ctypes
import platform

# From malloc.h. Left alone, glibc raises both thresholds to the largest block that was freed, and
# keeps as much for each thread that has ever searched.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MB = 1 << 20


def keep_small() -> None:
    """Give back the memory that is free now, and that will be."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, _MB)
        libc.mallopt(_M_MMAP_THRESHOLD, _MB)
        libc.mallopt(_M_ARENA_MAX, 2)
        libc.malloc_trim(0)
