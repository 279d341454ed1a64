"""How a tiling splits attention: the tile, and the smaller pieces that each local memory holds."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.isa import FRACTAL_ROWS
from cost_model.numeric import Int, Truth, always, ceil_div, maximum, minimum, pick, round_up
from cost_model.program import Dim, LoopNest, Piece, Size, divide_up
from cost_model.workloads.attention.definition import (
    BATCH,
    HEAD,
    KEY,
    KV_HEAD,
    L0_SIDE,
    QUERY,
    AttentionDefinition,
)

FLOAT_BYTES = 4
_L0_ROW_BYTES = 256
_STRIP_ELEMENTS = 8192
"""Scores that a vector core takes from the workspace at once, as in the vendor's kernels."""
_MOST_STRIP_ROWS = 64
_WEIGHTS_BYTES = 64 * 1024
_ACCUMULATOR_BYTES = 64 * 1024
"""The UB that is left beside the strips. A larger running output stays in the workspace."""


def tile_of(attention: AttentionDefinition, block_q: Int, block_kv: Int) -> tuple[Int, ...]:
    """The tile of a block.

    It has the queries of one head, or of several grouped heads if it has room for all of
    their queries.
    """
    group, q_len, keys = attention.group, attention.q_len, minimum(block_kv, attention.kv_len)
    if attention.takes_heads_first:
        return 1, 1, minimum(block_q, group), minimum(maximum(block_q // group, 1), q_len), keys
    return 1, 1, minimum(maximum(block_q // q_len, 1), group), minimum(block_q, q_len), keys


def hands_over_directly(chip: Chip) -> bool:
    """Whether cube and vector cores exchange their data directly, and not through a
    workspace in GM.
    """
    return {"l0c>ub", "ub>l1"} <= chip.arch.paths


@dataclass(frozen=True)
class Blocks:
    attention: AttentionDefinition
    chip: Chip
    nest: LoopNest
    depth: Int

    @property
    def is_direct(self) -> bool:
        return hands_over_directly(self.chip)

    @property
    def vector_cores(self) -> int:
        """The number of vector cores for each cube core."""
        return self.chip.vector_cores // self.chip.cube_cores

    @cached_property
    def sets(self) -> int:
        """The number of sets of the buffers between two pipes of one core."""
        return 1 if always(self.depth == 1) else 2

    @cached_property
    def is_split(self) -> bool:
        return not always(self.nest.reduce_splits == 1)

    @property
    def row_axes(self) -> tuple[int, int]:
        """The outer and inner axes of a block's rows.

        A copy runs along the inner axis, so that is the longer one.
        """
        attention = self.attention
        by_heads = attention.takes_heads_first or attention.q_len < attention.group
        return (QUERY, HEAD) if by_heads else (HEAD, QUERY)

    @cached_property
    def extents(self) -> tuple[Size, ...]:
        """The extents of the current tile."""
        return self.nest.window().extents

    @cached_property
    def rows(self) -> Int:
        """The rows of a full block, with the cube's padding."""
        return round_up(self.nest.tile[HEAD] * self.nest.tile[QUERY], FRACTAL_ROWS)

    @cached_property
    def keys(self) -> Int:
        """The keys of a full block, with the cube's padding."""
        return round_up(self.nest.tile[KEY], FRACTAL_ROWS)

    @property
    def values(self) -> int:
        """Columns of V, with the cube's padding."""
        return round_up(self.attention.value_dim, FRACTAL_ROWS)

    @cached_property
    def side(self) -> int:
        return min(L0_SIDE, _L0_ROW_BYTES // size_of(self.attention.dtype))

    @cached_property
    def key_step(self) -> Int:
        """Keys in one load of L1, and in one Mmad. They are whole pages, if pages are small."""
        page = self.attention.page_size or 1
        whole_pages = self.side // math.lcm(page, FRACTAL_ROWS) * math.lcm(page, FRACTAL_ROWS)
        return minimum(whole_pages or self.side, self.nest.tile[KEY])

    @cached_property
    def k_columns(self) -> int:
        """The columns in one load of K."""
        return min(2 * self.side, self.attention.head_dim)

    @cached_property
    def v_columns(self) -> Int:
        """The columns in one load of V.

        Their products stay in one half of L0C during the loop over the keys.
        """
        room = self.chip.arch.l0c_bytes // (2 * FLOAT_BYTES * self.rows * self.side)
        return minimum(self.side * (1 + (room >= 2)), self.attention.value_dim)

    @cached_property
    def holds_weights(self) -> Truth:
        """Whether L1 holds a whole block of P.

        Otherwise a piece of P is loaded with each load of V.
        """
        size = self.rows * self.keys * size_of(self.attention.dtype)
        is_read_again = self.v_columns < self.attention.value_dim
        return (is_read_again & (size <= _WEIGHTS_BYTES)) | self.is_direct

    @cached_property
    def own_rows(self) -> Int:
        """The rows of a full block for one vector core. The inner axis of the rows is divided."""
        outer, inner = (self.nest.tile[axis] for axis in self.row_axes)
        return outer * ceil_div(inner, self.vector_cores)

    @cached_property
    def current_own_rows(self) -> Size:
        outer, inner = (self.extents[axis] for axis in self.row_axes)
        return outer * divide_up(inner, self.vector_cores)

    def strip_rows(self, columns: Int) -> Int:
        """How many of its rows a vector core holds in one buffer."""
        if self.is_direct:
            return self.own_rows
        return minimum(maximum(_STRIP_ELEMENTS // columns, 1), _MOST_STRIP_ROWS, self.own_rows)

    @cached_property
    def _output_is_large(self) -> Truth:
        is_large = self.own_rows * self.values * FLOAT_BYTES > _ACCUMULATOR_BYTES
        return is_large & (not self.is_direct)

    @cached_property
    def spills(self) -> Truth:
        """Whether the running output is kept in the workspace between tiles, and not in UB.

        This is the same for all candidates of a batch.
        """
        return self._output_is_large & (self.nest.counts[KEY] > 1)

    @cached_property
    def held_rows(self) -> Int:
        """The rows of the accumulated output that UB holds."""
        return pick(self._output_is_large, self.strip_rows(self.values), self.own_rows)

    def dim(self, axis: int, stride: Int) -> Dim:
        """An axis of an operand that is moved a tile at a time."""
        nest = self.nest
        size, tile, count = nest.view[axis], nest.tile[axis], nest.counts[axis]
        return Dim(axis, size, tile, count, stride, 0, nest.pieces[axis])

    def key_dim(self, piece: Piece, stride: Int) -> Dim:
        """The keys of each tile, in smaller pieces."""
        length, tile = self.attention.kv_len, self.nest.tile[KEY]
        count = length // tile * ceil_div(tile, piece.step) + ceil_div(length % tile, piece.step)
        return Dim(KEY, length, piece.step, count, stride, 0, piece)

    def query_dims(self, name: str, columns: Dim, pitch: int = 0) -> tuple[Dim, ...]:
        """The dims of Q or of the output. `pitch` is the pitch of the rows in UB."""
        batch, head, token, _ = self.strides[name]
        strides = {HEAD: head, QUERY: token}
        outer, inner = (self.dim(axis, strides[axis]) for axis in self.row_axes)
        rows = outer._replace(local_stride=pitch * inner.tile), inner._replace(local_stride=pitch)
        return (
            self.dim(BATCH, batch),
            self.dim(KV_HEAD, head * self.attention.group),
            *rows,
            columns,
        )

    def slot_dims(self, columns: Dim, pitch: Int) -> tuple[Dim, ...]:
        """The dims of a block that passes between cores.

        Its rows are `pitch` elements apart in both memories.
        """
        outer, inner = self.row_axes
        strides = ((outer, pitch * self.nest.tile[inner]), (inner, pitch))
        rows = (self.dim(axis, stride)._replace(local_stride=stride) for axis, stride in strides)
        return *rows, columns._replace(gm_stride=1, local_stride=1)

    @cached_property
    def strides(self) -> dict[str, tuple[int, ...]]:
        return {each.name: each.strides for each in self.attention.tensors()}


def columns_dim(size: int, piece: Piece | None = None) -> Dim:
    """The columns of a head: all at once, or in pieces."""
    step = size if piece is None else piece.step
    return Dim(None, size, step, ceil_div(size, step), 1, 1, piece)
