"""Integer expressions of the generated kernel, with what is known of them when it is generated.

Knowing the bounds and the alignment lets a kernel leave out the tail, the loop or the unaligned
call that its shape can never need.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple


class _Atom(NamedTuple):
    code: str
    least: int
    most: int
    grain: int
    """Every value is a multiple of this."""


@dataclass(frozen=True)
class Expr:
    """A constant plus whole multiples of named or opaque values."""

    constant: int = 0
    terms: tuple[tuple[_Atom, int], ...] = ()

    @property
    def least(self) -> int:
        return self.constant + sum(min(a.least * n, a.most * n) for a, n in self.terms)

    @property
    def most(self) -> int:
        return self.constant + sum(max(a.least * n, a.most * n) for a, n in self.terms)

    @property
    def is_fixed(self) -> bool:
        return self.least == self.most

    @property
    def grain(self) -> int:
        if self.is_fixed:
            return self.most
        return math.gcd(self.constant, *(atom.grain * times for atom, times in self.terms))

    def is_multiple_of(self, step: int) -> bool:
        return self.grain % step == 0

    def equals(self, other: Value) -> bool:
        difference = self - other
        return difference.least == difference.most == 0

    def __add__(self, other: Value) -> Expr:
        other = of(other)
        terms = dict(self.terms)
        for atom, times in other.terms:
            terms[atom] = terms.get(atom, 0) + times
        return Expr(self.constant + other.constant, tuple(t for t in terms.items() if t[1]))

    __radd__ = __add__

    def __sub__(self, other: Value) -> Expr:
        return self + of(other) * -1

    def __mul__(self, other: Value) -> Expr:
        other = of(other)
        if other.is_fixed:
            scale = other.most
            terms = tuple((atom, times * scale) for atom, times in self.terms if scale)
            return Expr(self.constant * scale, terms)
        if self.is_fixed:
            return other * self
        code = f"{self.as_factor()} * {other.as_factor()}"
        return named(
            code, self.least * other.least, self.most * other.most, self.grain * other.grain
        )

    def __floordiv__(self, divisor: Value) -> Expr:
        """As in C++, which agrees with Python because nothing negative is ever divided."""
        divisor = of(divisor)
        by = divisor.most
        if divisor.is_fixed and not any(
            n % by for n in (self.constant, *dict(self.terms).values())
        ):
            return Expr(self.constant // by, tuple((atom, n // by) for atom, n in self.terms))
        grain = self.grain // by if divisor.is_fixed and self.is_multiple_of(by) else 1
        code = f"{self.as_factor()} / {divisor._divisor()}"
        return _opaque(code, max(self.least, 0) // by, self.most // divisor.least, grain)

    def __mod__(self, divisor: Value) -> Expr:
        divisor = of(divisor)
        if self.least >= 0 and self.most < divisor.least:
            return self
        if divisor.is_fixed and (self.is_fixed or self.is_multiple_of(divisor.most)):
            return Expr(self.most % divisor.most if self.is_fixed else 0)
        grain = math.gcd(self.grain, divisor.grain)
        return _opaque(f"{self.as_factor()} % {divisor._divisor()}", 0, divisor.most - grain, grain)

    def within(self, least: int, most: int) -> Expr:
        """The same value, where the caller knows tighter bounds than its parts imply."""
        return _opaque(self.as_factor(), max(least, self.least), min(most, self.most), self.grain)

    def as_field(self, c_type: str) -> str:
        """For a braced initialiser, where only a constant may narrow without a cast."""
        return str(self) if self.is_fixed else f"static_cast<{c_type}>({self})"

    def __str__(self) -> str:
        if self._is_single():
            return self.terms[0][0].code if self.terms[0][1] == 1 else _product(*self.terms[0])
        if self.is_fixed:
            return str(self.most)
        # Named constants keep their names, unless there is a plain number to fold them into.
        shown = tuple((a, n) for a, n in self.terms if a.least != a.most or not self.constant)
        constant = self.least - Expr(0, shown).least
        parts = [(times < 0, _product(atom, abs(times))) for atom, times in shown]
        parts += [(constant < 0, str(abs(constant)))] if constant else []
        parts.sort(key=lambda part: part[0])
        text = " ".join(f"{'-' if negative else '+'} {code}" for negative, code in parts)
        return text.removeprefix("+ ")

    def _is_single(self) -> bool:
        return len(self.terms) == 1 and self.constant == 0 and self.terms[0][1] > 0

    def as_factor(self) -> str:
        return str(self) if self._is_single() or self.is_fixed else f"({self})"

    def _divisor(self) -> str:
        return str(self) if str(self).isidentifier() or str(self).isdigit() else f"({self})"


Value = Expr | int


def of(value: Value) -> Expr:
    return value if isinstance(value, Expr) else Expr(int(value))


def named(code: str, least: int, most: int, grain: int = 1) -> Expr:
    """A variable or a constant. Those that are always 0 or 1 need no name."""
    if least == most and most in (0, 1):
        return Expr(most)
    return Expr(0, ((_Atom(code, least, most, most if least == most else grain), 1),))


def smaller(first: Value, second: Value) -> Expr:
    a, b = of(first), of(second)
    if a.most <= b.least or b.most <= a.least:
        return a if a.most <= b.least else b
    least, most = min(a.least, b.least), min(a.most, b.most)
    return named(f"Smaller({a}, {b})", least, most, math.gcd(a.grain, b.grain))


def larger(first: Value, second: Value) -> Expr:
    a, b = of(first), of(second)
    if a.least >= b.most or b.least >= a.most:
        return a if a.least >= b.most else b
    least, most = max(a.least, b.least), max(a.most, b.most)
    return named(f"Larger({a}, {b})", least, most, math.gcd(a.grain, b.grain))


def divide_up(value: Expr, divisor: int) -> Expr:
    if value.is_multiple_of(divisor):
        return value // divisor
    least, most = (-(-bound // divisor) for bound in (value.least, value.most))
    return _opaque(f"DivideUp({value}, {divisor})", least, most)


def round_up(value: Expr, step: int) -> Expr:
    return value if value.is_multiple_of(step) else divide_up(value, step) * step


def _opaque(code: str, least: int, most: int, grain: int = 1) -> Expr:
    return Expr(most) if least == most else named(code, least, most, grain)


def _product(atom: _Atom, times: int) -> str:
    return atom.code if times == 1 else f"{atom.code} * {times}"
