"""Arithmetic that takes one number or an array of them.

The model is written once for both: an estimate passes plain numbers, and a search passes arrays
with one entry per candidate. Plain numbers bypass numpy, which is slow on them.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy import ndarray

Num: TypeAlias = Any
"""A number, or an array with one entry per candidate."""


def ceil_div(value: Num, divisor: Num) -> Num:
    return -(-value // divisor)


def round_up(value: Num, step: Num) -> Num:
    if type(step) is int and step & (step - 1) == 0 and _is_whole(value):
        return (value + (step - 1)) & -step  # Masking spares an array the slow division.
    return ceil_div(value, step) * step


def _is_whole(value: Num) -> bool:
    return type(value) is int or (type(value) is ndarray and value.dtype.kind == "i")


def maximum(first: Num, *others: Num) -> Num:
    for other in others:
        if type(first) is ndarray or type(other) is ndarray:
            first = np.maximum(first, other)
        elif other > first:
            first = other
    return first


def minimum(first: Num, *others: Num) -> Num:
    for other in others:
        if type(first) is ndarray or type(other) is ndarray:
            first = np.minimum(first, other)
        elif other < first:
            first = other
    return first


def pick(condition: Num, if_true: Num, if_false: Num) -> Num:
    if type(condition) is ndarray:
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def either(first: Num, second: Num) -> Num:
    """Logical or, which stays a plain truth value if `second` settles it."""
    return True if second is True else first | second


def always(condition: Num) -> bool:
    return bool(condition.all() if type(condition) is ndarray else condition)


def never(condition: Num) -> bool:
    return not (condition.any() if type(condition) is ndarray else condition)


def is_zero(value: Num) -> bool:
    """A plain zero, which spares the work on a whole array."""
    return type(value) is not ndarray and value == 0


def scaled(value: Num, factor: Num) -> Num:
    if is_zero(value):
        return 0.0
    return value if isinstance(factor, float) and factor == 1 else value * factor


def smooth_max(first: Num, second: Num, sharpness: Num) -> Num:
    """The larger of two times, plus a little when they are close and so get in each other's way."""
    if is_zero(second):
        return first
    larger = maximum(first, second) + 1e-300
    return larger * (1 + (minimum(first, second) / larger) ** sharpness) ** (1 / sharpness)
