"""How well the model predicts the runs of LLM kernels, with whole shapes left out of the fit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cost_model.calibration import shipped
from cost_model.calibration.accuracy import Prediction, sweep_shares
from cost_model.calibration.fitting import Fit, LoweredRun, cross_validate
from cost_model.calibration.llm.cases import Cases
from cost_model.calibration.runs import Run
from cost_model.pricing import footprint_bytes, price

FOLDS = 5
WORST = 10


class Miss(NamedTuple):
    prediction: Prediction
    bottleneck: str
    """The resource that limits the time in the model."""


class Family(NamedTuple):
    name: str
    runs: int
    median: float
    roofline: float
    """The median error of a roofline with one fitted factor."""
    shares: dict[str, float]
    """In each group of tilings, the share of the best measured speed that our choice reaches."""
    misses: list[Miss]
    """Every run, the worst first."""


def family_of(run: Run) -> str:
    return str(dict(run)["family"])


def folds_of(cases: Sequence[LoweredRun]) -> list[int]:
    """The fold of each case.

    Runs with the same sizes are left out together, even if their chips, types or tilings
    differ.
    """
    shapes = [_shape(case.run) for case in cases]
    numbers = {shape: number for number, shape in enumerate(sorted(set(shapes)))}
    return [numbers[shape] % FOLDS for shape in shapes]


def _shape(run: Run) -> str:
    keys: dict[str, Any] = run.workload.model_dump()
    sizes = [value for value in keys.values() if type(value) in (int, tuple)]
    return f"{run.workload.op} {sizes}"


def assess(cases: Cases, fitted: Fit, earlier_us: Mapping[str, float]) -> list[Family]:
    """`earlier_us` has the cross-validated times of the first stage, for the runs that it fits."""
    random = np.random.default_rng(0)
    unseen = cross_validate(
        cases.fitted,
        lambda: shipped.parameters_for(cases.fitted, random, stage="llm"),
        folds_of(cases.fitted),
    )
    unseen += [earlier_us.get(c.run.id) or fitted.predict_us(c) for c in cases.counted_before]
    members: dict[str, list[tuple[LoweredRun, float]]] = {}
    for case, time_us in zip([*cases.fitted, *cases.counted_before], unseen, strict=True):
        members.setdefault(family_of(case.run), []).append((case, time_us))
    return [_family(name, own, fitted) for name, own in sorted(members.items())]


def _family(name: str, members: Sequence[tuple[LoweredRun, float]], fitted: Fit) -> Family:
    misses = [Miss(Prediction(case.run, us), _bottleneck(case, fitted)) for case, us in members]
    predictions = [miss.prediction for miss in misses]
    return Family(
        name=name,
        runs=len(members),
        median=float(np.median([abs(each.error) for each in predictions])),
        roofline=_roofline_error([case for case, _ in members]),
        shares=sweep_shares(predictions, lambda each: each.time_us),
        misses=sorted(misses, key=distance, reverse=True),
    )


def distance(miss: Miss) -> float:
    """The size of an error, which is the same for half the measured time and for twice that
    time.
    """
    return abs(float(np.log(miss.prediction.ratio)))


def _bottleneck(case: LoweredRun, fitted: Fit) -> str:
    limits = price(fitted.apply(case.chip), case.traffic).limits_us
    return max(limits.keys() - {"latency"}, key=lambda name: (np.min(limits[name]), name))


def _roofline_error(cases: Sequence[LoweredRun]) -> float:
    """The median error of a roofline with one factor.

    The factor is the median over all these runs, which favours the roofline a little.
    """
    ratios = np.array([_roofline_us(case) / case.run.measured.time_us for case in cases])
    return float(np.median(np.abs(ratios / np.median(ratios) - 1)))


def _roofline_us(case: LoweredRun) -> float:
    """The longer of two times: the operands at peak bandwidth, and the products at the
    cube's peak.
    """
    chip, workload = case.chip, case.run.workload
    size = float(np.max(footprint_bytes(case.traffic)))
    work = workload.work(size)
    macs = work.amount / 2 if work.unit == "flops" else 0.0
    peak = chip.arch.cube_macs.get(workload.dtype, 1) * chip.cube_cores * chip.clock_mhz
    own_us = max(size / (chip.hbm_peak_gbps * 1e3), macs / peak)
    return own_us + sum(map(_roofline_us, case.included))
