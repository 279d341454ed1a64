"""The value of a constant expression of C++, and how to write another value in the same style."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cost_model.dtypes import DTYPES, c_name, size_of
from tilewright.reader import Integer, ValueOf, constant

LITERAL = re.compile(r"(?<![\w.])(0[xX][\da-fA-F']+|0[bB][01']+|\d[\d']*)([uUlL]{0,3})(?![\w.])")
NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")

_MAX_CHARACTERS = 400
_SIZEOF = re.compile(r"sizeof\s*\(\s*(\w+)\s*\)")
_SIZES = {c_name(dtype): size_of(dtype) for dtype in DTYPES} | {"int": 4, "char": 1}


def typed_value(text: str, value_of: ValueOf, int_bits: int = 32) -> Integer | None:
    """Evaluate an expression. Return None unless it is arithmetic on known whole numbers."""
    if len(text) > _MAX_CHARACTERS:
        return None
    text = _SIZEOF.sub(lambda it: f"{_SIZES[it[1]]}UL" if it[1] in _SIZES else it[0], text)
    try:
        return constant(text, value_of, int_bits)
    except RecursionError:
        return None


def evaluate(text: str, value_of: ValueOf = lambda name: None, int_bits: int = 32) -> int | None:
    found = typed_value(text, value_of, int_bits)
    return None if found is None else found.value


def respelled(text: str, value: int, value_of: ValueOf) -> str:
    """`text` with the smallest edit that gives `value`: `8 * 1024` becomes `12 * 1024`."""
    if text in ("true", "false"):
        return "true" if value else "false"
    for edited in _edits(text, value, value_of):
        if evaluate(edited, value_of) == value:
            return edited
    first = LITERAL.search(text)
    return f"{value}{first[2] if first else ''}"


def _edits(text: str, value: int, value_of: ValueOf) -> Iterator[str]:
    """Yield edits of one literal, which is a factor or a shift count.

    The smallest literal comes first, because it is most likely a count.
    """

    def with_literal(found: re.Match[str], number: int) -> str:
        digits = hex(number) if found[1][:2].lower() == "0x" else str(number)
        return text[: found.start()] + digits + text[found.end(1) :]

    literals = list(LITERAL.finditer(text))
    if "<<" in text:
        for found in literals[-1:]:
            unit = evaluate(with_literal(found, 0), value_of) or 1
            yield with_literal(found, max((value // unit).bit_length() - 1, 0))
        return
    for found in sorted(literals, key=lambda found: evaluate(found[1]) or 0)[:1]:
        if unit := evaluate(with_literal(found, 1), value_of) or 0:
            yield with_literal(found, value // unit)
