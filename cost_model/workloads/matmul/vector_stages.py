"""What the vector cores do beside the cube: convert the weights, and finish each block of C.

They loop over the cube's work items and base blocks. The vector cores of one cube core each
take a part of a block's rows, in tiles that fit UB.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from cost_model.dtypes import is_float
from cost_model.numeric import Int, Num, always, ceil_div, minimum, pick
from cost_model.program import (
    CORE,
    WORKSPACE,
    Body,
    Buffer,
    CoreGroup,
    Dim,
    Each,
    Form,
    HandOver,
    Loop,
    Piece,
    Size,
    Transfer,
    VectorWork,
    divide_up,
    larger,
    named,
    smaller,
)
from cost_model.workloads import layout
from cost_model.workloads.formula.operators import Fused
from cost_model.workloads.matmul.definition import ACCUMULATOR_BYTES
from cost_model.workloads.matmul.epilogue import PRODUCTS
from cost_model.workloads.matmul.hand_overs import OUTPUT_FLAGS, WEIGHT_FLAGS, Channel
from cost_model.workloads.matmul.sides import M, N
from cost_model.workloads.matmul.tile_formula import TileFormula, UbNeeds
from cost_model.workloads.matmul.walk import BlockWalk

_CONVERTED = "b_converted"
_WIDEST_WEIGHT_TILE = 1024


class Stage(NamedTuple):
    group: CoreGroup
    buffers: Sequence[Buffer]
    workspace_bytes: Int
    channel: Channel | None = None


class _Rows(NamedTuple):
    """One vector core's part of a block's rows: where it starts, and its current tile."""

    first: Size
    piece: Piece
    dim: Dim

    @classmethod
    def of(cls, block: Dim, cores: int, most: Int) -> _Rows:
        assert block.piece is not None
        share = named("share", divide_up(block.piece, cores))
        first = CORE % cores * share if cores > 1 else 0
        own = (
            named("ownRows", smaller(share, larger(block.piece - first, 0))) if cores > 1 else share
        )
        longest = ceil_div(block.tile, cores)
        tile = minimum(most, longest)
        piece = Piece("tileRows", "tileRow", own, tile)
        count = minimum(block.tile_count * cores * ceil_div(longest, tile), block.size)
        return cls(first, piece, block._replace(tile=tile, tile_count=count, piece=piece))


def _group(walk: BlockWalk, order: HandOver, body: Body, work: VectorWork) -> CoreGroup:
    cores = walk.nest.cores * walk.vector_per_cube
    return CoreGroup("vector", cores, body, walk.nest, order, vector_work=work)


def _windowed(
    walk: BlockWalk, copy: Transfer, form: Form, rows: Dim, columns: Dim, times: Num
) -> Transfer:
    """A copy of the tile, or of its values per row or per column, which other tiles load again."""
    counts = walk.nest.counts
    if form == "tile":
        rows = rows._replace(gm_stride=columns.size, local_stride=copy.dims[0].local_stride)
        dims: tuple[Dim, ...] = (rows, columns._replace(gm_stride=1, local_stride=1))
    else:
        own, other = (columns, rows) if form == "row" else (rows, columns)
        dims = (own._replace(gm_stride=1, local_stride=1),)
        times = times * other.tile_count / counts[other.axis or 0]
    return replace(copy, dims=dims, times_per_tile=times)


def output_stage(walk: BlockWalk, room_bytes: int) -> Stage:
    """The stage that turns the cube's blocks of accumulators into blocks of C."""
    matmul, chip, cores = walk.matmul, walk.chip, walk.vector_per_cube
    formula, (down, across) = matmul.output_formula(), map(walk.block_dim, (0, 1))
    halves = matmul.n // formula.shape[-1]
    columns = across._replace(
        size=formula.shape[-1], tile=ceil_div(across.tile, halves), per=halves
    )
    columns = columns._replace(grain=across.grain // halves if across.grain is not None else None)
    slots: Int = walk.stages
    sizes: dict[str, Int] = {}
    if walk.is_direct:
        part = layout.whole_blocks(ceil_div(down.tile, cores) * columns.tile, "float32")
        slots = pick(2 * halves * part <= room_bytes // 2, 2, 1)
        sizes = dict.fromkeys(PRODUCTS[:halves], slots * part)
    most = UbNeeds.of(chip, formula).rows_in(room_bytes - sum(sizes.values()), columns.tile)
    rows = _Rows.of(down, cores, most)
    slot_elements = walk.sides[0].base * walk.sides[1].base
    pipe = "V" if walk.is_direct else "MTE2"
    channel = Channel(chip, OUTPUT_FLAGS, slots, slot_elements, walk.is_direct, "FIX", pipe)
    all_rows = rows.dim._replace(
        size=matmul.batch * matmul.m, tile_count=matmul.batch * rows.dim.tile_count
    )
    first_row, first_column = walk.first_row() + rows.first, walk.nest.pieces[N].start // halves

    def copies(copy: Transfer, form: Form) -> Body:
        copy = _windowed(walk, copy, form, all_rows, columns, 1 / matmul.batch)
        if copy.operand not in PRODUCTS:
            starts = {"row": first_column, "column": first_row}
            return (replace(copy, start=starts.get(form, first_row * columns.size + first_column)),)
        if walk.is_direct:
            return ()
        # The library packs a block, so the rows of a narrow one lie closer together.
        width, has_tail = walk.blocks[1], not always(across.size == across.tile * across.tile_count)
        pitch = copy.dims[0]._replace(
            gm_stride=across.tile, exact_stride=width if has_tail else None
        )
        start = channel.start(CORE // cores) + rows.first * width - width.start
        return (replace(copy, operand=WORKSPACE, dims=(pitch, copy.dims[1]), start=start),)

    tile = TileFormula(chip, formula, (rows.piece.step, columns.tile), rows.piece, sizes=sizes)
    once, each_tile = tile.parts(copies)
    blocks = walk.over_blocks(channel.receiving((Loop(rows.piece, (each_tile,)),)))
    body = (*channel.opening(), *once, Each("unit", blocks))
    workspace = 0 if walk.is_direct else walk.nest.cores * slots * slot_elements * ACCUMULATOR_BYTES
    group = _group(walk, HandOver("from cube", slots), body, "epilogue")
    return Stage(group, tuple(tile.buffers.values()), workspace, channel)


@lru_cache(maxsize=64)
def _weight_formula(dtype: str, scale_shape: tuple[int, int] | None) -> Fused:
    """The formula that converts weights, each of which counts as one byte.

    An integer passes through float16, because the Cast calls need that.
    """
    operands: dict[str, object] = {"b": {"dtype": "int8"}}
    if scale_shape:
        operands["b_scale"] = {"shape": scale_shape}
    value = "b * b_scale" if scale_shape else "b" if is_float(dtype) else "b + 0"
    keys = {"formula": f"{_CONVERTED} = {value}", "shape": [2, 2], "operands": operands}
    return Fused.model_validate({"op": "fused", "dtype": dtype, **keys})


def weight_stage(walk: BlockWalk, room_bytes: int) -> Stage:
    """Each load of B into L1 is first converted to the type of A."""
    matmul, chip, nest = walk.matmul, walk.chip, walk.nest
    a, b = walk.sides
    per_channel = (2, 1) if b.k_is_inner else (1, 2)
    scale_shape = (1, 1) if matmul.dequant == "per_tensor" else per_channel
    formula = _weight_formula(matmul.dtype, scale_shape if matmul.scales_b() else None)
    along_k = walk.k_dim(1, "kFrom")
    down, across = (walk.block_dim(1), along_k)[:: 1 if b.k_is_inner else -1]
    assert along_k.piece is not None
    assert across.piece is not None
    cuts = ceil_div(across.tile, _WIDEST_WEIGHT_TILE)
    width = Piece("tileCols", "tileCol", across.piece, minimum(across.tile, _WIDEST_WEIGHT_TILE))
    columns = across._replace(tile=width.step, tile_count=across.tile_count * cuts, piece=width)
    most = UbNeeds.of(chip, formula).rows_in(room_bytes, width.step)
    rows = _Rows.of(down, walk.vector_per_cube, most)
    slots = b.sets if walk.is_direct else walk.stages
    slot_elements = down.tile * across.tile
    pipe = "MTE1" if walk.is_direct else "MTE2"
    channel = Channel(chip, WEIGHT_FLAGS, slots, slot_elements, walk.is_direct, "MTE3", pipe)
    times = a.all_blocks / nest.counts[M]
    matrices = len(matmul.groups()) or matmul.batch

    def copies(copy: Transfer, form: Form) -> Body:
        if copy.operand == "b":
            return (_weights(walk, copy, rows.dim, columns, matrices, times),)
        copy = _windowed(walk, copy, form, rows.dim, columns, times)
        if copy.is_load:
            return (copy,)
        dims = (copy.dims[0]._replace(gm_stride=across.tile), copy.dims[1])
        return (replace(copy, operand=WORKSPACE, dst="l1" if walk.is_direct else "gm", dims=dims),)

    tile = TileFormula(chip, formula, (rows.piece.step, width.step), rows.piece, prefix="b")
    once, each_tile = tile.parts(copies)
    one_load = channel.sending((Loop(rows.piece, (Loop(width, (each_tile,)),)),))
    blocks = walk.over_blocks((Loop(along_k.piece, one_load),))
    body = (*once, Each("unit", blocks), *channel.closing())
    size = layout.whole_blocks(slot_elements, matmul.dtype)
    group = _group(walk, HandOver("to cube", slots), body, "weight conversion")
    workspace = 0 if walk.is_direct else nest.cores * slots * size
    return Stage(group, tuple(tile.buffers.values()), workspace, channel)


def _weights(
    walk: BlockWalk, copy: Transfer, rows: Dim, columns: Dim, matrices: int, times: Num
) -> Transfer:
    """The load of the weights, as bytes. The rows of all matrices count as one matrix."""
    matmul = walk.matmul
    if matmul.b_dtype == "int4":
        grain = columns.tile if columns.grain is None else columns.grain
        size, tile, grain = (ceil_div(each, 2) for each in (columns.size, columns.tile, grain))
        columns = columns._replace(size=size, tile=tile, per=2, grain=grain)
    rows = rows._replace(size=rows.size * matrices, tile_count=rows.tile_count * matrices)
    copy = _windowed(walk, copy, "tile", rows, columns, times / matrices)
    if matmul.b_layout == "nd":
        return copy
    groups, *others = layout.nz_dims(copy.dims[0], copy.dims[1], "int8", rows.tile)
    return replace(copy, dims=(groups._replace(per=groups.per * columns.per), *others))
