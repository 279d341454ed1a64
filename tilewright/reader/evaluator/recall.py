"""A costly loop of cube code is run once, however often it is started in the same state.

Tiles and cube cores mostly differ only in where their GM tensors start. So the state at the head of
a loop is compared without those addresses, and the earlier calls are moved to the new ones.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from cost_model.program import Loop, Node, Place, nodes_of
from tilewright.reader.evaluator import templates
from tilewright.reader.evaluator.lockstep import comparable
from tilewright.reader.evaluator.machine import Flow, Machine, Operation
from tilewright.reader.evaluator.objects import (
    UNSET,
    Array,
    Cell,
    Int,
    Object,
    Overloads,
    Pointer,
    Scope,
    Symbol,
    Unknown,
    Value,
    View,
)
from tilewright.reader.front import syntax as s
from tilewright.reader.limits import LOOP_STEPS
from tilewright.reader.nodes import HeldPlace, ReadCompute, ReadCopy, ReadSync
from tilewright.reader.trace import Skip, Step

_MOST_KEPT = 8
"""The largest number of runs that are kept for one loop."""


@dataclass(eq=False)
class _Base:
    """Marks a GM tensor as it was at the head of a loop, and each slice of that tensor."""

    outer: Any


class _Run(NamedTuple):
    before: list[Value]
    """The value of each cell that the loop can reach."""
    after: dict[int, Value]
    body: list[Node]
    trace: list[Step]
    operations: list[Operation]
    first_step: int
    batches: tuple[int, int]


def recalled(m: Machine, node: s.Loop, scope: Scope, run: Callable[[], Flow]) -> Flow:
    """Repeat an earlier run of the loop if one matches.

    Otherwise call `run`, which runs the loop.
    """
    kept: dict[object, _Run] | None = m.program.cache.setdefault(("runs", node), {})
    if kept is None or not m.program.cube or m.frame.exits or m.guards:
        return run()
    cells: dict[Cell, None] = {}
    key = (m.doubt, *_state(m, scope, cells))
    m.steps += len(cells) // 4
    if key in kept and _replay(m, kept[key], list(cells)):
        return None
    steps = m.steps
    flow, record = _record(m, list(cells), run)
    if m.steps - steps < LOOP_STEPS and not kept:
        m.program.cache["runs", node] = None
    elif record and len(kept) < _MOST_KEPT:
        kept[key] = record
    return flow


def _state(m: Machine, scope: Scope | None, cells: dict[Cell, None]) -> Iterator[object]:
    """Yield everything that a loop may read, and add each cell that is found to `cells`."""
    values: list[Value] = [m.frame.this]
    while scope and scope.homes is None and not scope.owner:
        values += scope.names.values()
        scope = scope.parent
    # A mode that is off may not have a register yet.
    modes = {k: c for k, c in m.registers.items() if c.value is not None and c.value is not False}
    yield from (scope, *modes)
    values += modes.values()
    while values:
        value = values.pop()
        if isinstance(value, Cell) and value not in cells:
            cells[value] = None
            yield value.path if value.value is UNSET else ""
            values.append(value.value)
        elif isinstance(value, Object | Array | Pointer):
            yield getattr(value, "position", 0)
            values += value.fields.values() if isinstance(value, Object) else value.cells
        else:
            yield _outline(value)


def _outline(value: Value) -> object:
    if isinstance(value, View):
        offset = None if _is_movable(value) else _outline(value.offset)
        region = value.region._replace(start=None), comparable(value.region.start)
        return region, templates.key_of([value.element]), offset, value.is_raw
    if isinstance(value, Unknown):
        return value.causes, value.step, value.rest, value.path
    if isinstance(value, Int):
        return comparable(value.value), comparable(value.exact)
    if isinstance(value, Overloads | Cell):
        return value.name if isinstance(value, Cell) else object()  # A lambda sees other cells.
    if isinstance(value, float | bool | Symbol):
        return value
    return templates.key_of([value]) if hasattr(value, "kind") else type(value)


def _is_movable(value: Value) -> bool:
    is_gm = isinstance(value, View) and value.region.memory == "gm"
    return is_gm and isinstance(value.offset, Int) and value.offset.exact is None


def _record(m: Machine, cells: list[Cell], run: Callable[[], Flow]) -> tuple[Flow, _Run | None]:
    """Run a loop and record it.

    There is no record if the loop reads the core's number, or does more than make plain
    calls.
    """
    core, operations = m.run, m.operations
    assert operations is not None
    for cell in cells:
        if _is_movable(cell.value):
            cell.value = cell.value._replace(given_by=_Base(cell.value.given_by))
    before, mark, batch = [cell.value for cell in cells], m.mark(), m.batch
    nodes, steps, noted = len(core.body), len(core.trace), len(operations)
    effects = _effects(m)
    had_read_core, core.reads_core = core.reads_core, False
    try:
        flow = run()
    finally:
        reads_core, core.reads_core = core.reads_core, core.reads_core or had_read_core
    changed, body, trace = m.before(mark), core.body[nodes:], core.trace[steps:]
    after = {index: cell.value for index, cell in enumerate(cells) if cell in changed}
    is_plain = all(map(_is_plain, trace)) and all(map(_is_plain_value, after.values()))
    if flow or reads_core or not is_plain or len(after) < len(changed) or effects != _effects(m):
        return flow, None
    clones: dict[Any, Any] = {}
    body = list(_cloned(body, clones))
    trace = [clones.get(step, step) for step in trace]
    after = {index: _held(value, clones) for index, value in after.items()}
    return flow, _Run(before, after, body, trace, operations[noted:], steps, (batch, m.batch))


def _effects(m: Machine) -> tuple[object, ...]:
    run = m.run
    notes = (run.unread, run.untracked_roots, run.possible_sites, m.notes, m.frame.exits)
    return run.exact, run.takes_turns, run.skipped_steps, *map(len, notes)


def _is_plain(step: Step) -> bool:
    if isinstance(step, ReadCopy):
        return step.checked and not step.unknowns and step.unwrapped_address is None
    if isinstance(step, ReadCompute):
        return step.api.pipe in ("MTE1", "M")
    return isinstance(step, ReadSync | Skip)


def _is_plain_value(value: Value) -> bool:
    return isinstance(value, Int | float | Unknown | Symbol | View)


def _replay(m: Machine, earlier: _Run, cells: list[Cell]) -> bool:
    """Repeat a recorded run at the current GM addresses.

    Return False and do nothing if an address cannot be moved or would leave its tensor.
    """
    clones: dict[Any, Any] = {}
    moves: dict[_Base, tuple[int, Any]] = {}
    for old, cell in zip(earlier.before, cells, strict=True):
        if _is_movable(old):
            moves[old.given_by] = (cell.value.offset.value - old.offset.value, cell.value.given_by)
        elif isinstance(old, View) and old.given_by:
            clones[old.given_by] = cell.value.given_by
    body = list(_cloned(earlier.body, clones))
    for call in nodes_of(body, ReadCopy):
        call.batch += m.batch - earlier.batches[0]
        if call.gm_side and not _move(call, _move_of(call.base, moves)):
            return False
    after = {index: _held(value, clones) for index, value in earlier.after.items()}
    for index, value in after.items():
        if isinstance(value, View) and value.region.memory == "gm":
            if not (_is_movable(value) and (move := _move_of(value.given_by, moves))):
                return False
            assert isinstance(value.offset, Int)
            offset = replace(value.offset, value=value.offset.value + move[0])
            after[index] = value._replace(offset=offset, given_by=move[1])
    for index, value in after.items():
        m.write(cells[index], value)
    later = len(m.run.trace) - earlier.first_step
    m.run.body += body
    m.run.trace += (
        step._replace(first=step.first + later) if isinstance(step, Skip) else clones[step]
        for step in earlier.trace
    )
    assert m.operations is not None
    m.operations += earlier.operations
    m.batch += earlier.batches[1] - earlier.batches[0]
    m.spend(2 * len(earlier.trace))
    return True


def _move_of(base: Any, moves: dict[_Base, tuple[int, Any]]) -> tuple[int, Any] | None:
    while isinstance(base, _Base) and base not in moves:
        base = base.outer
    return moves.get(base)


def _move(call: ReadCopy, move: tuple[int, Any] | None) -> bool:
    if move is None or move[0] % call.gm.element_bytes:
        return False
    setattr(call, call.gm_side or "", call.gm.at(move[0] // call.gm.element_bytes))
    call.base, room = move[1], call.gm.room_bytes
    return room is None or not call.gm_repeats or call.gm_reach.end <= room


def _cloned(body: Iterable[Node], clones: dict[Any, Any]) -> Iterator[Node]:
    """Copy the nodes, and add each call to `clones`.

    References to calls are replaced by their clones.
    """

    def place(old: Place) -> Place:
        if not isinstance(old, HeldPlace):
            return old
        new = HeldPlace(*old)
        new.given_by = clones.get(old.given_by, old.given_by)
        return new

    for node in body:
        if isinstance(node, Loop):
            yield replace(node, body=tuple(_cloned(node.body, clones)))
            continue
        clones[node] = clone = copy.copy(node)
        if isinstance(clone, ReadCopy):
            clone.src, clone.dst = place(clone.src), place(clone.dst)
        elif isinstance(clone, ReadCompute):
            clone.operands = tuple(o._replace(place=place(o.place)) for o in clone.operands)
            clone.accesses = tuple(a._replace(place=place(a.place)) for a in clone.accesses)
        elif isinstance(clone, ReadSync):
            clone.allocation = clones.get(clone.allocation, clone.allocation)
            clone.tensor = clones.get(clone.tensor, clone.tensor)
        yield clone


def _held(value: Value, clones: dict[Any, Any]) -> Value:
    is_cloned = isinstance(value, View) and value.given_by in clones
    return value._replace(given_by=clones[value.given_by]) if is_cloned else value
