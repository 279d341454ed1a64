"""C's rules for integers: literals, types, promotion, wrapping and division.

The evaluator, `#if` and the optimizer's constants all compute with these.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, Protocol, TypeVar


class Sized(Protocol):
    """An integer type."""

    @property
    def bits(self) -> int | None: ...
    @property
    def signed(self) -> bool: ...


class Width(NamedTuple):
    bits: int
    signed: bool

    @property
    def name(self) -> str:
        return f"{'' if self.signed else 'u'}int{self.bits}_t"


_Type = TypeVar("_Type", bound=Sized)

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
RING: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}
"""The operators whose results are the same whether wrapping happens before or after them."""
BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}

_LITERAL = re.compile(r"(0x[0-9a-f]{1,32}|0b[01]{1,64}|0[0-7]{0,32}|[1-9]\d{0,30})([ulz]{0,3})")


def wrap(number: int, to: Sized) -> int:
    span = 1 << (to.bits or 64)
    if 0 <= number < span >> 1:
        return number
    number &= span - 1
    return number - span if to.signed and number >= span >> 1 else number


def common(left: _Type, right: _Type, int_type: _Type) -> _Type:
    """The type in which an operator computes. Narrower types are promoted to `int_type`."""
    left_bits, right_bits, int_bits = left.bits or 0, right.bits or 0, int_type.bits or 0
    if left_bits < int_bits and right_bits < int_bits:
        return int_type
    return left if left_bits > right_bits or (left_bits == right_bits and right.signed) else right


def quotient_of(dividend: int, divisor: int) -> int:
    """The quotient, rounded toward zero."""
    return abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)


def integer_literal(text: str, int_bits: int = 32) -> tuple[int, Width] | None:
    """Return a literal's value, and the first type that holds it.

    The value may be too large for any type.
    """
    match = _LITERAL.fullmatch(text.lower().replace("'", ""))
    if not match:
        return None
    digits, suffix = match.groups()
    number = int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
    signs = (False,) if "u" in suffix else (True, False) if digits[0] == "0" else (True,)
    sizes = (64,) if "l" in suffix else (int_bits, 64)
    widths = (Width(bits, signed) for bits in sizes for signed in signs)
    return number, next((each for each in widths if wrap(number, each) == number), Width(64, False))


def width_of_words(words: Collection[str]) -> Width:
    """The width of a type such as `unsigned long`."""
    bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
    return Width(bits, "unsigned" not in words)
