"""The accesses so far, indexed by buffer, and those that a new access may race with."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from tilewright.linter.analysis.order.clocks import INDEX, Clock
from tilewright.linter.analysis.order.touches import PlacedUse

_MOST_COMPARED = 64
"""An access is compared with this many of the latest reads, and writes, of a buffer by a pipe."""
_MOST_BUFFERS = 512
"""A new buffer is compared with this many of the latest in its memory."""


@dataclass(eq=False)
class Area:
    """One buffer, one set of a queue, or one GM argument."""

    start: int
    end: int
    touches: dict[tuple[str, bool], list[PlacedUse]] = field(default_factory=dict)
    """The accesses, by their pipe and by whether they write."""
    overlapping: list[Area] = field(default_factory=list)
    """The areas that overlap this one, including itself."""

    def add(self, touch: PlacedUse) -> None:
        self.touches.setdefault((touch.pipe, touch.use.writes), []).append(touch)

    def unfinished(
        self, touch: PlacedUse, known: Clock, pipes: frozenset[str]
    ) -> Iterator[PlacedUse]:
        """Yield the accesses on `pipes` that may still run when `touch` starts, if one of the two
        writes.
        """
        for area in self.overlapping:
            for (pipe, writes), earlier in area.touches.items():
                finished = known[INDEX[pipe]]
                if earlier[-1].time > finished and pipe in pipes and (writes or touch.use.writes):
                    for each in earlier[: -_MOST_COMPARED - 1 : -1]:
                        if each.time <= finished:
                            break
                        if each.start < touch.end and touch.start < each.end:
                            yield each


class History:
    def __init__(self) -> None:
        self._spaces: dict[object, dict[tuple[int, int], Area]] = {}
        self._in_gm: list[Area] = []

    def area(self, space: object, start: int, end: int, *, is_gm: bool = False) -> Area:
        """Addresses can be compared only within one `space`."""
        areas = self._spaces.setdefault(space, {})
        if not (area := areas.get((start, end))):
            area = Area(start, end)
            for other in list(areas.values())[-_MOST_BUFFERS:]:
                if other.start < end and start < other.end:
                    other.overlapping.append(area)
                    area.overlapping.append(other)
            area.overlapping.append(area)
            areas[start, end] = area
            if is_gm:
                self._in_gm.append(area)
        return area

    def forget_gm(self, since: int) -> None:
        for area in self._in_gm:
            for key, touches in list(area.touches.items()):
                while touches and touches[-1].time > since:
                    touches.pop()
                if not touches:
                    del area.touches[key]
