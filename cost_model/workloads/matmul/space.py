"""The matmul tilings to try: each way to divide C among the cores, combined with each blocking."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cost_model.chips import Chip
from cost_model.isa import FRACTAL_ROWS
from cost_model.limits import MAX_SETTING
from cost_model.numeric import Int, ceil_div, round_up
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads.matmul.blockings import Blockings, Loads, cross
from cost_model.workloads.matmul.definition import ACCUMULATOR_BYTES, MatmulDefinition
from cost_model.workloads.matmul.joint_moves import JointMoves
from cost_model.workloads.space import Structure, bypass_choices, first_of_equals, pinned

_SIDES = (16, 32, 48, 64, 96, 128, 160, 176, 192, 256, 384, 512, 768, 1024)
_USUAL_BLOCKS = (
    *((128, 256), (256, 128), (256, 256), (128, 128)),
    *((64, 512), (512, 64), (128, 512), (512, 128), (64, 64)),
)
_MULTIPLES = np.array([1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32])
_STEPS = (1, 2, 4, 8, 16, 32)
_MOST_SLICE_ROWS = 24
_FEW_DEALS = 24
_BALANCED_DEALS = 400
_ITEMS = ("one", "per_slice", "several")


def l1_options(tiling: Tiling, side: int, k: int, base_k: int) -> list[tuple[int, int]]:
    """The (step, depth) pairs of one operand that agree with what the tiling gives."""
    whole = ceil_div(k, base_k)
    steps = {tiling.step_k[side]} if tiling.step_k else {min(step, whole) for step in _STEPS}
    if not tiling.l1_depth:
        return [(step, step * sets) for step in sorted(steps) for sets in (1, 2)]
    depth = tiling.l1_depth[side]
    if not tiling.step_k:
        steps |= {depth, ceil_div(depth, 2)}
    return [(step, depth) for step in sorted(steps) if tiling.step_k or depth % step == 0]


class MatmulSpace:
    """The search space of a plain matmul.

    A deal is one way to divide C among the cores. It has the work item's m and n, the L2
    slices and the maximum number of cores. Arrays have one column for each deal, with a
    blocking below it where one has been chosen. The choice `items` says how many work items
    of one matrix a core takes: `one`, one `per_slice`, or `several`.
    """

    def __init__(self, matmul: MatmulDefinition, chip: Chip, fixed: Tiling) -> None:
        self.matmul, self.chip, self.fixed = matmul, chip, fixed
        self.cores = fixed.cores or chip.cube_cores
        self.blockings = Blockings(matmul, chip, fixed)
        choices = {
            "items": _ITEMS,
            "core_order": ("same", "staggered"),
            "l2_bypass": bypass_choices(chip),
        }
        self.choices: dict[str, tuple[Any, ...]] = pinned(choices, fixed)
        self._known: dict[Hashable, np.ndarray] = {}

    def grid(self, structure: Structure) -> Candidates:
        return self._candidates(structure, self._once(self._coarse_columns, structure["items"]))

    def around(self, structure: Structure, point: Candidates[int]) -> Candidates:
        return self._candidates(structure, self._once(self._nearby_columns, _column(point)))

    def joint_moves(
        self, structure: Structure, parents: Sequence[Candidates[int]], seed: int
    ) -> Candidates:
        moves = JointMoves(self.blockings, self.cores, seed)
        columns = moves.of(np.array([_column(each) for each in parents]).T)
        return self._candidates(structure, _distinct(columns))

    def variants(self, structure: Structure) -> Iterable[Structure]:
        for key in ("core_order", "l2_bypass"):
            yield from ({**structure, key: v} for v in self.choices[key] if v != structure[key])

    def rule_of_thumb(self) -> Iterable[Candidates]:
        """The usual block where it fits, the squarest grid of all cores, and one L1 buffer."""
        size = np.array([[self.matmul.m], [self.matmul.n]])
        blocks = self.blockings.snug(size, np.array(_USUAL_BLOCKS).T)
        deals = self._deals("one", *blocks[:, 0].tolist())
        deals = deals[:, ((deals[:2] % FRACTAL_ROWS == 0) | (deals[:2] == size)).all(axis=0)]
        items = np.asarray(self._count(*deals[:3]))
        deal = deals[:, np.lexsort((deals[0] + deals[1], -items))[:1]]
        blockings = [
            self.blockings.plainest(*each) for each in self.blockings.snug(deal[:2], blocks).T
        ]
        yield self._candidates({}, cross(deal, np.array(blockings).T))

    def _once(self, make: Callable[..., np.ndarray], *arguments: Hashable) -> np.ndarray:
        """Cache the result of `make`.

        A cached bound method would be a reference cycle, which keeps the arrays alive after
        the search.
        """
        key = (make.__name__, *arguments)
        if key not in self._known:
            self._known[key] = make(*arguments)
        return self._known[key]

    def _deals(self, items: str, *block: int) -> np.ndarray:
        return self._once(self._every_deal, items, *block)

    def _count(self, m: Int, n: Int, slices: Int) -> Int:
        """Work items in one slice of one matrix."""
        return ceil_div(ceil_div(self.matmul.m, m), slices) * ceil_div(self.matmul.n, n)

    def _coarse_columns(self, items: str) -> np.ndarray:
        """For each usual block, the deals that share the work best, with the usual loads."""
        parts = []
        size = np.array([[self.matmul.m], [self.matmul.n]])
        blocks = self._in_l0c(self.blockings.snug(size, np.array(_USUAL_BLOCKS).T))
        for block in np.unique(blocks, axis=1).T:
            deals = self._promising(self._deals(items, *block.tolist()), block)
            parts.append(np.vstack([deals, self.blockings.snug(deals[:2], block[:, None])]))
        return _distinct(self.blockings.usual(_distinct(np.hstack(parts))))

    def _nearby_columns(self, column: tuple[int, ...]) -> np.ndarray:
        """Other deals, other blocks, other loads along k, and other core counts."""
        m, n, slices, _, base_m, base_n, *_ = column
        deal, blocking = np.split(np.array(column)[:, None], [4])
        block, loads = blocking[:2], Loads(*blocking[2:, 0])
        kinds = [self._deals(items, base_m, base_n) for items in _ITEMS]
        deals = np.hstack(kinds)
        same_block = np.vstack([deals, self.blockings.snug(deals[:2], block)])
        new_blocks = cross(deal, self._blocks_for(m, n))
        as_many = kinds[0][:, self._count(*kinds[0][:3]) == self._count(m, n, slices)]
        groups = (*kinds, as_many)
        few_deals = np.hstack([deal, *(self._promising(each, block[:, 0]) for each in groups)])
        both_new = self._evened(cross(few_deals, self._filling_l0c(np.array(_SIDES[3:-2]))))
        evened = self._evened(same_block[:, : kinds[0].shape[1]])
        columns = [
            cross(np.hstack([same_block, new_blocks]), blocking[2:]),
            self.blockings.like(
                np.hstack([new_blocks, both_new, evened, self._whole_blocks]), loads
            ),
            self.blockings.usual(new_blocks),
            cross(self._resliced(n, block), blocking[2:]),
            cross(deal, self.blockings.every(base_m, base_n)),
            cross(cross(deal[:3], np.arange(1, self.cores + 1)[None]), blocking),
        ]
        return _distinct(np.hstack(columns))

    def _resliced(self, width: int, block: np.ndarray) -> np.ndarray:
        """Deals of one width, each with the block.

        Some pairs of a height and a number of slices give a better balance.
        """
        if self.fixed.single_core or self.fixed.l2_slices:
            return np.empty((6, 0), dtype=np.int64)
        m, whole_blocks = self.matmul.m, block[0] * _MULTIPLES[:6]
        rows = np.union1d(np.arange(1, self.cores + 1), ceil_div(m, whole_blocks))
        heights = np.union1d(ceil_div(m, rows), np.minimum(whole_blocks, m))
        heights, in_slice = cross(heights[None], np.arange(1, _MOST_SLICE_ROWS + 1)[None])
        slices = ceil_div(ceil_div(m, heights), in_slice)
        deals = _distinct(np.array(np.broadcast_arrays(heights, width, slices, self.cores)))
        return np.vstack([deals, self.blockings.snug(deals[:2], block)])

    def _filling_l0c(self, sides: np.ndarray) -> np.ndarray:
        """For each base m, the widest block that L0C holds."""
        return np.array([sides, self.blockings.widest_beside(sides)])

    def _evened(self, columns: np.ndarray) -> np.ndarray:
        """Shrink the block of each deal to the smallest that covers its work item in the
        same number of steps.
        """
        items, blocks = columns[:2], columns[4:]
        return np.vstack(
            [columns[:4], self.blockings.snug(items, ceil_div(items, ceil_div(items, blocks)))]
        )

    def _promising(self, deals: np.ndarray, block: np.ndarray) -> np.ndarray:
        """The few deals whose busiest core loads the least, each with a different grid of
        work items.
        """
        m, n, slices, _ = deals
        items = np.asarray(self._count(m, n, slices))
        loaded = self._rounds(deals) * (m * ceil_div(n, block[1]) + n * ceil_div(m, block[0]))
        order = np.argsort(loaded, kind="stable")
        grids = (items << 32 | ceil_div(self.matmul.n, n))[order]
        best = order[np.sort(np.unique(grids, return_index=True)[1])]
        # Fewer cores launch sooner and share less data, so the other deals are sampled too.
        rest = best[_FEW_DEALS // 2 :]
        spread = rest[np.linspace(0, len(rest) - 1, min(len(rest), _FEW_DEALS // 2)).astype(int)]
        return deals[:, np.concatenate([best[: _FEW_DEALS // 2], spread])]

    def _every_deal(self, items: str, base_m: int, base_n: int) -> np.ndarray:
        matmul, fixed, cores = self.matmul, self.fixed, self.cores
        if fixed.single_core:
            heights, widths = np.array(matmul.work_item(fixed.single_core)[1:3])[:, None]
        else:
            counts = np.arange(1, cores + 1)
            down = counts * (fixed.l2_slices or 1)
            if items != "one":
                down = np.union1d(down, cores * _MULTIPLES[:6])
            across = np.union1d(counts, cores * _MULTIPLES[:4]) if items == "several" else counts
            heights = _lengths(matmul.m, down, base_m, exact=items == "one")
            widths = _lengths(matmul.n, across, base_n, exact=items == "one")
        return self._dealt(items, cross(heights[None], widths[None]))

    def _dealt(self, items: str, columns: np.ndarray) -> np.ndarray:
        """Add the slices and cores for these `items` to columns that start with a work item."""
        cores, pinned_slices = self.cores, self.fixed.l2_slices
        rows, across = ceil_div(np.array([[self.matmul.m], [self.matmul.n]]), columns[:2])
        if pinned_slices or items == "one":
            slices = np.full(len(rows), pinned_slices or 1)
        else:
            # A slice has rows of work items that fill the cores once, or a whole number of times.
            full = np.maximum(cores // across, 1)
            heights = [full, ceil_div(full, 2)]
            if items == "several":
                heights = [rows, *(np.maximum(cores * waves // across, 1) for waves in (2, 3))]
            slices = ceil_div(rows, np.array(heights)).ravel()
            columns = np.tile(columns, len(heights))
        kinds = np.where(self._count(columns[0], columns[1], slices) > cores, 2, slices > 1)
        deals = np.vstack([columns[:2], slices, np.full(len(slices), cores), columns[2:]])
        return deals[:, kinds == _ITEMS.index(items)]

    @cached_property
    def _whole_blocks(self) -> np.ndarray:
        """Deals with blocks that fill L0C, whose work items are a few whole blocks."""
        if self.fixed.single_core:
            return np.empty((6, 0), dtype=np.int64)
        size = np.array([[self.matmul.m], [self.matmul.n]])
        counts = _MULTIPLES[None, :7]
        pairs = cross(cross(counts, counts), self._filling_l0c(np.arange(64, 400, FRACTAL_ROWS)))
        items = np.minimum(pairs[:2] * pairs[2:], size)
        columns = np.vstack([items, self.blockings.snug(items, pairs[2:])])
        deals = np.hstack([self._dealt(kind, columns) for kind in _ITEMS])
        busiest = self._rounds(deals[:4]) * deals[0] * deals[1]
        return deals[:, np.argsort(busiest, kind="stable")[:_BALANCED_DEALS]]

    def _rounds(self, deals: np.ndarray) -> np.ndarray:
        """The work items of the busiest core."""
        m, n, slices, cores = deals
        rows = ceil_div(self.matmul.m, m)
        in_slice = ceil_div(self._count(m, n, slices) * self.matmul.batch, cores)
        return np.asarray(in_slice * rows / ceil_div(rows, slices))

    def _blocks_for(self, m: int, n: int) -> np.ndarray:
        """Base blocks in round sizes, and those that cut the work item evenly."""
        sides = np.array(_SIDES)
        m_sides, n_sides = (
            np.union1d(sides, ceil_div(size, ceil_div(size, np.append(sides, 2 * sides + 64))))
            for size in (m, n)
        )
        blocks = self.blockings.snug(np.array([[m], [n]]), cross(m_sides[None], n_sides[None]))
        packed = np.unique(blocks[0] << 32 | blocks[1])
        return self._in_l0c(np.array(divmod(packed, 1 << 32)))

    def _in_l0c(self, blocks: np.ndarray) -> np.ndarray:
        fits = blocks[0] * blocks[1] * ACCUMULATOR_BYTES <= self.chip.arch.l0c_bytes
        return blocks[:, fits | bool(self.fixed.base)]

    def _candidates(self, structure: Structure, columns: np.ndarray) -> Candidates:
        matmul = self.matmul
        m, n, slices, most, base_m, base_n, base_k, step_a, step_b, depth_a, depth_b = columns
        slices = np.minimum(slices, MAX_SETTING)
        items = self._count(m, n, slices) * matmul.batch
        cores = ceil_div(items, ceil_div(items, most))
        return Candidates(
            matmul.default_view(),
            (1, m, n, matmul.k),
            np.full(len(m), self.fixed.cores) if self.fixed.cores else cores,
            l2_slices=slices,
            core_order=structure.get("core_order", "same"),
            l2_bypass=structure.get("l2_bypass", False),
            base=(base_m, base_n, base_k),
            step_k=(step_a, step_b),
            l1_depth=(depth_a, depth_b),
        )


def _column(point: Candidates[int]) -> tuple[int, ...]:
    deal = (*point.tile[1:3], point.l2_slices, point.cores)
    return (*deal, *point.base, *point.step_k, *point.l1_depth)


def _distinct(columns: np.ndarray) -> np.ndarray:
    return columns.take(first_of_equals(columns), axis=1)


def _lengths(size: int, counts: np.ndarray, base: int, *, exact: bool) -> np.ndarray:
    """Equal shares of an axis in whole fractals and whole base blocks, and a few base blocks."""
    shares = ceil_div(size, counts)
    lengths = [round_up(shares, FRACTAL_ROWS), round_up(shares, base), base * _MULTIPLES]
    return np.unique(np.minimum(np.concatenate([*lengths, *[shares] * exact]), size))
