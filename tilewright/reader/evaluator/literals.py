"""The value and type of a literal."""

from __future__ import annotations

from contextlib import suppress

from tilewright.reader.evaluator import arithmetic
from tilewright.reader.evaluator.machine import Machine
from tilewright.reader.evaluator.objects import (
    FALSE,
    INT,
    LONG,
    SIZE,
    TRUE,
    UINT,
    UNKNOWN,
    ZERO,
    Int,
    Scope,
    Value,
)
from tilewright.reader.front import syntax as s
from tilewright.reader.front.conditions import integer_literal

_WORDS = {"true": TRUE, "false": FALSE, "nullptr": ZERO, "NULL": ZERO}


def literal(m: Machine, node: s.Literal, scope: Scope) -> Value:
    if node.value is None:
        node.value = _WORDS.get(node.text) or _number(node.text.lower().replace("'", ""))
    return node.value


def _number(text: str) -> Value:
    if text.startswith(("-", "+")):
        return arithmetic.unary(text[0], _number(text[1:]))
    number = integer_literal(text)
    if number is None:
        with suppress(ValueError):
            return float(text.rstrip("fl"))
        return UNKNOWN
    suffix = text[len(text.rstrip("ulz")) :]
    fitting = (
        [UINT, SIZE] if "u" in suffix else [INT, UINT, LONG] if text[0] == "0" else [INT, LONG]
    )
    for each in fitting:
        if arithmetic.wrap(number, each) == number and ("l" not in suffix or each.bits == 64):
            return Int(number, each)
    return arithmetic.integer(number, SIZE)
