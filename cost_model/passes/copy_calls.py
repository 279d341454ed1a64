"""Turn each transfer of one candidate into copy calls, in the loops that `grouping.py` leaves."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of
from cost_model.isa import FRACTAL_ROWS, LOOP_MODE_LEVELS, apis
from cost_model.numeric import round_up
from cost_model.passes.grouping import grouping_of
from cost_model.program import (
    Body,
    Copy,
    Dim,
    Expr,
    Loop,
    Node,
    Parameter,
    Piece,
    Place,
    Program,
    Size,
    Transfer,
    When,
    bounds_of,
    divide_up,
    dot,
    larger,
    named,
    rewritten,
    simplified,
    smaller,
    within,
)


def split_transfers(chip: Chip, program: Program) -> Program:
    """Replace transfers by calls.

    Transfers inside a library call, or between two cores, are not changed.
    """
    bound = [call.operands[0].place.buffer for call in program.computes if call.operands]
    tensors = {each.name: each for each in (*program.tensors, *bound) if each.memory == "gm"}

    def split(node: Node) -> Body:
        if not isinstance(node, Transfer) or "gm" not in (node.src, node.dst):
            return (node,)
        exact = (
            d if d.exact_stride is None else d._replace(gm_stride=d.exact_stride) for d in node.dims
        )
        node = replace(node, dims=tuple(exact))
        gm = Place(tensors[node.tensor], node.dtype)
        return _Calls(chip, node).body(gm, Place.of(program.buffer(node.buffer)))

    return program.with_bodies(lambda group: rewritten(group.body, split))


class _Axis(NamedTuple):
    """Strides are in elements."""

    extent: Size = 1
    gm_stride: Size = 0
    local_stride: Size = 0


class TilePart(NamedTuple):
    """What the current tile covers of one dim, and where that lies in the local buffer."""

    first: Size
    extent: Size
    inset: Size = 0
    overlap: Size = 1
    """At most 0 if the tile holds only padding."""


class _Ends(NamedTuple):
    gm: Place
    local: Place

    def moved(self, indices: list[Size], axes: list[_Axis]) -> _Ends:
        return _Ends(
            self.gm.at(dot(indices, [axis.gm_stride for axis in axes])),
            self.local.at(dot(indices, [axis.local_stride for axis in axes])),
        )


def part_of(transfer: Transfer, dim: Dim) -> TilePart:
    piece = dim.piece
    if piece is None:
        return TilePart(0, dim.size)
    if dim.indexed_at is not None:
        return TilePart(dim.indexed_at, 1, piece.start)
    if transfer.fill is None:
        return TilePart(
            piece.start // dim.per * dim.step, (divide_up(piece, dim.per) - 1) * dim.step + 1
        )
    first = named(f"{piece.start.name}In", larger(piece.start - dim.shift, 0))
    overlap = named(f"{piece.name}In", smaller(piece.start + piece - dim.shift, dim.size) - first)
    if dim.shift == 0 and dim.size == piece.total:
        return TilePart(piece.start, piece)
    inset = within(first + dim.shift - piece.start, 0, piece.step - 1)
    return TilePart(
        first, within(overlap, dim.size if dim.tile_count == 1 else 1, dim.tile), inset, overlap
    )


class _Calls:
    def __init__(self, chip: Chip, transfer: Transfer) -> None:
        self.chip, self.transfer = chip, transfer
        self.grouping = grouping_of(chip, transfer)
        self.parts = [part_of(transfer, dim) for dim in transfer.dims]
        self.size = size_of(transfer.dtype)
        self.per_block = block_elements(transfer.dtype)
        self.left = named(
            "left", self.parts[-1].inset % self.per_block * (transfer.fill is not None)
        )

    def body(self, gm: Place, local: Place) -> Body:
        transfer, dims = self.transfer, self.transfer.dims
        first = dot([part.first for part in self.parts], [dim.gm_stride for dim in dims])
        inset = dot([part.inset for part in self.parts], [dim.local_stride for dim in dims])
        gm = gm.at(first + transfer.start + transfer.offset_bytes // self.size)
        body = self._calls(_Ends(gm, local.at(inset - self.left)))
        for part in reversed(self.parts):
            body = (When(part.overlap, body),)
        return body

    def _calls(self, ends: _Ends) -> Body:
        if self.transfer.engine == "nddma":
            return (self._nddma(ends),)
        covered, looped = self._axes()
        burst, rows = covered.get(0, _Axis()).extent, covered.get(1, _Axis())
        call: Callable[[_Ends, _Axis, Size], Copy] = (
            self._nd2nz if self.transfer.engine == "nd2nz" else self._plain
        )
        outer = [axis for level, axis in covered.items() if level > 1]
        loop_mode, times = self._loop_mode(outer), math.prod(axis.extent for axis in outer)

        # The first tile may not be the largest, so only its bounds can remove a loop, later.
        loops = [Piece("one", f"i{depth}", axis.extent, 1) for depth, axis in enumerate(looped)]
        some = Piece("someRows", "firstRow", rows.extent, self.grouping.most_rows)
        at = ends.moved([each.start for each in (*loops, some)], [*looped, rows])
        copy = call(at, rows._replace(extent=some), burst)
        node: Node = replace(
            copy, params={**copy.params, **loop_mode}, elements=copy.elements * times
        )
        for piece in reversed((*loops, some)):
            node = Loop(piece, (node,))
        return (node,)

    def _axes(self) -> tuple[dict[int, _Axis], list[_Axis]]:
        """One axis for each level: those in the call by level, and the others outermost first."""
        entries = zip(self.transfer.dims, self.parts, self.grouping.roles, strict=True)
        moving = [each for each in entries if each[0].tile != 1 or self.transfer.engine == "nd2nz"]
        covered, looped = {}, []
        for role, group in groupby(moving, lambda each: each[2][:2]):
            dims, parts, _ = zip(*group, strict=True)
            extent = math.prod(part.extent for part in parts)
            axis = _Axis(extent, dims[-1].gm_stride, simplified(dims[-1].local_stride))
            if role[1]:
                covered[int(role[0])] = axis
            else:
                looped.append(axis)
        return dict(sorted(covered.items())), looped

    def _plain(self, ends: _Ends, rows: _Axis, burst: Size) -> Copy:
        """DataCopy where everything is whole blocks, and DataCopyPad otherwise."""
        per_block, filled = self.per_block, self.left + burst
        gm_gap: Size = 0
        local_gap: Size = 0
        if several := bounds_of(rows.extent).most > 1:
            gm_gap, local_gap = rows.gm_stride - burst, (rows.local_stride - filled) // per_block
            if rows.local_stride == simplified(Expr("align_up", filled, per_block)):
                local_gap = 0
        whole = all(
            bounds_of(each).is_multiple_of(per_block) for each in (burst, gm_gap, self.left)
        )
        if whole and not several:
            return self._copy(apis.COUNT, ends, {"count": burst}, burst)
        gap = bounds_of(gm_gap)
        if (
            whole
            and gap.least >= 0
            and gap.most // per_block <= self._most(apis.BLOCKS, "srcStride")
        ):
            gaps = self._sides("srcStride", "dstStride", gm_gap // per_block, local_gap)
            fields = {"blockCount": rows.extent, "blockLen": burst // per_block, **gaps}
            return self._copy(apis.BLOCKS, ends, fields, rows.extent * burst)
        gaps = self._sides("srcStride", "dstStride", gm_gap * self.size, local_gap)
        fields = {"blockCount": rows.extent, "blockLen": burst * self.size, **gaps}
        return self._copy(apis.PAD, ends, fields | self._padding(filled), rows.extent * burst)

    def _padding(self, filled: Size) -> dict[str, Parameter]:
        """A2 writes the pad value only where padding is requested, so request padding up to the end
        of the block.
        """
        if self.transfer.fill is None and not self.transfer.fills_blocks:
            return {}
        return {
            "isPad": True,
            "leftPadding": self.left,
            "rightPadding": (self.per_block - filled % self.per_block) % self.per_block,
            "paddingValue": self.transfer.fill or 0,
        }

    def _loop_mode(self, axes: list[_Axis]) -> dict[str, Parameter]:
        fields: dict[str, Parameter] = {}
        for number, axis in enumerate([*axes, _Axis()][:LOOP_MODE_LEVELS] if axes else (), 1):
            strides = (axis.gm_stride * self.size, axis.local_stride * self.size)
            fields[f"loop{number}Size"] = axis.extent
            fields |= self._sides(f"loop{number}SrcStride", f"loop{number}DstStride", *strides)
        return fields

    def _nd2nz(self, ends: _Ends, rows: _Axis, columns: Size) -> Copy:
        dims = self.transfer.dims
        fields: dict[str, Parameter] = {
            "ndNum": 1,
            "nValue": rows.extent,
            "dValue": columns,
            "srcDValue": rows.gm_stride if bounds_of(rows.extent).most > 1 else dims[-1].tile,
            "dstNzC0Stride": round_up(dims[-2].tile if len(dims) > 1 else 1, FRACTAL_ROWS),
            "dstNzNStride": 1,
        }
        return self._copy(apis.ND2NZ, ends, fields, rows.extent * columns)

    def _nddma(self, ends: _Ends) -> Copy:
        entries = list(zip(self.transfer.dims, self.parts, strict=True))[::-1]
        entries = [each for each in entries if each[0].tile > 1] or entries[:1]
        fields: dict[str, Parameter] = {
            "loopSrcStride": tuple(dim.gm_stride for dim, _ in entries),
            "loopDstStride": tuple(dim.local_stride for dim, _ in entries),
            "loopSize": tuple(part.extent for _, part in entries),
        }
        elements: Size = math.prod(part.extent for _, part in entries)
        return self._copy(apis.NDDMA, ends, fields, elements)

    def _sides(self, source: str, target: str, gm: Size, local: Size) -> dict[str, Parameter]:
        return {source: gm, target: local} if self.transfer.is_load else {source: local, target: gm}

    def _most(self, api: str, field: str) -> int:
        transfer = self.transfer
        return apis.field_range(self.chip.arch.id, api, field, transfer.src, transfer.dst)[1]

    def _copy(self, api: str, ends: _Ends, params: dict[str, Parameter], elements: Size) -> Copy:
        dst, src = (ends.local, ends.gm) if self.transfer.is_load else ends
        return Copy(api, dst, src, params, elements)
