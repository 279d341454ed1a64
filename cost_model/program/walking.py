"""Visit and rewrite the nodes of a program."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar, cast

from cost_model.numeric import Int
from cost_model.program.bounds import simplified
from cost_model.program.memory import Place
from cost_model.program.nodes import (
    Block,
    Body,
    Compute,
    Copy,
    Each,
    Let,
    Loop,
    Node,
    Operand,
    Parameter,
    Sync,
    When,
)
from cost_model.program.sizes import Expr, Size

_Kind = TypeVar("_Kind", bound=Node)
CONTAINERS = (Loop, When, Block, Each)


def nodes_of(body: Iterable[Node], kind: type[_Kind], *, inside: bool = True) -> list[_Kind]:
    """The nodes of one kind, in order, at any depth. `inside` includes what library calls do."""
    found: list[_Kind] = []
    for node in body:
        if isinstance(node, kind):
            found.append(node)
        if isinstance(node, CONTAINERS):
            found += nodes_of(node.body, kind, inside=inside)
        elif inside and isinstance(node, Compute) and node.inside:
            found += nodes_of(node.inside, kind)
    return found


def with_body(node: Loop | When | Block | Each, body: Body) -> Node:
    return node if body == node.body else replace(node, body=body)


def rewritten(body: Body, change: Callable[[Node], Body]) -> Body:
    """Replace each node by the result of `change`. Inner nodes are replaced first."""
    done: list[Node] = []
    for node in body:
        if isinstance(node, CONTAINERS):
            node = with_body(node, rewritten(node.body, change))
        done += change(node)
    return tuple(done)


def places_of(node: Node) -> list[Place]:
    """The tensors of a call. The one that it writes comes first."""
    if isinstance(node, Copy):
        return [node.dst, node.src]
    return [each.place for each in node.operands] if isinstance(node, Compute) else []


def given_by(node: Node) -> Expr | None:
    """The symbol or name that a node defines for the nodes after it."""
    if isinstance(node, Let):
        return node.name
    return node.result if isinstance(node, Compute) else None


def sizes_of(node: Node) -> Iterator[Size]:
    """The sizes that a printable node itself holds, without those of its body."""
    found: list[Size] = []

    def note(size: Size) -> Size:
        found.append(size)
        return size

    with_sizes(node, note)
    if isinstance(node, Loop):
        return iter([simplified(node.piece.total), simplified(node.piece.step)])
    return iter(found)


def with_sizes(node: Node, change: Callable[[Size], Size]) -> Node:
    """A printable node with each of its own sizes changed. A loop keeps its piece."""

    def optional(size: Size | None) -> Size | None:
        return None if size is None else change(size)

    def moved(place: Place) -> Place:
        return place._replace(offset=change(place.offset))

    def operand(each: Operand) -> Operand:
        stride = each.repeat_stride
        stride = cast(Int, change(stride)) if isinstance(stride, Expr) else stride
        return Operand(moved(each.place), each.block_stride, stride)

    def parameter(value: Parameter) -> Parameter:
        if isinstance(value, tuple):
            return tuple(map(change, value))
        return value if isinstance(value, str | bool | float) else change(value)

    match node:
        case When():
            return replace(node, condition=change(node.condition))
        case Let():
            return replace(node, value=change(node.value))
        case Sync():
            return replace(node, flag=optional(node.flag))
        case Copy():
            params = {name: parameter(value) for name, value in node.params.items()}
            return replace(node, dst=moved(node.dst), src=moved(node.src), params=params)
        case Compute():
            return replace(
                node,
                operands=tuple(map(operand, node.operands)),
                count=optional(node.count),
                mask=optional(node.mask),
                repeats=optional(node.repeats),
                scalar=node.scalar if isinstance(node.scalar, float) else optional(node.scalar),
                arguments=tuple(map(change, node.arguments)),
            )
    return node
