"""Simulate (play) scripts. Each pipe runs its calls in order.

The scalar unit issues every event. A call then starts when its pipe is free, and only flags and
barriers make one pipe wait for another.

A long loop is simulated for some iterations (trips), and the rest are assumed to run at the same
rate. Which iterations are simulated does not depend on the durations, so the durations may be
arrays.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from cost_model.numeric import Num, maximum
from cost_model.pricing.summaries.script import Order, Repeat, Script, counts_in

PIPES = ("S", "MTE2", "MTE1", "V", "M", "FIX", "MTE3")

_EVENTS = 2500
"""About this many events are simulated. Loops divide them among their first iterations."""
_TRIPS = ((12, 6), (6, 2), (4, 2))
"""How many iterations may be simulated, and how many of the last ones give the rate."""


class Duration(NamedTuple):
    issue_us: Num = 0.0
    """The time that the scalar unit needs to issue it."""
    busy_us: Num = 0.0
    latency_us: Num = 0.0
    """The time from the end of the call until its result can be used.

    The pipe continues during this time.
    """
    early_share: Num = 0.0
    """For a `release`, the fraction of the last call that has not yet run when the flag is set."""


class Played(NamedTuple):
    """A call, or with no `event`, the calls of one pipe in the trips that were not played."""

    pipe: str
    start_us: float
    end_us: float
    busy_us: float
    event: int | None


class _Sent(NamedTuple):
    """Flags from another core, at equal distances in time."""

    flags: int
    last_us: Num
    step_us: Num


def time_played_us(scripts: Sequence[Script], durations: Sequence[Sequence[Duration]]) -> Num:
    """Return the time until the last core has finished."""
    return reduce(maximum, (core.all_done() for core in _played(scripts, durations)))


def calls_played(
    scripts: Sequence[Script], durations: Sequence[Sequence[Duration]]
) -> list[list[Played]]:
    """For each core. The durations are plain numbers."""
    return [core.calls or [] for core in _played(scripts, durations, records=True)]


def _played(
    scripts: Sequence[Script], durations: Sequence[Sequence[Duration]], *, records: bool = False
) -> list[_Core]:
    """Run each core until it waits for another. A wait that can never end is ignored."""
    cores = [_Core(*each, records=records) for each in zip(scripts, durations, strict=True)]
    for core in cores:
        core.partners = [other for other in cores if other is not core]
    running = {core: core.play(core.script.order, _EVENTS) for core in cores}
    while running:
        before = [core.exchanged for core in cores]
        running = {core: steps for core, steps in running.items() if next(steps, False)}
        if running and before == [core.exchanged for core in cores]:
            next(iter(running)).gives_up = True
    return cores


class _Core:
    def __init__(self, script: Script, durations: Sequence[Duration], *, records: bool) -> None:
        self.script, self._durations = script, durations
        self.partners: list[_Core] = []
        self.calls: list[Played] | None = [] if records else None
        self.exchanged = 0
        self.gives_up = False
        self._awaited = {each.target for each in script.events if each.kind == "receive"}
        self._free: dict[str, Num] = dict.fromkeys(PIPES, 0.0)
        self._done: dict[str, Num] = dict.fromkeys(PIPES, 0.0)
        self._last_us: dict[str, Num] = dict.fromkeys(PIPES, 0.0)
        self._flags: defaultdict[int, deque[Num]] = defaultdict(deque)
        self._inbox: defaultdict[int, deque[_Sent]] = defaultdict(deque)
        self._sizes: dict[int, int] = {}

    def all_done(self) -> Num:
        return maximum(*self._free.values(), *self._done.values())

    def play(self, order: Order, allowance: int) -> Iterator[bool]:
        """It pauses while it waits for another core."""
        free, events, durations = self._free, self.script.events, self._durations
        loops = len(order) - list(map(type, order)).count(int)
        for item in order:
            if not isinstance(item, int):
                yield from self._loop(item, allowance // loops)
                continue
            kind, pipe, target = events[item][:3]
            issue_us, busy_us, latency_us, early_share = durations[item]
            now = free["S"] = free["S"] + issue_us
            if kind in ("compute", "copy"):
                start = maximum(free[pipe], now)
                free[pipe] = start + busy_us
                self._done[pipe], self._last_us[pipe] = free[pipe] + latency_us, busy_us
                if self.calls is not None:
                    self._record(pipe, start, free[pipe], busy_us, item)
            elif kind == "wait":
                if times := self._flags[target]:
                    free[pipe] = maximum(free[pipe], times.popleft() + latency_us)
            elif kind == "set":
                self._flags[target].append(self._finished(pipe))
            elif kind == "release":
                self._flags[target].append(self._done[pipe] - self._last_us[pipe] * early_share)
            elif kind == "send":
                self._send(target, _Sent(1, self._finished(pipe) + latency_us, 0.0))
            elif kind == "receive":
                yield from self._receive(pipe, target, 1)
            elif pipe == "ALL":
                free["S"] = self.all_done() + latency_us
            else:
                free[pipe] = self._finished(pipe) + latency_us

    def _finished(self, pipe: str) -> Num:
        """When the pipe reaches a flag that is issued now."""
        return maximum(self._done[pipe], self._free[pipe], self._free["S"])

    def _record(self, pipe: str, start: Num, end: Num, busy: Num, event: int | None) -> None:
        if self.calls is not None:
            self.calls.append(Played(pipe, float(start), float(end), float(busy), event))

    def _send(self, flag: int, sent: _Sent) -> None:
        """A flag that no partner waits for goes to the cores of this kind."""
        for core in [each for each in self.partners if flag in each._awaited] or [self]:
            core._inbox[flag].append(sent)
        self.exchanged += 1

    def _receive(self, pipe: str, flag: int, count: int) -> Iterator[bool]:
        inbox = self._inbox[flag]
        while count and (inbox or not self.gives_up):
            if not inbox:
                yield True
                continue
            flags, last_us, step_us = inbox.popleft()
            left = max(flags - count, 0)
            if left:
                inbox.appendleft(_Sent(left, last_us, step_us))
            self._free[pipe] = maximum(self._free[pipe], last_us - left * step_us)
            count -= flags - left
            self.exchanged += 1
        self.gives_up = False

    def _least_events(self, order: Order) -> int:
        if id(order) not in self._sizes:
            self._sizes[id(order)] = sum(
                1
                if isinstance(item, int)
                else min(item.trips, _TRIPS[-1][0]) * self._least_events(item.body)
                for item in order
            )
        return self._sizes[id(order)]

    def _loop(self, loop: Repeat, allowance: int) -> Iterator[bool]:
        size = self._least_events(loop.body)
        played, measured = next((t for t in _TRIPS if t[0] * size <= allowance), _TRIPS[-1])
        played = min(played, loop.trips)
        then = self._free
        for trip in range(played):
            if trip == played - measured:
                then = dict(self._free)
            yield from self.play(loop.body, allowance // played)
        if played < loop.trips:
            paces = {pipe: (self._free[pipe] - then[pipe]) / measured for pipe in PIPES}
            yield from self._extend(loop.body, loop.trips - played, paces)

    def _extend(self, body: Order, trips: int, paces: dict[str, Num]) -> Iterator[bool]:
        """Advance by the remaining iterations.

        Only the pipes and the flags that the loop uses advance.
        """
        counts = [(n, self.script.events[n], count * trips) for n, count in counts_in(body).items()]
        gains = {pipe: pace * trips for pipe, pace in paces.items()}
        busy: dict[str, Num] = {}
        for number, event, count in counts:
            if event.kind in ("compute", "copy"):
                busy_us = self._durations[number].busy_us if self.calls is not None else 0.0
                busy[event.pipe] = busy.get(event.pipe, 0.0) + count * busy_us
        for pipe, busy_us in busy.items():
            self._record(pipe, self._free[pipe], self._free[pipe] + gains[pipe], busy_us, None)
            self._done[pipe] = self._done[pipe] + gains[pipe]
        for pipe, gain in gains.items():
            self._free[pipe] = self._free[pipe] + gain
        setters = {e.target: e.pipe for _, e, _ in counts if e.kind in ("set", "release")}
        for flag, pipe in setters.items():
            gain = maximum(gains[pipe], gains["S"])
            self._flags[flag] = deque(each + gain for each in self._flags[flag])
        for _, event, count in counts:
            if event.kind == "send":
                sent = _Sent(count, self._finished(event.pipe), gains[event.pipe] / count)
                self._send(event.target, sent)
        for _, event, count in counts:
            if event.kind == "receive":
                yield from self._receive(event.pipe, event.target, count)
