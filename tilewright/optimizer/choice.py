"""Choose the smallest change that is about as fast as the fastest."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

from tilewright.optimizer.variables import Point

WORTH_A_CHANGE = 1.02
"""A constant is changed only if that makes the operator faster by more than this factor."""
_WORTH_A_LARGER_STEP = 1.005


def plainest(
    current: Point, tried: Iterable[Point], time_us: Callable[[Point], float]
) -> Point | None:
    """Return the chosen point, or None if none is feasible.

    `time_us` may be called for points that were not tried.
    """
    times = {point: time_us(point) for point in tried}
    fastest_us = min(times.values(), default=math.inf)
    if fastest_us == math.inf:
        return None
    while True:
        good = [point for point, us in times.items() if us <= fastest_us * WORTH_A_CHANGE]
        fewest = min(_changes(current, point) for point in good)
        good = [point for point in good if _changes(current, point) == fewest]
        limit_us = min(times[point] for point in good) * _WORTH_A_LARGER_STEP
        good = [point for point in good if times[point] <= limit_us]
        chosen = min(good, key=lambda point: (_distance(current, point), times[point]))
        undone = [(*chosen[:i], value, *chosen[i + 1 :]) for i, value in enumerate(current)]
        if not (untried := [point for point in undone if point not in times]):
            return chosen
        times |= {point: time_us(point) for point in untried}


def _changes(current: Point, point: Point) -> int:
    return sum(old != new for old, new in zip(current, point, strict=True))


def _distance(current: Point, point: Point) -> float:
    pairs = zip(current, point, strict=True)
    return sum(abs(math.log((new + 1) / (old + 1))) for old, new in pairs)
