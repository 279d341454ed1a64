"""sin and cos from multiplications and additions. The vector unit has no instruction for them.

The angle is n * pi + r, where r is at most pi / 2 in size, and n is a whole number for sin and a
whole number plus 0.5 for cos. The result is then sin(r) or its negative.
"""

from __future__ import annotations

import math
from typing import Protocol

_TERMS = 6
"""The terms of the Taylor series. The first term that is left out is below 6e-8."""
_PI_PARTS = (201 / 2**6, 253 / 2**18, 170 / 2**26)
"""Each has 8 bits, so its product with n is exact in float32 for angles up to 100,000."""


class Emit(Protocol):
    """Adds one instruction on values of one form, and gives its result."""

    def __call__(self, op: str, *sources: int, scalar: float | None = None) -> int: ...


def sine(emit: Emit, angle: int, *, is_cosine: bool) -> int:
    turns = emit("muls", angle, scalar=1 / math.pi)
    whole = emit("floor" if is_cosine else "round", turns)
    count = emit("adds", whole, scalar=0.5) if is_cosine else whole
    rest = angle
    for part in (*_PI_PARTS, math.pi - sum(_PI_PARTS)):
        rest = emit("sub", rest, emit("muls", count, scalar=part))
    # This is -0.25 where `whole` is even, and 0.25 where it is odd.
    pairs = emit("muls", whole, scalar=0.5)
    parity = emit("adds", emit("sub", pairs, emit("floor", pairs)), scalar=-0.25)
    signed, square = emit("mul", rest, parity), emit("mul", rest, rest)
    factor = 4 if is_cosine else -4
    last, *others = (factor * (-1) ** n / math.factorial(2 * n + 1) for n in range(_TERMS)[::-1])
    series = emit("adds", emit("muls", square, scalar=last), scalar=others[0])
    for coefficient in others[1:]:
        series = emit("adds", emit("mul", series, square), scalar=coefficient)
    return emit("mul", series, signed)
