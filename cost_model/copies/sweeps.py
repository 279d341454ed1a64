"""The form that every byte map takes: equal pieces on a regular grid.

Footprints and totals come from it in closed form, and a trace by listing it.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Axis:
    """`count` steps, each of which advances the source and the destination by so many bytes."""

    count: int
    src_step: int
    dst_step: int


class ByteRange(NamedTuple):
    """The bytes from `start` up to, and not including, `end`."""

    start: int
    end: int


@dataclass(frozen=True)
class Grid:
    """Byte addresses: `start`, plus a multiple of each step. Steps are outermost first."""

    start: int
    steps: tuple[tuple[int, int], ...]
    """Each is a count and a distance in bytes."""

    @property
    def size(self) -> int:
        return math.prod(count for count, _ in self.steps)

    def span(self, length: int) -> ByteRange:
        reaches = [(count - 1) * step for count, step in self.steps]
        return ByteRange(
            self.start + sum(reach for reach in reaches if reach < 0),
            self.start + sum(reach for reach in reaches if reach > 0) + length,
        )

    def is_nested(self, length: int) -> bool:
        """Whether each step is at least the span of all shorter steps, so that no pieces can
        overlap.
        """
        for step, count in sorted((abs(step), count) for count, step in self.steps if count > 1):
            if step < length:
                return False
            length += (count - 1) * step
        return True


@dataclass(frozen=True)
class ByteSweep:
    """Pieces of `length` bytes, paired in order. With no source, the pieces are filled."""

    src: Grid | None
    dst: Grid
    length: int

    def repeated(self, *axes: Axis, src_offset: int = 0, dst_offset: int = 0) -> ByteSweep:
        """This sweep, shifted, inside further loops."""
        src_steps = tuple((axis.count, axis.src_step) for axis in axes)
        dst_steps = tuple((axis.count, axis.dst_step) for axis in axes)
        return ByteSweep(
            self.src and Grid(self.src.start + src_offset, src_steps + self.src.steps),
            Grid(self.dst.start + dst_offset, dst_steps + self.dst.steps),
            self.length,
        )


def move(src: int, dst: int, length: int, *axes: Axis) -> ByteSweep:
    return ByteSweep(Grid(src, ()), Grid(dst, ()), length).repeated(*axes)


def fill(dst: int, length: int, *axes: Axis) -> ByteSweep:
    return ByteSweep(None, Grid(dst, ()), length).repeated(*axes)
