"""The arithmetic of `#if`."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

_LEVELS: tuple[dict[str, Callable[[int, int], int]], ...] = (
    {"||": lambda a, b: bool(a or b), "or": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b), "and": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda a, b: a << (b & 63), ">>": lambda a, b: a >> (b & 63)},
    {"+": operator.add, "-": operator.sub},
    {
        "*": lambda a, b: a * b % 2**64 if abs(a * b) >> 64 else a * b,
        "/": lambda a, b: a // b if b else 0,
        "%": lambda a, b: a % b if b else 0,
    },
)
_BINARY = {word: (rank, act) for rank, level in enumerate(_LEVELS) for word, act in level.items()}
_UNARY: dict[str, Callable[[int], int]] = {
    "!": operator.not_,
    "not": operator.not_,
    "-": operator.neg,
    "+": operator.pos,
    "~": lambda a: -a - 1,
}
_INTEGER = re.compile(r"(0x[0-9a-f]{1,32}|0b[01]{1,64}|0[0-7]{0,32}|[1-9]\d{0,30})[ulz]{0,3}")


def integer_literal(text: str) -> int | None:
    match = _INTEGER.fullmatch(text.lower().replace("'", ""))
    if not match:
        return None
    return int(match[1], 8 if match[1].isdigit() and match[1][0] == "0" else 0)


def holds(words: list[str]) -> bool:
    """Whether a macro-expanded condition is true. As in C, a name that is left counts as 0."""
    return bool(_expression(words[::-1], 0))


def _expression(stack: list[str], least_rank: int) -> int:
    value = _operand(stack)
    while stack and stack[-1] in _BINARY and _BINARY[stack[-1]][0] >= least_rank:
        rank, act = _BINARY[stack.pop()]
        value = act(value, _expression(stack, rank + 1))
    if least_rank == 0 and stack[-1:] == ["?"]:
        stack.pop()
        chosen = _expression(stack, 0)
        del stack[-1:]
        other = _expression(stack, 0)
        return chosen if value else other
    return value


def _operand(stack: list[str]) -> int:
    word = stack.pop() if stack else "0"
    if word in _UNARY:
        return _UNARY[word](_operand(stack))
    if word == "(":
        value = _expression(stack, 0)
        del stack[-1:]
        return value
    return integer_literal(word) or int(word == "true")
