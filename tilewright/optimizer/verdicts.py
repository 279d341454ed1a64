"""Check that a case is still correct with other constants, and does the same work."""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.cases import HostRefusal
from tilewright.inspection import CaseReport, TensorBytes
from tilewright.linter import RULES, Finding

_SPEED_RULES = frozenset(rule.name for rule in RULES if rule.is_about_speed)
_ERROR_RULES = frozenset(rule.name for rule in RULES if rule.severity == "error")


def is_harmful(finding: Finding) -> bool:
    """An error, or a warning that is not about speed."""
    is_speed = finding.rule in _SPEED_RULES
    return finding.severity == "error" or (finding.severity == "warning" and not is_speed)


def describe(finding: Finding) -> str:
    place = f" at {finding.path}:{finding.line}" if finding.path else ""
    return f"{finding.rule}{place}: {finding.message}"


def objections(report: CaseReport, before: CaseReport) -> Iterator[str]:
    """Yield the reasons why the constants are infeasible.

    `before` is the same case with the current constants.
    """
    yield from (describe(each) for each in report.findings if each.severity == "error")
    if fault := first_fault(report, before):
        yield fault
    known = {(gap.path, gap.line) for gap in before.coverage.gaps}
    for gap in report.coverage.gaps:
        if (gap.path, gap.line) not in known:
            yield f"less of the kernel can be checked: {gap.path}:{gap.line}: {gap.reason}"
    if before.coverage.complete and not report.coverage.complete:
        yield f"less of the kernel can be checked: {report.coverage.summary}"
    was_right = not any(each.severity == "error" for each in before.findings)
    for new, old in zip(report.tensors, before.tensors, strict=False):
        yield from _other_work(new, old, was_right=was_right)


def first_fault(report: CaseReport, before: CaseReport | None = None) -> str | None:
    """Return the first fault that `before` does not have.

    This includes a suspected fault, which is only a note.
    """
    if isinstance(report.host, HostRefusal):
        return f"the host refuses it: {report.host.refused}"
    findings, budgets = (before.findings, before.budgets) if before else ((), ())
    known = {(each.rule, each.path, each.line, each.severity) for each in findings}
    for each in report.findings:
        is_new = (each.rule, each.path, each.line, each.severity) not in known
        if is_new and (is_harmful(each) or each.rule in _ERROR_RULES):
            return describe(each)
    used_bytes = max((each.used_bytes for each in budgets), default=0)
    for budget in report.budgets:
        if budget.used_bytes > max(budget.usable_bytes, used_bytes):
            return (
                f"it needs {budget.used_bytes} B of UB, but only {budget.usable_bytes} B are usable"
                + " without the reserved part" * bool(budget.excess)
            )
    return None


def _other_work(new: TensorBytes, old: TensorBytes, *, was_right: bool) -> Iterator[str]:
    """Yield differences in the work.

    The number of reads of a tensor may change, and so may the number of atomic additions to an
    output.
    """
    if old.role == "workspace":
        return
    if old.exact and not new.exact:
        yield f"less of the kernel can be checked: the accesses to `{new.name}` are not all known"
    size = old.size_bytes
    if old.role == "input" and size and new.read_bytes < min(old.read_bytes, size):
        yield (
            f"the kernel does different work: it reads {new.read_bytes} B of `{new.name}`, which "
            f"has {size} B"
        )
    if size is not None and (old.written_bytes > size or not was_right):
        is_same = new.written_bytes >= min(old.written_bytes, size)
    else:
        is_same = new.written_bytes == old.written_bytes
    if not is_same:
        yield (
            f"the kernel does different work: it writes {new.written_bytes} B of `{new.name}` "
            f"instead of {old.written_bytes} B"
        )
