"""The value of a constant expression of C++, and how to write another value in the same style."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from cost_model.dtypes import DTYPES, c_name, size_of

ValueOf = Callable[[str], int | None]
"""Gives the value of a name."""

LITERAL = re.compile(r"(?<![\w.])(0[xX][\da-fA-F']+|0[bB][01']+|\d[\d']*)([uUlL]{0,3})(?![\w.])")
NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")

_MAX_CHARACTERS = 400
_MAX_SHIFT = 63
_INTEGER = r"(?:std::)?(?:u?int\d+_t|size_t|(?:(?:unsigned|long|short|int)\s*)+)"
_CAST = re.compile(rf"static_cast\s*<\s*{_INTEGER}\s*>|\(\s*{_INTEGER}\s*\)|\b{_INTEGER}(?=\s*\()")
_SIZEOF = re.compile(r"sizeof\s*\(\s*(\w+)\s*\)")
_SIZES = {c_name(dtype): size_of(dtype) for dtype in DTYPES} | {"int": 4, "char": 1}
_TRUTH = {"false": 0, "true": 1}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: lambda value, bits: value << min(bits, _MAX_SHIFT),
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def evaluate(text: str, value_of: ValueOf = lambda name: None) -> int | None:
    """None unless it is arithmetic on whole numbers that are known."""
    if len(text) > _MAX_CHARACTERS:
        return None
    text = _SIZEOF.sub(lambda found: str(_SIZES.get(found[1], "?")), text)
    text = re.sub(r"\w*::", "", _CAST.sub("", text)).replace("&&", " and ").replace("||", " or ")
    text = re.sub(r"!(?=\s*\()", " not ", text)
    try:
        text = LITERAL.sub(lambda found: str(_number(found[1])), text)
        return _value(ast.parse(" ".join(text.split()), mode="eval").body, value_of)
    except (SyntaxError, ValueError, KeyError, ArithmeticError, RecursionError):
        return None


def _number(digits: str) -> int:
    digits = digits.replace("'", "")
    return int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)


def _value(node: ast.expr, value_of: ValueOf) -> int:
    match node:
        case ast.Constant(value=int(number)):
            return number
        case ast.Name(id=name) if (known := _TRUTH.get(name, value_of(name))) is not None:
            return known
        case ast.UnaryOp(op=sign, operand=operand):
            return int(_OPERATORS[type(sign)](_value(operand, value_of)))
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
            return int(_OPERATORS[type(sign)](_value(left, value_of), _value(right, value_of)))
        case ast.BoolOp(op=sign, values=parts):
            combine = all if isinstance(sign, ast.And) else any
            return int(combine(_value(part, value_of) for part in parts))
    raise ValueError("not a constant")


def respelled(text: str, value: int, value_of: ValueOf) -> str:
    """`text` with the smallest edit that gives `value`: `8 * 1024` becomes `12 * 1024`."""
    if text in _TRUTH:
        return "true" if value else "false"
    for edited in _edits(text, value, value_of):
        if evaluate(edited, value_of) == value:
            return edited
    first = LITERAL.search(text)
    return f"{value}{first[2] if first else ''}"


def _edits(text: str, value: int, value_of: ValueOf) -> Iterator[str]:
    """One literal is a factor, or the bits of a shift. The smallest is likeliest to be a count."""

    def with_literal(found: re.Match[str], number: int) -> str:
        digits = hex(number) if found[1][:2].lower() == "0x" else str(number)
        return text[: found.start()] + digits + text[found.end(1) :]

    literals = list(LITERAL.finditer(text))
    if "<<" in text:
        for found in literals[-1:]:
            unit = evaluate(with_literal(found, 0), value_of) or 1
            yield with_literal(found, max((value // unit).bit_length() - 1, 0))
        return
    for found in sorted(literals, key=lambda found: _number(found[1]))[:1]:
        if unit := evaluate(with_literal(found, 1), value_of) or 0:
            yield with_literal(found, value // unit)
