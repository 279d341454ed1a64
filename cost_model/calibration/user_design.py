"""Choose the measurements that give the most information about a chip's constants."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cost_model.calibration.fitting import Fit, LoweredRun, chip_parameters
from cost_model.chips import Chip, Costs

_STEP = 0.01


def sensitivities(chip: Chip, cases: Sequence[LoweredRun]) -> np.ndarray:
    """One row for each case: how much its log time changes when each parameter changes by
    its spread.
    """
    parameters = chip_parameters()
    nudges = np.eye(len(parameters) + 1, len(parameters), k=-1) * _STEP
    costs = [vars(Fit(parameters, nudge).apply(chip).costs) for nudge in nudges]
    stacked = Costs(**{name: np.array([[each[name]] for each in costs]) for name in costs[0]})
    nudged = chip.model_copy(update={"costs": stacked})
    times = np.log([np.broadcast_to(case.predict_us(nudged), len(nudges)) for case in cases])
    spreads = np.array([parameter.spread for parameter in parameters])
    return np.asarray((times[:, 1:] - times[:, :1]) / _STEP * spreads)


def most_informative(
    chip: Chip, cases: Sequence[LoweredRun], count: int, *, given: Sequence[int] = ()
) -> list[int]:
    """Choose `count` cases.

    Start with `given`, and keep adding the case whose time is least certain.

    This is the greedy D-optimal design of the model, linearised at the chip's constants.
    """
    slopes = sensitivities(chip, cases) / np.array([[case.noise] for case in cases])
    chosen = list(given)
    while len(chosen) < min(count, len(cases)):
        precision = np.eye(slopes.shape[1]) + slopes[chosen].T @ slopes[chosen]
        variances = (slopes * np.linalg.solve(precision, slopes.T).T).sum(axis=1)
        variances[chosen] = -1
        chosen.append(int(variances.argmax()))
    return sorted(chosen)
