"""SARIF 2.1.0, for code-scanning dashboards."""

from __future__ import annotations

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tilewright.linter.findings import Finding, Fix, LintReport, TextEdit
from tilewright.linter.rules import RULES

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def as_sarif(report: LintReport) -> str:
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "help": {"text": rule.doc, "markdown": rule.doc},
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in RULES
    ]
    run: dict[str, Any] = {
        "tool": {
            "driver": {"name": "tilewright", "version": version("tilewright"), "rules": rules}
        },
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding) for finding in report.findings],
    }
    if report.coverage:
        run["properties"] = {"coverage": report.coverage.model_dump()}
    if report.ranges:
        run["properties"]["ranges"] = [each.model_dump() for each in report.ranges]
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _result(finding: Finding) -> dict[str, Any]:
    place = {"artifactLocation": _artifact(finding.path or ""), "region": _region(finding)}
    result: dict[str, Any] = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": f"{finding.message}\n{finding.help}".strip()},
        "locations": [{"physicalLocation": place}],
    }
    if finding.saving_us is not None:
        result["properties"] = {"saving_us": finding.saving_us}
    if finding.fix:
        result["fixes"] = [_fix(finding.fix)]
    return result


def _fix(fix: Fix) -> dict[str, Any]:
    changes = [
        {
            "artifactLocation": _artifact(path),
            "replacements": [
                {"deletedRegion": _region(edit), "insertedContent": {"text": edit.text}}
                for edit in fix.edits
                if edit.path == path
            ],
        }
        for path in dict.fromkeys(edit.path for edit in fix.edits)
    ]
    return {"description": {"text": fix.title}, "artifactChanges": changes}


def _artifact(path: str) -> dict[str, str]:
    file = Path(path)
    return {"uri": file.as_uri() if file.is_absolute() else quote(file.as_posix())}


def _region(span: Finding | TextEdit) -> dict[str, int]:
    region = {
        "startLine": span.line or 1,
        "startColumn": span.column,
        "endLine": span.end_line,
        "endColumn": span.end_column,
    }
    return {key: value for key, value in region.items() if value}
