"""What was found in one translation unit, as plain data, and the sum over several units.

A function that no kernel calls is evaluated alone. That says nothing new if an earlier unit has
reached the same copies, so the sum leaves such results out.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cost_model.program import Position
from cost_model.schema import Model
from tilewright.linter import findings
from tilewright.linter.findings import SEVERITIES, CopyCall, Coverage, Finding, Severity, UbBudget
from tilewright.linter.source.merging import one_for_each_cause
from tilewright.reader import ReadGap


class Found(NamedTuple):
    """There is one finding for each `kind` and `span`."""

    kind: str
    span: Position
    finding: Finding
    joint: Position | None = None
    alone_at: tuple[Position, ...] = ()
    """The copies of the function, if it was found only in a function that was evaluated alone."""


class Budget(NamedTuple):
    span: Position
    budget: UbBudget
    alone_at: tuple[Position, ...]


class Site(NamedTuple):
    span: Position
    checked: bool
    checked_in_kernels: bool


class Reached(NamedTuple):
    """What the coverage is computed from."""

    counted: tuple[Position, ...]
    """The copies that count, whether they were reached or not."""
    registers: tuple[Position, ...]
    sites: tuple[Site, ...]
    matmuls: tuple[tuple[Position, bool], ...]
    """Whether each call of the Matmul library was evaluated. It counts as one copy."""
    unread: tuple[ReadGap, ...]
    hidden: tuple[ReadGap, ...]
    gaps: tuple[tuple[ReadGap, bool], ...]
    """Each with whether a kernel met it, and not only a function alone."""


class UnitReport(Model):
    found: tuple[Found, ...]
    reached: Reached
    copies: tuple[CopyCall, ...]
    """One for each of `reached.sites`."""
    budgets: tuple[Budget, ...]
    used_values: tuple[str, ...]


def finding_at(rule: str, severity: Severity, span: Position, message: str) -> Finding:
    place = dict(zip(Position._fields[:5], span, strict=False))
    return Finding(rule=rule, severity=severity, message=message, **place)


def note_at(rule: str, span: Position, message: str) -> Found:
    """Unlike other findings, several notes of one rule may have the same place."""
    return Found(f"{rule} {message}", span, finding_at(rule, "note", span, message))


def is_more_severe(severity: Severity, earlier: Finding) -> bool:
    return SEVERITIES.index(severity) < SEVERITIES.index(earlier.severity)


def in_order(found: Iterable[Found]) -> tuple[Finding, ...]:
    ordered = sorted(found, key=lambda each: (each.span[:3], each.finding.rule))
    return one_for_each_cause((each.finding, each.joint) for each in ordered)


def found_in(units: Sequence[UnitReport]) -> list[Found]:
    """For each rule and place, the first one with the highest severity."""
    kept: dict[tuple[str, Position], Found] = {}
    for unit, earlier in _with_earlier_sites(units):
        for each in unit.found:
            other = kept.get((each.kind, each.span))
            is_new = not other or is_more_severe(each.finding.severity, other.finding)
            if is_new and not (each.alone_at and earlier.issuperset(each.alone_at)):
                kept[each.kind, each.span] = each
    return list(kept.values())


def budgets_in(units: Sequence[UnitReport]) -> tuple[UbBudget, ...]:
    fullest: dict[Position, UbBudget] = {}
    for unit, earlier in _with_earlier_sites(units):
        for span, budget, alone_at in unit.budgets:
            is_new = span not in fullest or budget.used_bytes > fullest[span].used_bytes
            if is_new and not (alone_at and earlier.issuperset(alone_at)):
                fullest[span] = budget
    return tuple(fullest[span] for span in sorted(fullest))


def copies_in(units: Sequence[UnitReport]) -> tuple[CopyCall, ...]:
    first: dict[Position, CopyCall] = {}
    for unit in units:
        for site, copy in zip(unit.reached.sites, unit.copies, strict=True):
            first.setdefault(site.span, copy)
    for span, checked in _checked([unit.reached for unit in units]).items():
        if checked != first[span].checked:
            first[span] = first[span].model_copy(update={"checked": checked})
    return tuple(first[span] for span in sorted(first))


def coverage_of(parts: Sequence[Reached], given: set[str]) -> Coverage:
    """`given` has the names of the values that the user gave."""
    checked = _checked(parts)
    seen = {span for part in parts for span in part.counted} | checked.keys()
    seen -= {span for part in parts for span in part.registers}
    sites = [is_checked for span, is_checked in checked.items() if span in seen]
    matmuls: dict[Position, bool] = {}
    for span, is_checked in (each for part in parts for each in part.matmuls):
        matmuls[span] = matmuls.get(span, True) and is_checked
    gaps = {gap.span: gap for part in parts for gap in part.unread}
    gaps |= {gap.span: gap for part in parts for gap in part.hidden} | _gaps(parts)
    missing = Counter(name for gap in gaps.values() for name in gap.missing - given - {"_"})
    unchecked = tuple(
        findings.Gap(path=span.path, line=span.line, reason=gap.message)
        for span, gap in gaps.items()
    )
    names = tuple(sorted(missing, key=lambda name: (-missing[name], name)))
    total = len(seen) + len(matmuls)
    coverage = Coverage.of(total, sum(sites) + sum(matmuls.values()), names, unchecked)
    if unreached := len(seen) - len(sites):
        summary = f"{coverage.summary} ({unreached} not reached)"
        return coverage.model_copy(update={"summary": summary})
    return coverage


def _with_earlier_sites(units: Sequence[UnitReport]) -> Iterator[tuple[UnitReport, set[Position]]]:
    earlier: set[Position] = set()
    for unit in units:
        yield unit, earlier
        earlier.update(site.span for site in unit.reached.sites)


def _checked(parts: Sequence[Reached]) -> dict[Position, bool]:
    checked: dict[Position, bool] = {}
    for span, is_checked, in_kernels in (site for part in parts for site in part.sites):
        checked[span] = checked[span] and in_kernels if span in checked else is_checked
    return checked


def _gaps(parts: Sequence[Reached]) -> dict[Position, ReadGap]:
    gaps: dict[Position, ReadGap] = {}
    sites_by_file: dict[str, set[Position]] = {}
    for part in parts:
        for gap, in_kernel in part.gaps:
            if in_kernel or not any(map(gap.covers, sites_by_file.get(gap.span.path, ()))):
                earlier = gaps.get(gap.span, gap)
                gaps[gap.span] = earlier._replace(missing=earlier.missing | gap.missing)
        for site in part.sites:
            sites_by_file.setdefault(site.span.path, set()).add(site.span)
    return gaps
