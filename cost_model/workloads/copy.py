"""`copy` and `slice`: through one local buffer, from a window to a dense tensor."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import model_validator

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, size_of
from cost_model.loops import LoopNest
from cost_model.plan import Access, Buffer, Dim, Instruction, KernelPlan, Stage
from cost_model.schema import Counts, Integers, omitted
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import Shaped
from cost_model.workloads.views import Axes, check_rank, dense_strides, strides_in


def through_one_buffer(
    nest: LoopNest,
    dtype: str,
    sets: int,
    local: layout.Layout,
    load: Access,
    store_dims: tuple[Dim, ...],
    instructions: tuple[Instruction, ...] = (),
) -> KernelPlan:
    """A plan whose buffer `x` is filled by `load`, after `instructions` if any, and stored."""
    size = layout.whole_blocks(local.elements, dtype)
    buffer = Buffer("x", "input", dtype, size, sets, strides=local.strides)
    store = Access("out", dtype, "ub", "gm", "x", store_dims)
    return KernelPlan(nest, (buffer,), (Stage("tile", (load,), instructions, (store,)),))


class _Window(Shaped):
    """Reads the window that `operand_strides` and `first_byte` describe."""

    family = "copy"

    def first_byte(self) -> int:
        return self.offset_bytes

    def lower(self, chip: Chip, candidates: Candidates) -> KernelPlan:
        nest = self.nest(candidates)
        source, target = strides_in(nest.view, self.default_view(), self.operand_strides())
        size = size_of(self.dtype)
        if size in (2, 4) and 1 < source[-1] <= BLOCK_BYTES // size and chip.has("data_copy_pad"):
            return self._gathered(nest, source, target, candidates.buffers)
        local = layout.packed(nest, layout.block_elements(self.dtype), [source, target])
        load = self._load(layout.dims_of(nest, source, local.strides))
        stored = layout.dims_of(nest, target, local.strides)
        return through_one_buffer(nest, self.dtype, candidates.buffers, local, load, stored)

    def _load(self, dims: tuple[Dim, ...]) -> Access:
        return Access("x", self.dtype, "gm", "ub", "x", dims, self.first_byte())

    def _gathered(self, nest: LoopNest, source: Axes, target: Axes, sets: int) -> KernelPlan:
        """For a short last stride: load the whole span, and pick from it with Gather."""
        dtype, step, align = self.dtype, source[-1], layout.block_elements(self.dtype)
        span = (nest.tile[-1] - 1) * step + 1
        wide = layout.padded((*nest.tile[:-1], span), align)
        dense = layout.padded(nest.tile, align)
        *outer, last = layout.dims_of(nest, source, wide.strides)
        size = (last.size - last.count) * step + last.count
        last = last._replace(size=size, tile=span, gm_stride=1, step=step, grain=last.tile * step)
        wide_bytes, dense_bytes = (each.elements * size_of(dtype) for each in (wide, dense))
        buffers = (
            Buffer("x", "input", dtype, wide_bytes, sets, "raw", strides=wide.strides),
            Buffer("out", "output", dtype, dense_bytes, sets, strides=dense.strides),
            Buffer("offsets", "temporary", "uint32", dense.elements * 4, form="raw"),
        )
        table = layout.flat_calls(dense.elements, 4)
        picks = layout.flat_calls(dense.elements, size_of(dtype))
        store = Access("out", dtype, "ub", "gm", "out", layout.dims_of(nest, target, dense.strides))
        stages = (
            Stage("core", (), (Instruction("offset_table", "int32", "offsets", (), *table, step),)),
            Stage(
                "tile",
                (self._load((*outer, last)),),
                (Instruction("gather", dtype, "out", ("x", "offsets"), *picks),),
                (store,),
            ),
        )
        return KernelPlan(nest, buffers, stages)


class Copy(_Window):
    op: Literal["copy"]


class Slice(_Window):
    """`x[start:stop:step]` on every axis, as in numpy, with positive steps."""

    op: Literal["slice"]
    start: Integers | None = omitted("Default: 0. Negative counts from the end.")
    stop: Integers | None = omitted("Exclusive. Default: the end.")
    step: Counts | None = omitted("Default: 1.")

    @model_validator(mode="after")
    def _check_slices(self) -> Self:
        for name in ("start", "stop", "step"):
            check_rank(name, getattr(self, name), len(self.shape))
        for axis, kept in enumerate(self._kept()):
            if not kept:
                raise ValueError(
                    f"axis {axis} is empty: it starts at {kept.start}, and stop is {kept.stop}"
                )
        return self

    def _kept(self) -> list[range]:
        unset = (None,) * len(self.shape)
        bounds = zip(self.start or unset, self.stop or unset, self.step or unset, strict=True)
        return [range(size)[slice(*each)] for size, each in zip(self.shape, bounds, strict=True)]

    def default_view(self) -> Axes:
        return tuple(map(len, self._kept()))

    def operand_strides(self) -> list[Axes]:
        steps = zip(self._kept(), self.input_strides(), strict=True)
        return [tuple(kept.step * s for kept, s in steps), dense_strides(self.default_view())]

    def first_byte(self) -> int:
        steps = zip(self._kept(), self.input_strides(), strict=True)
        return self.offset_bytes + sum(kept.start * s for kept, s in steps) * size_of(self.dtype)
