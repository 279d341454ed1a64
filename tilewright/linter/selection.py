"""Which findings a run wants."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from tilewright.linter.findings import Severity

UNREADABLE = "invalid-file"
"""The one rule that cannot be ignored: a file that was not read must never pass."""

UNCHECKED = "shapes-unchecked"
"""This rule is turned off only by its own name.

Otherwise a narrow `select` could pass with nothing checked.
"""

OVERALL = "slower-than-best"
"""The rule that gives the total saving of the other speed rules."""

DEFAULT_MIN_SAVING_PERCENT = 5.0


Percent = Annotated[float, Field(gt=0, le=100)]


def can_be_ignored(rule: str) -> bool:
    """By a setting, a baseline or a comment."""
    return rule != UNREADABLE


@dataclass(frozen=True)
class Selection:
    """An empty `select` means every rule."""

    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    min_saving_percent: float = DEFAULT_MIN_SAVING_PERCENT
    muted: tuple[str, ...] = ()
    """The rules that one entry ignores, whatever is selected."""

    def wants(self, rule: str, severity: Severity) -> bool:
        """Whether to report a rule.

        Its name has priority over its severity, and at equal priority `ignore` wins.
        """
        if not can_be_ignored(rule):
            return True
        if rule == UNCHECKED:
            return rule not in (*self.ignore, *self.muted)
        names = (rule, severity, "all")
        if any(name in self.muted for name in names):
            return False
        for name in names:
            if name in self.ignore or name in self.select:
                return name not in self.ignore
        return not self.select
