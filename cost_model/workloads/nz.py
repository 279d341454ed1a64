"""`nd2nz` and `nz2nd`: between row-major matrices and the cube's fractal layout, through UB."""

from __future__ import annotations

import math
from typing import Any, Literal, Self

from pydantic import model_validator

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, block_elements, size_of
from cost_model.errors import InputError
from cost_model.isa import FRACTAL_ROWS, instruction
from cost_model.numeric import Int, ceil_div, round_up
from cost_model.program import (
    Block,
    Body,
    Buffer,
    Check,
    Dim,
    LoopNest,
    Place,
    Program,
    Purpose,
    Rows,
    Size,
    Transfer,
    divide_up,
    dot,
    for_each_tile,
    nested,
)
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import Shaped
from cost_model.workloads.reference import Reference
from cost_model.workloads.space import AxisRange, Structure
from cost_model.workloads.tensors import Tensor, dense, nz_shape
from cost_model.workloads.vector import Vectors, at_pitch
from cost_model.workloads.views import Axes, dense_strides, merge, strides_in


class Nz(Shaped):
    """Convert between ND and NZ.

    `shape` is that of the ND tensor, and its last two axes are the matrix.
    """

    op: Literal["nd2nz", "nz2nd"]

    family = "nz"
    ops_of_own_kind = ("nz2nd",)

    @model_validator(mode="after")
    def _check_matrix(self) -> Self:
        if self.op == "nz2nd" and self.strides:
            raise ValueError("strides cannot describe an NZ input; leave them out")
        self.check_dense_rows()
        return self

    def views(self) -> list[Axes]:
        if len(self.shape) <= 2:
            return [self.shape]
        return [(*merge(self.shape[:-2], [self.input_strides()[:-2]])[0], *self.shape[-2:])]

    def tiling_keys(self) -> set[str]:
        return super().tiling_keys() | {"nz_c0_stride"}

    def ranges(self, chip: Chip, structure: Structure) -> list[AxisRange]:
        *outer, columns = super().ranges(chip, structure)
        rows = [each._replace(preferred=FRACTAL_ROWS) for each in outer[-1:]]
        return [*outer[:-1], *rows, columns]

    def notes(self, chip: Chip) -> list[str]:
        rows = self.shape[-2] if len(self.shape) > 1 else 1
        if self.op == "nz2nd" or rows % FRACTAL_ROWS == 0:
            return []
        return [
            f"Each NZ column group has room for {round_up(rows, FRACTAL_ROWS)} rows, but only "
            f"{rows} are written; fill the output with zeros first if you use the other rows."
        ]

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        nest = self.nest(candidates)
        if nest.view[-2:] != self.shape[-2:]:
            raise InputError(
                "tiling.view", f"must end in the two axes of the matrix, {list(self.shape[-2:])}"
            )
        dtype, c0, to_nz = self.dtype, block_elements(self.dtype), self.op == "nd2nz"
        rows = nest.tile[-2] if len(nest.tile) > 1 else 1
        # An odd stride spreads the blocks of one repeat over all bank groups.
        stride = candidates.nz_c0_stride or (rows | 1 if candidates.avoid_bank_conflicts else rows)
        groups = ceil_div(nest.tile[-1], c0)
        nd = layout.padded(nest.tile, c0)
        strides = self.input_strides() if to_nz else dense_strides(self.shape)
        nd_dims = layout.dims_of(nest, strides_in(nest.view, self.shape, [strides])[0], nd.strides)
        nz_dims = self._nz_dims(nest, stride, groups * stride * c0)
        matrices = math.prod(nest.tile[:-2])
        in_nd = (nd_dims, nd.elements * size_of(dtype))
        in_nz = (nz_dims, matrices * groups * stride * BLOCK_BYTES)
        (loaded, load_bytes), (stored, store_bytes) = (in_nd, in_nz) if to_nz else (in_nz, in_nd)
        x = Buffer("x", "input", dtype, load_bytes, candidates.buffers, "raw")
        out = Buffer("out", "output", dtype, store_bytes, candidates.buffers, "raw")
        load = Transfer("x", dtype, "gm", "ub", "x", loaded, self.offset_bytes, fills_blocks=to_nz)
        store = Transfer("out", dtype, "ub", "gm", "out", stored)
        *outer, used_rows, columns = (1, *nest.window().extents)
        *nd_strides, pitch, _ = (0, *nd.strides)
        nz_strides = [0, *(dim.local_stride for dim in nz_dims[:-3])][: len(outer)]

        def regrouped(indices: list[Size]) -> Body:
            """Each block of an ND row belongs to another column group of NZ."""
            plain = at_pitch(Place.of(x if to_nz else out).at(dot(indices, nd_strides)), pitch)
            grouped = Rows(Place.of(out if to_nz else x).at(dot(indices, nz_strides)), 1, stride)
            dst, src = (grouped, plain) if to_nz else (plain, grouped)
            return (Vectors(chip).copy_rows(dst, src, used_rows, divide_up(columns, c0) * c0),)

        tile = for_each_tile(load, Block(nested(outer, regrouped), independent=True), store)
        return Program.over(nest, (x, out), (tile,), checks=_checks(chip, nest, rows, stride, c0))

    def chosen_keys(self, program: Program) -> dict[str, Any]:
        nz = program.transfers[self.op == "nd2nz"]
        return {"nz_c0_stride": nz.dims[-3].local_stride // block_elements(self.dtype)}

    def tensors(self) -> list[Tensor]:
        x, out = super().tensors()
        fractals = nz_shape(self.shape, self.dtype)
        if self.op == "nd2nz":
            return [x, dense("out", self.dtype, "zeroed", fractals)]
        return [dense("x", self.dtype, "input", fractals)._replace(offset=x.offset), out]

    def reference(self) -> Reference:
        from_nz = f"from_nz(x_in, {(1, *self.shape)[-2:]})"
        result = "to_nz(np.atleast_2d(x_in))" if self.op == "nd2nz" else from_nz
        return Reference.moving(self.tensors(), result)

    def _nz_dims(self, nest: LoopNest, stride: Int, matrix_elements: Int) -> tuple[Dim, ...]:
        unplaced = (0,) * len(nest.view)
        *outer, columns = layout.dims_of(nest, unplaced, unplaced)
        rows = outer.pop() if outer else Dim(None, 1, 1, 1, 0, 0)
        matrix = layout.nz_dims(rows, columns, self.dtype, stride)
        gm_stride, local_stride = matrix[0].size * matrix[0].gm_stride, matrix_elements
        for axis in reversed(range(len(outer))):
            outer[axis] = outer[axis]._replace(gm_stride=gm_stride, local_stride=local_stride)
            gm_stride, local_stride = gm_stride * outer[axis].size, local_stride * outer[axis].tile
        return (*outer, *matrix)


def _checks(chip: Chip, nest: LoopNest, rows: Int, stride: Int, c0: int) -> tuple[Check, ...]:
    columns, most = nest.tile[-1], instruction(chip, "Copy").max_block_stride
    return (
        Check(
            stride <= most,
            "field-overflow",
            "nz_c0_stride",
            lambda: f"is {stride}, but Copy takes at most {most}",
            Purpose.GENERATE,
        ),
        Check(
            stride >= rows,
            "copy-out-of-bounds",
            "nz_c0_stride",
            lambda: f"column groups of {rows} rows overlap at a stride of {stride}; use {rows | 1}",
        ),
        Check(
            (columns % c0 == 0) | (columns == nest.view[-1]),
            "copy-size-unaligned",
            "tile",
            lambda: f"{columns} columns split a group of {c0}; use {round_up(columns, c0)}",
        ),
    )
