"""A loop nest as a grid of tiles, each with the core that processes it.

The last axis is horizontal, and the others are vertical. If there are too many tiles to draw, the
grid has evenly spaced ones, including the first and the last. Every cell is a real tile.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from cost_model.numeric import ceil_div
from cost_model.program import LoopNest
from cost_model.schema import Model

MAX_ROWS = 48
MAX_COLUMNS = 48
MAX_WRAPPED = 384
"""The limit for a view with one axis, which the page wraps into several lines."""


class Tile(Model):
    start: tuple[int, ...]
    extent: tuple[int, ...]
    core: int | None
    """It is null if every core processes the tile."""
    tail: bool
    part: int
    """The index of the input that contains the tile, if several inputs are concatenated."""
    skipped: bool = False
    """A causal mask hides all of it."""


class TileMap(Model):
    view: tuple[int, ...]
    counts: tuple[int, ...]
    """Tiles along each axis."""
    reduced: tuple[int, ...]
    parts: int
    busy_cores: int
    rows: tuple[tuple[Tile, ...], ...]


class _Span(NamedTuple):
    start: int
    extent: int
    tail: bool
    part: int


class _Axis:
    """The tiles along one axis, none of which crosses from one part into the next."""

    def __init__(self, lengths: Sequence[int], tile: int) -> None:
        self.lengths, self.tile = lengths, tile
        self.starts = [0, *accumulate(lengths)]
        self.first_tiles = [0, *accumulate(ceil_div(length, tile) for length in lengths)]

    def span(self, index: int) -> _Span:
        part = bisect_right(self.first_tiles, index) - 1
        offset = (index - self.first_tiles[part]) * self.tile
        extent = min(self.tile, self.lengths[part] - offset)
        return _Span(self.starts[part] + offset, extent, offset > 0 and extent < self.tile, part)


def tile_map(nest: LoopNest, drawn_axes: int) -> TileMap:
    """Map the first `drawn_axes` axes of the nest.

    A tile must cover the whole of each other axis.
    """
    counts = tuple(map(int, nest.counts))[:drawn_axes]
    segmented = nest.segment_axis if nest.segments else None
    axes = [
        _Axis(nest.segments if axis == segmented else [size], int(nest.tile[axis]))
        for axis, size in enumerate(nest.view[:drawn_axes])
    ]
    undrawn = (0,) * (len(nest.view) - drawn_axes)

    def tile_at(place: tuple[int, ...]) -> Tile:
        spans = [axis.span(index) for axis, index in zip(axes, place, strict=True)]
        start, extent, tails, parts = zip(*spans, strict=True)
        core = core_of(nest, place + undrawn)
        tile = Tile(start=start, extent=extent, core=core, tail=any(tails), part=max(parts))
        return tile.model_copy(update={"skipped": nest.skips(start, extent)})

    columns = _spaced(counts[-1], MAX_COLUMNS if drawn_axes > 1 else MAX_WRAPPED)
    shown = _spaced(math.prod(counts[:-1]), MAX_ROWS)
    rows = [tuple(map(int, np.unravel_index(row, counts[:-1]))) for row in shown]
    return TileMap(
        view=nest.view[:drawn_axes],
        counts=counts,
        reduced=nest.reduced,
        parts=len(nest.segments) or 1,
        busy_cores=int(nest.useful_cores),
        rows=tuple(tuple(tile_at((*row, column)) for column in columns) for row in rows),
    )


def core_of(nest: LoopNest, place: Sequence[int]) -> int | None:
    """Return the core that processes the tile at a place on the grid. Each L2 slice starts at core
    0.

    This is the inverse of the loops in `passes/distribution.py`, and a test checks that they agree.
    """
    if nest.shared:
        return None
    place, counts = list(place), list(map(int, nest.counts))
    axis, per_slice = nest.slice_axis, int(nest.slice_tiles)
    if axis in nest.kept:
        done, place[axis] = divmod(place[axis], per_slice)
        counts[axis] = min(per_slice, counts[axis] - done * per_slice)

    def owner(axes: Sequence[int], count: int) -> int:
        index = 0
        for each in axes:
            index = index * counts[each] + place[each]
        if nest.grouped:
            return index % count
        if nest.triangle and axes == nest.kept:
            # Forwards and then backwards, so that each core gets long and short reductions.
            wave, position = divmod(index, count)
            return count - 1 - position if wave % 2 else position
        return _run_of(index, math.prod(counts[each] for each in axes), count)

    splits = int(nest.reduce_splits)
    group = owner(nest.kept, max(int(nest.cores) // splits, 1))
    return group * splits + owner(nest.reduced, splits)


def _run_of(index: int, total: int, runs: int) -> int:
    """Split `total` items into `runs` nearly equal parts, the longer ones first, and return the
    part that contains `index`.
    """
    short, longer = divmod(total, runs)
    if index < longer * (short + 1):
        return index // (short + 1)
    return (index - longer) // short


def _spaced(count: int, most: int) -> list[int]:
    """Return all indices, or `most` evenly spaced ones that include the first and the last."""
    if count <= most:
        return list(range(count))
    return [0, *((2 * band + 1) * count // (2 * most) for band in range(1, most - 1)), count - 1]
