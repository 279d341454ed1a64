"""`cat`: tensors side by side. Tiles are dealt in the output's row-major order."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.errors import InputError
from cost_model.limits import MAX_CAT_INPUTS, MAX_ELEMENTS
from cost_model.loops import LoopNest
from cost_model.numeric import minimum
from cost_model.plan import Access, Buffer, KernelPlan, Stage
from cost_model.schema import Integer, Shape
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import Operator
from cost_model.workloads.space import AxisRange, Structure
from cost_model.workloads.views import Axes, dense_strides, read_axis
from cost_model.workloads.windows import TileWindow, tile_windows

_PRICED_LENGTHS = 6
"""Inputs of more distinct lengths than this are priced in as many groups."""


def _split_shapes(value: Any) -> Any:
    return value.strip("\"' ").strip(";").split(";") if isinstance(value, str) else value


class Cat(Operator):
    op: Literal["cat"]
    shapes: Annotated[
        tuple[Shape, ...],
        Field(min_length=1, max_length=MAX_CAT_INPUTS),
        BeforeValidator(_split_shapes),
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
            raise ValueError(f"the output is past the limit of {MAX_ELEMENTS} elements")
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
        """The axis of `view` that the inputs share out, and their lengths on it."""
        shape, axis = self.default_view(), self._axis()
        for index, size in enumerate(view):
            leads = math.prod(view[:index]) == math.prod(shape[:axis])
            if leads and size % shape[axis] == 0 and math.prod(view) == math.prod(shape):
                return index, tuple(each[axis] * (size // shape[axis]) for each in self.shapes)
        raise InputError(
            "tiling.view", f"{list(view)} is no view of the output; use {list(self.views()[0])}"
        )

    def ranges(self, chip: Chip, structure: Structure) -> list[AxisRange]:
        ranges = super().ranges(chip, structure)
        axis, lengths = self._segments(structure["view"])
        ranges[axis] = ranges[axis]._replace(high=max(lengths))
        return ranges

    def nest(self, candidates: Candidates) -> LoopNest:
        axis, lengths = self._segments(candidates.view)
        tile = _with(candidates.tile, axis, minimum(candidates.tile[axis], max(lengths)))
        return layout.nest_of(replace(candidates, tile=tile), segments=lengths, segment_axis=axis)

    def lower(self, chip: Chip, candidates: Candidates) -> KernelPlan:
        nest = self.nest(candidates)
        lengths = nest.segments
        starts = np.array([0, *accumulate(lengths)])
        loads, stores = [], []
        for members in _groups(lengths):
            length = round(np.mean([lengths[index] for index in members]))
            # The start that is least aligned speaks for the group.
            start = int(np.bitwise_or.reduce(starts[members]))
            load, store = self._accesses(nest, members[0], length, start)
            loads.append(load._replace(stands_for=len(members)))
            stores.append(store._replace(stands_for=len(members)))
        local = layout.padded(nest.tile, layout.block_elements(self.dtype))
        size = layout.whole_blocks(local.elements, self.dtype)
        buffer = Buffer("x", "input", self.dtype, size, candidates.buffers, "raw")
        stage = Stage("tile", tuple(loads), (), tuple(stores))
        return KernelPlan(nest, (buffer,), (stage,), address_table=len(lengths) > 1)

    def every_access(self, nest: LoopNest) -> Iterator[tuple[Access, ...]]:
        """The load and the store of each input. The plan prices only one of each group."""
        lengths = nest.segments
        for index, (length, end) in enumerate(zip(lengths, accumulate(lengths), strict=True)):
            yield self._accesses(nest, index, length, end - length)

    def windows(self, chip: Chip, candidates: Candidates, plan: KernelPlan) -> Iterator[TileWindow]:
        for load, store in self.every_access(plan.nest):
            view, tile = zip(*((dim.size, dim.tile) for dim in load.dims), strict=True)
            own = LoopNest(view, tile, plan.nest.cores)
            yield from tile_windows(chip, own, load)
            yield from tile_windows(chip, own, store)

    def _accesses(self, nest: LoopNest, index: int, length: int, start: int) -> tuple[Access, ...]:
        axis = nest.segment_axis
        tile = _with(nest.tile, axis, minimum(nest.tile[axis], length))
        own = LoopNest(_with(nest.view, axis, length), tile, nest.cores)
        local = layout.padded(tile, layout.block_elements(self.dtype)).strides
        target = dense_strides(nest.view)
        source = layout.dims_of(own, dense_strides(own.view), local)
        offset = start * target[axis] * size_of(self.dtype)
        stored = layout.dims_of(own, target, local)
        return (
            Access(f"x{index}", self.dtype, "gm", "ub", "x", source),
            Access("out", self.dtype, "ub", "gm", "x", stored, offset),
        )


def _groups(lengths: Axes) -> list[list[int]]:
    """The inputs by length."""
    distinct = sorted(set(lengths))
    group_of = {
        length: rank * min(_PRICED_LENGTHS, len(distinct)) // len(distinct)
        for rank, length in enumerate(distinct)
    }
    groups: dict[int, list[int]] = {}
    for index, length in enumerate(lengths):
        groups.setdefault(group_of[length], []).append(index)
    return list(groups.values())


def _with(values: tuple[Any, ...], axis: int, value: Any) -> tuple[Any, ...]:
    return (*values[:axis], value, *values[axis + 1 :])


def _without(shape: Axes, axis: int) -> Axes:
    return shape[:axis] + shape[axis + 1 :]
