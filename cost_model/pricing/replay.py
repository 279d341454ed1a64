"""Simulate one core of each group of a finished program. Each pipe runs its calls in order.

A call starts when its pipe is free and the scalar unit has issued it. Only flags and barriers make
one pipe wait for another. A long loop is simulated for some iterations (trips), and the rest are
assumed to run at the same rate. So a larger tensor does not make the replay slower.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

from cost_model.numeric import ceil_div
from cost_model.program import (
    CORE,
    TURN,
    Block,
    Body,
    Compute,
    Copy,
    Let,
    Loop,
    Program,
    Size,
    Symbol,
    Sync,
    Transfer,
    When,
    places_of,
    symbols_in,
    value_of,
)

Call = Compute | Copy | Transfer

_CALLS = 3000
"""About this many calls are simulated. Nested loops divide them among their first iterations."""
_SHARING_TRIPS = 12
_FEWEST_TRIPS = 2
_MOST_TRIPS = 64


class Duration(NamedTuple):
    busy_us: float
    latency_us: float = 0.0
    """The time from the end of the call until its data can be used.

    The pipe continues during this time.
    """
    memory_us: float = 0.0
    """The time for which the shared memory is busy, if every core makes such a call."""
    early_us: float = 0.0
    """In a library call, its source can be written again this long before it ends."""


class Durations(Protocol):
    @property
    def barrier_us(self) -> float: ...

    def of(self, call: Call, values: Mapping[Symbol, int]) -> Duration: ...


class Span(NamedTuple):
    """A call, or all calls of the iterations that were not simulated.

    It ends with a wait for memory.
    """

    pipe: str
    round: int
    start_us: float
    end_us: float
    wait_us: float
    call: Call | None


class Replay(NamedTuple):
    """The first core of a group, which has the most work. Times count from its start."""

    time_us: float
    busy_us: dict[str, float]
    rounds: int
    spans: tuple[Span, ...]
    """The spans of the first rounds, up to the first round that was not simulated."""


class HangError(ValueError):
    """A flag is waited for, and no call before that sets it."""


def replayed(
    program: Program, durations: Durations, *, may_stall: bool = False
) -> tuple[Replay, ...]:
    """Return one replay for each core group. Each group runs until it waits for another.

    Groups with different loops skip different iterations, so their flags no longer match. With
    `may_stall` the replay ends there, and the spans of the first rounds are still correct.
    """
    cores = [_Core(program, durations) for _ in program.groups]
    for core in cores:
        core.partners = [other for other in cores if other is not core]
    running = {
        core: core.play(group.body, _CALLS)
        for core, group in zip(cores, program.groups, strict=True)
    }
    while running:
        before = [len(running), *(core.received for core in cores)]
        for core, steps in list(running.items()):
            if next(steps, None) is None:
                del running[core]
        if before == [len(running), *(core.received for core in cores)]:
            if may_stall:
                break
            raise HangError("a cross-core flag is waited for, but never set")
    return tuple(core.result() for core in cores)


_Clock = tuple[str, str]
"""A time that only increases, and its pipe.

`free` is when the pipe can start a call, `done` is when all its calls have finished, and `busy` is
its total busy time.
"""
_ROUND, _MEMORY = ("round", ""), ("memory", "")
_Steps = Iterator[Sync]
"""It pauses at each cross-core flag that is not yet set."""


class _Core:
    def __init__(self, program: Program, durations: Durations) -> None:
        self.partners: list[_Core] = []
        self.received = 0
        self._durations = durations
        self._sets = {buffer.name: int(buffer.sets) for buffer in program.buffers}
        self._values: dict[Symbol, int] = {CORE: 0, TURN: 0}
        self._clocks: defaultdict[_Clock, float] = defaultdict(float)
        self._flags: defaultdict[tuple[object, ...], deque[float]] = defaultdict(deque)
        self._library = _LibraryBuffers(self._sets)
        self._in_library = False
        self._calls = 0
        self._round_began: int | None = None
        self._spans: list[Span] = []
        self._is_recording = True

    def result(self) -> Replay:
        busy = {pipe: us for (kind, pipe), us in self._clocks.items() if kind == "busy"}
        rounds = round(self._clocks[_ROUND]) + 1
        return Replay(self._all_done(), busy, rounds, tuple(self._spans))

    def play(self, body: Body, allowance: int) -> _Steps:
        for node in body:
            match node:
                case Compute(inside=()) | Copy() | Transfer():
                    self._call(node)
                case Compute():
                    self._in_library = True
                    yield from self.play(node.inside, allowance)
                    self._in_library = False
                case Sync():
                    yield from self._synchronise(node)
                case Let(name=Symbol() as name):
                    self._values[name] = self._value(node.value)
                    self._values[TURN] += TURN in symbols_in(node.value)
                case Loop():
                    yield from self._loop(node, allowance)
                case When() if self._value(node.condition) > 0:
                    yield from self.play(node.body, allowance)
                case Block():
                    if node.is_round:
                        self._clocks[_ROUND] += self._round_began not in (None, self._calls)
                        self._round_began = self._calls
                    yield from self.play(node.body, allowance)

    def _value(self, size: Size) -> int:
        return int(value_of(size, self._values))

    def _loop(self, loop: Loop, allowance: int) -> _Steps:
        """Simulate a loop. The last iteration is always simulated, because it may be a
        tail block.
        """
        piece, start = loop.piece, loop.piece.start
        total, step = self._value(piece.total), int(piece.step)
        trips, calls_before = ceil_div(total, step), self._calls
        share = allowance // max(min(trips, _SHARING_TRIPS), 1)
        history: list[dict[_Clock, float]] = []
        trip = 0
        while trip < trips:
            history.append(dict(self._clocks))
            is_spent = trip >= _MOST_TRIPS or self._calls - calls_before >= allowance
            if is_spent and _FEWEST_TRIPS <= trip < trips - 1:
                self._extend(history, trips - 1 - trip)
                trip = trips - 1
            self._values |= {start: trip * step, piece: min(step, total - trip * step)}
            yield from self.play(loop.body, share)
            trip += 1

    def _extend(self, history: list[dict[_Clock, float]], trips: int) -> None:
        """Advance by `trips` iterations, at the rate of the later half of the simulated ones."""
        measured, sets = len(history) // 2, max(self._sets.values(), default=1)
        measured -= measured % sets if measured > sets else 0
        now, then = history[-1], history[-1 - measured]
        gains = {key: (now[key] - then.get(key, 0.0)) * trips / measured for key in now}
        self._is_recording &= not gains.get(_ROUND)
        for (kind, pipe), gain in gains.items():
            if kind == "busy" and gain:
                start = now["free", pipe]
                self._record(pipe, start, start + gains["free", pipe], 0.0, None)
            self._clocks[kind, pipe] += gain
        for (source, *_), times in self._flags.items():
            _delay(times, gains.get(("done", str(source)), 0.0))
        self._library.delay(gains)

    def _call(self, call: Call) -> None:
        pipe = call.api.pipe if isinstance(call, Compute) else call.pipe
        if not pipe:
            return
        clocks, duration = self._clocks, self._durations.of(call, self._values)
        start = max(clocks["free", pipe], clocks["free", "S"])
        if self._in_library:
            start = max(start, self._library.ready_us(call))
        end = start + duration.busy_us
        clocks[_MEMORY] += duration.memory_us
        clocks["free", pipe] = max(end, clocks[_MEMORY]) if duration.memory_us else end
        done = clocks["free", pipe] + duration.latency_us
        clocks["done", pipe] = max(clocks["done", pipe], done)
        clocks["busy", pipe] += duration.busy_us
        if self._in_library:
            self._library.use(call, pipe, done - duration.early_us)
        self._calls += 1
        self._record(pipe, start, done, done - end, call)

    def _record(self, pipe: str, start: float, end: float, wait: float, call: Call | None) -> None:
        if self._is_recording:
            self._spans.append(Span(pipe, round(self._clocks[_ROUND]), start, end, wait, call))

    def _synchronise(self, node: Sync) -> _Steps:
        flag = None if node.flag is None else self._value(node.flag)
        match node.api.syncs, node.api.flag_use, node.pipes:
            case "flag", "set", (source, _):
                self._flags[*node.pipes, flag].append(self._finished(source))
            case "flag", "wait", (source, target):
                if not (times := self._flags[*node.pipes, flag]):
                    raise HangError(f"{source}_{target} {flag} is waited for, but not set")
                self._hold(target, times.popleft())
            case "some cores", "set", (source,):
                for partner in self.partners:
                    partner._flags["", flag].append(self._finished(source))
                    partner.received += 1
            case "some cores", "wait", _:
                while not self._flags["", flag]:
                    yield node
                self._hold("S", self._flags["", flag].popleft())
            case "all cores", _, _:
                self._hold("S", self._all_done() + self._durations.barrier_us)
            case "pipe", _, ("ALL",):
                self._hold("S", self._all_done())
            case "pipe", _, (pipe,):
                self._hold(pipe, self._finished(pipe))

    def _finished(self, pipe: str) -> float:
        """When the pipe reaches a flag that is issued now."""
        clocks = self._clocks
        return max(clocks["done", pipe], clocks["free", pipe], clocks["free", "S"])

    def _hold(self, pipe: str, until_us: float) -> None:
        self._clocks["free", pipe] = max(self._clocks["free", pipe], until_us)

    def _all_done(self) -> float:
        times = (us for (kind, _), us in self._clocks.items() if kind in ("free", "done"))
        return max(times, default=0.0)


class _LibraryBuffers:
    """The vendor's library has flags of its own. They make each of its buffers a queue.

    The first write after a read takes the next set, as soon as that set's last read has ended.
    """

    def __init__(self, sets: Mapping[str, int]) -> None:
        self._read = {name: deque([0.0] * count) for name, count in sets.items()}
        self._written = {name: deque([0.0]) for name in sets}
        self._pipes: dict[tuple[str, bool], str] = {}
        self._was_read: set[str] = set()

    def ready_us(self, call: Call) -> float:
        written, read = _buffers_of(call)
        free = (self._read[name][0] for name in written if name in self._was_read)
        return max([*free, *(self._written[name][0] for name in read)], default=0.0)

    def use(self, call: Call, pipe: str, end_us: float) -> None:
        written, read = _buffers_of(call)
        for name in written:
            if name in self._was_read:
                self._was_read.remove(name)
                self._read[name].rotate(-1)
            self._written[name][0], self._pipes[name, True] = end_us, pipe
        for name in read:
            self._was_read.add(name)
            self._read[name][-1], self._pipes[name, False] = end_us, pipe

    def delay(self, gains: Mapping[_Clock, float]) -> None:
        for (name, writes), pipe in self._pipes.items():
            _delay((self._written if writes else self._read)[name], gains.get(("done", pipe), 0.0))


def _buffers_of(call: Call) -> tuple[list[str], list[str]]:
    """The local buffers that it writes, and those that it reads."""
    if isinstance(call, Transfer):
        return ([call.buffer], []) if call.is_load else ([], [call.buffer])
    names = [place.buffer.name for place in places_of(call)]
    return names[:1], names[1:]


def _delay(times: deque[float], by_us: float) -> None:
    for index in range(len(times)):
        times[index] += by_us
