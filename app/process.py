"""Settings for speed that affect a whole process. Only our own processes make them."""

import atexit
import gc
import os
from functools import cache

_LARGE_BLOCK_BYTES = 16 * 2**20
_OBJECTS_PER_COLLECTION = 10_000
"""With more, a worker would keep the garbage of many requests."""
_OBJECTS_AT_START = 300_000
"""More than the imports of a command make. As garbage, they take about 50 MB."""


@cache
def keep_freed_memory() -> None:
    """After it has freed one large block, glibc keeps freed memory for the next allocation.

    Otherwise the search has page faults for the arrays of every batch. The block is never touched.
    """
    bytes(_LARGE_BLOCK_BYTES)


def collect_garbage_rarely() -> None:
    """The reader keeps its tokens and nodes to the end, so frequent collections free nothing."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)


def collect_garbage_late() -> None:
    """For a command that ends: a short one needs no collection at all.

    Each collection soon covers the older objects too, or a long run would keep its garbage.
    """
    gc.set_threshold(_OBJECTS_AT_START, 1, 1)


@cache
def start_quickly() -> None:
    """Call it before numpy is imported, and before pydantic builds its first validator."""
    # We multiply no large matrices, and a pool of BLAS threads costs start-up time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pydantic would read the metadata of every installed package, to look for its plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    keep_freed_memory()
    collect_garbage_rarely()
    atexit.register(gc.freeze)  # The collection at exit would visit every object, for nothing.


def hide_optuna_progress() -> None:
    """Call it after Optuna is imported, since that sets its level."""
    import logging

    logging.getLogger("optuna").setLevel(logging.WARNING)
