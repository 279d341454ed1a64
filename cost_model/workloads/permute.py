"""`permute`: reorder axes. Copies alone do it unless the last axis moves."""

from __future__ import annotations

from typing import Any, Literal, Self

from pydantic import model_validator

from cost_model.chips import Chip
from cost_model.copies.descriptors.transfers import MAX_NDDMA_RANK
from cost_model.dtypes import BLOCK_BYTES, size_of
from cost_model.loops import LoopNest
from cost_model.numeric import Num, ceil_div, round_up
from cost_model.plan import MAX_REPEATS, Access, Buffer, Check, Dim, Instruction, KernelPlan, Stage
from cost_model.schema import Integers
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import Shaped
from cost_model.workloads.copy import through_one_buffer
from cost_model.workloads.space import AxisRange, Structure
from cost_model.workloads.views import Axes, dense_strides, read_axis, strides_in


class Permute(Shaped):
    op: Literal["permute"]
    perm: Integers

    family = "permute"

    @model_validator(mode="after")
    def _check_perm(self) -> Self:
        if sorted(self._perm()) != list(range(len(self.shape))):
            raise ValueError(
                f"perm {list(self.perm)} must name each of {len(self.shape)} axes once"
            )
        return self

    def _perm(self) -> list[int]:
        return [read_axis(axis, len(self.shape)) for axis in self.perm]

    def operand_strides(self) -> list[Axes]:
        perm = self._perm()
        target = dense_strides([self.shape[axis] for axis in perm])
        return [self.input_strides(), tuple(target[perm.index(a)] for a in range(len(perm)))]

    def _orders(self, view: Axes) -> tuple[Axes, Axes, list[int], list[int]]:
        """Both operands' strides, and the view's axes from outermost to innermost in each."""
        source, target = strides_in(view, self.shape, self.operand_strides())

        def order(strides: Axes) -> list[int]:
            return sorted(range(len(view)), key=lambda axis: (view[axis] > 1, -strides[axis]))

        return source, target, order(source), order(target)

    def _turns(self, view: Axes) -> bool:
        """Whether the axis that is contiguous in the input is another in the output."""
        source, _, read, written = self._orders(view)
        return read[-1] != written[-1] and source[read[-1]] == 1

    def tiling_keys(self) -> set[str]:
        return super().tiling_keys() | {"transpose"}

    def choices(self, chip: Chip) -> dict[str, tuple[Any, ...]]:
        both = chip.has("nddma") and self._turns(self.views()[0])
        return {"transpose": ("vector", "nddma") if both else ("vector",)}

    def ranges(self, chip: Chip, structure: Structure) -> list[AxisRange]:
        view = structure["view"]
        *_, read, written = self._orders(view)
        line = chip.arch.line_bytes // size_of(self.dtype)
        ranges = [AxisRange(size) for size in view]
        for axis in (read[-1], written[-1]):
            ranges[axis] = AxisRange(view[axis], self._block_side(), line)
        return ranges

    def _block_side(self) -> int:
        return max(layout.FRACTAL_ROWS, layout.block_elements(self.dtype))

    def lower(self, chip: Chip, candidates: Candidates) -> KernelPlan:
        nest = self.nest(candidates)
        source, target, read, written = self._orders(nest.view)
        align = layout.block_elements(self.dtype)
        if not self._turns(nest.view):
            spacing = 1 if source[read[-1]] == target[read[-1]] == 1 else align
            local = _in_order(nest.tile, read, align, spacing)
            load = self._load(_dims(nest, source, local, read))
        elif candidates.transpose == "nddma":
            local = _dense_in_order(nest, written, align)
            load = self._load(_dims(nest, source, local, written))._replace(engine="nddma")
        else:
            return self._transposed(nest, candidates.buffers)
        stored = _dims(nest, target, local, written)
        plan = through_one_buffer(nest, self.dtype, candidates.buffers, local, load, stored)
        if load.engine != "nddma":
            return plan
        return KernelPlan(nest, plan.buffers, plan.stages, checks=_nddma_checks(chip, nest))

    def _load(self, dims: tuple[Dim, ...]) -> Access:
        return Access("x", self.dtype, "gm", "ub", "x", dims, self.offset_bytes)

    def _transposed(self, nest: LoopNest, sets: int) -> KernelPlan:
        """Turn square blocks in UB. No instruction does for 8 B elements: they are gathered."""
        source, target, read, written = self._orders(nest.view)
        dtype, size, align = self.dtype, size_of(self.dtype), layout.block_elements(self.dtype)
        side = align if size == 8 else self._block_side()
        turned = (read[-1], written[-1])
        room = [round_up(t, side) if axis in turned else t for axis, t in enumerate(nest.tile)]
        before, after = _in_order(room, read, align), _in_order(room, written, align)
        total = before.elements * size
        buffers = [
            Buffer("x", "input", dtype, total, sets, "raw", strides=before.strides),
            Buffer("out", "output", dtype, total, sets, "raw", strides=after.strides),
        ]
        stages = []
        if size == 8:
            words = layout.flat_calls(total // 4, 4)
            buffers.append(Buffer("offsets", "temporary", "uint32", total, form="raw"))
            table = Instruction("offset_table", "int32", "offsets", (), *words)
            stages.append(Stage("core", (), (table,)))
            turn = Instruction("gather", "uint32", "out", ("x", "offsets"), *words)
        else:
            repeats = total // (layout.FRACTAL_ROWS * BLOCK_BYTES) * (2 if size == 1 else 1)
            per_band = room[read[-1]] // align
            # A band's last block has its own call, to pass the CPU debugger's bounds check.
            calls = repeats // per_band * (ceil_div(per_band - 1, MAX_REPEATS) + 1)
            turn = Instruction("transpose", dtype, "out", ("x",), calls, repeats)
        store = Access("out", dtype, "ub", "gm", "out", _dims(nest, target, after, written))
        load = self._load(_dims(nest, source, before, read))
        return KernelPlan(
            nest, tuple(buffers), (*stages, Stage("tile", (load,), (turn,), (store,)))
        )


def _in_order(tile: Any, order: list[int], align: int, spacing: int = 1) -> layout.Layout:
    """Rows padded to blocks, with the axes in `order`; the strides are by view axis."""
    local = layout.padded([tile[axis] for axis in order], align, first_stride=spacing)
    return _by_view_axis(local, order)


def _dense_in_order(nest: LoopNest, order: list[int], align: int) -> layout.Layout:
    view = tuple(nest.view[axis] for axis in order)
    ordered = LoopNest(view, tuple(nest.tile[axis] for axis in order), nest.cores)
    return _by_view_axis(layout.packed(ordered, align, [dense_strides(view)]), order)


def _by_view_axis(local: layout.Layout, order: list[int]) -> layout.Layout:
    return local._replace(strides=tuple(local.strides[order.index(a)] for a in range(len(order))))


def _dims(nest: LoopNest, strides: Axes, local: layout.Layout, order: list[int]) -> tuple[Dim, ...]:
    dims = layout.dims_of(nest, strides, local.strides)
    return tuple(dims[axis] for axis in order)


def _nddma_checks(chip: Chip, nest: LoopNest) -> tuple[Check, ...]:
    spanned: Num = sum((tile > 1) * 1 for tile in nest.tile)
    return (
        Check(
            chip.has("nddma"),
            "api-unsupported",
            "transpose",
            lambda: f"{chip.title} has no NDDMA; set transpose to vector",
        ),
        Check(
            spanned <= MAX_NDDMA_RANK,
            "field-overflow",
            "tile",
            lambda: f"the tile spans {spanned} axes, but NDDMA takes {MAX_NDDMA_RANK}",
        ),
    )
