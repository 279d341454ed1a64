"""How a call is reached, and how sure the reader is that it is made."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from cost_model.program import Position
from tilewright.reader.gaps import ASSUMPTIONS, NO_CAUSES, missing_among


class Reach(IntEnum):
    SURE = 0
    DATA = 1
    """The call depends on the contents of a tensor, so some input reaches it."""
    LIKELY = 2
    """The call follows an unknown guard, such as an early return or the first test of a loop."""
    BRANCH = 3
    """The call is in one of several branches, and an unknown value chooses between them."""
    GUESS = 4
    """The same as BRANCH, but the known values may make the branch impossible."""


class Doubt(NamedTuple):
    reach: Reach = Reach.SURE
    causes: frozenset[str] = NO_CAUSES
    """The causes of the unknown conditions that lead to the call."""
    calls: tuple[tuple[str, Position], ...] = ()
    """The call stack: the entry with its position, and then each function with its call site."""

    @property
    def names(self) -> frozenset[str]:
        """The names of the values that would remove the doubt if they were given."""
        return missing_among(self.causes)

    @property
    def assumption(self) -> str:
        """What was assumed of the data, to evaluate a count that depends on it. May be empty."""
        return " and ".join(cause[1:-1] for cause in sorted(self.causes & ASSUMPTIONS))

    def plus(self, other: Doubt) -> Doubt:
        return Doubt(max(self.reach, other.reach), self.causes | other.causes, self.calls)
