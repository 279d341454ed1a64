"""The loops of one work item, which the cube core and its vector cores all follow."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.numeric import always, minimum
from cost_model.program import AxisNames, Body, Dim, Loop, Piece, Size
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.matmul.definition import Product
from cost_model.workloads.matmul.groups import unevenness
from cost_model.workloads.matmul.hand_overs import DEFAULT_STAGES, is_direct
from cost_model.workloads.matmul.sides import BATCH, K, M, pieces_along, sides, stays_in_l1

_AXIS_NAMES = (
    AxisNames("BATCH", "ONE", "batch", "batches"),
    AxisNames("M", "SINGLE_M", "row", "rows"),
    AxisNames("N", "SINGLE_N", "col", "cols"),
    AxisNames("K", "SINGLE_K", "kFirst", "kLength"),
)


class BlockWalk:
    def __init__(self, matmul: Product, chip: Chip, candidates: Candidates) -> None:
        self.matmul, self.chip = matmul, chip
        groups = matmul.groups()
        self.nest = layout.nest_of(
            candidates,
            slice_axis=M,
            staggered=candidates.core_order == "staggered",
            axis_names=_AXIS_NAMES,
            segments=groups,
            segment_axis=M if groups else -1,
            grouped=bool(groups),
            unevenness=unevenness(matmul, candidates),
        )
        self.sides, self.base_k = sides(matmul, candidates), candidates.base[2]
        self.stays = stays_in_l1(matmul, candidates, self.sides)
        self.is_split = not always(candidates.tile[K] == matmul.k)
        self.is_direct = is_direct(chip, candidates.handoff, candidates.workspace_stages)
        self.stages = candidates.workspace_stages or DEFAULT_STAGES
        self.vector_per_cube = candidates.vector_per_cube or chip.vector_cores // chip.cube_cores
        extents = self.nest.window().extents
        self.k_extent = extents[K]
        self.blocks = [
            Piece(
                f"{side.name}Block",
                f"{side.name}Start",
                extents[side.axis],
                minimum(side.base, side.item),
            )
            for side in self.sides
        ]

    def over_blocks(self, body: Body) -> Body:
        """Loop over the base blocks.

        An operand that stays in L1 has the outer loop. The order does not change the
        counts.
        """
        a_is_outer = self.stays[0] & (self.sides[1].blocks > 1)
        outer, inner = self.blocks[:: 1 if always(a_is_outer) else -1]
        return (Loop(outer, (Loop(inner, body),)),)

    def block_dim(self, index: int) -> Dim:
        """The base blocks along m or n."""
        side, block = self.sides[index], self.blocks[index]
        nest, axis = self.nest, side.axis
        grain = block.step * (side.blocks > 1) | side.item * (nest.counts[axis] > 1)
        for rows in set(self.matmul.groups()[:-1]) if axis == M and not side.k_is_inner else ():
            grain = grain | rows
        return Dim(axis, nest.view[axis], block.step, side.all_blocks, 0, 0, block, grain=grain)

    def k_dim(self, index: int, start_name: str) -> Dim:
        """The loads of one operand along k."""
        side, part = self.sides[index], self.nest.tile[K]
        length = minimum(side.step * self.base_k, part)
        piece = Piece(f"{side.name}Chunk", start_name, self.k_extent, length)
        count = pieces_along(self.matmul, K, part, length)
        grain = length | part if self.is_split else None
        return Dim(K, self.matmul.k, length, count, 0, 0, piece, grain=grain)

    def first_row(self) -> Size:
        """The first row of the current base block, among the rows of all batches or groups."""
        nest = self.nest
        above = nest.segment.start if nest.segments else nest.pieces[BATCH].start * self.matmul.m
        return above + nest.pieces[M].start + self.blocks[0].start
