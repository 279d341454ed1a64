"""Fit constants to measured runs, with a prior that keeps them near their starting values.

Each parameter is the logarithm of a factor on one or more constants. The fit is robust
least squares on the logarithm of predicted time divided by measured time.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from cost_model.calibration.runs import Run, SourceRun
from cost_model.calibration.stacks import stack, structure
from cost_model.chips import Chip, Costs, cost_specs
from cost_model.errors import InputError
from cost_model.numeric import Num
from cost_model.passes import legal, require_legal
from cost_model.pricing import Summary, Traffic, derive, price, price_summary
from cost_model.search import lower, resolve_tiling

_STEP = 1e-4
_RANKING_NOISE = 0.04
"""The expected error in the ratio of two runs of one sweep, as a logarithm."""
_TIME_SCALE_SPREAD = 0.7
_FOLD_TOLERANCE = 1e-3
"""A fold's fit stops once a step lowers its cost by less than this share."""


@dataclass(frozen=True)
class LoweredRun:
    """A run, lowered once. `chip` has the constants that the fit starts from."""

    run: Run
    chip: Chip
    traffic: Traffic
    candidates: int
    """The number of legal ways to fill in the keys that the tiling leaves out.

    The fastest is used.
    """
    noise: float
    """The expected error of its time, as a logarithm."""
    included: tuple[LoweredRun, ...] = ()
    """Other kernels that are inside the measured time."""

    @classmethod
    def of(cls, run: Run, chip: Chip, noise: float = 0.03) -> LoweredRun:
        """Raises `InputError` if the run has no tiling, or one that cannot run on this chip."""
        if run.tiling is None:
            raise InputError("tiling", "is null, and only a run with a known tiling can be fitted")
        require_legal(resolve_tiling(chip, run.workload, run.tiling)[1])
        candidates = run.workload.resolve(chip, run.tiling)
        program = lower(chip, run.workload, candidates)
        if not candidates.is_batch():
            return cls(run, chip, derive(chip, program), 1, noise)
        kept = np.flatnonzero(legal(program))
        program = lower(chip, run.workload, candidates.where(kept))
        return cls(run, chip, derive(chip, program), len(kept), noise)

    @cached_property
    def structure(self) -> Hashable:
        return structure(self.traffic)

    def predict_us(self, chip: Chip) -> Num:
        """One time, or one per row of trial constants."""
        times: Num = np.atleast_1d(price(chip, self.traffic).time_us).min(axis=-1)
        return sum((each.predict_us(chip) for each in self.included), start=times)


@dataclass(frozen=True)
class SourceCase:
    """A run of a kernel that was read. `chip` and `noise` are as for a `LoweredRun`."""

    run: SourceRun
    chip: Chip
    summary: Summary
    noise: float

    def predict_us(self, chip: Chip) -> Num:
        """One time, or one per row of trial constants."""
        times: Num = np.atleast_1d(price_summary(chip, self.summary).price.time_us)[..., 0]
        return times


AnyCase = LoweredRun | SourceCase


@dataclass(frozen=True)
class Parameter:
    powers: Mapping[str, int]
    """The constants that its factor multiplies (1) or divides (-1)."""
    spread: float
    applies: Callable[[Chip, Run | None], bool] = lambda chip, run: True
    """Whether it applies to a chip and a run.

    The run is None if the constants are for predictions.
    """
    start: float = 0.0
    centre: float = 0.0
    """The mean of its prior."""


@dataclass(frozen=True)
class Fit:
    parameters: Sequence[Parameter]
    values: np.ndarray

    def apply(self, chip: Chip) -> Chip:
        """Return a copy of `chip` with its starting constants replaced by the fitted ones."""
        costs = _costs(chip, None, self.parameters, self.values)
        fitted = Costs(**{name: float(value) for name, value in vars(costs).items()})
        return chip.model_copy(update={"costs": fitted})

    def predict_us(self, case: AnyCase) -> float:
        return float(case.predict_us(self.apply(case.chip)))


def _costs(
    chip: Chip, run: Run | None, parameters: Sequence[Parameter], values: np.ndarray
) -> Costs:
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
    cases: Sequence[AnyCase], parameters: Sequence[Parameter], *, tolerance: float = 1e-4
) -> Fit:
    measured = np.log([case.run.measured.time_us for case in cases])[:, None]
    weights = _weights(cases)
    pull = np.diag([1 / parameter.spread for parameter in parameters])
    centres = np.array([[parameter.centre] for parameter in parameters])
    predict = predictor(cases, parameters)
    nudges = np.hstack([np.zeros((len(parameters), 1)), np.eye(len(parameters)) * _STEP])

    @lru_cache(maxsize=1)
    def residuals(values: tuple[float, ...]) -> np.ndarray:
        """The residuals at `values`, and then with a small step in each parameter.

        Each is a column, and all columns are computed in one call.
        """
        trials = np.array(values)[:, None] + nudges
        errors = weights @ (np.log(predict(trials)) - measured)
        softened = errors * np.sqrt(2 / (1 + np.sqrt(1 + errors**2)))
        return np.vstack([softened, pull @ (trials - centres)])

    def slopes(values: np.ndarray) -> np.ndarray:
        columns = residuals(tuple(values))
        jacobian: np.ndarray = (columns[:, 1:] - columns[:, :1]) / _STEP
        return jacobian

    result = least_squares(
        lambda values: residuals(tuple(values))[:, 0],
        [parameter.start for parameter in parameters],
        slopes,
        ftol=tolerance,
        max_nfev=60,
    )
    return Fit(parameters, result.x)


class _Stack(NamedTuple):
    """Cases that are priced in one call."""

    rows: list[int]
    traffic: Traffic
    candidates: int
    firsts: np.ndarray
    """Where the candidates of each case begin."""

    @classmethod
    def of(cls, cases: Sequence[LoweredRun], rows: list[int]) -> _Stack:
        counts = [cases[row].candidates for row in rows]
        traffic = stack([cases[row].traffic for row in rows], counts)
        return cls(rows, traffic, sum(counts), np.cumsum([0, *counts[:-1]]))

    def predict_us(self, chip: Chip) -> np.ndarray:
        times = np.atleast_2d(price(chip, self.traffic).time_us)
        times = np.broadcast_to(times, (len(times), self.candidates))
        return np.minimum.reduceat(times, self.firsts, axis=1).T


def predictor(
    cases: Sequence[AnyCase], parameters: Sequence[Parameter]
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from columns of parameter values to columns of the cases' times."""
    lowered = {row: case for row, case in enumerate(cases) if isinstance(case, LoweredRun)}
    stacked = _stacked_predictor(list(lowered.values()), parameters)

    def predict(trials: np.ndarray) -> np.ndarray:
        times = np.empty((len(cases), trials.shape[1]))
        if lowered:
            times[list(lowered)] = stacked(trials)
        chips: dict[Chip, Chip] = {}
        for row, case in enumerate(cases):
            if row not in lowered:
                if (chip := chips.get(case.chip)) is None:
                    costs = _costs(case.chip, None, parameters, trials[:, :, None])
                    chip = chips[case.chip] = case.chip.model_copy(update={"costs": costs})
                times[row] = case.predict_us(chip)
        return times

    return predict


def _stacked_predictor(
    cases: Sequence[LoweredRun], parameters: Sequence[Parameter]
) -> Callable[[np.ndarray], np.ndarray]:
    owners = [row for row, case in enumerate(cases) for _ in (case, *case.included)]
    firsts = np.searchsorted(owners, range(len(cases)))
    cases = [kernel for case in cases for kernel in (case, *case.included)]
    alike: dict[Hashable, dict[Hashable, list[int]]] = {}
    for row, case in enumerate(cases):
        scope = (case.chip.name, *(each.applies(case.chip, case.run) for each in parameters))
        alike.setdefault(scope, {}).setdefault(case.structure, []).append(row)
    scopes = [[_Stack.of(cases, rows) for rows in own.values()] for own in alike.values()]

    def predict(trials: np.ndarray) -> np.ndarray:
        times = np.empty((len(cases), trials.shape[1]))
        for stacks in scopes:
            case = cases[stacks[0].rows[0]]
            costs = _costs(case.chip, case.run, parameters, trials[:, :, None])
            chip = case.chip.model_copy(update={"costs": costs})
            for each in stacks:
                times[each.rows] = each.predict_us(chip)
        return np.add.reduceat(times, firsts)

    return predict


def _weights(cases: Sequence[AnyCase]) -> np.ndarray:
    """A matrix that weights each run's own error, and its error relative to the rest of its
    sweep.
    """
    groups = np.array([case.run.group for case in cases])
    together = (groups[:, None] == groups) & (groups != "")
    in_sweep = together.sum(axis=1) > 1
    others = together[in_sweep] / together[in_sweep].sum(axis=1, keepdims=True)
    relative = (np.eye(len(cases))[in_sweep] - others) / _RANKING_NOISE
    return np.vstack([np.diag([1 / case.noise for case in cases]), relative])


def chip_parameters() -> list[Parameter]:
    """The parameters for one chip's own runs: a factor on all times, and one on each constant."""
    specs = cost_specs()
    durations = {name: 1 for name, spec in specs.items() if spec.unit in ("us", "ns")}
    scale = Parameter(durations | {"clock_ratio": -1, "hbm_efficiency": -1}, _TIME_SCALE_SPREAD)
    return [scale, *(Parameter({name: 1}, spec.spread) for name, spec in specs.items())]


def cross_validate(
    cases: Sequence[AnyCase], parameters: Callable[[], Sequence[Parameter]], folds: Sequence[object]
) -> list[float]:
    """Predict each case's time by a fit without its fold.

    A case whose fold is None is never left out, and its time is NaN. `parameters` is called
    once for each fit.
    """
    predicted = [float("nan")] * len(cases)
    for fold in dict.fromkeys(fold for fold in folds if fold is not None):
        others = [case for case, own in zip(cases, folds, strict=True) if own != fold]
        fitted = fit(others, parameters(), tolerance=_FOLD_TOLERANCE)
        for index, own in enumerate(folds):
            if own == fold:
                predicted[index] = fitted.predict_us(cases[index])
    return predicted
