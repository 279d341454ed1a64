"""An exhaustive search over a dense grid of its own: the oracle for the real search."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.passes import cores_of
from cost_model.search.batches import price_batch
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads.base import Operator
from cost_model.workloads.matmul.operator import Matmul
from cost_model.workloads.space import AxisRange

_CHUNK = 20_000


def exhaustive_us(chip: Chip, workload: Operator, *, tiles: int = 3000) -> float:
    """The least time over every structure, every core count and about that many tiles."""
    if isinstance(workload, Matmul):
        batches = _matmul_batches(chip, workload)
    else:
        batches = _tile_batches(chip, workload, tiles)
    best = math.inf
    for batch in batches:
        for start in range(0, len(batch.cores), _CHUNK):
            part = batch.where(np.arange(start, min(start + _CHUNK, len(batch.cores))))
            best = min(best, price_batch(chip, workload, {}, part).best_us)
    return best


def _sizes(limits: AxisRange, largest: int, count: int) -> np.ndarray:
    spread = np.geomspace(1, min(limits.high, largest), count)
    shares = -(-limits.high // np.arange(1, count))
    values = np.concatenate([spread, shares[shares <= largest]])
    snapped = [limits.snap(values, step) for step in (limits.granule, limits.preferred)]
    return np.unique(np.concatenate(snapped))


def _tile_batches(chip: Chip, workload: Operator, count: int) -> Iterator[Candidates]:
    space = workload.space(chip, Tiling())
    most = cores_of(chip, on_cube=workload.on_cube())
    largest = (chip.arch.l1_bytes if workload.on_cube() else chip.arch.ub_bytes) // size_of(
        workload.dtype
    )
    for structure in space.starts():
        view, ranges = structure["view"], workload.ranges(chip, structure)
        free = max(sum(limits.low < limits.high for limits in ranges), 1)
        axes = [_sizes(limits, largest, round(count ** (1 / free) / 2) + 2) for limits in ranges]
        tiles = np.array(np.meshgrid(*axes)).reshape(len(view), -1)
        tiles = tiles[:, tiles.prod(axis=0, dtype=float) <= largest]
        if structure.get("whole_rows") is False:
            tiles = tiles[:, tiles[-1] < view[-1]]
        counts = np.array([most]) if structure.get("all_cores") else np.arange(1, most + 1)
        cores = np.tile(counts, tiles.shape[1])
        batch = Candidates(view, tuple(tiles.repeat(len(counts), axis=1)), cores)
        settings = {key: value for key, value in structure.items() if hasattr(batch, key)}
        batch = replace(batch, avoid_bank_conflicts=True, **settings)
        if structure.get("split"):
            nest = workload.nest(batch)
            splits = np.minimum(cores // nest.units, nest.tiles // nest.units)
            batch = replace(batch, reduce_splits=splits).where(splits > 1)
        yield batch


def _matmul_batches(chip: Chip, matmul: Matmul) -> Iterator[Candidates]:
    """A reduced space: every grid of cores, and blocks and steps that are powers of two."""
    cores, wide = chip.cube_cores, 4 // size_of(matmul.dtype)
    grids = [(d, a) for d in range(1, cores + 1) for a in range(1, cores // d + 1)]
    sides, steps = (16, 32, 64, 128, 256), (1, 2, 4, 8)
    blocks = itertools.product(sides, sides, (16 * wide, 32 * wide, 64 * wide), steps, steps)
    down, across, base_m, base_n, base_k, step_a, step_b = np.array(
        [(*grid, *block) for block in blocks for grid in grids]
    ).T
    loads_a, loads_b = (-(-matmul.k // (step * base_k)) for step in (step_a, step_b))
    in_phase = (loads_a % loads_b == 0) | (loads_b % loads_a == 0)
    for order, slices in itertools.product(("same", "staggered"), (1, 2, 4)):
        m = np.minimum(-(-matmul.m // (16 * slices * down)) * 16, matmul.m)
        n = np.minimum(-(-matmul.n // (16 * across)) * 16, matmul.n)
        yield Candidates(
            matmul.default_view(),
            (1, m, n, matmul.k),
            np.minimum(down * across * matmul.batch, cores),
            l2_slices=slices,
            core_order=order,
            base=(base_m, base_n, base_k),
            step_k=(step_a, step_b),
            l1_depth=(2 * step_a, 2 * step_b),
        ).where(in_phase)
