"""How well the model predicts the published runs, always by a fit that has not seen them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from cost_model.answers import best_tiling, duration_class, estimate
from cost_model.calibration import shipped
from cost_model.calibration.fitting import Fit, LoweredRun, cross_validate
from cost_model.calibration.runs import Run, SourceRun, published_runs, suspect_groups
from cost_model.pricing import footprint_bytes
from cost_model.tiling import Tiling

INTERVAL_QUANTILES = (0.1, 0.9)


_Run = TypeVar("_Run", Run, SourceRun)


class PredictionOf(NamedTuple, Generic[_Run]):
    run: _Run
    time_us: float

    @property
    def ratio(self) -> float:
        """The measured time divided by the predicted time."""
        return self.run.measured.time_us / self.time_us

    @property
    def error(self) -> float:
        return 1 / self.ratio - 1


Prediction = PredictionOf[Run]


@dataclass(frozen=True)
class Accuracy:
    cases: Sequence[LoweredRun]
    fitted: Fit
    unseen: list[Prediction]
    """The prediction of each fitted run, by a fit that saw neither its group nor our
    starting values.
    """
    peak_bandwidth: list[Prediction]
    suspect: list[Prediction]
    library: list[Prediction]
    """The time of our recommendation, for the runs that are not fitted."""
    library_through_l2: list[Prediction]

    @property
    def known_tilings(self) -> list[Prediction]:
        return [each for each in self.unseen if has_known_tiling(each.run)]


def is_vendor_stream(run: Run) -> bool:
    return run.set == "vendor" and run.workload.op != "matmul"


def has_known_tiling(run: Run) -> bool:
    return run.set != "library"


def assess(cases: Sequence[LoweredRun], fitted: Fit) -> Accuracy:
    unfitted = [run for run in published_runs() if not (run.tiling or run.assumed_tiling)]
    library, through_l2 = zip(*(_recommended(fitted, run) for run in unfitted), strict=True)
    suspect = shipped.cases_of(run for run in published_runs() if run.group in suspect_groups())
    return Accuracy(
        cases=cases,
        fitted=fitted,
        unseen=cross_validated(cases),
        peak_bandwidth=[Prediction(case.run, _at_peak_bandwidth_us(case)) for case in cases],
        suspect=[Prediction(case.run, fitted.predict_us(case)) for case in suspect],
        library=list(library),
        library_through_l2=list(through_l2),
    )


def cross_validated(cases: Sequence[LoweredRun], seed: int = 0) -> list[Prediction]:
    """Predict each run by a fit without its fold. Each fit draws its own starting values."""
    folds = folds_of(cases)
    random = np.random.default_rng(seed)
    times = cross_validate(cases, lambda: shipped.parameters_for(cases, random), folds)
    return [Prediction(case.run, time_us) for case, time_us in zip(cases, times, strict=True)]


def folds_of(cases: Sequence[LoweredRun]) -> list[int]:
    """One fold for each of the vendor's groups.

    The other groups are assigned to those folds in turn.
    """
    vendor = dict.fromkeys(case.run.group for case in cases if case.run.set == "vendor")
    groups = list(vendor | dict.fromkeys(case.run.group for case in cases))
    return [groups.index(case.run.group) % len(vendor) for case in cases]


def _recommended(fitted: Fit, run: Run) -> tuple[Prediction, Prediction]:
    """The predicted times of the best tiling, and of the best tiling without L2 bypass."""
    chip = fitted.apply(shipped.unfitted(run.chip))
    free = best_tiling(chip, run.workload)
    cached = best_tiling(chip, run.workload, Tiling(l2_bypass=False)) if free.l2_bypass else free
    return (
        Prediction(run, estimate(chip, run.workload, free).time_us),
        Prediction(run, estimate(chip, run.workload, cached).time_us),
    )


def _at_peak_bandwidth_us(case: LoweredRun) -> float:
    """The usual estimate: bytes divided by peak bandwidth. A matmul's operands count once."""
    streams = (*case.traffic.loads, *case.traffic.stores)
    moved = sum(stream.moved_bytes for stream in streams)
    size = footprint_bytes(case.traffic) if case.run.workload.op == "matmul" else moved
    return float(size / (case.chip.hbm_peak_gbps * 1e3))


def sizes_measured(cases: Iterable[LoweredRun]) -> dict[str, dict[str, list[int]]]:
    """For each chip and kind of workload, the operand bytes of its runs with known tilings."""
    sizes: dict[str, dict[str, list[int]]] = {}
    for case in (case for case in cases if has_known_tiling(case.run)):
        known = sizes.setdefault(case.chip.name, {}).setdefault(case.run.workload.kind(), [])
        known[:] = sorted({*known, round(float(footprint_bytes(case.traffic)))})
    return sizes


def intervals(predictions: Iterable[Prediction]) -> dict[str, list[float]]:
    ratios: dict[str, list[float]] = {}
    for each in predictions:
        ratios.setdefault(duration_class(each.time_us), []).append(each.ratio)
    return {
        name: np.quantile(values, INTERVAL_QUANTILES).round(3).tolist()
        for name, values in sorted(ratios.items())
    }


def interval_coverage(predictions: Sequence[Prediction]) -> float:
    """The share of runs inside an interval that was computed without their group."""
    inside = 0
    for each in predictions:
        others = (other for other in predictions if other.run.group != each.run.group)
        low, high = intervals(others)[duration_class(each.time_us)]
        inside += low <= each.ratio <= high
    return inside / len(predictions)


def sweep_shares(
    predictions: Iterable[Prediction], rank: Callable[[Prediction], Any]
) -> dict[str, float]:
    """For each sweep, the share of the best measured speed that the first run by `rank` reaches."""
    sweeps: dict[str, list[Prediction]] = {}
    for each in predictions:
        sweeps.setdefault(each.run.group, []).append(each)
    shares = {}
    for group, sweep in sweeps.items():
        if len(sweep) > 1:
            ranks = list(map(rank, sweep))
            first = min(ranks)
            tied = [
                each.run.measured.time_us
                for each, r in zip(sweep, ranks, strict=True)
                if r == first
            ]
            shares[group] = min(each.run.measured.time_us for each in sweep) / float(np.mean(tied))
    return shares


def all_cores_largest_tile(each: Prediction) -> tuple[int, int]:
    tiling = each.run.tiling or Tiling()
    return -(tiling.cores or 0), -math.prod(tiling.tile or tiling.base or ())
