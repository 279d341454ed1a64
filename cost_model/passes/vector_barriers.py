"""Insert a barrier between vector calls that depend on each other."""

from __future__ import annotations

from collections.abc import Collection
from itertools import takewhile
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.isa import instruction
from cost_model.program import (
    CONTAINERS,
    Block,
    Body,
    Compute,
    Each,
    Loop,
    Node,
    Sync,
    nodes_of,
    with_body,
)


class _Touched(NamedTuple):
    """The buffers that vector calls read and write."""

    read: frozenset[str] = frozenset()
    written: frozenset[str] = frozenset()

    @classmethod
    def by(cls, body: Body) -> _Touched:
        calls = [each for each in nodes_of(body, Compute) if each.api.pipe == "V"]
        names = [[operand.place.buffer.name for operand in call.operands] for call in calls]
        read = frozenset(name for each in names for name in each[1:])
        return cls(read, frozenset(each[0] for each in names))

    def plus(self, other: _Touched) -> _Touched:
        return _Touched(self.read | other.read, self.written | other.written)

    def clashes(self, later: _Touched) -> frozenset[str]:
        return self.written & (later.read | later.written) | self.read & later.written


def with_vector_barriers(
    chip: Chip, body: Body, queued: Collection[str], *, has_one_tile: bool = False
) -> Body:
    """A `queued` buffer passes through a copy before the next tile's vector calls see it."""
    barrier = Sync(instruction(chip, "PipeBarrier"), ("V",))

    def repeats(node: Node) -> bool:
        if isinstance(node, Each):
            return node.over != "leader" and not has_one_tile
        return isinstance(node, Loop)

    def ordered(nodes: Body) -> tuple[Body, _Touched]:
        """Also gives what the calls after the last barrier touch."""
        done: list[Node] = []
        pending = _Touched()
        for node in nodes:
            touched = left = _Touched.by((node,))
            if pending.clashes(touched):
                done.append(barrier)
                pending = _Touched()
            if isinstance(node, CONTAINERS) and not (isinstance(node, Block) and node.independent):
                inner, left = ordered(node.body)
                again = left.clashes(_Touched.by(_before_barrier(inner, barrier)))
                if repeats(node) and again.difference(queued if isinstance(node, Each) else ()):
                    inner, left = (*inner, barrier), _Touched()
                node = with_body(node, inner)
            done.append(node)
            pending = pending.plus(left)
        return tuple(done), pending

    return ordered(body)[0]


def _before_barrier(body: Body, barrier: Sync) -> Body:
    """What can run before the first barrier that always runs."""
    return tuple(takewhile(lambda node: node is not barrier, body))
