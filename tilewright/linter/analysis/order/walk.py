"""Follow one core's trace, and keep what has finished before each call starts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from tilewright.linter.analysis.order.accesses import Accesses
from tilewright.linter.analysis.order.clocks import INDEX, START, Clock
from tilewright.linter.analysis.order.event_ids import too_many_buffers
from tilewright.linter.analysis.order.faults import Fault
from tilewright.linter.analysis.order.flags import Key, never_set, out_of_range
from tilewright.linter.analysis.order.state import State
from tilewright.reader import (
    CoreRun,
    Fence,
    Guards,
    Keep,
    Launch,
    Meet,
    Mutex,
    ReadAllocate,
    ReadCompute,
    ReadCopy,
    ReadSync,
    Release,
    Resume,
    Skip,
    Step,
    Unseen,
)

_SET_BY_THE_PIPE: list[Key] = [(("M", "MTE1"), number) for number in range(3)]
"""A TPipe on a cube core sets these flags when it is made, and waits for them at its end."""


class Meeting(NamedTuple):
    """A call through which this core signals other cores, or waits for them."""

    time: int
    call: ReadSync
    clock: Clock
    """What has finished on this core when it signals."""
    guards: Guards


class TraceWalk:
    def __init__(self, launch: Launch, run: CoreRun) -> None:
        self.run = run
        self.faults: list[Fault] = []
        self.meetings: list[Meeting] = []
        self._launch, self._state = launch, State()
        self.accesses = Accesses(launch, run, self._add)
        self._kept: dict[int, State] = {}
        self._reported: set[object] = set()
        syncs = [step for step in run.trace if isinstance(step, ReadSync)]
        self._queues = {call.allocation for call in syncs}
        queue_events = {call.pipes for call in syncs if call.api.syncs == "queue"}
        self._shared_events = queue_events | {pipes[::-1] for pipes in queue_events}
        self._set_events = {call.pipes for call in syncs if call.api.flag_use == "set"}
        unseen = [step for step in run.trace if isinstance(step, Unseen)]
        self.sees_other_cores = not (run.matmuls or any(each.has_cores for each in unseen))
        self.is_regular = all(step.is_regular for step in run.trace if isinstance(step, Skip))
        is_hidden = any(each.has_flags for each in unseen) or any(
            call.api.syncs == "flag" and len(call.pipes) != 2 for call in syncs
        )
        self._sees_all_flags = launch.is_entry and self.is_regular and not is_hidden
        self._has_pipe = any(not each.by_hand for each in run.allocations)
        self._walk()

    def _walk(self) -> None:
        if not self._launch.is_entry:
            self._state.flags.forget()
        elif self._has_pipe:
            self._state.flags.states = dict.fromkeys(_SET_BY_THE_PIPE)
        for index, step in enumerate(self.run.trace):
            self._step(step, 2 * index + 2)
        if self._has_pipe:
            self._state.flags.states |= dict.fromkeys(_SET_BY_THE_PIPE)
        if self._launch.is_entry:
            self._add(self._state.flags.left_over())
            self._add(self._state.queues.left_over())
        self._add(too_many_buffers(self._launch, self.run))

    def _add(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            key = fault.kind, fault.severity, fault.call.position, fault.call.doubt.reach
            if (key, not self._state.guards) not in self._reported:
                self._reported.add((key, not self._state.guards))
                self.faults.append(fault._replace(guards=fault.guards | self._state.guards))

    def _step(self, step: Step, now: int) -> None:
        """Apply one step. `now - 1` is the time just before it."""
        state = self._state
        match step:
            case ReadCopy() | ReadCompute():
                self.accesses.add(step, state, now)
            case ReadSync():
                self._sync(step, now)
            case ReadAllocate() if step in self._queues and self._launch.is_entry:
                state.queues.start(step)
            case Keep():
                self._kept[step.label] = state.copy()
            case Resume() if step.label in self._kept:
                self._state = self._kept[step.label].copy()
                self._state.guards = step.guards
            case Meet() if step.label in self._kept:
                state.meet(self._kept[step.label])
                self._state.guards = step.guards
            case Skip(is_regular=True):
                self._skip(step.first, now)
            case Skip():
                self._step(Unseen(has_flags=True, has_queues=True), now)
            case Unseen():
                state.clocks.barrier(now)
                if step.has_flags:
                    state.flags.forget()
                if step.has_queues:
                    state.queues.forget()
                    state.event_ids.release()
            case Fence():
                state.clocks.fence(step.source, step.target, now)
            case Release():
                state.queues.release(step.queue, state.clocks)
                state.event_ids.release(step.queue)
            case Mutex():
                self._mutex(step, now)

    def _skip(self, first: int, now: int) -> None:
        """Apply skipped iterations.

        They are ordered after all earlier accesses and before all later ones.
        """
        edges: set[tuple[str, ...]] = set()
        loop = self.run.trace[first : now // 2 - 1]
        self._state.event_ids.skip(loop)
        for call in loop:
            if isinstance(call, ReadSync) and len(call.pipes) == 2:
                edges |= {call.pipes, call.pipes[::-1]} if call.queue else {call.pipes}
        known = {(a, b) for a, b in edges if a in INDEX and b in INDEX}
        self._state.clocks.pass_on(known, 2 * first + 1)
        self.accesses.history.forget_gm(2 * first + 1)

    def _mutex(self, step: Mutex, now: int) -> None:
        state = self._state
        if step.id is None or step.pipe not in INDEX:
            state.clocks.barrier(now)
        elif step.locks:
            state.clocks.wait(step.pipe, state.signals.get(step.id, START))
        else:
            state.add_signal(step.id, state.clocks.signal(step.pipe, now))

    def _sync(self, call: ReadSync, now: int) -> None:
        state, kind, pipes = self._state, call.api.syncs, call.pipes
        is_known = bool(pipes) and all(pipe in INDEX for pipe in pipes)
        if "V" in pipes and self._launch.kind == "cube":
            return
        if kind == "queue":
            self._add(state.queues.run(call, state.clocks, now))
            self._add(state.event_ids.run(call, self._launch))
            waits = call.api.name == "DeQue"
        elif kind == "flag" and is_known and len(set(pipes)) == len(pipes) == 2:
            self._flag(call, now)
            waits = call.api.flag_use == "wait"
        elif kind in ("flag", "pipe") and is_known and len(set(pipes)) == 1:
            state.clocks.fence(pipes[0], pipes[0], now)
            return
        elif kind in ("flag", "pipe"):
            self._step(Unseen(has_flags=kind == "flag"), now)
            return
        else:
            self._meeting(call, now, pipes[0] if is_known else None)
            return
        if waits and pipes[1:] == ("V",):
            self.accesses.last_vector_wait = now

    def _flag(self, call: ReadSync, now: int) -> None:
        flags, clocks = self._state.flags, self._state.clocks
        self._add(out_of_range(call, self._launch.chip.arch.event_ids))
        if call.api.flag_use == "set":
            # Queues use event IDs too, so two IDs that look equal may be different.
            may_work = call.pipes in self._shared_events or self._is_waited_for_next(call, now)
            self._add(flags.set(call, clocks, now, may_work=may_work))
        else:
            flags.wait(call, clocks, now)
            is_lone = self._sees_all_flags and call.pipes not in self._set_events
            if is_lone and isinstance(call.flag, int) and call.pipes != ("M", "MTE1"):
                self._add([never_set(call)])

    def _is_waited_for_next(self, call: ReadSync, now: int) -> bool:
        """Whether the next two calls both wait for this flag."""
        waits = sum(
            isinstance(step, ReadSync)
            and (step.api.flag_use, step.pipes) == ("wait", call.pipes)
            and isinstance(step.flag, int)
            and step.flag == call.flag
            for step in self.run.trace[now // 2 : now // 2 + 2]
        )
        return waits == 2

    def _meeting(self, call: ReadSync, now: int, pipe: str | None) -> None:
        """Apply a cross-core call.

        A wait for another core may be the reply to any signal that this core has sent.
        """
        state = self._state
        if call.api.flag_use == "wait":
            state.clocks.wait("S", state.signals.get("cores", START))
        elif call.api.flag_use == "set" and pipe:
            state.add_signal("cores", state.clocks.signal(pipe, now))
        else:
            state.clocks.barrier(now)
            state.add_signal("cores", state.clocks.known["S"])
        self.meetings.append(
            Meeting(now, call, state.signals.get("cores", START), self._state.guards)
        )
