"""`cumsum` over the last axis: an example of a new operator, for docs/development.md.

To make it a part of Tilewright, move this file to `cost_model/workloads/` and list `Cumsum` in
`catalog.py` there.
"""

from __future__ import annotations

import math
from typing import Literal, Self

from pydantic import model_validator

from cost_model.chips import Chip
from cost_model.dtypes import block_elements
from cost_model.errors import InputError
from cost_model.program import Body, Buffer, Each, Place, Program, Size, Transfer, When, loop
from cost_model.schema import Shape
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import Operator
from cost_model.workloads.offsets import axes_of, offset_table
from cost_model.workloads.reference import Reference
from cost_model.workloads.tensors import Tensor, dense
from cost_model.workloads.vector import Vectors
from cost_model.workloads.views import Axes, dense_strides

ROWS, COLUMNS = 0, 1


class Cumsum(Operator):
    op: Literal["cumsum"]
    shape: Shape

    family = "cumsum"

    @model_validator(mode="after")
    def _check_dtype(self) -> Self:
        if self.dtype not in ("float32", "int32"):
            raise ValueError(f"cumsum takes float32 or int32, not {self.dtype}; cast it first")
        return self

    def tensors(self) -> list[Tensor]:
        return [
            dense("x", self.dtype, "input", self.shape),
            dense("out", self.dtype, "output", self.shape),
        ]

    def reference(self) -> Reference:
        return Reference.computing(self.tensors(), ["out_out = x_in.cumsum(axis=-1)"])

    def default_view(self) -> Axes:
        return math.prod(self.shape[:-1]), self.shape[-1]

    def reduced_axes(self, view: Axes) -> Axes:
        """One core takes all the tiles of a band of rows, in order."""
        return (COLUMNS,)

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        """A vector call adds whole blocks, so each tile is transposed, added up and put back."""
        if candidates.view != self.default_view():
            raise InputError("tiling.view", f"must be {list(self.default_view())}, or left out")
        nest, vectors, dtype = self.nest(candidates), Vectors(chip), self.dtype
        by_row = layout.padded(nest.tile, block_elements(dtype))
        by_column = layout.padded(nest.tile[::-1], block_elements(dtype))
        by_column = by_column._replace(strides=by_column.strides[::-1])
        pitch = by_column.strides[COLUMNS]
        x = layout.tile_buffer("x", "input", dtype, by_row, candidates.buffers, "raw")
        out = layout.tile_buffer("out", "output", dtype, by_row, candidates.buffers, "raw")
        turned = layout.tile_buffer("turned", "temporary", dtype, by_column, 1, "raw")
        carry = Buffer("carry", "temporary", dtype, layout.whole_blocks(pitch, dtype), form="raw")
        there = Buffer("there", "temporary", "uint32", turned.size_bytes, form="raw")
        back = Buffer("back", "temporary", "uint32", x.size_bytes, form="raw")
        tile = nest.window()
        rows, columns = tile.extents

        def column(index: Size) -> Place:
            return Place.of(turned).at(index * pitch)

        def add(index: Size, earlier: Place) -> Body:
            return (vectors.call("Add", column(index), column(index), earlier, count=rows),)

        dims = layout.dims_of(nest, dense_strides(nest.view), by_row.strides)
        steps = (
            Transfer("x", dtype, "gm", "ub", "x", dims),
            vectors.gather(column(0), Place.of(x), there, tile.span(by_column.strides)),
            *add(0, Place.of(carry)),
            When(columns - 1, loop("c", columns - 1, lambda c: add(c + 1, column(c)))),
            vectors.call("Adds", Place.of(carry), column(columns - 1), count=rows, scalar=0),
            vectors.gather(Place.of(out), column(0), back, tile.span(by_row.strides)),
            Transfer("out", dtype, "ub", "gm", "out", dims),
        )
        body = (
            offset_table(vectors, there, x, axes_of(turned, x, (COLUMNS, ROWS))),
            offset_table(vectors, back, turned, axes_of(out, turned, (ROWS, COLUMNS))),
            Each("unit", (*vectors.fill(Place.of(carry), 0, pitch), Each("tile", steps))),
        )
        return Program.over(nest, (x, out, turned, carry, there, back), body)
