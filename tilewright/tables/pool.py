"""Turn the best tilings of sampled shapes into recipes that are legal for many shapes."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from operator import ne

from cost_model.chips import Chip
from cost_model.isa import FRACTAL_ROWS
from cost_model.numeric import ceil_div, round_up
from cost_model.passes import cores_of
from cost_model.tiling import Candidates
from cost_model.workloads import Axes, K, M, Matmul, N, with_axis
from tilewright.tables.grids import Cube, GridRecipe
from tilewright.tables.proof import SHORT_ROW, Prover
from tilewright.tables.ranges import DynamicWorkload
from tilewright.tables.recipe import Recipe, TableLayout

_TILE_LADDER = sorted({steps << power for steps in range(1, 16) for power in range(17)})
"""The lengths to try, in granules.

Above 8, each is at most an eighth larger than the previous one.
"""


class Pool:
    def __init__(self, chip: Chip, workload: DynamicWorkload, nest: TableLayout) -> None:
        self.nest, self.prover = nest, Prover(chip, workload, nest)
        self.lows, self.highs = workload.view(workload.lows), workload.view(workload.highs)
        self.ranges = workload.largest.ranges(chip, {"view": self.highs})
        self.most_cores = cores_of(chip, on_cube=workload.largest.on_cube())
        largest = workload.largest
        self.cube = Cube.of(chip, largest) if isinstance(largest, Matmul) else None
        self._fitted = cache(self._fit)
        self._placed = cache(lambda recipe: list(self._place(recipe)))

    def recipes(self, winners: Sequence[Candidates[int]]) -> list[Recipe]:
        """Where several sizes of a matmul are dynamic, a fixed grid suits too few shapes."""
        with_grids = list(dict.fromkeys(chain.from_iterable(map(self._with_grids, winners))))
        if with_grids and sum(map(ne, self.lows, self.highs)) > 1:
            return with_grids
        return [*self._with_tiles(winners), *with_grids]

    def _with_tiles(self, winners: Iterable[Candidates[int]]) -> list[Recipe]:
        """Each winner with its own core count, and with one that grows with the work."""
        found: dict[Recipe, None] = {}
        for winner in winners:
            grain = 2 ** round(math.log2(max(math.prod(winner.view) / winner.cores**2, 1)))
            fitted = self._on_cube(winner) if winner.base else self._on_vectors(winner)
            for recipe in chain.from_iterable(map(self._placed, fitted)):
                found[replace(recipe, grain=grain)] = None
                found[replace(recipe, full=replace(recipe.full, cores=winner.cores))] = None
        return list(found)

    def _draft(self, winner: Candidates[int], tile: Axes, granule: Axes, even_axis: int) -> Recipe:
        full = replace(
            winner,
            view=(),
            tile=tuple(map(round_up, map(min, tile, (each.high for each in self.ranges)), granule)),
            cores=self.most_cores,
            nz_c0_stride=None,
            avoid_bank_conflicts=False,
        )
        return Recipe(full, self.lows, self.highs, granule, (1,) * len(tile), even_axis)

    def _on_cube(self, winner: Candidates[int]) -> Iterator[Recipe]:
        """Make recipes for a matmul.

        Work items have no largest size. One side keeps its count, and the other uses the remaining
        cores.
        """
        if self.lows[K] < self.highs[K]:
            winner = _with_equal_steps(winner)
        for even, kept in ((M, N), (N, M)):
            count = ceil_div(winner.view[kept], winner.tile[kept] * winner.l2_slices ** (kept == M))
            for sides in ((FRACTAL_ROWS, FRACTAL_ROWS), winner.base[:2]):
                draft = self._draft(winner, (1, *self.highs[1:]), (1, *sides, 1), even)
                recipe = replace(draft, least_tiles=with_axis(draft.least_tiles, kept, count))
                if self.prover.is_legal(recipe):
                    yield recipe

    def _with_grids(self, winner: Candidates[int]) -> Iterator[Recipe]:
        """The winner's loads along k and its use of L2, with a grid chosen for each shape."""
        if self.cube is None:
            return
        k, ones = winner.view[K], (1,) * len(winner.view)
        loads = (step * winner.base[2] for step in winner.step_k)
        spans = tuple(_power_of_two(k if load >= k else load // 2 + 1) for load in loads)
        for slices in sorted({1, _power_of_two(winner.l2_slices // 2 + 1)}):
            full: Candidates[int] = Candidates(
                (),
                ones,
                self.most_cores,
                l2_slices=slices,
                core_order=winner.core_order,
                l2_bypass=winner.l2_bypass,
            )
            recipe = GridRecipe(
                full, self.lows, self.highs, ones, ones, M, cube=self.cube, spans=spans
            )
            if recipe.has_a_grid():
                yield recipe

    def _on_vectors(self, winner: Candidates[int]) -> Iterator[Recipe]:
        """The winner's tile, grown along the axis that is shared out or along its rows."""
        granule = tuple(
            limits.preferred if tile % limits.preferred == 0 and tile < size else limits.granule
            for size, tile, limits in zip(winner.view, winner.tile, self.ranges, strict=True)
        )
        roomy = tuple(
            min(_power_of_two(tile), limits.high) if tile == size else tile
            for size, tile, limits in zip(winner.view, winner.tile, self.ranges, strict=True)
        )
        last = len(roomy) - 1
        whole_rows = winner.tile[last] == winner.view[last]
        for even in self._even_axes(winner):
            rows = None if even == last else whole_rows
            for length in (winner.tile[even], 2 * winner.tile[even], self.highs[even]):
                draft = self._draft(winner, with_axis(roomy, even, length), granule, even)
                yield from self._fitted(draft, even, rows)[-1:]
            yield from self._fitted(draft, even, None)[-1:]
            widest = self._draft(
                winner, with_axis(winner.tile, last, self.highs[last]), granule, even
            )
            # The very widest may leave no room for the gaps that avoid bank conflicts.
            yield from self._fitted(widest, last, rows)

    def _even_axes(self, winner: Candidates[int]) -> list[int]:
        """Return the outermost and the innermost axis along which the best tiling divides its work
        between cores.
        """
        free = [axis for axis, limits in enumerate(self.ranges) if limits.high > 1]
        shared = [
            axis for axis in free if (axis in self.nest.reduced) == (winner.reduce_splits > 1)
        ]
        cut = [axis for axis in shared if winner.tile[axis] < winner.view[axis]]
        return sorted({(shared or free or [0])[0], *cut[-1:]})

    def _fit(self, draft: Recipe, axis: int, whole_rows: bool | None) -> list[Recipe]:
        """The draft with each of the two longest legal tiles along `axis`, the longer last."""
        longest, granule = draft.full.tile[axis], draft.granule[axis]
        lengths = [*(n * granule for n in _TILE_LADDER if n * granule < longest), longest]

        def with_length(length: int) -> Recipe:
            full = replace(draft.full, tile=with_axis(draft.full.tile, axis, length))
            return _narrowed(replace(draft, full=full), whole_rows)

        fitting = bisect_left(lengths, True, key=lambda n: not self.prover.is_legal(with_length(n)))
        return [with_length(length) for length in lengths[:fitting][-2:]]

    def _place(self, recipe: Recipe) -> Iterator[Recipe]:
        """Short axes can change the buffers. If so, variants without them still get addresses."""
        outer = (2,) * (len(self.lows) - 1)
        for floor in (recipe.least_view, (*outer, 2), (*outer, SHORT_ROW + 1)):
            least = map(min, map(max, recipe.least_view, floor), recipe.most_view)
            placed = self.prover.placed(replace(recipe, least_view=tuple(least)))
            if placed.full.ub_offsets or floor is recipe.least_view:
                yield placed
            if placed.full.ub_offsets:
                return


def _narrowed(recipe: Recipe, whole_rows: bool | None) -> Recipe:
    """Only for views with whole rows, or only for the others, since their buffers differ."""
    least, most, width = recipe.least_view[-1], recipe.most_view[-1], recipe.full.tile[-1]
    if whole_rows:
        return replace(recipe, most_view=(*recipe.most_view[:-1], max(min(width, most), least)))
    if whole_rows is None:
        return recipe
    return replace(recipe, least_view=(*recipe.least_view[:-1], min(max(width + 1, least), most)))


def _with_equal_steps(winner: Candidates[int]) -> Candidates[int]:
    """The Matmul API needs one operand's number of L1 loads to be a multiple of the other's, for
    every k.
    """
    step = min(winner.step_k)
    sets = (depth // own for depth, own in zip(winner.l1_depth, winner.step_k, strict=True))
    return replace(winner, step_k=(step, step), l1_depth=tuple(step * count for count in sets))


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
