"""The pieces from which lowerings are built: local layouts and transfers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, TypedDict, Unpack

from cost_model.dtypes import BLOCK_BYTES, block_elements, size_of
from cost_model.isa import FRACTAL_ROWS
from cost_model.numeric import Int, Num, Truth, ceil_div, minimum, pick, round_up
from cost_model.program import (
    WORKSPACE,
    AxisNames,
    Buffer,
    Dim,
    Form,
    LoopNest,
    Role,
    Size,
    Transfer,
)
from cost_model.tiling import Candidates
from cost_model.workloads.views import Axes


def whole_blocks(elements: Int, dtype: str) -> Int:
    """The bytes of a buffer of that many elements."""
    return round_up(elements * size_of(dtype), BLOCK_BYTES)


class _Structure(TypedDict, total=False):
    """The fields of a `LoopNest` that the operator decides, and not the tiling."""

    passes: int
    shared: bool
    staggered: bool
    slice_axis: int
    segments: tuple[int, ...]
    segment_axis: int
    grouped: bool
    unevenness: Num
    axis_names: tuple[AxisNames, ...]


def nest_of(
    candidates: Candidates, reduced: Axes = (), **structure: Unpack[_Structure]
) -> LoopNest:
    view, tile = candidates.view, candidates.tile
    # No more cores can share a reduction than it has tiles.
    tiles = math.prod(ceil_div(view[axis], tile[axis]) for axis in reduced)
    splits = minimum(candidates.reduce_splits, tiles) if reduced else 1
    return LoopNest(
        view, tile, candidates.cores, reduced, splits, slices=candidates.l2_slices, **structure
    )


class Layout(NamedTuple):
    """A tile in a local buffer."""

    strides: tuple[Int, ...]
    elements: Int


def padded(tile: Sequence[Int], align: int, *, first_stride: int = 1) -> Layout:
    """Each row starts on a multiple of `align` elements."""
    return _lay_out(tile, align, first_stride, [False] * len(tile))


def packed(nest: LoopNest, align: int, gm_strides: Sequence[Axes]) -> Layout:
    """The same as `padded`, but with no gap after rows that every operand can move as one burst.

    Where the last axis is strided in GM, each element is a burst, and so takes a block.
    """
    view = nest.view
    if view[-1] != 1 and any(strides[-1] != 1 for strides in gm_strides):
        return padded(nest.tile, align, first_stride=align)
    joins: list[Truth] = [False]
    for axis in range(1, len(view)):
        contiguous = all(each[axis - 1] == each[axis] * view[axis] for each in gm_strides)
        joins.append(contiguous and nest.tile[axis] == view[axis])
    return _lay_out(nest.tile, align, 1, joins)


def _lay_out(tile: Sequence[Int], align: int, stride: Int, joins: Sequence[Truth]) -> Layout:
    strides = []
    in_burst: Truth = True
    for extent, joins_outer in zip(reversed(tile), reversed(joins), strict=True):
        strides.append(stride)
        in_burst = in_burst & joins_outer
        stride = pick(in_burst, stride * extent, round_up(stride * extent, align))
    return Layout(tuple(reversed(strides)), stride)


def tile_buffer(
    name: str, role: Role, dtype: str, local: Layout, sets: int, form: Form = "tile"
) -> Buffer:
    size = whole_blocks(local.elements, dtype)
    return Buffer(name, role, dtype, size, sets, form, strides=local.strides)


def dims_of(
    nest: LoopNest, gm_strides: Sequence[Size], local_strides: Sequence[Int]
) -> tuple[Dim, ...]:
    """An operand that the view indexes directly."""
    axes = zip(
        nest.view, nest.tile, nest.counts, gm_strides, local_strides, nest.pieces, strict=True
    )
    return tuple(Dim(axis, *entry) for axis, entry in enumerate(axes))


def nz_dims(rows: Dim, columns: Dim, dtype: str, c0_stride: Int) -> tuple[Dim, ...]:
    """The dims of a matrix that GM holds in NZ: column groups, rows, and one group's columns."""
    c0 = block_elements(dtype)
    groups = columns._replace(
        size=ceil_div(columns.size, c0),
        tile=ceil_div(columns.tile, c0),
        gm_stride=round_up(rows.size, FRACTAL_ROWS) * c0,
        local_stride=c0_stride * c0,
        per=c0,
    )
    return groups, rows._replace(gm_stride=c0, local_stride=c0), Dim(None, c0, c0, 1, 1, 1)


def workspace(dtype: str, elements: Int) -> Buffer:
    return Buffer(WORKSPACE, "temporary", dtype, elements * size_of(dtype), memory="gm")


def exchange(buffer: Buffer, elements: Int, start: Size, *, store: bool) -> Transfer:
    """A transfer of partial results to or from the GM workspace, where those of a team are
    adjacent.
    """
    src, dst = ("ub", "gm") if store else ("gm", "ub")
    dims = (Dim(None, elements, elements, 1, 1, 1),)
    return Transfer(WORKSPACE, buffer.dtype, src, dst, buffer.name, dims, start=start)


def rows_of(tile: Sequence[Int]) -> Int:
    return math.prod(tile[:-1])
