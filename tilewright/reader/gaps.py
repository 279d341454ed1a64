"""What was not evaluated, and why.

A cause is the name of a value that may be given, or a phrase in angle brackets.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from cost_model.program import Position

DATA, OPAQUE, VARYING = "<data>", "<opaque>", "<varying>"
"""Causes of an unknown that no given value removes: tensor contents, code that we do not have or
model, and the counter of a loop that is not run iteration by iteration."""

PERIODIC = "<a small remainder of a loop's counter>"
"""This cause is used only while a loop is probed."""

WHICH_FUNCTION = "<which function a pointer holds>"

LARGEST = "<GatherMask keeps every element>"
"""A cause in a `Doubt`. The code after it was evaluated for the input with the largest count."""
ZEROS = "<the integers that the kernel reads from tensors are 0>"
"""A cause in a `Doubt`. The call was evaluated for this input."""
ASSUMPTIONS = frozenset({LARGEST, ZEROS})

NO_CAUSES = frozenset[str]()
_PHRASES = {DATA: "what a tensor holds", VARYING: "loop iterations that were not followed"}


class ReadGap(NamedTuple):
    """Code that a run reaches, or may reach, and that was not evaluated."""

    span: Position
    message: str
    missing: frozenset[str] = NO_CAUSES
    """The names of the values that would allow it to be evaluated."""

    def covers(self, site: Position) -> bool:
        span = self.span
        return span.path == site.path and span[1:3] <= site[1:3] <= span[3:5]


def causes_from(phrase: str) -> frozenset[str]:
    """The causes of a value that comes from this piece of code."""
    return frozenset({OPAQUE, f"<{phrase}>"})


@lru_cache(4096)
def missing_among(causes: frozenset[str]) -> frozenset[str]:
    return frozenset(cause for cause in causes if not cause.startswith("<"))


def depending_on(span: Position, subject: str, causes: frozenset[str]) -> ReadGap:
    missing = missing_among(causes)
    phrases = [f"`{name}`" for name in sorted(missing)]
    phrases += [
        _PHRASES.get(each, each[1:-1]) for each in sorted(causes - missing - ASSUMPTIONS - {OPAQUE})
    ]
    reason = ", ".join(phrases[:4]) or "a value that the reader cannot work out"
    return ReadGap(span, f"{subject} depends on {reason}", missing)
