"""Place each access of a core, and compare it with those that may not have finished."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property

from cost_model.isa import waits_for_vector
from cost_model.program import Buffer, Position
from tilewright.linter.analysis.order.clocks import INDEX
from tilewright.linter.analysis.order.faults import Fault, name_of, where
from tilewright.linter.analysis.order.history import Area, History
from tilewright.linter.analysis.order.races import race, unordered_pipes
from tilewright.linter.analysis.order.state import State
from tilewright.linter.analysis.order.touches import (
    ENDLESS,
    PlacedUse,
    Use,
    overlap_pattern,
    pipe_of,
    touch_in_gm,
    uses_of,
)
from tilewright.reader import (
    CoreRun,
    Launch,
    Read,
    ReadCompute,
    ReadCopy,
    ReadMmad,
    ReadSync,
)

_AUTO_SYNCED = ("V", "MTE2", "MTE3")
"""The pipes that auto-sync makes the scalar unit wait for."""


class Accesses:
    def __init__(
        self, launch: Launch, run: CoreRun, report: Callable[[Iterable[Fault]], None]
    ) -> None:
        self.in_gm: list[PlacedUse] = []
        self.history = History()
        self.last_vector_wait = 0
        """When the vector pipe last waited for another."""
        self._launch, self._report, self._state = launch, report, State()
        self._unordered = unordered_pipes(launch.chip, auto_sync=launch.auto_sync)
        self._last_use: dict[tuple[str, str, bool], int] = {}
        self._issued: dict[str, list[int]] = {pipe: [] for pipe in INDEX}
        self._until_read: dict[Area, dict[Position, Fault]] = {}
        self._queue_buffers = {call.queue for call in run.trace if isinstance(call, ReadSync)}
        self._has_pipe = any(not each.by_hand for each in run.allocations)

    @cached_property
    def gm_pattern(self) -> list[tuple[int, int]]:
        return overlap_pattern(self.in_gm)

    def in_gm_of(self, twin: CoreRun) -> list[PlacedUse]:
        """What `in_gm` is for another core of the same kind."""
        found: list[PlacedUse | None] = []
        for time, own in {touch.time: touch for touch in self.in_gm}.items():
            call = twin.trace[time // 2 - 1]
            assert isinstance(call, ReadCopy | ReadCompute)
            found += (touch_in_gm(call, use, own.pipe, time, own.guards) for use in uses_of(call))
        return [touch for touch in found if touch]

    def add(self, call: ReadCopy | ReadCompute, state: State, now: int) -> None:
        self._state = state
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
        if is_library:  # A library call is several instructions, and has its own barriers.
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

    def _place(self, call: Read, use: Use, pipe: str, now: int) -> tuple[Area, PlacedUse] | None:
        """Locate the access of a call. Return None if it is unknown which buffer the call uses."""
        buffer = use.place.buffer
        if buffer.memory == "gm":
            if not (touch := touch_in_gm(call, use, pipe, now, self._state.guards)):
                return None
            self.in_gm.append(touch)
            return self.history.area(("gm", buffer.name), 0, ENDLESS, is_gm=True), touch
        if buffer.memory == "ub" and self._launch.kind == "cube":
            return None
        if not (found := self._address(buffer, getattr(use.place, "given_by", None))):
            return None
        (space, start), offset = found, use.place.offset_bytes
        size = int(buffer.size_bytes) if buffer.is_sized else ENDLESS
        base = start + (offset or 0)
        first, last = max(base + use.start, start), min(base + use.end, start + size)
        if offset is None:
            first, last = start, start + size
        touch = PlacedUse(
            call, use, pipe, now, self._state.guards, base, first, last, offset is None
        )
        return self.history.area(space, start, start + size), touch

    def _address(self, buffer: Buffer, given_by: Read | None) -> tuple[object, int] | None:
        """Return the address space of an access, and its start in that space."""
        owner, index = self._state.queues.sets.get(given_by, (given_by, 0))
        is_in_unknown_set = isinstance(owner, ReadSync) or (
            owner is None and buffer in self._queue_buffers
        )
        is_placed = buffer.start is not None and buffer.is_sized and buffer.memory != "other"
        if is_placed and buffer.memory and not is_in_unknown_set:
            return buffer.memory, (buffer.start or 0) + index * int(buffer.size_bytes)
        return ((owner, index), 0) if owner else None

    def _check(self, area: Area, touch: PlacedUse) -> None:
        state, chip, pipe = self._state, self._launch.chip, touch.pipe
        for each in area.overlapping if self._until_read and touch.use.reads else ():
            self._report(self._until_read.pop(each, {}).values())
        unfinished = area.unfinished(touch, state.clocks.known[pipe], self._unordered[pipe])
        for earlier in sorted(unfinished, key=lambda each: (-each.time, not each.use.writes)):
            is_finished = earlier.time <= state.clocks.known[pipe][INDEX[earlier.pipe]]
            if is_finished or _has_unit_flag(earlier, touch):
                continue
            if fault := race(chip, earlier, touch, is_delayed=self._is_delayed(earlier, pipe)):
                # A race between two loads is harmful only if the buffer is read.
                if earlier.pipe == pipe == "MTE2":
                    self._until_read.setdefault(area, {}).setdefault(fault.call.position, fault)
                else:
                    self._report([fault, *self._used_after_free(earlier)])
                if fault.severity == "error":  # One missing wait is reported once.
                    state.clocks.fence(earlier.pipe, pipe, touch.time - 1)
        touch.freed_by = state.queues.freed_by(getattr(touch.use.place, "given_by", None))

    def _is_delayed(self, earlier: PlacedUse, pipe: str) -> bool:
        if earlier.pipe != "S":
            return self.last_vector_wait > earlier.time
        known = self._state.clocks.known[pipe]
        return any(
            bisect_right(times, known[INDEX[other]]) > bisect_right(times, earlier.time)
            for other, times in self._issued.items()
        )

    def _used_after_free(self, touch: PlacedUse) -> Iterable[Fault]:
        if touch.freed_by:
            message = (
                f"{name_of(touch.call)} uses a tensor of `{touch.use.place.buffer.name}` after "
                f"the FreeTensor {where(touch.freed_by, touch.call)}, and the next call that "
                "uses this buffer does not wait for it"
            )
            advice = "Call FreeTensor after the last call that uses the tensor."
            yield Fault("queue", touch.call, message, advice, guards=touch.guards)


def _has_unit_flag(first: PlacedUse, second: PlacedUse) -> bool:
    """With `unitFlag`, the hardware orders Mmad and Fixpipe block by block."""
    return {first.pipe, second.pipe} == {"M", "FIX"} and any(
        (isinstance(call, ReadMmad) and call.unit_flag)
        or (isinstance(call, ReadCopy) and call.params.get("unitFlag", 0) != 0)
        for call in (first.call, second.call)
    )
