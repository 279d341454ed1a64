"""One run of `optimize`: search, check the best trial, and report or apply the change."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from cost_model.chips import Chip
from cost_model.errors import InputError
from tilewright.cases import Case
from tilewright.files import check_writable, write_files
from tilewright.host import HostBuildError
from tilewright.inspection import OperatorFiles
from tilewright.optimizer.choice import plainest
from tilewright.optimizer.evaluation import Failure, Guard, Outcome
from tilewright.optimizer.operator import Options, UserOperator
from tilewright.optimizer.probes import check_nearby
from tilewright.optimizer.reply import Optimization, Trial
from tilewright.optimizer.report import report_of, trial_of
from tilewright.optimizer.sampler import StepSampler
from tilewright.optimizer.shapes import Ranges
from tilewright.optimizer.source import Values
from tilewright.optimizer.study import Study
from tilewright.optimizer.variables import Point, values_at

Progress = Callable[[str], object]
"""It gets one line for each trial and each check."""

_SHARE_BEFORE_THE_CHECK = 0.6
"""The best trial so far is checked early, so that trials remain if it fails at some shape."""
_MAX_FAILED_WINNERS = 6


class Job:
    def __init__(
        self,
        chip: Chip,
        files: OperatorFiles,
        cases: Sequence[Case],
        options: Options,
        progress: Progress = lambda line: None,
    ) -> None:
        self._options, self._progress = options, progress
        self._ranges = Ranges.of(files.folder, chip, run_host=options.host.run)
        self.operator = operator = UserOperator(chip, files, cases, options)
        self._current = tuple(each.current for each in operator.variables)
        self._study = Study(
            operator.variables,
            [report.weight for report in operator.counted.values()],
            StepSampler(operator.variables, options.seed),
            operator.digest(self._ranges and self._ranges.file.text),
            options.study,
        )
        self._guards: list[Guard] = []
        self._undone: dict[Point, Outcome] = {}
        """Best trials with one change undone. They are not trials of the study."""
        self._passed = {self._current}
        self._failures: list[str] = []
        self._best = self._current

    def run(self) -> Optimization:
        study, resumed, trials = self._study, len(self._study.outcomes), self._options.trials
        if self._ranges or self.operator.hosts:
            self._search(math.ceil(trials * _SHARE_BEFORE_THE_CHECK))
            self._winner()
        self._search(trials)
        self._best = self._winner()
        notes = []
        if study.has_other_tasks and not resumed:
            notes.append(
                "The study has no trials for these files, cases and constants, so the search "
                "started from the beginning."
            )
        return report_of(
            self.operator,
            study,
            (self._best, self._outcome(self._best)),
            resumed=resumed,
            in_ranges=self._ranges.evaluated if self._ranges else None,
            failures=self._failures,
            notes=notes,
        )

    def check_writable(self) -> None:
        """Call this before `run`, so that a search is not wasted because a file cannot be
        changed.
        """
        for variable in self.operator.variables:
            for each in variable.definitions:
                check_writable(self.operator.source.folder / each.path)

    def apply(self) -> None:
        """Apply the change, after `run`. Either all of the files change, or none does."""
        source, values = self.operator.source, self._values(self._best)
        for path in {each.path for each in values}:
            if (source.folder / path).read_bytes().decode("latin-1") != source.files[path].text:
                raise InputError(path, "changed during the search, so nothing was applied")
        write_files(source.edits(values))

    def _search(self, trials: int) -> None:
        study, variables = self._study, self.operator.variables
        total = min(self._options.trials, math.prod(len(each.values) for each in variables))
        for point in study.run(self._evaluate, trials):
            trial = trial_of(self.operator, study, point, study.outcomes[point])
            self._progress(f"trial {len(study.outcomes)} of {total}: {_line(trial)}")

    def _values(self, point: Point) -> Values:
        return values_at(self.operator.variables, point)

    def _evaluate(self, point: Point) -> Outcome:
        evaluator, values = self.operator.evaluator, self._values(point)
        outcome = evaluator.outcome(values, self.operator.counted)
        guards = self._guards if values and not outcome.infeasible else []
        reason = evaluator.failure_at(values, guards)
        return Outcome(infeasible=reason) if reason else outcome

    def _outcome(self, point: Point) -> Outcome:
        if point not in self._study.outcomes and point not in self._undone:
            self._undone[point] = self._evaluate(point)
        return self._study.outcomes.get(point) or self._undone[point]

    def _winner(self) -> Point:
        """Among the fastest points, return the one with the fewest changes that passes the slow
        checks. If there is none, return the current point.
        """
        study = self._study
        for _ in range(_MAX_FAILED_WINNERS):
            tried = [self._current, *study.outcomes]
            point = plainest(self._current, tried, lambda at: study.total_us(self._outcome(at)))
            if point is None:
                break
            if point in self._passed or not (failure := self._check(point)):
                self._passed.add(point)
                return point
            self._reject(point, failure)
        return min(
            self._passed, key=lambda at: (study.total_us(self._outcome(at)), at != self._current)
        )

    def _check(self, point: Point) -> Failure | None:
        operator, values = self.operator, self._values(point)
        if hosts := operator.hosts:
            cases = [report.case for report in operator.counted.values()]
            if not self._ranges:
                self._progress(f"checking {_settings(operator, point)} with other types and sizes")
                if failure := check_nearby(
                    operator.evaluator, hosts.plain.definition, cases, values
                ):
                    return failure
            try:
                decided = hosts.as_written(values).run(cases)
            except HostBuildError as error:
                return Failure(f"the host does not build: {error.message}")
            if decided != hosts.decide(values, cases):
                return Failure(
                    "the host gives different results when it is compiled with these values"
                )
        if not self._ranges:
            return None
        self._progress(f"checking {_settings(operator, point)} over {self._ranges.file.path}")
        return self._ranges.check(operator.source.edits(values), operator.evaluator)

    def _reject(self, point: Point, failure: Failure) -> None:
        """Reject a point. The shapes at which it failed are then checked for every other
        point too.
        """
        self._failures.append(f"{_settings(self.operator, point)} was rejected: {failure.reason}")
        self._progress(self._failures[-1])
        self._guards += failure.guards
        self._overrule(point, failure.reason)
        for other, outcome in {**self._undone, **self._study.outcomes}.items():
            if not outcome.infeasible and other not in self._passed:
                values = self._values(other)
                if reason := self.operator.evaluator.failure_at(values, failure.guards):
                    self._overrule(other, reason)

    def _overrule(self, point: Point, reason: str) -> None:
        if point in self._study.outcomes:
            self._study.mark_infeasible(point, reason)
        else:
            self._undone[point] = Outcome(infeasible=reason)


def _settings(operator: UserOperator, point: Point) -> str:
    return " ".join(f"{each.label}={v}" for each, v in zip(operator.variables, point, strict=True))


def _line(trial: Trial) -> str:
    settings = " ".join(f"{name}={value}" for name, value in trial.settings.items())
    result = f"infeasible: {trial.infeasible}" if trial.infeasible else f"{trial.time_us:.2f} us"
    return f"{settings or 'the current values'}: {result}"
