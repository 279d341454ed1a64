"""Price a change to a kernel that was read. The speed rules are written in terms of this."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from cost_model.pricing import Step, Stream, Traffic, price
from cost_model.program import Position
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.analysis.traffic import count
from tilewright.reader import Launch, Site

StreamChange = Callable[[Stream], Stream]


class PricedLaunch:
    """Get one from `priced`, and only when a rule has found something: counting takes time."""

    def __init__(self, launch: Launch) -> None:
        self._chip, self._counted = launch.chip, count(launch)
        self._kernel = launch.span
        self.traffic = self._counted.traffic
        self.time_us = float(price(self._chip, self.traffic).time_us)
        self._may_queue = any(copy.atomic and copy.gm.address is None for copy in launch.copies)
        """Atomic stores to rows that the data selects may take any time."""

    def streams(self) -> Iterable[tuple[Site, Stream]]:
        sites = self._counted.load_sites + self._counted.store_sites
        return zip(sites, self.traffic.loads + self.traffic.stores, strict=True)

    def with_streams(self, changes: Mapping[Site, StreamChange]) -> Traffic:
        streams = [changes[site](s) if site in changes else s for site, s in self.streams()]
        loads = len(self.traffic.loads)
        return replace(self.traffic, loads=tuple(streams[:loads]), stores=tuple(streams[loads:]))

    def with_steps(self, positions: Container[Position], change: Callable[[Step], Step]) -> Traffic:
        steps = zip(self._counted.step_positions, self.traffic.steps, strict=True)
        return replace(
            self.traffic, steps=tuple(change(s) if at in positions else s for at, s in steps)
        )

    def saving(self, problems: Sequence[Problem], mended: Traffic) -> Iterator[Problem]:
        """Each problem gets the saving of mending them all, as one alone may save nothing."""
        saving_us = max(self.time_us - float(price(self._chip, mended).time_us), 0.0)
        percent = 0.0 if self._may_queue else 100 * saving_us / self.time_us
        for each in problems:
            yield each._replace(saving_us=saving_us, saving_percent=percent, joint=self._kernel)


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


def priced(launch: Launch) -> PricedLaunch:
    if "priced" not in launch.worked_out:
        launch.worked_out["priced"] = PricedLaunch(launch)
    found: PricedLaunch = launch.worked_out["priced"]
    return found
