"""The parts of a kernel's file that `#if` leaves out because they are for another chip."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from tilewright.optimizer.arithmetic import evaluate, typed_value
from tilewright.reader import Integer

_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(ifdef|ifndef|if|elif|else|endif)\b([^\n]*)", re.MULTILINE)
_DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))")


def left_out(code: str, macros: Mapping[str, str]) -> Iterator[range]:
    """Yield the excluded parts.

    `macros` are those that the compiler defines. A condition that depends on any other name
    excludes nothing.
    """
    open_branches: list[tuple[int, bool, bool]] = []
    """For each branch: its start, whether it is excluded, and whether an earlier branch was
    certainly taken.
    """
    for found in _DIRECTIVE.finditer(code):
        word, was_taken = found[1], False
        if not word.startswith("if"):
            if not open_branches:
                continue
            start, is_out, was_taken = open_branches.pop()
            if is_out:
                yield range(start, found.start())
        if word != "endif":
            holds = _holds(word, found[2].strip(), macros)
            open_branches.append((found.end(), was_taken or holds == 0, was_taken or bool(holds)))


def _holds(word: str, condition: str, macros: Mapping[str, str]) -> int | None:
    if word in ("ifdef", "ifndef"):
        return int(word == "ifdef") if condition in macros else None

    def value_of(name: str) -> Integer | None:
        return typed_value(macros.get(name, ""), lambda other: None, int_bits=64)

    condition = _DEFINED.sub(lambda it: "1" if (it[1] or it[2]) in macros else "unknown", condition)
    return 1 if word == "else" else evaluate(condition, value_of, int_bits=64)
