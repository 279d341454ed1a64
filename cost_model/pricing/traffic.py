"""Traffic: the streams of copies and the compute steps that a program amounts to.

It is plain data, with no node in it. The terms read nothing else.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from cost_model.numeric import Int, Num
from cost_model.pricing.holding import HOLDS_ALL, Free
from cost_model.pricing.streams import Stream
from cost_model.program import HandOver, Setup, Slot, Stalls, VectorWork


class Step(NamedTuple):
    """All the calls of one instruction on the same buffers, over all cores."""

    name: str
    pipe: str
    calls: Num
    repeats: Num
    core_share: Num
    """The fraction of the calls that the busiest core makes."""
    repeat_cycles: Num
    """As the vendor publishes them, with no bank conflict."""
    buffers: tuple[str, ...]
    """The destination, then the sources."""
    block_strides: tuple[Int, ...]
    slots: tuple[tuple[Slot, ...], ...] = ()
    """Where those buffers lie, for each buffer set."""
    free: Free = HOLDS_ALL


@dataclass(frozen=True)
class Traffic:
    cores: Int
    loads: tuple[Stream, ...]
    stores: tuple[Stream, ...]
    steps: tuple[Step, ...]
    load_rounds: Num
    """How often the busiest core waits for a load."""
    store_rounds: Num
    barriers: Num
    sets: dict[str, Int]
    """Buffer sets in each local memory."""
    one_buffer_both_ways: bool
    on_cube: bool
    waits_for_loads: bool
    address_table: bool
    """The kernel first reads where its inputs are from GM."""
    warm: bool
    l2_bypass: bool
    scalar_rounds: Num = 0
    """The load rounds that the scalar unit waits for. It issues no other call in that time."""
    exchange_rounds: Num = 0
    """The further rounds in which the core fetches partial results from the workspace."""
    setups: tuple[Setup, ...] = ()
    partners: tuple[Traffic, ...] = ()
    """For a cube group, the vector groups of its kernel."""
    hand_over: HandOver | None = None
    """For such a vector group, its hand-over with the cube group."""
    flag_waits: Num = 0
    """How often its busiest core waits for a flag of the cube core."""
    stalls: Stalls | None = None
    vector_work: VectorWork = "plain"

    @property
    def groups(self) -> tuple[Traffic, ...]:
        return (self, *self.partners)

    @property
    def all_loads(self) -> tuple[Stream, ...]:
        return sum([each.loads for each in self.partners], self.loads)

    @property
    def all_stores(self) -> tuple[Stream, ...]:
        """Those to GM."""
        return tuple([s for group in self.groups for s in group.stores if not s.is_direct])

    @property
    def load_sets(self) -> Int:
        """Buffer sets in the memory that the loads fill."""
        return self.sets["l1" if self.on_cube else "ub"]
