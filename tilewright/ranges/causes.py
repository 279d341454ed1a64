"""From the reports of many cases to one report, with one finding for each cause."""

from __future__ import annotations

from collections.abc import Container, Iterable

from tilewright.cases import HostDecision
from tilewright.inspection import CaseReport
from tilewright.linter import SEVERITIES, CopyCall, Coverage, Finding, Gap, LintReport, UbBudget
from tilewright.ranges.samples import size_of

Cause = tuple[object, ...]
"""A rule and a place."""


def needs_smallest_shape(finding: Finding) -> bool:
    """Whether to search for the smallest shape with this finding.

    A speed finding is reported at the shape where it saves most instead.
    """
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
        """Add the report of the case `name`.

        It is the smallest failing case for the causes in `begins_here`.
        """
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
                # Without `entry`, a baseline matches the finding at any shape.
                named = {"message": f"{words} {name}: {finding.message}", "entry": None}
                self._best[cause] = rank, finding.model_copy(update=named)
        if isinstance(report.host, HostDecision) and report.host.can_launch:
            self._add_kernel_run(report)
        for gap in report.coverage.gaps:
            reason = {"reason": f"at {name}: {gap.reason}"}
            self._gaps.setdefault((gap.path, gap.line), gap.model_copy(update=reason))

    def report(self, gaps: Iterable[Gap]) -> LintReport:
        """Return the combined report. `gaps` are the cases that were not evaluated."""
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
