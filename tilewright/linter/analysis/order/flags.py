"""The state of a core's flags along one path."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tilewright.linter.analysis.order.clocks import INDEX, START, Clock, Clocks, latest
from tilewright.linter.analysis.order.faults import Fault, where
from tilewright.reader import ReadSync

Event = tuple[str, ...]
"""The pipe that sets a flag, and the pipe that waits for it."""
Key = tuple[Event, int]

_MOST_KEPT = 8
"""Of the sets, or the waits, of one flag that have no partner yet."""
_PAIR_THEM = "Give each SetFlag one WaitFlag with the same event and ID, on every path."


class _Flag(NamedTuple):
    sets: tuple[tuple[Clock, ReadSync], ...] = ()
    """The sets that no wait has consumed yet."""
    waits: tuple[tuple[int, ReadSync], ...] = ()
    """The waits that were issued before their set, each with its time."""


@dataclass
class Flags:
    """The flags of a core.

    A state of None is unknown, and a wait for such a flag is matched with the latest set of its
    event.
    """

    states: dict[Key, _Flag | None] = field(default_factory=dict)
    last_set: dict[Event, Clock] = field(default_factory=dict)
    unknown_events: frozenset[Event] = frozenset()
    """The flags of these events are unknown, unless they are in `states`."""
    all_unknown: bool = False

    def copy(self) -> Flags:
        return replace(self, states=dict(self.states), last_set=dict(self.last_set))

    def forget(self) -> None:
        self.states, self.all_unknown = {}, True

    def meet(self, other: Flags) -> None:
        keys = self.states | other.states
        self.states = {key: _either(self._get(key), other._get(key)) for key in keys}
        for event, clock in other.last_set.items():
            self.last_set[event] = latest(clock, self.last_set.get(event, START))
        self.unknown_events |= other.unknown_events
        self.all_unknown |= other.all_unknown

    def _get(self, key: Key) -> _Flag | None:
        is_unknown = self.all_unknown or key[0] in self.unknown_events
        return self.states.get(key, None if is_unknown else _Flag())

    def _key(self, call: ReadSync) -> Key | None:
        if isinstance(call.flag, int):
            return call.pipes, call.flag
        self.states = {key: flag for key, flag in self.states.items() if key[0] != call.pipes}
        self.unknown_events |= {call.pipes}
        return None

    def set(self, call: ReadSync, clocks: Clocks, now: int, *, may_work: bool) -> Iterator[Fault]:
        """With `may_work`, setting a flag that is set already is only a warning."""
        source, target = call.pipes
        clock = self.last_set[call.pipes] = clocks.signal(source, now)
        if not (key := self._key(call)):
            return
        flag = self._get(key) or _Flag()
        self.states[key] = _Flag((*flag.sets[-_MOST_KEPT:], (clock, call)))
        if flag.waits:
            (time, wait), *others = flag.waits
            self.states[key] = _Flag(waits=tuple(others))
            clocks.wait(target, clock)
            if clock[INDEX[target]] >= time:
                message = (
                    f"{_spelled(wait)} waits for a flag that is not set. The SetFlag "
                    f"{where(call, wait)} can only run after this wait, so the core hangs"
                )
                advice = "Set the flag once before the first wait, or remove that wait."
                yield Fault("flag", wait, message, advice)
                self.states[key] = None
        elif flag.sets:
            earlier = flag.sets[-1][1]
            message = (
                f"{_spelled(call)} sets a flag that the SetFlag {where(earlier, call)} has "
                "already set, with no WaitFlag between them; the behaviour is undefined, and "
                "the core can hang"
            )
            advice = (
                "Wait for the flag first, or use another ID. FetchEventID returns the same ID "
                "each time, and AllocEventID returns a new one."
            )
            yield Fault("flag", call, message, advice, "warning" if may_work else "error", earlier)

    def wait(self, call: ReadSync, clocks: Clocks, now: int) -> None:
        source, target = call.pipes
        key = self._key(call)
        flag = key and self._get(key)
        if not key or flag is None:
            clocks.wait(target, self.last_set.get(call.pipes, START))
            if key:
                self.states[key] = _Flag()
        elif flag.sets:
            clocks.wait(target, flag.sets[0][0])
            self.states[key] = _Flag(flag.sets[1:])
        else:  # The target pipe is blocked here until a later set, if there is one.
            clocks.fence(source, target, now)
            clocks.fence(target, target, now)
            self.states[key] = _Flag(waits=(*flag.waits[-_MOST_KEPT:], (now, call)))

    def left_over(self) -> Iterator[Fault]:
        """Report the flags that are still set at the end of the kernel."""
        for flag in filter(None, self.states.values()):
            for _, call in flag.waits[-1:]:
                yield never_set(call)
            for _, call in flag.sets[-1:]:
                message = (
                    f"{_spelled(call)} is still set when the kernel ends; a later wait for that "
                    "flag returns too early, and a later SetFlag can hang the core"
                )
                yield Fault("flag", call, message, _PAIR_THEM)


def never_set(call: ReadSync) -> Fault:
    message = f"{_spelled(call)} waits for a flag that no matching SetFlag sets, so the core hangs"
    return Fault("flag", call, message, _PAIR_THEM)


def out_of_range(call: ReadSync, event_ids: int) -> Iterator[Fault]:
    if isinstance(call.flag, int) and call.flag >= event_ids and call.api.flag_use == "set":
        message = (
            f"{_spelled(call)} uses an event ID that does not exist: the highest ID is "
            f"{event_ids - 1}"
        )
        advice = (
            "Use fewer IDs at the same time, and call ReleaseEventID for each ID from AllocEventID."
        )
        yield Fault("flag", call, message, advice)


def _spelled(call: ReadSync) -> str:
    return f"{call.api.name}<{'_'.join(call.pipes)}>({call.flag})"


def _either(first: _Flag | None, second: _Flag | None) -> _Flag | None:
    if first is second or first is None or second is None:
        return first if first is second else None
    if list(map(len, first)) != list(map(len, second)):
        return None
    pairs = zip(first.sets, second.sets, strict=True)
    return first._replace(sets=tuple((latest(a, b), call) for (a, call), (b, _) in pairs))
