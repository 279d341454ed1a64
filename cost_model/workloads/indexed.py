"""`gather`, `index_add` and `scatter`: rows chosen by an index tensor, one copy each."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cost_model.chips import Chip
from cost_model.dtypes import block_elements
from cost_model.errors import InputError
from cost_model.limits import MAX_ELEMENTS
from cost_model.numeric import Int, ceil_div
from cost_model.program import (
    Buffer,
    Indexing,
    Loop,
    Piece,
    Place,
    Program,
    Transfer,
    Variable,
    for_each_tile,
)
from cost_model.schema import AnyCase, Count, Integer, Shape
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import Operator, RowLengths, Work
from cost_model.workloads.reference import RANDOM_BITS, TOLERANCES, Reference
from cost_model.workloads.tensors import Tensor, dense
from cost_model.workloads.vector import Vectors
from cost_model.workloads.views import Axes, dense_strides, read_axis

_HOT_SHARE = 0.01
_ATOMIC_DTYPES = ("float16", "bfloat16", "float32", "int8", "int16", "int32")


class Indexed(Operator):
    """`shape` is the indexed tensor. Indices are int32."""

    op: Literal["gather", "index_add", "scatter"]
    shape: Shape
    indices: Count = Field(description="The number of indices.")
    axis: Integer = 0
    pattern: Annotated[Literal["contiguous", "permutation", "random", "hotspot"], AnyCase] = Field(
        "random",
        description="The pattern of the indices. With `hotspot`, all of them point into 1% of "
        "the rows.",
    )

    family = "indexed"
    ops_of_own_kind = ("scatter",)

    @model_validator(mode="after")
    def _check_indexed(self) -> Self:
        if math.prod(self.default_view()) > MAX_ELEMENTS:
            raise ValueError(
                f"{self.indices} rows are more than the limit of {MAX_ELEMENTS} elements"
            )
        if self.op == "index_add" and self.dtype not in _ATOMIC_DTYPES:
            raise ValueError(f"atomic adds support {', '.join(_ATOMIC_DTYPES)}, not {self.dtype}")
        return self

    def _name(self) -> str:
        """The name of the indexed tensor."""
        return "var" if self.op == "scatter" else "x"

    def _table(self) -> Axes:
        axis = read_axis(self.axis, len(self.shape))
        return math.prod(self.shape[:axis]), self.shape[axis], math.prod(self.shape[axis + 1 :])

    def default_view(self) -> Axes:
        outer, _, row = self._table()
        return (outer, self.indices, row) if outer > 1 else (self.indices, row)

    def clipped(self, view: Axes, tile: tuple[Int, ...]) -> tuple[Int, ...]:
        return super().clipped(view, (1, *tile) if (len(view), len(tile)) == (3, 2) else tile)

    def work(self, operand_bytes: float) -> Work:
        if self.op == "gather":
            return super().work(operand_bytes)
        return Work(math.prod(self.default_view()), "updates")

    def notes(self, chip: Chip) -> list[str]:
        if self.op == "gather":
            return []
        if self.op == "scatter":
            return ["Where an index occurs twice, it is not defined which update remains."]
        return [
            "The waits between atomic adds are modelled, but no measurement supports that part "
            "of the time."
        ]

    def row_lengths(self) -> RowLengths:
        rows = ((self._table()[2], self.dtype),)
        return RowLengths(stored=rows) if self.op == "gather" else RowLengths(loaded=rows)

    def indexing(self) -> Indexing:
        rows, count = self._table()[1], self.indices
        scattered = self.pattern != "contiguous"
        if self.pattern in ("contiguous", "permutation"):
            return Indexing(scattered, min(rows / count, 1), ceil_div(count, rows))
        if self.pattern == "hotspot":
            rows = math.ceil(rows * _HOT_SHARE)
        distinct = -rows * math.expm1(count * math.log1p(-1 / rows)) if rows > 1 else 1
        mean = count / rows
        hottest = min(count, max(1, mean + math.sqrt(2 * mean * math.log(rows))))
        return Indexing(scattered, min(distinct / count, 1), hottest)

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        if candidates.view != self.default_view():
            raise InputError("tiling.view", f"must be {list(self.default_view())}, or left out")
        nest = self.nest(candidates)
        dtype, rank, indexing = self.dtype, len(nest.view), self.indexing()
        local = layout.padded(nest.tile, block_elements(dtype))
        plain = layout.dims_of(nest, dense_strides(nest.view), local.strides)
        table = list(layout.dims_of(nest, dense_strides(self._table())[-rank:], local.strides))
        # With one possible value, the kernel would read an index that it never uses.
        index = Variable("index", 0, max(self._table()[1] - 1, 1))
        row = Piece("one", "r", nest.window().extents[-2], 1)
        table[-2] = table[-2]._replace(piece=row, indexed_at=index)
        sets, positions = candidates.buffers, plain[-2]._replace(gm_stride=1, local_stride=1)
        index_bytes = layout.whole_blocks(nest.tile[-2], "int32")
        indices = Buffer("indices", "input", "int32", index_bytes, sets, "raw")
        rows = layout.tile_buffer("rows", "input", dtype, local, sets)
        load_indices = Transfer("indices", "int32", "gm", "ub", "indices", (positions,))
        lookup = Vectors(chip).get_value(index, Place.of(indices).at(row.start))
        chosen = Transfer(self._name(), dtype, "gm", "ub", "rows", tuple(table), indexing=indexing)
        if self.op == "gather":
            store = Transfer("out", dtype, "ub", "gm", "rows", plain)
            tile = for_each_tile(load_indices, Loop(row, (lookup, chosen)), store)
        else:
            load = Transfer("updates", dtype, "gm", "ub", "rows", plain)
            stored = replace(chosen, src="ub", dst="gm", atomic=self.op == "index_add")
            tile = for_each_tile(load_indices, load, Loop(row, (lookup, stored)))
        return Program.over(nest, (indices, rows), (tile,))

    def tensors(self) -> list[Tensor]:
        axis, dtype = read_axis(self.axis, len(self.shape)), self.dtype
        chosen = (*self.shape[:axis], self.indices, *self.shape[axis + 1 :])
        indices = dense("indices", "int32", "input", (self.indices,))
        if self.op == "gather":
            return [
                dense("x", dtype, "input", self.shape),
                indices,
                dense("out", dtype, "output", chosen),
            ]
        return [
            dense(self._name(), dtype, "updated", self.shape),
            indices,
            dense("updates", dtype, "input", chosen),
        ]

    def reference(self) -> Reference:
        axis = read_axis(self.axis, len(self.shape))
        rows, count = self.shape[axis], self.indices
        indices = {
            "contiguous": f"np.arange({count}) % {rows}, in_order=True",
            "permutation": f"rng.permutation({max(rows, count)})[:{count}] % {rows}, in_order=True",
            "random": f"np.arange({rows})",
            "hotspot": f"np.arange({math.ceil(rows * _HOT_SHARE)})",
        }[self.pattern]
        if self.op == "gather":
            taken = f"out_out = x_in.take(indices_in, axis={axis})"
            return Reference({"x": RANDOM_BITS, "indices": indices}, [taken])
        where = f"({'slice(None), ' * axis}indices_in)"
        if self.op == "scatter":
            # Indices are distinct if they can be. Otherwise equal ones get equal updates.
            if self.pattern != "contiguous":
                indices = f"np.resize(rng.permutation({rows}), {count}), in_order=True"
            old, new = ("[0]", "[1]") if self.dtype == "bool" else ("range(50)", "range(50, 100)")
            rows_by_index = f"rng.choice({new}, var_in.shape).take(indices_in, axis={axis})"
            updates = f"{rows_by_index}.ravel(), in_order=True"
            lines = ["var_out = var_in.copy()", f"var_out[{where}] = updates_in"]
            return Reference({"var": old, "indices": indices, "updates": updates}, lines)
        # Whole numbers near 0 add up exactly, in whatever order the cores arrive.
        values = {"x": "range(-1, 2)", "indices": indices, "updates": "range(-1, 2)"}
        lines = ["x_out = x_in.copy()", f"np.add.at(x_out, {where}, updates_in)"]
        return Reference(values, lines, TOLERANCES.get(self.dtype, 0.0))
