"""What varies in a ranges file: a size with its ranges, or a choice such as a type."""

from __future__ import annotations

import math
import random
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cost_model.errors import InputError
from tilewright.inputs import value_parts
from tilewright.linter import sample_range
from tilewright.reader import Scalar

_EDGE_SHARE = 0.15
_ALIGNED_SHARE = 0.4
"""Many hosts refuse a size that is not aligned, and few random numbers are."""


@dataclass(frozen=True)
class Choice:
    """Values that have no order."""

    values: tuple[Any, ...]

    @property
    def count(self) -> int:
        return len(self.values)

    def draw(self, rng: random.Random) -> Any:
        return rng.choice(self.values)


@dataclass(frozen=True)
class SizeSet:
    """Whole numbers: the union of some ranges."""

    parts: tuple[range, ...]

    @property
    def count(self) -> int:
        return sum((part[-1] - part[0]) // part.step + 1 for part in self.parts)

    @property
    def values(self) -> tuple[int, ...]:
        return tuple(sorted({value for part in self.parts for value in part}))

    @cached_property
    def edges(self) -> tuple[int, ...]:
        """The ends of each range, 0, 1, and the values at and next to alignment boundaries."""
        samples = (sample_range(part[0], part[-1], part.step) for part in self.parts)
        small = (self.at_least(value) for value in (0, 1, 2, 3))
        return tuple(sorted({value for each in (*samples, small) for value in each}))

    def at_most(self, value: int) -> int:
        """The nearest member that is not above `value`, or else the least."""
        below = [min(p[-1], value - (value - p[0]) % p.step) for p in self.parts if p[0] <= value]
        return max(below) if below else min(part[0] for part in self.parts)

    def at_least(self, value: int) -> int:
        """The nearest member that is not below `value`, or else the greatest."""
        above = [max(p[0], value + (p[0] - value) % p.step) for p in self.parts if p[-1] >= value]
        return min(above) if above else max(part[-1] for part in self.parts)

    def between(self, low: int, high: int) -> int | None:
        """A member near the middle. None if the two are neighbours."""
        middle = self.at_least((low + high + 1) // 2)
        middle = middle if middle < high else self.at_most(high - 1)
        return middle if middle > low else None

    def draw(self, rng: random.Random) -> int:
        """Draw a random member. All orders of magnitude are equally likely."""
        kind = rng.random()
        if kind < _EDGE_SHARE:
            return rng.choice(self.edges)
        part = rng.choice(self.parts)
        shift = max(0, 1 - part[0])
        value = int(2 ** rng.uniform(math.log2(part[0] + shift), math.log2(part.stop + shift)))
        if kind < _EDGE_SHARE + _ALIGNED_SHARE:
            return self.at_least(value & -(1 << rng.randrange(value.bit_length())))
        return self.at_most(value - shift)


Symbol = Choice | SizeSet


def read_symbol(field: str, given: Any) -> Symbol:
    """Read a symbol from a value, a range, a list of either, or a list of lists for an
    attribute.
    """
    items = given if isinstance(given, list) else [given]
    if items and all(isinstance(item, list) for item in items):
        return Choice(tuple(dict.fromkeys(_frozen(field, item) for item in items)))
    if not all(isinstance(item, Scalar) for item in items):
        raise InputError(field, "expected a value, a list of values or a range such as 1..4096")
    parts = value_parts(field, given)
    ranges = [range(part, part + 1) if type(part) is int else part for part in parts]
    if all(isinstance(part, range) for part in ranges):
        return SizeSet(tuple(part for part in ranges if isinstance(part, range)))
    if any(isinstance(part, range) for part in parts):
        raise InputError(field, "has a range, so its other values must be whole numbers too")
    return Choice(tuple(dict.fromkeys(parts)))


def _frozen(field: str, item: Any) -> Any:
    if isinstance(item, list):
        return tuple(_frozen(field, each) for each in item)
    if not isinstance(item, Scalar):
        raise InputError(field, "expected lists of numbers")
    return item
