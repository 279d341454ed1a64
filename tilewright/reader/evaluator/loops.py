"""Evaluate loops, and skip the iterations that add no information.

A short loop runs in full. For a long loop, a probe runs one iteration with symbolic
counters. If the counters change by constants and the ping-pong flags alternate, only the
first and last few iterations run. Any other loop runs once more, with unknown values for
everything that it changes.
"""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

from cost_model.program import Loop, Piece, nodes_of
from tilewright.reader.doubt import Reach
from tilewright.reader.evaluator.arithmetic import binary, integer, truth
from tilewright.reader.evaluator.machine import Flow, Machine, Mark, Rhythm, merge
from tilewright.reader.evaluator.objects import (
    UNSET,
    Cell,
    Int,
    Line,
    Scope,
    Unknown,
    Value,
    View,
    same,
    unknown_from,
)
from tilewright.reader.front import syntax as s
from tilewright.reader.front.integers import COMPARISONS
from tilewright.reader.gaps import DATA, VARYING
from tilewright.reader.limits import (
    CHEAP_LOOP_STEPS,
    HURRY_STEPS,
    LOOP_STEPS,
    MAX_LOOP_PERIOD,
    PATH_TRIPS,
    RUN_STEPS,
    SECOND_LOOK_STEPS,
)
from tilewright.reader.nodes import Read, ReadCopy, ReadSync
from tilewright.reader.trace import Guard, Skip, Unseen

_FIRST_TRIPS = 3
_LAST_TRIPS = 2
_MOST_PASSES = 4
_VARIES = frozenset({VARYING})


class _Trip(NamedTuple):
    start: Mark
    first_node: int


def run_loop(m: Machine, node: s.Loop, scope: Scope) -> Flow:
    return _Loop(m, node, scope).run()


class _Loop:
    def __init__(self, m: Machine, node: s.Loop, scope: Scope) -> None:
        self.m, self.node, self.scope = m, node, scope
        self.since = len(m.frame.exits)
        self.start = m.mark()
        self.trips: list[_Trip] = []
        self.unskipped = True
        self.first_step = len(m.run.trace)
        self.first_trips = _FIRST_TRIPS
        """Skipping can begin only within this number of iterations."""
        self.rhythm = Rhythm()

    def run(self) -> Flow:
        return self.m.join(self._run(), "break", self.since)

    def _run(self) -> Flow:
        m, skipped, last_decided = self.m, 0, -1
        for number in itertools.count():
            holds = self._holds() if number or self.node.tests_first else True
            if holds is False:
                return None
            if isinstance(holds, Unknown):
                if m.path and m.path.decide(self.node.span, holds.causes) and last_decided < 0:
                    last_decided, self.unskipped = number + PATH_TRIPS, False
                if number == last_decided:
                    return None
                if number > last_decided:
                    return self._open_ended(holds, is_first=not number)
            self.trips.append(_Trip(m.mark(), len(m.run.body)))
            flow = self.m.iterate(self.node, self.scope)
            if skipped:
                self._fold_skipped(skipped, *self.trips[-3:])
                skipped = 0
            if flow:
                return flow
            if waiting := m.frame.exits[self.since :]:
                doubt = waiting[-1].doubt
                causes = frozenset({DATA}) if doubt.reach == Reach.DATA else doubt.causes
                if number or not self.node.condition:
                    return self._open_ended(Unknown(causes or _VARIES), is_first=False)
            elif 0 < number < self.first_trips and self.unskipped and m.skips_iterations:
                skipped = self._skip_ahead()
            elif number > 2 * _FIRST_TRIPS and self._is_too_long():
                return self._stop_at_limit()
        return None

    def _is_too_long(self) -> bool:
        in_full = RUN_STEPS if self.m.program.inputs.binding else SECOND_LOOK_STEPS
        limit = LOOP_STEPS if self.m.skips_iterations else in_full
        return self.m.steps - self.start.step > limit

    def _holds(self) -> bool | Unknown:
        condition = self.node.condition
        return truth(self.m.evaluate(condition, self.scope)) if condition else True

    def _changed(self, mark: Mark) -> dict[Cell, Value]:
        before = self.m.before(mark)
        before.pop(self.m.frame.result, None)
        return {cell: old for cell, old in before.items() if not _covers(old, cell.value)}

    def _stop_at_limit(self) -> Flow:
        m = self.m
        if self._holds() is False:
            return None
        m.run.skipped_steps += m.steps - self.start.step
        m.notes[self.node.span] = (
            f"this loop was evaluated for {len(self.trips)} iterations and did not end; "
            "code that depends on later iterations was not checked"
        )
        outer, m.extrapolating = m.extrapolating, True
        flow = self._open_ended(Unknown(_VARIES), is_first=False)
        m.note(Skip(self.first_step, is_regular=False))
        m.extrapolating = outer
        return flow

    def _open_ended(self, condition: Unknown, *, is_first: bool) -> Flow:
        """Evaluate an unknown number of further iterations.

        The values that change are made less exact (widened), until nothing more changes.
        """
        m, outer = self.m, self.m.doubt
        m.run.exact = False
        m.run.takes_turns |= not self.node.step  # It may be polling a flag.
        around, is_on_data = m.guards, condition.causes <= {DATA}
        guard = Guard(m.keep(), self.node.span, True, is_on_data, is_loop=True)
        m.resume(guard.number, around | {guard})
        ends, first_node = [guard.number], len(m.run.body)
        m.doubt = outer.plus(
            m.doubt_of(condition, Reach.LIKELY if not self.m.core.number else Reach.BRANCH)
        )
        m.open_loops += 1
        causes = condition.causes | (frozenset() if condition.causes <= {DATA} else _VARIES)
        if not is_first:
            self._widen(self._changed(self.trips[-1].start), causes)
        for number in range(_MOST_PASSES):
            mark, nodes, exits = m.mark(), len(m.run.body), len(m.frame.exits)
            steps, guards = len(m.run.trace), m.guards
            flow = self.m.iterate(self.node, self.scope)
            changed = self._changed(mark)
            self._widen(changed, causes)
            nested = (m.open_loops > 2 and number >= is_first) or m.steps > HURRY_STEPS
            if flow or not changed or nested or number + 1 == _MOST_PASSES:
                break
            # The nodes of this pass used values that were not widened enough.
            if number or not is_first:
                del m.run.body[nodes:], m.frame.exits[exits:], m.run.trace[steps:]
                m.guards = guards
            else:
                ends.append(m.keep())
        for label in ends:
            m.meet(label, around)
        if m.run.body[first_node:] and not m.probe_doubt:
            m.run.open_loops.add(self.node.span)
        m.note_branch(guard, around, leaves=len(m.frame.exits) > self.since)
        if not self.node.step:
            m.note(Unseen(has_cores=True))
        m.open_loops -= 1
        m.doubt = outer
        return None

    def _widen(self, changed: dict[Cell, Value], causes: frozenset[str]) -> None:
        for cell, old in changed.items():
            self.m.write(cell, merge(old, cell.value, causes))

    def _skip_ahead(self) -> int:
        """Advance the counters to the last few iterations. Return how many were skipped."""
        m, last = self.m, self.trips[-1].start
        cost, changed = m.steps - last.step, self._changed(last)
        counters = {
            cell: _number(cell.value).value - _number(old).value
            for cell, old in changed.items()
            if isinstance(_number(old), Int) and isinstance(_number(cell.value), Int)
        }
        left = self._trips_left(counters)
        if left is None or left <= _LAST_TRIPS + 2 or left * cost < CHEAP_LOOP_STEPS:
            return 0
        affordable = left * cost < LOOP_STEPS
        if affordable and (len(self.trips) < _FIRST_TRIPS or not self._is_regular()):
            return 0
        toggles = self._toggles(changed)
        self.rhythm.period = math.lcm(self.rhythm.period, 2 if toggles else 1)
        while True:
            period = self.rhythm.period
            turn = min(max(period, self._most_sets()), MAX_LOOP_PERIOD)
            self.first_trips = max(self.first_trips, turn + 1)
            # Every buffer of a queue must be used before the skipped iterations, and again after
            # them.
            last_trips = max(_LAST_TRIPS, period)
            skipped = left - last_trips - (left - last_trips) % period
            if len(self.trips) < turn or skipped <= 0:
                return 0
            self.rhythm.is_regular = True
            probed = toggles and self._probe(counters, set(changed), toggles, skipped)
            probed = probed or self._probe(counters, set(changed), {}, skipped)
            if probed is None:
                return 0
            if self.rhythm.period == period:
                break
        counters, others = probed
        if affordable and any(isinstance(cell.value, Int) for cell in others):
            return 0
        if self._trips_left(counters, others) != left:
            return 0
        self._move(counters, others, skipped)
        self.unskipped = False
        m.run.skipped_steps += skipped * cost
        m.note(Skip(self.first_step, self.rhythm.is_regular))
        return skipped

    def _most_sets(self) -> int:
        """The largest number of buffers among the queues that the last iteration used."""
        nodes = self.m.run.body[self.trips[-1].first_node :]
        queues = (node.queue for node in nodes if isinstance(node, ReadSync))
        return max((int(queue.sets) for queue in queues if queue), default=1)

    def _toggles(self, changed: dict[Cell, Value]) -> dict[Cell, Value]:
        """The cells that went back to their value of two iterations ago, with their other value."""
        earlier = self.m.before(self.trips[-2].start)
        return {cell: old for cell, old in changed.items() if same(earlier.get(cell), cell.value)}

    def _move(self, counters: dict[Cell, int], others: set[Cell], trips: int) -> None:
        for cell, delta in counters.items():
            number = _number(cell.value)
            self.m.write(
                cell,
                _with_number(cell.value, integer(number.intended + delta * trips, number.type)),
            )
        for cell in others:
            self.m.write(cell, _made_unknown(cell.value))

    def _trips_left(self, counters: dict[Cell, int], others: set[Cell] | None = None) -> int | None:
        """Compute how many iterations are left.

        This needs a condition that compares two values that change by constants.
        """
        test = self.node.condition
        if not isinstance(test, s.Binary) or test.operator not in COMPARISONS:
            return None

        def after(trips: int) -> tuple[Value, Value]:
            mark = self.m.mark()
            self._move(counters, others or set(), trips)
            sides = self.m.evaluate(test.left, self.scope), self.m.evaluate(test.right, self.scope)
            self.m.undo(mark)
            return sides

        now, then = after(0), after(1)
        if not all(isinstance(side, Int) for side in now + then):
            return None
        gap = now[1].value - now[0].value
        closing = gap - (then[1].value - then[0].value)
        if not closing or gap // closing < 1:
            return None
        for trips in (gap // closing, gap // closing + 1):
            holds = [truth(binary(test.operator, *after(at))) for at in (trips - 1, trips)]
            if holds == [True, False]:
                return int(trips)
        return None

    def _probe(
        self, counters: dict[Cell, int], changed: set[Cell], toggles: dict[Cell, Value], trips: int
    ) -> tuple[dict[Cell, int], set[Cell]] | None:
        """Find what any of the next `trips` iterations may do.

        Return the cells that always change by their constant, and the other cells that may
        change. Return None if an iteration may leave the loop, or if `toggles` do not
        always swap their values.
        """
        counters = {cell: delta for cell, delta in counters.items() if cell not in toggles}
        others = changed - counters.keys() - toggles.keys()
        now = {cell: cell.value for cell in toggles}
        for _ in range(_MOST_PASSES):
            unsteady: set[Cell] = set()
            for start, end in ((now, toggles), (toggles, now))[: 2 if toggles else 1]:
                after = self._on_symbols(counters, others, start, trips)
                if after is None or not all(same(after.get(c), end[c]) for c in toggles):
                    return None
                unsteady |= after.keys() - counters.keys() - others - toggles.keys()
                unsteady |= {
                    cell
                    for cell, delta in counters.items()
                    if not same(_number(after[cell]), Unknown(rest=delta, drifts_from=cell))
                }
            if not unsteady:
                return counters, others
            counters = {cell: delta for cell, delta in counters.items() if cell not in unsteady}
            others |= unsteady
        return None

    def _on_symbols(
        self, counters: dict[Cell, int], others: set[Cell], fixed: dict[Cell, Value], trips: int
    ) -> dict[Cell, Value] | None:
        """Run one iteration and undo it.

        Return the counters and the other cells that it changed.
        """
        m, run = self.m, self.m.run
        exact, nodes, launches = run.exact, len(run.body), len(m.launches)
        saved, mark = (m.doubt, m.batch, m.probe_doubt, m.rhythm, m.guards), m.mark()
        m.rhythm = self.rhythm
        self._move({}, others, 0)
        for cell, value in fixed.items():
            m.write(cell, value)
        for cell, delta in counters.items():
            first = _number(cell.value).value
            line = Line(self, first, first + delta * (trips - 1))
            m.write(cell, _with_number(cell.value, Unknown(_VARIES, drifts_from=cell, line=line)))
        inner = m.mark()
        m.open_loops += 1
        m.probe_doubt = m.probe_doubt or m.current_doubt()
        leaves = bool(self.m.iterate(self.node, self.scope)) or len(m.frame.exits) > self.since
        m.open_loops -= 1
        after = {cell: cell.value for cell in (*self._changed(inner), *counters)}
        m.undo(mark)
        run.exact, (m.doubt, m.batch, m.probe_doubt, m.rhythm, m.guards) = exact, saved
        del run.body[nodes:], m.launches[launches:], m.frame.exits[self.since :]
        return None if leaves else after

    def _is_regular(self) -> bool:
        first, second, third = self._copies_by_trip(self.trips[-3:])
        steps = _gm_steps(first, second)
        return steps is not None and steps == _gm_steps(second, third)

    def _copies_by_trip(self, trips: list[_Trip]) -> list[list[ReadCopy]]:
        ends = [trip.first_node for trip in trips[1:]] + [len(self.m.run.body)]
        return [
            nodes_of(self.m.run.body[trip.first_node : end], ReadCopy, inside=False)
            for trip, end in zip(trips, ends, strict=True)
        ]

    def _fold_skipped(self, skipped: int, *trips: _Trip) -> None:
        """Put the last iteration before a skip into a `Loop` that includes the skipped iterations.

        Its GM addresses advance with the loop, if the iteration after the skip confirms
        their step.
        """
        run, line = self.m.run, self.node.span.line
        earlier, before, after = self._copies_by_trip(list(trips))
        steps, leaps = _gm_steps(earlier, before), _gm_steps(before, after)
        standing = slice(trips[1].first_node, trips[2].first_node)
        piece = Piece(f"trip{self.start.step}", f"line{line}", skipped + 1, 1)
        if body := tuple(run.body[standing]):
            run.body[standing] = [Loop(piece, body, position=self.node.span)]
        for call in nodes_of(body, Read, inside=False):
            call.times *= skipped + 1
        if steps is None or leaps != [step * (skipped + 1) for step in steps]:
            run.exact = False
            return
        for copy, step in zip(before, steps, strict=True):
            if step:
                copy.gm_repeats += ((skipped + 1, step * copy.gm.element_bytes),)
                setattr(copy, copy.gm_side or "", copy.gm.at(piece.start * step))


def _gm_steps(first: list[ReadCopy], second: list[ReadCopy]) -> list[int] | None:
    """How many elements each copy's GM address moves between iterations, if nothing else does."""
    steps = []
    for a, b in itertools.zip_longest(first, second):
        if not a or not b or _pattern(a) != _pattern(b):
            return None
        start, end = a.gm.address, b.gm.address
        if a.gm_side and start is not None and end is not None:
            steps.append(int(end - start) // a.gm.element_bytes)
        elif a.gm_side == "dst":
            return None
        else:
            steps.append(0)
    return steps


def _pattern(copy: ReadCopy) -> tuple[object, ...]:
    return copy.descriptor, copy.gm.dtype, copy.gm_repeats


def _number(value: Value) -> Value:
    return value.offset if isinstance(value, View) else value


def _with_number(value: Value, number: Value) -> Value:
    return value._replace(offset=number) if isinstance(value, View) else number


def _made_unknown(value: Value) -> Value:
    if isinstance(value, View):
        return merge(
            value,
            View(value.region._replace(root="?", size=None), value.element, Unknown(_VARIES)),
            _VARIES,
        )
    if hasattr(value, "merged"):
        return value.merged(value, Unknown(_VARIES))
    return value if value is UNSET else unknown_from(value, Unknown(_VARIES))


def _covers(old: Value, new: Value) -> bool:
    """Whether `old` already includes `new`, so that widening would change nothing."""
    if isinstance(old, Unknown) and old is not UNSET and not old.drifts_from:
        wider = merge(old, new, old.causes)
        return not isinstance(wider, Unknown) or wider.step == old.step
    if isinstance(old, View) and isinstance(new, View):
        alike = old.region == new.region or (old.region.root == "?" and old.region.size is None)
        return alike and _covers(old.offset, new.offset)
    return same(old, new)
