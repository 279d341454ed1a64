"""A mark for each byte of one core's UB: 0, or the number of the garbage that it holds."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cost_model.dtypes import BLOCK_BYTES
from cost_model.isa import MAX_LOCAL_BYTES, Walk
from cost_model.program import Buffer, Place
from tilewright.reader import MAX_QUEUE_BUFFERS, Reach, Read, ReadSync

Marks = NDArray[np.uint8]
Offsets = NDArray[np.intp]


@dataclass
class _Queue:
    free: deque[int]
    queued: deque[int | None] = field(default_factory=deque)
    is_followed: bool = True


class Ub:
    """The marks of UB. Buffers with an address share one array, so that aliases are detected.

    Each other buffer has its own array.
    """

    def __init__(self, initial: int) -> None:
        self._initial = initial
        self._spaces: dict[Buffer | None, Marks] = {}
        self._queues: dict[Read | None, _Queue] = {}
        self._sets: dict[Read | None, int | None] = {}
        """Which buffer of its queue each AllocTensor and DeQue returned."""

    def follow(self, call: ReadSync) -> None:
        if call.queue is None or call.queue.sets == 1:
            return
        queue = self._queues.setdefault(
            call.allocation, _Queue(deque(range(min(call.queue.sets, MAX_QUEUE_BUFFERS))))
        )
        queue.is_followed &= call.doubt.reach == Reach.SURE
        name, held = call.api.name, self._sets.get(call.tensor)
        if name == "EnQue":
            queue.queued.append(held)
        elif name == "FreeTensor":
            queue.free += [] if held is None or held in queue.free else [held]
        else:
            waiting = queue.free if name == "AllocTensor" else queue.queued
            queue.is_followed &= bool(waiting)
            self._sets[call] = waiting.popleft() if queue.is_followed else None

    def start_of(self, place: Place) -> int | None:
        """Return the start of a place in its array.

        It is None if its offset, or its buffer in a queue, is unknown.
        """
        buffer, offset = place.buffer, place.offset_bytes
        index = self._sets.get(getattr(place, "given_by", None)) if buffer.sets > 1 else 0
        if offset is None or index is None or not buffer.is_sized or buffer.memory != "ub":
            return None
        start = (buffer.start or 0) + index * int(buffer.size_bytes) + offset
        return start if 0 <= start < MAX_LOCAL_BYTES else None

    def at(self, place: Place) -> Marks | None:
        """Return a view of the marks, starting at the place."""
        start = self.start_of(place)
        return None if start is None else self._space(place.buffer)[start:]

    def clear(self, place: Place, start: int | None = None, end: int | None = None) -> None:
        """Clear the marks from `start` to `end` of a buffer, or all of them, in each buffer of the
        queue that the place may be in.
        """
        buffer, size = place.buffer, int(place.buffer.size_bytes)
        if buffer.memory not in ("ub", ""):
            return
        if not buffer.is_sized:
            self.clear_all()
            return
        held = self._sets.get(getattr(place, "given_by", None))
        for index in range(min(buffer.sets, MAX_QUEUE_BUFFERS)) if held is None else (held,):
            base = (buffer.start or 0) + index * size
            self._space(buffer)[max(base + (start or 0), 0) : max(base + (end or size), 0)] = 0

    def clear_all(self) -> None:
        self._initial = 0
        self._spaces.clear()

    def _space(self, buffer: Buffer) -> Marks:
        key = buffer if buffer.start is None else None
        if key not in self._spaces:
            self._spaces[key] = np.full(MAX_LOCAL_BYTES, self._initial, np.uint8)
        return self._spaces[key]


@lru_cache(256)
def selection(members: int) -> slice | Offsets:
    """An index for a set of bytes."""
    if not members & (members + 1):
        return slice(members.bit_length())
    return np.flatnonzero(_flags(members, members.bit_length()))


def _flags(members: int, count: int) -> NDArray[np.bool_]:
    packed = np.frombuffer(members.to_bytes(-(-count // 8), "little"), np.uint8)
    return np.unpackbits(packed, count=count, bitorder="little").astype(bool)


@lru_cache(64)
def lanes_of(walk: Walk) -> tuple[Offsets, NDArray[np.bool_]]:
    """The first byte of every lane of every repeat, and whether that lane is active."""
    size, repeats, active, last_active = walk.lanes
    dense = np.arange(size) * walk.element_bits // 8
    in_repeat = dense // BLOCK_BYTES * walk.block_step + dense % BLOCK_BYTES
    is_active = np.tile(_flags(active, size), (repeats, 1))
    is_active[-1] = _flags(last_active, size)
    offsets = np.arange(repeats)[:, None] * walk.repeat_step + in_repeat
    return np.where(is_active, offsets, 0).ravel(), is_active.ravel()


def grid_offsets(start: int, steps: tuple[tuple[int, int], ...], length: int) -> Offsets:
    """A row for each piece of a copy, with its bytes."""
    starts = np.array([start])
    for count, step in steps:
        starts = (starts[:, None] + np.arange(count) * step).ravel()
    return np.asarray(starts[:, None] + np.arange(length))
