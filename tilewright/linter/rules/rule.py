"""What a rule is: a name, a severity, one doc text and its checks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tilewright.linter.analysis.problems import Problem
from tilewright.linter.findings import Severity
from tilewright.reader import Launch

if TYPE_CHECKING:
    from tilewright.linter.analysis.case_run import CaseRun
    from tilewright.linter.tilings.advice import Priced
    from tilewright.linter.tilings.issue import Issue


@dataclass(frozen=True)
class Rule:
    """One lint rule.

    `doc` is Markdown: a summary line, then `## Why`, `## Bad`, `## Good`, `## Vendor's page`.

    `check_source` checks the program of one kernel launch, and `check_case` checks one call of an
    operator. `check_tiling` predicts the time of changes to a legal tiling. The limits of a tiling
    are checked by the cost model, which gives each the name of its rule.
    """

    name: str
    severity: Severity
    doc: str
    check_source: Callable[[Launch], Iterable[Problem]] | None = None
    check_tiling: Callable[[Priced], Iterable[Issue]] | None = None
    check_case: Callable[[CaseRun], Iterable[Problem]] | None = None
    is_about_speed: bool = False
    """A kernel that breaks such a rule is still correct."""

    @property
    def summary(self) -> str:
        return self.doc.partition("\n")[0]
