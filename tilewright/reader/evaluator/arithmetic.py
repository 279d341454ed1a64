"""C's operators: widths, promotions, wrapping and truncating division, over unknowns too."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import product

from tilewright.reader.evaluator.objects import (
    BOOL,
    FALSE,
    FROM_DATA,
    INT,
    LONG,
    TRUE,
    UNKNOWN,
    Int,
    Line,
    Object,
    Pointer,
    Symbol,
    Type,
    Unknown,
    Value,
    View,
    same,
    unknown_because,
    unknown_from,
)
from tilewright.reader.front.integers import BITWISE, COMPARISONS, RING, common, quotient_of, wrap

_LARGEST_STEP = 512
"""For an unknown value, we track its remainder by powers of two up to this one."""
_MOST_PAIRS = 64
"""Two local addresses are compared only if their queues have at most so many pairs of buffers."""


def integer(exact: int, to: Type, in_bytes: bool = False) -> Int:
    value = wrap(exact, to)
    return Int(
        value,
        to,
        None if value is exact or value == exact or abs(exact) >> 100 else exact,
        in_bytes,
    )


def to_number(value: Value, to: Type) -> Value:
    """Convert to an integer or floating type."""
    if isinstance(value, Int):
        if value.type is to:
            return value
        if to is BOOL:
            return TRUE if value.value else FALSE
        if to.kind == "float":
            return float(value.value)
        held, intended = wrap(value.value, to), value.intended
        if held == intended:
            return Int(held, to, None, value.in_bytes, value.scale)
        return Int(held, to, intended, value.in_bytes, value.scale, value.cut)
    if isinstance(value, float):
        if to.kind == "float":
            return value
        return (
            integer(bool(value) if to is BOOL else int(value), to)
            if math.isfinite(value)
            else UNKNOWN
        )
    if isinstance(value, Unknown):
        narrow = to.kind != "int" or (to.bits or 0) < 16
        if value.line and not narrow and any(wrap(end, to) != end for end in value.line[1:]):
            return replace(value, line=None)
        return Unknown(value.causes) if narrow or value.path else value
    if isinstance(value, View) and value.is_raw and to.bits == 64:
        return value._replace(element=_ADDRESS)
    return value if isinstance(value, Symbol) else UNKNOWN


_ADDRESS = Type("address", "int", 8)


def truth(value: Value) -> bool | Unknown:
    if isinstance(value, Int):
        return bool(value.value)
    if isinstance(value, Unknown):
        return (
            True if value.line and 0 < min(value.line[1:]) <= max(value.line[1:]) < 2**31 else value
        )
    if isinstance(value, float):
        return bool(value)
    if isinstance(value, View) and value.region.is_null is not None:
        return not value.region.is_null
    return True if isinstance(value, Pointer) else UNKNOWN


def binary(symbol: str, left: Value, right: Value) -> Value:
    if isinstance(left, Int) and isinstance(right, Int):
        return _integers(symbol, left, right)
    if isinstance(left, View | Pointer) or isinstance(right, View | Pointer):
        return _addresses(symbol, left, right)
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return _partly_known(symbol, left, right)
    if isinstance(left, Symbol) and isinstance(right, Symbol) and symbol in ("==", "!="):
        return TRUE if COMPARISONS[symbol](left, right) else FALSE
    if isinstance(left, Int | float) and isinstance(right, Int | float):
        a, b = (each.value if isinstance(each, Int) else each for each in (left, right))
        if symbol in COMPARISONS:
            return TRUE if COMPARISONS[symbol](a, b) else FALSE
        if symbol in RING:
            return RING[symbol](a, b)
        if symbol == "/" and b:
            return a / b
    return UNKNOWN


def _integers(symbol: str, left: Int, right: Int) -> Value:
    to = common(left.type, left.type if symbol in ("<<", ">>") else right.type, INT)
    sized = left.in_bytes or right.in_bytes
    if act := RING.get(symbol):
        if left.exact is None and right.exact is None:
            return integer(act(left.value, right.value), to, sized)
        value, exact = wrap(act(left.value, right.value), to), act(left.intended, right.intended)
        if value == exact or abs(exact) >> 100:
            return Int(value, to, None, sized)
        return Int(value, to, exact, sized, 0, left.cut or right.cut)
    a, b = left.value, right.value
    if a < 0 or b < 0:
        a, b = wrap(a, to), wrap(b, to)
    if compare := COMPARISONS.get(symbol):
        return TRUE if compare(a, b) else FALSE
    if symbol in ("/", "%") and b:
        quotient = quotient_of(a, b)
        if symbol == "%":
            return Int(a - quotient * b, to, None, sized)
        lost = left.exact // b if left.exact and left.exact > 0 and b > 0 else None
        cut = left.cut if lost not in (None, quotient) else None
        return Int(quotient, to, lost, left.in_bytes and not right.in_bytes, 0, cut)
    if symbol in ("/", "%"):
        return unknown_because("a division by zero")
    if symbol in BITWISE:
        return Int(wrap(BITWISE[symbol](a, b), to), to, None, sized)
    if symbol in ("<<", ">>") and 0 <= b < 64:
        if left.cut and a >= 0:
            return _integers("*" if symbol == "<<" else "/", left, Int(1 << b, to))
        return integer(a << b if symbol == "<<" else a >> b, to, sized)
    return UNKNOWN


def _partly_known(symbol: str, left: Value, right: Value) -> Value:
    result = unknown_from(left, right)
    if not (isinstance(left, Int | Unknown) and isinstance(right, Int | Unknown)):
        return result
    if ends := _ends(left, right):
        loop, firsts, lasts = ends
        if (
            symbol in COMPARISONS
            and (holds := _holds_throughout(symbol, firsts, lasts)) is not None
        ):
            return TRUE if holds else FALSE
        if symbol in ("+", "-") or (symbol == "*" and Int in (type(left), type(right))):
            result.line = Line(loop, RING[symbol](*firsts), RING[symbol](*lasts))
    if symbol in ("+", "-") and isinstance(left, Unknown) and left.drifts_from:
        if isinstance(right, Int):
            result.drifts_from, result.rest = (
                left.drifts_from,
                RING[symbol](left.rest, right.value),
            )
        return result
    if symbol == "<<" and isinstance(right, Int) and 0 <= right.value < 64:
        symbol, right = "*", Int(1 << right.value, LONG)
    (a_step, a), (b_step, b) = congruence(left), congruence(right)
    if symbol == "*":
        if any(isinstance(each, Int) and not each.value for each in (left, right)):
            return Int(0, LONG)
        terms = a_step * b_step | a_step * b | b_step * a | _LARGEST_STEP
        result.step = terms & -terms  # The largest power of two that divides them all.
    elif symbol in RING:
        result.step = min(a_step, b_step)
    if symbol in RING:
        result.rest = RING[symbol](a, b) % result.step
    return result


def _ends(left: Value, right: Value) -> tuple[object, tuple[int, int], tuple[int, int]] | None:
    """Both operands in the first iteration of a probed loop, and in its last."""
    loop = (getattr(left, "line", None) or getattr(right, "line", None) or (None,))[0]
    a, b = (
        Line(loop, each.value, each.value) if isinstance(each, Int) else each.line
        for each in (left, right)
    )
    return (loop, (a.first, b.first), (a.last, b.last)) if a and b and a.loop is b.loop else None


def _holds_throughout(symbol: str, firsts: tuple[int, int], lasts: tuple[int, int]) -> bool | None:
    """The result of a comparison in all iterations of a probed loop.

    None if the result changes during the loop, or if a number may have wrapped.
    """
    if not all(0 <= each < 2**31 for each in firsts + lasts):
        return None
    compare = COMPARISONS[symbol]
    crosses = symbol in ("==", "!=") and (firsts[0] < firsts[1]) != (lasts[0] < lasts[1])
    return None if crosses or compare(*firsts) != compare(*lasts) else compare(*firsts)


def congruence(value: Int | Unknown) -> tuple[int, int]:
    """A power of two, and the value's remainder by it."""
    if isinstance(value, Int):
        return _LARGEST_STEP, value.value % _LARGEST_STEP
    return value.step, value.rest % value.step


def advance(view: View, elements: Value, symbol: str = "+") -> View:
    """The view that starts the given number of elements later."""
    bits = view.element.bits if isinstance(view.element, Type) else None
    count = to_number(elements, LONG)
    if isinstance(count, Int) and type(count.value) is int and not (count.value or count.exact):
        return view
    if bits is None or not isinstance(count, Int | Unknown):
        distance = unknown_from(count, view.element)
    elif bits < 8:
        distance = binary("/", count, Int(8 // bits, LONG))
    else:
        distance = binary("*", count, Int(bits // 8, LONG))
    return view.at(binary(symbol, view.offset, distance))


def _addresses(symbol: str, left: Value, right: Value) -> Value:
    if isinstance(left, View) and isinstance(right, View) and left.is_raw and right.is_raw:
        return _two_addresses(symbol, left, right)
    if symbol in ("+", "==", "!=") and isinstance(right, View | Pointer):
        left, right = right, left
    if symbol in ("+", "-") and isinstance(right, Int | Unknown):
        if isinstance(left, View):
            return advance(left, right, symbol)
        if isinstance(left, Pointer) and isinstance(right, Int):
            return Pointer(left.cells, RING[symbol](left.position, right.value))
    if symbol in ("==", "!=") and isinstance(left, Pointer | Object) and isinstance(right, Int):
        return TRUE if symbol == "!=" else FALSE
    if symbol in ("==", "!=") and isinstance(left, View) and isinstance(right, Int):
        if left.region.is_null is not None:
            return TRUE if (symbol == "==") == left.region.is_null else FALSE
        if "workspace" not in left.region.root.lower():
            return FROM_DATA  # An optional argument may be null.
        return TRUE if symbol == "!=" else FALSE
    return unknown_from(left, right)


def _two_addresses(symbol: str, left: View, right: View) -> Value:
    """A comparison or a difference. Two GM arguments may be one tensor, so they stay unknown."""
    a, b = left.region, right.region
    if a.memory != b.memory or not (symbol in COMPARISONS or symbol == "-"):
        return UNKNOWN
    if a.memory == "gm":
        if not a.is_anchored or a.root != b.root:
            return UNKNOWN
        answers = [_between(symbol, left, right, 0)]
    elif a.address is None or b.address is None or a.size is None or b.size is None:
        return Unknown(a.causes | b.causes or UNKNOWN.causes)
    elif a.buffers * b.buffers > _MOST_PAIRS:
        return UNKNOWN
    elif a == b and left.given_by and left.given_by is right.given_by:
        answers = [_between(symbol, left, right, 0)]
    else:  # Either may be any buffer of its queue.
        starts = product(range(a.buffers), range(b.buffers))
        distances = {a.address + i * a.size - b.address - j * b.size for i, j in starts}
        answers = [_between(symbol, left, right, each) for each in distances]
    return answers[0] if all(same(answers[0], each) for each in answers) else unknown_from(*answers)


def _between(symbol: str, left: View, right: View, apart: int) -> Value:
    """`apart` is the distance between the places that their offsets count from."""
    distance = binary("+", binary("-", left.offset, right.offset), Int(apart, LONG))
    if symbol != "-":
        return binary(symbol, distance, Int(0, LONG))
    size = getattr(left.element, "size", None) if left.region.memory == "gm" else None
    size = 1 if left.element is _ADDRESS else size  # `GetPhyAddr` of a local tensor is a number.
    return binary("/", distance, Int(size, LONG)) if size else UNKNOWN


def unary(symbol: str, value: Value) -> Value:
    if symbol == "!":
        holds = truth(value)
        return Unknown(holds.causes) if isinstance(holds, Unknown) else FALSE if holds else TRUE
    if symbol == "~" and isinstance(value, Int):
        to = common(value.type, value.type, INT)
        return Int(wrap(~value.value, to), to)
    return binary(symbol, Int(0, INT), value)
