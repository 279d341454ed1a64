"""Results of an analysis that several rules need."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from tilewright.reader import Launch

_Result = TypeVar("_Result")


def once_per_launch(analyse: Callable[[Launch], _Result]) -> Callable[[Launch], _Result]:
    """The launch keeps the result, so that both are freed together."""
    key = f"{analyse.__module__}.{analyse.__name__}"

    @wraps(analyse)
    def shared(launch: Launch) -> _Result:
        if key not in launch.worked_out:
            launch.worked_out[key] = analyse(launch)
        result: _Result = launch.worked_out[key]
        return result

    return shared
