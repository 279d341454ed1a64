"""What a rule is: a name, a severity, one doc text and its checks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from app.lint.findings import Severity

if TYPE_CHECKING:
    from app.lint.source.events import Launch, Problem


@dataclass(frozen=True)
class Rule:
    """`doc` is Markdown: a one-line summary, then `## Why`, `## Bad`, `## Good`, `## Vendor's page`.

    `check_source` reads the events of one evaluated kernel launch.
    """

    name: str
    severity: Severity
    doc: str
    check_source: Callable[[Launch], Iterable[Problem]] | None = None
    check_tiling: Callable[[Any], Iterable[Any]] | None = None
