"""Instructions that rearrange a tile in UB: block transposes, gathers, and to and from NZ."""

from __future__ import annotations

from app.codegen.expr import Expr, divide_up, round_up
from app.codegen.literals import c_type, unsigned
from app.codegen.source import Lines, dot, in_pieces, loop, nested
from app.codegen.vector.context import Context
from app.codegen.vector.sweep import Rows, copy_rows
from cost_model.dtypes import BLOCK_BYTES
from cost_model.errors import InputError
from cost_model.plan import MAX_REPEATS, REPEAT_BYTES, Instruction, Stage

_BAND_ROWS = 16
_WORD_BYTES = 4
_MAX_GATHER_BYTES_950 = 2**17


def transpose(context: Context, instruction: Instruction) -> Lines:
    """Each call turns a band of 16 rows, one block of columns per repeat.

    The vendor's CPU debugger wants every tensor of a call to hold one repeat more than the call
    makes. So a band's last block has a call of its own, with strides of 0, and needs no spare UB.
    """
    dst, src = context.local(instruction.dst), context.local(instruction.sources[0])
    if dst.dtype == "bfloat16":
        dst, src = dst.seen_as(unsigned(dst.dtype)), src.seen_as(unsigned(src.dtype))
    before, after, extents = src.buffer.strides, dst.buffer.strides, context.window.extents
    columns, rows = before.index(1), after.index(1)
    others = [axis for axis in range(len(extents)) if axis not in (rows, columns)]
    per_block, dst_pitch = BLOCK_BYTES // dst.size, after[columns]

    def band(indices: list[Expr], row: Expr, first: Expr, repeats: Expr) -> Lines:
        column = first * per_block
        source = src.at(dot(indices, [before[a] for a in others]) + row * before[rows] + column)
        target = dst.at(dot(indices, [after[a] for a in others]) + column * dst_pitch)
        arguments = f"{target}, {dst_pitch}, {source}, {before[rows]}, {row}, {repeats}"
        return [f"TransposeBand<{c_type(dst.dtype)}>({arguments});"]

    def matrix(indices: list[Expr]) -> Lines:
        last = divide_up(extents[columns], per_block) - 1
        return in_pieces(
            "r",
            extents[rows],
            _BAND_ROWS,
            lambda row, _: [
                *in_pieces("c", last, MAX_REPEATS, lambda c, n: band(indices, row, c, n)),
                *band(indices, row, last, Expr(1)),
            ],
        )

    return nested([extents[axis] for axis in others], matrix)


def offset_table(context: Context, instruction: Instruction) -> Lines:
    """For each word of the output, its byte offset in the input. It grows by doubling."""
    pick = next(each for each in context.plan.instructions if each.name == "gather")
    dst, src = context.local(pick.dst), context.local(pick.sources[0])
    if (
        src.size == 2
        and src.buffer.size_bytes > _MAX_GATHER_BYTES_950
        and context.chip.arch.id == "3510"
    ):
        raise InputError(
            "tiling.tile",
            f"spans {src.buffer.size_bytes} B of the input, but Gather on {context.chip.title} "
            f"reaches only {_MAX_GATHER_BYTES_950} B of 2-byte elements",
        )
    table = context.local(instruction.dst).seen_as("int32")
    words, step = max(dst.size // _WORD_BYTES, 1), int(instruction.scalar or 1)
    tile, target = context.plan.nest.tile, dst.buffer.strides
    inner, *outer = sorted(range(len(tile)), key=lambda axis: (target[axis], tile[axis]))
    steps = [stride * src.size for stride in src.buffer.strides]
    steps[inner] *= step
    seed = BLOCK_BYTES // _WORD_BYTES
    starts = [
        seed,
        *(target[axis] * words for axis in outer),
        table.buffer.size_bytes // _WORD_BYTES,
    ]
    growth = [steps[inner] * seed // words, *(steps[axis] for axis in outer)]

    def seeded(i: Expr) -> Lines:
        offset = i // words * steps[inner] + i % words * _WORD_BYTES
        return [f"{table}.SetValue({i}, {offset.as_field('int32_t')});"]

    last = src.buffer.size_bytes - src.size // words
    return [
        *loop("i", seed, seeded),
        "Fence<HardEvent::S_V>(EVENT_ID0);",
        *(
            f"ExtendOffsets({table}, {filled}, {total}, {by});"
            for filled, total, by in zip(starts, starts[1:], growth, strict=False)
            if total > filled
        ),
        "// The padding of each row is gathered too, from anywhere inside the buffer.",
        f"AscendC::Mins({table}, {table}, {last}, {starts[-1]});",
    ]


def gather(context: Context, instruction: Instruction) -> Lines:
    dst, src, offsets = map(context.local, (instruction.dst, *instruction.sources))
    count = context.span(dst.buffer.strides)
    if dst.size == 8:
        dst, src, count = dst.seen_as("uint32"), src.seen_as("uint32"), count * 2

    def call(first: Expr, length: Expr) -> Lines:
        return [f"AscendC::Gather({dst.at(first)}, {src}, {offsets.at(first)}, 0, {length});"]

    if context.chip.arch.id == "3510":
        return call(Expr(), count)
    # A2's library turns the count into an 8-bit number of repeats, and silently drops the rest.
    return in_pieces("first", count, MAX_REPEATS * REPEAT_BYTES // dst.size, call)


def fractals(context: Context, stage: Stage, instruction: Instruction) -> Lines:
    """Each block of an ND row belongs to another column group of NZ."""
    to_nz = instruction.name == "nd2nz"
    nd, nz = (stage.loads[0], stage.stores[0])[:: 1 if to_nz else -1]
    *outer, rows, columns = (Expr(1), *context.window.extents)
    *nd_strides, pitch, _ = (0, *(dim.local_stride for dim in nd.dims))
    nz_strides = [0, *(dim.local_stride for dim in nz.dims[:-3])][: len(outer)]
    stride = instruction.dst_block_stride if to_nz else instruction.src_block_stride
    if stride > 2**16 - 1:
        raise InputError("tiling.nz_c0_stride", f"is {stride}, but Copy takes at most 65535")

    def matrix(indices: list[Expr]) -> Lines:
        plain = Rows.at_pitch(context.local(nd.buffer).at(dot(indices, nd_strides)), pitch)
        grouped = Rows(context.local(nz.buffer).at(dot(indices, nz_strides)), 1, stride)
        dst, src = (grouped, plain) if to_nz else (plain, grouped)
        return copy_rows(context, dst, src, rows, round_up(columns, BLOCK_BYTES // dst.local.size))

    return nested(outer, matrix)
