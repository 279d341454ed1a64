"""The arithmetic from a view to a tiling. `header.h.j2` repeats it in C++, step for step."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from cost_model.numeric import ceil_div, round_up
from cost_model.tiling import Candidates
from cost_model.workloads import Axes


class TableLayout(NamedTuple):
    """What all recipes of one table share."""

    reduced: Axes
    slice_axis: int
    fractal: int
    """matmul: base blocks shrink in steps of this."""
    odd_nz_stride: bool


@dataclass(frozen=True)
class Recipe:
    """Tiles are at most `full.tile`, and become smaller so that the cores get equal amounts of
    work.
    """

    full: Candidates[int]
    """The settings, the largest tile, and the most cores and reduction splits. It has no view."""
    least_view: Axes
    most_view: Axes
    """Between these two, the recipe is legal."""
    granule: Axes
    """A tile that is shorter than its axis is a multiple of this."""
    least_tiles: Axes
    even_axis: int
    """This axis is split further, until every core has a tile in the last round."""
    grain: int = 1
    """Launching costs time per core, so the best count is near sqrt(elements / grain)."""

    def accepts(self, view: Axes) -> bool:
        bounds = zip(self.least_view, view, self.most_view, strict=True)
        return all(least <= size <= most for least, size, most in bounds)

    def tiling(self, nest: TableLayout, view: Axes) -> Candidates[int]:
        full, even = self.full, self.even_axis
        cores = min(full.cores, math.isqrt(ceil_div(math.prod(view), self.grain) - 1) + 1)
        lengths = list(view)
        lengths[nest.slice_axis] = ceil_div(view[nest.slice_axis], full.l2_slices)
        counts = [
            max(ceil_div(length, most), min(least, cores))
            for length, most, least in zip(lengths, full.tile, self.least_tiles, strict=True)
        ]

        units, steps = _units_and_steps(nest, counts)
        splits = min(max(cores // units, 2), full.reduce_splits, steps)
        groups = max(cores // splits, 1)
        pieces, workers = (steps, splits) if even in nest.reduced else (units, groups)
        counts[even] = round_up(pieces, workers) // (pieces // counts[even])

        tile = tuple(
            min(size, round_up(ceil_div(length, count), granule))
            for size, length, count, granule in zip(
                view, lengths, counts, self.granule, strict=True
            )
        )
        units, steps = _units_and_steps(nest, list(map(ceil_div, lengths, tile)))
        splits = min(splits, steps)
        waves = ceil_div(units, groups)
        return sized(nest, full, view, tile, ceil_div(units, waves) * splits, splits)


def sized(
    nest: TableLayout, full: Candidates[int], view: Axes, tile: Axes, cores: int, splits: int
) -> Candidates[int]:
    """`full` for a smaller tile, with the settings that follow from it."""
    stride = (1, *tile)[-2] | 1 if nest.odd_nz_stride else None
    found = replace(
        full, view=view, tile=tile, cores=cores, reduce_splits=splits, nz_c0_stride=stride
    )
    if not full.base:
        return found
    base = tuple(map(min, full.base, (round_up(size, nest.fractal) for size in tile[1:])))
    steps = tuple(min(step, ceil_div(tile[-1], base[-1])) for step in full.step_k)
    sets = (depth // step for depth, step in zip(full.l1_depth, full.step_k, strict=True))
    depths = tuple(step * count for step, count in zip(steps, sets, strict=True))
    return replace(found, base=base, step_k=steps, l1_depth=depths)


def _units_and_steps(nest: TableLayout, counts: list[int]) -> tuple[int, int]:
    """The independent units of work, and the tiles of one reduction."""
    steps = math.prod(counts[axis] for axis in nest.reduced)
    return math.prod(counts) // steps, steps
