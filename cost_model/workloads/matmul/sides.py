"""How a tiling cuts each of the two inputs of a matmul."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cost_model.numeric import Int, Truth, ceil_div, maximum, pick
from cost_model.tiling import Candidates
from cost_model.workloads.matmul.definition import Product

BATCH, M, N, K = range(4)
_KEY = 2**21
"""A number that is larger than any side of a base block."""


class Side(NamedTuple):
    """One input of a matmul: A with its axis m, or B with its axis n."""

    name: str
    axis: int
    k_is_inner: bool
    item: Int
    base: Int
    step: Int
    depth: Int
    blocks: Int
    """Base blocks in a full work item."""
    all_blocks: Int
    """Base blocks along the whole axis."""

    @property
    def sets(self) -> Int:
        """The number of loads that L1 holds."""
        return maximum(self.depth // self.step, 1)


def over_groups(
    matmul: Product, count: Callable[[Int, Int, Int], Int], item: Int, base: Int
) -> Int:
    """The sum of `count(rows, item, base)`. It is worked out once for each distinct pair."""
    sizes, repeats = np.unique(matmul.groups(), return_counts=True)
    keys = np.asarray(item * _KEY + base)
    pairs, spread = np.unique(keys, return_inverse=True)
    counts = (np.asarray(count(sizes, *divmod(pairs[:, None], _KEY))) @ repeats)[spread]
    return counts.reshape(keys.shape) if keys.ndim else int(counts.item())


def pieces_along(matmul: Product, axis: int, item: Int, block: Int | None = None) -> Int:
    """The work items along one axis of the view, or the blocks that they are cut into."""

    def count(size: Int, item: Int, base: Int) -> Int:
        if block is None:
            return ceil_div(size, item)
        whole, tail = divmod(size, item)
        return whole * ceil_div(item, base) + ceil_div(tail, base)

    base = 1 if block is None else block
    if axis == M and matmul.groups():
        return over_groups(matmul, count, item, base)
    return count(matmul.default_view()[axis], item, base)


def sides(matmul: Product, candidates: Candidates) -> list[Side]:
    found = []
    inner = (not matmul.transpose_a, matmul.transpose_b)
    for index, (name, axis) in enumerate((("a", M), ("b", N))):
        item, base = candidates.tile[axis], candidates.base[index]
        blocks, every = ceil_div(item, base), pieces_along(matmul, axis, item, base)
        step, depth = candidates.step_k[index], candidates.l1_depth[index]
        found.append(Side(name, axis, inner[index], item, base, step, depth, blocks, every))
    return found


def stays_in_l1(
    matmul: Product, candidates: Candidates, both: Sequence[Side] = ()
) -> tuple[Truth, Truth]:
    """Whether A, and whether B, is loaded once per work item. Only one loop can be outermost."""
    a, b = both or sides(matmul, candidates)
    whole_a, whole_b = (side.step * candidates.base[2] >= candidates.tile[K] for side in (a, b))
    whole_b = whole_b & (not matmul.converts_b())
    a_gains_more = a.item * (b.blocks - 1) >= b.item * (a.blocks - 1)
    a_outer = whole_a & pick(whole_b, a_gains_more, True)
    b_outer = whole_b & pick(a_outer, False, True)
    return a_outer | (whole_a & (a.blocks == 1)), b_outer | (whole_b & (b.blocks == 1))
