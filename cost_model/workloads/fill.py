"""`fill`: a constant, which is put into UB once and then stored for every tile."""

from __future__ import annotations

import math
from typing import Any, Literal, Self

from pydantic import model_validator

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, block_elements, is_float, range_of, size_of
from cost_model.program import (
    Block,
    Body,
    Buffer,
    Place,
    Program,
    Rows,
    Transfer,
    for_each_tile,
    loop,
)
from cost_model.schema import Shape
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import Operator
from cost_model.workloads.reference import Reference
from cost_model.workloads.tensors import Tensor, dense
from cost_model.workloads.vector import Vectors
from cost_model.workloads.views import Axes, dense_strides, strides_in


class Fill(Operator):
    """Fill a tensor with a constant. The kernel only writes, as ZerosLike does."""

    op: Literal["fill"]
    shape: Shape
    value: float = 0

    family = "fill"

    @model_validator(mode="after")
    def _check_value(self) -> Self:
        low, high = range_of(self.dtype)
        if not low <= self.value <= high or (self.value % 1 and not is_float(self.dtype)):
            raise ValueError(f"value {self.value:g} does not fit {self.dtype}: {low} to {high}")
        return self

    def tensors(self) -> list[Tensor]:
        return [dense("y", self.dtype, "output", self.shape)]

    def reference(self) -> Reference:
        return Reference.computing(self.tensors(), [f"y_out = {self.value!r}"])

    def default_view(self) -> Axes:
        return self.shape

    def views(self) -> list[Axes]:
        return [(math.prod(self.shape),)]

    def choices(self, chip: Chip) -> dict[str, tuple[Any, ...]]:
        return {"buffers": (1,), "l2_bypass": (False,)}

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        nest, dtype, vectors = self.nest(candidates), self.dtype, Vectors(chip)
        (strides,) = strides_in(nest.view, self.shape, [dense_strides(self.shape)])
        local = layout.packed(nest, block_elements(dtype), [strides])
        buffers = [layout.tile_buffer("y", "output", dtype, local, 1)]
        tile = Place.of(buffers[0])
        filled: Body = vectors.fill(tile, self.value, local.elements)
        if size_of(dtype) == 8 and self.value:
            # Not every chip's Duplicate takes 8-byte types, so the scalar unit writes one block.
            buffers.append(Buffer("pattern", "temporary", dtype, BLOCK_BYTES, form="block"))
            block, lanes = Place.of(buffers[1]), block_elements(dtype)
            filled = (
                *loop("i", lanes, lambda i: (vectors.set_value(block.at(i), self.value),)),
                vectors.copy_rows(Rows(tile, 0), Rows(block, 0, 0), 1, local.elements),
            )
        store = Transfer("y", dtype, "ub", "gm", "y", layout.dims_of(nest, strides, local.strides))
        return Program.over(nest, tuple(buffers), (Block(filled), for_each_tile(store)))
