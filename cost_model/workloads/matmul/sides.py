"""How a tiling cuts each of the two inputs of a matmul."""

from __future__ import annotations

from typing import NamedTuple

from cost_model.numeric import Int, Truth, ceil_div, pick
from cost_model.tiling import Candidates
from cost_model.workloads.matmul.definition import MatmulDefinition

BATCH, M, N, K = range(4)


class Side(NamedTuple):
    """A with m, or B with n."""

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


def sides(matmul: MatmulDefinition, candidates: Candidates) -> list[Side]:
    found = []
    inner = (not matmul.transpose_a, matmul.transpose_b)
    for index, (name, axis) in enumerate((("a", M), ("b", N))):
        size, item, base = candidates.view[axis], candidates.tile[axis], candidates.base[index]
        blocks = ceil_div(item, base)
        every = size // item * blocks + ceil_div(size % item, base)
        step, depth = candidates.step_k[index], candidates.l1_depth[index]
        found.append(Side(name, axis, inner[index], item, base, step, depth, blocks, every))
    return found


def stays_in_l1(matmul: MatmulDefinition, candidates: Candidates) -> tuple[Truth, Truth]:
    """Whether A, and whether B, is loaded once per work item. Only one loop can be outermost."""
    a, b = sides(matmul, candidates)
    whole_a, whole_b = (side.step * candidates.base[2] >= matmul.k for side in (a, b))
    a_gains_more = a.item * (b.blocks - 1) >= b.item * (a.blocks - 1)
    a_outer = whole_a & pick(whole_b, a_gains_more, True)
    b_outer = whole_b & pick(a_outer, False, True)
    return a_outer | (whole_a & (a.blocks == 1)), b_outer | (whole_b & (b.blocks == 1))
