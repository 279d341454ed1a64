"""A matmul recipe that compares grids of work items for each shape. `grids.h.j2` repeats it in C++.

The best grid and base block change with every remainder of m and n, so no few boxes can hold them.
The host lists them instead, and ranks them by a short form of the cost model. The bucket gives
what changes slowly: the loads along k, the order of the cores, and the use of L2.

Each base block is derived from the sizes of the memories, so each one that is listed is legal.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.isa import FRACTAL_ROWS, fractal_granule
from cost_model.numeric import ceil_div, round_up
from cost_model.tiling import Candidates
from cost_model.workloads import Axes, K, Matmul
from tilewright.tables.recipe import Recipe, TableLayout

BASE_NS = (512, 256, 128, 64)
SOFT_EXCESS = 0.55
"""With it, `_soft_max` stays close to the model's p-norm, and needs no root."""
_ACCUMULATOR_BYTES = 4


class Cube(NamedTuple):
    """The chip and the types. Sizes are in elements, and costs in cycles."""

    cores: int
    granule: int
    row_step: int
    line: int
    l0a: int
    l0b: int
    l0c: int
    l1: int
    bias_per_column: int
    most_base_n: int
    depth_is_inner_in_a: bool
    depth_is_inner_in_b: bool
    per_core: float
    per_mac: float
    per_mmad: float
    per_load_data: float
    per_l0a_element: float
    per_l0b_element: float
    per_load: float
    per_burst: float
    per_loaded_element: float
    per_queued_element: float
    per_hbm_element: float
    per_l2_element: float
    per_stored_element: float
    store_stall_share: float

    @classmethod
    def of(cls, chip: Chip, matmul: Matmul) -> Cube:
        arch, costs, size = chip.arch, chip.costs, size_of(matmul.dtype)
        granule, per_us = fractal_granule(matmul.dtype), chip.cycles_per_us
        queued_ns = costs.window_sector_ns / arch.sector_bytes
        queued_ns += costs.window_request_ns / arch.conflict_window_bytes
        bias_table = arch.bias_table_bytes // _ACCUMULATOR_BYTES * matmul.bias
        cycles = {
            "per_core": costs.launch_per_core_us * per_us,
            "per_mac": 1 / arch.cube_macs[matmul.dtype],
            "per_mmad": costs.mmad_call_cycles,
            "per_load_data": costs.load_data_call_cycles,
            "per_l0a_element": size / arch.l1_to_l0a_bytes_per_cycle,
            "per_l0b_element": size / arch.l1_to_l0b_bytes_per_cycle,
            "per_load": (costs.latency_us + costs.miss_latency_us / 2) * per_us,
            "per_burst": costs.l1_burst_cycles + costs.miss_burst_cycles / 2,
            "per_loaded_element": size / costs.l1_bytes_per_cycle,
            "per_queued_element": size * queued_ns * per_us / 1e3,
            "per_hbm_element": size * per_us / (chip.hbm_peak_gbps * 1e3 * costs.hbm_efficiency),
            "per_l2_element": size / (costs.l2_bytes_per_cycle * chip.cube_cores),
            "per_stored_element": size_of(matmul.result_dtype()) / costs.fixpipe_bytes_per_cycle,
            "store_stall_share": costs.fixpipe_stall_share,
        }
        return cls(
            chip.cube_cores,
            granule,
            # The rows of a transposed A are read in bursts, which should start on sectors.
            arch.sector_bytes // size if matmul.transpose_a else FRACTAL_ROWS,
            arch.line_bytes // size,
            arch.l0a_bytes // size,
            arch.l0b_bytes // size,
            arch.l0c_bytes // _ACCUMULATOR_BYTES,
            arch.l1_usable_bytes // size,
            _ACCUMULATOR_BYTES // size * matmul.bias,
            min(bias_table or BASE_NS[0], arch.l0b_bytes // size // (2 * granule)),
            not matmul.transpose_a,
            matmul.transpose_b,
            **{name: float(f"{value:.4g}") for name, value in cycles.items()},
        )

    def most_base_m(self, base_n: np.ndarray, spans: Axes, l0c_sets: np.ndarray) -> np.ndarray:
        """The largest base m that fits in L0C, and twice in L0A and L1. It may be 0 or less."""
        in_l1 = ((self.l1 - base_n * self.bias_per_column) // 2 - base_n * spans[1]) // spans[0]
        in_l0 = np.minimum(self.l0c // (l0c_sets * base_n), self.l0a // (2 * self.granule))
        return np.asarray(np.minimum(in_l1, in_l0) // self.row_step * self.row_step)


@dataclass(frozen=True, kw_only=True)
class GridRecipe(Recipe):
    """Of `full`, it uses the order of the cores, the L2 slices and the L2 hint."""

    cube: Cube
    spans: Axes
    """The elements along k in one load of A, and of B. They are powers of two."""

    def has_a_grid(self) -> bool:
        """For every shape, since the narrowest base block fits beside the longest loads."""
        narrowest, longest = np.array(BASE_NS[-1]), (max(self.spans),) * 2
        fits = self.cube.most_base_m(narrowest, longest, np.array(1)) > 0
        fits &= narrowest <= self.cube.most_base_n
        return bool(fits) and min(self.spans) >= self.cube.granule

    def tiling(self, nest: TableLayout, view: Axes) -> Candidates[int]:
        spans = self._spans(view[K])
        grids = self._grids(view, spans)
        best = int(self._cycles(view, spans, grids).argmin())
        height, width, _, _, cores, *base = (int(each[best]) for each in grids)
        steps = tuple(min(span // base[2], ceil_div(view[K], base[2])) for span in spans)
        return replace(
            self.full,
            view=view,
            tile=(1, height, width, view[K]),
            cores=cores,
            base=(*base[:2], min(base[2], round_up(view[K], self.cube.granule))),
            step_k=steps,
            l1_depth=tuple(2 * step for step in steps),
        )

    def _spans(self, k: int) -> Axes:
        """The Matmul API needs one operand's number of loads to be a multiple of the other's."""
        short, long = sorted(self.spans)
        return self.spans if ceil_div(k, short) % ceil_div(k, long) == 0 else (long, long)

    def _grids(self, view: Axes, spans: Axes) -> _Grids:
        cube, slices, (batch, m, n, _) = self.cube, self.full.l2_slices, view
        widest, across, down, l0c_sets = _choices(cube.cores, cube.most_base_n)
        width = np.minimum(round_up(ceil_div(n, across), np.minimum(widest, cube.line)), n)
        height_step = 1 if cube.depth_is_inner_in_a else cube.row_step
        height = np.minimum(round_up(ceil_div(m, down * slices), height_step), m)
        base_n = np.minimum(widest, round_up(width, cube.granule))
        most_m = cube.most_base_m(base_n, spans, l0c_sets)
        is_new = (ceil_div(n, width) == across) & (ceil_div(ceil_div(m, height), slices) == down)
        height, width, down, across, base_n, most_m = (
            each[is_new & (most_m > 0)] for each in (height, width, down, across, base_n, most_m)
        )
        base_m = round_up(ceil_div(height, ceil_div(height, most_m)), cube.row_step)
        deepest = np.minimum(np.minimum(cube.l0a // base_m, cube.l0b // base_n) // 2, min(spans))
        base_k = 1 << np.log2(deepest).astype(np.int64)
        items = batch * down * across
        cores = ceil_div(items, ceil_div(items, cube.cores))
        return _Grids(height, width, down, across, cores, base_m, base_n, base_k)

    def _cycles(self, view: Axes, spans: Axes, grids: _Grids) -> np.ndarray:
        """Return the cycles of the busiest core, as in the cost model but without alignment and L2
        misses.
        """
        cube, (batch, m, n, k) = self.cube, view
        height, width, down, across, cores, base_m, base_n, base_k = grids
        slices = ceil_div(ceil_div(m, height), down)
        items = 1.0 * ceil_div(batch * down * across, cores) * slices
        blocks_m, blocks_n = ceil_div(height, base_m), ceil_div(width, base_n)
        blocks = items * blocks_m * blocks_n
        calls, loads = blocks * ceil_div(k, base_k), blocks * ceil_div(k, min(spans))
        a, b = items * height * k, items * width * k

        store = items * height * width * cube.per_stored_element
        stall = np.where(2 * base_m * base_n <= cube.l0c, 0.0, store * cube.store_stall_share)
        macs = items * round_up(height, FRACTAL_ROWS) * round_up(width, FRACTAL_ROWS) * k
        mmad = macs * cube.per_mac + calls * cube.per_mmad
        feed = a * blocks_n * cube.per_l0a_element + b * blocks_m * cube.per_l0b_element
        feed = feed + 2 * calls * cube.per_load_data

        a = a if spans[0] >= k else a * blocks_n
        b = b if spans[1] >= k > spans[0] else b * blocks_m
        a_burst = min(spans[0], k) if cube.depth_is_inner_in_a else base_m
        b_burst = min(spans[1], k) if cube.depth_is_inner_in_b else base_n
        load = a * np.maximum(cube.per_loaded_element, cube.per_burst / a_burst)
        load = load + b * np.maximum(cube.per_loaded_element, cube.per_burst / b_burst)
        starts = 1.0 * ceil_div(k, max(spans)) if self.full.core_order == "staggered" else 1.0
        queued = a * np.maximum(across / starts - 1, 0) + b * np.maximum(down / starts - 1, 0)
        load = _soft_max(load, queued * cube.per_queued_element, 2)

        unique = 1.0 * batch * k * (m + n)
        memory = unique * cube.per_hbm_element + ((a + b) * cores - unique) * cube.per_l2_element
        first, between = cores * cube.per_core + load / loads, 1 - 1 / loads
        chain = np.maximum(np.maximum(load, store), (load + loads * cube.per_load + feed) / 2)
        copies = _soft_max(first + chain * between, memory, 1) - first
        steady = _soft_max(copies, np.maximum(feed, mmad + stall) * between, 3)
        return np.asarray(first + steady + (feed + mmad) / loads + store / blocks)


class _Grids(NamedTuple):
    """Work items of `height` x `width`. One L2 slice has `down` x `across` of them."""

    height: np.ndarray
    width: np.ndarray
    down: np.ndarray
    across: np.ndarray
    cores: np.ndarray
    base_m: np.ndarray
    base_n: np.ndarray
    base_k: np.ndarray


@cache
def _choices(cores: int, most_base_n: int) -> np.ndarray:
    """List the choices in the order of the header's loops, so that both choose the same one in a
    tie.
    """
    return np.array(
        [
            (base_n, across, down, l0c_sets)
            for base_n in BASE_NS
            if base_n <= most_base_n
            for across in range(1, cores + 1)
            for down in range(cores // across, 0, -1)
            for l0c_sets in (1, 2)
        ]
    ).T


def _soft_max(first: np.ndarray, second: np.ndarray, squarings: int) -> np.ndarray:
    """A smooth maximum: the larger value, plus a little when the two are close.

    With more `squarings`, less is added.
    """
    larger = np.maximum(np.maximum(first, second), 1.0)
    share = np.minimum(first, second) / larger
    for _ in range(squarings):
        share = share * share
    return np.asarray(larger * (1 + share * SOFT_EXCESS / (1 << squarings)))
