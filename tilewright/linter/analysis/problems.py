"""What a rule finds in a kernel."""

from __future__ import annotations

from pathlib import PurePath
from typing import NamedTuple

from cost_model.program import Position
from tilewright.linter.findings import Severity
from tilewright.reader import Doubt


class Replacement(NamedTuple):
    """Replace the span with `template`, in which `{}` is the current text."""

    span: Position
    template: str
    title: str


class Problem(NamedTuple):
    """A finding before it gets the name of a rule. It applies only if the call is reached."""

    span: Position
    doubt: Doubt
    message: str
    help: str = ""
    saving_us: float | None = None
    fix: Replacement | None = None
    severity: Severity | None = None
    """It is set only if neither the rule's default nor the saving decides the severity."""
    saving_percent: float | None = None
    """The saving as a percentage of the kernel's time.

    Below the minimum for a warning, the finding is a note.
    """
    joint: Position | None = None
    """Problems of one rule with the same `joint` become one finding.

    It is the position of the kernel for problems that share one saving, or of a buffer that is too
    small.
    """


def line_of(place: Position, seen_from: Position) -> str:
    """Name another place, for a message that is shown at `seen_from`."""
    if place.path == seen_from.path:
        return f"on line {place.line}"
    return f"at {PurePath(place.path).name}:{place.line}"
