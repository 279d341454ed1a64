"""Split vector work into calls that keep to the limits of their fields."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from cost_model.dtypes import BLOCK_BYTES
from cost_model.isa import BLOCKS_PER_REPEAT, REPEAT_BYTES
from cost_model.numeric import Int, Truth, ceil_div, never, pick
from cost_model.program import (
    Block,
    Body,
    Compute,
    Node,
    Operand,
    Place,
    Program,
    Rows,
    Size,
    Sweep,
    When,
    either_way,
    full,
    in_pieces,
    loop,
    rewritten,
)


def split_vector_calls(program: Program) -> Program:
    return program.with_bodies(lambda group: rewritten(group.body, _split))


def _split(node: Node) -> Body:
    if isinstance(node, Sweep):
        return _swept(node)
    if isinstance(node, Compute) and node.api.pipe == "V":
        calls = _within_repeat_limit(node)
        return calls if calls[0] is node else (Block(calls, independent=True),)
    return (node,)


def _within_repeat_limit(call: Compute) -> Body:
    api = call.api
    if call.repeats is not None:
        return in_pieces(
            "repeat",
            call.repeats,
            api.max_repeats,
            lambda first, repeats: (
                call if repeats is call.repeats else _part(call, first, repeats),
            ),
        )
    if call.count is None or not api.limits_count:
        return (call,)

    def counted(first: Size, count: Size) -> Body:
        operands = tuple(
            each
            if api.whole_source and position == 1
            else each._replace(place=each.place.at(first))
            for position, each in enumerate(call.operands)
        )
        return (call if count is call.count else replace(call, operands=operands, count=count),)

    most = api.max_repeats * REPEAT_BYTES // call.element_bytes
    return in_pieces("first", call.count, most, counted)


def _part(call: Compute, first: Size, repeats: Size) -> Compute:
    operands = []
    for position, each in enumerate(call.operands):
        size = each.place.element_bytes
        step = call.api.advance_bytes(position, size, each.repeat_stride) // size
        operands.append(each._replace(place=each.place.at(first * step)))
    return replace(call, operands=tuple(operands), repeats=repeats)


def _swept(sweep: Sweep) -> Body:
    """A call for each row, or for each strip that is one repeat wide, whichever makes fewer."""
    api, dst = sweep.api, sweep.operands[0]
    rows, strips = full(sweep.rows), ceil_div(full(sweep.columns), _lanes(sweep))
    can_strip: Truth = dst.place.element_bytes < 8
    can_row: Truth = True
    for each in sweep.operands:
        can_strip = can_strip & (full(each.row_stride) <= api.max_repeat_stride)
        can_row = can_row & (_strip_stride(each) <= api.max_repeat_stride)
    strip_calls = strips * ceil_div(rows, api.max_repeats)
    row_calls = rows * ceil_div(strips, api.max_repeats)
    is_fewer = pick(can_row, strip_calls < row_calls + (strips == 1), True)
    calls = either_way(can_strip & is_fewer, lambda: _by_strip(sweep), lambda: _by_row(sweep))
    # Where calls accumulate into one place, each must wait for the one before it.
    accumulates = (dst.row_stride == 0) & (rows > 1) if dst.advances else strips > 1
    return (Block(calls, independent=True),) if never(accumulates) else calls


def _by_strip(sweep: Sweep) -> Body:
    several = full(sweep.rows) > 1
    strides = [pick(several, each.row_stride, BLOCKS_PER_REPEAT) for each in sweep.operands]

    def strip(column: Size, mask: Size) -> Body:
        return _within_repeat_limit(_call(sweep, 0, column, mask, sweep.rows, strides))

    return in_pieces("c", sweep.columns, _lanes(sweep), strip, "mask")


def _by_row(sweep: Sweep) -> Body:
    columns, lanes = sweep.columns, _lanes(sweep)
    strides = [_strip_stride(each) for each in sweep.operands]

    def counted(row: Size) -> Body:
        operands = tuple(Operand(_at(each, row, 0)) for each in sweep.operands)
        return (Compute(sweep.api, operands, count=columns),)

    def masked(row: Size) -> Body:
        whole, tail = columns // lanes, columns % lanes
        plain = [BLOCKS_PER_REPEAT] * len(strides)
        return (
            When(whole, _within_repeat_limit(_call(sweep, row, 0, lanes, whole, strides))),
            When(tail, (_call(sweep, row, whole * lanes, tail, 1, plain),)),
        )

    is_dense = all(never(stride != BLOCKS_PER_REPEAT) for stride in strides)
    return loop("r", sweep.rows, counted if is_dense and sweep.api.has_count_form else masked)


def _call(
    sweep: Sweep, row: Size, column: Size, mask: Size, repeats: Size, strides: Sequence[Int]
) -> Compute:
    operands = tuple(
        Operand(_at(each, row, column), each.block_stride, stride)
        for each, stride in zip(sweep.operands, strides, strict=True)
    )
    return Compute(sweep.api, operands, mask=mask, repeats=repeats)


def _lanes(sweep: Sweep) -> int:
    return REPEAT_BYTES // sweep.operands[0].place.element_bytes


def _strip_stride(operand: Rows) -> Int:
    return BLOCKS_PER_REPEAT * operand.block_stride if operand.advances else 0


def _at(operand: Rows, row: Size, column: Size) -> Place:
    place = operand.place
    down = row * operand.row_stride * (BLOCK_BYTES // place.element_bytes) if _moves(row) else 0
    along = column * operand.block_stride if operand.advances and _moves(column) else 0
    return place.at(down + along)


def _moves(index: Size) -> bool:
    return type(index) is not int or index != 0
