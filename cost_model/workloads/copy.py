"""`copy` and `slice`: move a window to a dense tensor through one local buffer."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import model_validator

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of
from cost_model.limits import MAX_RANK
from cost_model.program import (
    Buffer,
    Dim,
    LoopNest,
    Place,
    Program,
    Transfer,
    for_each_tile,
)
from cost_model.schema import Counts, Integers, omitted
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import RowLengths, Shaped
from cost_model.workloads.offsets import axes_of, offset_table, reach_checks
from cost_model.workloads.reference import Reference
from cost_model.workloads.vector import Vectors
from cost_model.workloads.views import Axes, check_rank, dense_strides, merge, strides_in


def through_one_buffer(
    nest: LoopNest, sets: int, local: layout.Layout, load: Transfer, store_dims: tuple[Dim, ...]
) -> Program:
    """A program whose buffer `x` is filled by `load`, and stored."""
    store = Transfer("out", load.dtype, "ub", "gm", "x", store_dims)
    buffer = layout.tile_buffer("x", "input", load.dtype, local, sets)
    return Program.over(nest, (buffer,), (for_each_tile(load, store),))


class _Window(Shaped):
    """Reads the window that `operand_strides` and `first_byte` describe."""

    family = "copy"
    ops_of_own_kind = ("slice",)

    def first_byte(self) -> int:
        return self.offset_bytes

    def views(self) -> list[Axes]:
        """With a last axis of 1, elements are copied one by one, and Gather needs no table."""
        view, (source, _) = merge(self.default_view(), self.operand_strides())
        has_choice = self._suits_gather(source[-1]) and len(view) < MAX_RANK
        return [view, (*view, 1)] if has_choice else [view]

    def row_lengths(self) -> RowLengths:
        view = self.views()[0]
        return RowLengths(stored=((view[-1], self.dtype),) * (len(view) > 1))

    def _suits_gather(self, stride: int) -> bool:
        return size_of(self.dtype) in (2, 4) and 1 < stride <= block_elements(self.dtype)

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        nest = self.nest(candidates)
        source, target = strides_in(nest.view, self.default_view(), self.operand_strides())
        if self._suits_gather(source[-1]) and chip.has("data_copy_pad"):
            return self._gathered(chip, nest, source, target, candidates.buffers)
        local = layout.packed(nest, block_elements(self.dtype), [source, target])
        load = self._load(layout.dims_of(nest, source, local.strides))
        stored = layout.dims_of(nest, target, local.strides)
        return through_one_buffer(nest, candidates.buffers, local, load, stored)

    def _load(self, dims: tuple[Dim, ...]) -> Transfer:
        return Transfer("x", self.dtype, "gm", "ub", "x", dims, self.first_byte())

    def _gathered(
        self, chip: Chip, nest: LoopNest, source: Axes, target: Axes, sets: int
    ) -> Program:
        """For a short last stride: load the whole span, and pick from it with Gather."""
        dtype, step, align = self.dtype, source[-1], block_elements(self.dtype)
        span = (nest.tile[-1] - 1) * step + 1
        wide = layout.padded((*nest.tile[:-1], span), align)
        packed = layout.padded(nest.tile, align)
        *outer, last = layout.dims_of(nest, source, wide.strides)
        size = (last.size - last.tile_count) * step + last.tile_count
        last = last._replace(size=size, tile=span, gm_stride=1, step=step, grain=last.tile * step)
        x = layout.tile_buffer("x", "input", dtype, wide, sets, "raw")
        out = layout.tile_buffer("out", "output", dtype, packed, sets)
        offsets = Buffer("offsets", "temporary", "uint32", packed.elements * 4, form="raw")
        vectors, count = Vectors(chip), nest.window().span(packed.strides)
        pick = vectors.gather(Place.of(out), Place.of(x), offsets, count)
        stored = layout.dims_of(nest, target, packed.strides)
        store = Transfer("out", dtype, "ub", "gm", "out", stored)
        body = (
            offset_table(vectors, offsets, x, axes_of(out, x, range(len(nest.view)), step)),
            for_each_tile(self._load((*outer, last)), pick, store),
        )
        return Program.over(nest, (x, out, offsets), body, checks=reach_checks(chip, pick))


class Copy(_Window):
    op: Literal["copy"]

    def reference(self) -> Reference:
        return Reference.moving(self.tensors(), "x_in")


class Slice(_Window):
    """`x[start:stop:step]` on every axis, as in numpy, with positive steps."""

    op: Literal["slice"]
    start: Integers | None = omitted(
        "The first index on each axis. Default: 0. A negative index counts from the end."
    )
    stop: Integers | None = omitted(
        "The end on each axis, which is not included. Default: the end of the axis."
    )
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

    def reference(self) -> Reference:
        blank = ("",) * len(self.shape)
        parts = zip(self.start or blank, self.stop or blank, self.step or blank, strict=True)
        slices = ", ".join(":".join(map(str, part)) for part in parts)
        return Reference.moving(self.tensors(), f"x_in[{slices}]")

    def default_view(self) -> Axes:
        return tuple(map(len, self._kept()))

    def operand_strides(self) -> list[Axes]:
        steps = zip(self._kept(), self.input_strides(), strict=True)
        return [tuple(kept.step * s for kept, s in steps), dense_strides(self.default_view())]

    def first_byte(self) -> int:
        steps = zip(self._kept(), self.input_strides(), strict=True)
        return self.offset_bytes + sum(kept.start * s for kept, s in steps) * size_of(self.dtype)
