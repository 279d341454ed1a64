"""One run of the command over a batch: check it, drop what is known, fix, and judge the rest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from cost_model import Chip
from cost_model.errors import InputError
from tilewright.inputs import SourceFile, read_chip
from tilewright.linter.baseline import new_findings
from tilewright.linter.config import Config
from tilewright.linter.discovery import Batch
from tilewright.linter.findings import Finding, LintReport
from tilewright.linter.fixes import apply_fixes, save_fixed
from tilewright.linter.linter import merged, plan_files
from tilewright.linter.plans import Plan
from tilewright.linter.positions import Lines
from tilewright.linter.reading import file_finding, reason_of
from tilewright.linter.selection import OVERALL
from tilewright.linter.tilings.names import is_tiling_file

Check = Callable[[Batch], LintReport]

_MAX_FIX_PASSES = 20
FAILING_SEVERITIES = {
    "never": (),
    "error": ("error",),
    "warning": ("error", "warning"),
    "note": ("error", "warning", "note"),
}


@dataclass(frozen=True)
class Outcome:
    """What was found in a batch. `known` counts the findings that the baseline holds."""

    batch: Batch
    report: LintReport
    known: int = 0

    @property
    def texts(self) -> dict[str, str]:
        return {file.path: file.text for file in self.batch.files}

    @property
    def fails(self) -> bool:
        failing = FAILING_SEVERITIES[self.batch.config.fail_on]
        has_failing = any(finding.severity in failing for finding in self.report.findings)
        return has_failing or bool(self.too_slow) or self.lacks_coverage

    @property
    def lacks_coverage(self) -> bool:
        """Whether `fail_on_incomplete` fails the run.

        Source that never runs has no gap, but it fails too.
        """
        coverage = self.report.coverage
        if not (coverage and self.batch.config.fail_on_incomplete):
            return False
        return not coverage.complete or coverage.copies_seen > coverage.copies_checked == 0

    @property
    def too_slow(self) -> list[Finding]:
        """The tilings that take more than `max_slowdown` percent longer than the best."""
        limit = self.batch.config.max_saving_percent
        return [
            finding
            for finding in self.report.findings
            if limit is not None
            and finding.rule == OVERALL
            and (finding.saving_percent or 0) > limit
        ]


def plan_batch(batch: Batch, profiles: tuple[Chip, ...], chip: Chip | None = None) -> Plan:
    """For a batch that is no operator. `chip` replaces the one in the batch's settings."""
    config = batch.config
    chip = chip or chip_of(config, profiles)
    profiles = with_own_chip(chip, profiles)
    return plan_files(batch.files, chip, config.values, config.selection, profiles)


def chip_of(config: Config, profiles: tuple[Chip, ...]) -> Chip | None:
    return read_chip(config.chip, profiles) if config.chip else None


def with_own_chip(chip: Chip | None, profiles: tuple[Chip, ...]) -> tuple[Chip, ...]:
    """Entries may also name the chip of the run, which may come from a profile file."""
    return (chip, *profiles) if chip and not chip.assumptions else profiles


def check_batch(batch: Batch, check: Check) -> Outcome:
    return outcome_of(batch, check(batch))


def outcome_of(batch: Batch, found: LintReport) -> Outcome:
    """With what could not be read, and without what the baseline holds."""
    report = merged([found, LintReport(findings=batch.problems, assumptions=batch.remarks)])
    if batch.config.baseline is None:
        return Outcome(batch, report)
    lines = {file.path: Lines(file.text) for file in batch.files}
    new = tuple(new_findings(batch.config.baseline, report.findings, lines))
    known = len(report.findings) - len(new)
    return Outcome(batch, report.model_copy(update={"findings": new}), known)


def fixed(outcome: Outcome, check: Check, *, unsafe: bool) -> Outcome:
    """Fix and check again, in memory, until nothing is left to fix: one fix may reveal another."""
    for _ in range(_MAX_FIX_PASSES):
        changed = apply_fixes(outcome.texts, outcome.report.findings, unsafe=unsafe)
        if not changed:
            break
        outcome = _checked_again(outcome, changed, check)
    return outcome


def saved(before: Outcome, after: Outcome, check: Check) -> Outcome:
    """Write the fixed files.

    A file that cannot be written keeps its findings, and gets one more.
    """
    old_texts, unsaved, problems = before.texts, {}, list(after.batch.problems)
    for name, text in after.texts.items():
        if text != old_texts[name]:
            path = after.batch.paths[name]
            try:
                save_fixed(path, old_texts[name], text)
            except (InputError, OSError) as error:
                unsaved[name] = old_texts[name]
                problems.append(file_finding(path, f"was not fixed: {reason_of(error)}"))
    if not unsaved:
        return after
    batch = replace(after.batch, problems=tuple(problems))
    return _checked_again(replace(after, batch=batch), unsaved, check)


def _checked_again(outcome: Outcome, changed: dict[str, str], check: Check) -> Outcome:
    """Check the changed files again.

    Tiling files are independent, so unchanged ones need no second search.
    """
    texts = outcome.texts | changed
    files = tuple(SourceFile(path=path, text=text) for path, text in texts.items())
    settled = set(filter(is_tiling_file, texts)) - set(changed)
    again = check_batch(
        replace(outcome.batch, files=tuple(f for f in files if f.path not in settled)), check
    )
    kept = LintReport(
        findings=tuple(f for f in outcome.report.findings if f.path in settled),
        assumptions=outcome.report.assumptions,
    )
    return Outcome(replace(outcome.batch, files=files), merged([kept, again.report]), outcome.known)
