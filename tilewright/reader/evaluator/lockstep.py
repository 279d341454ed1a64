"""Evaluate many cores at once, for as long as they make the same decisions.

The number of the core is a `PerCore`, which holds one integer for each core. Arithmetic on it is
done for all of them. Any other use gives the result for the first core, and the cores for which
that result is wrong leave the group. So the evaluator needs no second way to do anything, and each
core that is still in the group at the end has done exactly what the first one did.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from itertools import compress, repeat
from typing import Any, cast

from tilewright.reader.limits import MAX_LOCKSTEP_VALUES

_Operator = Callable[[Any, Any], Any]


class Lockstep:
    """The cores that have made the same decisions so far. The first core never leaves the group."""

    def __init__(self, cores: Sequence[int]) -> None:
        self.cores = tuple(cores)
        self._values_made = 0

    @property
    def core_number(self) -> int:
        return self.number(list(self.cores))

    def number(self, values: list[int]) -> int:
        """Make a number from one value for each core.

        It is a plain integer if they are all equal.
        """
        is_shared = values.count(values[0]) == len(values)
        self._values_made += 0 if is_shared else len(values)
        if self._values_made > MAX_LOCKSTEP_VALUES:
            self.cores, is_shared = self.cores[:1], True
        return values[0] if is_shared else cast(int, PerCore(self, values))

    def agree_on(self, outcomes: list[Any]) -> Any:
        """Return the first core's outcome. Cores with another outcome leave the group."""
        first = outcomes[0]
        if outcomes.count(first) < len(outcomes):
            self.cores = tuple(compress(self.cores, map(operator.eq, outcomes, repeat(first))))
        return first


def is_per_core(number: object) -> bool:
    return type(number) is PerCore


def comparable(number: Any) -> object:
    """Convert a number for use as the key of a dict.

    Hashing a `PerCore` itself would split its group.
    """
    return (number.group.cores, *number.values) if type(number) is PerCore else number


def _method(act: _Operator, result: Callable[[Lockstep, list[Any]], Any]) -> _Operator:
    def method(self: PerCore, other: Any) -> Any:
        if isinstance(other, int):
            return result(self.group, list(map(act, self.values, repeat(other))))
        if type(other) is not PerCore:
            return act(int(self), other) if type(other) is float else NotImplemented
        if other.group is self.group:
            return result(self.group, list(map(act, self.values, other.values)))
        # One of the two is from an earlier run, whose group has only its first core left.
        return act(int(self), other) if len(self.values) == 1 else act(self, int(other))

    return method


def _for_each_core(act: _Operator) -> _Operator:
    return _method(act, Lockstep.number)


def _deciding(compare: _Operator) -> _Operator:
    return _method(compare, Lockstep.agree_on)


def _with_one_right_side(act: _Operator) -> _Operator:
    """Make an operator that uses only the first core's right operand.

    The divisor or shift of another core could raise an exception.
    """
    each = _for_each_core(act)
    return lambda self, other: each(self, int(other) if type(other) is PerCore else other)


def _from_the_right(act: _Operator) -> _Operator:
    return lambda self, other: act(other, int(self))


class PerCore:
    """An integer that differs between the cores of a group. Code treats it as an `int`.

    It is not a subclass of `int`, so that Python cannot read one value without calling
    `__index__`.
    """

    __slots__ = ("_cores", "_values", "group")

    def __init__(self, group: Lockstep, values: list[int]) -> None:
        self.group, self._cores, self._values = group, group.cores, values

    @property
    def values(self) -> list[int]:
        """One value for each core that is still in the group."""
        cores = self.group.cores
        if cores is not self._cores:
            self._values = list(compress(self._values, map(set(cores).__contains__, self._cores)))
            self._cores = cores
        return self._values

    def __index__(self) -> int:
        return cast(int, self.group.agree_on(self.values))

    def __bool__(self) -> bool:
        return cast(bool, self.group.agree_on(list(map(bool, self.values))))

    def __hash__(self) -> int:
        return hash(int(self))

    def __repr__(self) -> str:
        return repr(int(self))

    def __format__(self, spec: str) -> str:
        return format(int(self), spec)

    def __getattr__(self, name: str) -> Any:
        """Methods of `int`, such as `bit_length`."""
        getattr(int, name)
        return getattr(int(self), name)

    def __abs__(self) -> int:
        return self.group.number(list(map(abs, self.values)))

    def __neg__(self) -> int:
        return cast(int, 0 - self)

    def __invert__(self) -> int:
        return cast(int, -1 - self)

    __add__ = __radd__ = _for_each_core(operator.add)
    __mul__ = __rmul__ = _for_each_core(operator.mul)
    __and__ = __rand__ = _for_each_core(operator.and_)
    __or__ = __ror__ = _for_each_core(operator.or_)
    __xor__ = __rxor__ = _for_each_core(operator.xor)
    __sub__ = _for_each_core(operator.sub)
    __rsub__ = _for_each_core(lambda own, other: other - own)
    __floordiv__ = _with_one_right_side(operator.floordiv)
    __mod__ = _with_one_right_side(operator.mod)
    __lshift__ = _with_one_right_side(operator.lshift)
    __rshift__ = _with_one_right_side(operator.rshift)
    __rfloordiv__ = _from_the_right(operator.floordiv)
    __rmod__ = _from_the_right(operator.mod)
    __rlshift__ = _from_the_right(operator.lshift)
    __rrshift__ = _from_the_right(operator.rshift)
    __rtruediv__ = _from_the_right(operator.truediv)
    __eq__ = _deciding(operator.eq)
    __ne__ = _deciding(operator.ne)
    __lt__ = _deciding(operator.lt)
    __le__ = _deciding(operator.le)
    __gt__ = _deciding(operator.gt)
    __ge__ = _deciding(operator.ge)

    def __divmod__(self, other: Any) -> tuple[int, int]:
        return self // other, self % other

    def __truediv__(self, other: Any) -> Any:
        return int(self) / other
