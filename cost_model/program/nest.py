"""The loop nest of a kernel, and how its tiles are assigned to cores."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cost_model.numeric import (
    Int,
    Num,
    always,
    ceil_div,
    is_zero,
    maximum,
    minimum,
    product,
    scaled,
)
from cost_model.program.bounds import full
from cost_model.program.sizes import Expr, Piece, Size, Variable, dot
from cost_model.program.triangle import live_tiles

_PRICED_LENGTHS = 6
"""If segments have more distinct lengths than this, they are grouped into this many classes."""


class AxisNames(NamedTuple):
    """The kernel's names for the length of an axis and of a full tile, and for the start
    and extent of the current tile.
    """

    size: str
    tile: str
    start: str
    extent: str

    @classmethod
    def usual(cls, rank: int, axis: int) -> AxisNames:
        if rank == 1:
            return cls("LENGTH", "TILE_LENGTH", "start", "length")
        if axis == rank - 1:
            return cls("COLS", "TILE_COLS", "col", "cols")
        if axis == rank - 2:
            return cls("ROWS", "TILE_ROWS", "row", "rows")
        return cls(f"SIZE_{axis}", f"TILE_{axis}", f"start{axis}", f"extent{axis}")


class CurrentTile(NamedTuple):
    """The `extents` of the current tile, in buffers that have room for a full `tile`."""

    extents: tuple[Size, ...]
    tile: tuple[Int, ...]

    def span(self, strides: Sequence[Int]) -> Size:
        """The elements from its first to its last, in a buffer with those strides."""
        if len(self.extents) == 1 and type(strides[0]) is int and strides[0] == 1:
            return self.extents[0]
        return dot([extent - 1 for extent in self.extents], strides) + 1

    def rows(self) -> Size:
        """The rows of the buffer from its first to its last."""
        if len(self.tile) <= 2:
            return (1, *self.extents)[-2]
        outer = self.tile[:-1]
        strides = [math.prod(outer[axis + 1 :]) for axis in range(len(outer))]
        return CurrentTile(self.extents[:-1], outer).span(strides)


class Segment(NamedTuple):
    """The segment that the current tile lies in."""

    number: Variable
    start: Variable
    length: Size


class CoreWork(NamedTuple):
    """The tiles that the busiest core processes, and their fraction of all elements."""

    tiles: Num
    share: Num


@dataclass(frozen=True)
class LoopNest:
    """A `view` that is split into tiles. Each core processes consecutive tiles in row-major order,
    and all get nearly the same number.

    With `reduced` axes, the tiles along them form one reduction. Each reduction is split across
    `reduce_splits` cores, which are called a team.
    """

    view: tuple[int, ...]
    tile: tuple[Int, ...]
    cores: Int
    reduced: tuple[int, ...] = ()
    reduce_splits: Int = 1
    passes: int = 1
    shared: bool = False
    """Every core processes every tile."""
    staggered: bool = False
    """Each core starts at a different place in the shared data, and wraps around at its end."""
    slices: Int = 1
    """The number of slices along `slice_axis`.

    Each has whole tiles, and all passes over it finish before the next slice starts.
    """
    slice_axis: int = 0
    segments: tuple[int, ...] = ()
    """The lengths of the segments along `segment_axis`.

    No tile crosses from one segment into the next.
    """
    segment_axis: int = -1
    grouped: bool = False
    """The segments are parts of the same tensors, and not one input each.

    They differ in size, so tiles go to the cores in turn, instead of in consecutive ranges.
    """
    unevenness: Num = 1.0
    """For such groups, the work of the busiest core divided by that of as many average tiles."""
    axis_names: tuple[AxisNames, ...] = ()
    triangle: tuple[int, int] | None = None
    """The axes of queries and keys under a causal mask. A tile that is fully masked is skipped."""

    @property
    def is_dynamic(self) -> bool:
        """Whether the host gives its sizes, so that one kernel serves ranges of shapes."""
        return isinstance(self.cores, Expr)

    def names(self, axis: int) -> AxisNames:
        return self.axis_names[axis] if self.axis_names else AxisNames.usual(len(self.view), axis)

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        """The current tile on each axis.

        Along segments, its start counts from the start of its segment.
        """
        totals: list[Size] = list(self.view)
        if self.segments:
            totals[self.segment_axis] = self.segment.length
        names = map(self.names, range(len(totals)))
        return tuple(
            Piece(name.extent, name.start, total, tile)
            for name, total, tile in zip(names, totals, self.tile, strict=True)
        )

    @cached_property
    def segment(self) -> Segment:
        lengths = self.segments
        number, multiple = Variable("input", 0, len(lengths) - 1), math.gcd(*lengths)
        start = Variable("inputStart", 0, sum(lengths[:-1]), multiple)
        length = Variable("inputLength", min(lengths), max(lengths), multiple)
        return Segment(number, start, lengths[0] if length.least == length.most else length)

    @cached_property
    def segment_classes(self) -> list[list[int]]:
        """The indices of the segments, by length. Each class is priced as its mean."""
        distinct = sorted(set(self.segments))
        class_of = {
            length: rank * min(_PRICED_LENGTHS, len(distinct)) // len(distinct)
            for rank, length in enumerate(distinct)
        }
        classes: dict[int, list[int]] = {}
        for index, length in enumerate(self.segments):
            classes.setdefault(class_of[length], []).append(index)
        return list(classes.values())

    @property
    def unit_number(self) -> Variable:
        """The current unit's place in row-major order."""
        return Variable("unitNumber", 0, full(self.units) - 1)

    @property
    def member(self) -> Variable:
        """This core's place among those that share its reduction."""
        return Variable("member", 0, full(self.reduce_splits) - 1)

    def window(self, walked: Sequence[int] | None = None) -> CurrentTile:
        """The tile, inside the loops over those axes, or over all."""
        extents: list[Size] = list(self.tile)
        for axis in range(len(self.view)) if walked is None else walked:
            if not always(self.view[axis] % self.tile[axis] == 0) or axis == self.segment_axis:
                extents[axis] = self.pieces[axis]
        return CurrentTile(tuple(extents), self.tile)

    @cached_property
    def counts(self) -> tuple[Int, ...]:
        """Tiles along each axis."""
        counts = [ceil_div(size, tile) for size, tile in zip(self.view, self.tile, strict=True)]
        if self.segments:
            lengths, repeats = np.unique(self.segments, return_counts=True)
            tiles, spread = np.unique(self.tile[self.segment_axis], return_inverse=True)
            count = (ceil_div(lengths, tiles[:, None]) @ repeats)[spread]
            counts[self.segment_axis] = count.reshape(np.shape(self.tile[self.segment_axis]))[()]
        return tuple(counts)

    @cached_property
    def kept(self) -> tuple[int, ...]:
        return tuple(axis for axis in range(len(self.view)) if axis not in self.reduced)

    @cached_property
    def units(self) -> Int:
        """The number of reductions that cores are given, or of tiles if nothing is reduced."""
        return product(self.counts[axis] for axis in self.kept)

    @property
    def tiles(self) -> Int:
        return product(self.counts)

    @cached_property
    def live_share(self) -> Num:
        """The share of the tiles that is not skipped."""
        if self.triangle is None:
            return 1
        rows, columns = self.triangle
        live = live_tiles(self.view[rows], self.view[columns], self.tile[rows], self.tile[columns])
        return live / (self.counts[rows] * self.counts[columns])

    def skips(self, start: Sequence[int], extent: Sequence[int]) -> bool:
        """Whether the last query of a tile cannot see its first key."""
        if self.triangle is None:
            return False
        rows, columns = self.triangle
        return start[columns] >= start[rows] + extent[rows] + self.view[columns] - self.view[rows]

    @cached_property
    def slice_tiles(self) -> Int:
        """Tiles along `slice_axis` in one slice."""
        return ceil_div(self.counts[self.slice_axis], self.slices)

    @cached_property
    def _assigns_by_slice(self) -> bool:
        return self.slice_axis in self.kept and not always(self.slices == 1)

    @cached_property
    def useful_cores(self) -> Int:
        """How many cores can have work."""
        if self.shared:
            return self.cores
        units = self.units
        if self._assigns_by_slice:
            units = units // self.counts[self.slice_axis] * self.slice_tiles
        if type(self.reduce_splits) is int and self.reduce_splits == 1:
            return minimum(units, self.cores)
        teams = minimum(units, maximum(self.cores // self.reduce_splits, 1))
        return teams * minimum(self.reduce_splits, self.tiles // self.units)

    @cached_property
    def busiest_units(self) -> CoreWork:
        """The units of the busiest core, over all slices."""
        if self.shared:
            return CoreWork(self.units, 1 / self.cores)
        teams = maximum(self.cores // self.reduce_splits, 1) if self.reduced else self.cores
        axes = [self._axis(axis) for axis in self.kept]
        run = self._sliced_run(axes, teams) if self._assigns_by_slice else _first_run(axes, teams)
        largest_tile = product(self.tile[axis] / self.view[axis] for axis in self.kept)
        return CoreWork(run.tiles, maximum(scaled(run.share, self.unevenness), largest_tile))

    def _sliced_run(self, axes: Sequence[tuple[Num, Num, Int]], cores: Int) -> CoreWork:
        """The busiest core's work with slices.

        Each slice is divided among the cores separately, so a short last slice may leave
        cores idle.
        """
        index = self.kept.index(self.slice_axis)
        size, tile, count = axes[index]
        whole = ceil_div(count, self.slice_tiles) - 1
        length = tile * self.slice_tiles
        kinds = (
            (whole, length, self.slice_tiles),
            (1, size - whole * length, count - whole * self.slice_tiles),
        )
        tiles: Num = 0
        share: Num = 0.0
        for slices, part, steps in kinds:
            run = _first_run([*axes[:index], (part, tile, steps), *axes[index + 1 :]], cores)
            tiles, share = tiles + slices * run.tiles, share + slices * run.share * part / size
        return CoreWork(tiles, share)

    @cached_property
    def busiest(self) -> CoreWork:
        """The tiles of the busiest core, in one pass."""
        if not self.reduced:
            return self.busiest_units
        within = _first_run([self._axis(axis) for axis in self.reduced], self.reduce_splits)
        units = self.busiest_units
        if self.triangle:
            # Long and short reductions are assigned alternately, and this core also has a full one.
            whole = 1 + (units.tiles - 1) * self.live_share
            units = CoreWork(whole, units.share * whole / (units.tiles * self.live_share))
        return CoreWork(units.tiles * within.tiles, units.share * within.share)

    def _axis(self, axis: int) -> tuple[Num, Num, Int]:
        size, count = self.view[axis], self.counts[axis]
        return size, size / count if axis == self.segment_axis else self.tile[axis], count


def _first_run(axes: Sequence[tuple[Num, Num, Int]], cores: Int) -> CoreWork:
    """The work of the first core, for axes of (size, tile, count).

    That core has the most tiles and the fewest tails.
    """
    tiles = ceil_div(product(count for _, _, count in axes), cores)
    left = tiles
    share: Num = 0.0
    for size, tile, count in reversed(axes[1:]):
        if type(count) is int and count == 1 and type(tile) is int and tile == size:
            continue
        left, position = divmod(left, count)
        share = (position * tile + minimum(tile, size - position * tile) * share) / size
    if not axes:
        return CoreWork(tiles, 1.0)
    size, tile, _ = axes[0]
    done = minimum(left * tile, size)
    if not is_zero(share):
        done = done + minimum(tile, size - done) * share
    return CoreWork(tiles, done / size)
