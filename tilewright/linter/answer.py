"""Answer `/v1/lint` within limits of memory."""

from __future__ import annotations

from cost_model import Chip, InputError
from tilewright.limits import MAX_FINDINGS
from tilewright.linter.findings import LintReport
from tilewright.linter.linter import lint, merged
from tilewright.linter.request import LintRequest
from tilewright.linter.tilings.names import is_tiling_file


def answer_lint(request: LintRequest, profiles: tuple[Chip, ...]) -> LintReport:
    """Tiling files are read one at a time: in memory, each is many times as large as its text."""
    sources = tuple(file for file in request.files if not is_tiling_file(file.path))
    tilings = [(file,) for file in request.files if is_tiling_file(file.path)]
    if not request.files:
        return lint(request, profiles)
    reports, findings = [], 0
    for files in (sources, *tilings):
        reports.append(lint(request.model_copy(update={"files": files}), profiles))
        findings += len(reports[-1].findings)
        if findings > MAX_FINDINGS:
            raise InputError(
                "files",
                f"have at least {findings} findings, and a reply lists at most {MAX_FINDINGS}; "
                "send fewer or smaller files",
            )
    return merged(reports)
