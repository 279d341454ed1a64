"""Predict the saving of a change to a kernel that was read from source.

The speed rules use this.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tilewright import timing
from tilewright.linter.analysis.problems import Problem
from tilewright.reader import Launch

if TYPE_CHECKING:
    from cost_model.pricing import Stream
    from tilewright.timing import StreamChange, TimedKernel


def priced(launch: Launch) -> TimedKernel:
    """Return the time that `inspect` predicts.

    This is slow, so call it only after a rule has found something.
    """
    return timing.timed(launch, warm=bool(launch.binding and launch.binding.is_warm))


def with_saving(launch: Launch, problems: Sequence[Problem], saving_us: float) -> Iterator[Problem]:
    """Give each problem the saving of correcting all of them, because correcting only one may save
    nothing.
    """
    # The time of atomic stores to rows that the data selects is unknown. So is the time of the
    # other kind of core.
    may_queue = any(copy.atomic and copy.gm.address is None for copy in launch.copies)
    percent = 0.0 if may_queue or launch.fused else 100 * saving_us / priced(launch).time_us
    for each in problems:
        yield each._replace(saving_us=saving_us, saving_percent=percent, joint=launch.span)


def as_free_change(launch: Launch, problem: Problem) -> Problem:
    """Treat a problem as a change that needs no memory.

    It is a warning, unless a case shows that it saves too little.
    """
    return problem if launch.binding else problem._replace(severity="warning")


def in_fewer_calls(factor: int, *, joins_bursts: bool) -> StreamChange:
    """Return the stream with that many calls merged into one."""

    def change(stream: Stream) -> Stream:
        joined = factor if joins_bursts else 1
        return stream._replace(
            calls=stream.calls / factor,
            bursts=stream.bursts / joined,
            runs=stream.runs / joined,
            burst_bytes=stream.burst_bytes * joined,
        )

    return change
