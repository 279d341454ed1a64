"""A list of known findings, so that an old codebase fails only on new ones.

A finding is identified by its file, its rule and its subject: the entry of a tiling file, or the
text of a source line. So it still matches when lines move, or when its message or its figures
change.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import ValidationError

from cost_model.errors import InputError
from cost_model.schema import Model, Version1
from tilewright.files import check_output, write_atomically
from tilewright.inputs import as_text, describe, text_of
from tilewright.linter.findings import Finding
from tilewright.linter.positions import Lines
from tilewright.linter.selection import can_be_ignored


class _Known(Model):
    path: str
    """Relative to the baseline file."""
    rule: str
    about: str


class _Baseline(Model):
    version: Version1
    findings: tuple[_Known, ...]


def _about(finding: Finding, lines: Mapping[str, Lines]) -> str:
    """What a finding is about, in words that do not depend on its position."""
    file = lines.get(finding.path or "")
    if finding.entry or not file:
        return finding.entry or ""
    return " ".join(file.text_of(finding.line).split())


def _known(file: Path, finding: Finding, lines: Mapping[str, Lines]) -> _Known:
    path = os.path.relpath(Path(finding.path or "").resolve(), file.resolve().parent)
    return _Known(path=Path(path).as_posix(), rule=finding.rule, about=_about(finding, lines))


def _parsed(data: bytes) -> _Baseline:
    return _Baseline.model_validate_json(as_text(data))


def check_baseline_output(file: Path, *, force: bool) -> None:
    check_output(file, "a baseline from --write-baseline", _parsed, force=force)


def write_baseline(file: Path, findings: Iterable[Finding], lines: Mapping[str, Lines]) -> None:
    """Record `findings`, sorted so that diffs stay small."""
    known = [_known(file, finding, lines) for finding in findings]
    known.sort(key=lambda item: (item.path, item.rule, item.about))
    text = _Baseline(version=1, findings=tuple(known)).model_dump_json(indent=2)
    write_atomically(file, f"{text}\n".encode())


def new_findings(
    file: Path, findings: Iterable[Finding], lines: Mapping[str, Lines]
) -> list[Finding]:
    """Return the findings that are not in the baseline. Each record matches only one finding."""
    try:
        baseline = _Baseline.model_validate_json(text_of(file.read_bytes(), file))
    except ValidationError as error:
        problem = describe(error).partition("\n")[0]
        raise InputError(
            str(file), f"cannot be read as a file from --write-baseline: {problem}"
        ) from None
    unused, new = Counter(baseline.findings), []
    for finding in findings:
        known = _known(file, finding, lines)
        unused[known] -= 1
        if unused[known] < 0 or not can_be_ignored(finding.rule):
            new.append(finding)
    return new
