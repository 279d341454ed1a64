"""What is known of a size before the kernel runs, and the simplest way to write it.

Only `full` takes a batch. The other functions are for one candidate. The bounds let a
kernel leave out the tail, the loop or the unaligned call that its shape can never need.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from cost_model.numeric import Int, ceil_div, round_up
from cost_model.program.sizes import Expr, NamedSize, Piece, Size, Start, Table, Variable, value_of


class Bounds(NamedTuple):
    least: int
    most: int
    multiple: int
    """Every value is a multiple of this."""

    @property
    def is_fixed(self) -> bool:
        return self.least == self.most

    def is_multiple_of(self, step: int) -> bool:
        return self.multiple % step == 0


def bounds_of(size: Size) -> Bounds:
    return _sum_of(size).bounds


def full(size: Size) -> Int:
    """The value for a full tile. Choices that hold for the whole kernel are made on it.

    Where that depends on what the host gives, it is the greatest value.
    """
    if not isinstance(size, Expr):
        return size
    if size.when_full is None:
        try:
            size.when_full = value_of(size, {})
        except KeyError:
            size.when_full = bounds_of(size).most
    return size.when_full


def simplified(size: Size) -> Size:
    return _sum_of(size).written()


class _Sum(NamedTuple):
    """A constant, plus whole multiples of terms that cannot be simplified further."""

    constant: int
    terms: dict[tuple[Expr, Bounds], int]

    @property
    def bounds(self) -> Bounds:
        least = most = multiple = self.constant
        for (_, term), times in self.terms.items():
            ends = (term.least * times, term.most * times)
            least, most = least + min(ends), most + max(ends)
            multiple = math.gcd(multiple, term.multiple * times)
        return Bounds(least, most, abs(most if least == most else multiple))

    def plus(self, other: _Sum, times: int = 1) -> _Sum:
        terms = dict(self.terms)
        for term, count in other.terms.items():
            terms[term] = terms.get(term, 0) + count * times
        kept = {term: count for term, count in terms.items() if count}
        return _Sum(self.constant + other.constant * times, kept)

    def written(self) -> Size:
        """The sum as a size.

        A fixed value becomes a number, unless it is a constant with a name.
        """
        bounds = self.bounds
        if bounds.is_fixed and (self.constant or list(self.terms.values()) != [1]):
            return bounds.most
        parts: list[tuple[Size, int]] = [(term, count) for (term, _), count in self.terms.items()]
        parts += [(1, self.constant)] if self.constant else []
        total: Size = 0
        for part, count in sorted(parts, key=lambda each: each[1] < 0):
            total = total + part * count if count > 0 else total - part * -count
        return total


_ZERO = _Sum(0, {})


def _number(value: int) -> _Sum:
    return _Sum(value, {})


def _term(expr: Expr, least: int, most: int, multiple: int = 1) -> _Sum:
    if least == most:
        return _number(most)
    return _Sum(0, {(expr, Bounds(least, most, multiple)): 1})


def _sum_of(size: Size) -> _Sum:
    if not isinstance(size, Expr):
        return _number(int(size))
    if size.simplest is None:
        size.simplest = _work_out(size)
    found: _Sum = size.simplest
    return found


def _work_out(size: Expr) -> _Sum:
    match size:
        case Variable():
            return _term(size, size.least, int(size.most), size.multiple)
        case Piece():
            return _piece(size)
        case Start(piece=piece) if isinstance(piece.step, Expr):
            most = 0 if piece.step is piece.total else bounds_of(piece.total).most - 1
            return _term(size, 0, most, bounds_of(piece.step).multiple)
        case Start(piece=piece):
            step = int(piece.step)
            return _term(size, 0, max(bounds_of(piece.total).most - 1, 0) // step * step, step)
        case NamedSize():
            return _named(size)
        case Table(values=values):
            return _Sum(0, {(size, Bounds(min(values), max(values), 1)): 1})
        case Expr(op="entry", args=(Table(values=values) as table, index)):
            written = Expr(size.op, table, simplified(index))
            return _term(written, min(values), max(values), math.gcd(*values))
        case Expr(op="last_at_most", args=(Table(values=values) as table, value)):
            return _term(Expr(size.op, table, simplified(value)), 0, len(values) - 1)
        case Expr(op="within", args=(value, least, most)):
            return _within(_sum_of(value), bounds_of(least).least, bounds_of(most).most)
    first, second = map(_sum_of, size.args)
    if size.op in ("add", "sub"):
        return first.plus(second, 1 if size.op == "add" else -1)
    return _RULES[size.op](first, second)


def _piece(piece: Piece) -> _Sum:
    if isinstance(piece.step, Expr):
        return _sum_of(piece.total) if piece.step is piece.total else _piece_of_any_length(piece)
    total, step = bounds_of(piece.total), int(piece.step)
    if total.most <= step:
        return _within(_sum_of(piece.total), 1, step)
    multiple = math.gcd(step, total.multiple)
    least = (total.most - 1) % step + 1 if total.is_fixed else multiple
    return _term(piece, least, step, multiple)


def _piece_of_any_length(piece: Piece) -> _Sum:
    total, step = bounds_of(piece.total), bounds_of(piece.step)
    multiple = math.gcd(step.multiple, total.multiple)
    return _term(piece, multiple, min(step.most, total.most), multiple)


def _named(size: NamedSize) -> _Sum:
    """A constant keeps its name, unless it is 0 or 1. Another name for a symbol is dropped."""
    value = _sum_of(size.value)
    written, bounds = value.written(), value.bounds
    if not isinstance(size.value, Expr) and bounds.most > 1:
        return _Sum(0, {(size, bounds): 1})
    if hasattr(written, "name"):
        return value
    return _term(NamedSize(size.name, written), *bounds)


def _within(value: _Sum, least: int, most: int) -> _Sum:
    known = value.bounds
    if least <= known.least and known.most <= most:
        return value
    least, most = max(least, known.least), min(most, known.most)
    return _term(Expr("within", value.written(), least, most), least, most, known.multiple)


def _operation(op: str, a: _Sum, b: _Sum, least: int, most: int, multiple: int = 1) -> _Sum:
    return _term(Expr(op, a.written(), b.written()), least, most, multiple)


def _product(a: _Sum, b: _Sum) -> _Sum:
    if not (a.terms and b.terms):
        return _ZERO.plus(a, b.constant) if a.terms else _ZERO.plus(b, a.constant)
    x, y = a.bounds, b.bounds
    ends = [one * other for one in x[:2] for other in y[:2]]
    return _operation("mul", a, b, min(ends), max(ends), x.multiple * y.multiple)


def _quotient(a: _Sum, b: _Sum) -> _Sum:
    x, y = a.bounds, b.bounds
    by = y.most
    if y.is_fixed and not any(count % by for count in (a.constant, *a.terms.values())):
        return _Sum(a.constant // by, {term: count // by for term, count in a.terms.items()})
    multiple = x.multiple // by if y.is_fixed and x.is_multiple_of(by) else 1
    return _operation("div", a, b, max(x.least, 0) // by, x.most // max(y.least, 1), multiple)


def _quotient_up(a: _Sum, b: _Sum) -> _Sum:
    x, y = a.bounds, b.bounds
    if y.is_fixed and x.is_multiple_of(y.most):
        return _quotient(a, b)
    return _operation("divide_up", a, b, ceil_div(x.least, y.most), ceil_div(x.most, y.least))


def _aligned_up(a: _Sum, b: _Sum) -> _Sum:
    x, y = a.bounds, b.bounds
    if not y.is_fixed:
        return _operation("align_up", a, b, x.least, x.most + y.most - 1, y.multiple)
    if x.is_multiple_of(y.most):
        return a
    return _operation("align_up", a, b, round_up(x.least, y.most), round_up(x.most, y.most), y.most)


def _remainder(a: _Sum, b: _Sum) -> _Sum:
    x, y = a.bounds, b.bounds
    if x.least >= 0 and x.most < y.least:
        return a
    if y.is_fixed and (x.is_fixed or x.is_multiple_of(y.most)):
        return _number(x.most % y.most if x.is_fixed else 0)
    multiple = math.gcd(x.multiple, y.multiple)
    return _operation("mod", a, b, 0, y.most - multiple, multiple)


def _smaller(a: _Sum, b: _Sum) -> _Sum:
    x, y = a.bounds, b.bounds
    if x.most <= y.least or y.most <= x.least:
        return a if x.most <= y.least else b
    multiple = math.gcd(x.multiple, y.multiple)
    return _operation("min", a, b, min(x.least, y.least), min(x.most, y.most), multiple)


def _larger(a: _Sum, b: _Sum) -> _Sum:
    x, y = a.bounds, b.bounds
    if x.least >= y.most or y.least >= x.most:
        return a if x.least >= y.most else b
    multiple = math.gcd(x.multiple, y.multiple)
    return _operation("max", a, b, max(x.least, y.least), max(x.most, y.most), multiple)


_RULES = {
    "mul": _product,
    "div": _quotient,
    "divide_up": _quotient_up,
    "align_up": _aligned_up,
    "mod": _remainder,
    "min": _smaller,
    "max": _larger,
}
