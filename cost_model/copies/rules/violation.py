"""What a check reports."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from cost_model.copies.call import Call

UNDEFINED = "undefined-copy"
"""The rule for a call that the vendor allows, but whose effect is not known."""


@dataclass(frozen=True)
class Violation:
    """A rule that a call breaks. `message` is complete by itself, and shows the arithmetic."""

    rule: str
    field: str
    value: int | float | str
    limit: int | None
    message: str
    severity: Literal["error", "warning"] = "error"
    traceable: bool = False
    """Whether the bytes that move are known despite the violation."""


CallRule = Callable[[Call], Iterator[Violation]]


def multiple_of(
    rule: str, field: str, value: int, multiple: int, reason: str
) -> Iterator[Violation]:
    if value % multiple:
        below = value - value % multiple
        message = (
            f"{field} is {value}, not a multiple of {multiple} ({reason}); "
            f"the nearest are {below} and {below + multiple}"
        )
        yield Violation(rule, field, value, multiple, message)


def at_most(rule: str, field: str, value: int, limit: int, reason: str) -> Iterator[Violation]:
    if value > limit:
        message = f"{field} is {value}, above the limit of {limit} ({reason})"
        yield Violation(rule, field, value, limit, message)


def undefined(field: str, value: int | str, message: str) -> Violation:
    return Violation(UNDEFINED, field, value, None, message, "warning")
