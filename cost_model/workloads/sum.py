"""`sum` over any axes, in float32 whatever the width of the input."""

from __future__ import annotations

import math
from typing import Any, Literal, Self

from pydantic import model_validator

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.loops import LoopNest
from cost_model.numeric import Num, always, ceil_div, maximum, minimum
from cost_model.plan import REPEAT_BYTES, Access, Buffer, Instruction, KernelPlan, Stage
from cost_model.schema import Integers
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import Shaped, Work
from cost_model.workloads.views import Axes, dense_strides, read_axis, strides_in

_WIDE = {"float16": "float32", "bfloat16": "float32", "float32": "float32", "int32": "int32"}
_WIDE_BYTES = 4
_LANES = REPEAT_BYTES // _WIDE_BYTES
_STRIP_ELEMENTS = 4096
"""Half-precision input is widened this much at a time, so that it needs no second tile."""
_PARTIALS_BYTES = 16384
"""A team's partial sums are fetched about this much at a time, however many cores it has."""


class Sum(Shaped):
    op: Literal["sum"]
    axes: Integers

    family = "sum"

    @model_validator(mode="after")
    def _check_sum(self) -> Self:
        if len(self._axes()) != len(self.axes):
            raise ValueError(f"axes {list(self.axes)} name an axis twice")
        if self.dtype not in _WIDE:
            raise ValueError(f"sum takes {', '.join(_WIDE)}, not {self.dtype}; cast it first")
        self.check_dense_rows()
        return self

    def _axes(self) -> set[int]:
        return {read_axis(axis, len(self.shape)) for axis in self.axes}

    def operand_strides(self) -> list[Axes]:
        axes = self._axes()
        target = dense_strides([1 if a in axes else size for a, size in enumerate(self.shape)])
        return [self.input_strides(), tuple(0 if a in axes else s for a, s in enumerate(target))]

    def reduced_axes(self, view: Axes) -> Axes:
        _, target = strides_in(view, self.shape, self.operand_strides())
        return tuple(axis for axis, stride in enumerate(target) if stride == 0)

    def tiling_keys(self) -> set[str]:
        return super().tiling_keys() | {"reduce_splits"}

    def choices(self, chip: Chip) -> dict[str, tuple[Any, ...]]:
        return {"split": (False, True)}

    def work(self, operand_bytes: float) -> Work:
        return Work(self.elements(), "elements")

    def lower(self, chip: Chip, candidates: Candidates) -> KernelPlan:
        nest = self.nest(candidates)
        reduced = nest.reduced
        dtype, wide = self.dtype, _WIDE[self.dtype]
        source, target = strides_in(nest.view, self.shape, self.operand_strides())
        align = layout.block_elements(dtype)
        local = layout.padded(nest.tile, align, first_stride=1 if source[-1] == 1 else align)
        totals = _totals_layout(nest, align)
        total = "out" if dtype == wide else "total"
        buffers = self._buffers(nest, local, totals, candidates.buffers)
        over_totals = layout.flat_calls(totals.elements, _WIDE_BYTES)
        load_dims = layout.dims_of(nest, source, local.strides)
        load = Access("x", dtype, "gm", "ub", "x", load_dims, self.offset_bytes)
        stages = [
            Stage("reduction", (), (Instruction("fill", wide, total, (), *over_totals, 0),)),
            Stage("tile", (load,), self._accumulate(nest, local, total)),
        ]

        store_dims = layout.dims_of(nest, target, totals.strides)
        stored = tuple(
            d._replace(size=1, tile=1, count=1) if d.axis in reduced else d for d in store_dims
        )
        finish = Stage("leader", stores=(Access("out", dtype, "ub", "gm", "out", stored),))
        splits = nest.reduce_splits
        if not always(splits == 1):
            held = minimum(splits, maximum(_PARTIALS_BYTES // (totals.elements * _WIDE_BYTES), 1))
            buffers.append(_totals_buffer("partials", "temporary", wide, totals, held))
            share = layout.exchange(total, wide, totals.elements, nest.units * splits, store=True)
            stages.append(Stage("reduction", stores=(share,), barrier=True))
            finish = _combining(finish, nest, total, wide, totals.elements, held)
        if dtype != wide:
            narrow = Instruction("cast", wide, "out", (total,), *over_totals)
            finish = finish._replace(instructions=(*finish.instructions, narrow))
        return KernelPlan(nest, tuple(buffers), (*stages, finish))

    def _buffers(
        self, nest: LoopNest, local: layout.Layout, totals: layout.Layout, sets: int
    ) -> list[Buffer]:
        """Those that a core needs whether or not it shares its reduction."""
        dtype, wide = self.dtype, _WIDE[self.dtype]
        size = local.elements * size_of(dtype)
        buffers = [
            Buffer("x", "input", dtype, size, sets, strides=local.strides),
            _totals_buffer("out", "output", dtype, totals),
        ]
        if dtype != wide:
            strip = minimum(local.elements, _STRIP_ELEMENTS) * _WIDE_BYTES
            buffers.append(_totals_buffer("total", "temporary", wide, totals))
            buffers.append(Buffer("strip", "temporary", wide, strip, form="strip"))
        if len(nest.view) - 1 in nest.reduced:
            rows = layout.whole_blocks(layout.rows_of(nest.tile[-2:]), wide)
            buffers.append(Buffer("row_sums", "temporary", wide, rows, form="column"))
        return buffers

    def _accumulate(
        self, nest: LoopNest, local: layout.Layout, total: str
    ) -> tuple[Instruction, ...]:
        """Add a tile to the totals, one matrix of its last two axes at a time."""
        wide, matrices = _WIDE[self.dtype], math.prod(nest.tile[:-2])
        rows, columns = layout.rows_of(nest.tile[-2:]), nest.tile[-1]
        instructions = []
        source, pieces = "x", matrices
        if wide != self.dtype:
            source = "strip"
            pieces = maximum(matrices, ceil_div(local.elements, _STRIP_ELEMENTS))
            repeats = ceil_div(local.elements, _LANES)
            instructions.append(Instruction("cast", wide, source, ("x",), pieces, repeats))

        def step(name: str, dst: str, sources: tuple[str, ...], calls: layout.Calls) -> None:
            count = maximum(calls.calls * matrices, pieces * (calls.calls > 0))
            instructions.append(
                Instruction(name, wide, dst, sources, count, calls.repeats * matrices)
            )

        if len(nest.view) - 1 not in nest.reduced:
            step("add_rows", total, (total, source), layout.row_calls(rows, columns, _WIDE_BYTES))
            return tuple(instructions)
        beyond_lanes = maximum(columns - _LANES, 0)
        step("fold_sum", source, (source,), layout.row_calls(rows, beyond_lanes, _WIDE_BYTES))
        step("reduce_sum", "row_sums", (source,), layout.flat_calls(rows * _LANES, _WIDE_BYTES))
        step("add", total, (total, "row_sums"), layout.flat_calls(rows, _WIDE_BYTES))
        return tuple(instructions)


def _totals_layout(nest: LoopNest, align: int) -> layout.Layout:
    """One total for each place on the kept axes of a tile. A reduced axis has a stride of 0."""
    kept = layout.padded([nest.tile[axis] for axis in nest.kept] or [1], align)
    strides = dict(zip(nest.kept, kept.strides, strict=False))
    return kept._replace(strides=tuple(strides.get(axis, 0) for axis in range(len(nest.view))))


def _totals_buffer(
    name: str, role: Any, dtype: str, totals: layout.Layout, count: Num = 1
) -> Buffer:
    size = totals.elements * size_of(dtype) * count
    return Buffer(name, role, dtype, size, form="raw", strides=totals.strides)


def _combining(
    finish: Stage, nest: LoopNest, total: str, dtype: str, elements: Num, held: Num
) -> Stage:
    """The leader first adds up its team's partial sums, `held` of them at a time."""
    splits = nest.reduce_splits
    rounds = ceil_div(splits, held)
    fetch = layout.exchange("partials", dtype, elements * splits, nest.units, store=False)
    piece = fetch.dims[0]._replace(tile=elements * held, count=rounds)
    calls = layout.row_calls(held, elements, _WIDE_BYTES).calls * rounds
    repeats = layout.row_calls(splits, elements, _WIDE_BYTES).repeats
    return finish._replace(
        loads=(fetch._replace(dims=(piece,)),),
        instructions=(Instruction("combine_sum", dtype, total, ("partials",), calls, repeats),),
        load_rounds=rounds,
    )
