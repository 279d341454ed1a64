"""The one linter behind the command and the route."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cost_model.chips import Chip
from cost_model.errors import InputError
from tilewright.inputs import SourceFile
from tilewright.linter.findings import Coverage, LintReport
from tilewright.linter.operators import is_ranges_file
from tilewright.linter.plans import Plan, plan_of, reports_of, tasks_of
from tilewright.linter.selection import Selection
from tilewright.linter.source.plan import plan_source
from tilewright.linter.tiling_files.tasks import TilingFileTask, TilingSettings
from tilewright.linter.tilings.names import holds_tilings, is_tiling_file
from tilewright.linter.values import Given
from tilewright.reader import is_build_file
from tilewright.tasks import SERIAL

if TYPE_CHECKING:
    from tilewright.linter.request import LintRequest

_PASSED_OVER = ("cmakelists.txt", ".cmake", ".md", ".py", ".sh", ".toml")
"""Files that usually accompany a kernel's source.

Any other name is read as source, so no file is silently skipped.
"""


def lint_on_chip(chip: Chip | None, request: LintRequest, profiles: tuple[Chip, ...]) -> LintReport:
    """`chip` is the one that the request names."""
    if not (chip and request.workload and request.tiling):
        return lint_files(request.files, chip, request.values, request.selection, profiles)
    from tilewright.linter.tiling_files.check import check_case
    from tilewright.linter.tilings.cases import TilingCase

    issues = check_case(TilingCase(chip, request.workload, request.tiling), request.selection)
    findings = tuple(issue.finding() for issue in issues)
    return LintReport(findings=findings, assumptions=chip.assumptions)


def lint_files(
    files: Sequence[SourceFile],
    chip: Chip | None,
    values: Mapping[str, Given],
    selection: Selection,
    profiles: tuple[Chip, ...] = (),
) -> LintReport:
    return plan_files(files, chip, values, selection, profiles).run(SERIAL)


def plan_files(
    files: Sequence[SourceFile],
    chip: Chip | None,
    values: Mapping[str, Given],
    selection: Selection,
    profiles: tuple[Chip, ...] = (),
) -> Plan:
    """`chip` is for kernel source, and for entries that name none."""
    build = [file for file in files if is_build_file(file.path)]
    files = [
        f for f in files if not (f.path.lower().endswith(_PASSED_OVER) or is_build_file(f.path))
    ]
    if ranges := next((file.path for file in files if is_ranges_file(file.path)), None):
        advice = "lint its folder from the command line, or with `paths` in Python"
        raise InputError(
            "files", f"{ranges} is a ranges file, which can only be read from disk; {advice}"
        )
    sources = [file for file in files if not holds_tilings(file)]
    plans = [_plan_sources(sources + build, chip, values, selection)] if sources else []
    plans.append(Plan([], lambda _: LintReport(assumptions=tuple(_misnamed(files)))))
    settings = TilingSettings(chip, profiles, selection)
    plans += (plan_of(TilingFileTask(file, settings)) for file in files if holds_tilings(file))
    return Plan(tasks_of(plans), lambda results: merged(reports_of(plans, results)))


def _misnamed(files: Sequence[SourceFile]) -> Iterator[str]:
    for file in files:
        if (is_tiling := holds_tilings(file)) != is_tiling_file(file.path):
            kind = "a tiling file" if is_tiling else "kernel source"
            yield f"{file.path} was read as {kind}, because of its content."


def _plan_sources(
    files: list[SourceFile], chip: Chip | None, values: Mapping[str, Given], selection: Selection
) -> Plan:
    if chip is None:
        raise InputError(
            "chip",
            f"is needed to check kernel source ({files[0].path}); "
            "give it in the request, with --chip or in tilewright.toml",
        )
    plan = plan_source(chip, files, values, selection.min_saving_percent)

    def finish(results: list[Any]) -> LintReport:
        report = plan.finish(results)
        wanted = tuple(f for f in report.findings if selection.wants(f.rule, f.severity))
        return report.model_copy(update={"findings": wanted, "assumptions": chip.assumptions})

    return Plan(plan.tasks, finish)


def merged(reports: Sequence[LintReport]) -> LintReport:
    """One report, with its findings in the order of the files' lines."""
    findings = dict.fromkeys(finding for report in reports for finding in report.findings)
    return LintReport(
        findings=tuple(sorted(findings, key=lambda f: (f.path or "", f.line or 0, f.column or 0))),
        coverage=_total([report.coverage for report in reports if report.coverage]),
        budgets=tuple(budget for report in reports for budget in report.budgets),
        copies=tuple(copy for report in reports for copy in report.copies),
        assumptions=tuple(dict.fromkeys(a for report in reports for a in report.assumptions)),
        ranges=tuple(each for report in reports for each in report.ranges),
    )


def _total(parts: list[Coverage]) -> Coverage | None:
    if len(parts) < 2:
        return next(iter(parts), None)
    return Coverage.of(
        sum(part.copies_seen for part in parts),
        sum(part.copies_checked for part in parts),
        tuple(dict.fromkeys(name for part in parts for name in part.missing_values)),
        tuple(dict.fromkeys(each for part in parts for each in part.gaps)),
    )
