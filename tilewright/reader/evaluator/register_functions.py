"""A function of register code becomes one node, however many instructions it runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from cost_model.isa import (
    ACCUMULATING,
    LANE_BY_LANE,
    MAX_LOCAL_BYTES,
    REDUCING,
    REGISTER_BYTES,
    first_set,
    instruction,
    repeated,
)
from cost_model.program import Loop, Node, Operand, Position, full, nodes_of
from tilewright.reader.doubt import Doubt, Reach
from tilewright.reader.evaluator.machine import Machine
from tilewright.reader.evaluator.objects import FROM_DATA, Object, View
from tilewright.reader.gaps import NO_CAUSES
from tilewright.reader.nodes import Access, Read, ReadRegisters, RegisterMove


@dataclass(eq=False, kw_only=True)
class Step(Read):
    """One instruction. It is a node only until its function ends."""

    name: str
    registers: tuple[Object | None, ...]
    """One item for each argument."""
    active_bytes: int | None
    """The number of leading bytes of a register that its mask enables, if that is known."""
    move: RegisterMove | None


@contextmanager
def register_function(m: Machine, span: Position) -> Iterator[None]:
    """Join the instructions that are evaluated inside, unless an outer function will."""
    if m.in_register_function:
        yield
        return
    start, doubt, m.in_register_function = len(m.run.body), m.current_doubt(), True
    traced = len(m.run.trace)
    mark = m.mark()
    try:
        yield
        # The vendor does not document whether an outer pointer stays where the instructions moved
        # it.
        for cell in m.before(mark):
            if isinstance(cell.value, View) and cell.value.is_raw:
                m.write(cell, cell.value.at(FROM_DATA))
    finally:
        m.in_register_function = False
        del m.run.trace[traced:]
        body = m.run.body[start:]
        steps = _steps_of(body)
        m.run.body[start:] = [each for each in body if not nodes_of([each], Step)]
        if any(step.move for step in steps):
            m.batch += 1
            m.emit(_joined(m, steps, span, doubt))


def _joined(m: Machine, steps: list[Step], span: Position, doubt: Doubt) -> ReadRegisters:
    _find_used_bytes(steps)
    moves = tuple(step.move for step in steps if step.move)
    counts = Counter[str]()
    for step in steps:
        counts[step.name] += step.times
    accesses = _merged(moves)
    unsure = (step.doubt.causes for step in steps if step.doubt.reach > Reach.DATA)
    return ReadRegisters(
        instruction(m.program.chip, "asc_vf_call"),
        tuple(Operand(each.place) for each in accesses),
        position=span,
        doubt=doubt,
        unknowns=NO_CAUSES.union(*(step.unknowns for step in steps), *unsure),
        repeats=sum(step.times for step in steps if not step.move),
        accesses=accesses,
        moves=moves,
        instructions=dict(counts),
    )


def _steps_of(body: Sequence[Node]) -> list[Step]:
    """The instructions in order.

    A move inside a `Loop` is extended to cover the skipped iterations.
    """
    steps: list[Step] = []
    for node in reversed(body):
        if isinstance(node, Loop):
            inner, trips = _steps_of(node.body), int(full(node.piece.total))
            for index, step in enumerate(inner):
                later = steps[-1 - index] if index < len(steps) else None
                if step.move:
                    is_same = later and later.position == step.position
                    _stretch(step.move, later.move if later and is_same else None, trips)
            steps += reversed(inner)
        else:
            steps += reversed(nodes_of([node], Step))
    return steps[::-1]


def _stretch(move: RegisterMove, later: RegisterMove | None, trips: int) -> None:
    """Extend a move to cover `trips` iterations.

    `later` is the same move after those iterations.
    """
    access = move.access
    start, end = access.place.offset_bytes, later.access.place.offset_bytes if later else None
    if start is None or end is None or access.bits is None or end < start or (end - start) % trips:
        move.access = access._replace(bits=None, end=0, is_exact=False)
        return
    bits = repeated(access.bits, trips, (end - start) // trips)
    is_exact = access.is_exact and bool(later and later.access.is_exact)
    move.access = access._replace(bits=bits, end=bits.bit_length(), is_exact=is_exact)


def _find_used_bytes(steps: Sequence[Step]) -> None:
    """Follow each register back from the stores, to find the bytes of each load that are used."""
    needs: dict[Object | None, tuple[int, RegisterMove | None, bool]] = {}
    """For each register: how many leading bytes are needed, by which store, and whether a
    reduction reads them.
    """
    need: tuple[int, RegisterMove | None, bool]
    for step in reversed(steps):
        move, active = step.move, step.active_bytes or 0
        result, *others = step.registers or (None,)
        if move and move.access.writes:
            is_single = move.size_bytes < 8 and move.used_bytes
            size = min(active, REGISTER_BYTES if move.name == "StoreAlign" else move.used_bytes)
            need, sources = (1 if is_single else size, move, False), others[:1]
        else:
            size, store, is_reduced = needs.pop(result, (0, None, False))
            sources = [result, *others] if step.name in ACCUMULATING else others
            if move:
                move.used_bytes = max(move.used_bytes, move.size_bytes * size // REGISTER_BYTES)
                move.reduced_into = store if is_reduced else None
                continue
            if step.name in REDUCING:
                need = (active if size else 0, store, True)
            elif step.name in ACCUMULATING or LANE_BY_LANE.fullmatch(step.name):
                need = (min(size, active), store, is_reduced)
            else:
                continue
        for source in filter(None, sources):
            if need[0] > needs.get(source, (0,))[0]:
                needs[source] = need


def _merged(moves: Sequence[RegisterMove]) -> tuple[Access, ...]:
    """Merge the moves of each buffer and direction into certain and possible accesses.

    Stores come first.
    """
    groups: dict[object, list[Access]] = {}
    for move in moves:
        access = move.access
        parts = [access]
        if access.bits is not None and move.used_bytes and not access.is_exact and access.reads:
            parts.append(access._replace(bits=first_set(move.used_bytes), is_exact=True))
        for part in parts:
            whole = part.place.buffer, getattr(part.place, "given_by", None)
            groups.setdefault((whole, part.writes, part.is_exact), []).append(part)
    return tuple(sorted(map(_union, groups.values()), key=lambda each: not each.writes))


def _union(parts: list[Access]) -> Access:
    lowest = min(parts, key=lambda each: each.place.offset_bytes or 0)
    bits, base = 0, lowest.place.offset_bytes or 0
    for part in parts:
        offset = part.place.offset_bytes
        if part.bits is None or offset is None or offset - base > MAX_LOCAL_BYTES:
            return Access(lowest.place, lowest.reads, lowest.writes)
        bits |= part.bits << offset - base
    return lowest._replace(bits=bits, end=bits.bit_length(), alignment_bytes=1)
