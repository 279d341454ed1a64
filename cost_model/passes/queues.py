"""Order a core's pipes with TQue, and lay out UB for TPipe. For a kernel with dynamic sizes.

The work on a tile becomes three stages: CopyIn, Compute and CopyOut. A buffer that tiles use in
turn is a queue. All others are parts of one TBuf, and get the flags that they get in any kernel.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import NamedTuple, cast

from cost_model.chips import Chip
from cost_model.isa import REPEAT_BYTES, instruction
from cost_model.numeric import Int, round_up
from cost_model.passes.placement import bank_period_bytes, shifted_buffers
from cost_model.passes.synchronisation import Flags, queued_buffers
from cost_model.passes.vector_barriers import with_vector_barriers
from cost_model.program import (
    Body,
    Buffer,
    Compute,
    Each,
    Given,
    Node,
    Program,
    Size,
    Stage,
    Sync,
    Transfer,
    nodes_of,
    simplified,
)

BUFFER_COUNT = Given("bufferNum", 1, 2)
"""The buffers of each queue."""


class Region(NamedTuple):
    """A part of UB. With no buffer, it is a gap."""

    buffer: Buffer | None
    size_bytes: Size
    """Of one buffer, if it is a queue."""
    ends: tuple[str, ...] = ()
    """Of a queue: `in` if it is loaded, and `out` if it is stored."""
    rounds_up: tuple[int, int] = (0, 1)
    """Of a gap: it brings this many regions before it to a multiple of that many bytes."""


class QueuedKernel(NamedTuple):
    program: Program
    regions: tuple[Region, ...]
    """In the order of their addresses. Those that are no queue are neighbours."""
    most_buffers: int
    """The largest number of buffers in each queue for which there are enough event IDs."""

    @property
    def ub_bytes(self) -> Size:
        sizes = (each.size_bytes * (BUFFER_COUNT if each.ends else 1) for each in self.regions)
        return sum(sizes)


def with_queues(chip: Chip, program: Program) -> QueuedKernel:
    queues = _Queues(chip, program)
    body = program.body
    if not chip.has("ordered_vector_calls"):
        body = with_vector_barriers(chip, body, queues.queued)
    staged = queues.kernel(body)
    regions = tuple(_regions(chip, program, queues.ends))
    return QueuedKernel(program.with_bodies(lambda _: staged), regions, queues.most_buffers)


class _Queues(Flags):
    def __init__(self, chip: Chip, program: Program) -> None:
        super().__init__(chip, program)
        self.ends: dict[str, tuple[str, ...]] = {}
        self.most_buffers, self._passes = int(BUFFER_COUNT.most), 0
        in_tiles = queued_buffers(program)
        moved = nodes_of(nodes_of(program.body, Each), Transfer)
        for end, is_load in (("in", True), ("out", False)):
            own = dict.fromkeys(each.buffer for each in moved if each.is_load == is_load)
            names = [name for name in own if name in in_tiles]
            # Each buffer of a queue takes an event ID, and the other copies share one.
            has_others = len(names) < len(own) or len(names) > chip.arch.event_ids
            events = chip.arch.event_ids - has_others
            self.most_buffers = min(self.most_buffers, max(events // max(len(names), 1), 1))
            in_tiles -= set(names[events:])
            self.ends |= {name: (*self.ends.get(name, ()), end) for name in names}
        self.ends = {name: ends for name, ends in self.ends.items() if name in in_tiles}
        self.queued, self._program = in_tiles, program
        self._has_passes = sum(each.over == "tile" for each in nodes_of(program.body, Each)) > 1

    def kernel(self, body: Body) -> Body:
        work = self._outside_tiles(body, is_idle=True)
        first = tuple(takewhile(lambda node: not isinstance(node, Each), work))
        return (*([Stage(first, "Prepare")] if first else []), *work[len(first) :])

    def _per_tile(self, steps: Body) -> Body:
        self._passes += 1
        suffix = f"Pass{self._passes}" * self._has_passes
        copies = [step for step in steps if isinstance(step, Transfer)]
        work = [step for step in steps if not isinstance(step, Transfer)]
        stages = {
            "CopyIn": self._copies([c for c in copies if c.is_load], "AllocTensor", "EnQue"),
            "Compute": self._work(work),
            "CopyOut": self._copies([c for c in copies if not c.is_load], "DeQue", "FreeTensor"),
        }
        return tuple(Stage(tuple(nodes), name + suffix) for name, nodes in stages.items())

    def _copies(self, copies: list[Transfer], take: str, give: str) -> Iterator[Node]:
        for is_queued, group in groupby(copies, lambda copy: copy.buffer in self.queued):
            if not is_queued:
                yield from self._outside_tiles(tuple(group))
                continue
            for copy in group:
                yield from (self._call(take, copy.buffer), copy, self._call(give, copy.buffer))

    def _work(self, steps: list[Node]) -> Iterator[Node]:
        """A buffer goes back to its queue right after its last use, so that copies start early."""
        uses: dict[str, list[int]] = {}
        for index, step in enumerate(steps):
            for call in nodes_of([step], Compute):
                for name in (each.place.buffer.name for each in call.operands):
                    if name in self.queued:
                        uses.setdefault(name, []).append(index)
        inputs = [name for name in uses if "in" in self.ends[name]]
        yield from (self._call("DeQue", name) for name in inputs)
        for index, step in enumerate(steps):
            starting = (name for name, at in uses.items() if at[0] == index and name not in inputs)
            yield from (self._call("AllocTensor", name) for name in starting)
            yield from self._outside_tiles((step,))
            for name in (name for name, at in uses.items() if at[-1] == index):
                yield self._call("FreeTensor" if name in inputs else "EnQue", name)

    def _call(self, name: str, buffer: str) -> Sync:
        return Sync(instruction(self._chip, name), queue=self._program.buffer(buffer))


def _regions(chip: Chip, program: Program, ends: dict[str, tuple[str, ...]]) -> Iterator[Region]:
    """Lay out UB. Buffers that one call reads together are offset by one repeat, so that their
    banks differ.
    """
    period, shifted = bank_period_bytes(chip.arch), shifted_buffers(program)

    def regions(*, is_queue: bool, is_swept: bool, is_shifted: bool | None = None) -> list[Region]:
        return [
            Region(
                each,
                simplified(round_up(each.size_bytes, period if is_swept else 1)),
                ends.get(each.name, ()),
            )
            for each in program.buffers
            if (each.name in ends, each.is_swept) == (is_queue, is_swept)
            and is_shifted in (None, each.name in shifted)
        ]

    later = regions(is_queue=False, is_swept=True, is_shifted=True)
    last = regions(is_queue=True, is_swept=True, is_shifted=True)
    small = regions(is_queue=False, is_swept=False)
    yield from regions(is_queue=True, is_swept=True, is_shifted=False)
    yield from regions(is_queue=False, is_swept=True, is_shifted=False)
    yield from [Region(None, REPEAT_BYTES)] if later or last else []
    yield from (*later, *small)
    if last and small:
        used = simplified(sum(each.size_bytes for each in small))
        yield Region(
            None, simplified(round_up(cast(Int, used), period) - used), (), (len(small), period)
        )
    yield from last
    yield from regions(is_queue=True, is_swept=False)
