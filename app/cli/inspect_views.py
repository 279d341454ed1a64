"""The text report of `inspect`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import typer

from app.cli.lint_views import as_text, counted, listed, notes_hint, tally
from app.cli.tables import notes, say, section
from app.cli.timing_views import show_time
from tilewright.cases import HostDecision, HostRefusal, describe_argument
from tilewright.inputs import SourceFile
from tilewright.inspection import CaseReport, Inspection, TensorBytes
from tilewright.linter import SEVERITIES, Finding, Lines, LintReport, UbBudget

_SHOWN_ITEMS = 8
_Firsts = dict[object, tuple[int, Finding]]
"""For each cause, the number of a case and the finding in that case."""


def show_inspection(reply: Inspection, files: Sequence[SourceFile], *, show_notes: bool) -> None:
    firsts = _first_of_each_cause(reply.cases)
    findings = tuple(finding for _, finding in firsts.values())
    paths = {finding.path for finding in findings}
    lines = {file.path: Lines(file.text) for file in files if file.path in paths}
    for number, case in enumerate(reply.cases, 1):
        _show_case(number, case)
        show_time(case)
        _show_findings(listed(case.findings, show_notes=show_notes), number, firsts, lines)
        _show_coverage(case)
    notes(reply.notes + reply.assumptions)
    refused = sum(isinstance(case.host, HostRefusal) for case in reply.cases)
    unchecked = sum(case.is_unchecked for case in reply.cases)
    parts = [f"Found {tally(LintReport(findings=findings))} in {counted(len(reply.cases), 'case')}"]
    parts += [f"the host refused {refused}"] * bool(refused)
    parts += [f"{unchecked} not checked completely"] * bool(unchecked)
    say(f"\n{'; '.join(parts)}. {notes_hint(findings, show_notes=show_notes)}".rstrip(), "bold")


def _first_of_each_cause(cases: Sequence[CaseReport]) -> _Firsts:
    """For each cause, find the first case in which it has its highest severity."""
    firsts: _Firsts = {}
    for severity in SEVERITIES:
        for number, case in enumerate(cases, 1):
            for finding in (each for each in case.findings if each.severity == severity):
                firsts.setdefault(finding.cause, (number, finding))
    return firsts


def _show_case(number: int, case: CaseReport) -> None:
    outputs = ", ".join(map(describe_argument, case.outputs or ()))
    call = " -> ".join(filter(None, (case.summary, outputs))) or "the given values"
    say("\n" * (number > 1) + f"Case {number}: {call}", "bold")
    section("Host", _host_rows(case))
    for budget in case.budgets:
        _show_budget(budget)
    header = ("name", "role", "size", "read", "written")
    section("Tensors, in bytes, summed over cores", map(_tensor_row, case.tensors), header)
    if not all(each.exact for each in case.tensors):
        say(
            "  (?) is not exact. Calls that were not evaluated are missing, and calls that may not "
            "run are all counted."
        )


def _show_findings(
    findings: Sequence[Finding], number: int, firsts: _Firsts, lines: Mapping[str, Lines]
) -> None:
    """Describe each cause in only one case. The other cases refer to that one."""
    if findings:
        say("\nFindings", "bold")
    if own := [each for each in findings if firsts[each.cause][0] == number]:
        unlabelled = tuple(each.model_copy(update={"entry": None}) for each in own)
        typer.echo(as_text(LintReport(findings=unlabelled), lines))
    for each in (each for each in findings if each not in own):
        label = f"{each.severity}[{each.rule}]"
        say(f"{each.path}:{each.line}:{each.column}: {label} as in case {firsts[each.cause][0]}")


def _show_coverage(case: CaseReport) -> None:
    state = "complete" if case.coverage.complete else "not complete"
    say(f"\nCoverage is {state}: {case.coverage.summary}.")
    for gap in case.coverage.gaps:
        say(f"  {gap.path}:{gap.line}: {gap.reason}")


def _host_rows(case: CaseReport) -> Iterator[tuple[str, str]]:
    host = case.host
    if case.attrs:
        yield "attributes", _fields(case.attrs)
    if isinstance(host, HostDecision):
        library = next((each.library_bytes for each in case.tensors if each.library_bytes), 0)
        yield "tiling key", str(host.tiling_key)
        yield "blockDim", str(host.block_dim) + ", in batch mode" * (host.schedule_mode == 1)
        included = f", including {library:,} B for the vendor's library" if library else ""
        yield "workspace", f"{host.workspace_bytes:,} B{included}"
        yield "TilingData", _fields(host.tiling_data)
        if host.approximate:
            yield "approximate", ", ".join(host.approximate)
    elif host:
        yield ("refused", host.refused) if isinstance(host, HostRefusal) else ("fault", host.fault)
        if host.approximate:
            yield (
                "approximate",
                "this may be caused by our approximation of the vendor's tiling API",
            )


def _fields(fields: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={_value(value)}" for name, value in fields.items())


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{_fields(value)}}}"
    if isinstance(value, list | tuple):
        more = f",... {len(value)} in total" if value[_SHOWN_ITEMS:] else ""
        return f"[{','.join(map(_value, value[:_SHOWN_ITEMS]))}{more}]"
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _show_budget(budget: UbBudget) -> None:
    at_least = "" if budget.complete else "at least "
    rows = [
        (
            item.name,
            f"{_number(item.buffers)} x {_number(item.buffer_bytes)} B",
            "" if item.address is None else f"at {item.address}",
        )
        for item in budget.buffers
    ]
    used = f"{at_least}{budget.used_bytes:,} of {budget.usable_bytes:,} B{budget.excess}"
    section(f"UB of {budget.kernel}: {used}", rows)


def _tensor_row(tensor: TensorBytes) -> tuple[str, ...]:
    moved = (
        f"{n:,}{'' if tensor.exact else ' (?)'}" for n in (tensor.read_bytes, tensor.written_bytes)
    )
    name = f"{tensor.kernel}: {tensor.name}" if tensor.kernel else tensor.name
    return name, tensor.role, _number(tensor.size_bytes), *moved


def _number(value: int | None) -> str:
    return "?" if value is None else f"{value:,}"
