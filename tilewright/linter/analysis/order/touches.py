"""Which bytes a call touches, and on which pipe."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cost_model.chips import Chip
from cost_model.isa import ranges_of
from cost_model.program import Place
from tilewright.reader import Guards, Read, ReadCompute, ReadCopy, ReadMatmul

ENDLESS = 2**62
"""The size of a buffer whose end is unknown."""
_MOST_PIECES = 2**16
"""For a copy with more pieces than this, only the first piece is considered."""


class Pieces(NamedTuple):
    """Pieces of one length. Each step is a count and a distance in bytes."""

    start: int
    steps: tuple[tuple[int, int], ...]
    length: int


class Use(NamedTuple):
    """The bytes that a call certainly accesses.

    They are between `start` and `end`, relative to `place`.
    """

    place: Place
    reads: bool
    writes: bool
    start: int
    end: int
    pattern: int | Sequence[Pieces] | None = None
    """If the bytes have holes: one bit for each byte, or the pieces."""
    is_sized: bool = True
    """If it is false, the call accesses more bytes than these."""


@dataclass(eq=False, slots=True)
class PlacedUse:
    """A use at an address, at a time."""

    call: Read
    use: Use
    pipe: str
    time: int
    guards: Guards
    base: int
    """The address of its place."""
    start: int
    end: int
    is_somewhere: bool = False
    """Its offset is unknown, so `start` and `end` are those of its buffer."""
    freed_by: Read | None = None
    """The FreeTensor that had already freed its tensor."""

    @property
    def is_atomic(self) -> bool:
        return isinstance(self.call, ReadCopy) and self.call.atomic and self.use.writes

    def covers(self, other: PlacedUse) -> bool:
        is_whole = self.use.pattern is None and not self.is_somewhere
        return is_whole and self.start <= other.start and other.end <= self.end

    def shared_with(self, other: PlacedUse) -> tuple[int, int] | None:
        """Return the first range of bytes that both certainly access."""
        start, end = max(self.start, other.start), min(self.end, other.end)
        if start >= end:
            return None
        if self.is_somewhere or other.is_somewhere:
            return (start, end) if self.covers(other) or other.covers(self) else None
        if self.use.pattern is None and other.use.pattern is None:
            return start, end
        (starts, ends), (other_starts, other_ends) = self._pieces(), other._pieces()
        at = np.minimum(np.searchsorted(other_ends, starts, "right"), len(other_ends) - 1)
        lows = np.maximum(np.maximum(starts, other_starts[at]), start)
        highs = np.minimum(np.minimum(ends, other_ends[at]), end)
        hits = np.flatnonzero(lows < highs)
        return (int(lows[hits[0]]), int(highs[hits[0]])) if len(hits) else None

    def _pieces(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the pieces, sorted by their starts.

        The ends are made ascending too, which adds no bytes.
        """
        pattern = self.use.pattern
        if pattern is None:
            pairs = np.array([[self.use.start, self.use.end]])
        elif isinstance(pattern, int):
            pairs = np.array(ranges_of(pattern))
        else:
            pairs = np.concatenate([_pieces_of(grid) for grid in pattern])
        pairs = pairs[np.argsort(pairs[:, 0])] + self.base
        return pairs[:, 0], np.maximum.accumulate(pairs[:, 1])


def touch_in_gm(call: Read, use: Use, pipe: str, time: int, guards: Guards) -> PlacedUse | None:
    """None if its address is unknown, or is not in GM."""
    buffer = use.place.buffer
    base = use.place.address if buffer.memory == "gm" and buffer.start is not None else None
    if base is None or abs(base) > ENDLESS:
        return None
    return PlacedUse(call, use, pipe, time, guards, base, base + use.start, base + use.end)


def overlap_pattern(touches: Sequence[PlacedUse]) -> list[tuple[int, int]]:
    """For each touch of GM: the first of a chain of overlapping ones, and its distance from it.

    A tensor that none of them writes has no race, so its touches count as apart.
    """
    names = [touch.use.place.buffer.name for touch in touches]
    written = {name for name, touch in zip(names, touches, strict=True) if touch.use.writes}
    pattern = [(index, 0) for index in range(len(touches))]
    first, end = None, 0
    for name, start, index in sorted(
        (name, touches[index].start, index) for index, name in enumerate(names) if name in written
    ):
        if first is None or name != names[first] or start >= end:
            first, end = index, start
        pattern[index], end = (first, start - touches[first].start), max(end, touches[index].end)
    return pattern


def _pieces_of(grid: Pieces) -> NDArray[np.int64]:
    starts = np.array([grid.start])
    for count, step in grid.steps:
        if len(starts) * count <= _MOST_PIECES:
            starts = np.add.outer(starts, np.arange(count) * step).ravel()
    return np.stack([starts, starts + grid.length], axis=1)


def pipe_of(chip: Chip, call: ReadCopy | ReadCompute) -> str | None:
    """Return the pipe of a call.

    It is None if that is unknown, or if the vendor's code for the call uses several pipes with
    waits.
    """
    if isinstance(call, ReadCompute):
        if call.is_fill:
            return "MTE3"
        is_library = isinstance(call, ReadMatmul) or (call.api.moves_data and not call.api.pipe)
        return None if is_library else call.api.pipe
    source, target = call.src.buffer.memory, call.dst.buffer.memory
    if not (source and target) or ("Nz" in call.api and not chip.has("nd2nz")):
        return None
    if source == "ub":
        return {"ub": "V", "gm": "MTE3"}.get(target, None if chip.has("split_cores") else "MTE3")
    if source == "l0c":
        return "FIX" if chip.has("fixpipe") else "V"
    return {"gm": "MTE2", "l1": "MTE3" if target == "gm" else "MTE1"}.get(source)


def uses_of(call: ReadCopy | ReadCompute) -> Iterator[Use]:
    """Return the bytes that a call uses.

    If the part of a tensor is unknown, only its first element counts.
    """
    if isinstance(call, ReadCopy):
        yield from _copied(call, call.src, writes=False)
        yield from _copied(call, call.dst, writes=True)
    elif call.is_fill:
        place = call.operands[0].place
        size = place.element_bytes * (1 if call.count is None else call.count)
        yield Use(place, False, True, 0, size, is_sized=call.count is not None)
    for access in call.accesses if isinstance(call, ReadCompute) else ():
        place, bits = access.place, access.bits
        if bits is not None and access.is_exact:
            pattern = bits if bits.bit_count() < access.end else None
            yield Use(place, access.reads, access.writes, 0, access.end, pattern)
        elif bits != 0 and not access.is_scratch:
            yield Use(place, access.reads, access.writes, 0, place.element_bytes, is_sized=False)


def _copied(call: ReadCopy, place: Place, *, writes: bool) -> Iterator[Use]:
    if not (call.descriptor and call.footprint):
        yield Use(place, not writes, writes, 0, place.element_bytes, is_sized=False)
        return
    start, end = call.footprint.dst if writes else call.footprint.src
    sweeps, pattern = call.descriptor.sweeps, None
    size = call.footprint.moved_bytes + writes * call.footprint.filled_bytes
    if size < end - start:
        sides = ((each.dst if writes else each.src, each.length) for each in sweeps)
        pattern = [Pieces(side.start, side.steps, length) for side, length in sides if side]
    if size:
        yield Use(place, not writes, writes, start, end, pattern)
