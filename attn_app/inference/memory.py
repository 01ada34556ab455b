"""Keep the server's memory small, by making glibc hand back what is freed."""

import ctypes
import gc
import sys
from contextlib import suppress

_M_ARENA_MAX = -8  # from malloc.h


def release_memory() -> None:
    """Return freed memory to the system.

    Finished pages hold arrays in cycles, and glibc keeps what is freed unless it is asked.
    """
    gc.collect()
    _call_glibc("malloc_trim", 0)


def share_one_heap() -> None:
    """Make all threads allocate from one heap, since a thread's own is never fully returned."""
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def _call_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError, AttributeError):
            getattr(ctypes.CDLL(None), function)(*arguments)
