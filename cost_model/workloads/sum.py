"""`sum` over any axes. Floats of every width are added in float32."""

from __future__ import annotations

from functools import partial
from typing import Any, Literal, Self

from pydantic import model_validator

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of
from cost_model.isa import instruction
from cost_model.numeric import Int, always, ceil_div, maximum, minimum
from cost_model.program import (
    Body,
    Buffer,
    Check,
    Each,
    Loop,
    LoopNest,
    Piece,
    Place,
    Program,
    Purpose,
    Role,
    Rows,
    Size,
    Sync,
    Transfer,
    dot,
    full,
    in_pieces,
    nested,
)
from cost_model.schema import Integers
from cost_model.tiling import Candidates
from cost_model.workloads import layout
from cost_model.workloads.base import Shaped, Work
from cost_model.workloads.reference import Reference
from cost_model.workloads.tensors import Tensor, dense
from cost_model.workloads.vector import Vectors, at_pitch
from cost_model.workloads.views import Axes, Lift, dense_strides, read_axis, strides_in

_WIDE = {"float16": "float32", "bfloat16": "float32", "float32": "float32", "int32": "int32"}
_WIDE_BYTES = 4
_STRIP_ELEMENTS = 4096
"""The elements of half-precision input that are widened at a time, so that no second tile
is needed.
"""
_PARTIALS_BYTES = 16384
"""About this many bytes of a team's partial sums are loaded at a time, for a team of any size."""


class Sum(Shaped):
    op: Literal["sum"]
    axes: Integers

    family = "sum"

    @model_validator(mode="after")
    def _check_sum(self) -> Self:
        if len(self._axes()) != len(self.axes):
            raise ValueError(f"axes {list(self.axes)} name an axis twice")
        if self.dtype not in _WIDE:
            raise ValueError(f"sum supports {', '.join(_WIDE)}, not {self.dtype}; cast it first")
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

    def lower(self, chip: Chip, candidates: Candidates) -> Program:
        strides = strides_in(candidates.view, self.shape, self.operand_strides())
        return self._program(chip, self.nest(candidates), strides, candidates.buffers)

    def lower_for_ranges(self, chip: Chip, nest: LoopNest, lifted: Lift) -> Program:
        strides = strides_in(self.views()[0], self.shape, self.operand_strides())
        return self._program(chip, nest, [tuple(map(lifted, each)) for each in strides], 1)

    def torch_lines(self) -> list[str]:
        return [f"out_out = x_in.sum(dim={self.axes}, keepdim=True)"]

    def _program(self, chip: Chip, nest: LoopNest, strides: list[Axes], sets: int) -> Program:
        reduced, (source, target) = nest.reduced, strides
        dtype, wide = self.dtype, _WIDE[self.dtype]
        align = block_elements(dtype)
        local = layout.padded(nest.tile, align, first_stride=1 if source[-1] == 1 else align)
        totals = _totals_layout(nest, align)
        buffers = {each.name: each for each in self._buffers(nest, local, totals, sets)}
        vectors, out = Vectors(chip), Place.of(buffers["out"])
        total = Place.of(buffers.get("total", out.buffer))
        load_dims = layout.dims_of(nest, source, local.strides)
        load = Transfer("x", dtype, "gm", "ub", "x", load_dims, self.offset_bytes)
        added = _Accumulation(vectors, nest, buffers, total).body()
        unit = [*vectors.fill(total, 0, totals.elements), Each("tile", (load, *added))]
        finish: Body = ()
        workspace: tuple[Buffer, ...] = ()
        if not always((splits := nest.reduce_splits) == 1):
            held = minimum(splits, maximum(_PARTIALS_BYTES // (totals.elements * _WIDE_BYTES), 1))
            partials = _totals_buffer("partials", "temporary", wide, totals, held)
            buffers["partials"] = partials
            workspace = (layout.workspace(wide, totals.elements * splits * nest.units),)
            start = (nest.unit_number * splits + nest.member) * totals.elements
            unit.append(layout.exchange(total.buffer, totals.elements, start, store=True))
            unit.append(Sync(instruction(chip, "SyncAll")))
            finish = _combined(vectors, nest, total, partials, totals.elements, held)
        if dtype != wide:
            finish += (vectors.cast(out, total, totals.elements),)
        stored = tuple(
            dim._replace(size=1, tile=1, tile_count=1, piece=None) if dim.axis in reduced else dim
            for dim in layout.dims_of(nest, target, totals.strides)
        )
        store = Transfer("out", dtype, "ub", "gm", "out", stored)
        body = (Each("unit", (*unit, Each("leader", (*finish, store)))),)
        checks = (_dense_check(source),)
        return Program.over(nest, tuple(buffers.values()), body, tensors=workspace, checks=checks)

    def tensors(self) -> list[Tensor]:
        kept = tuple(1 if axis in self._axes() else size for axis, size in enumerate(self.shape))
        return [self.input(), dense("out", self.dtype, "output", kept)]

    def reference(self) -> Reference:
        line = f"out_out = x_in.sum(axis={self.axes}, keepdims=True)"
        return Reference.computing(self.tensors(), [line])

    def _buffers(
        self, nest: LoopNest, local: layout.Layout, totals: layout.Layout, sets: int
    ) -> list[Buffer]:
        """The buffers that a core needs whether or not it shares its reduction."""
        dtype, wide = self.dtype, _WIDE[self.dtype]
        buffers = [
            layout.tile_buffer("x", "input", dtype, local, sets),
            _totals_buffer("out", "output", dtype, totals),
        ]
        if dtype != wide:
            strip = minimum(full(local.elements), _STRIP_ELEMENTS) * _WIDE_BYTES
            buffers.append(_totals_buffer("total", "temporary", wide, totals))
            buffers.append(Buffer("strip", "temporary", wide, strip, form="strip"))
        if len(nest.view) - 1 in nest.reduced:
            rows = layout.whole_blocks(layout.rows_of(nest.tile[-2:]), wide)
            buffers.append(Buffer("row_sums", "temporary", wide, rows, form="column"))
        return buffers


class _Accumulation:
    """Adds a tile to the totals, one matrix of its last two axes at a time.

    Half-precision input is first cast to float32, as much as the buffer `strip` holds.
    """

    def __init__(
        self, vectors: Vectors, nest: LoopNest, buffers: dict[str, Buffer], total: Place
    ) -> None:
        self.vectors, self.total = vectors, total
        self.x = Place.of(buffers["x"])
        self.strip = Place.of(buffers["strip"]) if "strip" in buffers else None
        self.sums = Place.of(buffers["row_sums"]) if "row_sums" in buffers else None
        self.keeps_rows = len(nest.view) - 2 in nest.kept
        *self.outer, self.rows, self.columns = (1, *nest.window().extents)
        *self.x_strides, self.pitch, _ = (0, *self.x.buffer.strides)
        *self.total_strides, self.total_pitch, _ = (0, *total.buffer.strides)
        self.band_rows, self.band_columns = full(self.rows), full(self.columns)
        if self.strip:
            self.band_columns = self.strip.buffer.size_bytes // _WIDE_BYTES
            self.band_rows = maximum(self.band_columns // maximum(self.pitch, 1), 1)

    def body(self) -> Body:
        def matrix(indices: list[Size]) -> Body:
            x, at = self.x.at(dot(indices, self.x_strides)), dot(indices, self.total_strides)
            some_columns = partial(self._columns, x, at)
            return in_pieces("left", self.columns, self.band_columns, some_columns, "width")

        return nested(self.outer, matrix)

    def _columns(self, x: Place, at: Size, column: Size, columns: Size) -> Body:
        vectors = self.vectors

        def band(row: Size, rows: Size) -> Body:
            source = x.at(row * self.pitch + column)
            wide, count = (
                at_pitch(self.strip or source, self.pitch),
                (rows - 1) * self.pitch + columns,
            )
            cast = (vectors.cast(self.strip, source, count),) if self.strip else ()
            if self.sums:
                folded = vectors.fold("sum", wide, wide, rows, columns)
                return (
                    *cast,
                    *folded,
                    *vectors.reduce_rows("sum", self.sums.at(row), wide, rows, columns),
                )
            totals = at_pitch(self.total.at(at + row * self.total_pitch + column), self.total_pitch)
            return *cast, vectors.sweep("Add", (totals, wide, totals), rows, columns)

        bands = in_pieces("top", self.rows, self.band_rows, band, "height")
        return (*bands, *self._add_row_sums(self.sums, at)) if self.sums else bands

    def _add_row_sums(self, sums: Place, at: Size) -> Body:
        vectors = self.vectors
        if self.keeps_rows:
            total = self.total.at(at)
            return (vectors.call("Add", total, total, sums, count=self.rows),)
        # The rows are summed too. Their total may be anywhere in its block. So it is put into a
        # block of zeros, in a buffer that is no longer needed, and that block is added.
        per_block = block_elements(sums.dtype)
        spare, lane = self.strip or self.x, at % per_block
        total, one = self.total.at(at // per_block * per_block), Rows(sums, 0)
        return (
            *vectors.fold("sum", one, one, 1, self.rows),
            *vectors.fill(spare, 0, per_block),
            *vectors.reduce_rows("sum", spare.at(lane), one, 1, self.rows),
            vectors.call("Add", total, total, spare, count=per_block),
        )


def _dense_check(strides: Axes) -> Check:
    message = "must end in 1; copy the window to a dense tensor first"
    return Check(
        strides[-1] == 1, "api-unsupported", "workload.strides", lambda: message, Purpose.GENERATE
    )


def _totals_layout(nest: LoopNest, align: int) -> layout.Layout:
    """One total for each place on the kept axes of a tile. A reduced axis has a stride of 0."""
    kept = layout.padded([nest.tile[axis] for axis in nest.kept] or [1], align)
    strides = dict(zip(nest.kept, kept.strides, strict=False))
    return kept._replace(strides=tuple(strides.get(axis, 0) for axis in range(len(nest.view))))


def _totals_buffer(
    name: str, role: Role, dtype: str, totals: layout.Layout, count: Int = 1
) -> Buffer:
    size = totals.elements * size_of(dtype) * count
    return Buffer(name, role, dtype, size, form="raw", strides=totals.strides)


def _combined(
    vectors: Vectors, nest: LoopNest, total: Place, partials: Buffer, elements: Int, held: Int
) -> Body:
    """The first core of a team adds up the team's partial sums, `held` of them at a time."""
    splits = nest.reduce_splits
    of_team = elements * splits
    piece = Piece("fetched", "first", of_team, elements * held)
    fetch = layout.exchange(partials, of_team, nest.unit_number * of_team, store=False)
    fetch.dims = (
        fetch.dims[0]._replace(tile=piece.step, tile_count=ceil_div(splits, held), piece=piece),
    )
    rows = (Rows(total, 0), at_pitch(Place.of(partials), elements), Rows(total, 0))
    added = vectors.sweep("Add", rows, piece // elements, elements)
    return *vectors.fill(total, 0, elements), Loop(piece, (fetch, added))
