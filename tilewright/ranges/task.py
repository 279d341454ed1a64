"""A whole operator as one task. A cached result is found without the reader or the sampler."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cost_model.chips import Chip
from cost_model.errors import InputError
from tilewright.host import finished_build
from tilewright.linter import UNREADABLE, Batch, LintReport, chip_of
from tilewright.ranges.file import RangesFile, ranges_of
from tilewright.ranges.sources import case_seconds
from tilewright.tasks import Runner, Task, key_of

_BUILD_S = 2.0


@dataclass
class OperatorTask(Task[LintReport]):
    batch: Batch
    run_host: bool
    profiles: tuple[Chip, ...] = ()
    cache_dir: Path | None = None
    """For the builds of host code."""
    _has_run: bool = field(default=False, init=False)
    _key_of_run: object = field(default=None, init=False)
    stored_as = LintReport

    @property
    def name(self) -> str:
        return str(self.batch.operator)

    @property
    def seconds(self) -> float:
        file = ranges_of(self.batch)
        cases = (
            len(file.cases) + self.run_host * len(file.families) * file.keys.evaluations
            if file
            else 0
        )
        return (1 + cases) * case_seconds(self.batch.files) + self.run_host * _BUILD_S

    def key(self) -> object:
        """A build decides which headers count, so there is no key until the host code is built."""
        if self._has_run:
            return self._key_of_run
        file = ranges_of(self.batch)
        try:
            return self._key(file, self._finished_builds(file) if file and self.run_host else [])
        except InputError:
            return None

    def run(self, runner: Runner) -> LintReport:
        from tilewright.ranges.check import OperatorLinter

        linter = OperatorLinter(
            self.run_host, self.profiles, runner=runner, cache_dir=self.cache_dir
        )
        file = ranges_of(self.batch)
        report, hosts = linter.check(self.batch, file)
        builds = [host.build_key if host and host.is_repeatable else None for host in hosts]
        # The cause may not be in the key: the system may have had no memory to start a program.
        has_failed = any(finding.rule == UNREADABLE for finding in report.findings)
        self._has_run, self._key_of_run = True, None if has_failed else self._key(file, builds)
        return report

    def _finished_builds(self, file: RangesFile) -> list[str | None]:
        assert self.batch.operator is not None
        folder, build = self.batch.operator, file.keys.build
        includes = [folder / name for name in build.include_dirs]
        chips = file.chips(chip_of(self.batch.config, self.profiles), self.profiles)
        return [
            finished_build(folder, chip, includes, build.defines, self.cache_dir) for chip in chips
        ]

    def _key(self, file: RangesFile | None, builds: Sequence[str | None]) -> object:
        assert self.batch.operator is not None
        if None in builds:
            return None
        batch, config = self.batch, self.batch.config
        # A ranges file may name files of cases, which are not among the files of the batch.
        cases = ([(each.label, each.case) for each in file.cases], file.problems) if file else None
        names = self.batch.operator, self.batch.operator.resolve().name
        settings = chip_of(config, self.profiles), self.profiles, config.values, config.selection
        return key_of(names, batch.files, batch.problems, cases, builds, self.run_host, settings)
