"""Price a change to a kernel that was read. The speed rules are written in terms of this."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cost_model.pricing import Stream
from tilewright.linter.analysis.problems import Problem
from tilewright.reader import Launch
from tilewright.timing import StreamChange, TimedKernel, timed


def priced(launch: Launch) -> TimedKernel:
    """The time that `inspect` gives. Ask only when a rule has found something: it takes time."""
    return timed(launch, warm=bool(launch.binding and launch.binding.is_warm))


def with_saving(launch: Launch, problems: Sequence[Problem], saving_us: float) -> Iterator[Problem]:
    """Each problem gets the saving of mending them all, as one alone may save nothing."""
    # Atomic stores to rows that the data selects may take any time. So may the other kind of core.
    may_queue = any(copy.atomic and copy.gm.address is None for copy in launch.copies)
    percent = 0.0 if may_queue or launch.fused else 100 * saving_us / priced(launch).time_us
    for each in problems:
        yield each._replace(saving_us=saving_us, saving_percent=percent, joint=launch.span)


def as_free_change(launch: Launch, problem: Problem) -> Problem:
    """A change that needs no memory. Only a case shows that it saves too little to matter."""
    return problem if launch.binding else problem._replace(severity="warning")


def in_fewer_calls(factor: int, *, joins_bursts: bool) -> StreamChange:
    """That many calls become one."""

    def change(stream: Stream) -> Stream:
        joined = factor if joins_bursts else 1
        return stream._replace(
            calls=stream.calls / factor,
            bursts=stream.bursts / joined,
            runs=stream.runs / joined,
            burst_bytes=stream.burst_bytes * joined,
        )

    return change
