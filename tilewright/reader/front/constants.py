"""Constant expressions of integers: the condition of an `#if`, or the value of a constant."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tilewright.reader.front.integers import (
    BITWISE,
    COMPARISONS,
    RING,
    Width,
    common,
    integer_literal,
    quotient_of,
    width_of_words,
    wrap,
)
from tilewright.reader.front.tokens import lex


class Integer(NamedTuple):
    value: int
    type: Width = Width(32, True)

    def converted(self, type_name: str) -> Integer:
        """The value that a variable of that type would hold. An unknown type changes nothing."""
        return _cast(self, re.findall(r"\w+", type_name.rpartition("::")[2])) or self


ValueOf = Callable[[str], Integer | None]
"""Gives the value of a name, or None if it is not known."""

_LEVELS = ("|| or", "&& and", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_RANKS = {word: rank for rank, level in enumerate(_LEVELS) for word in level.split()}
_CLOSING = {"(": ")", "{": "}"}
_TYPE_WORD = re.compile(r"(u?)int(8|16|32|64)_t|size_t|bool|(?:un)?signed|char|short|int|long")


def holds(words: list[str]) -> bool:
    """Whether a macro-expanded condition is true. As in C, any name that is left counts as 0."""
    zero = Integer(0, Width(64, True))
    words = ["0" if _TYPE_WORD.fullmatch(word) else word for word in words]
    found = _Reader(words, lambda name: zero, 64).expression()
    return bool(found and found.value)


def constant(text: str, value_of: ValueOf, int_bits: int = 32) -> Integer | None:
    """Evaluate a constant expression.

    Return None if its value is not known, or if C does not define it. In `#if`, `int_bits`
    is 64.
    """
    lines = lex("", re.sub(r"\w*\s*::", "", text)).lines
    reader = _Reader([token.text for line in lines for token in line.tokens], value_of, int_bits)
    found = reader.expression()
    return found if reader.is_whole() else None


class _Reader:
    """Evaluates an expression. It continues after an unknown value, and after a missing bracket."""

    def __init__(self, words: list[str], value_of: ValueOf, int_bits: int) -> None:
        self._stack, self._value_of, self._int = words[::-1], value_of, Width(int_bits, True)
        self._lacks_a_word = False

    def is_whole(self) -> bool:
        return not self._stack and not self._lacks_a_word

    def expression(self, least_rank: int = 0) -> Integer | None:
        value = self._operand()
        while self._stack and _RANKS.get(self._stack[-1], -1) >= least_rank:
            symbol = self._stack.pop()
            value = self._binary(symbol, value, self.expression(_RANKS[symbol] + 1))
        if least_rank or not self._takes("?"):
            return value
        first = self.expression()
        self._skip(":")
        second = self.expression()
        if first and second:
            to = common(first.type, second.type, self._int)
            first, second = (Integer(wrap(each.value, to), to) for each in (first, second))
        return value and (first if value.value else second)

    def _operand(self) -> Integer | None:
        if self._takes("static_cast"):
            self._skip("<")
            words = self._type_words()
            self._skip(">")
            return _cast(self._operand(), words)
        if words := self._type_words():
            return _cast(self._operand(), words)
        if not self._stack:
            self._lacks_a_word = True
            return None
        word = self._stack.pop()
        if word in _CLOSING:
            return self._bracketed(_CLOSING[word])
        if word in ("+", "-"):
            return self._binary(word, Integer(0, self._int), self._operand())
        if word == "~":
            return self._binary("^", Integer(-1, self._int), self._operand())
        if word in ("!", "not"):
            return self._binary("==", Integer(0, self._int), self._operand())
        if word in ("true", "false"):
            return Integer(int(word == "true"), self._int)
        literal = integer_literal(word, self._int.bits)
        return Integer(*literal) if literal else self._value_of(word)

    def _bracketed(self, closing: str) -> Integer | None:
        words = self._type_words()
        if words and self._takes(closing):
            return _cast(self._operand(), words)
        self._stack += reversed(words)
        value = self.expression()
        self._skip(closing)
        return value

    def _binary(self, symbol: str, left: Integer | None, right: Integer | None) -> Integer | None:
        if symbol in ("||", "or", "&&", "and"):
            deciding = symbol in ("||", "or")
            if any(each and bool(each.value) == deciding for each in (left, right)):
                return Integer(int(deciding), self._int)
            return left and right and Integer(int(not deciding), self._int)
        if left is None or right is None:
            return None
        if symbol in ("<<", ">>"):
            to, bits = common(left.type, left.type, self._int), right.value
            if not 0 <= bits < to.bits:
                return None
            shifted = left.value << bits if symbol == "<<" else left.value >> bits
            return Integer(wrap(shifted, to), to)
        to = common(left.type, right.type, self._int)
        a, b = wrap(left.value, to), wrap(right.value, to)
        if symbol in COMPARISONS:
            return Integer(int(COMPARISONS[symbol](a, b)), self._int)
        if symbol in ("/", "%"):
            if not b:
                return None
            exact = quotient_of(a, b) if symbol == "/" else a - quotient_of(a, b) * b
        else:
            exact = (RING.get(symbol) or BITWISE[symbol])(a, b)
        return None if to.signed and wrap(exact, to) != exact else Integer(wrap(exact, to), to)

    def _type_words(self) -> list[str]:
        words = []
        while self._stack and _TYPE_WORD.fullmatch(self._stack[-1]):
            words.append(self._stack.pop())
        return words

    def _takes(self, word: str) -> bool:
        return self._stack[-1:] == [word] and bool(self._stack.pop())

    def _skip(self, word: str) -> None:
        if not self._takes(word):
            self._lacks_a_word = True
            del self._stack[-1:]


def _cast(found: Integer | None, words: Sequence[str]) -> Integer | None:
    if found is None or not words or not (named := _TYPE_WORD.fullmatch(words[-1])):
        return None
    if words[-1] == "bool":
        return Integer(int(bool(found.value)))
    if named[2]:
        to = Width(int(named[2]), not named[1])
    else:
        to = Width(64, False) if words[-1] == "size_t" else width_of_words(words)
    return Integer(wrap(found.value, to), to)
