"""`gather` and `index_add`: rows chosen by an index tensor, one copy each."""

from __future__ import annotations

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.errors import InputError
from cost_model.limits import MAX_ELEMENTS
from cost_model.numeric import Num
from cost_model.plan import Access, Buffer, Indexing, Instruction, KernelPlan, Stage
from cost_model.schema import AnyCase, Count, Integer, Shape
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import Operator, Work
from cost_model.workloads.space import AxisRange, Structure
from cost_model.workloads.views import Axes, dense_strides, read_axis

_HOT_SHARE = 0.01
_ATOMIC_DTYPES = ("float16", "bfloat16", "float32", "int8", "int16", "int32")


class Indexed(Operator):
    """`shape` is the indexed tensor. Indices are int32."""

    op: Literal["gather", "index_add"]
    shape: Shape
    indices: Count = Field(description="How many.")
    axis: Integer = 0
    pattern: Annotated[Literal["contiguous", "permutation", "random", "hotspot"], AnyCase] = Field(
        "random", description="`hotspot`: every index falls in one hundredth of the rows."
    )

    family = "indexed"

    @model_validator(mode="after")
    def _check_indexed(self) -> Self:
        if math.prod(self.default_view()) > MAX_ELEMENTS:
            raise ValueError(f"{self.indices} rows are past the limit of {MAX_ELEMENTS} elements")
        if self.op == "index_add" and self.dtype not in _ATOMIC_DTYPES:
            raise ValueError(f"atomic adds take {', '.join(_ATOMIC_DTYPES)}, not {self.dtype}")
        return self

    def _table(self) -> Axes:
        axis = read_axis(self.axis, len(self.shape))
        return math.prod(self.shape[:axis]), self.shape[axis], math.prod(self.shape[axis + 1 :])

    def default_view(self) -> Axes:
        outer, _, row = self._table()
        return (outer, self.indices, row) if outer > 1 else (self.indices, row)

    def clipped(self, view: Axes, tile: tuple[Num, ...]) -> tuple[Num, ...]:
        return super().clipped(view, (1, *tile) if (len(view), len(tile)) == (3, 2) else tile)

    def ranges(self, chip: Chip, structure: Structure) -> list[AxisRange]:
        ranges = super().ranges(chip, structure)
        return [*[AxisRange(1)] * (len(ranges) - 2), *ranges[-2:]]

    def work(self, operand_bytes: float) -> Work:
        if self.op == "gather":
            return super().work(operand_bytes)
        return Work(math.prod(self.default_view()), "updates")

    def notes(self, chip: Chip) -> list[str]:
        if self.op == "gather":
            return []
        return ["Atomic contention is modelled, but not backed by any measurement."]

    def indexing(self) -> Indexing:
        rows, count = self._table()[1], self.indices
        scattered = self.pattern != "contiguous"
        if self.pattern in ("contiguous", "permutation"):
            return Indexing(scattered, min(rows / count, 1), math.ceil(count / rows))
        if self.pattern == "hotspot":
            rows = math.ceil(rows * _HOT_SHARE)
        distinct = -rows * math.expm1(count * math.log1p(-1 / rows)) if rows > 1 else 1
        mean = count / rows
        hottest = min(count, max(1, mean + math.sqrt(2 * mean * math.log(rows))))
        return Indexing(scattered, min(distinct / count, 1), hottest)

    def lower(self, chip: Chip, candidates: Candidates) -> KernelPlan:
        if candidates.view != self.default_view():
            raise InputError("tiling.view", f"must be {list(self.default_view())}, or left out")
        nest = self.nest(candidates)
        dtype, rank, indexing = self.dtype, len(nest.view), self.indexing()
        local = layout.padded(nest.tile, layout.block_elements(dtype))
        dense = layout.dims_of(nest, dense_strides(nest.view), local.strides)
        table = list(layout.dims_of(nest, dense_strides(self._table())[-rank:], local.strides))
        table[-2] = table[-2]._replace(indexed=True)
        touched = math.prod(nest.view) * size_of(dtype) * indexing.distinct_share
        chosen = Access("x", dtype, "gm", "ub", "rows", tuple(table), indexing=indexing)
        if self.op == "gather":
            load = chosen._replace(reuse_bytes=2 * touched)
            store = Access("out", dtype, "ub", "gm", "rows", dense)
        else:
            load = Access("updates", dtype, "gm", "ub", "rows", dense)
            store = chosen._replace(src="ub", dst="gm", atomic=True)
        positions = dense[-2]._replace(gm_stride=1, local_stride=1)
        visits = nest.tiles // positions.count
        indices = Access("indices", "int32", "gm", "ub", "indices", (positions,), visits=visits)
        sets = candidates.buffers
        index_bytes = layout.whole_blocks(nest.tile[-2], "int32")
        row_bytes = local.elements * size_of(dtype)
        buffers = (
            Buffer("indices", "input", "int32", index_bytes, sets, "raw"),
            Buffer("rows", "input", dtype, row_bytes, sets, strides=local.strides),
        )
        lookups = Instruction(
            "read_index", "int32", "rows", ("indices",), layout.rows_of(nest.tile), 0, pipe="scalar"
        )
        return KernelPlan(nest, buffers, (Stage("tile", (indices, load), (lookups,), (store,)),))
