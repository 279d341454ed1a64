"""From an operator's files and its cases to reports. Nothing is compiled or run here."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.pricing import Summary as KernelSummary
from cost_model.program import Position
from tilewright.cases import Case, HostDecision, HostFault, HostRefusal, tensors_of
from tilewright.inputs import SourceFile
from tilewright.inspection.arguments import Arguments, bind, is_one_call
from tilewright.inspection.group_lists import with_group_lists
from tilewright.inspection.kernels import Kernel, find_kernels, launched_among
from tilewright.inspection.notes import misplaced_names, unknown_elements, unknown_sizes
from tilewright.inspection.operator import (
    Signature,
    fills_outputs,
    is_host_file,
    written_signature,
    written_types,
)
from tilewright.inspection.reply import CaseReport, Inspection, TensorBytes
from tilewright.inspection.tensors import tensor_bytes, unknown_inputs
from tilewright.inspection.values import (
    ge_type,
    host_values,
    overridden,
    single_values,
    type_macros,
)
from tilewright.limits import MAX_FINDINGS, MAX_INSPECT_STEPS
from tilewright.linter import (
    DEFAULT_MIN_SAVING_PERCENT,
    RULES,
    CaseRun,
    CopyCall,
    Coverage,
    Finding,
    Findings,
    Given,
    SourceTotals,
    UbBudget,
    Values,
    build_texts,
    texts_of,
)
from tilewright.reader import Launch, Project, Scalar, Sources
from tilewright.timing import (
    KernelEstimate,
    NoEstimateError,
    estimate_kernel,
    launches_to_time,
    timed,
)

_NOT_ASKED = "no estimate was requested"
_STEPS_PER_BAR = 15
"""An estimate takes about as long as this many steps, for each call that it simulates."""
_CHARACTERS_PER_STEP = 16
"""Each kernel takes time in proportion to the size of the files, even if it runs little of them."""
_APPROXIMATE = (
    "This depends on a value from our approximation of the vendor's tiling API, so it may not "
    "happen on a device."
)


@dataclass
class _Outcome:
    findings: tuple[Finding, ...]
    coverage: Coverage
    tensors: tuple[TensorBytes, ...] = ()
    budgets: tuple[UbBudget, ...] = ()
    copies: tuple[CopyCall, ...] = ()
    data_assumptions: tuple[str, ...] = ()
    launches: tuple[Launch, ...] = ()
    unknown_inputs: tuple[str, ...] = ()

    @property
    def stand_ins(self) -> tuple[str, ...]:
        return tuple(sorted({each for launch in self.launches for each in launch.stand_ins}))


class Inspector:
    """Inspect one operator on one chip. Its files are parsed only once for all cases.

    `files` are those of `op_kernel` with their headers and, optionally, those of `op_host`.
    `folder` is the operator's folder, as it is written in the paths of the files.
    """

    def __init__(
        self,
        chip: Chip,
        files: Sequence[SourceFile],
        values: Mapping[str, Given] | None = None,
        *,
        folder: str = "",
        signature: Signature | None = None,
        min_saving_percent: float = DEFAULT_MIN_SAVING_PERCENT,
    ) -> None:
        self._chip, self._folder, self._min_saving_percent = chip, folder, min_saving_percent
        given = Values(values or {})
        self._given, self._operands = single_values(given), given.operands
        self._texts = texts_of(files)
        self._host_texts = {p: text for p, text in self._texts.items() if is_host_file(p)}
        self._signature = signature or written_signature(self._host_texts)
        self._types = written_types(self._host_texts)
        self._fills_outputs = fills_outputs(self._host_texts)
        self._project = Project(chip, Sources(self._texts), build_texts(files))
        self._macros = {
            name
            for text in self._texts.values()
            for name in re.findall(r"\b(?:ORIG_DTYPE|DTYPE|FORMAT)_\w+", text)
        }
        self._steps = 0
        self._start_steps = sum(map(len, self._texts.values())) // _CHARACTERS_PER_STEP

    @cached_property
    def _kernels(self) -> list[Kernel]:
        """The operator's own kernel or, if there is none, every kernel in the source."""
        return find_kernels(self._project, self._given, self._folder, is_operator=True)

    def _kernels_of(self, case: Case) -> list[Kernel]:
        if is_one_call(case):
            return self._kernels[:1]
        is_operator = bool(self._host_texts)
        kernels = find_kernels(self._project, self._given, self._folder, is_operator=is_operator)
        return launched_among(kernels, self._project, self._given)

    def inspect(self, cases: Sequence[Case], *, is_request: bool = False) -> Inspection:
        """Inspect the cases, within the limits of a request.

        With no cases, one is made from the values.
        """
        reports: list[CaseReport] = []
        for index, case in enumerate(cases or [Case()]):
            if is_request:
                self._check_limits(reports)
            try:
                reports.append(self.report(case).labelled(f"case {index + 1}" if cases else ""))
            except InputError as error:
                if error.field == "files":
                    raise
                raise InputError(f"cases.{index}.{error.field}", error.message) from None
        notes = tuple(dict.fromkeys(note for each in reports for note in self._notes_on(each)))
        if any(each.tensors and is_one_call(each) for each in reports) and self._kernels[1:]:
            root, entry = self._kernels[0]
            notes += (
                f"The source has several kernels. The cases were evaluated with `{entry.name}` "
                f"in {root}.",
            )
        return Inspection(cases=tuple(reports), notes=notes, assumptions=self._chip.assumptions)

    def _notes_on(self, report: CaseReport) -> Iterator[str]:
        """Yield the reasons why a case with no finding may still be wrong."""
        if report.tensors:
            yield from filter(None, [self._unsupported_type(report)])
            yield from misplaced_names(report, self._signature)
            yield from unknown_sizes(report)
            yield from unknown_elements(report)
        for clause in report.stand_ins:
            yield f"The bytes and the time are approximate, because {clause}."
        for assumption in report.data_assumptions:
            yield (
                "A size depends on the data in a tensor. It was evaluated only for the input "
                f"where {assumption}, so other inputs were not checked."
            )

    def _check_limits(self, reports: list[CaseReport]) -> None:
        findings = sum(len(each.findings) for each in reports)
        for used, limit, unit in (
            (self._steps, MAX_INSPECT_STEPS, "steps of evaluation"),
            (findings, MAX_FINDINGS, "findings"),
        ):
            if used > limit:
                problem = f"the first {len(reports)} case(s) reached the limit of {limit} {unit}"
                raise InputError("cases", f"{problem}; send fewer cases in one request")

    def report(self, case: Case, *, with_estimate: bool = True) -> CaseReport:
        outcome = self._evaluate(case)
        findings = self._without_approximate_errors(case, outcome)
        if reason := self._unsupported_type(case):
            update = {"severity": "warning", "help": reason, "fix": None}
            findings = tuple(
                f.model_copy(update=update) if f.severity == "error" else f for f in findings
            )
        estimate, why_not = _estimate(case, outcome) if with_estimate else (None, _NOT_ASKED)
        self._steps += len(estimate.all_bars) * _STEPS_PER_BAR if estimate else 0
        return CaseReport(
            **dict(case),
            findings=findings,
            coverage=outcome.coverage,
            tensors=outcome.tensors,
            budgets=outcome.budgets,
            copies=outcome.copies,
            data_assumptions=outcome.data_assumptions,
            unknown_inputs=outcome.unknown_inputs,
            stand_ins=outcome.stand_ins,
            estimate=estimate,
            reason=why_not,
        ).labelled("")

    def summary(self, case: Case) -> KernelSummary:
        """Return the summary from which the case's time is predicted.

        Raises NoEstimateError if there is none.
        """
        outcome = self._evaluate(case)
        if not outcome.launches:
            raise NoEstimateError(outcome.coverage.summary)
        return timed(*launches_to_time(outcome.launches), warm=case.cache == "warm").summary

    def _unsupported_type(self, case: Case) -> str | None:
        names = self._signature.inputs if self._signature else ()
        for name, given in zip(names, case.inputs, strict=False):
            for tensor in tensors_of(given):
                if name in self._types and ge_type(tensor.dtype) not in self._types[name]:
                    return (
                        f"The OpDef does not list {tensor.dtype} for `{name}`, so the framework "
                        "refuses such a case before it runs."
                    )
        return None

    def _without_approximate_errors(self, case: Case, outcome: _Outcome) -> tuple[Finding, ...]:
        """Keep an error as an error only if it is also found when the approximate values are
        unknown.
        """
        host, findings = case.host, outcome.findings
        is_approximate = outcome.stand_ins or (host and host.approximate)
        if not (is_approximate and any(f.severity == "error" for f in findings)):
            return findings
        is_decided = isinstance(host, HostDecision) and "tiling_key" not in host.approximate
        can_remain = host is None or is_decided
        again = self._evaluate(case, only_exact=True).findings if can_remain else ()
        sure = {(f.rule, f.path, f.line, f.column) for f in again if f.severity == "error"}
        return tuple(
            f.model_copy(update={"severity": "note", "help": _APPROXIMATE, "fix": None})
            if f.severity == "error" and (f.rule, f.path, f.line, f.column) not in sure
            else f
            for f in findings
        )

    def _evaluate(self, case: Case, *, only_exact: bool = False) -> _Outcome:
        host = case.host
        if isinstance(host, HostRefusal):
            return _Outcome((), Coverage.of_nothing("the host refused the case, so no kernel runs"))
        if isinstance(host, HostFault) or (host and not host.can_launch):
            return self._without_kernel(case, only_exact=only_exact)
        project, summary = self._project.for_case(None), SourceTotals()
        found = Findings(self._texts, self._min_saving_percent)
        project.takes_stand_ins = not only_exact
        calls = []
        for kernel in self._kernels_of(case):
            launches: list[Launch] = []
            if project.steps <= MAX_INSPECT_STEPS:
                arguments, values = self._bind(kernel, case, only_exact=only_exact)
                project.binding = arguments.binding
                project.steps += self._start_steps
                for variants in with_group_lists(project, kernel.root, values):
                    found.check(variants, "")
                    launches += variants
                calls.append((arguments, launches))
            for launch in launches:
                summary.add(launch)
            if not launches:
                project.notes[kernel.entry.span] = f"`{kernel.entry.name}` was not evaluated"
        self._steps += project.steps
        found.add_notes(project, self._given.keys() - self._operands)
        coverage = summary.coverage(project, set(self._given))
        tensors: list[TensorBytes] = []
        for arguments, launches in calls:
            rows = tensor_bytes(arguments, launches, is_complete=coverage.complete)
            entry = arguments.binding.entry
            named = {"kernel": entry.name} if len(calls) > 1 else {}
            tensors += (row.model_copy(update=named) for row in rows)
            written = {row.name: row.written_bytes for row in rows if row.exact}
            run = CaseRun(case, entry.span, arguments.binding, launches, written, self._host_texts)
            _check_case(run, found)
        findings = found.unsuppressed(project.sources)
        runs = (run for _, launches in calls for launch in launches for run in launch.kinds)
        doubts = {call.doubt for run in runs for call in run.calls}
        assumed = tuple(sorted({doubt.assumption for doubt in doubts} - {""}))
        budgets, copies = summary.budgets(), summary.copies()
        evaluated = tuple(launch for _, launches in calls for launch in launches)
        inputs = tuple(name for each in calls for name in unknown_inputs(*each) if coverage.gaps)
        return _Outcome(
            findings, coverage, tuple(tensors), budgets, copies, assumed, evaluated, inputs
        )

    def _bind(
        self, kernel: Kernel, case: Case, *, only_exact: bool
    ) -> tuple[Arguments, dict[str, Scalar]]:
        arguments = bind(self._chip, kernel.entry, case, self._signature, self._given)
        values = type_macros(arguments.parameters, self._macros)
        if not self._fills_outputs:
            arguments = arguments.without_outputs_to_fill()
        if isinstance(case.host, HostDecision):
            values |= host_values(case.host, only_exact=only_exact)
            if only_exact and "workspace_bytes" in case.host.approximate:
                arguments = arguments.without_workspace_size()
        return arguments, overridden(values, self._given)

    def _without_kernel(self, case: Case, *, only_exact: bool) -> _Outcome:
        self._steps += self._start_steps
        coverage = Coverage.of_nothing("the host failed, so no kernel runs")
        host = case.host
        if only_exact and isinstance(host, HostDecision) and "block_dim" in host.approximate:
            return _Outcome((), coverage)
        if isinstance(host, HostFault) and host.path:
            case = case.model_copy(
                update={"host": host.model_copy(update={"path": self._named(host.path)})}
            )
        first = next(iter(self._host_texts or self._texts), self._folder)
        run = CaseRun(case, Position(first, 1, 1, 1, 1), host_texts=self._host_texts)
        found = Findings(self._texts)
        _check_case(run, found)
        return _Outcome(found.unsuppressed(self._project.sources), coverage)

    def _named(self, path: str) -> str:
        """Convert a path relative to the operator's folder into the form that the files use."""
        joined = posixpath.normpath(posixpath.join(self._folder, path))
        ending = (each for each in self._texts if each.endswith(f"/{path}"))
        return joined if self._folder or joined in self._texts else next(ending, joined)


def _estimate(case: Case, outcome: _Outcome) -> tuple[KernelEstimate | None, str | None]:
    """Return the estimate, or the reason why there is none."""
    if not outcome.launches:
        return None, outcome.coverage.summary
    try:
        estimate = estimate_kernel(outcome.launches, warm=case.cache == "warm")
    except NoEstimateError as error:
        return None, str(error)
    doubts = []
    if outcome.stand_ins or (case.host and case.host.approximate):
        doubts.append(
            "The time depends on values from our approximation of the vendor's tiling API."
        )
    if any(finding.severity == "error" for finding in outcome.findings):
        doubts.append("This is the time of the kernel as it is written, with its errors.")
    return estimate.model_copy(update={"notes": (*estimate.notes, *doubts)}), None


def _check_case(run: CaseRun, found: Findings) -> None:
    for rule in RULES:
        for problem in rule.check_case(run) if rule.check_case else ():
            found.add(rule.name, problem.severity or rule.severity, problem)
