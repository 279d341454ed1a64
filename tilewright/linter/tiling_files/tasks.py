"""A tiling file as a task. Its entries are tasks too, so that one large file uses every core."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from cost_model.chips import Chip
from tilewright.inputs import SourceFile
from tilewright.linter.findings import LintReport
from tilewright.linter.selection import OVERALL, Selection
from tilewright.tasks import Runner, Task, key_of

if TYPE_CHECKING:
    from tilewright.linter.tiling_files.check import Verdict
    from tilewright.linter.tiling_files.entries import Entry

_ENTRY_CHARACTERS = 150
_ENTRY_S, _SEARCH_S = 0.001, 0.1


@dataclass(frozen=True)
class TilingSettings:
    chip: Chip | None
    profiles: tuple[Chip, ...]
    selection: Selection

    @cached_property
    def key(self) -> str:
        return key_of(self.chip, self.profiles, self.selection)

    @property
    def entry_seconds(self) -> float:
        return _ENTRY_S + _SEARCH_S * self.selection.wants(OVERALL, "warning")


@dataclass
class TilingFileTask(Task[LintReport]):
    file: SourceFile
    settings: TilingSettings
    stored_as = LintReport

    @property
    def name(self) -> str:
        return self.file.path

    @property
    def seconds(self) -> float:
        return (1 + len(self.file.text) // _ENTRY_CHARACTERS) * self.settings.entry_seconds

    def key(self) -> object:
        return "tiling file", self.file, self.settings.key

    def run(self, runner: Runner) -> LintReport:
        from tilewright.linter.tiling_files.file import TilingFile

        file = TilingFile(self.file)
        tasks = [_EntryTask(each.entry, self) for each in file.entries]
        findings, assumptions = list(file.problems), list[str]()
        for entry, verdict in zip(file.entries, runner.results(tasks), strict=True):
            findings += (file.locate(entry, issue) for issue in verdict.issues)
            assumptions += verdict.assumptions
        return LintReport(findings=tuple(findings), assumptions=tuple(dict.fromkeys(assumptions)))


@dataclass
class _EntryTask(Task["Verdict"]):
    entry: Entry
    whole: TilingFileTask

    @property
    def name(self) -> str:
        return self.whole.name

    @property
    def seconds(self) -> float:
        return self.whole.settings.entry_seconds

    def run(self, runner: Runner) -> Verdict:
        from tilewright.linter.tiling_files.check import check_entry

        settings = self.whole.settings
        return check_entry(self.entry, settings.chip, settings.profiles, settings.selection)
