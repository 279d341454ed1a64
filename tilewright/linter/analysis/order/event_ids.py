"""The IDs that the buffers of queues take from their TPipe, as in the vendor's `TQueBind`.

Every count is a lower bound. The IDs that the kernel or a library takes for itself are left out.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tilewright.linter.analysis.order.faults import Fault, where
from tilewright.linter.analysis.order.flags import Event
from tilewright.linter.findings import SEVERITIES, Severity
from tilewright.reader import CoreRun, Launch, Read, ReadAllocate, ReadSync, Release, Step, Unseen

_PIPE_BUFFERS = 64
"""The buffers that one TPipe can describe, `QBUF_MAX_LEN` in the vendor's headers."""
_MOST_NAMED = 8
_USE_FEWER = (
    "Give these queues at most {} buffers in total. Use a TBuf for data that is loaded only once, "
    "or call FreeAllEvent on a queue that is no longer used."
)


class _Use(NamedTuple):
    """Of one queue, since its `InitBuffer` or its `FreeAllEvent`."""

    pipes: Event
    is_in_place: bool
    """Its depth is 0, so `InitBuffer` has taken an ID of both events for each buffer."""
    allocated: int = 0
    """The calls of AllocTensor. It returns the buffers one after another."""
    in_use: int = 0
    queued: int = 0


@dataclass
class EventIds:
    """The state along one path. A queue that `uses` lacks is assumed to hold no ID."""

    uses: dict[ReadAllocate, _Use] = field(default_factory=dict)

    def copy(self) -> EventIds:
        return EventIds(dict(self.uses))

    def meet(self, other: EventIds) -> None:
        self.uses = {
            queue: own._replace(
                allocated=min(own.allocated, theirs.allocated),
                in_use=max(own.in_use, theirs.in_use),
                queued=min(own.queued, theirs.queued),
            )
            for queue, own in self.uses.items()
            if (theirs := other.uses.get(queue))
        }

    def release(self, only: Read | None = None) -> None:
        self.uses = {key: use for key, use in self.uses.items() if only not in (None, key)}

    def skip(self, loop: Sequence[Step]) -> None:
        """Count the calls of AllocTensor in the iterations that were left out of this loop."""
        if any(isinstance(step, ReadAllocate | Release | Unseen) for step in loop):
            return
        calls = [step for step in loop if isinstance(step, ReadSync)]
        outer_trips = min((call.times for call in calls), default=1)
        surest = min((call.doubt.reach for call in calls), default=None)
        totals: Counter[Read | None] = Counter()
        for call in calls:
            if call.api.name == "AllocTensor" and call.doubt.reach == surest:
                totals[call.allocation] += call.times // outer_trips
        for queue, use in self.uses.items():
            self.uses[queue] = use._replace(allocated=max(use.allocated, totals[queue]))

    def run(self, call: ReadSync, launch: Launch) -> Iterator[Fault]:
        queue, name = call.allocation, call.api.name
        if not isinstance(queue, ReadAllocate):
            self.release()
            return
        if not (queue.count and call.pipes and _takes_event_ids(launch, queue)):
            return
        use = self.uses.get(queue)
        if name == "AllocTensor":
            use = use or _Use(call.pipes, call.depth == 0 and not queue.pool)
            use = use._replace(allocated=use.allocated + 1, in_use=use.in_use + 1)
        elif use is None:
            return
        elif name == "FreeTensor":
            use = use._replace(in_use=max(use.in_use - 1, 0))
        elif call.pipes == use.pipes:
            use = use._replace(queued=max(use.queued + (1 if name == "EnQue" else -1), 0))
        self.uses[queue] = use
        if name in ("FreeTensor", "EnQue"):
            yield from self._check(call, queue, launch)

    def _check(self, call: ReadSync, own: ReadAllocate, launch: Launch) -> Iterator[Fault]:
        pipes = self.uses[own].pipes
        limit, is_free = launch.chip.arch.event_ids, call.api.name == "FreeTensor"
        uses = {queue: use for queue, use in self.uses.items() if use.pipes == pipes}
        buffers = sum(queue.count or 0 for queue in uses)
        if buffers <= limit:
            return
        held = sum(_held(queue, use, is_free=is_free) for queue, use in uses.items())
        largest, event = _largest(list(uses)), "_".join(pipes[::-1] if is_free else pipes)
        have = f"the queues from {pipes[0]} to {pipes[1]} have {_listed(list(uses))}"
        severity: Severity = "note"
        if held > limit:
            # It breaks the vendor's limit, but we have no evidence that it fails on a device.
            severity = "warning"
            message = (
                f"{have}, but {event} has only {limit} event IDs; the {call.api.name} "
                f"{where(call, largest)} takes an ID that does not exist"
            )
        else:
            message = (
                f"{have}, but there are only {limit} event IDs; the IDs run out if all of these "
                "buffers are used and freed"
            )
        yield Fault("queue", largest, message, _USE_FEWER.format(limit), severity, call)


def without_milder(faults: Sequence[Fault], launch: Launch) -> list[Fault]:
    """Of the faults about event IDs, keep only those with the highest severity."""
    advice = _USE_FEWER.format(launch.chip.arch.event_ids)
    found = {each.severity for each in faults if each.help == advice}
    worst = min(found, key=SEVERITIES.index, default=None)
    return [each for each in faults if each.help != advice or each.severity == worst]


def _held(queue: ReadAllocate, use: _Use, *, is_free: bool) -> int:
    """A buffer has one ID from FreeTensor to AllocTensor, and another from EnQue to DeQue."""
    count = queue.count or 0
    if use.is_in_place:
        return count
    return max(min(use.allocated, count) - use.in_use, 0) if is_free else use.queued


def _takes_mutexes(launch: Launch) -> bool:
    return bool(launch.chip.arch.mutex_ids) and launch.kind == "vector"


def _takes_event_ids(launch: Launch, queue: ReadAllocate) -> bool:
    is_own = (queue.buffer.memory == "ub") == (launch.kind == "vector")
    return (is_own or not launch.chip.has("split_cores")) and not _takes_mutexes(launch)


def too_many_buffers(launch: Launch, run: CoreRun) -> Iterator[Fault]:
    """The limits that `InitBuffer` breaks by itself, however the buffers are used later."""
    pools = {each.pool for each in run.allocations}
    mutexes = launch.chip.arch.mutex_ids if _takes_mutexes(launch) else 0
    for last in (each for each in run.allocations if each.live and not each.pool):
        live = [each for each in last.live if each.count and each.buffer not in pools]
        queues = [each for each in live if each.count_origin and each.buffer.memory == "ub"]
        if _total(live) > _PIPE_BUFFERS:
            message = f"this TPipe has {_listed(live)}, but the limit is {_PIPE_BUFFERS}"
            advice = "Use fewer buffers, for example one TBuf for several tensors."
            yield Fault("queue", last, message, advice)
            return
        if mutexes and _total(queues) > mutexes:
            message = (
                f"the queues have {_listed(queues)}; each takes a mutex ID, and only {mutexes} "
                "of those are available"
            )
            advice = f"Give the queues at most {mutexes} buffers in total."
            yield Fault("queue", last, message, advice, "warning")
            mutexes = 0


def with_ids_for_one_more(
    launch: Launch, run: CoreRun, live: Sequence[ReadAllocate], wanted: Sequence[ReadAllocate]
) -> list[ReadAllocate]:
    """Those of `wanted` that can each get one more buffer, all at once. Larger ones come first."""
    arch, is_shared = launch.chip.arch, _takes_mutexes(launch)
    groups = {
        call.allocation: () if is_shared else call.pipes
        for call in run.calls
        if isinstance(call, ReadSync) and call.api.name == "AllocTensor"
    }
    taken: Counter[Event] = Counter()
    for queue in (each for each in live if each in groups):
        taken[groups[queue]] += queue.count or 0
    refused = set()
    for queue in sorted(wanted, key=lambda each: -each.total_bytes):
        if queue in groups:
            taken[groups[queue]] += 1
            if taken[groups[queue]] > (arch.mutex_ids if is_shared else arch.event_ids):
                refused.add(queue)
    return [queue for queue in wanted if queue not in refused]


def _total(allocations: Sequence[ReadAllocate]) -> int:
    return sum(each.count or 0 for each in allocations)


def _largest(queues: Sequence[ReadAllocate]) -> ReadAllocate:
    return max(queues, key=lambda each: (each.count or 0, each.position))


def _listed(allocations: Sequence[ReadAllocate]) -> str:
    ordered = sorted(allocations, key=lambda each: (-(each.count or 0), each.position))
    terms = [f"{each.buffer.name} {each.count}" for each in ordered[:_MOST_NAMED]]
    terms += [f"{rest} more"] if (rest := _total(ordered[_MOST_NAMED:])) else []
    return f"{_total(allocations)} buffers ({' + '.join(terms)})"
