"""What a worker does. Worker processes import this module, so it keeps clear of FastAPI."""

from __future__ import annotations

import signal
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel

from cost_model import Chip, InputError, recommend

RequestT = TypeVar("RequestT", bound=BaseModel)
Job = Callable[[RequestT, tuple[Chip, ...]], BaseModel]
"""A module-level, pure function of a request and the service's chip profiles."""


class JobError(Exception):
    """A fault of our own. Its text is `where_it_failed`, since a traceback cannot be pickled."""


def reply_to(job: Job[Any], request: BaseModel, profiles: tuple[Chip, ...]) -> bytes:
    try:
        return job(request, profiles).model_dump_json().encode()
    except InputError:
        raise
    except Exception as error:
        raise JobError(where_it_failed(error)) from error


def in_worker(work: Callable[[], bytes]) -> bytes:
    """Ctrl-C and systemd signal the whole process group, but workers must outlast the drain."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    return work()


def warm_up() -> bytes:
    """Pay for the imports before the first user does."""
    recommend("910b2", {"op": "add", "shape": [64, 64], "dtype": "float16"})
    return b""


def where_it_failed(error: Exception) -> str:
    """The traceback without the message, which may quote users' source."""
    if isinstance(error, JobError):
        return str(error)
    return f"{type(error).__name__} at\n{''.join(traceback.format_tb(error.__traceback__, -30))}"
