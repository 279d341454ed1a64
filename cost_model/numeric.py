"""Arithmetic that takes one number or an array of them.

The model is written once for both: an estimate passes plain numbers, and a search passes arrays
with one entry per candidate. Plain numbers bypass numpy, which is slow on them.

A `Truth` is also an `Int`, and an `Int` is also a `Num`. The overloads say that a result is of
the same kind as the arguments. The type of an array's elements is not checked.

A kernel for ranges of shapes is lowered by the same code, with a `Deferred` in place of an `Int`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias, TypeGuard, cast, overload

import numpy as np
from numpy import ndarray

Truth: TypeAlias = bool | ndarray
"""A truth value, or an array with one for each candidate."""
Int: TypeAlias = int | ndarray
"""A whole number, or an array with one for each candidate."""
Num: TypeAlias = int | float | ndarray
"""A real number, or an array with one for each candidate."""


class Deferred:
    """A whole number that has no value yet. Arithmetic on it is only recorded."""

    def recorded(self, op: str, first: Any, second: Any) -> Any:
        raise NotImplementedError


def _recorded(op: str, first: Any, second: Any) -> Int:
    """One of the two is a `Deferred`."""
    return cast(Int, (first if isinstance(first, Deferred) else second).recorded(op, first, second))


@overload
def ceil_div(value: int, divisor: int) -> int: ...
@overload
def ceil_div(value: ndarray, divisor: Int) -> ndarray: ...
@overload
def ceil_div(value: int, divisor: ndarray) -> ndarray: ...
@overload
def ceil_div(value: Int, divisor: Int) -> Int: ...
@overload
def ceil_div(value: Num, divisor: Num) -> Num: ...
def ceil_div(value: Num, divisor: Num) -> Num:
    if isinstance(value, Deferred) or isinstance(divisor, Deferred):
        return _recorded("divide_up", value, divisor)
    return -(-value // divisor)


@overload
def round_up(value: int, step: int) -> int: ...
@overload
def round_up(value: ndarray, step: Int) -> ndarray: ...
@overload
def round_up(value: Int, step: Int) -> Int: ...
@overload
def round_up(value: Num, step: Num) -> Num: ...
def round_up(value: Num, step: Num) -> Num:
    if type(step) is int and step & (step - 1) == 0 and _is_whole(value):
        # For an array, a mask is faster than a division.
        return value if step == 1 else (value + (step - 1)) & -step
    if isinstance(value, Deferred) or isinstance(step, Deferred):
        return _recorded("align_up", value, step)
    return ceil_div(value, step) * step


def remainder(value: Int, divisor: Int) -> Int:
    """As `%`, but by a mask where the divisor allows it."""
    if type(divisor) is int and divisor & (divisor - 1) == 0 and _is_whole(value):
        return value & (divisor - 1)
    return value % divisor


def _is_whole(value: Num) -> TypeGuard[Int]:
    return type(value) is int or (type(value) is ndarray and value.dtype.kind == "i")


@overload
def maximum(first: Int, *others: Int) -> Int: ...
@overload
def maximum(first: Num, *others: Num) -> Num: ...
def maximum(first: Num, *others: Num) -> Num:
    for other in others:
        if type(first) is ndarray or type(other) is ndarray:
            first = np.maximum(first, other)
        elif isinstance(first, Deferred) or isinstance(other, Deferred):
            first = _recorded("max", first, other)
        elif other > first:
            first = other
    return first


@overload
def minimum(first: Int, *others: Int) -> Int: ...
@overload
def minimum(first: Num, *others: Num) -> Num: ...
def minimum(first: Num, *others: Num) -> Num:
    for other in others:
        if type(first) is ndarray or type(other) is ndarray:
            first = np.minimum(first, other)
        elif isinstance(first, Deferred) or isinstance(other, Deferred):
            first = _recorded("min", first, other)
        elif other < first:
            first = other
    return first


@overload
def pick(condition: Truth, if_true: Truth, if_false: Truth) -> Truth: ...
@overload
def pick(condition: Truth, if_true: Int, if_false: Int) -> Int: ...
@overload
def pick(condition: Truth, if_true: Num, if_false: Num) -> Num: ...
def pick(condition: Truth, if_true: Num, if_false: Num) -> Num:
    """Where all candidates choose the same side, that side is the result, even if it is plain."""
    if type(condition) is not ndarray:
        return if_true if condition else if_false
    chosen = np.count_nonzero(condition)
    if 0 < chosen < condition.size:
        return np.where(condition, if_true, if_false)
    return if_true if chosen else if_false


def plain_if_same(condition: Truth) -> Truth:
    """A plain truth value if all candidates agree, so that what follows from it needs no array."""
    if type(condition) is not ndarray:
        return condition
    holds = np.count_nonzero(condition)
    return condition if 0 < holds < condition.size else bool(holds)


def either(first: Truth, second: Truth) -> Truth:
    """Logical or. The result is a plain truth value if `second` decides it."""
    return True if second is True else first | second


def plain(value: Num) -> float:
    """The number of a single candidate. Unlike `float`, it keeps a whole number exact."""
    return value.item() if isinstance(value, ndarray) else value


def always(condition: Truth) -> bool:
    if type(condition) is ndarray:
        return bool(np.count_nonzero(condition) == condition.size)  # Faster than `all`.
    return bool(condition)


def never(condition: Num) -> bool:
    return not (np.count_nonzero(condition) if type(condition) is ndarray else condition)


def is_zero(value: Num) -> bool:
    """Whether it is a plain zero, so that the work on a whole array can be skipped."""
    return type(value) is not ndarray and value == 0


def scaled(value: Num, factor: Num) -> Num:
    """The product, with no work on an array for a value of 0 or a factor of 1."""
    if type(value) is not ndarray and value == 0:
        return 0.0
    return value if type(factor) is not ndarray and factor == 1 else value * factor


@overload
def plus(first: Int, second: Int) -> Int: ...
@overload
def plus(first: Num, second: Num) -> Num: ...
def plus(first: Num, second: Num) -> Num:
    """The sum, with no work on an array for a plain zero."""
    if type(first) is not ndarray and first == 0:
        return second
    return first if type(second) is not ndarray and second == 0 else first + second


@overload
def product(factors: Iterable[Int]) -> Int: ...
@overload
def product(factors: Iterable[Num]) -> Num: ...
def product(factors: Iterable[Num]) -> Num:
    """As `math.prod`, with no work on an array for a plain 1."""
    result: Num = 1
    for factor in factors:
        if type(result) is int and result == 1:
            result = factor
        elif type(factor) is not int or factor != 1:
            result = result * factor
    return result


def key_of(values: Iterable[Any]) -> tuple[Any, ...]:
    """Equal for equal numbers and the very same arrays. It is valid while those arrays exist."""
    keys: list[Any] = []
    for each in values:
        if type(each) is ndarray:
            keys.append((id(each),))
        else:
            keys.append(key_of(each) if isinstance(each, tuple) else each)
    return tuple(keys)


def smooth_max(first: Num, second: Num, sharpness: Num) -> Num:
    """Return the larger of two times, plus a little if they are close, because the two activities
    then delay each other.
    """
    if is_zero(second):
        return first
    larger = maximum(first, second) + 1e-300
    return larger * (1 + (minimum(first, second) / larger) ** sharpness) ** (1 / sharpness)
