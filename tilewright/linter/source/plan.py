"""From source files and values to a report, with one task for each translation unit.

A task gets only the files that its root can include, so no other file can change its result.
The evaluator and the rules are imported only when a task runs.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from cost_model.chips import Chip
from tilewright.inputs import SourceFile
from tilewright.linter.findings import LintReport
from tilewright.linter.plans import Plan
from tilewright.linter.selection import DEFAULT_MIN_SAVING_PERCENT
from tilewright.linter.source import results
from tilewright.linter.source.results import UnitReport
from tilewright.linter.source.suppressions import unsuppressed
from tilewright.linter.source.texts import build_texts, texts_of
from tilewright.linter.source.unused import unused_values
from tilewright.linter.values import Given, Values
from tilewright.reader import MAX_VALUE_SETS, Sources, build_files_for
from tilewright.tasks import SERIAL, Runner, Task, key_of

_CHARACTER_S, _VALUE_SET_S = 1.5e-5, 0.03


def lint_source(
    chip: Chip,
    files: Sequence[SourceFile],
    values: Mapping[str, Given],
    min_saving_percent: float = DEFAULT_MIN_SAVING_PERCENT,
) -> LintReport:
    """Evaluate every kernel in `files`, the only files that exist, for each set of values."""
    return plan_source(chip, files, values, min_saving_percent).run(SERIAL)


def plan_source(
    chip: Chip, files: Sequence[SourceFile], values: Mapping[str, Given], min_saving_percent: float
) -> Plan:
    sources = Sources(texts_of(files))
    given = Values(values)
    value_sets = min(math.prod(map(len, given.choices.values())), MAX_VALUE_SETS)
    shared = _Shared(chip, sources.texts, values, value_sets, min_saving_percent)
    build_of = build_files_for(build_texts(files))
    tasks = [
        _UnitTask(root, sources.needed_by(root), build_of(root), shared) for root in sources.roots()
    ]

    def finish(units: list[UnitReport]) -> LintReport:
        used = {name for unit in units for name in unit.used_values} | given.operands
        unused = unsuppressed(unused_values(sources.texts, given.names - used), sources)
        return LintReport(
            findings=results.in_order([*results.found_in(units), *unused]),
            coverage=results.coverage_of([unit.reached for unit in units], given.names),
            budgets=results.budgets_in(units),
            copies=results.copies_in(units),
        )

    return Plan(tasks, finish)


@dataclass
class _Shared:
    """What the tasks of one plan have in common."""

    chip: Chip
    texts: Mapping[str, str]
    values: Mapping[str, Given]
    value_sets: int
    min_saving_percent: float

    @cached_property
    def key(self) -> str:
        return key_of(self.chip, self.values, self.min_saving_percent)

    @cached_property
    def text_keys(self) -> dict[str, str]:
        return {path: key_of(path, text) for path, text in self.texts.items()}


@dataclass
class _UnitTask(Task[UnitReport]):
    root: str
    paths: list[str]
    build_files: Mapping[str, str]
    shared: _Shared
    stored_as = UnitReport

    @property
    def name(self) -> str:
        return self.root

    @property
    def seconds(self) -> float:
        characters = sum(len(self.shared.texts[path]) for path in self.paths)
        return characters * _CHARACTER_S + self.shared.value_sets * _VALUE_SET_S

    def key(self) -> object:
        texts = [self.shared.text_keys[path] for path in self.paths]
        return self.root, texts, self.build_files, self.shared.key

    def run(self, runner: Runner) -> UnitReport:
        from tilewright.linter.source.linter import check_unit
        from tilewright.reader import Project

        shared = self.shared
        sources = Sources({path: shared.texts[path] for path in self.paths})
        project = Project(shared.chip, sources, self.build_files)
        return check_unit(project, self.root, Values(shared.values), shared.min_saving_percent)
