"""Build loops and conditions. Those that no candidate needs are left out."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from cost_model.numeric import Int, Truth, always, never
from cost_model.program.bounds import full
from cost_model.program.nodes import Body, Each, Loop, Node, When
from cost_model.program.sizes import Expr, Piece, Size


def in_pieces(
    name: str, total: Size, most: Int, body: Callable[[Size, Size], Body], length_name: str = ""
) -> Body:
    """`body(start, length)` for each piece of `total`, none longer than `most`.

    `total` is at least 1, and is largest for a full tile.
    """
    if not isinstance(most, Expr) and always(full(total) <= most):
        return body(0, total)
    piece = Piece(length_name or f"{name}Count", name, total, most)
    return (Loop(piece, body(piece.start, piece)),)


def loop(name: str, count: Size, body: Callable[[Size], Body]) -> Body:
    """`body(index)` for each index below `count`."""
    return in_pieces(name, count, 1, lambda index, _: body(index))


def nested(
    counts: Sequence[Size], body: Callable[[list[Size]], Body], chosen: Sequence[Size] = ()
) -> Body:
    """`body(indices)` in one loop per count, outermost first."""
    if len(chosen) == len(counts):
        return body(list(chosen))
    depth = len(chosen)
    return loop(f"i{depth}", counts[depth], lambda index: nested(counts, body, [*chosen, index]))


def either_way(condition: Truth, if_true: Callable[[], Body], if_false: Callable[[], Body]) -> Body:
    """A choice that is made for each candidate before the kernel runs."""
    if always(condition):
        return if_true()
    if never(condition):
        return if_false()
    return When(condition, if_true()), When(~condition, if_false())


def for_each_tile(*body: Node) -> Each:
    """The loop of a kernel that reduces nothing."""
    return Each("unit", (Each("tile", body),))
