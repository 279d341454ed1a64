"""Follow one core's trace, and keep what has finished before each call starts."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from cost_model.isa import waits_for_vector
from cost_model.program import Buffer, Position
from tilewright.linter.analysis.order.clocks import INDEX, START, Clock, Clocks, latest
from tilewright.linter.analysis.order.faults import Fault, name_of, where
from tilewright.linter.analysis.order.flags import Flags, Key, never_set
from tilewright.linter.analysis.order.history import Area, History
from tilewright.linter.analysis.order.queues import Queues
from tilewright.linter.analysis.order.races import race, unordered_pipes
from tilewright.linter.analysis.order.touches import Touch, Use, pipe_of, uses_of
from tilewright.reader import (
    CoreRun,
    Fence,
    Guards,
    Keep,
    Launch,
    Meet,
    Mutex,
    Read,
    ReadAllocate,
    ReadCompute,
    ReadCopy,
    ReadMmad,
    ReadSync,
    Release,
    Resume,
    Skip,
    Step,
    Unseen,
)

_ENDLESS = 2**62
_AUTO_SYNCED = ("V", "MTE2", "MTE3")
"""The pipes for which the compiler makes the scalar unit wait."""
_SET_BY_THE_PIPE: list[Key] = [(("M", "MTE1"), number) for number in range(3)]
"""A TPipe on a cube core sets these flags when it is made, and waits for them at its end."""


@dataclass
class _State:
    """All that depends on the path."""

    clocks: Clocks = field(default_factory=Clocks)
    flags: Flags = field(default_factory=Flags)
    queues: Queues = field(default_factory=Queues)
    signals: dict[object, Clock] = field(default_factory=dict)
    """What each mutex was unlocked after, and what other cores were told of."""

    def copy(self) -> _State:
        return _State(self.clocks.copy(), self.flags.copy(), self.queues.copy(), dict(self.signals))

    def meet(self, other: _State) -> None:
        self.clocks.meet(other.clocks)
        self.flags.meet(other.flags)
        self.queues.meet(other.queues)
        for key, clock in other.signals.items():
            self.add_signal(key, clock)

    def add_signal(self, key: object, clock: Clock) -> None:
        self.signals[key] = latest(clock, self.signals.get(key, START))


class Meeting(NamedTuple):
    """A call through which this core signals other cores, or waits for them."""

    time: int
    call: ReadSync
    clock: Clock
    """What has finished on this core when it signals."""
    guards: Guards


class Walk:
    def __init__(self, launch: Launch, run: CoreRun) -> None:
        self.run = run
        self.faults: list[Fault] = []
        self.in_gm: list[Touch] = []
        self.meetings: list[Meeting] = []
        self._launch, self._state, self._history = launch, _State(), History()
        self._guards: Guards = frozenset()
        self._kept: dict[int, _State] = {}
        self._unordered = unordered_pipes(launch.chip, auto_sync=launch.auto_sync)
        self._last_use: dict[tuple[str, str, bool], int] = {}
        self._issued: dict[str, list[int]] = {pipe: [] for pipe in INDEX}
        self._last_signal = 0
        self._reported: set[object] = set()
        self._until_read: dict[Area, dict[Position, Fault]] = {}
        syncs = [step for step in run.trace if isinstance(step, ReadSync)]
        self._queues = {call.allocation for call in syncs}
        self._queue_buffers = {call.queue for call in syncs}
        queue_events = {call.pipes for call in syncs if call.api.syncs == "queue"}
        self._shared_events = queue_events | {pipes[::-1] for pipes in queue_events}
        self._set_events = {call.pipes for call in syncs if call.api.flag_use == "set"}
        unseen = [step for step in run.trace if isinstance(step, Unseen)]
        self._sees_all_flags = launch.is_entry and not any(each.has_flags for each in unseen)
        self.sees_other_cores = not (run.matmuls or any(each.has_cores for each in unseen))
        self.is_regular = all(step.is_regular for step in run.trace if isinstance(step, Skip))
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

    def _add(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            key = fault.kind, fault.severity, fault.call.position, fault.call.doubt.reach
            if (key, not self._guards) not in self._reported:
                self._reported.add((key, not self._guards))
                self.faults.append(fault._replace(guards=fault.guards | self._guards))

    def _step(self, step: Step, now: int) -> None:
        """`now - 1` is the time just before the step."""
        state = self._state
        match step:
            case ReadCopy() | ReadCompute():
                self._work(step, now)
            case ReadSync():
                self._sync(step, now)
            case ReadAllocate() if step in self._queues and self._launch.is_entry:
                state.queues.start(step)
            case Keep():
                self._kept[step.label] = state.copy()
            case Resume() if step.label in self._kept:
                self._state, self._guards = self._kept[step.label].copy(), step.guards
            case Meet() if step.label in self._kept:
                state.meet(self._kept[step.label])
                self._guards = step.guards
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
            case Fence():
                state.clocks.fence(step.source, step.target, now)
            case Release():
                state.queues.release(step.queue, state.clocks)
            case Mutex():
                self._mutex(step, now)

    def _skip(self, first: int, now: int) -> None:
        """The iterations that are missing lie between all earlier and all later accesses."""
        edges: set[tuple[str, ...]] = set()
        for call in self.run.trace[first : now // 2 - 1]:
            if isinstance(call, ReadSync) and len(call.pipes) == 2:
                edges |= {call.pipes, call.pipes[::-1]} if call.queue else {call.pipes}
        known = {(a, b) for a, b in edges if a in INDEX and b in INDEX}
        self._state.clocks.pass_on(known, 2 * first + 1)
        self._history.forget_gm(2 * first + 1)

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
            signalling = {"EnQue": pipes[:1], "FreeTensor": pipes[1:]}.get(call.api.name, ())
        elif kind == "flag" and is_known and len(set(pipes)) == len(pipes) == 2:
            self._flag(call, now)
            signalling = pipes[:1] if call.api.flag_use == "set" else ()
        elif kind in ("flag", "pipe") and is_known and len(set(pipes)) == 1:
            state.clocks.fence(pipes[0], pipes[0], now)
            return
        elif kind in ("flag", "pipe"):
            self._step(Unseen(has_flags=kind == "flag"), now)
            return
        else:
            self._meeting(call, now, pipes[0] if is_known else None)
            return
        if "V" in signalling:
            self._last_signal = now

    def _flag(self, call: ReadSync, now: int) -> None:
        flags, clocks = self._state.flags, self._state.clocks
        if call.api.flag_use == "set":
            self._add(flags.set(call, clocks, now, is_shared=call.pipes in self._shared_events))
        else:
            flags.wait(call, clocks, now)
            is_lone = self._sees_all_flags and call.pipes not in self._set_events
            if is_lone and isinstance(call.flag, int) and call.pipes != ("M", "MTE1"):
                self._add([never_set(call)])

    def _meeting(self, call: ReadSync, now: int, pipe: str | None) -> None:
        """A wait for another core may be its answer to anything that this core has signalled."""
        state = self._state
        if call.api.flag_use == "wait":
            state.clocks.wait("S", state.signals.get("cores", START))
        elif call.api.flag_use == "set" and pipe:
            state.add_signal("cores", state.clocks.signal(pipe, now))
        else:
            state.clocks.barrier(now)
            state.add_signal("cores", state.clocks.known["S"])
        self.meetings.append(Meeting(now, call, state.signals.get("cores", START), self._guards))

    def _work(self, call: ReadCopy | ReadCompute, now: int) -> None:
        launch, clocks = self._launch, self._state.clocks
        pipe = pipe_of(launch.chip, call)
        if pipe is None:
            clocks.barrier(now)
        if not pipe or (pipe == "V" and launch.kind == "cube"):
            return
        api = call.api if isinstance(call, ReadCompute) else None
        if api and waits_for_vector(launch.chip, api):
            clocks.fence("V", "S", now - 1)
        elif isinstance(call, ReadCompute) and call.is_fill:
            clocks.fence("V", "MTE3", now - 1)
        is_library = bool(api and pipe == "V" and not api.tensors)
        if is_library:  # It is several instructions, with barriers of its own.
            clocks.fence("V", "V", now - 1)
        self._issued[pipe].append(now)
        placed = []
        for use in uses_of(call):
            if launch.auto_sync:
                self._auto_sync(use, pipe, now)
            if found := self._place(call, use, pipe, now):
                placed.append(found)
        for area, touch in sorted(placed, key=lambda each: each[1].use.writes):
            self._check(area, touch)
        for area, touch in placed:
            area.add(touch)
        if is_library or (isinstance(call, ReadCompute) and call.is_fill):
            clocks.fence(pipe, pipe, now)

    def _auto_sync(self, use: Use, pipe: str, now: int) -> None:
        """The compiler makes the scalar unit wait for the pipes that have used the same buffer."""
        buffer = use.place.buffer
        is_own = self._has_pipe and buffer.start is not None and buffer.memory
        name = buffer.name if is_own or buffer.memory == "gm" else ""
        if pipe != "S":
            may_write = use.writes or (pipe == "V" and not use.is_sized)
            self._last_use[pipe, name, may_write] = self._last_use[pipe, "*", may_write] = now
            return
        clocks = self._state.clocks
        keys = [(each, writes) for each in (name or "*", "") for writes in (True, not use.writes)]
        for other in _AUTO_SYNCED:
            last = max(self._last_use.get((other, *key), 0) for key in keys)
            if last > clocks.known["S"][INDEX[other]]:
                clocks.fence(other, "S", now - 1)

    def _place(self, call: Read, use: Use, pipe: str, now: int) -> tuple[Area, Touch] | None:
        """None if it is unknown which buffer the call uses."""
        buffer, offset = use.place.buffer, use.place.offset_bytes
        size = int(buffer.size_bytes) if buffer.is_sized else _ENDLESS
        if buffer.memory == "gm":
            if buffer.start is None or offset is None or abs(buffer.start + offset) > _ENDLESS:
                return None
            base = buffer.start + offset
            touch = Touch(
                call, use, pipe, now, self._guards, base, base + use.start, base + use.end
            )
            self.in_gm.append(touch)
            return self._history.area(("gm", buffer.name), 0, _ENDLESS, is_gm=True), touch
        if buffer.memory == "ub" and self._launch.kind == "cube":
            return None
        if not (found := self._address(buffer, getattr(use.place, "given_by", None))):
            return None
        space, start = found
        base = start + (offset or 0)
        first, last = max(base + use.start, start), min(base + use.end, start + size)
        if offset is None:
            first, last = start, start + size
        touch = Touch(call, use, pipe, now, self._guards, base, first, last, offset is None)
        return self._history.area(space, start, start + size), touch

    def _address(self, buffer: Buffer, given_by: Read | None) -> tuple[object, int] | None:
        """What its addresses can be compared with, and where it starts."""
        owner, index = self._state.queues.sets.get(given_by, (given_by, 0))
        is_in_unknown_set = isinstance(owner, ReadSync) or (
            owner is None and buffer in self._queue_buffers
        )
        is_placed = buffer.start is not None and buffer.is_sized and buffer.memory != "other"
        if is_placed and buffer.memory and not is_in_unknown_set:
            return buffer.memory, (buffer.start or 0) + index * int(buffer.size_bytes)
        return ((owner, index), 0) if owner else None

    def _check(self, area: Area, touch: Touch) -> None:
        state, chip, pipe = self._state, self._launch.chip, touch.pipe
        for each in area.overlapping if self._until_read and touch.use.reads else ():
            self._add(self._until_read.pop(each, {}).values())
        unfinished = area.unfinished(touch, state.clocks.known[pipe], self._unordered[pipe])
        for earlier in sorted(unfinished, key=lambda each: (-each.time, not each.use.writes)):
            is_finished = earlier.time <= state.clocks.known[pipe][INDEX[earlier.pipe]]
            if is_finished or _has_unit_flag(earlier, touch):
                continue
            if fault := race(chip, earlier, touch, is_delayed=self._is_delayed(earlier, pipe)):
                if earlier.pipe == pipe == "MTE2":  # Two loads do harm only if something is read.
                    self._until_read.setdefault(area, {}).setdefault(fault.call.position, fault)
                else:
                    self._add([fault, *self._used_after_free(earlier)])
                if fault.severity == "error":  # One missing wait is reported once.
                    state.clocks.fence(earlier.pipe, pipe, touch.time - 1)
        touch.freed_by = state.queues.freed_by(getattr(touch.use.place, "given_by", None))

    def _is_delayed(self, earlier: Touch, pipe: str) -> bool:
        if earlier.pipe != "S":
            return self._last_signal > earlier.time
        known = self._state.clocks.known[pipe]
        return any(
            bisect_right(times, known[INDEX[other]]) > bisect_right(times, earlier.time)
            for other, times in self._issued.items()
        )

    def _used_after_free(self, touch: Touch) -> Iterable[Fault]:
        if touch.freed_by:
            message = (
                f"{name_of(touch.call)} uses a tensor of `{touch.use.place.buffer.name}` after the "
                f"FreeTensor {where(touch.freed_by, touch.call)}, and its next user does not wait"
            )
            advice = "Call FreeTensor after the last call that uses the tensor."
            yield Fault("queue", touch.call, message, advice, guards=touch.guards)


def _has_unit_flag(first: Touch, second: Touch) -> bool:
    """With `unitFlag`, the hardware orders Mmad and Fixpipe block by block."""
    return {first.pipe, second.pipe} == {"M", "FIX"} and any(
        (isinstance(call, ReadMmad) and call.unit_flag)
        or (isinstance(call, ReadCopy) and call.params.get("unitFlag", 0) != 0)
        for call in (first.call, second.call)
    )
