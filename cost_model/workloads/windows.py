"""The GM windows that a program's tiles move, ready for the copy planner."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.copies import Window
from cost_model.dtypes import block_elements, size_of
from cost_model.isa import FRACTAL_ROWS
from cost_model.numeric import round_up
from cost_model.passes import part_of
from cost_model.program import (
    Dim,
    LoopNest,
    Symbol,
    Transfer,
    full,
    value_of,
)
from cost_model.workloads.views import Axes


class TileWindow(NamedTuple):
    transfer: Transfer
    start: Axes
    extent: Axes
    """The extent of the tile in the view. `start` is its position."""
    window: Window


class _Part(NamedTuple):
    """What a tile covers of one axis of an operand, and the padding on either side of that."""

    first: int
    length: int
    before: int = 0
    after: int = 0


def tile_windows(chip: Chip, nest: LoopNest, transfer: Transfer) -> Iterator[TileWindow]:
    """One window for each way in which a tile meets the edges of the operand."""
    for spans in itertools.product(
        *(_spans(nest, transfer, axis) for axis in range(len(nest.view)))
    ):
        start, extent = zip(*spans, strict=True)
        yield TileWindow(transfer, start, extent, window_at(chip, transfer, start, extent))


def _spans(nest: LoopNest, transfer: Transfer, axis: int) -> list[tuple[int, int]]:
    """The (start, extent) of the first tile of each kind along a view axis."""
    size, tile = nest.view[axis], int(nest.tile[axis])
    dim = next((dim for dim in transfer.dims if dim.axis == axis), None)
    places = [0, size - 1]
    if dim and transfer.fill is not None:
        last = dim.shift + int(dim.size) - 1
        places = [dim.shift, min(dim.shift + tile, last), last]
    kinds: dict[object, tuple[int, int]] = {}
    for place in places:
        start = place // tile * tile
        extent = min(tile, size - start)
        kinds.setdefault((extent, dim and _part(transfer, dim, start, extent)[1:]), (start, extent))
    return list(kinds.values())


def _part(transfer: Transfer, dim: Dim, start: int, extent: int) -> _Part:
    """What the kernel's copy calls cover, for the tile at this place on the dim's axis."""
    piece = dim.piece
    tile: dict[Symbol, int] = {} if piece is None else {piece.start: start, piece: extent}
    first, length, inset, _ = (int(value_of(each, tile)) for each in part_of(transfer, dim))
    if transfer.fill is None or piece is None:
        return _Part(first, length)
    return _Part(first, length, inset, extent - inset - length)


def window_at(
    chip: Chip, transfer: Transfer, start: Sequence[int], extent: Sequence[int]
) -> Window:
    dims = transfer.dims
    parts = (_part(transfer, dim, start[dim.axis or 0], extent[dim.axis or 0]) for dim in dims)
    first, lengths, before, after = zip(*parts, strict=True)
    gm_strides = tuple(int(full(dim.gm_stride)) for dim in dims)
    offset = sum(index * stride for index, stride in zip(first, gm_strides, strict=True))
    ends = (transfer.dtype, transfer.src, transfer.dst)
    offset_bytes = transfer.offset_bytes + offset * size_of(transfer.dtype)
    if transfer.engine == "nd2nz":
        rows = int(dims[-2].tile) if len(dims) > 1 else 1
        if len(dims) == 1:
            lengths, gm_strides = (1, *lengths), (lengths[0], 1)
        while len(lengths) > 2 and lengths[0] == 1:
            lengths, gm_strides = lengths[1:], gm_strides[1:]
        c0_stride = round_up(rows, FRACTAL_ROWS)
        return Window(*ends, offset_bytes, lengths, gm_strides, None, "nz", c0_stride)
    if transfer.fills_blocks and chip.has("data_copy_pad"):
        after = (*after[:-1], -lengths[-1] % block_elements(transfer.dtype))
    local_strides = tuple(int(dim.local_stride) for dim in dims)
    return Window(
        *ends,
        offset_bytes,
        lengths,
        gm_strides,
        local_strides,
        pad_before=before if any(before) else None,
        pad_after=after if any(after) else None,
        pad_value=transfer.fill or 0,
    )
