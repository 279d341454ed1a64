"""How a call is reached, and how sure the reader is that it is made."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from cost_model.program import Position
from tilewright.reader.gaps import ASSUMPTIONS, NO_CAUSES, missing_among


class Reach(IntEnum):
    SURE = 0
    DATA = 1
    """It depends on what a tensor holds, so some input reaches it."""
    LIKELY = 2
    """Past an unknown guard, such as an early return or the first test of a loop."""
    BRANCH = 3
    """In one of several branches, chosen by something unknown."""
    GUESS = 4
    """As BRANCH, and the known values may well rule the branch out."""


class Doubt(NamedTuple):
    reach: Reach = Reach.SURE
    causes: frozenset[str] = NO_CAUSES
    """Of the unknown conditions on the way."""
    calls: tuple[tuple[str, Position], ...] = ()
    """The entry and its place, then each function on the way and the place that calls it."""

    @property
    def names(self) -> frozenset[str]:
        """The values that would settle it."""
        return missing_among(self.causes)

    @property
    def assumption(self) -> str:
        """What was assumed of the data, to evaluate a count that depends on it. May be empty."""
        return " and ".join(cause[1:-1] for cause in sorted(self.causes & ASSUMPTIONS))

    def plus(self, other: Doubt) -> Doubt:
        return Doubt(max(self.reach, other.reach), self.causes | other.causes, self.calls)
