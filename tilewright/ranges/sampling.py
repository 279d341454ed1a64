"""Choose the shapes at which the host is run: edges, random shapes, and the host's boundaries."""

from __future__ import annotations

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tilewright.ranges.family import Point
from tilewright.ranges.samples import Sample, Samples, moved
from tilewright.ranges.symbols import SizeSet

_RANDOM, _LINES, _MULTIPLES = 0.3, 0.5, 0.95
"""The fraction of all shapes that may have been used at the end of each step."""
_BOUNDARIES = {1: 0.65, 3: 0.72, 4: 0.8}
"""The same fractions for the boundaries of the tiling key, then also of the cores, and then also of
empty tails.
"""
_DRAWS_PER_SHAPE = 20
"""`where` rejects some draws, and others repeat."""


def sample(samples: Samples, count: int, seed: int) -> None:
    """Add up to `count` shapes, the same ones for the same seed."""
    symbols = samples.family.symbols.values()
    if math.prod(symbol.count for symbol in symbols) <= count:
        samples.add(itertools.product(*(symbol.values for symbol in symbols)))
        return
    rng = random.Random(seed)

    def left(share: float) -> int:
        return math.ceil(count * share) - len(samples.found)

    def draws() -> Iterator[Point]:
        for _ in range(count * _DRAWS_PER_SHAPE):
            yield tuple(symbol.draw(rng) for symbol in symbols)

    samples.add(_corners(samples, rng, count), left(_RANDOM / 3))
    samples.add(draws(), left(_RANDOM))
    samples.add(_lines(samples, rng), left(_LINES))
    for depth, share in _BOUNDARIES.items():
        _find_boundaries(samples, depth, math.ceil(count * share))
    samples.add(_multiples(samples, rng, count), left(_MULTIPLES))
    samples.add(draws(), left(1))


def _corners(samples: Samples, rng: random.Random, count: int) -> Iterator[Point]:
    """Yield points where each size is its minimum, 1 or its maximum.

    Those where all sizes agree come first.
    """
    columns = [
        (it.edges[0], it.at_least(1), it.edges[-1]) if isinstance(it, SizeSet) else it.values
        for it in samples.family.symbols.values()
    ]
    for end in (1, 0, -1):
        yield tuple(column[min(end, len(column) - 1)] for column in columns)
    for _ in range(count):
        yield tuple(map(rng.choice, columns))


def _lines(samples: Samples, rng: random.Random) -> Iterator[Point]:
    """Vary one size at a time through its edge values.

    Start from the smallest shape of each tiling key, and from some others.
    """
    by_outcome: dict[object, list[Sample]] = defaultdict(list)
    for each in samples.accepted() or samples.found.values():
        if each.size[0]:
            by_outcome[each.group.outcome].append(each)
    starts = [members[0] for members in by_outcome.values()]
    starts += [rng.choice(members) for _ in range(8) for members in by_outcome.values()]
    for start in starts:
        for axis, size in samples.sizes.items():
            yield from (moved(start.point, axis, value) for value in size.edges)


class _Gap(NamedTuple):
    """Two shapes that differ in one size, and in the host's decision."""

    axis: int
    low: Sample
    high: Sample

    @property
    def steps(self) -> int:
        return int(self.high.point[self.axis] - self.low.point[self.axis]).bit_length()


def _find_boundaries(samples: Samples, depth: int, limit: int) -> None:
    """Bisect gaps until their ends are neighbours.

    Each run of the host bisects many gaps at once.
    """
    kinds: dict[object, list[_Gap]] = defaultdict(list)
    for gap in sorted(_gaps(samples, depth), key=lambda gap: gap.low.size):
        kinds[gap.axis, gap.low.group[:depth], gap.high.group[:depth]].append(gap)
    # Many gaps contain the same boundary, so take one gap of each kind of change in turn.
    waiting = [gap for turn in itertools.zip_longest(*kinds.values()) for gap in turn if gap][::-1]
    while waiting:
        room, gaps = limit - len(samples.found), []
        while waiting and (room := room - waiting[-1].steps) >= 0:
            gaps.append(waiting.pop())
        if not gaps:
            return
        while gaps:
            gaps = _halved(samples, gaps, depth, waiting)


def _gaps(samples: Samples, depth: int) -> Iterator[_Gap]:
    for axis in samples.sizes:
        lines: dict[Point, list[Point]] = defaultdict(list)
        for point in samples.found:
            lines[moved(point, axis, 0)].append(point)
        for line in lines.values():
            for low, high in itertools.pairwise(map(samples.found.__getitem__, sorted(line))):
                if low.group[:depth] != high.group[:depth]:
                    yield _Gap(axis, low, high)


def _halved(samples: Samples, gaps: list[_Gap], depth: int, waiting: list[_Gap]) -> list[_Gap]:
    """Bisect each gap. If both halves have a boundary, the upper half goes to the end of
    the queue.
    """
    middles: list[tuple[_Gap, Point]] = []
    for gap in gaps:
        axis, low, high = gap
        value = samples.sizes[axis].between(low.point[axis], high.point[axis])
        if value is not None:
            middles.append((gap, moved(low.point, axis, value)))
        elif depth == 1:
            samples.boundaries += [low, high]
    samples.add(point for _, point in middles)
    halves = []
    for gap, point in middles:
        if middle := samples.found.get(point):
            both = (gap._replace(high=middle), gap._replace(low=middle))
            first, *other = (it for it in both if it.low.group[:depth] != it.high.group[:depth])
            halves.append(first)
            waiting[:0] = other
    return halves


def _multiples(samples: Samples, rng: random.Random, count: int) -> Iterator[Point]:
    """Yield sizes at and next to a multiple of a number that the host chose, such as a tile's
    length.

    A kernel often computes its tail blocks itself, so the host's decision does not show these
    edges.
    """
    decided = [each for each in samples.accepted() if each.fields]
    for _ in range(count if decided and samples.sizes else 0):
        start = rng.choice(decided)
        axis, size = rng.choice(list(samples.sizes.items()))
        unit = rng.choice(list(start.fields.values()))
        value = unit * rng.choice((1, 1, 2, 3, start.fields["blockDim"]))
        if not size.edges[0] < value <= size.edges[-1]:
            continue
        point = start.point
        if rng.random() < 0.5:
            for other, symbol in samples.sizes.items():
                point = moved(point, other, symbol.at_least(1))
        for near in (size.at_most(value - 1), size.at_least(value), size.at_least(value + 1)):
            yield moved(point, axis, near)
