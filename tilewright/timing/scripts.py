"""Write down what a core issues, as a script of numbered events."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.pricing import PIPES, Event, Issue, Kind, Repeat, Script, rolled
from cost_model.program import Buffer, Loop, Node, Place, Position, places_of
from tilewright.reader import Reach, Read, ReadCompute, ReadCopy, ReadMmad, ReadSync
from tilewright.timing.flags import Flags
from tilewright.timing.moves import MoveReader, StreamKey, trips_of
from tilewright.timing.steps import CallWork, work_of

_Items = list[int | Repeat]
_DATA_CACHE_LINE_BYTES = 64
_UB_COPY_BYTES_PER_CYCLE = 256
"""Ascend/mskpp, commit 065b75cc: the rate from UB to UB."""
_QUEUE_CALLS = {
    "AllocTensor": ("wait", 0, "free"),
    "EnQue": ("set", 0, "full"),
    "DeQue": ("wait", 1, "full"),
    "FreeTensor": ("set", 1, "free"),
}
"""For each queue call: its kind of event, which of the queue's two pipes runs it, and its flag."""


class Origin(NamedTuple):
    """The call in the source that an event comes from."""

    position: Position
    name: str
    unpriced: str = ""
    """Why its time is a guess, if it is one."""
    is_on_data: bool = False
    """Whether the call runs only for some contents of a tensor."""


class ScriptWriter:
    def __init__(
        self,
        chip: Chip,
        reader: MoveReader,
        streams: Mapping[StreamKey, int],
        flags: Flags,
        doubled: Collection[Position],
    ) -> None:
        self._doubled = doubled
        self._chip, self._reader, self._streams, self._flags = chip, reader, streams, flags
        self.origins: dict[Origin, int] = {}
        """The number of each origin. An event has this number as its `line`."""
        self.sources: dict[int, str] = {}
        """The pipe that sets each flag."""
        self.load_sets = 1
        self._events: dict[Event, int] = {}
        self._works: dict[object, CallWork] = {}
        self._free_at_start: dict[int, list[int]] = {}
        self._unseen: dict[str, str] = {}
        """The pipe that wrote each buffer, until the scalar unit has waited for that pipe."""
        self._last_read: dict[Position, int | None] = {}
        self._library_pipes: dict[Buffer, tuple[str, bool]] = {}
        """For each buffer of the vendor's library: the pipe of its last use, and whether
        that was a write.
        """

    def script(self, body: Sequence[Node], waves: int) -> Script:
        """Write the script of a core that runs `waves` blocks.

        It finishes one block before it starts the next.
        """
        items = self._body(body)
        if waves > 1:
            items = [Repeat(waves, rolled([*items, self._number(Event("barrier", "ALL"))]))]
        free = [number for numbers in self._free_at_start.values() for number in numbers]
        return Script(tuple(self._events), rolled([*free, *items]))

    def _body(self, body: Sequence[Node], library: Read | None = None) -> _Items:
        items: _Items = []
        for node in body:
            if isinstance(node, Loop):
                trips = trips_of(node)
                if library and trips > 1:
                    # The first iteration starts with another state of the buffers than later ones.
                    items += self._body(node.body, library)
                    trips -= 1
                if trips > 0 and (inner := rolled(self._body(node.body, library))):
                    items.append(Repeat(trips, inner))
            elif isinstance(node, ReadSync):
                items += map(self._number, self._sync(node))
            elif isinstance(node, ReadCompute) and node.inside:
                line = self._line(node, node.api.name)
                items.append(self._number(Event("barrier", "S", issue="call", line=line)))
                items += self._body(node.inside, node)
            elif isinstance(node, ReadCompute | ReadCopy):
                items += map(self._number, self._call(node, library))
        return items

    def _number(self, event: Event) -> int:
        return self._events.setdefault(event, len(self._events))

    def _line(self, call: Read, name: str, unpriced: str = "") -> int:
        is_on_data = call.doubt.reach >= Reach.DATA and not call.doubt.assumption
        origin = Origin(call.position, name, unpriced, is_on_data)
        return self.origins.setdefault(origin, len(self.origins))

    def _call(self, call: ReadCompute | ReadCopy, library: Read | None) -> list[Event]:
        work = self._work(call)
        if work is None:
            return []
        name = call.function if isinstance(call, ReadCopy) else call.api.name
        event = work.event._replace(line=self._line(library or call, name, work.unpriced))
        places = [place for place in places_of(call) if place.buffer.memory != "gm"]
        if library:
            return [*self._library_flags(call, event.pipe), event._replace(issue="")]
        if _has_unit_flag(call):
            return [*self._library_flags(call, event.pipe, only="l0c"), event]
        if event.pipe == "S":
            return [*self._before_scalar(places, event.line), event]
        if places and not (isinstance(call, ReadCopy) and call.gm_side == "dst"):
            self._unseen[places[0].buffer.name] = event.pipe
        return [event, *(self._scalar_waits("V", event.line) if work.waits_for_result else ())]

    def _work(self, call: ReadCompute | ReadCopy) -> CallWork | None:
        if move := self._reader.move_of(call, 1):
            pipe = call.pipe if isinstance(call, ReadCopy) else "MTE3"
            return CallWork(Event("copy", pipe, self._streams[move.key], "call"))
        if isinstance(call, ReadCopy):
            return _local_copy(call)
        if not call.api.pipe:
            return None
        if call.api.pipe == "S":
            return CallWork(Event("compute", "S", gm_reads=self._gm_reads(call)))
        key = (call.position, call.api.name, call.operands, call.count, call.repeats)
        if key not in self._works:
            self._works[key] = work_of(self._chip, call)
        return self._works[key]

    def _gm_reads(self, call: ReadCompute) -> float:
        """The number of GM reads that a scalar access costs.

        The scalar unit's cache fetches a whole line, so neighbouring elements share a read.
        """
        place = call.operands[0].place if call.operands else None
        if place is None or place.buffer.memory != "gm":
            return 0.0
        last, self._last_read[call.position] = self._last_read.get(call.position), place.address
        if last is None or place.address is None:
            return 1.0
        return min(abs(place.address - last) / _DATA_CACHE_LINE_BYTES, 1.0)

    def _before_scalar(self, places: Sequence[Place], line: int) -> list[Event]:
        """The wait that the compiler inserts before a scalar access, if the source has no
        flag for it.
        """
        pipe = self._unseen.get(places[0].buffer.name) if places else None
        return self._scalar_waits(pipe, line) if pipe else []

    def _scalar_waits(self, pipe: str, line: int) -> list[Event]:
        flag = self._flags.named(("to the scalar unit", pipe))
        return [self._set(pipe, flag, "flag", line), self._wait("S", flag, "flag", line, pipe)]

    def _set(self, pipe: str, flag: int, issue: Issue, line: int) -> Event:
        return Event("set", pipe, flag, issue, line=line)

    def _wait(self, pipe: str, flag: int, issue: Issue, line: int, source: str) -> Event:
        self.sources[flag] = source
        if pipe == "S":
            self._unseen = {name: own for name, own in self._unseen.items() if own != source}
        return Event("wait", pipe, flag, issue, line=line)

    def _sync(self, call: ReadSync) -> list[Event]:
        api, pipes = call.api, tuple(pipe for pipe in call.pipes if pipe in PIPES)
        line = self._line(call, api.name)
        if api.syncs == "queue" and call.queue and len(pipes) == 2 and api.name in _QUEUE_CALLS:
            return [self._queue_call(call, call.queue, line)]
        if api.syncs == "flag" and len(pipes) == 2:
            flag = self._flags.of(call)
            if api.flag_use == "set":
                return [self._set(pipes[0], flag, "flag", line)]
            if pipes[1] == "MTE2":
                self.load_sets = max(self.load_sets, self._flags.turns(call))
            return [self._wait(pipes[1], flag, "flag", line, pipes[0])]
        if api.syncs == "some cores" and api.flag_use == "set":
            return [Event("send", (*pipes, "S")[0], self._flags.of(call), "flag", line=line)]
        if api.syncs == "some cores" and api.flag_use == "wait":
            return [Event("receive", (*pipes, "S")[0], self._flags.of(call), "flag", line=line)]
        if api.syncs in ("all cores", "some cores") or call.pipes == ("ALL",):
            self._unseen = {}
            kind: Kind = "barrier" if api.syncs == "pipe" else "all cores"
            return [Event(kind, "ALL", 0, "flag", line=line)]
        pipe = pipes[0] if api.syncs == "pipe" and pipes else "S"
        return [Event("barrier", pipe, 0, "queue" if api.syncs == "queue" else "flag", line=line)]

    def _queue_call(self, call: ReadSync, queue: Buffer, line: int) -> Event:
        kind, side, state = _QUEUE_CALLS[call.api.name]
        flag, pipe = self._flags.named((queue, state)), call.pipes[side]
        if state == "free":
            sets = 2 if queue.position in self._doubled else int(queue.sets)
            self._start_free(flag, sets, call.pipes[0])
        if kind == "set":
            return self._set(pipe, flag, "queue", line)
        return self._wait(pipe, flag, "queue", line, call.pipes[1 - side])

    def _start_free(self, flag: int, sets: int, filled_by: str, *, held: int = 0) -> None:
        self._free_at_start.setdefault(
            flag, [self._number(Event("set", "S", flag))] * (sets - held)
        )
        if filled_by == "MTE2":
            self.load_sets = max(self.load_sets, sets)

    def _library_flags(
        self, call: ReadCompute | ReadCopy, pipe: str, only: str = ""
    ) -> list[Event]:
        """The events that order the uses of the library's buffers.

        The library's own flags make each of its buffers a queue. The unit flag does the
        same for L0C. With the unit flag, Fixpipe starts on the first results of the last
        Mmad.
        """
        events = []
        for index, (buffer, *_) in enumerate(places_of(call)):
            writes, last = not index, self._library_pipes.get(buffer)
            if buffer.memory in ("gm", "ub") or buffer.memory != (only or buffer.memory):
                continue
            self._library_pipes[buffer] = (pipe, writes)
            if last and last[1] != writes:
                flag, source = self._flags.named((buffer, writes)), last[0]
                if writes:
                    self._start_free(flag, int(buffer.sets), pipe, held=1)
                is_early = source == "FIX" or (pipe == "FIX" and _has_unit_flag(call))
                events.append(Event("release" if is_early else "set", source, flag))
                events.append(self._wait(pipe, flag, "", 0, source))
        return events


def _has_unit_flag(call: ReadCompute | ReadCopy) -> bool:
    if isinstance(call, ReadCopy):
        return call.params.get("unitFlag") not in (None, 0)
    return isinstance(call, ReadMmad) and call.unit_flag


def _local_copy(copy: ReadCopy) -> CallWork | None:
    """The work of a copy between local memories.

    It runs on FIX if it reads L0C, on the vector unit if it uses UB, and otherwise on MTE1.
    """
    if copy.gm_side or (copy.footprint and not copy.moved_bytes):
        return None
    memories = (copy.src.buffer.memory, copy.dst.buffer.memory)
    pipe = "FIX" if memories[0] == "l0c" else "V" if "ub" in memories else "MTE1"
    event = Event("compute", pipe, issue="call")
    if copy.footprint:
        return CallWork(event._replace(cycles=copy.moved_bytes / _UB_COPY_BYTES_PER_CYCLE))
    cycles = (copy.dst.room_bytes or 0) / _UB_COPY_BYTES_PER_CYCLE
    return CallWork(
        event._replace(cycles=cycles), "its size is unknown, so it is assumed to fill its buffer"
    )
