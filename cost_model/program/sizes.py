"""The sizes in a program: numbers, arrays of candidates, and expressions over bounded symbols.

Arithmetic on numbers and arrays is done at once. Arithmetic on a symbol only records the
operation, so an address that is never used costs almost nothing.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from numpy import generic, ndarray

from cost_model.numeric import Deferred, Int, ceil_div, maximum, minimum, round_up


class Expr(Deferred):
    """An operation on sizes. Two expressions are equal when they are written the same way."""

    __array_ufunc__ = None  # An array on the left leaves the operation to this class.

    _key: tuple[object, ...] | None = None
    _hash = 0
    _symbols: frozenset[Symbol] | None = None
    _at_start: tuple[Any] | None = None
    when_full: Int | None = None
    simplest: Any = None
    """The simplest form, which `bounds.py` caches here."""

    def __init__(self, op: str, *args: Size) -> None:
        self.op, self.args = op, args

    def recorded(self, op: str, first: Size, second: Size) -> Size:
        if op in ("divide_up", "align_up") and _is(second, 1):
            return first
        return 1 if op == "divide_up" and first is second else Expr(op, first, second)

    def __add__(self, other: Size) -> Size:
        return self if _is(other, 0) else Expr("add", self, other)

    def __radd__(self, other: Size) -> Size:
        return self if _is(other, 0) else Expr("add", other, self)

    def __sub__(self, other: Size) -> Size:
        return self if _is(other, 0) else Expr("sub", self, other)

    def __rsub__(self, other: Size) -> Size:
        return Expr("sub", other, self)

    def __mul__(self, other: Size) -> Size:
        if type(other) is int and other in (0, 1):
            return self if other else 0
        return Expr("mul", self, other)

    __rmul__ = __mul__

    def __floordiv__(self, other: Size) -> Size:
        """Divide as in C++. That agrees with Python, because nothing negative is ever divided."""
        return self if _is(other, 1) else Expr("div", self, other)

    def __rfloordiv__(self, other: Size) -> Size:
        return Expr("div", other, self)

    def __mod__(self, other: Size) -> Size:
        return Expr("mod", self, other)

    def __rmod__(self, other: Size) -> Size:
        return Expr("mod", other, self)

    def __hash__(self) -> int:
        if self._key is None:
            self._key = (self.op, *[(id(a),) if type(a) is ndarray else a for a in self.args])
            self._hash = hash(self._key)
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and hash(self) == hash(other) and self._key == other._key

    def __bool__(self) -> bool:
        raise TypeError("the value of this size is known only when the kernel runs")


Size: TypeAlias = "Int | Expr"


class Symbol(Expr):
    """A value that is known only when the kernel runs. A `Loop` or a `Let` gives it."""

    def __init__(self, name: str, *args: Size) -> None:
        self.op, self.args, self.name = f"{type(self).__name__} {name}", args, name


class Variable(Symbol):
    """A symbol with bounds on its values, and a number that divides all of them."""

    def __init__(self, name: str, least: int, most: Int, multiple: int = 1) -> None:
        super().__init__(name, least, most, multiple)
        self.least, self.most, self.multiple = least, most, multiple


class Given(Variable):
    """A value that the host gives when it launches the kernel, such as a field of TilingData."""


class Piece(Symbol):
    """The length of one piece, when `total` is cut into pieces of `step` and a shorter tail."""

    def __init__(self, name: str, start_name: str, total: Size, step: Int) -> None:
        super().__init__(name, total, step)
        self.total, self.step, self._start_name = total, step, start_name

    @property
    def start(self) -> Start:
        return Start(self._start_name, self)


class Start(Symbol):
    """Where a piece starts."""

    def __init__(self, name: str, piece: Piece) -> None:
        super().__init__(name, piece)
        self.piece = piece


class NamedSize(Expr):
    """A value with a name for the reader of the code. It is declared only if it is used."""

    def __init__(self, name: str, value: Size) -> None:
        super().__init__(f"Named {name}", value)
        self.name, self.value = name, value


class Table(Expr):
    """A constant array in the kernel, for `entry` and `last_at_most`."""

    def __init__(self, name: str, values: Sequence[int]) -> None:
        super().__init__(f"Table {name}", *values)
        self.name, self.values = name, tuple(values)


def smaller(first: Size, second: Size) -> Size:
    if isinstance(first, Expr) or isinstance(second, Expr):
        return Expr("min", first, second)
    return minimum(first, second)


def larger(first: Size, second: Size) -> Size:
    if isinstance(first, Expr) or isinstance(second, Expr):
        return Expr("max", first, second)
    return maximum(first, second)


def divide_up(value: Size, divisor: Size) -> Size:
    if _is(divisor, 1):
        return value
    if isinstance(value, Expr) or isinstance(divisor, Expr):
        return Expr("divide_up", value, divisor)
    return ceil_div(value, divisor)


def within(value: Size, least: Int, most: Int) -> Size:
    """The same value, where the caller knows tighter bounds than its parts imply."""
    return Expr("within", value, least, most) if isinstance(value, Expr) else value


def named(name: str, value: Size) -> Size:
    return (
        NamedSize(name, value) if isinstance(value, Expr) and not hasattr(value, "name") else value
    )


def entry(table: Table, index: Size) -> Size:
    return Expr("entry", table, index)


def last_at_most(table: Table, value: Size) -> Size:
    """The index of the last entry of a rising table that is at most `value`."""
    return Expr("last_at_most", table, value)


def dot(indices: Sequence[Size], strides: Sequence[Size]) -> Size:
    total: Size = 0
    for index, stride in zip(indices, strides, strict=True):
        if not _is(index, 0):
            total = total + index * stride
    return total


def symbols_in(size: Size) -> frozenset[Symbol]:
    """The symbols that a size depends on directly."""
    if not isinstance(size, Expr):
        return _NONE
    if isinstance(size, Symbol):
        # Caching this set would make a reference cycle, which delays freeing its arrays.
        return frozenset([size])
    if size._symbols is None:
        size._symbols = _NONE.union(*[symbols_in(a) for a in size.args if isinstance(a, Expr)])
    return size._symbols


def at_start(size: Size) -> int | None:
    """The value in the first iteration of each loop. None if it is known only at run time."""
    if not isinstance(size, Expr):
        return int(size) if isinstance(size, _NUMPY) else size
    if size._at_start is None:
        is_known = all(isinstance(symbol, Start) for symbol in symbols_in(size))
        size._at_start = (at_start(value_of(size, {})) if is_known else None,)
    value: int | None = size._at_start[0]
    return value


def value_of(size: Size, values: Mapping[Symbol, Int]) -> Int:
    """Evaluate a size.

    A piece without a value is the first piece, which is full. A `Given` must have a value.
    """
    if not isinstance(size, Expr):
        return size
    if isinstance(size, Symbol):
        if size in values or type(size) is Given:
            return values[size]
        if isinstance(size, Piece):
            return minimum(value_of(size.total, values), value_of(size.step, values))
        return size.least if isinstance(size, Variable) else 0
    if isinstance(size, NamedSize):
        return value_of(size.value, values)
    args = [arg.values if type(arg) is Table else value_of(arg, values) for arg in size.args]
    return OPERATIONS[size.op](*args)


def _is(size: Size, number: int) -> bool:
    return type(size) is int and size == number


_NUMPY = (generic, ndarray)
_NONE: frozenset[Symbol] = frozenset()

OPERATIONS: dict[str, Callable[..., Int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.floordiv,
    "mod": operator.mod,
    "min": minimum,
    "max": maximum,
    "divide_up": ceil_div,
    "align_up": round_up,
    "within": lambda value, _least, _most: value,
    "entry": operator.getitem,
    "last_at_most": lambda table, value: sum(each <= value for each in table) - 1,
}
