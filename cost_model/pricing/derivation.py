"""Count the traffic of a program."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.dtypes import block_elements, size_of
from cost_model.isa import FRACTAL_BYTES, FRACTAL_ROWS
from cost_model.numeric import Int, Num, always, ceil_div, maximum, minimum, plus, scaled
from cost_model.pricing.holding import HOLDS_ALL, Free, free_buffers, writes_over_an_input
from cost_model.pricing.sharing import with_sharing
from cost_model.pricing.streams import Sharing, Stream, shape_key, streams_of
from cost_model.pricing.traffic import Step, Traffic
from cost_model.program import (
    WORKSPACE,
    CallCounter,
    Compute,
    Context,
    CoreGroup,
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
from cost_model.records import changed

_CUBE_TYPES = {1: "int8", 4: "float32"}


def derive(chip: Chip, program: Program) -> Traffic:
    """Derive the traffic of a prepared program."""
    return with_placement(Counts(chip, program).traffic(), program)


def with_placement(traffic: Traffic, program: Program) -> Traffic:
    """With the sets and the addresses of this program's buffers."""
    slots: dict[str, list[Slot]] = {}
    for slot in program.slots:
        slots.setdefault(slot.buffer.name, []).append(slot)
    sets = _sets(program)
    holds_all = always(sets.get("ub") == 1) and writes_over_an_input(program)
    by_buffers: dict[tuple[str, ...], tuple[tuple[Slot, ...], ...]] = {}

    def placed(step: Step) -> Step:
        if step.pipe == "V" and step.buffers not in by_buffers:
            by_buffers[step.buffers] = _by_set([slots[name] for name in step.buffers])
        own = by_buffers[step.buffers] if step.pipe == "V" else ()
        return step._replace(slots=own, free=HOLDS_ALL if holds_all else step.free)

    def placed_group(group: Traffic, *partners: Traffic) -> Traffic:
        own = {"ub": sets["ub"]} if group.hand_over else sets
        return changed(group, steps=tuple(map(placed, group.steps)), sets=own, partners=partners)

    return placed_group(traffic, *map(placed_group, traffic.partners))


class Counts:
    """The part of a program's traffic that does not depend on where the buffers lie."""

    def __init__(self, chip: Chip, program: Program) -> None:
        self._groups = [_GroupCounts(chip, program, group) for group in program.groups]
        self._setups = program.setups

    def traffic(self, *, may_stagger: bool = True) -> Traffic:
        """Without `may_stagger`, all cores read shared data in the same order."""
        first, *partners = (each.traffic(may_stagger=may_stagger) for each in self._groups)
        return changed(first, partners=tuple(partners), setups=self._setups)


class _GroupCounts:
    def __init__(self, chip: Chip, program: Program, group: CoreGroup) -> None:
        self._nest = nest = group.nest or program.nest
        leaves = list(with_contexts(group.body))
        busiest = {level: _busiest(nest, level) for level in {at.level for _, at in leaves}}
        self._streams = streams = list(_streams(chip, nest, leaves, busiest, group.cores_per_tile))
        filled = {transfer.buffer for _, transfer, _ in streams if transfer.is_load}
        stores = [(stream, transfer) for stream, transfer, _ in streams if not transfer.is_load]
        is_mixed = len(program.groups) > 1
        free = {} if is_mixed or group.kind == "cube" else free_buffers(group.body)
        steps = _steps(chip, nest, leaves, busiest, free)
        rounds = _rounds(leaves, busiest, steps, is_mixed=is_mixed)
        self._without_loads = Traffic(
            cores=group.cores,
            loads=(),
            stores=tuple(stream for stream, _ in stores),
            steps=steps,
            load_rounds=plus(rounds["load"], rounds["scalar"]),
            store_rounds=rounds["store"],
            scalar_rounds=rounds["scalar"],
            exchange_rounds=rounds["exchange"],
            barriers=rounds["barrier"],
            flag_waits=rounds["flag"],
            hand_over=group.hand_over,
            stalls=group.stalls,
            vector_work=group.vector_work,
            sets={},
            one_buffer_both_ways=any(transfer.buffer in filled for _, transfer in stores),
            on_cube=group.kind == "cube",
            waits_for_loads=bool(stores) or program.waits_for_loads,
            address_table=len(nest.segments) > 1 and not nest.grouped,
            warm=program.warm,
            l2_bypass=program.l2_bypass,
        )

    def traffic(self, *, may_stagger: bool) -> Traffic:
        nest, hand_over = self._nest, self._without_loads.hand_over
        loads = with_sharing(nest if may_stagger else changed(nest, staggered=False), self._streams)
        if hand_over and hand_over.order == "after barrier":
            loads = tuple(map(_written_before, loads))
        return changed(self._without_loads, loads=loads)


def _streams(
    chip: Chip, nest: LoopNest, leaves: _Leaves, busiest: dict[Level, _Busiest], together: int
) -> Iterator[tuple[Stream, Transfer, Context]]:
    """Operands that are moved in the same way are counted once."""
    known: dict[Hashable, list[Stream]] = {}
    for node, at in leaves:
        if not isinstance(node, Transfer):
            continue
        key = shape_key(node, at)
        if key in known and not nest.segments:
            streams = [each._replace(operand=node.operand) for each in known[key]]
        else:
            share = scaled(busiest[at.level].share, 1 / together)
            streams = known[key] = list(streams_of(chip, nest, node, at, share))
        yield from ((stream, node, at) for stream in streams)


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
            rounds[kind] = plus(rounds[kind], math.prod(trips, start=busiest[context.level].runs))
        elif isinstance(node, Sync) and node.api.flag_use != "set":
            if node.api.flag_use and context.level == "core":
                continue  # It takes the flags that are left at the end.
            trips = (ceil_div(full(each.total), each.step) for each in context.loops)
            kind = "flag" if node.api.flag_use else "barrier"
            rounds[kind] = plus(rounds[kind], math.prod(trips, start=busiest[context.level].runs))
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
    return tuple([tuple([sets[n % len(sets)] for sets in operands]) for n in range(count)])


def _sets(program: Program) -> dict[str, Int]:
    """Return the buffer sets of each memory.

    In UB, some buffers are never queued. On the cube's path, the fewest sets limit all buffers.
    """
    sets: dict[str, Int] = {}
    for buffer in program.buffers:
        if buffer.role != "temporary":
            combine = maximum if buffer.memory == "ub" else minimum
            sets[buffer.memory] = combine(sets.get(buffer.memory, buffer.sets), buffer.sets)
    return sets
