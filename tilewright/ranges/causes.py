"""From the reports of many cases to one report, with one finding for each cause."""

from __future__ import annotations

from collections.abc import Container, Iterable

from tilewright.cases import HostDecision
from tilewright.inspection import CaseReport
from tilewright.linter import SEVERITIES, CopyCall, Coverage, Finding, Gap, LintReport, UbBudget
from tilewright.ranges.samples import size_of

Cause = tuple[object, ...]
"""A rule and a place."""


def has_a_beginning(finding: Finding) -> bool:
    """Whether its smallest shape is worth a search. Lost speed is named where it is greatest."""
    return finding.severity != "note" and finding.saving_us is None


class Causes:
    def __init__(self) -> None:
        self.has_kernel_run = False
        self._best: dict[Cause, tuple[tuple[float, ...], Finding]] = {}
        self._unused: set[Cause] | None = None
        self._copies: dict[tuple[str, int, int], CopyCall] = {}
        self._gaps: dict[tuple[str, int], Gap] = {}
        self._missing: dict[str, None] = {}
        self._budgets: dict[tuple[str, int], UbBudget] = {}

    def add(self, report: CaseReport, name: str, begins_here: Container[Cause] = ()) -> None:
        """`name` is that of the case. It is the smallest that fails for those in `begins_here`."""
        for finding in report.findings:
            cause = finding.cause
            words = "first at" if cause in begins_here else "at"
            rank = (
                SEVERITIES.index(finding.severity),
                -(finding.saving_us or 0),
                size_of(report),
                cause not in begins_here,
            )
            if cause not in self._best or rank < self._best[cause][0]:
                # With no `entry`, a baseline knows the finding at whichever shape it is found.
                named = {"message": f"{words} {name}: {finding.message}", "entry": None}
                self._best[cause] = rank, finding.model_copy(update=named)
        if isinstance(report.host, HostDecision) and report.host.can_launch:
            self._add_kernel_run(report)
        for gap in report.coverage.gaps:
            reason = {"reason": f"at {name}: {gap.reason}"}
            self._gaps.setdefault((gap.path, gap.line), gap.model_copy(update=reason))

    def report(self, gaps: Iterable[Gap]) -> LintReport:
        """`gaps` are the cases that were not evaluated."""
        left = (*gaps, *self._gaps.values())
        copies = tuple(self._copies[place] for place in sorted(self._copies))
        checked = sum(copy.checked for copy in copies)
        return LintReport(
            findings=tuple(
                finding
                for cause, (_, finding) in self._best.items()
                if finding.rule != "unused-value" or cause in (self._unused or ())
            ),
            coverage=Coverage.of(len(copies), checked, tuple(self._missing), left),
            budgets=tuple(self._budgets.values()),
            copies=copies,
        )

    def _add_kernel_run(self, report: CaseReport) -> None:
        self.has_kernel_run = True
        self._missing |= dict.fromkeys(report.coverage.missing_values)
        causes = {finding.cause for finding in report.findings}
        self._unused = causes if self._unused is None else causes & self._unused
        for copy in report.copies:
            place = copy.path, copy.line, copy.column
            if place not in self._copies or not copy.checked:
                self._copies[place] = copy
        for budget in report.budgets:
            earlier = self._budgets.setdefault((budget.path, budget.line), budget)
            if budget.used_bytes > earlier.used_bytes:
                self._budgets[budget.path, budget.line] = budget
