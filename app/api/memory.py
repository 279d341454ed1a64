"""Give the memory of a large request back to the system."""

from __future__ import annotations

import ctypes
import gc
import sys

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
"""glibc keeps freed pages until it is asked for them. Other C libraries have no such call."""


def release_memory() -> None:
    gc.collect()
    if _TRIM:
        _TRIM(ctypes.c_size_t(0))
