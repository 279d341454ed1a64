"""The Optuna study of a search. There are few structures, so each one is a trial."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from cost_model.search.optuna_log import without_messages_about
from cost_model.workloads import Structure

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler

_STUDY_NAME = "tilewright-search"


def run_trials(choices: Mapping[str, Sequence[Any]], best_us: Callable[[Structure], float]) -> None:
    """Calls `best_us` for every structure, in a fixed order. The last choice changes fastest."""
    import optuna  # It is slow to import.

    with without_messages_about(_STUDY_NAME):
        study = optuna.create_study(sampler=_in_order(), study_name=_STUDY_NAME)
    count = math.prod(map(len, choices.values()))
    for _ in range(count):
        trial = study.ask()
        number, structure = trial.suggest_int("structure", 0, count - 1), dict.fromkeys(choices)
        for name, values in reversed(list(choices.items())):
            number, position = divmod(number, len(values))
            structure[name] = values[position]
        study.tell(trial, best_us(structure))


@cache
def _in_order() -> BaseSampler:
    """Optuna's own grid samplers shuffle the trials, and read all earlier ones for each new one."""
    from optuna.samplers import BaseSampler

    class InOrder(BaseSampler):
        def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, Any]:
            return {}

        def sample_relative(self, study: Any, trial: Any, search_space: Any) -> dict[str, Any]:
            return {}

        def sample_independent(
            self, study: Any, trial: Any, param_name: str, param_distribution: Any
        ) -> Any:
            return trial.number

    return InOrder()
