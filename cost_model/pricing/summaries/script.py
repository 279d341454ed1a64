"""A script: what one core issues, in order. A summary is a kernel's traffic with its scripts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from cost_model.pricing.traffic import Traffic

Kind = Literal[
    "compute", "copy", "set", "release", "wait", "send", "receive", "barrier", "all cores"
]
"""`release` sets a flag before a write-out from L0C has ended, as the unit flag does. `send` and
`receive` are the flags between a cube core and its vector cores."""
Issue = Literal["", "call", "flag", "queue"]

_PERIODS_TRIED = 24


class Event(NamedTuple):
    """One call of a script. Its size is in cycles at the vendor's published rates."""

    kind: Kind
    pipe: str
    target: int = 0
    """The number of the flag, or of the stream of a copy.

    Streams are numbered with the loads first, and then the stores.
    """
    issue: Issue = ""
    """What the scalar unit does to issue it. Empty where the vendor's library does that."""
    calls: float = 1
    """The instructions that it starts."""
    cycles: float = 0
    conflict_cycles: float = 0
    unpriced_repeats: float = 0
    """Repeats of a call for which no rate is known."""
    gm_reads: float = 0
    """How often the scalar unit waits for GM."""
    line: int = 0
    """It distinguishes equal calls at different places in the source."""


class Repeat(NamedTuple):
    trips: int
    body: Order


Order: TypeAlias = tuple["int | Repeat", ...]
"""Events by their number."""


@dataclass(frozen=True)
class Script:
    events: tuple[Event, ...]
    order: Order

    @cached_property
    def counts(self) -> Counter[int]:
        """How often each event happens."""
        return counts_in(self.order)

    @cached_property
    def copies(self) -> Counter[int]:
        """The calls of each stream."""
        calls = Counter[int]()
        for number, count in self.counts.items():
            if self.events[number].kind == "copy":
                calls[self.events[number].target] += count
        return calls


class Summary(NamedTuple):
    traffic: Traffic
    """It has no steps, because the scripts hold the compute calls."""
    scripts: tuple[Script, ...]
    """The script of the slowest core in each group of the traffic."""
    reads_tiling: bool = False
    """It fetches TilingData from GM, so its sizes are not known when it is compiled."""
    buffers: int = 0
    """The number of buffers that it allocates from a TPipe."""
    call_sites: int = 0
    """The places in the source whose calls it runs, without flags and barriers. It is 0 where the
    sizes are compiled in, because the code of such a call is only a few instructions."""


def counts_in(order: Order) -> Counter[int]:
    counts = Counter[int]()
    for item in order:
        if isinstance(item, int):
            counts[item] += 1
        else:
            for number, count in counts_in(item.body).items():
                counts[number] += count * item.trips
    return counts


def rolled(order: Sequence[int | Repeat]) -> Order:
    """Return the same events, with repeated sequences written as loops."""
    items = tuple(order)
    done: list[int | Repeat] = []
    following = _next_equal(items)
    at = 0
    while at < len(items):
        period, trips = _repetition(items, at, following)
        if trips > 1:
            _append_loop(done, Repeat(trips, rolled(items[at : at + period])))
        elif isinstance(item := items[at], Repeat):
            _append_loop(done, item)
        else:
            done.append(item)
        at += period * trips
    return tuple(_with_later_trips(done))


def _next_equal(items: Order) -> list[int]:
    seen: dict[int | Repeat, int] = {}
    following = [len(items)] * len(items)
    for at in reversed(range(len(items))):
        following[at] = seen.get(items[at], len(items))
        seen[items[at]] = at
    return following


def _repetition(items: Order, start: int, following: list[int]) -> tuple[int, int]:
    """The period and the trips that cover the most items from `start` on."""
    best, other = (1, 1), following[start]
    for _ in range(_PERIODS_TRIED):
        period = other - start
        if other + period > len(items):
            break
        if period * 2 > best[0] * best[1] and items[other - 1] == items[other + period - 1]:
            first, trips = items[start:other], 1
            while items[start + trips * period : other + trips * period] == first:
                trips += 1
            best = (period, trips) if trips > 1 else best
        other = following[other]
    return best


def _append_loop(done: list[int | Repeat], loop: Repeat) -> None:
    """Append a loop, and merge the equal iterations just before it into the loop."""
    trips, body = loop
    while done:
        if tuple(done[-len(body) :]) == body:
            trips += 1
            del done[-len(body) :]
        elif isinstance(last := done[-1], Repeat) and last.body == body:
            trips += last.trips
            done.pop()
        else:
            break
    done.append(Repeat(trips, body))


def _with_later_trips(items: list[int | Repeat]) -> list[int | Repeat]:
    done: list[int | Repeat] = []
    at = 0
    while at < len(items):
        item, at = items[at], at + 1
        while isinstance(item, Repeat) and tuple(items[at : at + len(item.body)]) == item.body:
            item, at = Repeat(item.trips + 1, item.body), at + len(item.body)
        done.append(item)
    return done
