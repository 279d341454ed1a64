"""Count the calls, bursts and bytes of a transfer, over all cores."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.numeric import Int, Num, always, ceil_div, key_of, minimum, never, pick, scaled
from cost_model.passes import Grouping, grouping_of
from cost_model.program import (
    WORKSPACE,
    Context,
    Dim,
    Indexing,
    LoopNest,
    Symbol,
    Transfer,
    full,
    runs_per_window,
    value_of,
    walked_axes,
)

_NEAR_PITCH_BYTES = 8192
"""Thin matmuls stream their weights faster where the rows start at most this far apart."""


class Sharing(NamedTuple):
    """How the cores share the bytes of one operand."""

    cores: Num = 1
    """The number of cores that read the same bytes in the same step of their loops."""
    in_step: Num = 1
    """How many of those cores read them at exactly the same time."""
    shared_bytes: Num = 0
    """The bytes that all cores access between the first and the last of those reads."""
    reuse_bytes: Num = 0
    """The bytes that all cores access between any other two reads of the same bytes."""


class Stream(NamedTuple):
    """All the copies of one transfer, over all cores.

    The busiest core makes `core_share` of them.
    """

    operand: str
    src: str
    dst: str
    calls: Num
    bursts: Num
    runs: Num
    """The number of ranges that are contiguous in GM.

    Padding in the local buffer splits them into bursts.
    """
    moved_bytes: Num
    unique_bytes: Num
    burst_bytes: Int
    """The length of a burst of a full tile."""
    alignment_bytes: Int
    offset_bytes: int
    """Bursts start at multiples of `alignment_bytes`, plus this."""
    core_share: Num
    engine: str = "dma"
    atomic: bool = False
    indexing: Indexing | None = None
    sharing: Sharing = Sharing()
    near_share: Num = 0.0
    """1 for a load of the Matmul library whose rows lie close together in GM."""

    keeps_l2: bool = False
    """It goes through L2, although other inputs of its kernel bypass that."""

    @property
    def is_direct(self) -> bool:
        """It goes from one core's memory to another's, and not through L2."""
        return "gm" not in (self.src, self.dst)

    def key(self) -> Hashable:
        """Equal for streams that differ only in the name of their operand."""
        return key_of(self[1:])

    def with_row_pitch(self, pitch_bytes: Int) -> Stream:
        """For an operand of a matmul."""
        return self._replace(near_share=(pitch_bytes <= _NEAR_PITCH_BYTES) * 1.0)


def shape_key(transfer: Transfer, context: Context) -> Hashable:
    """Equal for transfers whose streams differ only in the name of their operand."""
    own = (transfer.dtype, transfer.src, transfer.dst, transfer.engine, transfer.atomic)
    place = (transfer.offset_bytes, transfer.start, transfer.times_per_tile, transfer.indexing)
    where = (transfer.operand == WORKSPACE, context.level, context.in_library)
    return own, key_of(place), where, key_of(transfer.dims)


def streams_of(
    chip: Chip, nest: LoopNest, transfer: Transfer, context: Context, core_share: Num
) -> Iterator[Stream]:
    """One stream, or one for each group of segments that are about equally long."""
    followed = {dim.axis for dim in transfer.dims if dim.piece is not None}
    others = (nest.counts[a] for a in walked_axes(nest, context.level) if a not in followed)
    visits = math.prod(others, start=runs_per_window(nest, context.level) * 1.0)
    visits = visits if transfer.times_per_tile is None else visits * transfer.times_per_tile
    grouping = grouping_of(chip, transfer)
    if not nest.segments or nest.grouped:
        stream = _stream(transfer, transfer.dims, grouping, visits, core_share)
        if context.in_library and transfer.is_load and len(transfer.dims) > 1:
            pitch_bytes = full(transfer.dims[-2].gm_stride) * size_of(transfer.dtype)
            stream = stream.with_row_pitch(pitch_bytes)
        yield stream
        return
    lengths, axis, size = nest.segments, nest.segment_axis, size_of(transfer.dtype)
    starts = np.array([0, *accumulate(lengths)])
    for members in nest.segment_classes:
        own = [lengths[index] for index in members]
        tile = nest.tile[axis]
        count: Num = sum(ceil_div(n, tile) * own.count(n) for n in set(own)) / len(own)
        dims = list(transfer.dims)
        # A group's means may be fractions. These dims are only counted, and no program holds them.
        dims[axis] = dims[axis]._replace(
            size=sum(own) / len(own),  # type: ignore[arg-type]
            tile=minimum(tile, max(own)),
            tile_count=count,  # type: ignore[arg-type]
        )
        # The least aligned length and start represent the group.
        _, start, length = nest.segment
        segment: dict[Symbol, int] = {start: int(np.bitwise_or.reduce(starts[members]))}
        if isinstance(length, Symbol):
            segment[length] = math.gcd(*own)
        dims = [dim._replace(gm_stride=value_of(dim.gm_stride, segment)) for dim in dims]
        stream = _stream(transfer, dims, grouping, visits * len(own), core_share)
        yield stream._replace(
            operand=f"{transfer.operand}{members[0]}" if transfer.is_load else transfer.operand,
            unique_bytes=stream.unique_bytes * len(own),
            offset_bytes=int(value_of(transfer.start, segment)) * size,
        )


def _stream(
    transfer: Transfer, dims: Sequence[Dim], grouping: Grouping, visits: Num, core_share: Num
) -> Stream:
    size = size_of(transfer.dtype)
    burst: Int = size
    rows: Num = 1
    elements = calls = bursts = runs = visits
    for dim, (level, in_call, in_run) in zip(dims, grouping.roles, strict=True):
        in_burst = level == 0
        elements = scaled(elements, dim.size)
        runs = scaled(runs, pick(in_run, dim.tile_count, dim.size))
        bursts = scaled(bursts, pick(in_burst, dim.tile_count, dim.size))
        calls = scaled(calls, pick(in_call, dim.tile_count, dim.size))
        burst = burst if in_burst is False else burst * pick(in_burst, dim.tile, 1)
        rows = scaled(rows, pick((level == 1) & in_call, dim.tile, 1))
    if not always(rows <= grouping.most_rows):
        calls = calls * _calls_per_window(dims, grouping, rows)
    unique: Num = 0.0
    if transfer.operand != WORKSPACE and "gm" in (transfer.src, transfer.dst):
        unique = math.prod(dim.size for dim in dims if not never(full(dim.gm_stride))) * float(size)
    distinct = transfer.indexing.distinct_share if transfer.indexing else 1.0
    return Stream(
        operand=transfer.operand,
        src=transfer.src,
        dst=transfer.dst,
        calls=calls,
        bursts=bursts,
        runs=runs,
        moved_bytes=elements * size,
        unique_bytes=scaled(unique, distinct),
        burst_bytes=burst,
        alignment_bytes=grouping.alignment_bytes(dims),
        offset_bytes=transfer.offset_bytes,
        core_share=core_share,
        engine=transfer.engine,
        atomic=transfer.atomic,
        indexing=transfer.indexing,
    )


def _calls_per_window(dims: Sequence[Dim], grouping: Grouping, rows: Num) -> Num:
    """On average, where the rows do not fit one call. At most one of their axes has a tail."""
    windows: Num = 1
    tail_rows: Num = 1
    for dim, role in zip(dims, grouping.roles, strict=True):
        is_rows = (role.level == 1) & role.in_call
        windows = windows * pick(is_rows, dim.tile_count, 1)
        tail_rows = tail_rows * pick(is_rows, dim.size - (dim.tile_count - 1) * dim.tile, 1)
    whole, tail = (ceil_div(each, grouping.most_rows) for each in (rows, tail_rows))
    return ((windows - 1) * whole + pick(tail > 0, tail, 1)) / windows
