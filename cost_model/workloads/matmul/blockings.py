"""The ways to split a work item: a base block, and each operand's step and depth in L1."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.isa import FRACTAL_ROWS, fractal_granule
from cost_model.numeric import Int, ceil_div, round_up
from cost_model.tiling import Tiling
from cost_model.workloads.matmul.definition import ACCUMULATOR_BYTES, MatmulDefinition
from cost_model.workloads.matmul.limits import steps_agree
from cost_model.workloads.matmul.lowering import block_bytes

_BASE_KS = (16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 192, 256, 320, 384, 512, 1024)
_STEPS = (*range(1, 49), *range(50, 65, 2), *range(72, 129, 8))
_SETS = np.array([[1, 1, 2, 2], [1, 2, 1, 2]])
_MOST_RATIO_BITS = 3


class Loads(NamedTuple):
    """Ways to load the operands along k, one for each entry of the arrays."""

    base_k: np.ndarray
    step_a: np.ndarray
    step_b: np.ndarray
    depth_a: np.ndarray
    depth_b: np.ndarray

    def where(self, kept: np.ndarray) -> Loads:
        return Loads(*(column[kept] for column in self))


class _Sorted(NamedTuple):
    loads: Loads
    """Sorted by kind, and then with the longest first."""
    starts: np.ndarray
    """Where each kind begins."""


class Blockings:
    """Lists blockings. Each is a column of base m, base n, and then the fields of `Loads`."""

    def __init__(self, matmul: MatmulDefinition, chip: Chip, fixed: Tiling) -> None:
        self.matmul, self.arch, self.fixed = matmul, chip.arch, fixed
        self.granule = fractal_granule(matmul.dtype)

    @cached_property
    def loads(self) -> Loads:
        """The legal loads.

        If pinned values allow none, some illegal ones are kept so that the fault can be
        named.
        """
        base_m, base_n = (self.fixed.base or (FRACTAL_ROWS,) * 2)[:2]
        steps = np.hstack([self._step_pairs(base_k) for base_k in self._base_ks()])
        for pairs in (steps[:, steps_agree(self.matmul.k, *steps)], steps):
            loads = self._with_depths(pairs)
            if (fitting := self._fits(base_m, base_n, loads, l0_sets=1)).any():
                return loads.where(fitting)
        return loads.where(np.arange(1))

    def every(self, base_m: int, base_n: int) -> np.ndarray:
        """All blockings for one base block, except those that omit a second buffer that
        would fit.
        """
        loads = self.loads.where(self._fits(base_m, base_n, self.loads, l0_sets=1))
        doubled = loads._replace(depth_a=2 * loads.step_a, depth_b=2 * loads.step_b)
        is_doubled = (loads.depth_a == doubled.depth_a) & (loads.depth_b == doubled.depth_b)
        needless = self._fits(base_m, base_n, doubled, l0_sets=1) & ~is_doubled
        loads = loads.where(~needless) if not self.fixed.l1_depth else loads
        return np.array(np.broadcast_arrays(base_m, base_n, *loads))

    def usual(self, columns: np.ndarray) -> np.ndarray:
        """Extend columns that end in a base block with the longest usual loads of each kind."""
        return self._longest(columns, self._usual)

    def like(self, columns: np.ndarray, loads: Loads) -> np.ndarray:
        """Extend columns that end in a base block with the longest loads of one kind.

        Both loads that are aligned to L2 lines and loads that are not are tried.
        """
        alike = self.loads.where(self._kinds == self._kind(loads))
        shortest = np.minimum(alike.step_a, alike.step_b) * alike.base_k
        on_lines = shortest * size_of(self.matmul.dtype) % self.arch.line_bytes == 0
        return self._longest(columns, self._by_kind(alike, on_lines))

    def _longest(self, columns: np.ndarray, sorted_loads: _Sorted) -> np.ndarray:
        """Extend each column with the longest loads of each kind that fit.

        L0 holds two blocks wherever it can. If no loads fit a block, it gets the smallest.
        """
        loads, starts = sorted_loads
        base_m, base_n = columns[-2:]
        _, first, inverse = np.unique(base_m << 32 | base_n, return_index=True, return_inverse=True)
        sides = base_m[first, None], base_n[first, None]
        fits = self._fits(*sides, loads, l0_sets=2)
        if (tight := ~fits.any(axis=1)).any():
            fits[tight] = self._fits(sides[0][tight], sides[1][tight], loads, l0_sets=1)
        count = len(loads.base_k)
        chosen = np.minimum.reduceat(np.where(fits, np.arange(count), count), starts, axis=1)
        least = np.argmin(loads.base_k * (loads.depth_a + loads.depth_b))
        chosen[chosen.min(axis=1) == count, 0] = least
        owner, kind = np.nonzero(chosen[inverse] < count)
        return np.vstack([columns[:, owner], *loads.where(chosen[inverse[owner], kind])])

    def plainest(self, base_m: int, base_n: int) -> list[int]:
        """The largest base k that fits in L0 twice, with one base block in each load and
        one buffer.
        """
        sizes = round_up(np.minimum(2 ** np.arange(4, 11), self.matmul.k), self.granule)
        one = np.ones_like(sizes)
        fitting = sizes[self._fits(base_m, base_n, Loads(sizes, one, one, one, one), l0_sets=2)]
        return [base_m, base_n, int(fitting.max(initial=self.granule)), 1, 1, 1, 1]

    def snug(self, items: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """The blocks in whole fractals, and no larger than their work items need."""
        matmul = self.matmul
        sides = np.minimum(items, blocks)
        if self.fixed.base:
            return np.broadcast_to(np.array(self.fixed.base[:2])[:, None], sides.shape)
        steps = [
            [self.granule if matmul.transpose_a else FRACTAL_ROWS],
            [FRACTAL_ROWS if matmul.transpose_b else self.granule],
        ]
        return np.asarray(round_up(sides, np.array(steps)))

    def widest_beside(self, side: np.ndarray) -> np.ndarray:
        """The longest other side of a base block that L0C holds, and at least one fractal."""
        fractals = self.arch.l0c_bytes // ACCUMULATOR_BYTES // FRACTAL_ROWS // side
        return np.asarray(np.maximum(fractals, 1) * FRACTAL_ROWS)

    def deepest_base_k(self, base_m: Int, base_n: Int) -> np.ndarray:
        """The largest base k that fits twice in L0A and L0B, or else the smallest one."""
        a, b = self._block_bytes(base_m, base_n, self.granule)
        granules = np.minimum(self.arch.l0a_bytes // (2 * a), self.arch.l0b_bytes // (2 * b))
        most = ceil_div(self.matmul.k, self.granule)
        return np.asarray(np.clip(granules, 1, most) * self.granule)

    def fitted(
        self,
        blocks: np.ndarray,
        base_k: np.ndarray,
        steps: np.ndarray,
        sets: np.ndarray,
        may_grow: np.ndarray,
    ) -> Loads:
        """Scale both steps to fit L1, with one a multiple of the other.

        A step that covers k is not changed.
        """
        (base_m, base_n), whole = blocks, ceil_div(self.matmul.k, base_k)
        stays, shorter = steps >= whole, steps.min(axis=0)
        ratios = np.rint(steps / shorter).astype(np.int64) * ~stays
        step_bytes = np.array(self._block_bytes(base_m, base_n, base_k)) * sets
        room = self._l1_room(base_n) - (step_bytes * whole * stays).sum(axis=0)
        longest = room // np.maximum((step_bytes * ratios).sum(axis=0), 1)
        shorter = np.maximum(np.where(may_grow, longest, np.minimum(shorter, longest)), 1)
        steps = np.where(stays, whole, np.minimum(shorter * ratios, whole))
        return Loads(base_k, *steps, *steps * sets)

    def are_legal(self, blockings: np.ndarray) -> np.ndarray:
        base_m, base_n, *rest = blockings
        in_l0c = base_m * base_n * ACCUMULATOR_BYTES <= self.arch.l0c_bytes
        fits = self._fits(base_m, base_n, Loads(*rest), l0_sets=1)
        return np.asarray(in_l0c & fits & steps_agree(self.matmul.k, *rest[:3]))

    def _base_ks(self) -> list[int]:
        k = self.matmul.k
        if self.fixed.base:
            return [self.fixed.base[2]]
        shares = (ceil_div(k, parts) for parts in range(2, 9))
        sizes = [*_BASE_KS, *(share for share in shares if share <= _BASE_KS[-2])]
        return sorted({round_up(min(size, k), self.granule) for size in sizes})

    def _step_pairs(self, base_k: int) -> np.ndarray:
        """Columns of base k and the two steps."""
        a, b = (np.array([sorted(self._steps(side, base_k))]) for side in (0, 1))
        return cross(np.array([[base_k]]), cross(a, b))

    def _steps(self, side: int, base_k: int) -> set[int]:
        fixed, whole = self.fixed, ceil_div(self.matmul.k, base_k)
        if fixed.step_k:
            return {fixed.step_k[side]}
        if fixed.l1_depth:
            depth = fixed.l1_depth[side]
            return {depth, depth // 2} if depth % 2 == 0 else {depth}
        narrowest_bytes = FRACTAL_ROWS * base_k * size_of(self.matmul.dtype)
        longest = min(whole, max(self.arch.l1_usable_bytes // narrowest_bytes, 1))
        steps = (*_STEPS, *(ceil_div(whole, loads) for loads in range(1, 9)))
        return {step for step in steps if step <= longest}

    def _with_depths(self, pairs: np.ndarray) -> Loads:
        """A depth is 1 or 2 steps, unless it is pinned."""
        if self.fixed.l1_depth:
            return Loads(*cross(pairs, np.array(self.fixed.l1_depth)[:, None]))
        base_k, step_a, step_b, sets_a, sets_b = cross(pairs, _SETS)
        return Loads(base_k, step_a, step_b, step_a * sets_a, step_b * sets_b)

    def _fits(self, base_m: Int, base_n: Int, loads: Loads, *, l0_sets: int) -> np.ndarray:
        a, b = self._block_bytes(base_m, base_n, loads.base_k)
        in_l0 = (a <= self.arch.l0a_bytes // l0_sets) & (b <= self.arch.l0b_bytes // l0_sets)
        return np.asarray(in_l0 & (a * loads.depth_a + b * loads.depth_b <= self._l1_room(base_n)))

    def _block_bytes(self, base_m: Int, base_n: Int, base_k: Int) -> tuple[Int, Int]:
        matmul = self.matmul
        return (
            block_bytes(matmul, base_m, base_k, k_is_inner=not matmul.transpose_a),
            block_bytes(matmul, base_n, base_k, k_is_inner=matmul.transpose_b),
        )

    def _l1_room(self, base_n: Int) -> Int:
        """The bytes of L1 that are left for A and B."""
        return self.arch.l1_usable_bytes - base_n * self.matmul.l1_bytes_per_column()

    @cached_property
    def _usual(self) -> _Sorted:
        """The loads of round sizes.

        An operand has one buffer only if that holds all of k, or if both operands have one.
        """
        loads, k = self.loads, self.matmul.k
        a, b = loads.step_a * loads.base_k, loads.step_b * loads.base_k
        single_a, single_b = loads.depth_a == loads.step_a, loads.depth_b == loads.step_b
        usual = (
            (_is_power_of_two(loads.base_k) | (loads.base_k >= k))
            & ((a >= k) | (_is_round(a) & (~single_a | (single_b & (a == b)))))
            & ((b >= k) | (_is_round(b) & (~single_b | (single_a & (a == b)))))
        )
        if not (self.fixed.base or self.fixed.step_k or self.fixed.l1_depth):
            loads = loads.where(usual)
        return self._by_kind(loads, self._kind(loads))

    @cached_property
    def _kinds(self) -> np.ndarray:
        return self._kind(self.loads)

    def _kind(self, loads: Loads) -> np.ndarray:
        """A number for the rough ratio of the two steps, and for which operands have one buffer."""
        single_a, single_b = loads.depth_a == loads.step_a, loads.depth_b == loads.step_b
        bits = np.round(np.log2(loads.step_a / loads.step_b))
        ratio = np.clip(bits, -_MOST_RATIO_BITS, _MOST_RATIO_BITS) * (single_a == single_b)
        kinds: np.ndarray = 4 * ratio + 2 * single_a + single_b
        return kinds

    def _by_kind(self, loads: Loads, kinds: np.ndarray) -> _Sorted:
        a, b = (np.minimum(step * loads.base_k, self.matmul.k) for step in loads[1:3])
        order = np.lexsort((-loads.base_k, -(a + b), kinds))
        return _Sorted(loads.where(order), np.unique(kinds[order], return_index=True)[1])


def cross(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Every column of `left` above every column of `right`."""
    height, shape = len(left), (left.shape[1], right.shape[1])
    crossed = np.empty((height + len(right), *shape), np.result_type(left, right))
    crossed[:height], crossed[height:] = left[:, :, None], right[:, None, :]
    return crossed.reshape(len(crossed), shape[0] * shape[1])


def _is_power_of_two(sizes: np.ndarray) -> np.ndarray:
    is_power: np.ndarray = sizes & (sizes - 1) == 0
    return is_power


def _is_round(sizes: np.ndarray) -> np.ndarray:
    """A power of two, or three times one."""
    odd_part: np.ndarray = sizes // (sizes & -sizes)
    return odd_part <= 3
