"""Traffic: the streams of copies and the compute steps that a program amounts to.

It is plain data, with no node in it. The terms read nothing else.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of
from cost_model.isa import FRACTAL_BYTES, FRACTAL_ROWS
from cost_model.numeric import Int, Num, always, ceil_div, maximum, minimum, scaled
from cost_model.pricing.holding import HOLDS_ALL, Free, free_buffers, writes_over_an_input
from cost_model.pricing.sharing import with_sharing
from cost_model.pricing.streams import Sharing, Stream, streams_of
from cost_model.program import (
    WORKSPACE,
    CallCounter,
    Compute,
    Context,
    CoreGroup,
    HandOver,
    Level,
    LoopNest,
    Node,
    Program,
    Slot,
    Sync,
    Transfer,
    full,
    with_contexts,
)

_CUBE_TYPES = {1: "int8", 4: "float32"}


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
    overheads: tuple[str, ...] = ()
    partners: tuple[Traffic, ...] = ()
    """For a cube group, the vector groups of its kernel."""
    hand_over: HandOver | None = None
    """For such a vector group, its hand-over with the cube group."""
    flag_waits: Num = 0
    """How often its busiest core waits for a flag of the cube core."""
    stalls: tuple[tuple[str, Num], ...] = ()
    vector_cost: str = ""

    @property
    def groups(self) -> tuple[Traffic, ...]:
        return (self, *self.partners)

    @property
    def all_loads(self) -> tuple[Stream, ...]:
        return tuple(stream for group in self.groups for stream in group.loads)

    @property
    def all_stores(self) -> tuple[Stream, ...]:
        """The stores to GM."""
        return tuple(s for group in self.groups for s in group.stores if not s.is_direct)

    @property
    def load_sets(self) -> Int:
        """Buffer sets in the memory that the loads fill."""
        return self.sets["l1" if self.on_cube else "ub"]


def derive(chip: Chip, program: Program) -> Traffic:
    """Derive the traffic of a prepared program."""
    return with_placement(counted(chip, program), program)


def with_placement(traffic: Traffic, program: Program) -> Traffic:
    """With the sets and the addresses of this program's buffers, and its use of L2."""
    slots: dict[str, list[Slot]] = {}
    for slot in program.slots:
        slots.setdefault(slot.buffer.name, []).append(slot)
    steps = tuple(
        step._replace(slots=_by_set([slots[name] for name in step.buffers]))
        if step.pipe == "V"
        else step
        for step in traffic.steps
    )
    sets = _sets(program)
    if always(sets.get("ub") == 1) and writes_over_an_input(program):
        steps = tuple(step._replace(free=HOLDS_ALL) for step in steps)
    return replace(
        traffic,
        steps=steps,
        sets={"ub": sets["ub"]} if traffic.hand_over else sets,
        l2_bypass=program.l2_bypass,
        partners=tuple(with_placement(each, program) for each in traffic.partners),
    )


def counted(chip: Chip, program: Program) -> Traffic:
    """The part of the traffic that does not depend on where the buffers lie."""
    first, *partners = (_of_group(chip, program, group) for group in program.groups)
    return replace(first, partners=tuple(partners), overheads=program.overheads)


def _of_group(chip: Chip, program: Program, group: CoreGroup) -> Traffic:
    nest, together = group.nest or program.nest, group.cores_per_tile
    leaves = list(with_contexts(group.body))
    busiest = {level: _busiest(nest, level) for level in {context.level for _, context in leaves}}
    streams = [
        (stream, node, at)
        for node, at in leaves
        if isinstance(node, Transfer)
        for stream in streams_of(
            chip, nest, node, at, scaled(busiest[at.level].share, 1 / together)
        )
    ]
    loads = with_sharing(nest, streams)
    if group.hand_over and group.hand_over.order == "after barrier":
        loads = tuple(map(_written_before, loads))
    stores = tuple(stream for stream, transfer, _ in streams if not transfer.is_load)
    filled, drained = (
        {t.buffer for _, t, _ in streams if t.is_load is side} for side in (True, False)
    )
    is_mixed = len(program.groups) > 1
    free = {} if is_mixed or group.kind == "cube" else free_buffers(group.body)
    steps = _steps(chip, nest, leaves, busiest, free)
    rounds = _rounds(leaves, busiest, steps, is_mixed=is_mixed)
    return Traffic(
        cores=group.cores,
        loads=loads,
        stores=stores,
        steps=steps,
        load_rounds=rounds["load"] + rounds["scalar"],
        store_rounds=rounds["store"],
        scalar_rounds=rounds["scalar"],
        exchange_rounds=rounds["exchange"],
        barriers=rounds["barrier"],
        flag_waits=rounds["flag"],
        hand_over=group.hand_over,
        stalls=group.stalls,
        vector_cost=group.vector_cost,
        sets={},
        one_buffer_both_ways=not filled.isdisjoint(drained),
        on_cube=group.kind == "cube",
        waits_for_loads=program.waits_for_loads,
        address_table=len(nest.segments) > 1 and not nest.grouped,
        warm=program.warm,
        l2_bypass=program.l2_bypass,
    )


def _written_before(load: Stream) -> Stream:
    """The whole workspace is written before any of it is read, so it may have left L2."""
    if load.operand != WORKSPACE:
        return load
    return load._replace(sharing=Sharing(reuse_bytes=load.moved_bytes))


class _Busiest(NamedTuple):
    """How often the busiest core runs the body of one level, and its share of that work."""

    runs: Num
    share: Num


_Leaves = list[tuple[Node, Context]]


def _busiest(nest: LoopNest, level: Level) -> _Busiest:
    if level == "core":
        return _Busiest(1, 1 / nest.useful_cores)
    if level == "tile":
        return _Busiest(nest.busiest.tiles * float(nest.passes), nest.busiest.share)
    units, share = nest.busiest_units
    return _Busiest(units, share if level == "leader" else share / nest.reduce_splits)


def _rounds(
    leaves: _Leaves, busiest: dict[Level, _Busiest], steps: Sequence[Step], *, is_mixed: bool
) -> dict[str, Num]:
    """By kind. Transfers that follow each other are waited for together, as the first one is."""
    rounds: dict[str, Num] = defaultdict(int)
    previous = None
    for node, context in leaves:
        current = (node.is_load, *context[:2]) if isinstance(node, Transfer) else None
        if isinstance(node, Transfer) and current != previous:
            by_index = [dim.piece for dim in node.dims if dim.indexed_at is not None]
            refills = (each for each in context.loops if each not in by_index)
            trips = (ceil_div(full(each.total), each.step) for each in refills)
            kind = _kind_of_round(node, steps, is_mixed=is_mixed)
            rounds[kind] = rounds[kind] + math.prod(trips, start=busiest[context.level].runs)
        elif isinstance(node, Sync) and node.api.flag_use != "set":
            if node.api.flag_use and context.level == "core":
                continue  # It takes the flags that are left at the end.
            trips = (ceil_div(full(each.total), each.step) for each in context.loops)
            kind = "flag" if node.api.flag_use else "barrier"
            rounds[kind] = rounds[kind] + math.prod(trips, start=busiest[context.level].runs)
        previous = current
    return rounds


def _kind_of_round(transfer: Transfer, steps: Sequence[Step], *, is_mixed: bool) -> str:
    if not transfer.is_load:
        return "store"
    if transfer.operand == WORKSPACE and not is_mixed:
        return "exchange"
    by_scalar = any(step.pipe == "S" and transfer.buffer in step.buffers for step in steps)
    return "scalar" if by_scalar else "load"


def _steps(
    chip: Chip,
    nest: LoopNest,
    leaves: _Leaves,
    busiest: dict[Level, _Busiest],
    free: dict[Node, Free],
) -> tuple[Step, ...]:
    counter = CallCounter(nest)
    steps: dict[tuple[object, ...], Step] = {}
    for node, context in leaves:
        if not isinstance(node, Compute) or not node.api.pipe:
            continue
        names = [each.place.buffer.name for each in node.operands]
        own = free.get(node, HOLDS_ALL)
        key = (node.api, context.level, node.element_bytes, own, *names)
        calls, repeats = counter.total(context), counter.total(context, node.repeat_count)
        if step := steps.get(key):
            steps[key] = step._replace(calls=step.calls + calls, repeats=step.repeats + repeats)
        else:
            steps[key] = Step(
                name=node.api.name,
                pipe=node.api.pipe,
                calls=calls,
                repeats=repeats,
                core_share=busiest[context.level].share,
                repeat_cycles=repeat_cycles(chip, node),
                buffers=tuple(names),
                block_strides=tuple(each.block_stride for each in node.operands),
                free=own,
            )
    return tuple(steps.values())


def repeat_cycles(chip: Chip, call: Compute) -> Num:
    """On the cube's path, a repeat is one fractal."""
    arch, (dst, *sources) = chip.arch, [each.place for each in call.operands]
    if call.api.pipe == "MTE1":
        to_a = dst.buffer.memory == "l0a"
        rate = arch.l1_to_l0a_bytes_per_cycle if to_a else arch.l1_to_l0b_bytes_per_cycle
        return FRACTAL_BYTES / rate
    if call.api.pipe == "M":
        # A type that is not in the table gets the rate of a type of the same size.
        dtype = sources[0].dtype
        dtype = dtype if dtype in arch.cube_macs else _CUBE_TYPES.get(size_of(dtype), "")
        dtype = dtype if dtype in arch.cube_macs else "float16"
        return FRACTAL_ROWS**2 * block_elements(dtype) / arch.cube_macs[dtype]
    return call.api.repeat_cycles(call.element_bytes)


def _by_set(operands: list[list[Slot]]) -> tuple[tuple[Slot, ...], ...]:
    count = max(map(len, operands))
    return tuple(tuple(sets[index % len(sets)] for sets in operands) for index in range(count))


def _sets(program: Program) -> dict[str, Int]:
    """Return the buffer sets of each memory.

    In UB, some buffers are never queued. On the cube's path, the buffer with the fewest sets limits
    all.
    """
    sets: dict[str, Int] = {}
    for buffer in program.buffers:
        if buffer.role != "temporary":
            combine = maximum if buffer.memory == "ub" else minimum
            sets[buffer.memory] = combine(sets.get(buffer.memory, buffer.sets), buffer.sets)
    return sets
