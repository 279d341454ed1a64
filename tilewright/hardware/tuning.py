"""An Optuna study whose trials are measurements. Its storage is the only state, so that it resumes
after a kill and several cards can share it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from cost_model.chips import Chip
from cost_model.schema import Model
from cost_model.tiling import Tiling
from cost_model.workloads import AnyOperator
from tilewright.hardware.tuning_advisor import Advisor
from tilewright.study_storage import check_study_versions, open_storage

_NAME = "tilewright"
_VERSION = 1


class TrialFailedError(Exception):
    """A measurement that gave no time. The message says why."""


class MeasuredTrial(Model):
    number: int
    tiling: Tiling
    predicted_us: float
    """The time that the model predicts before any correction."""
    time_us: float | None
    failure: str | None


class Tuning:
    """`storage` is a journal file or a database URL; None keeps the study in memory."""

    def __init__(
        self, chip: Chip, workload: AnyOperator, fixed: Tiling, storage: str | None = None
    ) -> None:
        self._advisor = Advisor(chip, workload, fixed)
        task = workload.model_dump_json(exclude_defaults=True) + fixed.model_dump_json()
        digest = hashlib.sha256(task.encode()).hexdigest()[:12]
        self.name = f"{_NAME}-{_VERSION}-{chip.name}-{workload.op}-{digest}"
        opened = None if storage is None else open_storage(storage)
        check_study_versions(opened, _NAME, _VERSION)
        self._study = optuna.create_study(
            storage=opened,
            sampler=optuna.samplers.RandomSampler(),
            study_name=self.name,
            load_if_exists=True,
        )

    def finished(self) -> list[MeasuredTrial]:
        """The trials that have finished, on any card."""
        return list(map(_trial, self._claimed(TrialState.COMPLETE, TrialState.FAIL)))

    def best(self) -> MeasuredTrial | None:
        trials = {trial.tiling: trial for trial in self.finished()}
        tiling = self._advisor.best({tiling: trial.time_us for tiling, trial in trials.items()})
        return trials[tiling] if tiling else None

    def run(
        self,
        measure: Callable[[Tiling], float],
        trials: int,
        *,
        claim: Callable[[], Any] = dict,
        is_live: Callable[[Any], bool] = lambda claim: False,
    ) -> Iterator[MeasuredTrial]:
        """Measure until the study has `trials` trials, and yield each when it is stored.

        A running trial has a `claim`. No other process measures its tiling while that claim
        `is_live`.
        """
        while True:
            outcomes = {trial.tiling: trial.time_us for trial in self.finished()}
            running = self._running(is_live)
            if len(self.finished()) + len(running) >= trials:
                return
            tiling = self._advisor.next(outcomes, running)
            if tiling is None:
                return
            # Choosing takes a while, in which another card may have chosen the same.
            if tiling not in {*self._running(is_live), *(each.tiling for each in self.finished())}:
                yield self._measure(measure, tiling, claim())

    def _measure(
        self, measure: Callable[[Tiling], float], tiling: Tiling, claim: Any
    ) -> MeasuredTrial:
        trial = self._study.ask()
        record = {"tiling": tiling.model_dump(mode="json"), "claim": claim}
        trial.set_user_attr("run", record | {"predicted_us": self._advisor.predict_us(tiling)})
        for name, value in _parameters(tiling):
            trial.suggest_int(name, value, value)
        try:
            time_us = measure(tiling)
        except TrialFailedError as failure:
            trial.set_user_attr("failure", str(failure))
            return _trial(self._study.tell(trial, state=TrialState.FAIL))
        return _trial(self._study.tell(trial, time_us))

    def _claimed(self, *states: TrialState) -> list[FrozenTrial]:
        trials = self._study.get_trials(deepcopy=False, states=states)
        return [trial for trial in trials if "run" in trial.user_attrs]

    def _running(self, is_live: Callable[[Any], bool]) -> list[Tiling]:
        running = self._claimed(TrialState.RUNNING)
        return [_trial(each).tiling for each in running if is_live(each.user_attrs["run"]["claim"])]


def _trial(trial: FrozenTrial) -> MeasuredTrial:
    return MeasuredTrial(
        number=trial.number,
        tiling=trial.user_attrs["run"]["tiling"],
        predicted_us=trial.user_attrs["run"]["predicted_us"],
        time_us=trial.value,
        failure=trial.user_attrs.get("failure"),
    )


def _parameters(tiling: Tiling) -> Iterator[tuple[str, int]]:
    """A tiling's numbers under names of their own, for Optuna's tables and plots."""
    for key, value in tiling.model_dump(exclude={"view", "ub_offsets"}).items():
        if isinstance(value, tuple):
            yield from ((f"{key}_{axis}", size) for axis, size in enumerate(value))
        elif isinstance(value, int):
            yield key, int(value)
