"""`load`: read a tensor into UB or L1, with copies that queue without waiting."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of
from cost_model.errors import InputError
from cost_model.isa import FRACTAL_ROWS
from cost_model.limits import MAX_PASSES
from cost_model.numeric import round_up
from cost_model.program import (
    LoopNest,
    Program,
    Transfer,
    for_each_tile,
)
from cost_model.schema import AnyCase, Whole
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import Shaped, Work
from cost_model.workloads.reference import Reference
from cost_model.workloads.space import AxisRange, Structure, slice_choices
from cost_model.workloads.tensors import Tensor
from cost_model.workloads.views import Axes, merge, strides_in


class Load(Shaped):
    op: Literal["load"]
    into: Annotated[Literal["ub", "l1"], AnyCase] = Field(
        "ub",
        description="The destination. A load into `l1` runs on cube cores, and converts to NZ.",
    )
    passes: Annotated[int, Field(ge=1, le=MAX_PASSES), Whole] = 1
    shared: bool = Field(False, description="Every core reads the whole tensor.")

    family = "load"

    def on_cube(self) -> bool:
        return self.into == "l1"

    def views(self) -> list[Axes]:
        if not self.on_cube() or len(self.shape) == 1:
            return super().views()
        return [(*merge(self.shape[:-1], [self.input_strides()[:-1]])[0], self.shape[-1])]

    def choices(self, chip: Chip) -> dict[str, tuple[Any, ...]]:
        choices: dict[str, tuple[Any, ...]] = {"buffers": (1,)}
        if self.passes > 1 or self.shared:
            choices["l2_slices"] = slice_choices(chip, self.elements() * size_of(self.dtype))
            choices["l2_bypass"] = (False,)
        if self.shared:
            choices |= {"core_order": ("same", "staggered"), "all_cores": (True,)}
        return choices

    def ranges(self, chip: Chip, structure: Structure) -> list[AxisRange]:
        ranges = super().ranges(chip, structure)
        if self.on_cube() and len(ranges) > 1:
            rows = AxisRange(ranges[-2].high, FRACTAL_ROWS, FRACTAL_ROWS)
            return [*[AxisRange(1)] * (len(ranges) - 2), rows, ranges[-1]]
        return ranges

    def work(self, operand_bytes: float) -> Work:
        return super().work(operand_bytes * self.passes)

    def nest(self, candidates: Candidates) -> LoopNest:
        return layout.nest_of(
            candidates,
            passes=self.passes,
            shared=self.shared,
            staggered=self.shared and candidates.core_order == "staggered",
            slice_axis=len(candidates.view) - 1,
        )

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        nest = self.nest(candidates)
        (strides,) = strides_in(nest.view, self.shape, [self.input_strides()])
        if self.on_cube():
            local = self._nz_layout(chip, nest, strides)
        else:
            local = layout.packed(nest, block_elements(self.dtype), [strides])
        dims = layout.dims_of(nest, strides, local.strides)
        load = Transfer("x", self.dtype, "gm", self.into, "x", dims, self.offset_bytes)
        load.engine = "nd2nz" if self.on_cube() else "dma"
        buffer = layout.tile_buffer("x", "input", self.dtype, local, candidates.buffers)
        return Program.over(nest, (buffer._replace(memory=self.into),), (for_each_tile(load),))

    def tensors(self) -> list[Tensor]:
        return [self.input()]

    def reference(self) -> Reference:
        return Reference.moving(self.tensors(), "")

    def _nz_layout(self, chip: Chip, nest: LoopNest, strides: Axes) -> layout.Layout:
        """The layout of a tile in whole fractals. The strides only keep its rows separate."""
        if not chip.has("nd2nz") or size_of(self.dtype) > 4:
            raise InputError(
                "workload.into", f"{chip.title} cannot convert {self.dtype} to NZ; load into ub"
            )
        if strides[-1] != 1:
            raise InputError(
                "workload.strides", f"ND2NZ needs a last stride of 1, not {strides[-1]}"
            )
        *outer, rows, columns = (1, *nest.tile) if len(nest.tile) == 1 else nest.tile
        tile = (*outer, round_up(rows, FRACTAL_ROWS), columns)
        local = layout.padded(tile, block_elements(self.dtype))
        return local._replace(strides=local.strides[-len(nest.tile) :])
