"""How well the model predicts the published runs, always by a fit that has not seen them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cost_model.calibration import shipped
from cost_model.calibration.fitting import Case, Fit, cross_validate, fit
from cost_model.calibration.runs import Run, published_runs, suspect_groups
from cost_model.estimation import estimate
from cost_model.evidence import duration_class, kind_of
from cost_model.recommendation import best_tiling
from cost_model.terms.l2 import footprint_bytes
from cost_model.tiling import Tiling

_INTERVAL_QUANTILES = (0.1, 0.9)


class Prediction(NamedTuple):
    run: Run
    time_us: float

    @property
    def ratio(self) -> float:
        """Measured over predicted."""
        return self.run.measured.time_us / self.time_us

    @property
    def error(self) -> float:
        return 1 / self.ratio - 1


@dataclass(frozen=True)
class Accuracy:
    cases: Sequence[Case]
    fitted: Fit
    by_group: list[Prediction]
    """Each run, with its whole group left out of the fit."""
    by_run: list[Prediction]
    """The vendor's copy and vector runs, with only that run left out."""
    peak_bandwidth: list[Prediction]
    suspect: list[Prediction]
    library: list[Prediction]
    """The time of our recommendation, for runs whose tiling is unknown."""
    library_through_l2: list[Prediction]


def is_vendor_stream(run: Run) -> bool:
    return run.set == "vendor" and run.workload.op != "matmul"


def assess() -> Accuracy:
    cases = shipped.published_cases()
    runs = [case.run for case in cases]
    parameters = shipped.parameters_for(cases)
    fitted = fit(cases, parameters)

    def left_out(fold: Callable[[Run], str | None]) -> list[Prediction]:
        times = cross_validate(cases, parameters, list(map(fold, runs)))
        return [
            Prediction(*pair) for pair in zip(runs, times, strict=True) if not math.isnan(pair[1])
        ]

    def recommended(fixed: Tiling) -> list[Prediction]:
        predictions = []
        for run in (run for run in published_runs() if run.tiling is None):
            chip = fitted.apply(shipped.unfitted(run.chip))
            tiling = best_tiling(chip, run.workload, fixed)
            predictions.append(Prediction(run, estimate(chip, run.workload, tiling).time_us))
        return predictions

    suspect = shipped.cases_of(run for run in published_runs() if run.group in suspect_groups())
    return Accuracy(
        cases=cases,
        fitted=fitted,
        by_group=left_out(lambda run: run.group),
        by_run=left_out(lambda run: run.id if is_vendor_stream(run) else None),
        peak_bandwidth=[Prediction(case.run, _at_peak_bandwidth_us(case)) for case in cases],
        suspect=[Prediction(case.run, fitted.predict_us(case)) for case in suspect],
        library=recommended(Tiling()),
        library_through_l2=recommended(Tiling(l2_bypass=False)),
    )


def _at_peak_bandwidth_us(case: Case) -> float:
    """The usual estimate: bytes over peak bandwidth. A matmul's operands count once."""
    streams = (*case.traffic.loads, *case.traffic.stores)
    moved = sum(stream.moved_bytes for stream in streams)
    size = footprint_bytes(case.traffic) if case.run.workload.op == "matmul" else moved
    return float(size / (case.chip.hbm_peak_gbps * 1e3))


def sizes_measured(cases: Iterable[Case]) -> dict[str, dict[str, list[int]]]:
    """For each chip and kind of workload, the operand bytes of its runs."""
    sizes: dict[str, dict[str, list[int]]] = {}
    for case in cases:
        known = sizes.setdefault(case.chip.name, {}).setdefault(kind_of(case.run.workload), [])
        known[:] = sorted({*known, round(footprint_bytes(case.traffic))})
    return sizes


def intervals(predictions: Iterable[Prediction]) -> dict[str, list[float]]:
    ratios: dict[str, list[float]] = {}
    for each in predictions:
        ratios.setdefault(duration_class(each.time_us), []).append(each.ratio)
    return {
        name: np.quantile(values, _INTERVAL_QUANTILES).round(3).tolist()
        for name, values in sorted(ratios.items())
    }


def interval_coverage(predictions: Sequence[Prediction]) -> float:
    """The share of runs inside an interval that was drawn without their group."""
    inside = 0
    for each in predictions:
        others = (other for other in predictions if other.run.group != each.run.group)
        low, high = intervals(others)[duration_class(each.time_us)]
        inside += low <= each.ratio <= high
    return inside / len(predictions)


def sweep_shares(
    predictions: Iterable[Prediction], rank: Callable[[Prediction], Any]
) -> dict[str, float]:
    """In each sweep, the share of the best measured speed that the first by `rank` reaches."""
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
