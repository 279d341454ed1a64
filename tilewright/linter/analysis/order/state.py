"""All that is known at one point of one path through a core's trace."""

from __future__ import annotations

from dataclasses import dataclass, field

from tilewright.linter.analysis.order.clocks import START, Clock, Clocks, latest
from tilewright.linter.analysis.order.event_ids import EventIds
from tilewright.linter.analysis.order.flags import Flags
from tilewright.linter.analysis.order.queues import Queues
from tilewright.reader import Guards


@dataclass
class State:
    guards: Guards = frozenset()
    clocks: Clocks = field(default_factory=Clocks)
    flags: Flags = field(default_factory=Flags)
    queues: Queues = field(default_factory=Queues)
    event_ids: EventIds = field(default_factory=EventIds)
    signals: dict[object, Clock] = field(default_factory=dict)
    """The clock at which each mutex was unlocked, and the clocks that were signalled to other
    cores.
    """

    def copy(self) -> State:
        return State(
            self.guards,
            self.clocks.copy(),
            self.flags.copy(),
            self.queues.copy(),
            self.event_ids.copy(),
            dict(self.signals),
        )

    def meet(self, other: State) -> None:
        self.clocks.meet(other.clocks)
        self.flags.meet(other.flags)
        self.queues.meet(other.queues)
        self.event_ids.meet(other.event_ids)
        for key, clock in other.signals.items():
            self.add_signal(key, clock)

    def add_signal(self, key: object, clock: Clock) -> None:
        self.signals[key] = latest(clock, self.signals.get(key, START))
