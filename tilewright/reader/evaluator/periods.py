"""Loops of cube code, whose iterations repeat only after a period, or cost too much to probe.

A loop along k loads L1 every few iterations, and each iteration of the outer loops contains
that whole loop. So iterations run with concrete numbers, and the machine records each
operation on them. When two periods have made the same calls, their records give the step of
every number. The steps tell how many more periods take the same path. Those periods are
skipped, and no value becomes unknown.

A loop that depends on something unknown, or has no period, is passed to `loops.py`.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cost_model.program import Loop, Node, Piece, Place, nodes_of, places_of
from tilewright.reader.evaluator import loops
from tilewright.reader.evaluator.arithmetic import truth
from tilewright.reader.evaluator.lockstep import PerCore
from tilewright.reader.evaluator.machine import Flow, Machine, Mark, Operation
from tilewright.reader.evaluator.objects import Cell, Int, Scope, Unknown, Value, View, same
from tilewright.reader.evaluator.recall import recalled
from tilewright.reader.front import syntax as s
from tilewright.reader.front.integers import COMPARISONS
from tilewright.reader.limits import CHEAP_LOOP_STEPS, HURRY_STEPS, LOOP_STEPS, MAX_PERIOD
from tilewright.reader.nodes import Read, ReadCopy, ReadSync
from tilewright.reader.trace import Skip

_EDGES = (-(2**63), -(2**31), 0, 1, 2**31, 2**32, 2**63)
"""A number that stays between two of these does not wrap, and does not change between true
and false.
"""
_LINEAR = {"+": operator.add, "-": operator.sub, "*": operator.mul, "<<": operator.lshift}
_NOT_FOLLOWED: Operation = ("not followed", 0, 0)
_FOREVER = 2**63
_INTEGERS = (int, PerCore)
_COMPARED = (
    *("descriptor", "gm_repeats", "count", "mask", "repeats", "instructions"),
    *("pipes", "flag", "queue", "buffer"),
)


class _Start(NamedTuple):
    """Where an iteration began."""

    mark: Mark
    node: int
    operation: int
    trace: int


def run_loop(m: Machine, node: s.Loop, scope: Scope) -> Flow:
    is_symbolic = m.open_loops or m.probe_doubt or m.path or m.in_register_function
    if is_symbolic or not (m.uses_cube and node.condition and node.tests_first):
        return _run_without_periods(m, node, scope)
    is_outermost = m.operations is None
    m.operations = operations = [] if m.operations is None else m.operations
    try:
        return recalled(m, node, scope, _Periodic(m, node, scope, operations).run)
    finally:
        m.operations = None if is_outermost else operations


def _run_without_periods(m: Machine, node: s.Loop, scope: Scope) -> Flow:
    """Run the loop with `loops.py`. If that skips iterations, the outer loops cannot be skipped."""
    skipped = m.run.skipped_steps
    flow = loops.run_loop(m, node, scope)
    is_cut = m.run.skipped_steps != skipped and not m.in_register_function
    if m.operations is not None and is_cut:
        m.operations.append(_NOT_FOLLOWED)
    return flow


class _Periodic:
    def __init__(self, m: Machine, node: s.Loop, scope: Scope, operations: list[Operation]) -> None:
        self.m, self.node, self.scope, self.operations = m, node, scope, operations
        self.first_step = len(m.run.trace)
        self.starts: list[_Start] = []
        self.sizes: list[tuple[int, int]] = []
        """The number of nodes and the number of operations in each iteration."""

    def run(self) -> Flow:
        m, since = self.m, len(self.m.frame.exits)
        while True:
            self._begin()
            if self.sizes and self._skip():
                self.starts, self.sizes = [], []
                self._begin()
            start, doubt, guards = self.starts[-1], m.doubt, m.guards
            holds = None if self._is_over_budget() else self._holds()
            if holds is False:
                return None
            flow = self.m.iterate(self.node, self.scope) if holds is True else None
            if holds is not True or len(m.frame.exits) > since:
                m.undo(start.mark)
                m.doubt, m.guards = doubt, guards
                del m.run.body[start.node :], m.run.trace[start.trace :], m.frame.exits[since:]
                return _run_without_periods(m, self.node, self.scope)
            if flow:
                return None if flow == "break" else flow

    def _begin(self) -> None:
        run = self.m.run
        now = _Start(self.m.mark(), len(run.body), len(self.operations), len(run.trace))
        for last in self.starts[-1:]:
            self.sizes.append((now.node - last.node, now.operation - last.operation))
        self.starts.append(now)

    def _is_over_budget(self) -> bool:
        """Whether to stop looking for a period.

        A case may take more steps than source lint, which must be quick enough for editors.
        """
        m = self.m
        is_long = m.steps - self.starts[0].mark.step > LOOP_STEPS
        is_hurried = not m.program.inputs.binding and m.steps > HURRY_STEPS
        return is_hurried or (is_long and len(self.sizes) > 3 * MAX_PERIOD)

    def _holds(self) -> bool | Unknown:
        assert self.node.condition
        value = self.m.evaluate(self.node.condition, self.scope)
        self.m.operated("!=", value, 0)
        return truth(value)

    def _skip(self) -> bool:
        sizes = self.sizes
        for period in range(1, min(len(sizes) // 2, MAX_PERIOD) + 1):
            if sizes[-period:] == sizes[-2 * period : -period] and self._skip_periods(period):
                return True
        return False

    def _skip_periods(self, period: int) -> bool:
        m, operations = self.m, self.operations
        first, second, now = self.starts[-2 * period - 1 :: period]
        least = max(math.ceil(CHEAP_LOOP_STEPS / (now.mark.step - second.mark.step)), 1)
        count, moving = _FOREVER, []
        for index in range(second.operation, now.operation):
            old, new = operations[index - second.operation + first.operation], operations[index]
            m.steps += not index % 16
            if old != new or new is _NOT_FOLLOWED:
                moving.append((old, new))
                if (count := min(count, _same_path(old, new))) < least:
                    return False
        earlier, later = m.run.body[first.node : second.node], m.run.body[second.node :]
        steps = _steps_of_cells(m, first.mark, second.mark)
        if steps is None or not _are_alike(earlier, later):
            return False
        copies = _moving_copies(earlier, later)
        limits = [_before_edge(_number(cell.value).value, step) for cell, step in steps.items()]
        count = min(count, *limits, *itertools.starmap(_inside_tensor, copies), _FOREVER)
        if not least <= count < 2**31:
            return False
        count = int(count)
        for cell, step in steps.items():
            m.write(cell, _moved(cell.value, step * count))
        operations += (_after(old, new, count) for old, new in moving)
        m.note(Skip(self.first_step, _is_balanced(later)))
        self._fold_skipped(second.node, copies, count + 1)
        return True

    def _fold_skipped(self, start: int, copies: list[tuple[ReadCopy, int]], trips: int) -> None:
        """Put the last period into a `Loop` that includes the skipped periods."""
        run, span = self.m.run, self.node.span
        piece = Piece(f"period{self.m.steps}", f"line{span.line}", trips, 1)
        if body := tuple(run.body[start:]):
            run.body[start:] = [Loop(piece, body, position=span)]
        for call in nodes_of(body, Read):
            call.times *= trips
            if isinstance(call, ReadCopy) and call.gm_side == "dst" and call.gm.address is None:
                run.exact = False
        for copy, step_bytes in copies:
            copy.repeat(piece, step_bytes)


def _same_path(old: Operation, new: Operation) -> int:
    """For how many more periods an operation keeps its outcome, or the step of its result."""
    symbol, left, right = new
    if symbol != old[0] or not all(type(each) in _INTEGERS for each in (left, right, *old[1:])):
        return 0
    left_step, right_step = left - old[1], right - old[2]
    if compare := COMPARISONS.get(symbol):
        gap, step = left - right, left_step - right_step
        if compare(*old[1:]) != compare(left, right) or (left < 0) != (right < 0):
            return 0
        if gap * step > 0 or not step:
            return _FOREVER
        trips: int = abs(gap) // abs(step)
        return trips if compare(gap + trips * step, 0) == compare(gap, 0) and gap else trips - 1
    if symbol in _LINEAR:
        is_curved = right_step and (symbol == "<<" or (symbol == "*" and left_step))
        if is_curved or (symbol == "<<" and not 0 <= right < 64):
            return 0
        result = _LINEAR[symbol](left, right)
        return _before_edge(result, result - _LINEAR[symbol](*old[1:]))
    if symbol == ">>" and 0 <= right < 64:
        right = 1 << right
    elif symbol == "&" and not right & (right + 1):
        right += 1
    elif symbol not in ("/", "%"):
        return 0
    if right_step or right <= 0 or min(left, old[1]) < 0:
        return 0
    if not left_step % right:
        return _before_edge(left + 1, left_step)
    room = right - 1 - left % right if left_step > 0 else left % right
    periods: int = room // abs(left_step)
    return periods if left // right == old[1] // right else 0


def _before_edge(number: int, step: int) -> int:
    if step > 0:
        return (next((edge for edge in _EDGES if edge > number), number + 1) - 1 - number) // step
    low = next((edge for edge in reversed(_EDGES) if edge <= number), number)
    return (number - low) // -step if step else _FOREVER


def _after(old: Operation, new: Operation, periods: int) -> Operation:
    """The operation as the last skipped period would record it. The outer loops need this."""
    left, right = (b + (b - a) * periods for a, b in zip(old[1:], new[1:], strict=True))
    return new[0], left, right


def _steps_of_cells(m: Machine, first: Mark, second: Mark) -> dict[Cell, int] | None:
    """What each period adds to the cells that change. None unless both periods added the same."""
    middles, steps = m.before(second), {}
    for cell, oldest in m.before(first).items():
        middle = middles.get(cell, cell.value)
        step = _step(middle, cell.value)
        if step is None or step != _step(oldest, middle):
            return None
        if step:
            steps[cell] = step
    return steps


def _step(old: Value, new: Value) -> int | None:
    if isinstance(old, View) and isinstance(new, View):
        is_alike = old.region == new.region and same(old.element, new.element)
        return _step(old.offset, new.offset) if is_alike else None
    if isinstance(old, Int) and isinstance(new, Int):
        return new.value - old.value if old.exact is None and new.exact is None else None
    if isinstance(old, Unknown) and isinstance(new, Unknown):
        return 0 if (old.causes, old.step, old.rest) == (new.causes, new.step, new.rest) else None
    return 0 if same(old, new) else None


def _number(value: Value) -> Value:
    return value.offset if isinstance(value, View) else value


def _moved(value: Value, by: int) -> Value:
    number = replace(_number(value), value=_number(value).value + by)
    return value.at(number) if isinstance(value, View) else number


def _are_alike(earlier: Sequence[Node], later: Sequence[Node]) -> bool:
    """Whether two periods differ in nothing but their GM addresses."""
    first, second = nodes_of(earlier, Node), nodes_of(later, Node)
    return len(first) == len(second) and all(map(_is_alike, first, second))


def _is_alike(first: Node, second: Node) -> bool:
    if type(first) is not type(second) or first.position != second.position:
        return False
    if isinstance(first, Loop) and isinstance(second, Loop):
        return bool(first.piece.total == second.piece.total)
    return all(getattr(first, name, 0) == getattr(second, name, 0) for name in _COMPARED) and list(
        map(_local_part, places_of(first))
    ) == list(map(_local_part, places_of(second)))


def _is_balanced(period: Sequence[Node]) -> bool:
    """Whether a period leaves the core's flags and queues unchanged."""
    counts: Counter[object] = Counter()
    for call in nodes_of(period, ReadSync):
        if call.api.syncs == "flag":
            counts[call.pipes, call.flag] += call.times * (1 if call.api.flag_use == "set" else -1)
        elif call.api.syncs == "queue":
            sign = 1 if call.api.name in ("AllocTensor", "EnQue") else -1
            counts[call.queue, call.api.name.endswith("Que")] += call.times * sign
    return not any(counts.values())


def _local_part(place: Place) -> object:
    return (place.buffer, place.dtype) if place.buffer.memory == "gm" else place


def _moving_copies(earlier: Sequence[Node], later: Sequence[Node]) -> list[tuple[ReadCopy, int]]:
    """The copies of the later period whose GM address changes, each with its step in bytes."""
    found = []
    for old, new in zip(nodes_of(earlier, ReadCopy), nodes_of(later, ReadCopy), strict=True):
        start, end = (old.gm.address, new.gm.address) if new.gm_side else (None, None)
        if start is not None and end is not None and start != end:
            found.append((new, int(end - start)))
    return found


def _inside_tensor(copy: ReadCopy, step_bytes: int) -> int:
    """The number of further periods in which a copy stays inside its tensor.

    The first period that leaves the tensor is not skipped, so that the rules see it.
    """
    room, offset = copy.gm.room_bytes, copy.gm.offset_bytes
    if room is None or offset is None or copy.footprint is None:
        return _FOREVER
    left = offset + copy.gm_reach.start if step_bytes < 0 else room - copy.gm_reach.end
    return left // abs(step_bytes) if left >= 0 else _FOREVER
