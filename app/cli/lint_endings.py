"""How a run of the command ends: what it prints and writes, and its exit status.

Remarks go to standard error, so that a pipe gets only the report.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from typer import echo

from app.cli.lint_views import as_text, counted, listed, notes_hint, tally
from tilewright import linter
from tilewright.inputs import printable
from tilewright.linter import (
    UNREADABLE,
    Config,
    Lines,
    LintReport,
    Outcome,
    fix_diff,
    is_fixable,
    merged,
    write_baseline,
)

PASSED, FAILED, BAD_INPUT = 0, 1, 2


def show_report(outcomes: Sequence[Outcome], form: str, *, show_notes: bool) -> int:
    report = merged([outcome.report for outcome in outcomes])
    if form == "text":
        show_notes = show_notes or any(_asks_for_notes(each.batch.config) for each in outcomes)
        shown = {"findings": listed(report.findings, show_notes=show_notes)}
        body = as_text(report.model_copy(update=shown), _lines(outcomes))
        echo("\n\n".join(filter(None, [body, _summary(outcomes, report, show_notes=show_notes)])))
    elif form == "json":
        echo(report.model_dump_json(indent=2))
    else:
        echo((linter.as_sarif if form == "sarif" else linter.as_github)(report))
    for outcome in outcomes:
        for slow in outcome.too_slow:
            limit = outcome.batch.config.max_slowdown
            _remark(f"{slow.path}:{slow.line}: slower than the best by more than {limit:g}%")
        if outcome.lacks_coverage and (coverage := outcome.report.coverage):
            subject = outcome.batch.operator or "kernel source"
            _remark(f"The coverage of {subject} is incomplete: {coverage.summary}")
    return _status(outcomes, any(outcome.fails for outcome in outcomes))


def show_fixed(before: Sequence[Outcome], after: Sequence[Outcome]) -> None:
    for path in _changes(before, after):
        _remark(f"Fixed {path}")


def show_diff(before: Sequence[Outcome], after: Sequence[Outcome]) -> int:
    """Print the fixes as a diff.

    The status is a failure if a file would change, or if a finding with no fix fails the run.
    """
    changes = _changes(before, after)
    paths = {name: path for outcome in before for name, path in outcome.batch.paths.items()}
    for name, (old, new) in changes.items():
        echo(fix_diff(paths[name], old, new), nl=False)
    left = tally(merged([outcome.report for outcome in after]))
    _remark(f"Would fix {counted(len(changes), 'file')}, leaving {left}.")
    return _status(after, bool(changes) or any(outcome.fails for outcome in after))


def record_baseline(outcomes: Sequence[Outcome], file: Path) -> int:
    findings = merged([outcome.report for outcome in outcomes]).findings
    if status := _status(outcomes, fails=False):
        return status
    write_baseline(file, findings, _lines(outcomes))
    _remark(f"Recorded {counted(len(findings), 'finding')} in {file}")
    return PASSED


def _status(outcomes: Sequence[Outcome], fails: bool) -> int:
    unread = [f for outcome in outcomes for f in outcome.report.findings if f.rule == UNREADABLE]
    if unread:
        first = unread[0]
        _remark(f"error: {first.path}:{first.line}:{first.column}: {first.message}")
        return BAD_INPUT
    return FAILED if fails else PASSED


def _asks_for_notes(config: Config) -> bool:
    """Whether notes must be listed, because they fail the run or were selected."""
    return config.fail_on == "note" or bool(config.select)


def _summary(outcomes: Sequence[Outcome], report: LintReport, *, show_notes: bool) -> str:
    files = counted(len({path for outcome in outcomes for path in outcome.texts}), "file")
    known = sum(outcome.known for outcome in outcomes)
    safe = sum(is_fixable(finding, unsafe=False) for finding in report.findings)
    unsafe = sum(is_fixable(finding, unsafe=True) for finding in report.findings) - safe
    sentences = [
        f"Checked {files}: found {tally(report)}.",
        notes_hint(report.findings, show_notes=show_notes),
        f"The baseline hides {known} more." * bool(known),
        f"--fix corrects {safe}." * bool(safe),
        f"--fix --unsafe-fixes corrects {unsafe}{' more' * bool(safe)}." * bool(unsafe),
    ]
    return "\n".join([*map(printable, report.assumptions), " ".join(filter(None, sentences))])


def _changes(before: Sequence[Outcome], after: Sequence[Outcome]) -> dict[str, tuple[str, str]]:
    return {
        old.path: (old.text, new.text)
        for first, last in zip(before, after, strict=True)
        for old, new in zip(first.batch.files, last.batch.files, strict=True)
        if old != new
    }


def _lines(outcomes: Sequence[Outcome]) -> dict[str, Lines]:
    return {file.path: Lines(file.text) for outcome in outcomes for file in outcome.batch.files}


def _remark(text: str) -> None:
    echo(printable(text), err=True)
