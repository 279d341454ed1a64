"""`pad`: a tensor with a constant around it."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from cost_model.chips import Chip
from cost_model.dtypes import bits_of, block_elements, is_float
from cost_model.errors import InputError
from cost_model.limits import MAX_ELEMENTS
from cost_model.numeric import ceil_div, minimum
from cost_model.program import (
    Dim,
    Place,
    Program,
    Transfer,
    for_each_tile,
)
from cost_model.schema import Offsets, omitted
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import RowLengths, Shaped
from cost_model.workloads.reference import Reference
from cost_model.workloads.vector import Vectors
from cost_model.workloads.views import Axes, check_rank, dense_strides


class _Axis(NamedTuple):
    before: int
    size: int
    after: int
    stride: int

    @property
    def length(self) -> int:
        return self.before + self.size + self.after


class Pad(Shaped):
    op: Literal["pad"]
    before: Offsets | None = omitted("The number of elements to add at the start of each axis.")
    after: Offsets | None = omitted("The number of elements to add at the end of each axis.")
    value: float = 0

    family = "pad"

    @model_validator(mode="after")
    def _check_padding(self) -> Self:
        check_rank("before", self.before, len(self.shape))
        check_rank("after", self.after, len(self.shape))
        if math.prod(self.default_view()) > MAX_ELEMENTS:
            raise ValueError(
                f"the padded tensor is larger than the limit of {MAX_ELEMENTS} elements"
            )
        if not is_float(self.dtype):
            limits = np.iinfo("uint8" if self.dtype == "bool" else self.dtype)
            if self.value % 1 or not limits.min <= self.value <= limits.max:
                raise ValueError(f"value {self.value:g} does not fit {self.dtype}")
        self.check_dense_rows()
        return self

    def _axes(self) -> list[_Axis]:
        none = (0,) * len(self.shape)
        columns = (self.before or none, self.shape, self.after or none, self.input_strides())
        return [_Axis(*entry) for entry in zip(*columns, strict=True)]

    def _merged(self) -> list[_Axis]:
        """An axis without padding merges into the one before it."""
        axes: list[_Axis] = []
        for axis in self._axes():
            if axes and axis.length == axis.size and axes[-1].stride == axis.stride * axis.size:
                before, size, after = (part * axis.size for part in axes.pop()[:3])
                axis = _Axis(before, size, after, axis.stride)
            axes.append(axis)
        return axes

    def default_view(self) -> Axes:
        return tuple(axis.length for axis in self._axes())

    def views(self) -> list[Axes]:
        return [tuple(axis.length for axis in self._merged())]

    def row_lengths(self) -> RowLengths:
        view = self.views()[0]
        return RowLengths(stored=((view[-1], self.dtype),) * (len(view) > 1))

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        nest = self.nest(candidates)
        known = {self.views()[0]: self._merged(), self.default_view(): self._axes()}
        if nest.view not in known:
            choices = " or ".join(str(list(view)) for view in known)
            raise InputError(
                "tiling.view", f"{list(nest.view)} is not a view of this workload; use {choices}"
            )
        axes = known[nest.view]
        if not chip.has("data_copy_pad") and axes[-1].length > axes[-1].size:
            raise InputError(
                "chip", f"{chip.title} has no DataCopyPad, which is needed to pad rows"
            )
        local = layout.padded(nest.tile, block_elements(self.dtype))
        value = self.value if is_float(self.dtype) else int(self.value)
        dims = []
        for index, (axis, tile) in enumerate(zip(axes, nest.tile, strict=True)):
            count = ceil_div(axis.before + axis.size, tile) - axis.before // tile
            strides = (axis.stride, local.strides[index])
            dim = Dim(
                index, axis.size, minimum(tile, axis.size), count, *strides, nest.pieces[index]
            )
            dims.append(dim._replace(shift=axis.before, grain=tile | axis.before))
        load = Transfer(
            "x", self.dtype, "gm", "ub", "x", tuple(dims), self.offset_bytes, fill=value
        )
        stored = layout.dims_of(nest, dense_strides(nest.view), local.strides)
        store = Transfer("out", self.dtype, "ub", "gm", "x", stored)
        buffer = layout.tile_buffer("x", "input", self.dtype, local, candidates.buffers)
        fill = Vectors(chip).fill(Place.of(buffer), value, nest.window().span(local.strides))
        return Program.over(nest, (buffer,), (for_each_tile(*fill, load, store),))

    def reference(self) -> Reference:
        widths = [(axis.before, axis.after) for axis in self._axes()]
        value = f"x_in.dtype.type({bits_of(self.value, self.dtype):#x})"
        return Reference.moving(self.tensors(), f"np.pad(x_in, {widths}, constant_values={value})")
