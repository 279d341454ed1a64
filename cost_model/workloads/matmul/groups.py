"""How unevenly groups of different sizes load the cores."""

from __future__ import annotations

import numpy as np

from cost_model.numeric import Int, Num, ceil_div
from cost_model.tiling import Candidates
from cost_model.workloads.matmul.definition import Product
from cost_model.workloads.matmul.sides import K, M, N, over_groups

_NORMAL_MAXIMUM = 0.8
"""The largest of a few dozen normal draws lies this share of sqrt(2 ln n) above their mean."""


def unevenness(matmul: Product, candidates: Candidates) -> Num:
    """The base blocks of the busiest core, divided by those of as many average work items.

    The cores take the work items in turn. So a row of them gives each core the same number,
    and the rest go to some cores. Rows differ in height, and over all rows those
    differences add up like independent draws.
    """
    if not matmul.groups():
        return 1.0
    item, base, cores = candidates.tile[M], candidates.base[0], candidates.cores

    def moment(power: int) -> Num:
        def total(size: Int, item: Int, base: Int) -> Int:
            full, tail = (ceil_div(rows, base) for rows in (item, size % item))
            summed: Int = size // item * full**power + (tail > 0) * tail**power
            return summed

        return over_groups(matmul, total, item, base)

    rows, blocks, squares = (moment(power) * 1.0 for power in range(3))
    across = ceil_div(matmul.n, candidates.tile[N]) * ceil_div(matmul.k, candidates.tile[K])
    rest = across % cores / cores
    variance = np.maximum(squares - blocks**2 / rows, 0) * rest * (1 - rest)
    draws = 1 / np.maximum(np.minimum(rest, 1 - rest), 1 / cores)
    excess = _NORMAL_MAXIMUM * np.sqrt(2 * np.log(draws) * variance)
    mean = blocks / rows
    ratio = 1 + excess / (ceil_div(rows * across, cores) * mean)
    found: Num = np.minimum(ratio, ceil_div(item, base) / mean)
    return found if np.ndim(found) else float(found)
