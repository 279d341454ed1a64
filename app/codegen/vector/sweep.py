"""Vector calls over rows that lie apart: a call per row or per repeat-wide strip, if fewer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from app.codegen.buffers import Local
from app.codegen.expr import Expr, smaller
from app.codegen.source import Lines, block, in_pieces, loop, when
from app.codegen.vector.context import Context
from cost_model.dtypes import BLOCK_BYTES
from cost_model.plan import MAX_REPEATS, REPEAT_BYTES

_REPEAT_BLOCKS = REPEAT_BYTES // BLOCK_BYTES
_MAX_COPY_STRIDE = 4095
_MAX_STRIDE = 255
MERGES = {"sum": "Add", "max": "Max", "min": "Min"}


class Rows(NamedTuple):
    """An operand of a sweep. Its strides are in blocks, and 0 repeats the same data."""

    local: Local
    row_stride: int
    block_stride: int = 1
    advances: bool = True
    """False if every strip of a row meets the same repeat of this operand."""

    @classmethod
    def at_pitch(cls, local: Local, pitch: int) -> Rows:
        return cls(local, pitch * local.size // BLOCK_BYTES)

    @property
    def strip_stride(self) -> int:
        return _REPEAT_BLOCKS * self.block_stride * self.advances

    def at(self, row: Expr, column: Expr) -> Local:
        rows = row * (self.row_stride * BLOCK_BYTES // self.local.size)
        return self.local.at(rows + column * (self.block_stride * self.advances))

    def seen_as(self, dtype: str) -> Rows:
        return self._replace(local=self.local.seen_as(dtype))


def sweep(context: Context, api: str, operands: Sequence[Rows], rows: Expr, columns: Expr) -> Lines:
    """`api` on the destination and its sources, over `rows` x `columns` elements."""
    dst = operands[0]
    lanes = REPEAT_BYTES // dst.local.size
    most = _MAX_COPY_STRIDE if api == "Copy" else _MAX_STRIDE
    strips = -(-columns.most // lanes)
    # Where calls accumulate into one place, each must wait for the one before it.
    revisits = (dst.row_stride == 0 and rows.most > 1) or (not dst.advances and strips > 1)
    after = context.barrier() if revisits else []

    def call(row: Expr, column: Expr, mask: Expr, repeats: Expr, strides: list[int]) -> Lines:
        tensors = ", ".join(str(each.at(row, column)) for each in operands)
        strides = strides if repeats.most > 1 else [_REPEAT_BLOCKS] * len(operands)
        fields = ", ".join(map(str, [*(each.block_stride for each in operands), *strides]))
        return [f"AscendC::{api}({tensors}, {mask}, {repeats}, {{{fields}}});", *after]

    def by_strip(column: Expr, mask: Expr) -> Lines:
        strides = [each.row_stride for each in operands]
        return in_pieces("r", rows, MAX_REPEATS, lambda r, n: call(r, column, mask, n, strides))

    def by_row(row: Expr) -> Lines:
        if counted:
            tensors = ", ".join(str(each.at(row, Expr())) for each in operands)
            return when(columns, [f"AscendC::{api}({tensors}, {columns});", *after])
        strides = [each.strip_stride for each in operands]
        whole, tail = columns // lanes, columns % lanes
        return [
            *in_pieces(
                "c", whole, MAX_REPEATS, lambda c, n: call(row, c * lanes, Expr(lanes), n, strides)
            ),
            *when(tail, call(row, whole * lanes, tail, Expr(1), strides)),
        ]

    counted = api != "Copy" and all(each.strip_stride == _REPEAT_BLOCKS for each in operands)
    if dst.local.size == 8 and not counted:
        raise context.lacks("broadcast a value along a row", dst.local.dtype, "use a 4-byte type")
    can_strip = dst.local.size < 8 and all(each.row_stride <= most for each in operands)
    can_row = all(each.strip_stride <= most for each in operands)
    row_calls = rows.most * -(-strips // MAX_REPEATS)
    if can_strip and (
        not can_row or strips * -(-rows.most // MAX_REPEATS) < row_calls + (strips == 1)
    ):
        return in_pieces("c", columns, lanes, by_strip)
    return loop("r", rows, by_row)


def copy_rows(context: Context, dst: Rows, src: Rows, rows: Expr, columns: Expr) -> Lines:
    """Copy takes 2- and 4-byte types everywhere, so the others go as those."""
    size = dst.local.size
    if size in (1, 8):
        words = "uint16" if size == 1 else "uint32"
        dst, src = dst.seen_as(words), src.seen_as(words)
        columns = (columns + 1) // 2 if size == 1 else columns * 2
    return sweep(context, "Copy", (dst, src), rows, columns)


def fold(context: Context, kind: str, lanes: Rows, src: Rows, rows: Expr, columns: Expr) -> Lines:
    """Merge each later repeat of every row into `lanes`, which hold the first."""
    width = REPEAT_BYTES // src.local.size
    lanes, later = lanes._replace(advances=False), src._replace(local=src.local.at(width))
    if columns.most <= width:
        return []
    return sweep(context, MERGES[kind], (lanes, later, lanes), rows, columns - width)


def reduce_rows(
    context: Context, kind: str, dst: Local, src: Rows, rows: Expr, columns: Expr
) -> Lines:
    """One value per row, from at most its first repeat."""
    mask = smaller(columns, REPEAT_BYTES // dst.size)
    if dst.dtype == "int32" and context.chip.arch.id != "3510":
        sums = loop("r", rows, lambda row: _scalar_sum(dst, src, row, mask))
        sums = sums if rows.most > 1 else block("", sums)
        return context.on_scalar_pipe("ReduceRepeat takes no integers here", sums)
    order = "" if kind == "sum" else ", AscendC::ReduceOrder::ORDER_ONLY_VALUE"
    api = f"AscendC::ReduceRepeat<AscendC::ReduceType::{kind.upper()}>"

    def call(row: Expr, repeats: Expr) -> Lines:
        tensors = f"{dst.at(row)}, {src.at(row, Expr())}"
        stride = src.row_stride if repeats.most > 1 else _REPEAT_BLOCKS
        return [f"{api}({tensors}, {mask}, {repeats}, 1, 1, {stride}{order});"]

    return in_pieces("r", rows, MAX_REPEATS, call)


def _scalar_sum(dst: Local, src: Rows, row: Expr, columns: Expr) -> Lines:
    """The scalar unit indexes from the start of a buffer, whose address is a whole block."""
    target, source = dst.at(row), src.at(row, Expr())
    return [
        "int64_t sum = 0;",
        *loop("c", columns, lambda c: [f"sum += {source.whole()}.GetValue({source.offset + c});"]),
        f"{target.whole()}.SetValue({target.offset}, static_cast<int32_t>(sum));",
    ]
