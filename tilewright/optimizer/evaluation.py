"""Compute the time of the cases for one set of values, or find why that set is infeasible."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cachetools import LRUCache

from tilewright.cases import Case
from tilewright.host import HostBuildError
from tilewright.inputs import SourceFile
from tilewright.inspection import CaseReport, Inspector, is_host_file
from tilewright.optimizer.hosts import Hosts
from tilewright.optimizer.scanner import Definition
from tilewright.optimizer.source import OperatorSource, Values, with_edits
from tilewright.optimizer.verdicts import describe, first_fault, objections

_KEPT_KERNELS = 4
_KEPT_REPORTS = 512

_Kernel = frozenset[tuple[Definition, int]]
"""The values that differ in the kernel's files."""


class Outcome(NamedTuple):
    times_us: tuple[float, ...] = ()
    """One for each case that counts."""
    infeasible: str | None = None


class Guard(NamedTuple):
    """A shape at which the best trial failed its final check.

    Every trial is checked at this shape, but its time is not counted.
    """

    case: Case
    origin: str
    rule: str | None = None
    """A rule whose error the trial must not have, even if the current values have that error too.
    """


class Failure(NamedTuple):
    """A failure of the best trial, in a check that is too slow to run for every trial."""

    reason: str
    guards: tuple[Guard, ...] = ()


class Evaluator:
    """A kernel is evaluated once for each case and each decision of the host."""

    def __init__(
        self,
        source: OperatorSource,
        files: Sequence[SourceFile],
        inspector: Callable[[Sequence[SourceFile]], Inspector],
        hosts: Hosts | None,
    ) -> None:
        self._source, self._files, self._inspector, self._hosts = source, files, inspector, hosts
        self._inspectors: LRUCache[_Kernel, Inspector] = LRUCache(_KEPT_KERNELS)
        self._reports: LRUCache[tuple[_Kernel, str], CaseReport] = LRUCache(_KEPT_REPORTS)

    def decide(self, values: Values, cases: Sequence[Case]) -> list[Case]:
        return self._hosts.decide(values, cases) if self._hosts else list(cases)

    def report(self, values: Values, case: Case) -> CaseReport:
        """Return the report of a case that already has `host`."""
        own = {each: value for each, value in values.items() if not is_host_file(each.path)}
        kernel = frozenset(own.items())
        key = kernel, case.model_dump_json()
        if key not in self._reports:
            if kernel not in self._inspectors:
                files = with_edits(self._files, self._source.edits(own))
                self._inspectors[kernel] = self._inspector(files)
            self._reports[key] = self._inspectors[kernel].report(case)
        return self._reports[key]

    def outcome(self, values: Values, current: dict[int, CaseReport]) -> Outcome:
        """Evaluate one set of values.

        `current` has the cases that are counted, by their numbers.
        """
        source = self._source
        for each in source.assertions_on(values):
            if source.holds(each, values) is False and source.holds(each, {}):
                return Outcome(infeasible=f"the static_assert at {each.path}:{each.line} fails")
        try:
            cases = self.decide(values, [report.case for report in current.values()])
        except HostBuildError as error:
            return Outcome(infeasible=f"the host does not build: {error.message}")
        times = []
        for (number, before), case in zip(current.items(), cases, strict=True):
            report = self.report(values, case)
            reason = next(objections(report, before), None)
            if reason or not report.estimate:
                reason = reason or f"it has no estimate: {report.reason}"
                return Outcome(infeasible=f"case {number}: {reason}")
            times.append(report.estimate.time_us)
        return Outcome(tuple(times))

    def failure_at(self, values: Values, guards: Sequence[Guard]) -> str | None:
        for guard in guards:
            report = self.report(values, self.decide(values, [guard.case])[0])
            errors = (f for f in report.findings if (f.rule, f.severity) == (guard.rule, "error"))
            fault = next(map(describe, errors), None)
            if not fault and first_fault(report):
                fault = first_fault(report, self.report({}, self.decide({}, [guard.case])[0]))
            if fault:
                return f"at {guard.case.summary}, {guard.origin}: {fault}"
        return None
