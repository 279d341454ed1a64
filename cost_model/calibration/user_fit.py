"""Fit a chip profile to a user's runs, and say how much better it predicts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cost_model.answers import duration_class
from cost_model.calibration.fitting import AnyCase, LoweredRun, chip_parameters, cross_validate, fit
from cost_model.calibration.user_runs import AnyRun, Summarise, conditions, usable_cases
from cost_model.chips import VERSION, Chip, Profile, cost_specs, shipped_name
from cost_model.errors import InputError
from cost_model.pricing import l2
from cost_model.schema import Model

_FOLDS = 5
_FEW_RUNS = 10
_MOVED = 0.03
_OUTLIER = 0.2
_OUTLIER_MEDIANS = 4
_NARROWEST_INTERVAL = 0.03


class Moved(Model):
    name: str
    unit: str
    before: float
    after: float


class Outlier(Model):
    id: str
    measured_us: float
    predicted_us: float


class Calibration(Model):
    """The result of a calibration. Errors are means of |predicted / measured - 1|."""

    base: str
    runs: int
    runs_fitted: int
    error_before: float
    error_after: float | None
    """Cross-validated: each run is predicted by a fit that did not see it. Null for one run."""
    error_of_fit: float
    time_scale: float
    """The factor that all times share. The changes in `moved` include it."""
    moved: tuple[Moved, ...]
    outliers: tuple[Outlier, ...]
    warnings: tuple[str, ...]


def fit_profile(
    chip: Chip, runs: Sequence[AnyRun], summarise: Summarise | None = None
) -> tuple[Profile, Calibration]:
    """Fit a profile to the runs.

    Constants that the runs do not determine stay near those of `chip`.
    """
    cases, warnings = usable_cases(chip, runs, summarise)
    if not cases:
        raise InputError("runs", " ".join(["none can be fitted.", *warnings[:3]]))
    parameters = chip_parameters()
    fitted = fit(cases, parameters)
    after = fitted.apply(chip)
    measured = np.array([case.run.measured.time_us for case in cases])
    predicted = np.array([case.predict_us(after) for case in cases])
    unseen = np.array(cross_validate(cases, chip_parameters, _folds(cases)))
    error_before = _error(np.array([case.predict_us(chip) for case in cases]), measured)
    error_after = _error(unseen, measured) if len(cases) > 1 else None
    if len(cases) < _FEW_RUNS:
        warnings.append(
            f"{len(cases)} run(s) can fit little more than one common factor for all times; give "
            "15 or more."
        )
    if error_after is not None and error_after > error_before:
        warnings.append(
            f"On runs that it was not fitted to, the profile is no more accurate than {chip.name}."
        )
    if pinned := _at_bounds(chip, after):
        warnings.append(
            f"These constants reached a limit: {', '.join(pinned)}. Check that the times are in "
            "microseconds."
        )
    report = Calibration(
        base=shipped_name(chip),
        runs=len(runs),
        runs_fitted=len(cases),
        error_before=error_before,
        error_after=error_after,
        error_of_fit=_error(predicted, measured),
        time_scale=float(np.exp(fitted.values[0])),
        moved=_moved(chip, after),
        outliers=_outliers(cases, predicted, measured),
        warnings=(*chip.assumptions, *warnings),
    )
    stated = conditions([case.run for case in cases])
    profile = Profile(
        version=VERSION,
        base=report.base,
        origin={"runs": len(cases), **{key: sorted(values) for key, values in stated.items()}},
        costs={name: float(f"{value:.6g}") for name, value in vars(after.costs).items()},
        sizes=_sizes([case for case in cases if isinstance(case, LoweredRun)]),
        intervals=_intervals(cases, unseen, measured),
    )
    return profile, report


def _folds(cases: Sequence[AnyCase]) -> list[int | None]:
    """The fold of each case.

    The runs of one workload or operator are left out together, unless there are too few
    workloads and operators.
    """
    if len(cases) == 1:
        return [None]
    keys = [
        case.run.workload.model_dump_json() if isinstance(case, LoweredRun) else case.run.path
        for case in cases
    ]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    if len(numbers) < _FOLDS:
        return [index % _FOLDS for index in range(len(cases))]
    return [numbers[key] % _FOLDS for key in keys]


def _error(predicted: np.ndarray, measured: np.ndarray) -> float:
    return float(np.abs(predicted / measured - 1).mean())


def _at_bounds(before: Chip, after: Chip) -> list[str]:
    """Which of the two constants that set the time scale have reached a bound."""
    return [
        name
        for name in ("clock_ratio", "hbm_efficiency")
        if getattr(after.costs, name)
        in {*cost_specs()[name].bounds} - {getattr(before.costs, name)}
    ]


def _moved(before: Chip, after: Chip) -> tuple[Moved, ...]:
    changes = {
        name: abs(np.log(value / getattr(before.costs, name)))
        for name, value in vars(after.costs).items()
    }
    return tuple(
        Moved(
            name=name,
            unit=cost_specs()[name].unit,
            before=getattr(before.costs, name),
            after=getattr(after.costs, name),
        )
        for name in sorted(changes, key=changes.__getitem__, reverse=True)
        if changes[name] > _MOVED
    )


def _outliers(
    cases: Sequence[AnyCase], predicted: np.ndarray, measured: np.ndarray
) -> tuple[Outlier, ...]:
    misses = np.abs(np.log(predicted / measured))
    limit = max(_OUTLIER, _OUTLIER_MEDIANS * float(np.median(misses)))
    return tuple(
        Outlier(id=cases[index].run.id, measured_us=measured[index], predicted_us=predicted[index])
        for index in np.argsort(-misses)
        if misses[index] > limit
    )


def _sizes(cases: Sequence[LoweredRun]) -> dict[str, tuple[int, ...]]:
    sizes: dict[str, set[int]] = {}
    for case in (case for case in cases if "guessed" not in (case.run.model_extra or {})):
        operand_bytes = round(float(np.max(l2.footprint_bytes(case.traffic))))
        sizes.setdefault(case.run.workload.kind(), set()).add(operand_bytes)
    return {kind: tuple(sorted(own)) for kind, own in sorted(sizes.items())}


def _intervals(
    cases: Sequence[AnyCase], unseen: np.ndarray, measured: np.ndarray
) -> dict[str, tuple[float, float]]:
    """The intervals that hold 80% of the cross-validated runs.

    A class with too few runs keeps the shipped interval.
    """
    kinds = ["" if isinstance(case, LoweredRun) else "source_" for case in cases]
    classes = np.array(
        [kind + duration_class(us) for kind, us in zip(kinds, measured, strict=True)]
    )
    intervals = {}
    for name in sorted(set(classes.tolist())):
        ratios = (measured / unseen)[classes == name]
        if len(ratios) >= _FEW_RUNS:
            low, high = np.quantile(ratios, [0.1, 0.9], method="weibull")
            intervals[name] = (
                round(float(np.clip(low, 0.01, 1 - _NARROWEST_INTERVAL)), 3),
                round(float(np.clip(high, 1 + _NARROWEST_INTERVAL, 100)), 3),
            )
    return intervals
