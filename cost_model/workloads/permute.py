"""`permute`: reorder axes. Copies alone do it unless the last axis moves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import model_validator

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of, unsigned
from cost_model.isa import FRACTAL_ROWS, MAX_NDDMA_RANK, fractal_granule, instruction
from cost_model.numeric import Int, round_up
from cost_model.program import (
    Block,
    Body,
    Buffer,
    Check,
    Compute,
    CurrentTile,
    Dim,
    LoopNest,
    Operand,
    Place,
    Program,
    Size,
    Transfer,
    When,
    divide_up,
    dot,
    for_each_tile,
    in_pieces,
    nested,
)
from cost_model.schema import Integers
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import RowLengths, Shaped, remembered
from cost_model.workloads.copy import through_one_buffer
from cost_model.workloads.offsets import axes_of, offset_table
from cost_model.workloads.reference import Reference
from cost_model.workloads.space import AxisRange, Structure
from cost_model.workloads.tensors import Tensor, dense
from cost_model.workloads.vector import Vectors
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

    @remembered
    def _orders(self, view: Axes) -> tuple[Axes, Axes, list[int], list[int]]:
        """Both operands' strides, and the view's axes from outermost to innermost in each."""
        source, target = strides_in(view, self.shape, self.operand_strides())

        def order(strides: Axes) -> list[int]:
            return sorted(range(len(view)), key=lambda axis: (view[axis] > 1, -strides[axis]))

        return source, target, order(source), order(target)

    def _needs_transpose(self, view: Axes) -> bool:
        """Whether the input and the output are contiguous along different axes."""
        source, _, read, written = self._orders(view)
        return read[-1] != written[-1] and source[read[-1]] == 1

    def tiling_keys(self) -> set[str]:
        return super().tiling_keys() | {"transpose"}

    def row_lengths(self) -> RowLengths:
        view = self.views()[0]
        *_, read, written = self._orders(view)
        loaded, stored = (
            ((view[each[-1]], self.dtype),) * (len(view) > 1) for each in (read, written)
        )
        return RowLengths(loaded, stored)

    def choices(self, chip: Chip) -> dict[str, tuple[Any, ...]]:
        both = chip.has("nddma") and self._needs_transpose(self.views()[0])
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
        return fractal_granule(self.dtype)

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        nest = self.nest(candidates)
        source, target, read, written = self._orders(nest.view)
        align = block_elements(self.dtype)
        if not self._needs_transpose(nest.view):
            spacing = 1 if source[read[-1]] == target[read[-1]] == 1 else align
            local = _in_order(nest.tile, read, align, spacing)
            load = self._load(_dims(nest, source, local, read))
        elif candidates.transpose == "nddma":
            local = _dense_in_order(nest, written, align)
            load = replace(self._load(_dims(nest, source, local, written)), engine="nddma")
        else:
            return self._transposed(chip, nest, candidates.buffers)
        stored = _dims(nest, target, local, written)
        program = through_one_buffer(nest, candidates.buffers, local, load, stored)
        return program._replace(checks=_nddma_checks(chip, nest) if load.engine == "nddma" else ())

    def tensors(self) -> list[Tensor]:
        shape = tuple(self.shape[axis] for axis in self._perm())
        return [self.input(), dense("out", self.dtype, "output", shape)]

    def reference(self) -> Reference:
        return Reference.moving(self.tensors(), f"x_in.transpose{self.perm}")

    def _load(self, dims: tuple[Dim, ...]) -> Transfer:
        return Transfer("x", self.dtype, "gm", "ub", "x", dims, self.offset_bytes)

    def _transposed(self, chip: Chip, nest: LoopNest, sets: int) -> Program:
        """Transpose square blocks in UB.

        No instruction does this for 8 B elements, so they are gathered.
        """
        source, target, read, written = self._orders(nest.view)
        dtype, size, align = self.dtype, size_of(self.dtype), block_elements(self.dtype)
        side = align if size == 8 else self._block_side()
        turned = (read[-1], written[-1])
        room = [round_up(t, side) if axis in turned else t for axis, t in enumerate(nest.tile)]
        before, after = _in_order(room, read, align), _in_order(room, written, align)
        x = layout.tile_buffer("x", "input", dtype, before, sets, "raw")
        out = layout.tile_buffer("out", "output", dtype, after, sets, "raw")
        load = self._load(_dims(nest, source, before, read))
        store = Transfer("out", dtype, "ub", "gm", "out", _dims(nest, target, after, written))
        if size != 8:
            turn = _transposed_bands(chip, out, x, nest.window(), *turned)
            return Program.over(nest, (x, out), (for_each_tile(load, turn, store),))
        offsets = Buffer("offsets", "temporary", "uint32", x.size_bytes, form="raw")
        vectors, count = Vectors(chip), nest.window().span(after.strides)
        pick = vectors.gather(Place.of(out), Place.of(x), offsets, count)
        body = (
            offset_table(vectors, offsets, x, axes_of(out, x, written)),
            for_each_tile(load, pick, store),
        )
        return Program.over(nest, (x, out, offsets), body)


def _transposed_bands(
    chip: Chip, out: Buffer, x: Buffer, window: CurrentTile, columns: int, rows: int
) -> Block:
    """Each call transposes a band of 16 rows of `x`, one block of columns in each repeat.

    The vendor's CPU debugger requires every tensor of a call to hold one more repeat than
    the call makes. So a band's last block has a separate call, which needs no spare UB.
    """
    dtype = unsigned(x.dtype) if x.dtype == "bfloat16" else x.dtype
    api, per_block = instruction(chip, "TransDataTo5HD"), block_elements(dtype)
    side = max(per_block, FRACTAL_ROWS)
    before, after, extents = x.strides, out.strides, window.extents
    others = [axis for axis in range(len(extents)) if axis not in (rows, columns)]
    last = divide_up(extents[columns], per_block) - 1

    def band(indices: list[Size], row: Size, first: Size, repeats: Size) -> Body:
        """With 1-byte elements, a call reads half of each block and writes half of each block."""
        column = first * per_block
        src = dot([*indices, row, column], [*(before[a] for a in others), before[rows], 1])
        calls = []
        for half in range(side // FRACTAL_ROWS):
            place = [*indices, column + half * FRACTAL_ROWS, row // side * side]
            dst = dot(place, [*(after[a] for a in others), after[columns], 1])
            operands = (
                Operand(Place(out, dtype, dst), 1, after[columns]),
                Operand(Place(x, dtype, src), 1, 1),
            )
            arguments = (after[columns], before[rows], row % side // FRACTAL_ROWS, half)
            calls.append(Compute(api, operands, repeats=repeats, arguments=arguments))
        return tuple(calls)

    def matrix(indices: list[Size]) -> Body:
        def both(row: Size, _: Size) -> Body:
            return (When(last, band(indices, row, 0, last)), *band(indices, row, last, 1))

        return in_pieces("r", extents[rows], FRACTAL_ROWS, both)

    return Block(nested([extents[axis] for axis in others], matrix), independent=True)


def _in_order(tile: Sequence[Int], order: list[int], align: int, spacing: int = 1) -> layout.Layout:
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
    spanned: Int = sum((tile > 1) * 1 for tile in nest.tile)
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
            lambda: f"the tile spans {spanned} axes, but NDDMA supports at most {MAX_NDDMA_RANK}",
        ),
    )
