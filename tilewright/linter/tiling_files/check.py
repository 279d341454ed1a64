"""Check an entry on each of its chips and shapes, and keep one finding for each fault."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import ValidationError

from cost_model.chips import Chip, find_chip
from cost_model.errors import InputError
from tilewright.linter.rules import RULES
from tilewright.linter.selection import OVERALL, UNREADABLE, Selection
from tilewright.linter.tiling_files.entries import Entry
from tilewright.linter.tiling_files.ranges import Point, Template
from tilewright.linter.tilings.advice import Priced
from tilewright.linter.tilings.cases import TilingCase
from tilewright.linter.tilings.issue import Issue, unreadable
from tilewright.linter.tilings.repair import recommended_keys, repair_all
from tilewright.linter.tilings.rewrite import described

MAX_PRICED_SHAPES = 5
"""Advice needs a search, so it is computed for only this many shapes of an entry, from the smallest
to the largest.
"""


class Verdict(NamedTuple):
    issues: list[Issue]
    assumptions: tuple[str, ...] = ()


def check_case(case: TilingCase, selection: Selection) -> list[Issue]:
    """One tiling at one shape. Raises InputError if they do not belong together."""
    issues = _with_repair(_wanted(case.issues(), selection), [case], selection)
    return issues + _advice(case, selection)


def check_entry(
    entry: Entry, default_chip: Chip | None, profiles: tuple[Chip, ...], selection: Selection
) -> Verdict:
    try:
        chips = _chips(entry, default_chip, profiles)
        template = Template(entry)
        sweeps = [_Sweep(entry, template, chip) for chip in chips]
    except InputError as error:
        return Verdict(unreadable(error))
    selection = replace(selection, muted=entry.ignore)
    cases = [case for sweep in sweeps for case in sweep.cases]
    faults = _wanted([issue for sweep in sweeps for issue in sweep.faults()], selection)
    advice = [issue for sweep in sweeps for issue in sweep.advice(selection)]
    if len(sweeps) > 1 or template.axes:
        # The fastest tiling for one chip or shape is not the fastest for another.
        advice = [replace(issue, corrected_keys=None) for issue in advice]
    issues = _with_repair(faults, cases, selection) + advice
    if not template.is_literal:
        issues = [replace(issue, corrected_keys=None) for issue in issues]
    notes = [note for chip in chips for note in chip.assumptions]
    if default_chip and default_chip not in chips:
        own = ", ".join(chip.name for chip in chips)
        notes.append(
            f"A tiling file names its own chip, {own}, which is used instead of "
            f"{default_chip.name}."
        )
    return Verdict(issues, tuple(notes))


def _chips(entry: Entry, default: Chip | None, profiles: tuple[Chip, ...]) -> list[Chip]:
    if entry.chip:
        return list(dict.fromkeys(find_chip(name, profiles) for name in entry.chip))
    if default is None:
        raise InputError("chip", "is missing; name one in the file, or give --chip")
    return [default]


def _wanted(issues: list[Issue], selection: Selection) -> list[Issue]:
    return [issue for issue in issues if selection.wants(issue.rule, issue.severity)]


def _advice(case: TilingCase, selection: Selection) -> list[Issue]:
    """Run the speed rules.

    A rule may give a note instead of a warning, so it runs if either is selected.
    """
    checks = [
        rule.check_tiling
        for rule in RULES
        if rule.check_tiling and any(selection.wants(rule.name, s) for s in (rule.severity, "note"))
    ]
    if not (checks and case.can_be_priced):
        return []
    priced = Priced(case, selection.min_saving_percent)
    issues = [issue for check in checks for issue in check(priced)]
    return _wanted(sorted(issues, key=lambda issue: -(issue.saving_us or 0)), selection)


def _with_repair(issues: list[Issue], cases: list[TilingCase], selection: Selection) -> list[Issue]:
    """Give the faults of a tiling the one change that makes it legal in every case."""
    if not any(issue.key[:1] == ("tiling",) for issue in issues):
        return issues
    keys = repair_all(cases)
    if keys is None and len(cases) == 1 and selection.wants(OVERALL, "warning"):
        keys = recommended_keys(cases[0])
    mend: dict[str, Any] = {"corrected_keys": keys}
    if keys:
        mend["help"] = described(cases[0].keys_for(cases[0].tiling), keys)
    return [
        replace(i, **mend) if i.key[:1] == ("tiling",) and i.rule != UNREADABLE else i
        for i in issues
    ]


class _Sweep:
    """An entry on one chip, at every point of its ranges."""

    def __init__(self, entry: Entry, template: Template, chip: Chip) -> None:
        self._entry, self._template, self._chip = entry, template, chip
        self._results = [(point, *self._at(point)) for point in template.points()]
        self.cases = [case for _, case, _ in self._results if case]

    def _at(self, point: Point) -> tuple[TilingCase | None, list[Issue]]:
        try:
            case = TilingCase.read(self._chip, self._template.filled(point))
            return case, case.issues()
        except (InputError, ValidationError) as error:
            return None, unreadable(error)

    def faults(self) -> Iterator[Issue]:
        """Return each fault at the smallest shape that has it."""
        seen: set[tuple[object, ...]] = set()
        for point, _, issues in self._results:
            kinds = [kind for kind in dict.fromkeys(map(_kind, issues)) if kind not in seen]
            seen.update(kinds)
            for kind in kinds:
                yield from self._first(kind, point, issues)

    def _first(self, kind: tuple[object, ...], point: Point, issues: list[Issue]) -> list[Issue]:
        first = self._template.narrowed(point, lambda p: kind in map(_kind, self._at(p)[1]))
        found = issues if first == point else self._at(first)[1]
        return [self._named(i, first, "first at") for i in found if _kind(i) == kind]

    def advice(self, selection: Selection) -> list[Issue]:
        """Return each speed finding at the shape where it saves the most time."""
        running = [(point, case) for point, case, _ in self._results if case and case.runs]
        last = len(running) - 1
        picks = {round(last * step / (MAX_PRICED_SHAPES - 1)) for step in range(MAX_PRICED_SHAPES)}
        issues = [
            self._named(issue, point, "at")
            for index, (point, case) in enumerate(running)
            if index in picks
            for issue in _advice(case, selection)
        ]
        issues.sort(key=lambda issue: issue.saving_us or 0)
        return list({(issue.rule, issue.severity): issue for issue in issues}.values())[::-1]

    def _named(self, issue: Issue, point: Point, words: str) -> Issue:
        where = f"{words} {self._template.describe(point)}: " if point else ""
        entry = f"{self._entry.label} on {self._chip.name}"
        return replace(issue, message=where + issue.message, entry=entry)


def _kind(issue: Issue) -> tuple[object, ...]:
    return issue.rule, issue.severity, issue.key
