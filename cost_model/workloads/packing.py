"""Move narrow rows that are contiguous in GM as one burst, and rearrange them in UB with Gather.

Each burst of a copy starts on a 32 B block in UB. So a kernel that gives each row its own blocks
needs one burst for each row, and every store of less than a block waits for the one before it.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import BLOCK_BYTES, block_elements, size_of
from cost_model.errors import TilingError
from cost_model.numeric import Int, Truth, always, key_of, maximum, never, round_up
from cost_model.program import (
    WORKSPACE,
    Block,
    Body,
    Buffer,
    Check,
    Compute,
    Dim,
    Each,
    LoopNest,
    Node,
    Place,
    Program,
    Role,
    Size,
    Sweep,
    Transfer,
    dot,
    nodes_of,
    rewritten,
)
from cost_model.workloads.layout import whole_blocks
from cost_model.workloads.offsets import Axis, offset_table, reach_checks, seed_words
from cost_model.workloads.vector import Vectors

NARROW_BYTES = 2 * BLOCK_BYTES
"""A row of at least this size is never packed. Its bursts cost little more than Gather would."""


def is_narrow(elements: int, dtype: str) -> bool:
    size_bytes = elements * size_of(dtype)
    return size_bytes < NARROW_BYTES and size_bytes != BLOCK_BYTES


def with_packed_rows(chip: Chip, program: Program, pack_rows: str) -> Program:
    """`pack_rows` is the key of a tiling. Copies whose rows cannot be packed are not changed."""
    if pack_rows == "none":
        return program
    if not chip.has("data_copy_pad"):
        message = f"{chip.title} has no DataCopyPad, which packed rows need; set it to none"
        raise TilingError("tiling.pack_rows", message, "api-unsupported")
    directions = {"loads": (True,), "stores": (False,), "both": (True, False)}[pack_rows]
    return _Packing(chip, program, directions).program()


class _Run(NamedTuple):
    """The dims of a transfer, with the local strides that make its narrow rows one burst."""

    dims: tuple[Dim, ...]
    elements: Int
    rows: int
    """The number of dims, from the end, that make up one narrow row."""


def _run_of(nest: LoopNest, transfer: Transfer) -> _Run | None:
    """The packed form of a transfer.

    None if its rows are wide, have gaps in GM, or are already adjacent in UB.
    """
    dims = transfer.dims
    is_plain = transfer.engine == "dma" and transfer.fill is None and not transfer.fills_blocks
    if not is_plain or transfer.operand == WORKSPACE or not all(_is_plain(nest, d) for d in dims):
        return None
    rows, length = 0, 1
    for inner, outer in zip(dims[::-1], dims[-2::-1], strict=False):
        wider = length * int(inner.size)
        is_joined = outer.gm_stride == wider and (inner.size == 1 or inner.gm_stride == length)
        if not (is_joined and is_narrow(wider, transfer.dtype)):
            break
        rows, length = rows + 1, wider
    if not rows or not never(dims[-2].local_stride == dims[-1].size):
        return None
    if transfer.is_load and not always(dims[-1].local_stride == 1):
        return None
    packed: list[Dim] = []
    stride: Int = 1
    for depth, dim in enumerate(reversed(dims)):
        packed.insert(0, dim._replace(local_stride=stride))
        stride = stride * (dim.size if depth < rows else dim.tile)
        if depth >= rows:
            stride = round_up(stride, block_elements(transfer.dtype))
    return _Run(tuple(packed), stride, rows)


def _is_plain(nest: LoopNest, dim: Dim) -> bool:
    """Whether it covers exactly the current tile on its axis."""
    is_direct = dim.per == dim.step == 1 and not dim.shift and dim.indexed_at is None
    return is_direct and dim.axis is not None and dim.piece is nest.pieces[dim.axis]


class _Packing:
    def __init__(self, chip: Chip, program: Program, directions: Collection[bool]) -> None:
        self._chip, self._program, self._vectors = chip, program, Vectors(chip)
        self._runs = self._runs_to_pack(directions)
        self._buffers = {each.name: self._in_new_role(each) for each in program.buffers}
        self._added: dict[Hashable, Buffer] = {}
        self._tables: list[Node] = []
        self._checks: list[Check] = []

    def _runs_to_pack(self, directions: Collection[bool]) -> dict[Node, _Run]:
        """The transfers to pack.

        A buffer's loads, or its stores, are packed only if all of them can be.
        """
        program = self._program
        tiles = (each for each in nodes_of(program.body, Each) if each.over == "tile")
        steps = {step for each in tiles for step in each.body}
        runs: dict[Node, _Run] = {}
        refused = set()
        for each in (each for each in program.transfers if each.is_load in directions):
            if each in steps and (run := _run_of(program.nest, each)):
                runs[each] = run
            else:
                refused.add((each.buffer, each.is_load))
        kept = (each for each in program.transfers if (each.buffer, each.is_load) not in refused)
        return {each: runs[each] for each in kept if each in runs}

    def _in_new_role(self, buffer: Buffer) -> Buffer:
        """A buffer that no copy uses any more is a temporary."""
        transfers = [each for each in self._program.transfers if each.buffer == buffer.name]
        if not any(each in self._runs for each in transfers):
            return buffer
        directions = {each.is_load for each in transfers if each not in self._runs}
        if not directions:
            return buffer._replace(role="temporary", sets=1)
        return buffer._replace(role="input" if True in directions else "output")

    def program(self) -> Program:
        program = self._program
        body = rewritten(program.body, self._with_gather)
        return program.with_bodies(lambda _: (*self._tables, *body))._replace(
            buffers=(*self._buffers.values(), *self._added.values()),
            checks=(*program.checks, *self._checks),
        )

    def _renewed(self, place: Place) -> Place:
        return place._replace(buffer=self._buffers[place.buffer.name])

    def _with_gather(self, node: Node) -> Body:
        if isinstance(node, Compute):
            operands = tuple(
                each._replace(place=self._renewed(each.place)) for each in node.operands
            )
            return (replace(node, operands=operands),)
        if isinstance(node, Sweep):
            swept = tuple(each._replace(place=self._renewed(each.place)) for each in node.operands)
            return (replace(node, operands=swept),)
        if not (isinstance(node, Each) and node.over == "tile"):
            return (node,)
        steps: list[Node] = []
        for is_load, group in groupby(node.body, _is_load):
            pairs = [self._packed(each) for each in group]
            copies, gathers = [each for each, _ in pairs], [n for _, own in pairs for n in own]
            # Copies that follow each other stay together, so that one flag serves them all.
            steps += (*copies, *gathers) if is_load else (*gathers, *copies)
        return (replace(node, body=tuple(steps)),)

    def _packed(self, node: Node) -> tuple[Node, Body]:
        """A step of a tile, and the calls that rearrange its rows if it is a copy to be packed."""
        if not isinstance(node, Transfer) or node not in self._runs:
            return node, ()
        run, padded = self._runs[node], self._buffers[node.buffer]
        sets = self._program.buffer(node.buffer).sets
        role: Role = "input" if node.is_load else "output"
        size_bytes = whole_blocks(run.elements, padded.dtype)
        packed = self._buffer(
            (role, padded.name),
            Buffer(f"{node.operand}_packed", role, padded.dtype, size_bytes, sets, "raw"),
        )
        self._checks.append(_whole_rows_check(run))
        copy = replace(node, buffer=packed.name, dims=run.dims)
        if node.is_load:
            calls = self._gathered(padded, packed, node.dims, run.dims, 0)
            return copy, (Block(calls, f"Give each row of {node.operand} its own blocks."),)
        calls = self._gathered(packed, padded, run.dims, node.dims, run.rows)
        return copy, (Block(calls, f"Close the gaps between the rows of {node.operand}."),)

    def _gathered(
        self, dst: Buffer, src: Buffer, dst_dims: Sequence[Dim], src_dims: Sequence[Dim], rows: int
    ) -> Body:
        """The calls that rearrange the rows.

        Gather takes no 1-byte type on A2, so those types go through float16, which holds
        them exactly.
        """
        vectors, count = self._vectors, self._span(dst_dims)
        target, source = Place.of(dst), Place.of(src)
        before: Body = ()
        after: Body = ()
        if size_of(dst.dtype) == 1:
            as_bytes = target.seen_as("uint8"), source.seen_as("uint8")
            target, source = self._wide("wide_out", dst), self._wide("wide_in", src)
            before = (vectors.cast(source, as_bytes[1], self._span(src_dims)),)
            after = (vectors.cast(as_bytes[0], target, count),)
        axes = [
            Axis(to.local_stride, of.local_stride, of.size)
            for to, of in zip(dst_dims, src_dims, strict=True)
        ]
        gather = vectors.gather(target, source, self._table(target, source, axes, rows), count)
        self._checks += reach_checks(self._chip, gather)
        return (*before, gather, *after)

    def _wide(self, name: str, narrow: Buffer) -> Place:
        buffer = Buffer(name, "temporary", "float16", 2 * narrow.size_bytes, form="raw")
        return Place.of(self._buffer((name, key_of([narrow.size_bytes])), buffer))

    def _table(self, target: Place, source: Place, axes: Sequence[Axis], rows: int) -> Buffer:
        """The table of offsets. Operands with the same layout share one table."""
        size, sizes = target.element_bytes, (target.buffer.size_bytes, source.buffer.size_bytes)
        key = (size, rows, *(_as_key(n) for n in (*sizes, *(n for each in axes for n in each))))
        if key not in self._added:
            words = maximum(sizes[0] // min(size, 4), seed_words(axes, rows, size))
            table = self._buffer(key, Buffer("offsets", "temporary", "uint32", 4 * words, 1, "raw"))
            self._tables.append(offset_table(self._vectors, table, source.buffer, axes, rows))
        return self._added[key]

    def _buffer(self, key: Hashable, buffer: Buffer) -> Buffer:
        """A new buffer gets a name that no other buffer has."""
        if key not in self._added:
            taken = {*self._buffers, *(each.name for each in self._added.values())}
            names = (f"{buffer.name}{n if n > 1 else ''}" for n in range(1, len(taken) + 2))
            self._added[key] = buffer._replace(name=next(n for n in names if n not in taken))
        return self._added[key]

    def _span(self, dims: Sequence[Dim]) -> Size:
        """The elements from the first to the last of the current tile."""
        extents = self._program.nest.window().extents
        lasts = [extents[dim.axis or 0] - 1 for dim in dims]
        return dot(lasts, [dim.local_stride for dim in dims]) + 1


def _is_load(node: Node) -> bool | None:
    return node.is_load if isinstance(node, Transfer) else None


def _as_key(number: Int) -> Hashable:
    return number if isinstance(number, int) else number.tobytes()


def _whole_rows_check(run: _Run) -> Check:
    row = run.dims[-run.rows :]
    is_whole: Truth = True
    for dim in row:
        is_whole = is_whole & (dim.tile == dim.size)

    def message() -> str:
        cut = next(dim for dim in row if dim.tile != dim.size)
        return f"is {cut.tile} on axis {cut.axis}, but packed rows must be whole; use {cut.size}"

    return Check(is_whole, "api-unsupported", "tile", message)
