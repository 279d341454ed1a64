"""The state of one run: cells and their undo journal, the step budget, and unknown branches.

When a condition is unknown, both sides run. Cells on which they disagree become unknown,
and a side that leaves early is saved until the two paths join again.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cost_model.program import Compute, Node, Position, Sync
from tilewright.reader.doubt import Doubt, Reach
from tilewright.reader.evaluator.arithmetic import congruence
from tilewright.reader.evaluator.lockstep import PerCore
from tilewright.reader.evaluator.objects import (
    UNSET,
    Cell,
    Int,
    Object,
    Region,
    Scope,
    Type,
    Unknown,
    Value,
    View,
    same,
    unknown_from,
)
from tilewright.reader.evaluator.paths import Path
from tilewright.reader.evaluator.program import UnitDeclarations
from tilewright.reader.front import syntax as s
from tilewright.reader.gaps import DATA, LARGEST, NO_CAUSES, OPAQUE, VARYING, ReadGap
from tilewright.reader.launch import CoreRun
from tilewright.reader.limits import RUN_STEPS, LimitError
from tilewright.reader.nodes import Read
from tilewright.reader.trace import Guard, Guards, Keep, Meet, Resume, Step

Flow = str | None
"""`return`, `break` or `continue`; None when control falls through."""

_AT_LARGEST = frozenset({LARGEST})
_PLAIN = (int, float, PerCore)

Operation = tuple[str, Any, Any]
"""An operator and its two operands. An integer is a plain one."""

Handler = Callable[["Machine", Any, Scope], Any]


class Mark(NamedTuple):
    """A state that `undo` can restore."""

    journal: int
    step: int


class Exit(NamedTuple):
    """A path that left early under an unknown condition, and the cells as it left them."""

    flow: str
    state: dict[Cell, Value]
    doubt: Doubt
    label: int
    """The label of its `Keep` in the trace."""
    guards: Guards


@dataclass(slots=True)
class Rhythm:
    """What a probe finds about how the iterations of a loop alternate between flags and buffers."""

    period: int = 1
    is_regular: bool = True
    """Whether the calls that synchronise depend on the iteration only through the period."""


@dataclass(slots=True)
class Frame:
    start: Mark
    result: Cell
    this: Object | None = None
    gives_reference: bool = False
    exits: list[Exit] = field(default_factory=list)
    statement: s.Node | None = None
    """The expression that is being run as a statement, so that its value is not used."""


class Core(NamedTuple):
    """The core that runs. A field that is None is unknown."""

    number: int | None = 0
    block_dim: int | None = None
    per_block: int | None = None
    """Vector cores in each block."""
    is_mixed: bool | None = None
    """Whether a block has both kinds of core."""


class Machine:
    def __init__(
        self,
        program: UnitDeclarations,
        core: Core,
        expressions: Mapping[type, Handler],
        locators: Mapping[type, Handler],
        statements: Mapping[type, Handler],
    ) -> None:
        self.program = program
        self.core = core
        self.run = CoreRun(0 if core.number is None else core.number)
        self.steps = 0
        self.depth = 0
        self.frame = Frame(Mark(0, 0), Cell("", None, UNSET))
        self.doubt = Doubt()
        self.extrapolating = False
        """True inside a loop whose counters were made unknown only to save time."""
        self.entangled = frozenset({OPAQUE, VARYING})
        """The unknowns that known values may depend on. Some branches on them may be impossible."""
        self.keeps_every_element = False
        """Whether the count of a GatherMask was assumed to have its largest value."""
        self.reads_zeros = False
        """Whether an integer that is read from a tensor is 0, unless the case gives it."""
        self.in_register_function = False
        self.has_cuts = bool(program.inputs.binding and program.inputs.binding.narrowed)
        """Whether a conversion has removed the high bits of an integer."""
        self.open_loops = 0
        self.skips_iterations = True
        self.probe_doubt: Doubt | None = None
        """Set while a loop is probed with symbolic counters. A probe makes no nodes."""
        self.rhythm = Rhythm()
        self.guards: Guards = frozenset()
        self.path: Path | None = None
        self.last_read: Read | None = None
        """The latest read of an element through `tensor(i)` or `pointer[i]`."""
        self.called: set[s.Function] = set()
        self.launches: list[Any] = []
        self.notes: dict[Position, str] = {}
        self.registers: dict[object, Cell] = {}
        """State outside any object: mutable globals, and the core's modes."""
        self.batch = 0
        self.operations: list[Operation] | None = None
        """The operations that were recorded inside a loop that `periods.py` runs."""
        self.uses_cube = program.cube or bool(core.is_mixed)
        self.sent: dict[str, Object] = {}
        """The structs that the host copied to the device, by the kernel's argument."""
        self._journal: list[tuple[Cell, Value]] = []
        self._expressions = expressions
        self._locators = locators
        self._statements = statements

    def evaluate(self, node: s.Node, scope: Scope) -> Value:
        self.steps += 1
        return self._expressions[type(node)](self, node, scope)

    def locate(self, node: s.Node, scope: Scope) -> Value:
        """The same as `evaluate`, but return the Cell if the expression names one."""
        locator = self._locators.get(type(node))
        self.steps += 1 if locator else 2
        return (locator or self._expressions[type(node)])(self, node, scope)

    def execute(self, node: s.Node, scope: Scope) -> Flow:
        self.steps += 1
        if self.steps > RUN_STEPS:
            self.spend(0)
        if handler := self._statements.get(type(node)):
            flow: Flow = handler(self, node, scope)
            return flow
        self.frame.statement = node
        self.evaluate(node, scope)
        return None

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > RUN_STEPS:
            raise LimitError(f"it takes more than {RUN_STEPS} steps on one core")

    def operated(self, symbol: str, left: Value, right: Value) -> None:
        """Record an operation for `periods.py`.

        If `symbol` is not an operator, any change in an operand may change what follows.
        """
        if self.operations is not None:
            self.operations.append((symbol, _plain(left), _plain(right)))

    def emit(self, node: Read) -> None:
        self.run.body.append(node)
        self.note(node)

    def note(self, step: Step) -> None:
        """Add a step to the trace, and not to the body."""
        if self.probe_doubt is None:
            self.run.trace.append(step)

    def keep(self) -> int:
        """Mark a point of the trace that a later step can refer to. Return its label."""
        label = len(self.run.trace)
        self.note(Keep(label))
        return label

    def resume(self, label: int, guards: Guards) -> None:
        self.guards = guards
        self.note(Resume(label, guards))

    def meet(self, label: int, guards: Guards) -> None:
        self.guards &= guards
        self.note(Meet(label, self.guards))

    def note_branch(self, guard: Guard, outer: Guards, *, leaves: bool = False) -> None:
        """Record the end of a branch, or of a loop of unknown length.

        If it did nothing, its marks are removed from the trace.
        """
        steps = self.run.trace[guard.number :]
        if not leaves and all(isinstance(step, Keep | Resume | Meet) for step in steps):
            del self.run.trace[guard.number :]
        elif guard.is_on_data and steps and (leaves or any(isinstance(s, Sync) for s in steps)):
            self.run.branches.setdefault(guard.site, (guard, outer))

    def leave_unread(
        self, span: Position, message: str, missing: frozenset[str] = NO_CAUSES
    ) -> None:
        self.run.unread.setdefault(span, ReadGap(span, message, missing))

    def records(self, site: Position) -> bool:
        """Whether a call becomes a node.

        In a probe it does not, but the probe records the calls that only some iterations
        make.
        """
        if self.probe_doubt is None:
            return True
        if self.probe_doubt[:2] != self.current_doubt()[:2]:
            self.run.possible_sites.add(site)
        return False

    def current_doubt(self) -> Doubt:
        """How sure it is that the current code runs.

        A branch counts as a guess if given values or the core's number were used, because
        they may exclude it. With only constants, a fault in a branch occurs whenever the
        branch is taken.
        """
        doubt = self.doubt
        for waiting in self.frame.exits:
            doubt = doubt.plus(waiting.doubt)
        if self.keeps_every_element:
            doubt = doubt.plus(Doubt(Reach.DATA, _AT_LARGEST))
        if (
            doubt.reach
            and doubt.reach == Reach.BRANCH
            and (self.program.inputs.used or self.core.number)
        ):
            return doubt._replace(reach=Reach.GUESS)
        return doubt

    def new_cell(self, name: str, declared: Value, value: Value, origin: Position | None) -> Cell:
        return Cell(name, declared, value, self.steps, origin)

    def register(self, key: object, initial: Value = None) -> Cell:
        if key not in self.registers:
            self.registers[key] = Cell("", None, initial)
        return self.registers[key]

    def write(self, cell: Cell, value: Value) -> None:
        self._journal.append((cell, cell.value))
        cell.value = value

    def mark(self) -> Mark:
        self.steps += 1
        return Mark(len(self._journal), self.steps)

    def before(self, mark: Mark) -> dict[Cell, Value]:
        """The cells that existed at `mark` and were written since, with their values then."""
        written = self._journal[mark.journal :]
        self.steps += len(written) // 16
        return {cell: old for cell, old in reversed(written) if cell.born < mark.step}

    def undo(self, mark: Mark) -> None:
        while len(self._journal) > mark.journal:
            cell, old = self._journal.pop()
            cell.value = old

    def doubt_of(self, condition: Unknown, reach: Reach) -> Doubt:
        if condition.causes <= {DATA}:
            return Doubt(Reach.DATA)
        hidden = reach == Reach.BRANCH and bool(condition.causes & self.entangled)
        return Doubt(Reach.GUESS if hidden else reach, condition.causes)

    def fork(
        self,
        site: Position,
        condition: Unknown,
        first: Callable[[], Flow],
        second: Callable[[], Flow],
    ) -> Flow:
        """Run both sides of an unknown condition."""
        if self.path and (holds := self.path.decide(site, condition.causes)) is not None:
            return first() if holds else second()
        around, guard = self.guards, Guard(self.keep(), site, True, condition.causes <= {DATA})
        ends: list[tuple[int, Guards]] = []
        outer, mark, exits = self.doubt, self.mark(), self.frame.exits
        self.doubt = outer.plus(self.doubt_of(condition, Reach.BRANCH))
        staying: list[dict[Cell, Value]] = []
        leaving: list[Exit] = []
        for side in (first, second):
            nodes, earlier = len(self.run.body), len(exits)
            self.resume(guard.number, around | {guard._replace(side=side is first)})
            if flow := side():
                # A side that only skips the rest is a guard. If it does other work first, it is a
                # branch.
                is_guard = not (self.core.number or any(map(_is_work, self.run.body[nodes:])))
                doubt = self.doubt_of(condition, Reach.LIKELY if is_guard else Reach.BRANCH)
                exits.append(self._exit(flow, doubt))
            else:
                staying.append({cell: cell.value for cell in self.before(mark)})
                ends.append((self.keep(), self.guards))
            leaving += exits[earlier:]
            del exits[earlier:]
            self.undo(mark)
        self.doubt = outer
        exits += leaving
        if ends:
            self.resume(*ends[0])
            self.meet(*ends[-1])
        self.note_branch(guard, around, leaves=bool(leaving))
        if not staying:
            return self._resume(exits.pop())
        for cell in staying[0] | staying[-1]:
            values = [state.get(cell, cell.value) for state in staying]
            self.write(cell, merge(values[0], values[-1], condition.causes))
        return None

    def iterate(self, loop: s.Loop, scope: Scope) -> Flow:
        """Run a loop's body once, and then its step."""
        since = len(self.frame.exits)
        flow = self.join(self.execute(loop.body, scope), "continue", since)
        if not flow and loop.step:
            self.execute(loop.step, scope)
        return flow

    def join(self, flow: Flow, wanted: str, since: int) -> Flow:
        """At the target of the jump `wanted`, merge the paths that made this jump earlier."""
        exits = self.frame.exits
        arriving = exits and [each for each in exits[since:] if each.flow == wanted]
        if not arriving:
            return None if flow == wanted else flow
        exits[since:] = [each for each in exits[since:] if each.flow != wanted]
        if flow not in (None, wanted):
            exits.append(self._exit(flow or "", arriving[0].doubt))
            self._resume(arriving[0])
        for other in arriving:
            self.meet(other.label, other.guards)
            causes = other.doubt.causes or {DATA if other.doubt.reach == Reach.DATA else OPAQUE}
            for cell, value in (self._at_entry() | other.state).items():
                if value is not cell.value:
                    self.write(cell, merge(cell.value, value, frozenset(causes)))
        return None

    def _at_entry(self) -> dict[Cell, Value]:
        return self.before(Mark(self.frame.start.journal, self.steps + 1))

    def _state(self) -> dict[Cell, Value]:
        return {cell: cell.value for cell in self._at_entry()}

    def _exit(self, flow: str, doubt: Doubt) -> Exit:
        return Exit(flow, self._state(), doubt, self.keep(), self.guards)

    def _resume(self, path: Exit) -> Flow:
        self.resume(path.label, path.guards)
        for cell, value in (self._at_entry() | path.state).items():
            if value is not cell.value:
                self.write(cell, value)
        return path.flow


def _plain(value: Value) -> object:
    number = value.offset if type(value) is View else value
    return number.value if type(number) is Int else number if type(number) in _PLAIN else None


def _is_work(node: Node) -> bool:
    if isinstance(node, Compute):
        return node.api.pipe not in ("", "S")
    return not isinstance(node, Sync)


def merge(first: Value, second: Value, causes: frozenset[str]) -> Value:
    """Return what is known about a value that is one of two.

    A value that was never set is assumed not to be read.
    """
    if second is UNSET or same(first, second):
        is_twin = type(first) is type(second) is View and first.given_by is not second.given_by
        return first._replace(given_by=None) if is_twin else first
    if first is UNSET:
        return second
    result = unknown_from(Unknown(causes), first, second)
    if isinstance(first, View) and isinstance(second, View):
        return _merge_views(first, second, result)
    if isinstance(first, Int | Unknown) and isinstance(second, Int | Unknown):
        (a_step, a), (b_step, b) = congruence(first), congruence(second)
        apart = abs(a - b)
        result.step = min(a_step, b_step, apart & -apart or a_step)
        result.rest = a % result.step
    elif hasattr(first, "merged") and type(first) is type(second):
        return first.merged(second, result)
    return result


def _merge_views(first: View, second: View, either: Unknown) -> View:
    if not first.region.root or not second.region.root:
        return first if first.region.root else second
    a, b = first.region, second.region
    if a != b:
        # Two buffers of equal size, as in ping-pong, still give a bound for a copy.
        alike = a.memory != "gm" and (a.memory, a.start, a.size) == (b.memory, b.start, b.size)
        memory = a.memory if a.memory == b.memory else None
        vague = Region(memory, "?", None, causes=either.causes | a.causes | b.causes)
        a = a._replace(address=None, buffers=2) if alike else vague
    element: Type | Unknown = merge(first.element, second.element, either.causes)
    given_by = first.given_by if first.given_by is second.given_by else None
    offset = merge(first.offset, second.offset, either.causes)
    return View(a, element, offset, first.is_raw, given_by)
