"""Choose a few plans, each for a range of m. `matmul_tiling.cpp.j2` repeats `Plan.tiling`.

n and k are fixed, and a plan's base block only shrinks with m. So a plan that the search found
legal for one m is legal for every m.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cost_model.answers import searched
from cost_model.chips import Chip
from cost_model.isa import FRACTAL_ROWS, fractal_granule
from cost_model.numeric import ceil_div, round_up
from cost_model.search import plainest_best
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads import Axes, K, M, Matmul, N, with_axis
from tilewright.tables import times_us

_MOST_PLANS = 12
_LOSS_UNIT = 0.001
"""Losses are counted in whole units, so that equal plans tie exactly."""
_WORTH_A_PLAN = 2
"""Another plan is added only if it reduces the mean loss by this many units."""
_PRICED_SIZES = 64
"""The number of values of m at which the time of every plan is predicted.

They are evenly spaced on a log scale.
"""
_PRICED_PER_SEARCH = 3
_WEIGHT_OF_SQUARE = 4


class Plan(NamedTuple):
    single_n: int
    most_down: int
    """The largest number of work items along m that run at the same time."""
    waves: int
    row_step: int
    base: Axes
    step_k: Axes
    l1_depth: Axes
    staggered: bool

    def tiling(self, matmul: Matmul, cores: int, *, l2_bypass: bool) -> Candidates[int]:
        across = ceil_div(matmul.n, self.single_n)
        down = min(max(cores // across, 1), self.most_down)
        single_m = min(round_up(ceil_div(matmul.m, down * self.waves), self.row_step), matmul.m)
        rows = ceil_div(matmul.m, single_m)
        waves = ceil_div(rows, down)
        even_block = ceil_div(single_m, ceil_div(single_m, self.base[0]))
        return Candidates(
            matmul.default_view(),
            (1, single_m, self.single_n, matmul.k),
            min(ceil_div(rows, waves) * across, cores),
            l2_slices=waves,
            core_order="staggered" if self.staggered else "same",
            l2_bypass=l2_bypass,
            base=(round_up(even_block, row_granule(matmul)), *self.base[1:]),
            step_k=self.step_k,
            l1_depth=self.l1_depth,
        )


def row_granule(matmul: Matmul) -> int:
    """Base m is a multiple of this."""
    return fractal_granule(matmul.dtype) if matmul.transpose_a else FRACTAL_ROWS


def fitted_plans(
    chip: Chip, matmul_at: Callable[[int], Matmul], sizes: range, fixed: Tiling
) -> list[tuple[int, Plan]]:
    """Return the plans in order, each with the largest m for which it is used."""
    matmuls = list(map(matmul_at, _priced_sizes(sizes)))
    cores, bypass = fixed.cores or chip.cube_cores, bool(fixed.l2_bypass)
    pinned = fixed.model_copy(update={"l2_bypass": bypass, "split_k": False})
    plans = list(
        dict.fromkeys(
            plan
            for matmul in matmuls[:: -min(_PRICED_PER_SEARCH, len(matmuls) // 8 + 1)]
            for plan in _plans_like(matmul, plainest_best(searched(chip, matmul, pinned)), cores)
        )
    )
    # If plans are equally fast, the simplest is chosen.
    plans.sort(key=lambda plan: (plan.waves, plan.row_step))
    times = np.array(
        [
            times_us(chip, matmul, [each.tiling(matmul, cores, l2_bypass=bypass) for each in plans])
            for matmul in matmuls
        ]
    )
    losses = times / times.min(axis=1, keepdims=True) - 1
    runs = _cheapest_runs(np.round((losses + _WEIGHT_OF_SQUARE * losses**2) / _LOSS_UNIT))
    return [(matmuls[last].m, plans[plan]) for last, plan in runs]


def _priced_sizes(sizes: range) -> list[int]:
    """Choose sizes that are whole fractals if possible.

    A plan that is good for one of them is also good for slightly smaller sizes.
    """
    if len(sizes) == 1:
        return [sizes[0]]
    spread = np.geomspace(max(sizes[0], FRACTAL_ROWS), max(sizes[-1], FRACTAL_ROWS), _PRICED_SIZES)
    rounded = {round_up(int(each), FRACTAL_ROWS) for each in spread}
    return sorted({each for each in rounded if sizes[0] <= each < sizes[-1]} | {sizes[-1]})


def _plans_like(matmul: Matmul, best: Candidates[int], cores: int) -> Iterator[Plan]:
    """Yield plans from the best tiling for one m, one for each way in which it can grow with m."""
    across, rows = (ceil_div(best.view[axis], best.tile[axis]) for axis in (N, M))
    full, best = max(cores // across, 1), _without_long_wait(best)
    for down in {min(ceil_div(rows, best.l2_slices), full), full}:
        for row_step in {row_granule(matmul), best.base[0]}:
            yield Plan(
                best.tile[N],
                down,
                ceil_div(rows, down),
                row_step,
                best.base,
                best.step_k,
                best.l1_depth,
                best.core_order == "staggered",
            )


def _without_long_wait(best: Candidates[int]) -> Candidates[int]:
    """Avoid a long load of the wider operand. MTE2 works in order, so that load delays the short
    loads of the other operand.

    The search does not predict that wait, but a replay of the kernel does.
    """
    wider = int(best.base[1] >= best.base[0])
    step, other = best.step_k[wider], best.step_k[1 - wider]
    if step <= other or step * best.base[2] >= best.view[K]:
        return best
    depths = with_axis(best.l1_depth, wider, best.l1_depth[wider] // step * other)
    return replace(best, step_k=(other, other), l1_depth=depths)


def _cheapest_runs(costs: np.ndarray) -> list[tuple[int, int]]:
    """Split the rows of `costs[size, plan]` into ranges.

    Return the last row and the plan of each range.
    """
    count = len(costs)
    totals = np.vstack([np.zeros(costs.shape[1]), costs.cumsum(axis=0)])
    price = _WORTH_A_PLAN * count
    while True:
        best: list[tuple[float, list[tuple[int, int]]]] = [(0.0, [])]
        for end in range(1, count + 1):
            runs = totals[end] - totals[:end] + np.array([[cost] for cost, _ in best])
            start, plan = map(int, np.unravel_index(runs.argmin(), runs.shape))
            best.append((runs[start, plan] + price, [*best[start][1], (end - 1, plan)]))
        if len(best[-1][1]) <= _MOST_PLANS:
            return best[-1][1]
        price *= 2
