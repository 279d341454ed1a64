"""What a rule finds in a kernel."""

from __future__ import annotations

from pathlib import PurePath
from typing import NamedTuple

from cost_model.program import Position
from tilewright.linter.findings import Severity
from tilewright.reader import Doubt


class Replacement(NamedTuple):
    """Write `template` over the span, with `{}` standing for the text that is there."""

    span: Position
    template: str
    title: str


class Problem(NamedTuple):
    """A finding before it has a rule's name. It holds only if the call is reached."""

    span: Position
    doubt: Doubt
    message: str
    help: str = ""
    saving_us: float | None = None
    fix: Replacement | None = None
    severity: Severity | None = None
    """If it is neither the rule's own nor decided by the saving."""
    saving_percent: float | None = None
    """Of the kernel's time. Below the least that is worth a warning, the finding is a note."""
    joint: Position | None = None
    """Problems of one rule with the same `joint` are one finding. It is the kernel for those that
    share one saving, or a buffer that is too small."""


def line_of(place: Position, seen_from: Position) -> str:
    """Names another place, in a message that stands at `seen_from`."""
    if place.path == seen_from.path:
        return f"on line {place.line}"
    return f"at {PurePath(place.path).name}:{place.line}"
