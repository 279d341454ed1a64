"""Which findings a run wants."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from cost_model.spelling import did_you_mean
from tilewright.linter.findings import Severity

UNREADABLE = "invalid-file"
"""The one rule that cannot be ignored: a file that was not read must never pass."""

OVERALL = "slower-than-best"
"""The rule that sums up the other speed rules."""

DEFAULT_MIN_SAVING_PERCENT = 5.0
_GROUPS = ("all", "error", "warning", "note")


def rule_name(spelling: str, others: tuple[str, ...] = ()) -> str:
    """The name of a rule, or one of `others`, in any case and with `_` for `-`."""
    from tilewright.linter.rules import RULES

    names = [*(rule.name for rule in RULES), *others]
    name = spelling.strip().lower().replace("_", "-")
    for candidate in (name, name.removesuffix("s")):
        if candidate in names:
            return candidate
    hint = did_you_mean(name, names)
    raise ValueError(f"unknown rule {spelling[:80]!r}; {hint}`tilewright rule` lists them")


def _split(given: Any) -> Any:
    items = [given] if isinstance(given, str) else given
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return given
    return [name for item in items for name in re.split(r"[\s,;，]+", item) if name]


RuleNames = Annotated[
    tuple[Annotated[str, AfterValidator(lambda name: rule_name(name, _GROUPS))], ...],
    Field(max_length=200, description="Names of rules, or `error`, `warning`, `note` or `all`."),
    BeforeValidator(_split, json_schema_input_type=list[str] | str),
]
Percent = Annotated[float, Field(gt=0, le=100)]


@dataclass(frozen=True)
class Selection:
    """An empty `select` means every rule."""

    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    min_saving_percent: float = DEFAULT_MIN_SAVING_PERCENT
    muted: tuple[str, ...] = ()
    """What one entry ignores, whatever is selected."""

    def wants(self, rule: str, severity: Severity) -> bool:
        """A rule's own name outranks its severity; between equals, `ignore` wins."""
        if rule == UNREADABLE:
            return True
        names = (rule, severity, "all")
        if any(name in self.muted for name in names):
            return False
        for name in names:
            if name in self.ignore or name in self.select:
                return name not in self.ignore
        return not self.select
