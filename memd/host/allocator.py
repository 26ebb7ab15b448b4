"""Makes glibc's allocator return the memory of large, short-lived buffers to the system."""

import ctypes
import platform

# From malloc.h. By default, glibc raises both thresholds to the largest block that was freed, and
# keeps that much memory for each thread that has ever searched.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MB = 1 << 20


def keep_small() -> None:
    """Release the free memory now, and have memory that is freed later released promptly."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, _MB)
        libc.mallopt(_M_MMAP_THRESHOLD, _MB)
        libc.mallopt(_M_ARENA_MAX, 2)
        libc.malloc_trim(0)
