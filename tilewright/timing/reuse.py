"""Find from addresses how much of a tensor is used, which cores share it, and when it is
read again.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from cost_model.program import Loop, Node
from tilewright.reader import ReadCompute, ReadCopy
from tilewright.timing.cores import Core
from tilewright.timing.moves import Move, StreamKey, trips_of
from tilewright.timing.panels import distinct_bytes

Use = tuple[str, bool]
"""A tensor, and whether it is read or written."""


class Touched(NamedTuple):
    """What all cores together do with one tensor, in one direction."""

    moved_bytes: float
    unique_bytes: float
    cores: float
    """How many cores touch each of those bytes."""
    is_indexed: bool
    """Whether its addresses depend on data. They are then assumed to be random."""


def use_of(move: Move) -> Use:
    return move.key.tensor, move.is_load


def touched(cores: Iterable[Core]) -> dict[Use, Touched]:
    by_use: defaultdict[Use, list[tuple[float, list[Move]]]] = defaultdict(list)
    for core in cores:
        own: defaultdict[Use, list[Move]] = defaultdict(list)
        for move in core.moves:
            own[use_of(move)].append(move)
        for use, moves in own.items():
            by_use[use].append((core.weight, moves))
    return {use: _touched(shares) for use, shares in by_use.items()}


def _touched(shares: Sequence[tuple[float, list[Move]]]) -> Touched:
    """Add up the accesses of all cores to one tensor.

    Cores are assumed to touch different bytes, as far as the span of all their addresses
    allows.
    """
    every = [move for _, moves in shares for move in moves]
    moved = sum(weight * move.moved_bytes for weight, moves in shares for move in moves)
    size = max(int(move.tensor.size_bytes) for move in every) or math.inf
    if any(move.address is None for move in every):
        is_indexed = any(isinstance(m.call, ReadCopy) and m.call.gm.address is None for m in every)
        if is_indexed and size < math.inf:
            return Touched(moved, -size * math.expm1(-moved / size), 1.0, True)
        return Touched(moved, moved, 1.0, is_indexed)
    spans = [_span(moves) for _, moves in shares]
    own = [
        min(_distinct_bytes(moves), end - start)
        for (_, moves), (start, end) in zip(shares, spans, strict=True)
    ]
    apart = sum(weight * each for (weight, _), each in zip(shares, own, strict=True))
    whole = max(end for _, end in spans) - min(start for start, _ in spans)
    unique = max(own) if len(set(spans)) == 1 else min(apart, whole)
    return Touched(moved, unique, max(apart / unique, 1.0), False)


def _distinct_bytes(moves: Sequence[Move]) -> int:
    """The distinct bytes that one core moves.

    A call in a loop is assumed to reach new bytes in each iteration, unless another call
    shows that its address stays the same.
    """
    if moves[0].key.shape.dst == "l1" and (listed := distinct_bytes(moves)):
        return listed
    fewest: dict[tuple[int | None, int], int] = {}
    moving: dict[tuple[int | None, int], int] = {}
    for move in moves:
        key = (move.address, move.key.shape.moved_bytes)
        fewest[key] = min(fewest.get(key, move.times), move.times)
        moving[key] = max(moving.get(key, 1), math.prod(count for count, _ in move.repeats))
    return sum(key[1] * max(times, moving[key]) for key, times in fewest.items())


def _span(moves: Sequence[Move]) -> tuple[int, int]:
    starts, ends = [], []
    for move in moves:
        reaches = [(count - 1) * step for count, step in move.repeats]
        starts.append((move.address or 0) + sum(each for each in reaches if each < 0))
        ends.append(starts[-1] + sum(map(abs, reaches)) + move.key.shape.reach_bytes)
    return min(starts), max(ends)


class Distances:
    """The bytes that the chip touches until one core reads the same address again."""

    def __init__(self, moves: Iterable[Move], scales: Mapping[Use, float]) -> None:
        """`scales` are the distinct bytes that all cores touch while this core touches one byte."""
        self._moves: dict[Node, Move] = {move.call: move for move in moves}
        self._scales, self._passed_bytes = scales, 0.0
        self._last: dict[tuple[str, int], float] = {}
        self._found: defaultdict[StreamKey, Counter[float]] = defaultdict(Counter)

    def medians(self, body: Sequence[Node]) -> dict[StreamKey, float]:
        self._walk(body)
        return {key: _median(found) for key, found in self._found.items()}

    def _walk(self, body: Sequence[Node]) -> None:
        for node in body:
            if isinstance(node, Loop):
                before = self._passed_bytes
                self._walk(node.body)
                self._passed_bytes += (self._passed_bytes - before) * (trips_of(node) - 1)
            elif isinstance(node, ReadCompute) and node.inside:
                self._walk(node.inside)
            elif move := self._moves.get(node):
                self._visit(move)

    def _visit(self, move: Move) -> None:
        if move.address is not None:
            place = (move.key.tensor, move.address)
            if move.is_load and place in self._last:
                self._found[move.key][self._passed_bytes - self._last[place]] += move.times
            self._last[place] = self._passed_bytes
        self._passed_bytes += move.key.shape.moved_bytes * self._scales[use_of(move)]


def _median(counts: Counter[float]) -> float:
    left = counts.total() / 2
    for value in sorted(counts):
        left -= counts[value]
        if left <= 0:
            break
    return value
