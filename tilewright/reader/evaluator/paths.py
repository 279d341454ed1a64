"""Runs that take one side of a branch on data, so that flags and queues can be followed along it.

In such a run each scalar read from a tensor is a cause of its own. A condition is decided only
if it depends on no read that an earlier decision has used, so some input does take the path.
"""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.program import Position
from tilewright.reader.gaps import DATA
from tilewright.reader.launch import CoreRun
from tilewright.reader.trace import Guards

_READ = "<scalar read "


def read_at(step: int) -> frozenset[str]:
    return frozenset({DATA, f"{_READ}{step}>"})


class Path:
    """The side to take at some branches. If such a branch is a loop, it runs a few iterations."""

    def __init__(self, guards: Guards) -> None:
        self._sides = {guard.site: guard.side for guard in guards}
        self._used: dict[Position, set[str]] = {guard.site: set() for guard in guards}
        self._loops = [guard.site for guard in guards if guard.is_loop]

    def decide(self, site: Position, causes: frozenset[str]) -> bool | None:
        if site not in self._sides or not all(c == DATA or c.startswith(_READ) for c in causes):
            return None
        reads = causes - {DATA} or causes
        if not all(self._used[each].isdisjoint(reads) for each in (site, *self._loops)):
            return None
        self._used[site] |= reads
        return self._sides[site]


def paths_through(run: CoreRun) -> Iterator[Guards]:
    """Yield each side of each branch on data that may change the order, with its enclosing
    branches.
    """
    for guard, outer in run.branches.values():
        around = frozenset(each for each in outer if each.site != guard.site)
        if all(each.is_on_data for each in around):
            for side in (True,) if guard.is_loop else (True, False):
                yield around | {guard._replace(side=side)}
