"""The matmul tilings worth pricing. All are legal as a TCubeTiling: one work item per core."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of
from cost_model.isa import FRACTAL_ROWS
from cost_model.numeric import ceil_div, round_up
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads.matmul.lowering import ACCUMULATOR_BYTES
from cost_model.workloads.space import Structure, pinned, slice_choices

if TYPE_CHECKING:
    from cost_model.workloads.matmul.operator import Matmul

_SIDES = (16, 32, 48, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 512)
_STEPS = (1, 2, 4, 8, 16, 32)
_Rows = Sequence[Sequence[int]]


def l1_options(tiling: Tiling, side: int, k: int, base_k: int) -> list[tuple[int, int]]:
    """The (step, depth) pairs of one operand that agree with what the tiling gives."""
    whole = ceil_div(k, base_k)
    steps = {tiling.step_k[side]} if tiling.step_k else {min(step, whole) for step in _STEPS}
    if not tiling.l1_depth:
        return [(step, step * sets) for step in sorted(steps) for sets in (1, 2)]
    depth = tiling.l1_depth[side]
    return [(step, depth) for step in sorted(steps) if tiling.step_k or depth % step == 0]


class _Blocking(NamedTuple):
    """How a work item is cut: its base block, and each operand's step and depth in L1."""

    base_m: int
    base_n: int
    base_k: int
    step_a: int
    step_b: int
    depth_a: int
    depth_b: int

    @property
    def l1_elements(self) -> int:
        return (self.base_m * self.depth_a + self.base_n * self.depth_b) * self.base_k


class MatmulSpace:
    def __init__(self, matmul: Matmul, chip: Chip, fixed: Tiling) -> None:
        self.matmul, self.chip, self.fixed = matmul, chip, fixed
        self.cores = fixed.cores or chip.cube_cores
        base_m, base_n = (
            (fixed.base[index],) if fixed.base else self._sides(size, k_is_inner)
            for index, (size, k_is_inner) in enumerate(
                ((matmul.m, not matmul.transpose_a), (matmul.n, matmul.transpose_b))
            )
        )
        self.blocks = [
            (m, n)
            for m, n in itertools.product(base_m, base_n)
            if fixed.base or m * n * ACCUMULATOR_BYTES <= chip.arch.l0c_bytes
        ]
        a_bytes = matmul.m * matmul.k * size_of(matmul.dtype)
        choices = {
            "block": tuple(sorted(self.blocks, key=_loads_per_mac)),
            "core_order": ("same", "staggered"),
            "l2_slices": slice_choices(chip, a_bytes) if matmul.batch == 1 else (1,),
            "l2_bypass": (False,),
        }
        self.choices: dict[str, tuple[Any, ...]] = pinned(choices, fixed)

    def _sides(self, size: int, k_is_inner: bool) -> tuple[int, ...]:
        step = FRACTAL_ROWS if k_is_inner else max(FRACTAL_ROWS, block_elements(self.matmul.dtype))
        return tuple(sorted({round_up(min(side, size), step) for side in _SIDES}))

    def starts(self) -> Iterable[Structure]:
        """The blocks that load least, then ever smaller ones for when there is little to share."""
        blocks, slices = self.choices["block"], self.choices["l2_slices"]
        plain = [block for block in blocks if all(side & (side - 1) == 0 for side in block)]
        orders = self.choices["core_order"][::-1]
        trials = [(blocks[0], order, count) for count in slices for order in orders[:1]]
        trials += [(block, order, slices[0]) for block in plain[:2] for order in orders]
        trials += [(block, orders[0], slices[0]) for block in plain[2:12:2]]
        for block, order, count in trials:
            structure = {"block": block, "core_order": order, "l2_slices": count}
            yield structure | {"l2_bypass": self.choices["l2_bypass"][0]}

    def grid(self, structure: Structure) -> Candidates:
        block = structure["block"]
        items = self._items(structure, block, every=False)
        return self._candidates(structure, _cross(items, self._blockings([block], every=False)))

    def around(self, structure: Structure, point: Candidates) -> Candidates:
        item, block = point.tile[1:3], point.base[:2]
        blocking = [(*point.base, *point.step_k, *point.l1_depth)]
        rows = [
            _cross([item], blocking),
            _cross(self._items(structure, block, every=True), blocking),
            _cross([item], self._blockings([block], every=True)),
            _cross([item], self._blockings(self.blocks, every=False)),
        ]
        return self._candidates(structure, np.vstack(rows))

    def rule_of_thumb(self) -> Candidates:
        """The usual block where it fits, the squarest grid of all cores, and one L1 buffer."""
        structure = {"l2_slices": 1}
        blocks = sorted(self.blocks, key=lambda block: (block != (128, 256), _loads_per_mac(block)))
        item = min(
            self._items(structure, blocks[0], every=True),
            key=lambda item: (-self._count(item[0], item[1], 1), sum(item)),
        )
        blockings = [(*block, self._base_ks(block)[0], 1, 1, 1, 1) for block in blocks]
        return self._candidates(structure, _cross([item], blockings))

    def _count(self, m: Any, n: Any, slices: int) -> Any:
        """Work items in one slice of one batch."""
        return ceil_div(ceil_div(self.matmul.m, m), slices) * ceil_div(self.matmul.n, n)

    def _items(self, structure: Structure, block: Sequence[int], *, every: bool) -> _Rows:
        """Work items from grids of cores, rounded up to fractals and to base blocks."""
        matmul = self.matmul
        if self.fixed.single_core:
            return [matmul.work_item(self.fixed.single_core)[1:3]]
        rows = ceil_div(matmul.m, structure["l2_slices"])
        items = set()
        for down in range(1, min(self.cores, ceil_div(rows, FRACTAL_ROWS)) + 1):
            most = self.cores // down
            for across in range(1, most + 1) if every else {most, ceil_div(most, 2), 1}:
                for m_step, n_step in itertools.product(*((FRACTAL_ROWS, side) for side in block)):
                    m = min(round_up(ceil_div(rows, down), m_step), matmul.m)
                    items.add((m, min(round_up(ceil_div(matmul.n, across), n_step), matmul.n)))
        return sorted(items)

    def _base_ks(self, block: Sequence[int]) -> list[int]:
        """The deepest that L0A and L0B hold twice, then half of it."""
        matmul, arch = self.matmul, self.chip.arch
        if self.fixed.base:
            return [self.fixed.base[2]]
        step = max(FRACTAL_ROWS, block_elements(matmul.dtype))
        room = min(arch.l0a_bytes // block[0], arch.l0b_bytes // block[1]) // size_of(matmul.dtype)
        deepest = 1 << max(room // 2, step).bit_length() - 1
        whole = round_up(matmul.k, step)
        return sorted({min(deepest, whole), min(max(deepest // 2, step), whole)}, reverse=True)

    def _blockings(self, blocks: Iterable[Sequence[int]], *, every: bool) -> _Rows:
        """Those that fit L1: all, or the few deepest that are double-buffered."""
        matmul, found = self.matmul, []
        for m, n in blocks:
            free_bytes = self.chip.arch.l1_usable_bytes - matmul.bias * n * ACCUMULATOR_BYTES
            room = free_bytes // size_of(matmul.dtype)
            for k in self._base_ks((m, n))[: None if every else 1]:
                sides = [l1_options(self.fixed, side, matmul.k, k) for side in (0, 1)]
                pairs = itertools.product(*sides) if every else zip(*sides, strict=False)
                options = [
                    _Blocking(m, n, k, step_a, step_b, depth_a, depth_b)
                    for (step_a, depth_a), (step_b, depth_b) in pairs
                ]
                fitting = [each for each in options if each.l1_elements <= room]
                doubled = [each for each in fitting if each.depth_a > each.step_a]
                found += (fitting if every else (doubled or fitting)[-3:]) or options[:1]
        return found

    def _candidates(self, structure: Structure, rows: np.ndarray) -> Candidates:
        matmul, fixed = self.matmul, self.fixed
        m, n, base_m, base_n, base_k, step_a, step_b, depth_a, depth_b = rows.T
        items = self._count(m, n, structure["l2_slices"])
        cores = np.minimum(items * matmul.batch, self.cores)
        if not fixed.cores:
            waves = ceil_div(items * matmul.batch, cores)
            cores = ceil_div(items * matmul.batch, waves)
        loads_a, loads_b = (ceil_div(matmul.k, step * base_k) for step in (step_a, step_b))
        in_phase = (loads_a % loads_b == 0) | (loads_b % loads_a == 0) | bool(fixed.step_k)
        one_each = (items <= self.cores) | bool(fixed.single_core)
        snug = bool(fixed.base) | (
            (base_m < m + 2 * FRACTAL_ROWS) & (base_n < n + 2 * FRACTAL_ROWS)
        )
        return Candidates(
            matmul.default_view(),
            (1, m, n, matmul.k),
            np.full(len(m), fixed.cores) if fixed.cores else cores,
            base=(base_m, base_n, base_k),
            step_k=(step_a, step_b),
            l1_depth=(depth_a, depth_b),
            **{key: value for key, value in structure.items() if key != "block"},
        ).where(in_phase & one_each & snug)


def _loads_per_mac(block: Sequence[int]) -> tuple[float, int]:
    return 1 / block[0] + 1 / block[1], block[0]


def _cross(items: _Rows, blockings: _Rows) -> np.ndarray:
    left, right = np.array(items), np.array(blockings)
    return np.hstack([np.repeat(left, len(right), axis=0), np.tile(right, (len(left), 1))])
