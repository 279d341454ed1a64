"""Views: the same elements with neighbouring axes merged, where every operand allows it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from cost_model.errors import InputError

Axes = tuple[int, ...]
Lift = Callable[[int], int]
"""A function from a size or a stride at one shape to its expression for every shape in the
range.
"""
_T = TypeVar("_T")


def dense_strides(shape: Sequence[int]) -> Axes:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def with_axis(values: tuple[_T, ...], axis: int, value: _T) -> tuple[_T, ...]:
    return (*values[:axis], value, *values[axis + 1 :])


def merge(shape: Axes, strides: Sequence[Axes]) -> tuple[Axes, list[Axes]]:
    """The shortest view, and each operand's strides in it."""
    axes: list[tuple[int, Axes]] = []
    for size, steps in zip(shape, zip(*strides, strict=True), strict=True):
        if size == 1:
            continue
        if axes and axes[-1][1] == tuple(step * size for step in steps):
            size *= axes.pop()[0]
        axes.append((size, steps))
    if not axes:
        return (1,), [(1,)] * len(strides)
    return tuple(size for size, _ in axes), list(zip(*(steps for _, steps in axes), strict=True))


def strides_in(view: Axes, shape: Axes, strides: Sequence[Axes]) -> list[Axes]:
    """Each operand's strides in `view`. An axis of length 1 counts as contiguous."""
    if view == shape and 1 not in view:
        return list(strides)
    merged, merged_strides = merge(shape, strides)
    if math.prod(view) != math.prod(shape):
        raise _no_view(view, shape, merged)
    pending = list(zip(merged, zip(*merged_strides, strict=True), strict=True))
    left, steps = 1, (1,) * len(strides)
    columns = []
    for size in reversed(view):
        if left == 1 and size > 1:
            left, steps = pending.pop()
        if left % size:
            raise _no_view(view, shape, merged)
        columns.append(steps)
        left, steps = left // size, tuple(step * size for step in steps)
    return list(zip(*reversed(columns), strict=True))


def _no_view(view: Axes, shape: Axes, merged: Axes) -> InputError:
    return InputError(
        "tiling.view",
        f"{list(view)} is not a view of {list(shape)} for these operands; with as many axes "
        f"merged as possible, the view is {list(merged)}",
    )


def read_axis(axis: int, rank: int) -> int:
    """An axis as users count it, from either end."""
    if not -rank <= axis < rank:
        raise ValueError(f"axis {axis} is out of range for rank {rank}; use {-rank} to {rank - 1}")
    return axis % rank


def check_rank(name: str, values: Sequence[int] | None, rank: int) -> None:
    if values is not None and len(values) != rank:
        raise ValueError(f"{name} has {len(values)} entries, but the shape has {rank} axes")
