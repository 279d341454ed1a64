"""Vector clocks. Time is the position in a core's trace."""

from __future__ import annotations

from typing import TypeAlias

PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX")
INDEX = {pipe: index for index, pipe in enumerate(PIPES)}

Clock: TypeAlias = tuple[int, ...]
"""For each pipe, the time up to which its calls have finished."""

START: Clock = (0,) * len(PIPES)


def latest(first: Clock, second: Clock) -> Clock:
    return first if first is second else tuple(map(max, first, second))


class Clocks:
    """What has finished before the next call of each pipe starts.

    A pipe starts its calls in order, but one need not finish before the next starts.
    """

    def __init__(self, known: dict[str, Clock] | None = None) -> None:
        self.known = known or dict.fromkeys(PIPES, START)

    def copy(self) -> Clocks:
        return Clocks(dict(self.known))

    def meet(self, other: Clocks) -> None:
        """Merge the clocks of two paths.

        An order is certainly missing only if neither path has it.
        """
        self.known = {pipe: latest(self.known[pipe], other.known[pipe]) for pipe in PIPES}

    def signal(self, pipe: str, now: int) -> Clock:
        """What has finished when a flag is set on this pipe."""
        clock, index = self.known[pipe], INDEX[pipe]
        return (*clock[:index], now, *clock[index + 1 :])

    def wait(self, pipe: str, clock: Clock) -> None:
        """Make a pipe wait. The scalar unit issues every call, so all pipes wait when it waits."""
        for each in PIPES if pipe == "S" else (pipe,):
            self.known[each] = latest(self.known[each], clock)

    def fence(self, source: str, target: str, now: int) -> None:
        self.wait(target, self.signal(source, now))

    def barrier(self, now: int) -> None:
        self.known = dict.fromkeys(PIPES, (now,) * len(PIPES))

    def pass_on(self, edges: set[tuple[str, str]], time: int) -> None:
        """Apply many iterations of these waits, so that everything before `time` is ordered through
        the whole chain of pipes.
        """
        for _ in PIPES:
            for source, target in edges:
                self.wait(target, tuple(min(each, time) for each in self.signal(source, time)))
