"""From an operator's files and its cases to reports. Nothing is compiled or run here."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.program import Position
from tilewright.cases import Case, HostDecision, HostFault, HostRefusal
from tilewright.inspection.arguments import Arguments, bind
from tilewright.inspection.operator import (
    Signature,
    entry_files,
    is_host_file,
    plain_name,
    written_signature,
)
from tilewright.inspection.reply import CaseReport, Inspection, TensorBytes
from tilewright.inspection.tensors import tensor_bytes
from tilewright.inspection.values import host_values, overridden, single_values, type_macros
from tilewright.linter import (
    DEFAULT_MIN_SAVING_PERCENT,
    RULES,
    CaseRun,
    Coverage,
    Finding,
    Findings,
    Given,
    SourceFile,
    Summary,
    UbBudget,
    texts_of,
)
from tilewright.reader import Entry, Launch, Project, Sources

_NO_ESTIMATE = "the time of a kernel that is read from source is not estimated yet"
_APPROXIMATE = (
    "This depends on a value that stands in for the answer of the vendor's tiling helper, "
    "so it may not happen."
)


@dataclass
class _Outcome:
    findings: tuple[Finding, ...]
    coverage: Coverage
    tensors: tuple[TensorBytes, ...] = ()
    budgets: tuple[UbBudget, ...] = ()


def inspect_cases(
    chip: Chip,
    files: Sequence[SourceFile],
    cases: Sequence[Case],
    values: Mapping[str, Given] | None = None,
) -> Inspection:
    """With no cases there is one, made of the values."""
    return Inspector(chip, files, values).inspect(cases)


class Inspector:
    """One operator on one chip. Its files are parsed once, however many cases are inspected.

    `files` are those of `op_kernel` with their headers and, optionally, those of `op_host`.
    `folder` is the operator's, as the paths of the files spell it.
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
        self._given = single_values(values or {})
        self._texts = texts_of(files)
        self._host_texts = {p: text for p, text in self._texts.items() if is_host_file(p)}
        self._signature = signature or written_signature(self._host_texts)
        self._project = Project(chip, Sources(self._texts))
        self._macros = {
            name
            for text in self._texts.values()
            for name in re.findall(r"\b(?:ORIG_DTYPE|DTYPE|FORMAT)_\w+", text)
        }
        self._entry: tuple[str, Entry] | None = None

    def inspect(self, cases: Sequence[Case]) -> Inspection:
        reports = []
        for index, case in enumerate(cases or [Case()]):
            try:
                reports.append(self.report(case, f"case {index + 1}" if cases else ""))
            except InputError as error:
                if error.field == "files":
                    raise
                raise InputError(f"cases.{index}.{error.field}", error.message) from None
        return Inspection(cases=tuple(reports), assumptions=self._chip.assumptions)

    def report(self, case: Case, label: str = "") -> CaseReport:
        """Each finding names the case by `label` and its shapes."""
        outcome = self._evaluate(case)
        name = ": ".join(filter(None, (label, case.summary))) or None
        findings = self._without_approximate_errors(case, outcome.findings)
        return CaseReport(
            **dict(case),
            findings=tuple(finding.model_copy(update={"entry": name}) for finding in findings),
            coverage=outcome.coverage,
            tensors=outcome.tensors,
            budgets=outcome.budgets,
            reason=_NO_ESTIMATE,
        )

    def _without_approximate_errors(
        self, case: Case, findings: tuple[Finding, ...]
    ) -> tuple[Finding, ...]:
        """An error stays one only if it is also found with the approximate values unknown."""
        host = case.host
        if not (host and host.approximate and any(f.severity == "error" for f in findings)):
            return findings
        can_remain = isinstance(host, HostDecision) and "tiling_key" not in host.approximate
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
        root, entry = self._find_entry()
        arguments = bind(self._chip, entry, case, self._signature)
        if host and only_exact and "workspace_bytes" in host.approximate:
            arguments = arguments.without_workspace_size()
        values = type_macros(arguments.parameters, self._macros)
        values |= host_values(host, only_exact=only_exact) if host else {}
        project = self._project.for_case(arguments.binding)
        variants = list(project.launches(root, overridden(values, self._given)))
        return self._outcome(case, arguments, project, variants)

    def _outcome(
        self, case: Case, arguments: Arguments, project: Project, variants: list[list[Launch]]
    ) -> _Outcome:
        found, summary = Findings(self._texts, self._min_saving_percent), Summary()
        launches = [launch for each in variants for launch in each]
        for each in variants:
            found.check(each, "")
        for launch in launches:
            summary.add(launch)
        found.add_notes(project, set(self._given))
        coverage = summary.coverage(project, set(self._given))
        binding = arguments.binding
        run = CaseRun(
            case,
            binding.entry.span,
            binding,
            arguments.pure_outputs,
            launches,
            coverage.complete,
            self._host_texts,
        )
        tensors = tensor_bytes(arguments, launches, is_complete=coverage.complete)
        return _Outcome(self._case_findings(run, found), coverage, tensors, summary.budgets())

    def _without_kernel(self, case: Case, *, only_exact: bool) -> _Outcome:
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
        return _Outcome(self._case_findings(run, Findings(self._texts)), coverage)

    def _named(self, path: str) -> str:
        """A path from the operator's folder, as the files spell it."""
        joined = posixpath.normpath(posixpath.join(self._folder, path))
        ending = (each for each in self._texts if each.endswith(f"/{path}"))
        return joined if self._folder or joined in self._texts else next(ending, joined)

    def _case_findings(self, run: CaseRun, found: Findings) -> tuple[Finding, ...]:
        for rule in RULES:
            for problem in rule.check_case(run) if rule.check_case else ():
                found.add(rule.name, problem.severity or rule.severity, problem)
        return found.unsuppressed(self._project.sources)

    def _find_entry(self) -> tuple[str, Entry]:
        if self._entry is None:
            paths = [p for p, t in self._texts.items() if "__global__" in t and not is_host_file(p)]
            for path in entry_files(paths, self._chip.arch.id, self._folder):
                entries = self._project.entries(path, self._given)
                stem = plain_name(posixpath.basename(path).partition(".")[0].removesuffix("_apt"))
                if entries:
                    self._entry = path, max(entries, key=lambda e: plain_name(e.name) == stem)
                    break
            else:
                raise InputError(
                    "files", f"have no `__global__` kernel for {self._chip.title}; give op_kernel"
                )
        return self._entry
