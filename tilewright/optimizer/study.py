"""The Optuna study. Its storage is the only state, so that a search can be stopped and resumed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

import optuna
from optuna.samplers import BaseSampler
from optuna.trial import TrialState

from cost_model.search import without_messages_about
from tilewright.optimizer.evaluation import Outcome
from tilewright.optimizer.sampler import distributions_of, params_of, point_of
from tilewright.optimizer.variables import Point, Variable
from tilewright.study_storage import check_study_versions, open_storage

VERSION = 1
_NAME = "tilewright-optimize"


class Study:
    """A study of one task.

    `task` is a hash of everything that decides a trial. `storage` is a journal file or a URL.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        weights: Sequence[float],
        sampler: BaseSampler,
        task: str = "",
        storage: str | None = None,
    ) -> None:
        self._variables, self._weights = variables, weights
        self.name = f"{_NAME}-{VERSION}-{task}"
        opened = None if storage is None else open_storage(storage)
        check_study_versions(opened, _NAME, VERSION)
        with without_messages_about(self.name):
            self._study = optuna.create_study(
                storage=opened, sampler=sampler, study_name=self.name, load_if_exists=True
            )
        self.has_other_tasks = bool(opened and opened.get_all_studies()[1:])
        self.outcomes: dict[Point, Outcome] = {}
        """The outcomes in the order of the trials.

        A later outcome of a point replaces an earlier one.
        """
        self._read()

    def _read(self) -> None:
        """Read the trials from the storage again, because another process may add trials to it."""
        self.outcomes = {
            point_of(self._variables, trial.params): Outcome(
                tuple(trial.user_attrs["times_us"]), trial.user_attrs["infeasible"]
            )
            for trial in self._study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])
        }

    def total_us(self, outcome: Outcome) -> float:
        """Return the total time, which is infinite for an infeasible outcome."""
        if outcome.infeasible:
            return math.inf
        return sum(us * weight for us, weight in zip(outcome.times_us, self._weights, strict=True))

    def run(self, evaluate: Callable[[Point], Outcome], trials: int) -> Iterator[Point]:
        """Run until the study has `trials` points, or all possible points.

        Yield each point when it is stored.
        """
        points = math.prod(len(each.values) for each in self._variables)
        while len(self.outcomes) < min(trials, points):
            trial = self._study.ask(distributions_of(self._variables))
            point = point_of(self._variables, trial.params)
            self._read()
            self.outcomes[point] = outcome = self.outcomes.get(point) or evaluate(point)
            for key, value in self._attributes(point, outcome).items():
                trial.set_user_attr(key, value)
            self._study.tell(trial, self.total_us(outcome))
            yield point

    def mark_infeasible(self, point: Point, reason: str) -> None:
        """Mark a point as infeasible, because it passed its own trial but failed a later check."""
        self.outcomes[point] = outcome = Outcome(infeasible=reason)
        self._study.add_trial(
            optuna.trial.create_trial(
                params=params_of(self._variables, point),
                distributions=distributions_of(self._variables),
                value=math.inf,
                user_attrs=self._attributes(point, outcome),
            )
        )

    def _attributes(self, point: Point, outcome: Outcome) -> dict[str, object]:
        settings = {each.label: value for each, value in zip(self._variables, point, strict=True)}
        return {"settings": settings, **outcome._asdict()}
