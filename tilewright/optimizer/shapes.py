"""Lint the operator for the shapes in its ranges file, with the constants of the best trial."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from cost_model.chips import Chip
from cost_model.errors import InputError
from tilewright.cases import Case, HostDecision, HostRefusal
from tilewright.host import Edits
from tilewright.inspection import CaseReport
from tilewright.linter import (
    Batch,
    Config,
    check_batch,
    find_batches,
    is_ranges_file,
    ranges_files,
)
from tilewright.optimizer.evaluation import Evaluator, Failure, Guard
from tilewright.optimizer.source import with_edits
from tilewright.optimizer.verdicts import describe, first_fault
from tilewright.ranges import OperatorLinter, RangesFile, operator_search

_ORIGIN = "a shape from the ranges file"


class Ranges:
    """The check is that of `tilewright lint`, with the operator's settings and baseline."""

    def __init__(self, batch: Batch, chip: Chip, *, run_host: bool) -> None:
        self._batch, self._chip, self._run_host = batch, chip, run_host
        self.file = next(file for file in batch.files if is_ranges_file(file.path))
        self.evaluated: list[Case] = []
        """The shapes at which the last check evaluated the kernel."""
        written = RangesFile(self.file)
        for problem in written.problems[:1]:
            raise InputError(f"{problem.path}:{problem.line}", problem.message)
        if written.families and not run_host:
            raise InputError(
                self.file.path,
                "has ranges of shapes for which the result must be checked; add --run-host",
            )

    @classmethod
    def of(cls, folder: Path, chip: Chip, *, run_host: bool) -> Ranges | None:
        if not (found := ranges_files(folder)):
            return None
        batches = find_batches(found[:1], Config(), None, operator_search(run_host))
        for problem in (each for batch in batches for each in batch.problems):
            raise InputError(problem.path or str(found[0]), problem.message)
        return cls(batches[0], chip, run_host=run_host) if batches else None

    def check(self, edits: Edits, evaluator: Evaluator) -> Failure | None:
        """Lint must find no error.

        The change also must not cause a new refusal or a new warning at any shape.
        """
        refused: list[Case] = []
        suspects: list[CaseReport] = []
        self.evaluated = []

        def watch(chip: Chip, case: Case) -> None:
            if chip.name != self._chip.name:
                return
            if isinstance(case.host, HostRefusal):
                refused.append(case)
            elif isinstance(case, CaseReport):
                self.evaluated.append(case.case)
                suspects.extend([case] if first_fault(case) else [])

        linter = OperatorLinter(self._run_host, (self._chip,), self._chip, edits=edits, watch=watch)
        batch = replace(self._batch, files=tuple(with_edits(self._batch.files, edits)))
        findings = check_batch(batch, linter).report.findings
        errors = [each for each in findings if each.severity == "error"]
        if errors:
            failing = {each.rule for each in errors}
            guards = {
                each.rule: Guard(report.case, _ORIGIN, each.rule)
                for report in suspects
                for each in report.findings
                if each.severity == "error" and each.rule in failing
            }
            reason = f"at {errors[0].entry}, {_ORIGIN}: {describe(errors[0])}"
            return Failure(reason, tuple(guards.values()))
        for case in evaluator.decide({}, refused) if refused else ():
            if isinstance(case.host, HostDecision):
                reason = f"at {case.summary}, {_ORIGIN}: the host refuses it"
                return Failure(reason, (Guard(case, _ORIGIN),))
        for report in suspects:
            before = evaluator.report({}, evaluator.decide({}, [report.case])[0])
            if fault := first_fault(report, before):
                reason = f"at {report.summary}, {_ORIGIN}: {fault}"
                return Failure(reason, (Guard(report.case, _ORIGIN),))
        return None
