"""Where a kernel's time goes: by pipe, by line of the source, and along the time axis."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from cost_model.pricing import PIPES, Duration, Event, calls_played, time_played_us
from tilewright.timing.kernel import TimedKernel
from tilewright.timing.reply import Bar, LineTime, PipeName, PipeTime, UnpricedCall
from tilewright.timing.scripts import Origin

_NAMES: dict[str, PipeName] = {
    "S": "scalar",
    "MTE2": "mte2",
    "MTE1": "mte1",
    "V": "vector",
    "M": "cube",
    "FIX": "fixpipe",
    "MTE3": "mte3",
}
_COSTLIEST = 10
_FIRST_BARS = 100
_SEARCH_STEPS = 4
_NEAR = 0.005
_DIGITS = 4


class Breakdown:
    """Stretches the copies until the slowest core takes as long as the estimate says.

    The added time is their wait for the memory that all cores share.
    """

    def __init__(self, kernel: TimedKernel) -> None:
        self._kernel, self._scripts = kernel, kernel.summary.scripts
        self._own = kernel.priced.durations
        self._total_us = max(kernel.time_us - float(kernel.priced.price.launch_us), 0.0)
        self._stretched, played_us = self._fitted()
        self._scale = min(self._total_us / played_us, 1.0) if played_us else 1.0
        """This is below 1 if the chip's memory was working while the slowest core was still
        starting.
        """

    def _with_stretch(self, factor: float) -> list[list[Duration]]:
        return [
            [
                each._replace(busy_us=each.busy_us * factor) if event.kind == "copy" else each
                for event, each in zip(script.events, own, strict=True)
            ]
            for script, own in zip(self._scripts, self._own, strict=True)
        ]

    def _fitted(self) -> tuple[list[list[Duration]], float]:
        """Find the stretched durations, and the time that they give in a replay.

        That time is convex in the factor, so the secant method approaches it from above.
        """

        def played_us(factor: float) -> float:
            return float(time_played_us(self._scripts, self._with_stretch(factor)))

        copying_us = max(
            self._busy(index, self._own, "copy").get(pipe, 0.0)
            for index in range(len(self._scripts))
            for pipe in PIPES
        )
        if not copying_us or (own_us := played_us(1.0)) >= self._total_us:
            return self._own, played_us(1.0)
        factor = max(self._total_us / copying_us, 1.0)
        before, now = (2 * factor, played_us(2 * factor)), (factor, played_us(factor))
        for _ in range(_SEARCH_STEPS):
            if now[1] <= self._total_us * (1 + _NEAR) or now[1] <= own_us or before[1] <= now[1]:
                break
            slope = (before[1] - now[1]) / (before[0] - now[0])
            factor = max(now[0] - (now[1] - self._total_us) / slope, 1.0)
            before, now = now, (factor, played_us(factor))
        return self._with_stretch(now[0]), now[1]

    def _events(
        self, index: int, durations: Sequence[Sequence[Duration]]
    ) -> Iterator[tuple[Event, Duration, int]]:
        script = self._scripts[index]
        for number, count in script.counts.items():
            yield script.events[number], durations[index][number], count

    def _busy(
        self, index: int, durations: Sequence[Sequence[Duration]], kind: str = ""
    ) -> dict[str, float]:
        busy: defaultdict[str, float] = defaultdict(float)
        for event, duration, count in self._events(index, durations):
            if kind in ("", event.kind):
                busy["S"] += 0.0 if kind else count * float(duration.issue_us)
                busy[event.pipe] += count * float(duration.busy_us)
        return busy

    def pipes(self) -> Iterator[PipeTime]:
        for index, side in enumerate(self._kernel.sides):
            own, stretched = (self._busy(index, each) for each in (self._own, self._stretched))
            for pipe in (pipe for pipe in PIPES if own[pipe]):
                whole_us = min(stretched[pipe] * self._scale, self._total_us)
                busy_us = min(own[pipe], whole_us)
                yield PipeTime(
                    core=side.group.launch.kind,
                    pipe=_NAMES[pipe],
                    busy_us=busy_us,
                    memory_wait_us=whole_us - busy_us,
                    waiting_us=self._total_us - whole_us,
                )

    def _by_origin(self) -> Iterator[tuple[Origin, LineTime]]:
        for index, side in enumerate(self._kernel.sides):
            for event, duration, count in self._events(index, self._stretched):
                for pipe, us in (("S", duration.issue_us), (event.pipe, duration.busy_us)):
                    if us:
                        origin = side.origins[event.line]
                        line = LineTime(
                            path=origin.position.path,
                            line=origin.position.line,
                            call=origin.name,
                            pipe=_NAMES[pipe],
                            calls=count,
                            us=count * float(us) * self._scale,
                        )
                        yield origin, line

    def lines(self) -> list[LineTime]:
        return _summed([line for _, line in self._by_origin()])[:_COSTLIEST]

    def unpriced(self) -> list[UnpricedCall]:
        by_reason: defaultdict[str, list[LineTime]] = defaultdict(list)
        for origin, line in self._by_origin():
            if origin.unpriced and line.pipe != "scalar":
                by_reason[origin.unpriced].append(line)
        return [
            UnpricedCall(**dict(line), reason=reason)
            for reason, lines in by_reason.items()
            for line in _summed(lines)
        ]

    def bars(self) -> list[Bar]:
        """One bar for each call in the replay, in the order in which they start."""
        bars = []
        played = calls_played(self._scripts, self._stretched)
        for side, script, calls in zip(self._kernel.sides, self._scripts, played, strict=True):
            for pipe, *times_us, number in calls:
                start_us, end_us, busy_us = (round(us * self._scale, _DIGITS) for us in times_us)
                origin = None if number is None else side.origins[script.events[number].line]
                bars.append(
                    Bar(
                        core=side.group.launch.kind,
                        pipe=_NAMES[pipe],
                        start_us=start_us,
                        end_us=end_us,
                        busy_us=busy_us,
                        call=origin.name if origin else None,
                        path=origin.position.path if origin else None,
                        line=origin.position.line if origin else None,
                    )
                )
        return sorted(bars, key=lambda bar: bar.start_us)


def _summed(lines: Sequence[LineTime]) -> list[LineTime]:
    sums: dict[tuple[object, ...], LineTime] = {}
    for line in lines:
        key = (line.path, line.line, line.call, line.pipe)
        if earlier := sums.get(key):
            changes = {"calls": earlier.calls + line.calls, "us": earlier.us + line.us}
            line = line.model_copy(update=changes)
        sums[key] = line
    return sorted(sums.values(), key=lambda line: -line.us)


def shortened(bars: Sequence[Bar]) -> list[Bar]:
    """The first bars, and then one for the rest of each pipe."""
    later: defaultdict[tuple[object, ...], list[Bar]] = defaultdict(list)
    for bar in bars[_FIRST_BARS:]:
        later[bar.core, bar.pipe].append(bar)
    rests = (
        Bar(
            core=own[0].core,
            pipe=own[0].pipe,
            start_us=own[0].start_us,
            end_us=max(bar.end_us for bar in own),
            busy_us=round(sum(bar.busy_us for bar in own), _DIGITS),
        )
        for own in later.values()
    )
    return [*bars[:_FIRST_BARS], *rests]
