"""`cat`: concatenate tensors. Tiles go to the cores in the output's row-major order."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of
from cost_model.errors import InputError
from cost_model.isa import instruction
from cost_model.limits import MAX_CAT_INPUTS, MAX_ELEMENTS
from cost_model.numeric import ceil_div, minimum
from cost_model.program import (
    Compute,
    Dim,
    LoopNest,
    Operand,
    Place,
    Program,
    Size,
    Transfer,
    bounds_of,
    for_each_tile,
    full,
)
from cost_model.schema import Integer, Shape, split_shapes
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import Operator
from cost_model.workloads.reference import Reference
from cost_model.workloads.space import AxisRange, Structure
from cost_model.workloads.tensors import Tensor, dense
from cost_model.workloads.views import Axes, dense_strides, read_axis, with_axis
from cost_model.workloads.windows import TileWindow, tile_windows


class Cat(Operator):
    op: Literal["cat"]
    shapes: Annotated[
        tuple[Shape, ...],
        Field(min_length=1, max_length=MAX_CAT_INPUTS),
        BeforeValidator(split_shapes),
    ]
    axis: Integer = 0

    family = "copy"

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        first, axis = self.shapes[0], self._axis()
        for index, shape in enumerate(self.shapes):
            if len(shape) != len(first) or _without(shape, axis) != _without(first, axis):
                raise ValueError(
                    f"shapes[{index}] is {list(shape)}, but only axis {axis} may differ "
                    f"from {list(first)}"
                )
        if math.prod(self.default_view()) > MAX_ELEMENTS:
            raise ValueError(f"the output is larger than the limit of {MAX_ELEMENTS} elements")
        return self

    def _axis(self) -> int:
        return read_axis(self.axis, len(self.shapes[0]))

    def default_view(self) -> Axes:
        first, axis = self.shapes[0], self._axis()
        return (*first[:axis], sum(shape[axis] for shape in self.shapes), *first[axis + 1 :])

    def views(self) -> list[Axes]:
        shape, axis = self.default_view(), self._axis()
        rows, width = math.prod(shape[:axis]), math.prod(shape[axis:])
        return [(rows, width) if rows > 1 else (width,)]

    def _segments(self, view: Axes) -> tuple[int, Axes]:
        """The axis of `view` that is divided between the inputs, and their lengths on it."""
        shape, axis = self.default_view(), self._axis()
        for index, size in enumerate(view):
            leads = math.prod(view[:index]) == math.prod(shape[:axis])
            if leads and size % shape[axis] == 0 and math.prod(view) == math.prod(shape):
                return index, tuple(each[axis] * (size // shape[axis]) for each in self.shapes)
        raise InputError(
            "tiling.view", f"{list(view)} is not a view of the output; use {list(self.views()[0])}"
        )

    def ranges(self, chip: Chip, structure: Structure) -> list[AxisRange]:
        ranges = super().ranges(chip, structure)
        axis, lengths = self._segments(structure["view"])
        ranges[axis] = ranges[axis]._replace(high=max(lengths))
        return ranges

    def nest(self, candidates: Candidates) -> LoopNest:
        axis, lengths = self._segments(candidates.view)
        tile = with_axis(candidates.tile, axis, minimum(candidates.tile[axis], max(lengths)))
        return layout.nest_of(replace(candidates, tile=tile), segments=lengths, segment_axis=axis)

    def tensors(self) -> list[Tensor]:
        inputs = (dense(f"x{i}", self.dtype, "input", each) for i, each in enumerate(self.shapes))
        return [*inputs, dense("out", self.dtype, "output", self.default_view())]

    def arguments(self) -> list[Tensor]:
        """The inputs come as a list of their addresses."""
        addresses = dense("addresses", "uint64", "input", (len(self.shapes),))
        return [addresses, dense("out", self.dtype, "output", self.default_view())]

    def reference(self) -> Reference:
        names = ", ".join(f"x{index}_in" for index in range(len(self.shapes)))
        return Reference.moving(self.tensors(), f"np.concatenate([{names}], axis={self.axis})")

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        nest = self.nest(candidates)
        number, start, length = nest.segment
        local = layout.padded(nest.tile, block_elements(self.dtype))
        buffer = layout.tile_buffer("x", "input", self.dtype, local, candidates.buffers, "raw")
        per_length = math.prod(nest.view) // nest.view[nest.segment_axis]
        largest = dense("x", self.dtype, "input", (max(nest.segments) * per_length,))
        places = (Place.of(largest.buffer), Place.of(self.arguments()[0].buffer).at(number))
        api = instruction(chip, "SetGlobalBuffer", "LISTED")
        bind = Compute(api, tuple(map(Operand, places)), length * per_length)
        transfers = self._transfers(nest, local, length, start)
        return Program.over(nest, (buffer,), (for_each_tile(bind, *transfers),))

    def windows(self, chip: Chip, candidates: Candidates, program: Program) -> Iterator[TileWindow]:
        nest = program.nest
        local = layout.padded(nest.tile, block_elements(self.dtype))
        lengths, axis = nest.segments, nest.segment_axis
        for index, (length, end) in enumerate(zip(lengths, accumulate(lengths), strict=True)):
            tile = with_axis(nest.tile, axis, min(nest.tile[axis], length))
            own = LoopNest(with_axis(nest.view, axis, length), tile, nest.cores)
            load, store = self._transfers(nest, local, length, end - length)
            load.operand = f"x{index}"
            store.offset_bytes = int(full(store.start)) * size_of(self.dtype)
            yield from tile_windows(chip, own, load)
            yield from tile_windows(chip, own, store)

    def _transfers(
        self, nest: LoopNest, local: layout.Layout, length: Size, start: Size
    ) -> tuple[Transfer, Transfer]:
        """The load and the store of an input that has this length and start in the output."""
        axis, target = nest.segment_axis, dense_strides(nest.view)
        source = [
            length * (stride // nest.view[axis]) if outer < axis else stride
            for outer, stride in enumerate(target)
        ]
        longest = bounds_of(length).most
        # If the lengths differ, the tiles differ too, as if the axis had a tail.
        count = ceil_div(longest, nest.tile[axis]) + (not bounds_of(length).is_fixed)

        def dims(strides: Sequence[Size]) -> tuple[Dim, ...]:
            whole = layout.dims_of(nest, strides, local.strides)
            return with_axis(whole, axis, whole[axis]._replace(size=longest, tile_count=count))

        return (
            Transfer("x", self.dtype, "gm", "ub", "x", dims(source)),
            Transfer("out", self.dtype, "ub", "gm", "x", dims(target), start=start * target[axis]),
        )


def _without(shape: Axes, axis: int) -> Axes:
    return shape[:axis] + shape[axis + 1 :]
