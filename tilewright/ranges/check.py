"""Lint one operator: the families and the fixed cases of its ranges file, on each chip."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from cost_model.chips import Chip
from cost_model.errors import InputError
from tilewright.cases import Case, HostRefusal
from tilewright.host import Edits, HostBuildError, HostProgram, build_host
from tilewright.inputs import SourceFile
from tilewright.inspection import CaseReport, Signature, defined_values
from tilewright.linter import (
    RANGES_NAMES,
    UNCHECKED,
    Batch,
    Coverage,
    Finding,
    Gap,
    Issue,
    LintReport,
    Node,
    RangeCoverage,
    Severity,
    chip_of,
    file_finding,
    is_ranges_file,
    merged,
    plan_files,
)
from tilewright.ranges.causes import Causes
from tilewright.ranges.evaluation import Kernel
from tilewright.ranges.file import RangesFile, WrittenCase, WrittenFamily, ranges_of
from tilewright.ranges.samples import Samples
from tilewright.ranges.sampling import sample
from tilewright.ranges.sweep import Sweep, commonest_refusal
from tilewright.reader import AUTO_SYNC
from tilewright.tasks import SERIAL, Runner

_BUILD_VALUES = (AUTO_SYNC,)
"""The values from the settings that apply to cases, because a host does not decide them."""
_RUN_HOST = "Add --run-host, which compiles and runs op_host."


@dataclass(frozen=True)
class OperatorLinter:
    """Lint operators. Without `run_host`, nothing is compiled or run.

    `chip` replaces the chip of the settings.
    """

    run_host: bool
    profiles: tuple[Chip, ...] = ()
    chip: Chip | None = None
    runner: Runner = SERIAL
    cache_dir: Path | None = None
    """For the builds of host code."""
    edits: Edits | None = None
    """Edits for the build of the host code. The files of the batch must have the same edits."""
    watch: Callable[[Chip, Case], None] = lambda chip, case: None
    """It is called with each case that the host decided, and with the `CaseReport` of each
    evaluated case.
    """

    def __call__(self, batch: Batch) -> LintReport:
        return self.check(batch, ranges_of(batch))[0]

    def check(
        self, batch: Batch, file: RangesFile | None
    ) -> tuple[LintReport, list[HostProgram | None]]:
        """The report, and the host code that was built for each chip. None is a failed build."""
        assert batch.operator is not None
        default = self.chip or chip_of(batch.config, self.profiles)
        if file is None:
            report = _without_ranges(batch, batch.operator, default)
            return self._as_plain_source(batch, default, report), []
        run = _Run(self, batch, batch.operator, file)
        chips = run.chips(default)
        for chip in chips:
            run.check(chip)
        report = run.report()
        if not run.causes.has_kernel_run:
            report = self._as_plain_source(batch, next(iter(chips), default), report)
        return report, run.hosts

    def _as_plain_source(self, batch: Batch, chip: Chip | None, report: LintReport) -> LintReport:
        """With no case to evaluate, the kernel is still checked for what its source decides."""
        sources = _sources(batch)
        if not (chip and sources):
            return report
        plan = plan_files(sources, chip, batch.config.values, batch.config.selection)
        return merged([report, plan.run(self.runner)])


def _without_ranges(batch: Batch, folder: Path, chip: Chip | None) -> LintReport:
    finding = file_finding(folder / RANGES_NAMES[0], "is missing, so no shape was checked")
    command = f"tilewright ranges {shlex.quote(str(folder))} --chip {chip.name if chip else 'CHIP'}"
    advice = f"`{command} --run-host` writes a first version of this file."
    finding = finding.model_copy(update={"rule": UNCHECKED, "help": advice})
    if batch.problems:
        return LintReport(coverage=Coverage.of(0, 0, (), tuple(map(_as_gap, batch.problems))))
    is_wanted = batch.config.selection.wants(UNCHECKED, "error")
    coverage = Coverage.of(0, 0, (), (_as_gap(finding),))
    return LintReport(findings=(finding,) * is_wanted, coverage=coverage)


def _sources(batch: Batch) -> list[SourceFile]:
    return [file for file in batch.files if not is_ranges_file(file.path)]


def _as_gap(finding: Finding) -> Gap:
    return Gap(path=finding.path or "", line=finding.line or 1, reason=finding.message)


class _Run:
    def __init__(
        self, linter: OperatorLinter, batch: Batch, folder: Path, file: RangesFile
    ) -> None:
        self._linter, self._batch, self._folder, self._file = linter, batch, folder, file
        self._selection = replace(batch.config.selection, muted=file.keys.ignore)
        self.causes = Causes()
        self.hosts: list[HostProgram | None] = []
        self._unchecked_parts = list(file.problems)
        """One finding for each part of the file that was not checked."""
        self._ranges: list[RangeCoverage] = []
        self._remarks: list[str] = []
        self._has_many_chips = False

    def chips(self, default: Chip | None) -> list[Chip]:
        chips: list[Chip] = []
        with self._within(self._file.root):
            chips = self._file.chips(default, self._linter.profiles)
        self._has_many_chips = len(chips) > 1
        return chips

    def check(self, chip: Chip) -> None:
        self._remarks += chip.assumptions
        with self._within(self._file.root):
            host = None
            if self._linter.run_host:
                self.hosts.append(None)
                host = self.hosts[-1] = self._build(chip)
            kernel = self._kernel(chip, host)
            for family in self._file.families:
                with self._within(family.node):
                    self._check_family(family, chip, host, kernel)
            self._check_cases(chip, host, kernel)

    def report(self) -> LintReport:
        own = LintReport(
            findings=tuple(filter(self._wants, self._unchecked_parts)),
            ranges=tuple(self._ranges),
            assumptions=tuple(self._remarks),
        )
        return merged([self.causes.report(map(_as_gap, self._unchecked_parts)), own])

    def _build(self, chip: Chip) -> HostProgram:
        keys = self._file.keys.build
        folders = [self._folder / name for name in keys.include_dirs]
        try:
            host = build_host(
                self._folder,
                chip,
                op=keys.op,
                include_dirs=folders,
                defines=keys.defines,
                cache_dir=self._linter.cache_dir,
                edits=self._linter.edits,
            )
        except HostBuildError:
            raise
        except InputError as error:
            raise InputError(f"build.{error.field}", error.message) from None
        self._remarks += host.notes
        return host

    def _kernel(self, chip: Chip, host: HostProgram | None) -> Kernel:
        given = self._batch.config.values
        values = {name: given[name] for name in _BUILD_VALUES if name in given}
        if len(values) < len(given):
            self._remarks.append(
                "The cases of an operator ignore the values from --value and tilewright.toml, "
                "except autoSync. Their values come from the host and from the ranges file."
            )
        keys, sources = self._file.keys, _sources(self._batch)
        return Kernel(
            chip,
            sources,
            values | dict(defined_values(sources, keys.build.defines)) | keys.values,
            folder=self._folder.as_posix(),
            signature=Signature.of(host.definition) if host and host.definition else None,
            min_saving_percent=self._selection.min_saving_percent,
        )

    def _check_family(
        self, written: WrittenFamily, chip: Chip, host: HostProgram | None, kernel: Kernel
    ) -> None:
        family, node, label = written
        if host is None:
            return self._unchecked(node, label, "error", "these shapes were not checked", _RUN_HOST)
        keys, label = self._file.keys, f"{label} on {chip.name}"
        samples = Samples(family, lambda cases: self._run(chip, host, cases), chip)
        sample(samples, keys.shapes, keys.seed)
        sweep = Sweep(samples, partial(self._evaluate, kernel), keys.evaluations)
        for each, report in sweep.reports.items():
            begins = [cause for cause, least in sweep.smallest.items() if least is each]
            self.causes.add(
                report, self._name(each.case, chip, family.describe(each.point)), begins
            )
        self._ranges.append(_coverage_of(sweep, self._file.path, label))
        return self._name_what_is_left(sweep, node, label)

    def _name_what_is_left(self, sweep: Sweep, node: Node, label: str) -> None:
        if not sweep.sampled:
            message = (
                "no shape was checked, because none meets `where` and fits in the chip's memory"
            )
            self._unchecked(node, label, "error", message, "Widen the ranges or the conditions.")
        elif not sweep.groups:
            said = commonest_refusal(each.case for each in sweep.sampled)
            message = (
                f"the host refused all {len(sweep.sampled)} shapes; its most common message was: "
                f"{said}"
            )
            self._unchecked(node, label, "error", message, "Give shapes that the operator accepts.")
        else:
            for choice, said in sweep.always_refused():
                message = (
                    f"the host refused every shape with {choice}; its most common message was: "
                    f"{said}"
                )
                self._unchecked(node, label, "warning", message, "Remove that value.")
        if doubtful := sum(each.is_doubtful for each in sweep.sampled):
            message = (
                f"{doubtful} shapes were not checked: the host refused them or failed, which may "
                "be caused by our approximation of the vendor's tiling API"
            )
            self._unchecked(node, label, "warning", message, "")
        if left := len(sweep.groups_left):
            message = f"{left} of {len(sweep.groups)} groups of shapes were not evaluated"
            advice = f"Set `evaluations` to {2 * len(sweep.groups)} or more."
            self._unchecked(node, label, "warning", message, advice)

    def _check_cases(self, chip: Chip, host: HostProgram | None, kernel: Kernel) -> None:
        refused: list[tuple[str, Node, str]] = []
        cases = [self._decided(written, chip, host) for written in self._file.cases]
        decided = (case for case in cases if isinstance(case, Case) and case.host)
        accepted = [case for case in decided if not isinstance(case.host, HostRefusal)]
        reports = iter(kernel.reports(accepted, self._linter.runner))
        for written, case in zip(self._file.cases, cases, strict=True):
            with self._within(written.node):
                label = written.label
                if isinstance(case, InputError):
                    raise case
                if case.host is None:
                    message = "this case has no `host`, so it was not checked"
                    self._unchecked(written.node, label, "error", message, _RUN_HOST)
                elif isinstance(case.host, HostRefusal):
                    refused.append((label, written.node, case.host.refused))
                else:
                    report = self._wanted(chip, next(reports))
                    self.causes.add(report, self._name(case, chip, label))
        is_all = len(refused) == len(self._file.cases) and not self._file.families
        for label, node, said in refused:
            severity: Severity = "error" if is_all else "warning"
            self._unchecked(node, label, severity, f"the host refused this case: {said}", "")

    def _decided(
        self, written: WrittenCase, chip: Chip, host: HostProgram | None
    ) -> Case | InputError:
        """The case with its `host`. If the host code can run, it replaces the saved result."""
        try:
            return self._run(chip, host, [written.case])[0] if host else written.case
        except InputError as error:
            return error

    def _run(self, chip: Chip, host: HostProgram, cases: list[Case]) -> list[Case]:
        decided = _run(host, cases)
        for case in decided:
            self._linter.watch(chip, case)
        return decided

    def _evaluate(self, kernel: Kernel, cases: Sequence[Case]) -> Iterator[CaseReport]:
        return map(partial(self._wanted, kernel.chip), kernel.reports(cases, self._linter.runner))

    def _wanted(self, chip: Chip, report: CaseReport | InputError) -> CaseReport:
        if isinstance(report, InputError):
            raise report
        report = report.model_copy(update={"findings": tuple(filter(self._wants, report.findings))})
        self._linter.watch(chip, report)
        return report

    def _wants(self, finding: Finding) -> bool:
        return self._selection.wants(finding.rule, finding.severity)

    def _name(self, case: Case, chip: Chip, details: str) -> str:
        on_chip = f" on {chip.name}" if self._has_many_chips else ""
        return f"{case.summary}{f' ({details})' if details else ''}{on_chip}"

    def _unchecked(
        self, node: Node, label: str, severity: Severity, message: str, advice: str
    ) -> None:
        key = ("inputs",) if "inputs" in node.children else ()
        # A baseline matches this by its entry, and a known warning must not hide a later error.
        entry = label if severity == "error" else f"a part of {label}"
        issue = Issue(UNCHECKED, severity, key, message, advice, entry=entry)
        self._unchecked_parts.append(self._file.locate(issue, node))

    @contextmanager
    def _within(self, node: Node) -> Iterator[None]:
        """Turn bad input into a finding at its key, so that the other entries are still checked."""
        try:
            yield
        except InputError as error:
            self._unchecked_parts += self._file.refusals(error, node)


def _run(host: HostProgram, cases: list[Case]) -> list[Case]:
    """Run the host. The field of an error is made relative to its case."""
    try:
        return host.run(cases)
    except HostBuildError:
        raise
    except InputError as error:
        raise InputError(re.sub(r"^cases\.\d+\.", "", error.field), error.message) from None


def _coverage_of(sweep: Sweep, path: str, label: str) -> RangeCoverage:
    return RangeCoverage(
        path=path,
        entry=label,
        shapes=len(sweep.sampled),
        refused=sum(each.is_refused for each in sweep.sampled),
        groups=len(sweep.groups),
        groups_evaluated=len(sweep.groups) - len(sweep.groups_left),
        evaluations=len(sweep.reports),
    )
