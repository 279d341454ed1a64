"""The program of `rope`. A tile loads its rows of cos and sin once, for the query and the key.

In UB each half of a head starts on a block. Where the halves are whole blocks, a head is still one
burst. Interleaved pairs are swapped by Gather.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, block_elements, size_of
from cost_model.isa import instruction
from cost_model.numeric import Int, maximum
from cost_model.program import (
    Block,
    Body,
    Buffer,
    CurrentTile,
    Dim,
    LoopNest,
    Node,
    Place,
    Program,
    Role,
    Rows,
    Size,
    Transfer,
    dot,
    either_way,
    for_each_tile,
    full,
    nested,
)
from cost_model.workloads import layout
from cost_model.workloads.offsets import swapping_table
from cost_model.workloads.vector import Vectors, at_pitch
from cost_model.workloads.views import Axes, dense_strides, with_axis


class Rotated(NamedTuple):
    """A query or a key. `sizes` are its lengths along all axes of the view except the last."""

    name: str
    result: str
    sizes: Axes
    head_size: int


class Rotation(NamedTuple):
    dtype: str
    rotated: tuple[Rotated, ...]
    tables_vary: tuple[bool, ...]
    width: int
    interleaved: bool

    def has_rest(self, tensor: Rotated) -> bool:
        """Whether a part of each head must be copied as it is."""
        return tensor.head_size != self.width and tensor.result != tensor.name

    @property
    def granules(self) -> Axes:
        """On each axis of the view, the length of which every tile is a multiple."""
        axes = zip(*(each.sizes for each in self.rotated), strict=True)
        last = self.width if any(map(self.has_rest, self.rotated)) else 2
        return (*(sizes[0] // math.gcd(*sizes) for sizes in axes), last)


class _Heads(NamedTuple):
    """The heads of one operand in the current tile, and their distances in UB, in heads."""

    tile: CurrentTile
    steps: tuple[Int, ...]
    room: Int


def _ratio(view: int, own: int) -> tuple[int, int]:
    if own in (0, view):
        return 1, int(own != 0)
    return view // math.gcd(view, own), own // math.gcd(view, own)


class RotationLowering:
    def __init__(self, chip: Chip, rotation: Rotation, nest: LoopNest, sets: int) -> None:
        self.rotation, self.nest, self.sets = rotation, nest, sets
        self.vectors, self.dtype = Vectors(chip), rotation.dtype
        self.most_stride = instruction(chip, "Mul").max_repeat_stride
        self.wide = "float32" if rotation.interleaved or self.dtype == "bfloat16" else self.dtype
        self.buffers: list[Buffer] = []
        self.parts = 1 if rotation.interleaved else 2
        self.half = self._pitch(nest.tile[-1] // self.parts)
        self.pitch = self.half * self.parts
        self.columns = nest.window().extents[-1] // self.parts
        self.head_span = self.pitch - self.half + self.columns
        axes = zip(nest.view, rotation.tables_vary, strict=False)
        self.table_sizes = tuple(size if varies else 0 for size, varies in axes)
        self.table_heads = self._heads(self.table_sizes)
        self.room = maximum(0, *(self._heads(each.sizes).room for each in rotation.rotated))

    def _pitch(self, elements: Int) -> Int:
        return layout.whole_blocks(elements, self.dtype) // size_of(self.dtype)

    def _ratios(self, sizes: Axes) -> list[tuple[int, int]]:
        """For each axis, the ratio of the view's length to the operand's length, as two counts."""
        return list(map(_ratio, self.nest.view, sizes))

    def _heads(self, sizes: Axes) -> _Heads:
        """The heads of an operand.

        A size of 0 means an axis along which the operand is broadcast.
        """
        window, ratios = self.nest.window(), self._ratios(sizes)
        extents = [
            n // per * own if own else 1
            for n, (per, own) in zip(window.extents, ratios, strict=False)
        ]
        tile = [
            n // per * own if own else 1 for n, (per, own) in zip(window.tile, ratios, strict=False)
        ]
        steps = (math.prod(tile[axis + 1 :]) if size != 0 else 0 for axis, size in enumerate(sizes))
        return _Heads(CurrentTile(tuple(extents), tuple(tile)), tuple(steps), math.prod(tile))

    def _span(self, heads: _Heads) -> Size:
        return (heads.tile.span(heads.steps) - 1) * self.pitch + self.head_span

    def _buffer(self, name: str, role: Role, dtype: str, elements: Int) -> Place:
        sets = 1 if role == "temporary" else self.sets
        self.buffers.append(Buffer(name, role, dtype, layout.whole_blocks(elements, dtype), sets))
        return Place.of(self.buffers[-1])

    def _outer_dims(self, sizes: Axes, head_size: int, pitch: Int) -> list[Dim]:
        nest, steps, dims = self.nest, self._heads(sizes).steps, []
        strides = dense_strides([*(1 if size == 0 else size for size in sizes), head_size])
        for axis, (per, own) in enumerate(self._ratios(sizes)):
            if not own:
                dims.append(Dim(axis, 1, 1, 1, 0, 0))
                continue
            gm, local = strides[axis], steps[axis] * pitch
            counts = (sizes[axis] // own, nest.tile[axis] // per, nest.counts[axis])
            dims.append(Dim(axis, *counts, gm * own, local * own, nest.pieces[axis], per))
            dims += [Dim(None, own, own, 1, gm, local)] * (own > 1)
        return dims

    def _dims(self, sizes: Axes, head_size: int) -> tuple[Dim, ...]:
        nest, parts = self.nest, self.parts
        length, tile = self.rotation.width // parts, nest.tile[-1] // parts
        return (
            *self._outer_dims(sizes, head_size, self.pitch),
            *[Dim(None, parts, parts, 1, length, self.half)] * (parts > 1),
            Dim(len(sizes), length, tile, nest.counts[-1], 1, 1, nest.pieces[-1], parts),
        )

    def program(self) -> Program:
        dtype, rotation = self.dtype, self.rotation
        loads: list[Node] = []
        stores: list[Node] = []
        ends = []
        for each in rotation.rotated:
            heads, dims = self._heads(each.sizes), self._dims(each.sizes, each.head_size)
            result = f"{each.name}_new" if each.result == each.name else each.result
            x = self._buffer(each.name, "input", dtype, heads.room * self.pitch)
            ends.append((heads, x, self._buffer(result, "output", dtype, heads.room * self.pitch)))
            loads.append(Transfer(each.name, dtype, "gm", "ub", each.name, dims))
            stores.append(Transfer(each.result, dtype, "ub", "gm", result, dims))
            if rotation.has_rest(each):
                load, store = self._rest(each, heads)
                loads.append(load)
                stores.append(store)
        dims = self._dims(self.table_sizes, rotation.width)
        loads += [Transfer(name, dtype, "gm", "ub", name, dims) for name in ("cos", "sin")]
        first, work = self._work(ends)
        body = (*first, for_each_tile(*loads, *work, *stores))
        return Program.over(self.nest, tuple(self.buffers), body)

    def _rest(self, tensor: Rotated, heads: _Heads) -> tuple[Transfer, Transfer]:
        """The part of each head that does not rotate passes through a buffer of its own."""
        dtype, width = self.dtype, self.rotation.width
        length, buffer = tensor.head_size - width, f"{tensor.name}_rest"
        self._buffer(buffer, "input", dtype, heads.room * self._pitch(length))
        outer = self._outer_dims(tensor.sizes, tensor.head_size, self._pitch(length))
        where = (buffer, (*outer, Dim(None, length, length, 1, 1, 1)), width * size_of(dtype))
        return (
            Transfer(buffer, dtype, "gm", "ub", *where, part_of=tensor.name),
            Transfer(f"{tensor.result}_rest", dtype, "ub", "gm", *where, part_of=tensor.result),
        )

    def _work(self, ends: Sequence[tuple[_Heads, Place, Place]]) -> tuple[Body, Body]:
        """The calls before the first tile, and those of each tile."""
        vectors, is_cast = self.vectors, self.wide != self.dtype
        table, count = self.table_heads.room * self.pitch, self._span(self.table_heads)
        cos, sin = (self._buffer(name, "input", self.dtype, table) for name in ("cos", "sin"))
        first: Body = ()
        work: list[Node] = []
        if is_cast:
            wide = [
                self._buffer(f"wide_{n}", "temporary", self.wide, table) for n in ("cos", "sin")
            ]
            work += [vectors.cast(wide[0], cos, count), vectors.cast(wide[1], sin, count)]
            cos, sin = wide
        room = self.room * self.pitch
        crossed = self._buffer("crossed", "temporary", self.wide, room)
        heads_in_float = (
            self._buffer("wide_heads", "temporary", self.wide, room) if is_cast else None
        )
        offsets = None
        if self.rotation.interleaved:
            offsets = Buffer("offsets", "temporary", "uint32", room * 4, form="raw")
            signs = Buffer("signs", "temporary", self.wide, BLOCK_BYTES, form="block")
            self.buffers += [offsets, signs]
            lanes = range(block_elements(self.wide))
            written = (vectors.set_value(Place.of(signs).at(i), i % 2 * 2 - 1.0) for i in lanes)
            first = (Block((*written, swapping_table(vectors, offsets))),)
            signed = sin if is_cast else self._buffer("signed_sin", "temporary", self.wide, table)
            operands = (Rows(signed, 0), Rows(sin, 0), Rows(Place.of(signs), 0, 0))
            work.append(vectors.sweep("Mul", operands, 1, count))
            sin = signed
        for heads, given, result in ends:
            x, y, count = heads_in_float or given, heads_in_float or result, self._span(heads)
            work += [vectors.cast(x, given, count)] if is_cast else []
            if offsets:
                work += [
                    vectors.gather(crossed, x, offsets, count),
                    self._times_table(heads, [(crossed, crossed, sin)], self.columns),
                    self._times_table(heads, [(y, x, cos)], self.columns),
                    vectors.call("Add", y, y, crossed, count=count),
                ]
            else:
                work += self._rotated_halves(heads, (y, x, cos), crossed, sin)
            work += [vectors.cast(result, y, count)] if is_cast else []
        return first, tuple(work)

    def _rotated_halves(
        self, heads: _Heads, direct: tuple[Place, Place, Place], crossed: Place, sin: Place
    ) -> Body:
        (y, x, _), half, rows = direct, self.half, heads.tile.span(heads.steps)
        products = [(crossed, x.at(half), sin), (crossed.at(half), x, sin.at(half))]

        def combined(name: str, at: Int) -> Node:
            operands = [at_pitch(each.at(at), self.pitch) for each in (y, y, crossed)]
            return self.vectors.sweep(name, operands, rows, self.columns)

        return (
            self._times_table(heads, products, self.columns),
            self._times_table(heads, [direct], self.head_span),
            Block((combined("Sub", 0), combined("Add", half)), independent=True),
        )

    def _times_table(
        self, heads: _Heads, products: Sequence[tuple[Place, Place, Place]], columns: Size
    ) -> Block:
        """Multiply heads by a table.

        Each product is a result, the heads and the table. One call covers the longer of the
        last two axes.
        """
        steps = (heads.steps, heads.steps, self.table_heads.steps)
        (*_, outer, inner), last = (1, *map(full, heads.tile.tile)), len(heads.steps) - 1

        def along(axis: int) -> Body:
            def calls(indices: list[Size]) -> Body:
                return tuple(
                    self.vectors.sweep(
                        "Mul",
                        [
                            at_pitch(
                                each.at(dot(indices, own) * self.pitch), own[axis] * self.pitch
                            )
                            for each, own in zip(places, steps, strict=True)
                        ],
                        heads.tile.extents[axis],
                        columns,
                    )
                    for places in products
                )

            return nested(with_axis(heads.tile.extents, axis, 1), calls)

        is_near = inner * full(self.pitch) * size_of(self.wide) <= self.most_stride * BLOCK_BYTES
        calls = either_way((outer > inner) & is_near, lambda: along(last - 1), lambda: along(last))
        return Block(calls, independent=True)
