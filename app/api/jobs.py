"""What a worker does. Worker processes import this module, so it does not import FastAPI."""

from __future__ import annotations

import signal
import time
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel
from pydantic_core import to_json

from app.api.memory import release_memory
from app.process import collect_garbage_rarely, keep_freed_memory
from tilewright import Chip, InputError, recommend
from tilewright.limits import MAX_REPLY_BYTES

RequestT = TypeVar("RequestT", bound=BaseModel)
Job = Callable[[RequestT, tuple[Chip, ...]], BaseModel]
"""A module-level, pure function of a request and the service's chip profiles."""

OUT_OF_MEMORY = "the service has too little memory for this request; send it in smaller parts"
_FAILED_ALLOCATION = ("error return without exception set",)
"""Out of memory, Python 3.11 may raise a `SystemError` with these arguments instead."""
_ITEMS_PER_SLICE = 64
_LONG_JOB_S = 2


class JobError(Exception):
    """A bug in Tilewright.

    Its text comes from `where_it_failed`, because a traceback cannot be pickled.
    """


def reply_to(job: Job[Any], request: BaseModel, profiles: tuple[Chip, ...]) -> bytes:
    try:
        return _as_json(job(request, profiles))
    except InputError:
        raise
    except MemoryError:
        pass  # The refusal is made below, when the traceback no longer holds the job's memory.
    except Exception as error:
        if error.args != _FAILED_ALLOCATION:
            raise JobError(where_it_failed(error)) from error
    release_memory()
    raise InputError("", OUT_OF_MEMORY)


def _as_json(reply: BaseModel) -> bytes:
    """Serialise a reply.

    The size of a list is checked in slices first, because all of its items may refer to one long
    string.
    """
    size_bytes = 0
    for items in (value for _, value in reply if isinstance(value, tuple)):
        for start in range(0, len(items), _ITEMS_PER_SLICE):
            size_bytes += len(to_json(items[start : start + _ITEMS_PER_SLICE]))
            _check_size(size_bytes)
    text = reply.model_dump_json().encode()
    _check_size(len(text))
    return text


def _check_size(size_bytes: int) -> None:
    if size_bytes > MAX_REPLY_BYTES:
        limit = f"{MAX_REPLY_BYTES} B ({MAX_REPLY_BYTES // 2**20} MiB)"
        problem = f"the reply would have at least {size_bytes} B; the limit is {limit}"
        raise InputError("", f"{problem}; send the request in smaller parts")


def in_worker(work: Callable[[], bytes]) -> bytes:
    """Run a job in a worker process.

    Ctrl-C and systemd signal the whole process group, but accepted work must finish first.
    """
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    keep_freed_memory()
    collect_garbage_rarely()
    started_s = time.process_time()
    reply = work()
    if time.process_time() - started_s > _LONG_JOB_S:
        release_memory()  # An idle worker would keep the job's garbage, up to hundreds of MB.
    return reply


def warm_up() -> bytes:
    """Load the imports before the first request."""
    recommend("910b2", {"op": "add", "shape": [64, 64], "dtype": "float16"})
    return b""


def where_it_failed(error: Exception) -> str:
    """Return the traceback without the message, which may quote the user's source."""
    if isinstance(error, JobError):
        return str(error)
    return f"{type(error).__name__} at\n{''.join(traceback.format_tb(error.__traceback__, -30))}"
