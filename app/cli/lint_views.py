"""The text report of `lint`, for a terminal or a CI log."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePath

from rich.cells import cell_len
from typer import style

from tilewright.inputs import printable
from tilewright.linter import Coverage, Finding, Lines, LintReport, UbBudget

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_SHOWN_CHARACTERS = 120
_ABOUT_COVERAGE = ("not-evaluated", "shapes-unchecked", "unused-value", "invalid-suppression")


def as_text(report: LintReport, lines: Mapping[str, Lines]) -> str:
    """Return the report with colours. `typer.echo` removes them if the output is not a terminal."""
    blocks = [_finding(finding, lines) for finding in report.findings]
    blocks += [_budget(budget) for budget in report.budgets]
    if report.ranges:
        blocks.append(f"{printable(each.summary)}." for each in report.ranges)
    if report.coverage:
        blocks.append(coverage_lines(report.coverage))
    return "\n\n".join("\n".join(block) for block in blocks)


def listed(findings: Iterable[Finding], *, show_notes: bool) -> tuple[Finding, ...]:
    """Return the findings to list.

    Notes are only counted, except those that say what was not checked.
    """
    return tuple(
        finding
        for finding in findings
        if show_notes or finding.severity != "note" or finding.rule in _ABOUT_COVERAGE
    )


def notes_hint(findings: Sequence[Finding], *, show_notes: bool) -> str:
    hidden = len(findings) - len(listed(findings, show_notes=show_notes))
    return f"--show-notes lists {counted(hidden, 'note')}." if hidden else ""


def tally(report: LintReport) -> str:
    """Count the findings, as in `1 error, 2 warnings`."""
    counts = Counter[str](finding.severity for finding in report.findings)
    return ", ".join(counted(counts[name], name) for name in _COLOURS if counts[name]) or "nothing"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _finding(finding: Finding, lines: Mapping[str, Lines]) -> Iterator[str]:
    colour = _COLOURS[finding.severity]
    place = style(printable(f"{finding.path}:{finding.line}:{finding.column}:"), bold=True)
    label = style(f"{finding.severity}[{finding.rule}]", fg=colour, bold=True)
    yield f"{place} {label} {printable(finding.message)}"
    file = lines.get(finding.path or "")
    if file and (line := file.text_of(finding.line)).strip():
        yield from _marked(printable(line), finding, colour)
    if finding.entry:
        yield f"  entry: {printable(finding.entry)}"
    if len(finding.calls) > 1:
        steps = (
            f"{call.function} ({PurePath(call.path).name}:{call.line})" for call in finding.calls
        )
        yield f"  calls: {printable(' > '.join(steps))}"
    if finding.help:
        yield f"  help: {printable(finding.help)}"
    if finding.fix:
        yield f"  fix ({finding.fix.safety}): {printable(finding.fix.title)}"


def coverage_lines(coverage: Coverage, most: int = 10) -> Iterator[str]:
    yield f"Coverage: {printable(coverage.summary)}."
    for each in coverage.gaps[:most]:
        yield printable(f"  {each.path}:{each.line}: {each.reason}")
    if len(coverage.gaps) > most:
        yield "  and more, which `--format json` lists"


def _marked(line: str, finding: Finding, colour: str) -> Iterator[str]:
    start = (finding.column or 1) - 1
    on_one_line = finding.end_column and finding.end_line == finding.line
    end = (finding.end_column or 0) - 1 if on_one_line else len(line.rstrip())
    left = max(0, start - _SHOWN_CHARACTERS // 2) if len(line) > _SHOWN_CHARACTERS else 0
    right = left + _SHOWN_CHARACTERS
    carets = "^" * max(1, cell_len(line[start : min(end, right)]))
    yield f"{finding.line:>5} | {line[left:right].rstrip()}"
    yield f"{'':>5} | {' ' * cell_len(line[left:start])}{style(carets, fg=colour)}"


def _budget(budget: UbBudget) -> Iterator[str]:
    at_least = "" if budget.complete else "at least "
    yield printable(
        f"UB of {budget.kernel} ({budget.path}:{budget.line}): "
        f"{at_least}{budget.used_bytes} of {budget.usable_bytes} B{budget.excess}"
    )
    width = max((len(item.name) for item in budget.buffers), default=0)
    for item in budget.buffers:
        count, size = ("?" if n is None else n for n in (item.buffers, item.buffer_bytes))
        address = "" if item.address is None else f" at {item.address}"
        yield f"  {printable(item.name):<{width}}  {count} x {size} B{address}"
