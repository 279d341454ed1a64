"""How often each call of a program runs, in closed form.

A count is a product of factors, summed over the pieces of the loops around the call. A loop has
full pieces and at most one tail, so each sum has two terms. Factors that share no piece are summed
separately, and a sum that several calls share is computed once.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import mul
from typing import Literal, NamedTuple

import numpy as np

from cost_model.numeric import Int, Num, ceil_div, maximum, never
from cost_model.program.bounds import full
from cost_model.program.nest import LoopNest
from cost_model.program.nodes import Block, Body, Compute, Each, Loop, Node, When
from cost_model.program.sizes import (
    OPERATIONS,
    Expr,
    NamedSize,
    Piece,
    Size,
    Symbol,
    symbols_in,
)

Level = Literal["core", "unit", "tile", "leader"]


class Context(NamedTuple):
    """The position of a node: the innermost `Each`, and the loops and conditions inside that."""

    level: Level = "core"
    loops: tuple[Piece, ...] = ()
    conditions: tuple[Size, ...] = ()
    in_library: bool = False


def with_contexts(body: Body, context: Context | None = None) -> Iterator[tuple[Node, Context]]:
    """Every node that holds no body of its own, with those inside library calls."""
    context = context or Context()
    for node in body:
        if isinstance(node, Each):
            yield from with_contexts(node.body, context._replace(level=node.over))
        elif isinstance(node, Loop):
            loops = (*context.loops, node.piece)
            yield from with_contexts(node.body, context._replace(loops=loops))
        elif isinstance(node, When):
            conditions = (*context.conditions, node.condition)
            yield from with_contexts(node.body, context._replace(conditions=conditions))
        elif isinstance(node, Block):
            yield from with_contexts(node.body, context)
        else:
            yield node, context
            if isinstance(node, Compute) and node.inside:
                yield from with_contexts(node.inside, context._replace(in_library=True))


def walked_axes(nest: LoopNest, level: Level) -> Sequence[int]:
    """The axes of the view whose tiles the loops at that level go through."""
    return () if level == "core" else range(len(nest.view)) if level == "tile" else nest.kept


def runs_per_window(nest: LoopNest, level: Level) -> Num:
    """How often, over all cores, a node at that level runs for one position of those axes."""
    if level == "core":
        return nest.useful_cores
    runs = nest.passes * (nest.cores if nest.shared else 1)
    if level == "tile":
        return runs * nest.live_share
    return runs * nest.reduce_splits if level == "unit" else runs


class CallCounter:
    """Totals over all the cores of one group."""

    def __init__(self, nest: LoopNest) -> None:
        self._nest = nest
        self._counts = dict(zip(nest.pieces, nest.counts, strict=True))
        self._sums: dict[tuple[object, ...], Num] = {}

    def total(self, context: Context, amount: Size = 1) -> Num:
        """The sum of `amount` over every time that a node in this context runs."""
        weight: Int = 1
        factors = []
        for factor in (*map(_as_factor, context.conditions), *_factors(amount)):
            if isinstance(factor, Expr):
                factors.append(factor)
            else:
                weight = factor if type(weight) is int and weight == 1 else weight * factor
        key = (context.level, context.loops, *factors)
        if key not in self._sums:
            self._sums[key] = self._summed(context, factors)
        return self._sums[key] if type(weight) is int and weight == 1 else self._sums[key] * weight

    def _summed(self, context: Context, factors: list[Expr]) -> Num:
        nest = self._nest
        tiles = [nest.pieces[axis] for axis in walked_axes(nest, context.level)]
        total: Num = runs_per_window(nest, context.level) * 1.0
        for piece in reversed((*tiles, *context.loops)):
            inside = [factor for factor in factors if piece in symbols_in(factor)]
            if not inside and piece in self._counts:
                total = total * self._counts[piece]
                continue
            factors = [factor for factor in factors if piece not in symbols_in(factor)]
            summed = _Sum(piece, reduce(mul, inside, 1))
            if nest.segments and piece is nest.pieces[nest.segment_axis]:
                total = total * self._over_segments(summed)
            else:
                factors.append(summed)
        for factor in factors:
            if (factor,) not in self._sums:
                self._sums[factor,] = _value(factor, {})
            total = total * self._sums[factor,]
        return total

    def _over_segments(self, summed: _Sum) -> Num:
        """Sum over the segments.

        Each class of segments is one row, so full pieces are computed once.
        """
        nest, length = self._nest, self._nest.segment.length
        if (summed,) in self._sums:
            return self._sums[summed,]
        if isinstance(length, Symbol):
            classes = [[nest.segments[index] for index in each] for each in nest.segment_classes]
            means = np.array([[round(sum(each) / len(each))] for each in classes])
            totals = np.array(list(map(len, classes))) @ np.asarray(summed.value({length: means}))
            self._sums[summed,] = totals if totals.size > 1 else float(totals.item())
        else:
            self._sums[summed,] = len(nest.segments) * summed.value({})
        return self._sums[summed,]


class _Sum(Expr):
    """`amount`, summed over the pieces of a loop."""

    def __init__(self, piece: Piece, amount: Size) -> None:
        own = (piece,) if isinstance(amount, Expr) else (piece.total, piece.step)
        super().__init__("sum", amount, *own)
        self.piece, self.amount = piece, amount
        self._symbols = symbols_in(amount) - {piece} | symbols_in(piece.total)

    def value(self, lengths: dict[Symbol, Num]) -> Num:
        piece, amount = self.piece, self.amount
        total = _value(piece.total, lengths)
        if isinstance(piece.total, Expr) and not isinstance(piece.total, Piece):
            total = maximum(total, 0)
        if amount is piece:
            return total
        if not isinstance(amount, Expr):
            return ceil_div(total, piece.step)
        whole, tail = divmod(total, piece.step)
        result: Num = whole * 1.0
        if not never(whole):
            result = result * _value(amount, lengths | {piece: piece.step})
        if not never(tail):
            result = result + (tail > 0) * _value(amount, lengths | {piece: tail})
        return result


def _value(size: Size, lengths: dict[Symbol, Num]) -> Num:
    if not isinstance(size, Expr):
        return size
    if isinstance(size, _Sum):
        return size.value(lengths)
    if isinstance(size, Symbol):
        return lengths[size] if size in lengths else full(size)
    if isinstance(size, NamedSize):
        return _value(size.value, lengths)
    values = [_value(arg, lengths) for arg in size.args]
    return values[0] > 0 if size.op == "positive" else OPERATIONS[size.op](*values)


def _as_factor(condition: Size) -> Size:
    return Expr("positive", condition) if isinstance(condition, Expr) else condition > 0


def _factors(amount: Size) -> list[Size]:
    if type(amount) is Expr and amount.op == "mul":
        return [factor for arg in amount.args for factor in _factors(arg)]
    return [amount]
