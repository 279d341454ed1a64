"""The names of rules as users type them."""

from __future__ import annotations

import pkgutil
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from cost_model.spelling import did_you_mean

_GROUPS = ("all", "error", "warning", "note")


@cache
def all_rule_names() -> tuple[str, ...]:
    """Each rule has a file of its name, so settings are read without importing the rules."""
    modules = pkgutil.iter_modules([str(Path(__file__).with_name("rules"))])
    return tuple(each.name.replace("_", "-") for each in modules if each.name != "rule")


def rule_name(spelling: str, others: tuple[str, ...] = ()) -> str:
    """The name of a rule, or one of `others`, in any case and with `_` for `-`."""
    names = [*all_rule_names(), *others]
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
