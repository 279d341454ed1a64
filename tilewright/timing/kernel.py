"""A kernel with its time, and what a change to it would save."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from cost_model.pricing import (
    Effects,
    Event,
    Stream,
    Summary,
    SummaryPrice,
    Traffic,
    price_summary,
)
from cost_model.program import Position
from tilewright.reader import Launch, Site
from tilewright.timing.scripts import Origin
from tilewright.timing.summarising import Side, summarise

StreamChange = Callable[[Stream], Stream]
EventChange = Callable[[Event, Origin], Event]
_PAID_PER_TILE = (
    *("latency_us", "miss_latency_us", "vector_call_cycles"),
    *("scalar_call_cycles", "scalar_argument_cycles", "scalar_flag_cycles"),
    *("scalar_queue_cycles", "scalar_wait_cycles"),
)


class TimedKernel:
    """A kernel with its predicted time.

    Get one from `timed`. Making one takes some milliseconds, and so does each saving.
    """

    def __init__(self, launches: Sequence[Launch], *, warm: bool) -> None:
        self.chip = launches[0].chip
        self.summary, self.sides = summarise(launches, warm=warm)

    @cached_property
    def priced(self) -> SummaryPrice:
        return price_summary(self.chip, self.summary)

    @property
    def time_us(self) -> float:
        return float(self.priced.price.time_us)

    def streams(self) -> Iterator[tuple[Site, Stream]]:
        """One stream for each size that a call site copies to or from one tensor."""
        for side, traffic in zip(self.sides, self.summary.traffic.groups, strict=True):
            for key, stream in zip(side.streams, traffic.loads + traffic.stores, strict=True):
                yield (key.site, key.tensor), stream

    def saving_us(
        self,
        *,
        ideal: Collection[str] = (),
        streams: Mapping[Site, StreamChange] | None = None,
        no_conflicts_at: Collection[Position] = (),
        two_buffers_at: Collection[Position] = (),
        tile_growth: int = 1,
    ) -> float:
        """The time that all of these changes save together.

        `ideal` names fields of `Effects`. `no_conflicts_at` are vector calls that lose
        their bank conflicts. `two_buffers_at` are the positions of buffers that get a
        second set. With `tile_growth`, tiles are that many times as large, so each fixed
        cost is paid less often.
        """

        def without_conflicts(event: Event, origin: Origin) -> Event:
            is_fixed = origin.position in no_conflicts_at
            return event._replace(conflict_cycles=0) if is_fixed else event

        summary = self.summary
        if two_buffers_at:
            launches = [side.group.launch for side in self.sides]
            summary, sides = summarise(launches, warm=summary.traffic.warm, doubled=two_buffers_at)
        else:
            sides = self.sides
        summary = with_events(summary, sides, without_conflicts)
        first, *partners = (
            _with_streams(traffic, side, streams or {})
            for traffic, side in zip(summary.traffic.groups, sides, strict=True)
        )
        summary = summary._replace(traffic=replace(first, partners=tuple(partners)))
        real = Effects(**dict.fromkeys(ideal, 0.0))
        shared = {name: getattr(self.chip.costs, name) / tile_growth for name in _PAID_PER_TILE}
        chip = self.chip.model_copy(update={"costs": replace(self.chip.costs, **shared)})
        return max(self.time_us - float(price_summary(chip, summary, real).price.time_us), 0.0)

    def saving_of_less_work_us(self, share: float) -> float:
        """The time saved if the slowest core keeps only `share` of its work, and other
        cores do the rest.
        """
        price = self.priced.price
        running_us = float(price.time_us - price.launch_us)
        return max(running_us - max(running_us * share, float(price.shared.total_us)), 0.0)


def with_events(summary: Summary, sides: Sequence[Side], change: EventChange) -> Summary:
    """Apply `change` to each compute event of a summary."""
    scripts = (
        replace(
            script,
            events=tuple(
                change(event, side.origins[event.line]) if event.kind == "compute" else event
                for event in script.events
            ),
        )
        for script, side in zip(summary.scripts, sides, strict=True)
    )
    return summary._replace(scripts=tuple(scripts))


def _with_streams(traffic: Traffic, side: Side, changes: Mapping[Site, StreamChange]) -> Traffic:
    streams = [
        change(stream) if (change := changes.get((key.site, key.tensor))) else stream
        for key, stream in zip(side.streams, traffic.loads + traffic.stores, strict=True)
    ]
    loads = len(traffic.loads)
    return replace(traffic, loads=tuple(streams[:loads]), stores=tuple(streams[loads:]))


def timed(*launches: Launch, warm: bool = False) -> TimedKernel:
    """The timed kernel for one launch, or for both launches of a mixed kernel.

    The result is cached. This function does not check that enough is known, so call
    `launches_to_time` first if the time itself will be shown.
    """
    key = f"timed {len(launches)} {warm}"
    if key not in launches[0].worked_out:
        launches[0].worked_out[key] = TimedKernel(launches, warm=warm)
    found: TimedKernel = launches[0].worked_out[key]
    return found
