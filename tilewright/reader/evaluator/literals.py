"""The value and type of a literal."""

from __future__ import annotations

from contextlib import suppress

from tilewright.reader.evaluator import arithmetic
from tilewright.reader.evaluator.machine import Machine
from tilewright.reader.evaluator.objects import (
    FALSE,
    TRUE,
    TYPES,
    UNKNOWN,
    ZERO,
    Scope,
    Value,
)
from tilewright.reader.front import syntax as s
from tilewright.reader.front.integers import integer_literal

_WORDS = {"true": TRUE, "false": FALSE, "nullptr": ZERO, "NULL": ZERO}


def literal(m: Machine, node: s.Literal, scope: Scope) -> Value:
    if node.value is None:
        node.value = _WORDS.get(node.text) or _number(node.text.lower().replace("'", ""))
    return node.value


def _number(text: str) -> Value:
    if text.startswith(("-", "+")):
        return arithmetic.unary(text[0], _number(text[1:]))
    found = integer_literal(text)
    if found is None:
        with suppress(ValueError):
            return float(text.rstrip("fl"))
        return UNKNOWN
    return arithmetic.integer(found[0], TYPES[found[1].name])
