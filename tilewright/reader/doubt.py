"""How sure the reader is that a call is made."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple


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
    names: frozenset[str] = frozenset()
    """The values that would settle it."""

    def plus(self, other: Doubt) -> Doubt:
        return Doubt(max(self.reach, other.reach), self.names | other.names)
