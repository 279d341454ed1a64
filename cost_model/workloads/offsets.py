"""The tables of byte offsets that Gather reads. A kernel fills them once, before its first tile."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES
from cost_model.numeric import Int, never
from cost_model.program import (
    Block,
    Body,
    Buffer,
    Check,
    Compute,
    Place,
    Purpose,
    Size,
    When,
    full,
    in_pieces,
    loop,
    smaller,
)
from cost_model.workloads.vector import Vectors

_TABLE_GROWTH = 8
"""The factor by which one loop of calls extends a table of offsets."""
_WORD_BYTES = 4
_BLOCK_WORDS = BLOCK_BYTES // _WORD_BYTES


class Axis(NamedTuple):
    """One axis of the elements that Gather moves. Strides are in elements."""

    dst_stride: Int
    src_stride: Int
    size: Int = 0
    """The size is needed only for an axis within a narrow row."""


def axes_of(dst: Buffer, src: Buffer, order: Sequence[int], step: int = 1) -> list[Axis]:
    """The axes of a Gather.

    `order` has the axes of `dst`, with the innermost last. Along that axis, the source
    elements are `step` apart.
    """
    *outer, inner = (Axis(dst.strides[axis], src.strides[axis]) for axis in order)
    return [*outer, inner._replace(src_stride=inner.src_stride * step)]


def seed_words(axes: Sequence[Axis], rows: int, element_bytes: int) -> int:
    """How many offsets the scalar unit writes: whole narrow rows that end on a block."""
    row = math.prod(int(each.size) for each in axes[len(axes) - rows :])
    return math.lcm(row * _words(element_bytes), _BLOCK_WORDS)


def offset_table(
    vectors: Vectors, offsets: Buffer, src: Buffer, axes: Sequence[Axis], rows: int = 0
) -> Block:
    """For each word of the destination, its byte offset in `src`.

    `axes` are in the order of the destination. Its last `rows` axes make up a narrow row, and
    these rows have no gaps between them. On all axes further out, each step is whole blocks.
    """
    table, size = Place(offsets, "int32"), Place.of(src).element_bytes
    words, seed = _words(size), seed_words(axes, rows, size)
    inwards = axes[::-1]
    row, (run, *outer) = inwards[:rows], inwards[rows:]
    row_words = words * math.prod(int(each.size) for each in row)
    total = offsets.size_bytes // _WORD_BYTES
    lengths = [seed, *(each.dst_stride * words for each in outer), total]
    steps = [run.src_stride * (seed // row_words), *(each.src_stride for each in outer)]

    def seeded(i: Size) -> Body:
        offset = i // row_words * (run.src_stride * size)
        for each in (each for each in row if each.size > 1):
            offset = offset + i // (each.dst_stride * words) % each.size * (each.src_stride * size)
        return (vectors.set_value(table.at(i), offset + i % words * _WORD_BYTES),)

    body = loop("i", seed, seeded)
    for filled, wanted, by in zip(lengths, lengths[1:], steps, strict=False):
        body += _extended(vectors, table, filled, wanted, by * size)
    last = vectors.call("Mins", table, table, count=total, scalar=src.size_bytes - size // words)
    why = "The padding of each row is gathered too, from anywhere inside the buffer."
    return Block((*body, Block((last,), why)), "Byte offsets for Gather.")


def swapping_table(vectors: Vectors, offsets: Buffer) -> Block:
    """Byte offsets with which Gather swaps the two words of each pair."""
    table = Place(offsets, "int32")

    def seeded(i: Size) -> Body:
        return (vectors.set_value(table.at(i), (i // 2 * 2 + (i + 1) % 2) * _WORD_BYTES),)

    rest = _extended(vectors, table, _BLOCK_WORDS, offsets.size_bytes // _WORD_BYTES, BLOCK_BYTES)
    return Block((*loop("i", _BLOCK_WORDS, seeded), *rest), "Byte offsets for Gather.")


def _words(element_bytes: int) -> int:
    """The number of offsets for one element."""
    return max(element_bytes // _WORD_BYTES, 1)


def _extended(vectors: Vectors, table: Place, filled: Int, wanted: Int, step: Int) -> Body:
    """Repeat the first `filled` offsets, each time `step` bytes further, up to `wanted`."""
    if never(filled < full(wanted)):
        return ()

    def repeated(start: Size, count: Size) -> Body:
        further = (start // filled + 1) * step
        return (vectors.call("Adds", table.at(filled + start), table, count=count, scalar=further),)

    grown = filled * _TABLE_GROWTH
    added = smaller(wanted, grown) - filled
    calls = When(added, (Block(in_pieces("start", added, filled, repeated), independent=True),))
    return (calls, *_extended(vectors, table, grown, wanted, step * _TABLE_GROWTH))


def reach_checks(chip: Chip, gather: Compute) -> tuple[Check, ...]:
    size, spanned = gather.element_bytes, gather.operands[1].place.buffer.size_bytes
    if not (reach := gather.api.source_bytes.get(str(size))):
        return ()

    def message() -> str:
        limit = f"Gather on {chip.title} reaches only {reach} B of {size}-byte elements"
        return f"spans {spanned} B of a buffer, but {limit}"

    binds = Purpose.RECOMMEND | Purpose.GENERATE
    return (Check(spanned <= reach, "field-overflow", "tile", message, binds),)
