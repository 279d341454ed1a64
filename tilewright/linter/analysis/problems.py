"""What a rule finds in a kernel."""

from __future__ import annotations

from typing import NamedTuple

from tilewright.linter.findings import Severity
from tilewright.reader import Doubt, Span


class Replacement(NamedTuple):
    """Write `template` over the span, with `{}` standing for the text that is there."""

    span: Span
    template: str
    title: str


class Problem(NamedTuple):
    """A finding before it has a rule's name. It holds only if the event is reached."""

    span: Span
    doubt: Doubt
    message: str
    help: str = ""
    saving_us: float | None = None
    fix: Replacement | None = None
    severity: Severity | None = None
    """If not the rule's own."""
