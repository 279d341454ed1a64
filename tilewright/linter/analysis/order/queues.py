"""The state of a core's queues along one path, as the vendor's `TQueBind` keeps it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tilewright.linter.analysis.order.clocks import START, Clock, Clocks, latest
from tilewright.linter.analysis.order.faults import Fault, where
from tilewright.reader import Read, ReadAllocate, ReadSync

_IN_TURN = "For each tensor, call AllocTensor, EnQue, DeQue and FreeTensor, in this order."
_PAIR_THEM = "Give each EnQue one DeQue, on every path."


class _Buffer(NamedTuple):
    state: Literal["free", "held", "queued"] = "free"
    clock: Clock = START
    """The clock of the flag that FreeTensor or EnQue has set."""
    by: ReadSync | None = None
    """The call that last changed its state."""


class _Queue(NamedTuple):
    buffers: tuple[_Buffer, ...]
    waiting: tuple[int, ...] = ()
    turns: int = 0
    """Where AllocTensor starts to look, counted without wrapping."""

    def changed(self, index: int, buffer: _Buffer) -> _Queue:
        return self._replace(buffers=(*self.buffers[:index], buffer, *self.buffers[index + 1 :]))


@dataclass
class Queues:
    """The queues of a core, by their allocations.

    A queue that is not in `states` is unknown, and is assumed to order everything.
    """

    states: dict[Read | None, _Queue] = field(default_factory=dict)
    sets: dict[Read | None, tuple[Read, int]] = field(default_factory=dict)
    """The queue and the set of each tensor, by the call that gave it. All paths share this."""

    def copy(self) -> Queues:
        return Queues(dict(self.states), self.sets)

    def forget(self) -> None:
        self.states = {}

    def meet(self, other: Queues) -> None:
        pairs = ((key, _either(own, other.states.get(key))) for key, own in self.states.items())
        self.states = {key: queue for key, queue in pairs if queue}

    def start(self, allocation: ReadAllocate) -> None:
        if allocation.count:
            self.states[allocation] = _Queue((_Buffer(),) * min(allocation.buffer.sets, 64))

    def freed_by(self, tensor: Read | None) -> ReadSync | None:
        """Return the FreeTensor that freed this tensor, unless it was allocated again."""
        owner, index = self.sets.get(tensor, (None, 0))
        buffer = self.states[owner].buffers[index] if owner in self.states else None
        return buffer.by if buffer and buffer.state == "free" else None

    def release(self, only: Read | None, clocks: Clocks) -> None:
        for key, queue in self.states.items():
            for buffer in queue.buffers if only in (None, key) else ():
                if buffer.state == "free" and buffer.by:
                    clocks.wait(buffer.by.pipes[0], buffer.clock)

    def run(self, call: ReadSync, clocks: Clocks, now: int) -> Iterator[Fault]:
        name, key = call.api.name, call.allocation
        if key is None:
            self.forget()
        fault = None
        if key in self.states and call.pipes:
            steps = {"AllocTensor": self._allocate, "DeQue": self._take}
            fault = steps.get(name, self._give)(call, self.states.pop(key), clocks, now)
        elif key in self.states:
            del self.states[key]
        if fault:
            yield fault
        if not call.pipes:
            clocks.barrier(now)
        elif key not in self.states and name in ("AllocTensor", "DeQue"):
            source, target = call.pipes if name == "DeQue" else call.pipes[::-1]
            clocks.fence(source, target, now)

    def _allocate(self, call: ReadSync, queue: _Queue, clocks: Clocks, now: int) -> Fault | None:
        count = len(queue.buffers)
        for turn in range(queue.turns, queue.turns + count):
            if (buffer := queue.buffers[turn % count]).state == "free":
                clocks.wait(call.pipes[0], buffer.clock)
                self._hand_out(call, queue._replace(turns=turn + 1), turn % count)
                return None
        last = queue.buffers[queue.turns % count].by or call
        buffers = "its only buffer is" if count == 1 else f"all of its {count} buffers are"
        message = (
            f"AllocTensor on {_named(call)} never returns, because {buffers} in use. The tensor "
            f"of the {last.api.name} {where(last, call)} was not freed"
        )
        advice = "Call FreeTensor for each tensor on every path, or give the queue more buffers."
        return Fault("queue", call, message, advice)

    def _take(self, call: ReadSync, queue: _Queue, clocks: Clocks, now: int) -> Fault | None:
        waiting = queue.waiting
        if call.depth == 0:
            owner, index = self.sets.get(call.tensor, (None, 0))
            if owner is not call.allocation:
                return None
            waiting = (index,) if index in waiting else ()
        if not waiting:
            message = (
                f"DeQue on {_named(call)} finds no tensor, because no EnQue has put one in the "
                "queue"
            )
            return Fault("queue", call, message, _PAIR_THEM)
        index = waiting[0]
        clocks.wait(call.pipes[1], queue.buffers[index].clock)
        others = tuple(each for each in queue.waiting if each != index)
        self._hand_out(call, queue._replace(waiting=others), index)
        return None

    def _hand_out(self, call: ReadSync, queue: _Queue, index: int) -> None:
        self.sets[call] = call.allocation or call, index
        self.states[call.allocation] = queue.changed(index, _Buffer("held", START, call))

    def _give(self, call: ReadSync, queue: _Queue, clocks: Clocks, now: int) -> Fault | None:
        """Apply an EnQue or a FreeTensor."""
        name, (owner, index) = call.api.name, self.sets.get(call.tensor, (None, 0))
        if owner is not call.allocation:
            self.states.pop(owner, None)
            return _of_another(call) or _of_none(call, queue)
        buffer = queue.buffers[index]
        if buffer.by and buffer.state != "held":
            message = (
                f"{name} is given a tensor of {_named(call)} that the {buffer.by.api.name} "
                f"{where(buffer.by, call)} has already "
                + (
                    "freed"
                    if buffer.state == "free"
                    else "put in the queue, and no DeQue has taken it out"
                )
            )
            return Fault("queue", call, message, _IN_TURN, other=buffer.by)
        if name == "FreeTensor":
            queue = queue.changed(index, _Buffer("free", clocks.signal(call.pipes[1], now), call))
        elif call.depth and len(queue.waiting) >= call.depth:
            message = (
                f"EnQue puts {call.depth + 1} tensors in {_named(call)}, whose depth is "
                f"{call.depth}, so one of them is lost"
            )
            advice = "Call DeQue first, or increase the depth in the queue's template arguments."
            return Fault("queue", call, message, advice)
        else:
            queue = queue.changed(index, _Buffer("queued", clocks.signal(call.pipes[0], now), call))
            queue = queue._replace(waiting=(*queue.waiting, index))
        self.states[call.allocation] = queue
        return None

    def left_over(self) -> Iterator[Fault]:
        """Report the tensors that are still in a queue at the end of the kernel."""
        for queue in self.states.values():
            for index in queue.waiting[-1:]:
                if call := queue.buffers[index].by:
                    message = (
                        f"this tensor is still in {_named(call)} when the kernel ends, so the "
                        "flag that EnQue sets is never waited for"
                    )
                    yield Fault("queue", call, message, _PAIR_THEM, "warning")


def _of_another(call: ReadSync) -> Fault | None:
    """Report a tensor of another queue.

    That works by chance if both queues have the same pipes, but the vendor forbids it.
    """
    source = call.tensor
    if isinstance(source, ReadAllocate):
        origin, is_alike = f"the TBuf `{source.buffer.name}`", False
    elif isinstance(source, ReadSync) and source.allocation not in (None, call.allocation):
        origin, is_alike = _named(source), source.pipes == call.pipes
    else:
        return None
    message = f"{call.api.name} on {_named(call)} is given a tensor of {origin}"
    advice = "Pass to a queue only the tensors that came from the same queue."
    return Fault("queue", call, message, advice, "warning" if is_alike else "error")


def _of_none(call: ReadSync, queue: _Queue) -> Fault | None:
    if any(buffer.state == "held" for buffer in queue.buffers):
        return None
    message = f"{call.api.name} on {_named(call)} has no AllocTensor or DeQue before it"
    return Fault("queue", call, message, _IN_TURN)


def _named(call: ReadSync) -> str:
    return f"`{call.queue.name}`" if call.queue else "a queue"


def _either(first: _Queue, second: _Queue | None) -> _Queue | None:
    """Merge the states of two paths.

    If they differ only in the number of turns, the one with more turns is used.
    """
    if first is second or second is None:
        return second
    pairs = list(zip(first.buffers, second.buffers, strict=True))
    if first.waiting != second.waiting or any(a.state != b.state for a, b in pairs):
        return None
    if second.turns > first.turns:
        pairs = [(b, a) for a, b in pairs]
    buffers = tuple(a._replace(clock=latest(a.clock, b.clock)) for a, b in pairs)
    return _Queue(buffers, first.waiting, max(first.turns, second.turns))
