"""A matmul's program: GM to L1, on to L0A and L0B, Mmad into L0C, and Fixpipe back to GM.

A work item walks its base blocks of C, and for each the whole of k, one L1 load at a time. An
operand whose step covers k stays in L1 while the other's blocks go by.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of
from cost_model.errors import InputError
from cost_model.isa import FRACTAL_ROWS, instruction
from cost_model.numeric import Int, always, ceil_div, maximum, minimum, pick, round_up
from cost_model.program import (
    AxisNames,
    Block,
    Body,
    Buffer,
    Compute,
    Dim,
    Loop,
    LoopNest,
    Operand,
    Piece,
    Place,
    Program,
    Size,
    Transfer,
    When,
    divide_up,
    dot,
    for_each_tile,
    smaller,
)
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.matmul.definition import MatmulDefinition
from cost_model.workloads.matmul.limits import matmul_checks
from cost_model.workloads.matmul.sides import BATCH, K, M, Side, sides, stays_in_l1

ACCUMULATOR_BYTES = 4
_AXIS_NAMES = (
    AxisNames("BATCH", "ONE", "batch", "batches"),
    AxisNames("M", "SINGLE_M", "row", "rows"),
    AxisNames("N", "SINGLE_N", "col", "cols"),
    AxisNames("K", "SINGLE_K", "kFirst", "kLength"),
)


def lower(matmul: MatmulDefinition, chip: Chip, candidates: Candidates) -> Program:
    if matmul.dtype not in chip.arch.cube_macs:
        known = ", ".join(chip.arch.cube_macs)
        raise InputError(
            "workload.dtype", f"the cube of {chip.title} takes {known}, not {matmul.dtype}"
        )
    staggered = candidates.core_order == "staggered"
    nest = layout.nest_of(candidates, slice_axis=M, staggered=staggered, axis_names=_AXIS_NAMES)
    a, b = sides(matmul, candidates)
    base_k = candidates.base[2]
    buffers = tuple(_buffers(matmul, chip, a, b, base_k))
    inside = _Library(matmul, chip, nest, candidates, buffers).body()
    body = (for_each_tile(*_work_item(matmul, chip, nest, inside)),)
    return Program.over(nest, buffers, body, checks=tuple(matmul_checks(matmul, candidates)))


def _work_item(
    matmul: MatmulDefinition, chip: Chip, nest: LoopNest, inside: Body
) -> Iterator[Compute]:
    """The calls of the vendor's Matmul API."""
    batch, row, column, _ = (piece.start for piece in nest.pieces)
    tensors = {each.name: each for each in matmul.tensors()}

    def call(name: str, operand: str, *indices: Size, mode: bool | str = "") -> Compute:
        place = Place.of(tensors[operand].buffer).at(dot(indices, tensors[operand].strides))
        return Compute(instruction(chip, name, str(mode).lower()), (Operand(place),))

    in_a = (0, row) if matmul.transpose_a else (row, 0)
    in_b: tuple[Size, ...] = (column, 0) if matmul.transpose_b else (0, column)
    if matmul.b_layout == "nz":
        in_b = (0, column, 0) if matmul.transpose_b else (column // tensors["b"].shape[-1], 0, 0)
    yield Compute(instruction(chip, "SetSingleShape"), arguments=(*nest.pieces[M:K], matmul.k))
    yield call("SetTensorA", "a", batch, *in_a, mode=matmul.transpose_a)
    yield call("SetTensorB", "b", batch, *in_b, mode=matmul.transpose_b)
    if matmul.bias:
        yield call("SetBias", "bias", column)
    yield replace(call("IterateAll", "c", batch, row, column), inside=inside)


class _Library:
    """What the vendor's Matmul does with one work item."""

    def __init__(
        self,
        matmul: MatmulDefinition,
        chip: Chip,
        nest: LoopNest,
        candidates: Candidates,
        buffers: tuple[Buffer, ...],
    ) -> None:
        self.matmul, self.chip, self.nest = matmul, chip, nest
        self.sides, self.base_k = sides(matmul, candidates), candidates.base[2]
        self.stays = stays_in_l1(matmul, candidates)
        self.places = {each.name: Operand(Place.of(each)) for each in buffers}
        extents = nest.window().extents
        self.blocks = [
            Piece(
                f"{side.name}Block",
                f"{side.name}Start",
                extents[side.axis],
                minimum(side.base, side.item),
            )
            for side in self.sides
        ]
        shorter_step = minimum(*(side.step for side in self.sides))
        self.chunk = Piece("chunk", "kStart", matmul.k, shorter_step * self.base_k)

    def body(self) -> Body:
        """An operand that stays in L1 has the outer loop. The counts are the same either way."""
        loads = [*map(self._load, (0, 1)), *([self._bias()] if self.matmul.bias else [])]
        along_k = Loop(self.chunk, (Block((*loads, self._products()), is_round=True),))
        dims = self._matrices(self._dim(0), self._dim(1))
        store = Transfer("c", self.matmul.result_dtype(), "l0c", "gm", "c0", dims, engine="fixpipe")
        a_is_outer = self.stays[0] & (self.sides[1].blocks > 1)
        outer, inner = self.blocks[:: 1 if always(a_is_outer) else -1]
        return (Loop(outer, (Loop(inner, (along_k, store)),)),)

    def _products(self) -> Loop:
        """Padded to whole fractals, each of which is one repeat."""
        depth = Piece("depth", "kOffset", self.chunk, self.base_k)
        deep = divide_up(depth, block_elements(self.matmul.dtype))
        m, n = (divide_up(block, FRACTAL_ROWS) for block in self.blocks)

        def call(name: str, buffers: str, repeats: Size) -> Compute:
            operands = tuple(self.places[each] for each in buffers.split())
            return Compute(instruction(self.chip, name), operands, repeats=repeats)

        to_l0 = (call("LoadData", "a0 a1", m * deep), call("LoadData", "b0 b1", n * deep))
        return Loop(depth, (*to_l0, call("Mmad", "c0 a0 b0", m * n * deep)))

    def _dim(self, index: int) -> Dim:
        side, block = self.sides[index], self.blocks[index]
        nest, axis = self.nest, side.axis
        grain = block.step * (side.blocks > 1) | side.item * (nest.counts[axis] > 1)
        return Dim(axis, nest.view[axis], block.step, side.all_blocks, 0, 0, block, grain=grain)

    def _matrices(self, rows: Dim, columns: Dim) -> tuple[Dim, ...]:
        """Row-major matrices in GM, whose local layout is NZ."""
        count = self.nest.view[BATCH]
        batch = Dim(BATCH, count, 1, count, rows.size * columns.size, 0, self.nest.pieces[BATCH])
        rows = rows._replace(gm_stride=columns.size)
        return batch, rows, columns._replace(gm_stride=1, local_stride=1)

    def _load(self, index: int) -> When:
        matmul, side, other = self.matmul, self.sides[index], self.sides[1 - index]
        length, stays = minimum(side.step * self.base_k, matmul.k), self.stays[index]
        piece = Piece(f"{side.name}Chunk", self.chunk.start.name, matmul.k, length)
        along_k = Dim(K, matmul.k, length, ceil_div(matmul.k, length), 0, 0, piece)
        rows, columns = (self._dim(index), along_k)[:: 1 if side.k_is_inner else -1]
        load = Transfer(
            side.name, matmul.dtype, "gm", "l1", f"{side.name}1", self._matrices(rows, columns)
        )
        if side.name == "b" and matmul.b_layout == "nz":
            fractals = layout.nz_dims(
                rows, columns, matmul.dtype, round_up(rows.tile, FRACTAL_ROWS)
            )
            batch = load.dims[0]._replace(gm_stride=fractals[0].size * fractals[0].gm_stride)
            load.dims = (batch, *fractals)
        else:
            load.engine = "nd2nz"
        load.times_per_tile = pick(stays, 1, other.all_blocks / self.nest.counts[other.axis])
        begins_step = self.chunk.step - self.chunk.start % length
        is_needed = 1 - self.blocks[1 - index].start * stays
        return When(smaller(begins_step, is_needed), (load,))

    def _bias(self) -> When:
        dims = (self._dim(1)._replace(gm_stride=1, local_stride=1),)
        load = Transfer("bias", self.matmul.accumulator_dtype(), "gm", "l1", "bias1", dims)
        load.times_per_tile = self.sides[0].all_blocks / self.nest.counts[M]
        return When(1 - self.chunk.start, (load,))


def block_bytes(matmul: MatmulDefinition, base: Int, base_k: Int, *, k_is_inner: bool) -> Int:
    """The room that one base block of A or B takes in L1 and in L0.

    They hold k in whole groups of 32 B, so a base k of 48 takes 64 elements of int8.
    """
    group = block_elements(matmul.dtype)
    width = base if k_is_inner else round_up(base, group)
    return width * (round_up(base_k, group) * size_of(matmul.dtype))


def _buffers(
    matmul: MatmulDefinition, chip: Chip, a: Side, b: Side, base_k: Int
) -> Iterator[Buffer]:
    arch, dtype, wide = chip.arch, matmul.dtype, matmul.accumulator_dtype()
    for side, l0_bytes in ((a, arch.l0a_bytes), (b, arch.l0b_bytes)):
        block = block_bytes(matmul, side.base, base_k, k_is_inner=side.k_is_inner)
        sets = maximum(side.depth // side.step, 1)
        yield Buffer(f"{side.name}1", "input", dtype, block * side.step, sets, "raw", "l1")
        sets = pick(2 * block <= l0_bytes, 2, 1)
        yield Buffer(f"{side.name}0", "input", dtype, block, sets, "raw", f"l0{side.name}")
    block = a.base * b.base * ACCUMULATOR_BYTES
    yield Buffer("c0", "output", wide, block, pick(2 * block <= arch.l0c_bytes, 2, 1), "raw", "l0c")
    if matmul.bias:
        size = b.base * ACCUMULATOR_BYTES
        yield Buffer("bias1", "temporary", wide, size, 1, "raw", "l1")
        if arch.bias_table_bytes:
            yield Buffer("bias0", "temporary", wide, size, 1, "raw", "bias_table")
