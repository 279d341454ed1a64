"""How well kernels that were read are predicted, by fits that have not seen their operator."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cost_model.answers import duration_class
from cost_model.calibration import shipped
from cost_model.calibration.accuracy import INTERVAL_QUANTILES, PredictionOf
from cost_model.calibration.fitting import Fit, SourceCase, cross_validate
from cost_model.calibration.runs import SourceRun
from cost_model.calibration.stages import StartingChips

FOLDS = 5
WORST = 6
CLEAR_DIFFERENCE = 0.03
"""Runs whose times differ by less may change their order when they are measured again."""


Miss = PredictionOf[SourceRun]


class Row(NamedTuple):
    name: str
    runs: int
    median: float
    worst: float


class Pair(NamedTuple):
    """Two variants of one example, by their measured times."""

    slow: str
    fast: str
    measured: float
    predicted: float


def folds_of(cases: Sequence[SourceCase]) -> list[int]:
    """The fold of each case.

    Whole operators are assigned to the folds in turn, and those of the library come first.
    """
    ordered = sorted(cases, key=lambda case: case.run.set != "library")
    paths = list(dict.fromkeys(case.run.path for case in ordered))
    return [paths.index(case.run.path) % FOLDS for case in cases]


def is_fitted(case: SourceCase) -> bool:
    """Whether a case is fitted.

    A matmul is only checked, because its cube time hides the scalar time, and its replay is
    slow.
    """
    return not any(event.pipe == "M" for script in case.summary.scripts for event in script.events)


def cross_validated(cases: Sequence[SourceCase], fitted: Fit, seed: int = 0) -> list[Miss]:
    """Predict each run by a fit without its operator.

    Runs that are not fitted are predicted by `fitted`.
    """
    random, own = np.random.default_rng(seed), list(filter(is_fitted, cases))
    times = cross_validate(
        own, lambda: shipped.parameters_for(own, random, stage="source"), folds_of(own)
    )
    misses = [Miss(case.run, time_us) for case, time_us in zip(own, times, strict=True)]
    return misses + [Miss(c.run, fitted.predict_us(c)) for c in cases if not is_fitted(c)]


def with_first_stage_unseen(
    misses: Sequence[Miss], chips: StartingChips, earlier_us: Mapping[str, float]
) -> list[Miss]:
    """Correct the predictions of the examples that the first stage was fitted to.

    Each is multiplied by the factor by which the first stage's prediction changes when that
    run is left out.
    """
    ids = {miss.run.id for miss in misses} & earlier_us.keys()
    factors = {
        case.run.id: earlier_us[case.run.id] / float(case.predict_us(chips(case.run.chip)))
        for case in shipped.published_cases()
        if case.run.id in ids
    }
    return [Miss(run, time_us * factors.get(run.id, 1.0)) for run, time_us in misses]


def rows(misses: Sequence[Miss]) -> list[Row]:
    """One row for each set, and then one for each operator."""

    def by(name_of: Callable[[SourceRun], str]) -> Iterable[Row]:
        errors: dict[str, list[float]] = {}
        for miss in sorted(misses, key=lambda miss: (miss.run.set != "library", miss.run.path)):
            errors.setdefault(name_of(miss.run), []).append(abs(miss.error))
        return (Row(name, len(e), float(np.median(e)), max(e)) for name, e in errors.items())

    sets = {"library": "All library kernels", "example": "All examples"}
    return [*by(lambda run: sets[run.set]), *by(lambda run: f"`{run.path.rpartition('/')[2]}`")]


def intervals(misses: Iterable[Miss]) -> dict[str, list[float]]:
    ratios: dict[str, list[float]] = {}
    for miss in misses:
        ratios.setdefault(_class_of(miss), []).append(miss.ratio)
    return {
        name: np.quantile(values, INTERVAL_QUANTILES).round(3).tolist()
        for name, values in sorted(ratios.items())
    }


def _class_of(miss: Miss) -> str:
    return f"source_{duration_class(miss.time_us)}"


def coverage(misses: Sequence[Miss]) -> float:
    """The share of runs inside an interval that was computed without their operator."""
    inside = 0
    for path in {miss.run.path for miss in misses}:
        drawn = intervals(miss for miss in misses if miss.run.path != path)
        for miss in (miss for miss in misses if miss.run.path == path):
            low, high = drawn[_class_of(miss)]
            inside += low <= miss.ratio <= high
    return inside / len(misses)


def ranked_pairs(cases: Sequence[SourceCase], fitted: Fit) -> list[Pair]:
    """Each pair of variants of one example, for one workload on one chip."""
    grouped = sorted(
        (case for case in cases if case.run.group), key=lambda case: -case.run.measured.time_us
    )
    timed = [(case.run, fitted.predict_us(case)) for case in grouped]
    return [
        Pair(slow.id, fast.id, slow.measured.time_us / fast.measured.time_us, slow_us / fast_us)
        for (slow, slow_us), (fast, fast_us) in combinations(timed, 2)
        if slow.group == fast.group
    ]
