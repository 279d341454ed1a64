"""Show that a recipe is legal for every view that it accepts, from a few worst cases.

Each axis is in one of three cases: it has length 1, one tile covers it, or it is split into tiles.
These cases decide which buffers exist. So do two more conditions: whether a reduction is split, and
whether its rows fit in one repeat.

For one combination of these, a larger tile or more splits never need smaller buffers. So checking
the largest tile of each combination is enough.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from cost_model.chips import Chip
from cost_model.isa import REPEAT_BYTES
from cost_model.numeric import ceil_div
from cost_model.passes import prepared
from cost_model.program import WORKSPACE, Program
from cost_model.search import lower
from cost_model.tiling import Candidates
from tilewright.tables.ranges import DynamicWorkload
from tilewright.tables.recipe import Recipe, TableLayout, sized

SHORT_ROW = REPEAT_BYTES // 4
"""Reductions work in float32, and take a row of up to this many elements in one repeat."""


class Prover:
    def __init__(self, chip: Chip, workload: DynamicWorkload, nest: TableLayout) -> None:
        self.chip, self.workload, self.nest = chip, workload, nest
        self._with_view = cache(workload.with_view)
        self._program = cache(self._lower)

    def is_legal(self, recipe: Recipe) -> bool:
        """Whether the recipe passes all that lint checks: the limits of a recommendation, and the
        addresses.
        """
        programs = map(self._program, self._worst_cases(recipe))
        return not any(check.is_reported for program in programs for check in program.checks)

    def placed(self, recipe: Recipe) -> Recipe:
        """With addresses that avoid bank conflicts, if one set of them suits every case."""
        programs = {case: self._program(case) for case in self._worst_cases(recipe)}
        if (
            len(
                {
                    tuple(slot.buffer.name for slot in program.ub_slots)
                    for program in programs.values()
                }
            )
            > 1
        ):
            return recipe
        fullest = max(
            programs, key=lambda case: sum(s.buffer.size_bytes for s in programs[case].ub_slots)
        )
        slots = self._program(replace(fullest, avoid_bank_conflicts=True)).ub_slots
        offsets = tuple(int(slot.address) for slot in slots)
        placed = replace(recipe, full=replace(recipe.full, ub_offsets=offsets))
        return placed if self.is_legal(placed) else recipe

    def _lower(self, case: Candidates[int]) -> Program:
        """A buffer that takes partial results in rounds holds whole rows of them, so a smaller
        tile can make it larger, but never twice as large. It gets that much room.
        """
        program = lower(self.chip, self._with_view(case.view), case)
        fetches = (each for each in program.transfers if each.operand == WORKSPACE and each.is_load)
        refilled = {each.buffer for each in fetches if each.dims[0].tile_count > 1}
        if not refilled:
            return program
        buffers = tuple(
            each._replace(size_bytes=2 * each.size_bytes) if each.name in refilled else each
            for each in program.buffers
        )
        roomy = program._replace(buffers=buffers)
        return prepared(self.chip, roomy, case.ub_offsets, spread=case.avoid_bank_conflicts)

    def _worst_cases(self, recipe: Recipe) -> Iterator[Candidates[int]]:
        full, axes = recipe.full, range(len(self.workload.axes))
        for cases in itertools.product(*(self._cases(recipe, axis) for axis in axes)):
            view, tile = zip(*cases, strict=True)
            steps = math.prod(ceil_div(view[axis], tile[axis]) for axis in self.nest.reduced)
            for splits in {min(full.reduce_splits, steps), self._least_splits(recipe)}:
                yield sized(self.nest, full, view, tile, full.cores, splits)

    def _least_splits(self, recipe: Recipe) -> int:
        cut = any(recipe.least_view[axis] > recipe.full.tile[axis] for axis in self.nest.reduced)
        return min(recipe.full.reduce_splits, 2) if cut else 1

    def _cases(self, recipe: Recipe, axis: int) -> list[tuple[int, int]]:
        """The largest (length, tile) of each case that the axis can be in."""
        factor, granule = self.workload.axes[axis].factor, recipe.granule[axis]
        most_tile, most = recipe.full.tile[axis], recipe.most_view[axis]
        cases = {(1, 1)}
        for limit in (most, min(most, SHORT_ROW)) if axis in self.nest.reduced else (most,):
            length, whole = (size // factor * factor for size in (limit, min(limit, most_tile)))
            cases.add((whole, whole))
            cut = min(most_tile, (length - 1) // granule * granule)
            if cut and (length > most_tile or self._is_shared_out(recipe, axis)):
                cases.add((length, cut))
        return sorted((case for case in cases if case[0] >= recipe.least_view[axis]), reverse=True)

    def _is_shared_out(self, recipe: Recipe, axis: int) -> bool:
        """Whether the axis may be split between cores although one tile could hold it."""
        sliced = axis == self.nest.slice_axis and recipe.full.l2_slices > 1
        is_divided = axis not in self.nest.reduced or recipe.full.reduce_splits > 1
        return sliced or recipe.least_tiles[axis] > 1 or (axis == recipe.even_axis and is_divided)
