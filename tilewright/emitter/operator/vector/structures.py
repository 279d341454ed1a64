"""The ways to split an operator's view into tiles.

Each is a tiling key, with one program for each type.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import cast

from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.numeric import Int, round_up
from cost_model.passes import (
    BUFFER_COUNT,
    QueuedKernel,
    finished_on_queues,
    printing_checks,
    require_legal,
    split_vector_calls,
)
from cost_model.program import (
    CORE,
    AxisNames,
    Expr,
    Given,
    Loop,
    LoopNest,
    Purpose,
    Size,
    bounds_of,
    full,
    nodes_of,
    simplified,
    symbols_in,
    value_of,
)
from cost_model.tiling import Tiling
from tilewright.emitter.operator.ranges import OperatorRanges

_SHORT_ROW_ELEMENTS = 512
"""For rows up to this length, one vector call covers some columns of all rows, instead of one row.
"""
_MOST_SUMMED_COLUMNS = 1024
"""The largest number of columns in a tile, for a reduction along the columns.

It leaves room for many rows.
"""


class Cut(Enum):
    """How much of an axis a tile covers."""

    LEAST = "the least"
    SOME = "as much as the host chooses"
    WHOLE = "all"


def evaluated(size: Size, values: Mapping[str, Int]) -> Int:
    """Evaluate a size. Symbols are matched by name, because a symbol has different bounds in each
    program.
    """
    return value_of(size, {symbol: values[symbol.name] for symbol in symbols_in(size)})


class View:
    """The view that the kernel iterates over, for all shapes in the ranges."""

    def __init__(self, chip: Chip, ranges: OperatorRanges) -> None:
        self.chip, self.ranges = chip, ranges
        self.samples = [ranges.at(ranges.sample, dtype) for dtype in ranges.dtypes]
        sample = self.samples[0]
        self.sampled = sample.views()[0]
        self.lengths = tuple(simplified(ranges.expression(each)) for each in self.sampled)
        """The lengths, in terms of the operator's sizes."""
        self.nouns, self.reduced = (
            sample.axis_nouns(self.sampled),
            sample.reduced_axes(self.sampled),
        )
        self.sizes = tuple(
            Given(f"total{noun.title()}s", *bounds_of(n)) if isinstance(n, Expr) else n
            for noun, n in zip(self.nouns, self.lengths, strict=True)
        )
        """The same lengths, as fields of TilingData."""
        structure = {"view": self.sampled, "whole_rows": False}
        axes = list(zip(*(each.ranges(chip, structure) for each in self.samples), strict=True))
        self.granules = tuple(max(max(a.granule, a.preferred) for a in own) for own in axes)
        self.is_single = [own[0].high < n for own, n in zip(axes, self.sampled, strict=True)]
        """The axes on which a tile must have a length of 1."""
        self.cuts_last = all(each.low == 1 for each in axes[-1])
        self.holds_columns = "whole_rows" in sample.choices(chip)

    def values_at(self, sizes: tuple[int, ...]) -> dict[str, Int]:
        named = {symbol.name: n for symbol, n in zip(self.ranges.symbols, sizes, strict=True)}
        pairs = zip(self.sizes, self.lengths, strict=True)
        return {size.name: evaluated(n, named) for size, n in pairs if isinstance(size, Given)}


@dataclass(frozen=True, eq=False)
class Structure:
    view: View
    cuts: tuple[Cut | int, ...]
    """A number is a length that the user chose."""
    splits_reductions: bool = False
    """Whether each reduction is split across several cores."""
    last_axis: tuple[int, int] | None = None
    """The minimum and maximum length of the last axis for this key. None allows any length."""
    most: tuple[int, ...] = ()
    """The longest tile on each axis, once it is known what fits."""

    @cached_property
    def sizes(self) -> tuple[Size, ...]:
        """The sizes of the view. A tile covers a whole axis only if that fits in UB."""
        sizes = list(self.view.sizes)
        for axis, size in enumerate(sizes):
            if isinstance(size, Given) and self.cuts[axis] is Cut.WHOLE:
                most = min(int(size.most), max(self.view.chip.arch.ub_bytes, size.least))
                most = (
                    min(most, self.last_axis[1])
                    if self.last_axis and axis == len(sizes) - 1
                    else most
                )
                sizes[axis] = Given(size.name, size.least, most, size.multiple)
        return tuple(sizes)

    @cached_property
    def tile(self) -> tuple[Size, ...]:
        return tuple(map(self._tile_length, range(len(self.cuts))))

    def _tile_length(self, axis: int) -> Size:
        view, cut, granule = self.view, self.cuts[axis], self.view.granules[axis]
        if cut is Cut.WHOLE:
            return self.sizes[axis]
        most = self.most[axis] if self.most else self._longest(axis)
        if cut is Cut.SOME and most > granule:
            return Given(f"tile{view.nouns[axis].title()}s", granule, most, granule)
        return cut if isinstance(cut, int) else granule

    def _longest(self, axis: int) -> int:
        view = self.view
        most = (
            1 if view.is_single[axis] else min(int(full(view.sizes[axis])), view.chip.arch.ub_bytes)
        )
        if axis - 1 in view.reduced and axis == len(self.cuts) - 1 and axis not in view.reduced:
            most = min(most, _MOST_SUMMED_COLUMNS)
        return int(round_up(most, view.granules[axis]))

    @property
    def chosen_axes(self) -> list[int]:
        """The axes on which the host chooses the length of the tile."""
        pairs = enumerate(zip(self.cuts, self.tile, strict=True))
        return [axis for axis, (cut, n) in pairs if cut is Cut.SOME and isinstance(n, Given)]

    @cached_property
    def team_size(self) -> Size:
        return Given("teamSize", 2, self.view.chip.vector_cores) if self.splits_reductions else 1

    @cached_property
    def kernels(self) -> list[QueuedKernel]:
        view, chip = self.view, self.view.chip
        names = tuple(
            AxisNames(f"TOTAL_{noun.upper()}S", f"TILE_{noun.upper()}S", noun, f"{noun}s")
            for noun in view.nouns
        )
        # The lowerings are written for numbers. Here some of the numbers are replaced by symbols.
        nest = LoopNest(
            cast(tuple[int, ...], self.sizes),
            cast(tuple[Int, ...], self.tile),
            cast(Int, Given("blockNum", 1, CORE.most)),
            view.reduced,
            cast(Int, self.team_size),
            axis_names=names,
        )
        kernels = []
        for sample in view.samples:
            program = split_vector_calls(sample.lower_for_ranges(chip, nest, self.lifted))
            checks = (*program.checks, *printing_checks(chip, program))
            require_legal(program._replace(checks=checks), Purpose.GENERATE)
            tensors = (*(each.buffer for each in sample.arguments()), *program.tensors)
            kernels.append(finished_on_queues(chip, program._replace(tensors=tensors)))
        return kernels

    def lifted(self, number: int) -> int:
        """Express a size or a stride of the sample in terms of the view's sizes."""
        product: Size = 1
        for length, size in zip(self.view.sampled, self.sizes, strict=True):
            if isinstance(size, Given) and number and number % length == 0:
                number, product = number // length, product * size
        if number and isinstance(self.view.ranges.expression(number), Expr):
            raise InputError(
                "workload.shape",
                "a range is next to an axis on which the tensors differ; give it one size",
            )
        return cast(int, product * number)

    @property
    def most_buffers(self) -> int:
        return min(each.most_buffers for each in self.kernels)

    def least_bytes(self, sizes: Mapping[str, Int], **others: int) -> list[int]:
        """For each type, return the bytes of UB that the smallest tile needs without double
        buffering.
        """
        least = {n.name: n.least for n in (*self.tile, self.team_size) if isinstance(n, Given)}
        values = {BUFFER_COUNT.name: 1, **least, **sizes, **others}
        return [int(evaluated(each.ub_bytes, values)) for each in self.kernels]

    def bounded(self) -> Structure:
        """Limit the tiles to the longest that fit, so that the kernel needs no loop for longer
        ones.
        """
        view = self.view
        sizes, last = view.values_at(view.ranges.lows), view.sizes[-1]
        if self.last_axis and isinstance(last, Given):
            sizes[last.name] = self.last_axis[0]

        def longest(length: Size) -> int:
            if not isinstance(length, Given) or length.name in sizes:
                return int(full(length))
            options = range(length.least, int(length.most) + 1, length.multiple)

            def overflows(option: int) -> bool:
                needs = self.least_bytes(sizes, **{length.name: option})
                return min(needs) > view.chip.arch.ub_usable_bytes

            return options[max(bisect_left(options, True, key=overflows) - 1, 0)]

        return replace(self, most=tuple(map(longest, self.tile)))


def structures_of(view: View, fixed: Tiling) -> Iterator[Structure]:
    """Yield the structures in the order in which the host tries them: the largest tiles first."""
    if fixed.tile:
        yield _given(view, fixed.tile)
        return
    ways = list(_cuts(view))
    if view.reduced and fixed.reduce_splits is None and fixed.cores != 1:
        yield Structure(view, ways[-1], splits_reductions=True).bounded()
    for cuts in ways:
        structure, last = Structure(view, cuts), bounds_of(view.sizes[-1])
        if cuts[-1] is Cut.WHOLE and last.least <= _SHORT_ROW_ELEMENTS < last.most:
            short = replace(structure, last_axis=(last.least, _SHORT_ROW_ELEMENTS)).bounded()
            if _has_strips(short):
                yield short
                structure = replace(structure, last_axis=(_SHORT_ROW_ELEMENTS + 1, last.most))
        yield structure.bounded()


def _cuts(view: View) -> Iterator[tuple[Cut, ...]]:
    rank, least, some, whole = len(view.sizes), Cut.LEAST, Cut.SOME, Cut.WHOLE
    down_columns = rank - 2 in view.reduced and rank - 1 not in view.reduced
    if rank == 1 and view.reduced:
        yield (whole,)
    for axis in range(rank - 2 if down_columns else rank - (not view.cuts_last)):
        if not any(view.is_single[axis + (axis == rank - 2) :]):
            yield (*[least] * axis, some, *[whole] * (rank - axis - 1))
    if down_columns:
        columns = whole if full(view.sizes[-1]) <= view.granules[-1] else some
        for rows in (whole, some) if view.holds_columns else (some,):
            yield (*[least] * (rank - 2), rows, columns)


def _given(view: View, tile: tuple[int, ...]) -> Structure:
    largest = view.ranges.at(view.ranges.highs)
    lengths = tuple(int(full(each)) for each in view.sizes)
    pairs = zip(largest.clipped(lengths, tile), lengths, strict=True)
    return Structure(view, tuple(Cut.WHOLE if n >= size else int(n) for n, size in pairs))


def _has_strips(structure: Structure) -> bool:
    loops = nodes_of(structure.kernels[0].program.body, Loop)
    return any(each.piece.name == "mask" for each in loops)
