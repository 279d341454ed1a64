"""Write every size in its simplest form, and leave out what can never run. For one candidate."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from cost_model.program import (
    CONTAINERS,
    CORE,
    COUNTERS,
    SET,
    Block,
    Body,
    Compute,
    Expr,
    Given,
    Let,
    Loop,
    NamedSize,
    Node,
    Program,
    Size,
    Symbol,
    Table,
    When,
    bounds_of,
    given_by,
    named,
    nodes_of,
    places_of,
    rewritten,
    simplified,
    sizes_of,
    smaller,
    symbols_in,
    with_sizes,
)


def simplify(program: Program) -> Program:
    def body(nodes: Body) -> Body:
        used, _ = _without_unused_lets(_with_named_counts(_simplified(nodes, frozenset())))
        return _declared(used, frozenset({CORE, *COUNTERS}))

    return program.with_bodies(lambda group: body(group.body))


def with_named_pitches(program: Program) -> Program:
    """A row length that the host gives, rounded up to whole blocks, gets a name."""

    def renamed(size: Size) -> Size:
        if not isinstance(size, Expr) or isinstance(size, Symbol | NamedSize | Table):
            return size
        if size.op == "align_up" and all(isinstance(each, Given) for each in symbols_in(size)):
            return named("pitch", size)
        return Expr(size.op, *map(renamed, size.args))

    def change(node: Node) -> Body:
        return (with_sizes(node, lambda size: renamed(simplified(size))),)

    return program.with_bodies(lambda group: rewritten(group.body, change))


def _simplified(body: Body, known: frozenset[Size]) -> Body:
    """`known` holds the sizes that are above 0 here."""
    done: list[Node] = []
    for node in body:
        if isinstance(node, Loop):
            done += _loop(node, known)
        elif isinstance(node, When):
            done += _guarded(simplified(node.condition), node.body, known)
        elif isinstance(node, Block):
            inner = _simplified(node.body, known)
            is_needed = (
                node.comment or node.is_round or any(isinstance(each, Let) for each in inner)
            )
            done += [replace(node, body=inner)] if inner and is_needed else inner
        else:
            done.append(with_sizes(node, simplified))
    return tuple(done)


def _loop(node: Loop, known: frozenset[Size]) -> Body:
    piece = node.piece
    total = simplified(piece.total)
    if not isinstance(piece.step, Expr) and bounds_of(total).most <= piece.step:
        return _guarded(total, node.body, known)
    length = Let(piece, smaller(piece.step, total - piece.start))
    body = _simplified((length, *node.body), known)
    return (replace(node, body=body),) if _has_calls(body) else ()


def _guarded(condition: Size, body: Body, known: frozenset[Size]) -> Body:
    bounds = bounds_of(condition)
    if bounds.most <= 0:
        return ()
    body = _simplified(body, known | {condition})
    if bounds.least > 0 or condition in known:
        return body
    return (When(condition, body),) if _has_calls(body) else ()


def _has_calls(body: Body) -> bool:
    return any(not isinstance(node, Let) for node in body)


def _with_named_counts(body: Body) -> Body:
    """Give a name to each count that several calls compute."""
    counts = Counter(call.count for call in nodes_of(body, Compute, inside=False))

    def with_name(node: Node) -> Body:
        if isinstance(node, Compute) and node.count is not None and counts[node.count] > 1:
            return (replace(node, count=simplified(named("count", node.count))),)
        return (node,)

    return rewritten(body, with_name)


def _without_unused_lets(body: Body) -> tuple[Body, set[Symbol]]:
    """Also gives the symbols that the body needs from outside."""
    done: list[Node] = []
    needed: set[Symbol] = set()
    for node in reversed(body):
        if isinstance(node, Let):
            if node.name not in needed:
                continue
            needed.discard(node.name)
        elif isinstance(node, CONTAINERS):
            inner, inner_needs = _without_unused_lets(node.body)
            node, needed = replace(node, body=inner), needed | inner_needs
        needed.update(*map(symbols_in, sizes_of(node)))
        if any(place.buffer.sets > 1 for place in places_of(node)):
            needed.add(SET)
        done.append(node)
    return tuple(reversed(done)), needed


def _declared(body: Body, visible: frozenset[Expr]) -> Body:
    """Declare each named value just before its first use, outside the loops that it can leave."""
    done: list[Node] = []
    for node in body:
        for each in _named_in((node,)):
            is_known = all(isinstance(symbol, Given) for symbol in symbols_in(each) - visible)
            if each not in visible and is_known:
                done.append(Let(each, each.value if isinstance(each, NamedSize) else each))
                visible |= {each}
        if isinstance(node, CONTAINERS):
            own = {node.piece.start} if isinstance(node, Loop) else set()
            node = replace(node, body=_declared(node.body, visible | own))
        done.append(node)
        if (given := given_by(node)) is not None:
            visible |= {given}
    return tuple(done)


def _named_in(body: Body) -> Iterator[NamedSize | Table]:
    """Each after those that it uses."""

    def visit(size: Size) -> Iterator[NamedSize | Table]:
        if isinstance(size, Expr) and not isinstance(size, Symbol):
            for arg in size.args:
                yield from visit(arg)
            if isinstance(size, NamedSize | Table):
                yield size

    for node in nodes_of(body, Node, inside=False):
        for size in sizes_of(node):
            yield from visit(size)
