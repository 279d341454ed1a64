"""Workflow commands, which GitHub Actions shows as annotations on a pull request."""

from __future__ import annotations

from tilewright.linter.findings import Finding, LintReport

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def as_github(report: LintReport) -> str:
    lines = [_annotation(finding) for finding in report.findings]
    lines += (f"::notice title=ranges::{it.summary.translate(_DATA)}" for it in report.ranges)
    if report.coverage:
        lines.append(f"::notice title=coverage::{report.coverage.summary.translate(_DATA)}")
    return "\n".join(lines)


def _annotation(finding: Finding) -> str:
    properties = {
        "title": finding.rule,
        "file": finding.path,
        "line": finding.line,
        "endLine": finding.end_line,
    }
    # GitHub refuses columns on an annotation of several lines.
    if finding.end_line in (None, finding.line):
        properties |= {"col": finding.column, "endColumn": finding.end_column}
    listed = ",".join(f"{k}={str(v).translate(_PROPERTY)}" for k, v in properties.items() if v)
    message = f"{finding.message}\n{finding.help}".strip()
    return f"::{_LEVELS[finding.severity]} {listed}::{message.translate(_DATA)}"
