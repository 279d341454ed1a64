"""Which cores read the same bytes, and how many bytes are accessed before bytes are read again.

Both follow from the loops around a load, and from the loop axes on which its address depends.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from cost_model.dtypes import size_of
from cost_model.numeric import Int, ceil_div, maximum, minimum, pick
from cost_model.pricing.streams import Sharing, Stream
from cost_model.program import WORKSPACE, Context, LoopNest, Transfer


def with_sharing(
    nest: LoopNest, streams: Sequence[tuple[Stream, Transfer, Context]]
) -> tuple[Stream, ...]:
    """The loads among `streams`."""
    sizes = {stream.operand: size_of(transfer.dtype) for stream, transfer, _ in streams}
    element_bytes = sum(size for operand, size in sizes.items() if operand != WORKSPACE)
    loads = [each for each in streams if each[1].is_load]
    panels = [load for _, load, context in loads if context.in_library and len(load.dims) > 1][:2]
    found: dict[Transfer, Sharing] = {}
    if panels:
        shares = _of_panels(nest, *panels) if panels[1:] else (_of_one_panel(nest, *panels),)
        found = dict(zip(panels, shares, strict=True))
    elif nest.reduced and any(load.dst == "l1" for _, load, _ in loads):
        found = _of_sequences(nest, loads)

    def sharing(stream: Stream, load: Transfer, context: Context) -> Sharing:
        if load.operand == WORKSPACE:
            return Sharing()
        if found:
            return found.get(load, Sharing())
        return _of_load(nest, stream, load, context, element_bytes)

    return tuple(each[0]._replace(sharing=sharing(*each)) for each in loads)


def _of_load(
    nest: LoopNest, stream: Stream, transfer: Transfer, context: Context, element_bytes: int
) -> Sharing:
    """`element_bytes` is what all operands together hold for one element of the view."""
    if context.level == "core":
        return Sharing(nest.useful_cores, nest.useful_cores)
    if nest.shared or nest.passes > 1:
        return _of_slices(nest, stream)
    if transfer.indexing:
        return Sharing(reuse_bytes=2 * stream.unique_bytes)
    followed = {dim.axis for dim in transfer.dims if dim.piece is not None}
    if any(size > 1 and axis not in followed for axis, size in enumerate(nest.view)):
        # A broadcast operand is read again after one sweep of itself.
        return Sharing(reuse_bytes=math.prod(dim.size for dim in transfer.dims) * element_bytes)
    if not nest.reduced:
        return Sharing()
    # A later pass reads it again, after each group of cores has finished one reduction.
    unit = (nest.view[a] if a in nest.reduced else nest.tile[a] for a in range(len(nest.view)))
    return Sharing(
        reuse_bytes=nest.useful_cores / nest.reduce_splits * math.prod(unit) * element_bytes
    )


def _of_slices(nest: LoopNest, stream: Stream) -> Sharing:
    """Every core, or every pass, reads the whole of each slice."""
    tiles = nest.counts[nest.slice_axis]
    slice_bytes = stream.unique_bytes * (nest.slice_tiles / tiles)
    readers = nest.cores if nest.shared else 1
    if not nest.staggered:
        return Sharing(readers, readers, 0, slice_bytes)
    in_step = ceil_div(readers, nest.tiles // tiles * nest.slice_tiles)
    return Sharing(readers, in_step, slice_bytes, slice_bytes)


class _Followed(NamedTuple):
    """An axis of the view that a load follows, in `loads` pieces of `step` elements."""

    axis: int
    step: Int
    loads: Int


def _of_panels(nest: LoopNest, first: Transfer, second: Transfer) -> tuple[Sharing, Sharing]:
    """Compute the sharing of two operands, as in a matmul. Each depends on one axis of a grid of
    tiles, and both cover a third axis in full.

    The cores that run at the same time cover a nearly square part of the grid. Each core processes
    its tile block by block, with the second operand's axis outermost.
    """
    (a, depth_a), (b, depth_b) = _own_and_common(first, second), _own_and_common(second, first)
    down = nest.counts[a.axis] / len(nest.segments) if nest.grouped else nest.counts[a.axis]
    rows, columns, cores = minimum(nest.slice_tiles, down), nest.counts[b.axis], nest.useful_cores
    patch = minimum(cores, rows * columns)
    with_b = minimum(maximum(patch**0.5, patch / columns), rows)
    with_a = patch / with_b
    panel = nest.tile[depth_a.axis] * size_of(first.dtype)
    a_panels, b_panels = cores / with_a, cores / with_b
    a_block, b_block, a_tile = a.step, b.step, nest.tile[a.axis]
    step_bytes = (a_panels * a_block + b_panels * b_block) * panel
    a_sweep = (a_panels * a_tile + b_panels * b_block) * panel
    returns_to_b = (down > with_b) & (a_block >= a_tile)
    b_sweep = pick(returns_to_b, a_sweep + nest.view[b.axis] * panel, step_bytes)
    # Both must start at the same depth, so a staggered core can start only where both begin a load.
    starts = minimum(depth_a.loads, depth_b.loads) if nest.staggered else 1
    shared_bytes = pick(starts > 1, step_bytes, 0)
    return (
        Sharing(with_a, maximum(with_a / starts, 1.0), shared_bytes, a_sweep),
        Sharing(with_b, maximum(with_b / starts, 1.0), shared_bytes, b_sweep),
    )


def _of_one_panel(nest: LoopNest, load: Transfer) -> Sharing:
    """The other operand comes from the vector cores. A row of the grid of tiles shares this one."""
    followed = {dim.axis for dim in load.dims}
    others = (count for axis, count in enumerate(nest.counts) if axis not in followed)
    readers = minimum(math.prod(others), nest.useful_cores)
    return Sharing(readers, 1 if nest.staggered else readers)


def _of_sequences(
    nest: LoopNest, loads: Sequence[tuple[Stream, Transfer, Context]]
) -> dict[Transfer, Sharing]:
    """Compute the sharing if each reduction reads a sequence that its neighbours also read, as
    attention reads K and V.

    A core reads its sequence again for its next reduction, after every core has read its own.
    """
    streamed = [(s, load) for s, load, at in loads if at.level == "tile" and s.operand != WORKSPACE]
    firsts = {stream.operand: stream for stream, _ in reversed(streamed)}
    followed = {dim.axis for dim in streamed[0][1].dims}
    sequences = math.prod(nest.counts[axis] for axis in nest.kept if axis in followed)
    teams = nest.useful_cores / nest.reduce_splits
    readers = maximum(teams / sequences, 1.0)
    at_once = sum(each.unique_bytes for each in firsts.values()) * minimum(teams / sequences, 1.0)
    starts = nest.tiles // nest.units / nest.reduce_splits if nest.staggered else 1
    first = Sharing(readers, maximum(readers / starts, 1.0), at_once * nest.staggered, at_once)
    again = Sharing(readers, first.in_step)
    return {load: first if s is firsts[s.operand] else again for s, load in streamed}


def _own_and_common(transfer: Transfer, other: Transfer) -> tuple[_Followed, _Followed]:
    """The axis that only this operand follows, and the last one that both follow."""
    theirs = {dim.axis for dim in other.dims}
    followed = [
        _Followed(dim.axis, dim.piece.step, dim.tile_count)
        for dim in transfer.dims
        if dim.axis is not None and dim.piece is not None
    ]
    common = [each for each in followed if each.axis in theirs]
    return next(each for each in followed if each.axis not in theirs), common[-1]
