"""Follow an integer from the conversion that removed its high bits to the uses that this changes.

Only a use is a fault. So nothing is reported for a counter that wraps on purpose, a hash,
or a value that is split into halves.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from cost_model.program import Position
from tilewright.reader.cuts import Cut, CutUse
from tilewright.reader.evaluator.machine import Machine
from tilewright.reader.evaluator.objects import BOOL, Cell, Int, Scope, Type, Unknown, Value
from tilewright.reader.front import syntax as s
from tilewright.reader.front.integers import COMPARISONS, wrap
from tilewright.reader.gaps import DATA

_MOST_LOST_BITS = 16
"""A value that loses more bits is assumed to be a hash or a bit pattern, and not a size."""


def converted(
    m: Machine, before: Value, after: Value, kind: Any, name: str, span: Position | None
) -> Value:
    """Return `after`, with a `Cut` if the conversion from `before` removed high bits."""
    if type(before) is not Int:
        return after
    if before.cut and type(after) is float:
        used_as_data(m, before, 64, span, "it is converted to a float")
    if type(after) is not Int or after.exact is None:
        return after
    bits = after.type.bits or 64
    if after.cut:
        is_hash = bits <= after.cut.bits and after.exact >> bits + _MOST_LOST_BITS
        return replace(after, cut=None) if is_hash else after
    is_narrower = bits < max(before.type.bits or 64, 32)
    if not is_narrower or not 0 < after.exact < 1 << bits + _MOST_LOST_BITS:
        return after
    m.has_cuts = True
    return replace(
        after, cut=Cut(span, kind, name, after.type.name, int(after.exact), int(after.value))
    )


def note(
    m: Machine, cut: Cut, span: Position | None, effect: str, *, is_data: bool = False
) -> None:
    if place := span or cut.span:
        use = CutUse(cut, place, m.current_doubt(), effect, is_data)
        m.run.cut_uses.setdefault((cut.span, cut.name, is_data, use.doubt.reach), use)


def used_as_data(m: Machine, value: Int, bits: int, span: Position | None, effect: str) -> None:
    """Record that a cut value is used as data.

    Nothing is recorded after a cast, or if the result is too narrow for the whole value.
    Both show that only the low bits were wanted.
    """
    cut = value.cut
    if cut and cut.kind != "cast" and 0 <= value.intended < 1 << bits - 1:
        note(
            m, cut, span, f"{effect}, with {value.value} instead of {value.intended}", is_data=True
        )


def operated(m: Machine, node: s.Binary, left: Value, right: Value) -> None:
    """Note what an operator does with a value that was cut."""
    symbol, span = node.operator, node.span
    if not (isinstance(left, Int) and isinstance(right, Int)):
        for number, other in ((left, right), (right, left)):
            if isinstance(number, Int) and isinstance(other, float):
                used_as_data(m, number, 64, span, "a float is computed from it")
            is_data = isinstance(other, Unknown) and DATA in other.causes and symbol in COMPARISONS
            if is_data and isinstance(number, Int) and number.cut and number.cut.kind != "cast":
                effect = f"{number.value} is compared with data instead of {number.intended}"
                note(m, number.cut, span, effect)
        return
    cut = left.cut or right.cut
    if cut is None:
        return
    if compare := COMPARISONS.get(symbol):
        # A test for equality may be meant to check whether the value fits, or has wrapped.
        is_test = left.intended == right.intended or (left.cut and right.cut)
        if symbol in ("==", "!=") and (is_test or cut.kind == "cast" or not left.value):
            return
        if compare(left.value, right.value) != compare(left.intended, right.intended):
            held = f"{left.value} {symbol} {right.value}"
            note(
                m,
                cut,
                span,
                f"the condition is {held} instead of {left.intended} {symbol} {right.intended}",
            )
    is_remainder = symbol == "%" and right.value > 0 and cut.kind in ("parameter", "field")
    if is_remainder and (left.intended - left.value) % right.value:
        note(m, cut, span, f"its remainder by {right.value} differs", is_data=True)


def note_high_part(m: Machine, symbol: str, left: Value, right: Value) -> None:
    """Record that code takes the high bits of a value. Such code takes the low bits on purpose."""
    if type(left) is Int and type(right) is Int and not left.cut:
        shift = right.value if symbol == ">>" else right.value.bit_length() - 1
        if shift in (8, 16, 32) and (symbol == ">>" or right.value == 1 << shift):
            m.run.split_values.append((left.value, shift))


def check_counter(m: Machine, node: s.Loop, scope: Scope) -> None:
    """Record a fault if a loop's counter is too narrow to reach its bound."""
    test = node.condition
    if not (isinstance(test, s.Binary) and test.operator in ("<", "<=") and node.step):
        return
    if not isinstance(test.left, s.Name) or not isinstance(
        test.right, s.Name | s.Member | s.Literal
    ):
        return
    cell = m.locate(test.left, scope)
    if not (isinstance(cell, Cell) and isinstance(of := cell.type, Type)) or of is BOOL:
        return
    if of.kind != "int" or (of.bits or 64) > 32:
        return
    bound = m.evaluate(test.right, scope)
    end = bound.value + (test.operator == "<=") if isinstance(bound, Int) else 0
    if end >= 1 << (of.bits or 64) - of.signed and (of.bits != 32 or bound.type.bits == 64):
        cut = Cut(test.span, "counter", cell.name, of.name, end, wrap(end, of))
        note(m, cut, test.span, "the loop's condition is always true")
