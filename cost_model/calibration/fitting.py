"""Fit constants to measured runs, pulled toward where they started.

Each parameter is the logarithm of a factor on one or more constants. The fit is robust least
squares on the logarithm of predicted over measured time.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import least_squares

from cost_model.calibration.runs import Run
from cost_model.chips import Chip
from cost_model.chips.catalog import cost_specs
from cost_model.chips.costs import Costs
from cost_model.errors import InputError
from cost_model.legality import broken, legal
from cost_model.lowering import lower, settle
from cost_model.numeric import Num
from cost_model.pricing import price
from cost_model.traffic import Traffic, derive

_STEP = 1e-4
_RANKING_NOISE = 0.04
"""How far, as a logarithm, two runs of one sweep may be off relative to each other."""
_TIME_SCALE_SPREAD = 0.7


@dataclass(frozen=True)
class Case:
    """A run, lowered once. `chip` has the constants that the fit starts from."""

    run: Run
    chip: Chip
    traffic: Traffic
    legal: Num
    """Which ways of settling what the tiling leaves open can run."""
    noise: float
    """How far, as a logarithm, its time may well be off."""

    @classmethod
    def of(cls, run: Run, chip: Chip, noise: float = 0.03) -> Case:
        """Raises `InputError` if the run has no tiling, or one that cannot run on this chip."""
        if run.tiling is None:
            raise InputError("tiling", "is null, and only a run with a known tiling can be fitted")
        if faults := broken(settle(chip, run.workload, run.tiling)[1]):
            raise faults[0]
        plan = lower(chip, run.workload, run.workload.resolve(chip, run.tiling))
        return cls(run, chip, derive(chip, plan), legal(plan), noise)

    def predict_us(self, chip: Chip) -> Num:
        """One time, or one per row of trial constants."""
        times = np.where(self.legal, price(chip, self.traffic).time_us, np.inf)
        return np.atleast_1d(times).min(axis=-1)


@dataclass(frozen=True)
class Parameter:
    powers: Mapping[str, int]
    """The constants that its factor multiplies (1) or divides (-1)."""
    spread: float
    applies: Callable[[Chip, Run | None], bool] = lambda chip, run: True
    """It is asked with no run when the constants are to predict."""
    start: float = 0.0


@dataclass(frozen=True)
class Fit:
    parameters: Sequence[Parameter]
    values: np.ndarray

    def apply(self, chip: Chip) -> Chip:
        """`chip`, which holds the starting constants, with the fitted ones."""
        costs = _costs(chip, None, self.parameters, self.values)
        fitted = Costs(**{name: float(value) for name, value in vars(costs).items()})
        return chip.model_copy(update={"costs": fitted})

    def predict_us(self, case: Case) -> float:
        return float(case.predict_us(self.apply(case.chip)))


def _costs(chip: Chip, run: Run | None, parameters: Sequence[Parameter], values: Num) -> Costs:
    exponents: dict[str, Num] = {}
    for parameter, value in zip(parameters, values, strict=True):
        if parameter.applies(chip, run):
            for name, power in parameter.powers.items():
                exponents[name] = exponents.get(name, 0) + power * value
    costs = dict(vars(chip.costs))
    for name, exponent in exponents.items():
        low, high = cost_specs()[name].bounds
        costs[name] = np.minimum(np.maximum(costs[name] * np.exp(exponent), low), high)
    return Costs(**costs)


def fit(
    cases: Sequence[Case], parameters: Sequence[Parameter], *, start: np.ndarray | None = None
) -> Fit:
    measured = np.log([case.run.measured.time_us for case in cases])[:, None]
    weights = _weights(cases)
    pull = np.diag([1 / parameter.spread for parameter in parameters])
    nudges = np.hstack([np.zeros((len(parameters), 1)), np.eye(len(parameters)) * _STEP])

    @lru_cache(maxsize=1)
    def residuals(values: tuple[float, ...]) -> np.ndarray:
        """A column at `values`, then one with each parameter nudged: all priced at once."""
        trials = np.array(values)[:, None] + nudges
        errors = weights @ (np.log(_predict(cases, parameters, trials)) - measured)
        softened = errors * np.sqrt(2 / (1 + np.sqrt(1 + errors**2)))
        return np.vstack([softened, pull @ trials])

    def slopes(values: np.ndarray) -> Num:
        columns = residuals(tuple(values))
        return (columns[:, 1:] - columns[:, :1]) / _STEP

    result = least_squares(
        lambda values: residuals(tuple(values))[:, 0],
        [parameter.start for parameter in parameters] if start is None else start,
        slopes,
        ftol=1e-4,
        max_nfev=60,
    )
    return Fit(parameters, result.x)


def _predict(cases: Sequence[Case], parameters: Sequence[Parameter], trials: np.ndarray) -> Num:
    chips: dict[tuple[object, ...], Chip] = {}
    times = np.empty((len(cases), trials.shape[1]))
    for row, case in enumerate(cases):
        key = (case.chip.name, *(each.applies(case.chip, case.run) for each in parameters))
        if key not in chips:
            costs = _costs(case.chip, case.run, parameters, trials[:, :, None])
            chips[key] = case.chip.model_copy(update={"costs": costs})
        times[row] = case.predict_us(chips[key])
    return times


def _weights(cases: Sequence[Case]) -> np.ndarray:
    """Each run's own error, and its error relative to the rest of its sweep."""
    groups = np.array([case.run.group for case in cases])
    together = (groups[:, None] == groups) & (groups != "")
    in_sweep = together.sum(axis=1) > 1
    others = together[in_sweep] / together[in_sweep].sum(axis=1, keepdims=True)
    relative = (np.eye(len(cases))[in_sweep] - others) / _RANKING_NOISE
    return np.vstack([np.diag([1 / case.noise for case in cases]), relative])


def chip_parameters() -> list[Parameter]:
    """For one chip's own runs: a factor on all times, and one on each constant."""
    specs = cost_specs()
    durations = {name: 1 for name, spec in specs.items() if spec.unit in ("us", "ns")}
    scale = Parameter(durations | {"clock_ratio": -1, "hbm_efficiency": -1}, _TIME_SCALE_SPREAD)
    return [scale, *(Parameter({name: 1}, spec.spread) for name, spec in specs.items())]


def cross_validate(
    cases: Sequence[Case],
    parameters: Sequence[Parameter],
    folds: Sequence[object],
    *,
    start: np.ndarray | None = None,
) -> list[float]:
    """Each case's time by a fit without its fold. A fold of None is never left out, and is NaN."""
    predicted = [float("nan")] * len(cases)
    for fold in dict.fromkeys(fold for fold in folds if fold is not None):
        others = [case for case, own in zip(cases, folds, strict=True) if own != fold]
        fitted = fit(others, parameters, start=start)
        for index, own in enumerate(folds):
            if own == fold:
                predicted[index] = fitted.predict_us(cases[index])
    return predicted
