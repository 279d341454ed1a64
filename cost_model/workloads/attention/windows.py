"""The copies of attention: each operand's full piece, and its tails."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from cost_model.copies import Window
from cost_model.dtypes import size_of
from cost_model.isa import FRACTAL_ROWS
from cost_model.numeric import ceil_div, round_up
from cost_model.program import WORKSPACE, Program, Transfer
from cost_model.workloads.attention.blocks import Blocks
from cost_model.workloads.attention.definition import HEAD, KEY, QUERY
from cost_model.workloads.views import Axes
from cost_model.workloads.windows import TileWindow

_Span = tuple[int, int]
"""A start and a length."""
_PIECES_LOOKED_AT = 1024
"""If pages split the pieces of K, the listed lengths come from this many first pieces and
from the tails.
"""


def windows_of(blocks: Blocks, program: Program) -> Iterator[TileWindow]:
    """The windows of all copies, in the view [batch, kv_heads, heads of a group, q_len,
    kv_len, columns].
    """
    if not blocks.chip.has("nd2nz"):
        return
    for transfer in (each for each in program.transfers if each.operand != WORKSPACE):
        if transfer.operand in ("k", "k_rope", "v"):
            yield from _cache(blocks, transfer)
        elif transfer.is_load or not blocks.is_split:
            yield from _rows(blocks, transfer)
        else:
            yield from _merged(blocks, transfer)


def _cut(spans: list[_Span], step: int) -> list[_Span]:
    """Split each span into pieces of `step`, and return the first piece of each length."""
    starts: dict[int, int] = {}
    for origin, length in spans:
        for start in (0, (length - 1) // step * step):
            starts.setdefault(min(step, length - start), origin + start)
    return [(start, length) for length, start in starts.items()]


def _key_spans(blocks: Blocks) -> list[_Span]:
    """The distinct spans of keys in a copy.

    A piece that crosses the end of a page is two copies.
    """
    length, page = blocks.attention.kv_len, blocks.attention.page_size
    tile, step = int(blocks.nest.tile[KEY]), int(blocks.key_step)
    pieces = _cut(_cut([(0, length)], tile), step)
    if not page:
        return pieces
    blocks_of_keys = ((start, min(tile, length - start)) for start in range(0, length, tile))
    every_piece = (
        (origin + start, min(step, count - start))
        for origin, count in blocks_of_keys
        for start in range(0, count, step)
    )
    starts: dict[int, int] = {}
    for origin, count in (*itertools.islice(every_piece, _PIECES_LOOKED_AT), *pieces):
        first = min(count, page - origin % page)
        starts.setdefault(first, origin)
        for start, rest in _cut([(origin + first, count - first)], page) if first < count else ():
            starts.setdefault(rest, start)
    return [(start, count) for count, start in starts.items()]


def _cache(blocks: Blocks, transfer: Transfer) -> Iterator[TileWindow]:
    """The windows of K or V. In a paged cache, the address counts from the start of the page."""
    along, page = transfer.dims[-1], blocks.attention.page_size
    stride = blocks.strides[transfer.operand][2]
    c0_stride = round_up(int(blocks.key_step), FRACTAL_ROWS)
    columns = _cut([(0, int(along.size))], int(along.tile))
    for (key, keys), (column, width) in itertools.product(_key_spans(blocks), columns):
        offset = (key % page if page else key) * stride + column
        window = _window(transfer, offset, (keys, width), (stride, 1), c0_stride)
        yield TileWindow(transfer, (0, 0, 0, 0, key, column), (1, 1, 1, 1, keys, width), window)


def _rows(blocks: Blocks, transfer: Transfer) -> Iterator[TileWindow]:
    """The windows of Q or of the output.

    A window of Q has all rows of a block, if they are evenly spaced. A window of the output
    has the rows that UB holds.
    """
    view, tile, width = blocks.nest.view, blocks.nest.tile, int(transfer.dims[-1].size)
    _, head, token, _ = blocks.strides[transfer.operand]
    outer, inner = blocks.row_axes
    strides = {HEAD: head, QUERY: token}
    spans = {axis: _cut([(0, view[axis])], int(tile[axis])) for axis in strides}
    if transfer.is_load:
        is_even = tile[inner] == view[inner] and strides[outer] == strides[inner] * view[inner]
        spans[outer] = spans[outer] if is_even else [(0, 1)]
    else:
        held = int(blocks.held_rows)
        shares = (_cut([each], ceil_div(each[1], blocks.vector_cores)) for each in spans[inner])
        spans[inner] = _cut([each for own in shares for each in own], held)
        spans[outer] = _cut(spans[outer], held // spans[inner][0][1])
    for first, second in itertools.product(spans[outer], spans[inner]):
        offset = first[0] * strides[outer] + second[0] * strides[inner]
        if transfer.is_load:
            extent = (first[1] * second[1], width)
            window = _window(transfer, offset, extent, (strides[inner], 1), int(blocks.rows))
        else:
            steps = (strides[outer], strides[inner], 1)
            window = _window(transfer, offset, (first[1], second[1], width), steps, blocks.values)
        heads, queries = (first, second) if outer == HEAD else (second, first)
        start, size = (0, 0, heads[0], queries[0], 0, 0), (1, 1, heads[1], queries[1], 1, width)
        yield TileWindow(transfer, start, size, window)


def _merged(blocks: Blocks, transfer: Transfer) -> Iterator[TileWindow]:
    """The windows of the merge, which treats the output as a matrix of rows in their order
    in GM.
    """
    rows, width = transfer.dims[0], blocks.attention.value_dim
    for row, count in _cut([(0, int(rows.size))], int(rows.tile)):
        window = _window(transfer, row * width, (count, width), (width, 1), blocks.values)
        yield TileWindow(transfer, (row, 0), (count, width), window)


def _window(transfer: Transfer, offset: int, extent: Axes, strides: Axes, pitch: int) -> Window:
    """`pitch` is the rows of an NZ buffer in L1, or the elements of a row in UB."""
    ends = (transfer.dtype, transfer.src, transfer.dst, offset * size_of(transfer.dtype))
    if transfer.is_load:
        return Window(*ends, extent, strides, None, "nz", pitch)
    return Window(*ends, extent, strides, (pitch * extent[-2], pitch, 1)[-len(extent) :])
