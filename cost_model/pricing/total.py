"""Put the terms together into one time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Num, maximum, minimum, never, scaled, smooth_max
from cost_model.passes import cores_of
from cost_model.pricing.holding import Free
from cost_model.pricing.streams import Stream
from cost_model.pricing.terms import (
    address_conflicts,
    alignment,
    bank_conflicts,
    gm_bandwidth,
    hand_over,
    instructions,
    l2,
    launch,
    overlap,
)
from cost_model.pricing.traffic import Traffic
from cost_model.program import WORKSPACE


class Effects(NamedTuple):
    """The weight of each effect: 1, or 0 to predict the time as if that effect were ideal."""

    l2: Num = 1.0
    alignment: Num = 1.0
    address_conflicts: Num = 1.0
    bank_conflicts: Num = 1.0
    overlap: Num = 1.0
    irregularity: Num = 1.0


ALL_REAL = Effects()


@dataclass(frozen=True)
class Price:
    time_us: Num
    launch_us: Num
    floor_us: Num
    """The time for the bytes that must be read from or written to HBM before the task ends, at full
    bandwidth.
    """
    floor_bytes: Num
    deferred_us: Num
    deferred_bytes: Num
    hit_rate: Num
    bank_conflicts_us: Num
    core: overlap.Core
    pipes_us: dict[str, Num]
    limits_us: dict[str, Num]
    """The time that each resource would need on its own."""
    shared: overlap.Shared
    streams_us: tuple[tuple[Num, ...], ...]
    """For each group, the busiest core's time for each of its loads and then its stores, if it
    never queues behind another core."""
    partner_cores: tuple[overlap.Core, ...] = ()


class _Copies(NamedTuple):
    """The demand of a stream, or of all streams in one direction, on the busiest core and on the
    memory.
    """

    core_us: Num
    queue_us: Num
    moved_bytes: Num
    first_bytes: Num
    floor_bytes: Num
    """The bytes that are read for the first time.

    They count for less if they load faster than bytes that go to UB.
    """
    missed_bytes: Num
    hbm_bytes: Num
    """The bytes that miss L2, and the unused bytes that are fetched with them."""
    partial_writes_us: Num


def _total(parts: Sequence[_Copies]) -> _Copies:
    if len(parts) == 1:
        return parts[0]
    return (
        _Copies(*map(sum, zip(*parts, strict=True)))
        if parts
        else _Copies(*[0.0] * len(_Copies._fields))
    )


def sustained_us(chip: Chip, traffic: Traffic) -> Num:
    """Return the time of each call when calls follow each other, each on data that is not in L2.

    Each call then writes back as much output of earlier calls as it leaves in L2 itself.
    """
    return price(chip, replace(traffic, warm=False), defers_writes=False).time_us


class _Group(NamedTuple):
    """What one group of cores does."""

    traffic: Traffic
    loads: _Copies
    stores: _Copies
    busy: dict[str, Num]
    bank_conflicts_us: Num
    fetch_us: Num
    """Partial results are fetched after a barrier, into one buffer, so nothing overlaps that."""
    core: overlap.Core
    streams_us: tuple[Num, ...]


def price(
    chip: Chip, traffic: Traffic, real: Effects = ALL_REAL, *, defers_writes: bool = True
) -> Price:
    costs = chip.costs
    resident = l2.resident_share(chip, traffic)
    fixed_us, ramp_us = launch.launch(chip, traffic)
    first = _group(chip, traffic, resident, real, ramp_us)
    partners = [_group(chip, each, resident, real, 0.0) for each in traffic.partners]
    loads = _total([each.loads for each in (first, *partners)])
    stores = _total([each.stores for each in (first, *partners)])

    written = sum(stream.unique_bytes for stream in traffic.all_stores)
    cached = loads.missed_bytes
    if traffic.l2_bypass:
        cached = sum(stream.unique_bytes for stream in traffic.all_loads if stream.keeps_l2)
    deferred = l2.deferred_bytes(chip, written, cached) if defers_writes else 0.0
    first_bytes = loads.first_bytes + stores.first_bytes
    shared = _shared(chip, loads, stores, written - deferred)

    if partners:
        sides = [_side(chip, each, written, deferred) for each in (first, *partners)]
        schedule, turns_us = hand_over.schedule(chip, sides, real.overlap)
    else:
        schedule, turns_us = overlap.schedule(chip, traffic, first.core, shared, real.overlap), 0.0
    exchange_us = first.fetch_us + traffic.exchange_rounds * costs.latency_us
    barriers = traffic.barriers * costs.barrier_us + exchange_us
    busy = {pipe: sum(each.busy[pipe] for each in (first, *partners)) for pipe in first.busy}
    pipes_us = {"mte2": first.core.load_us + first.fetch_us, **busy, "mte3": first.core.store_us}
    limits_us = {
        "launch": fixed_us + ramp_us,
        "hbm": shared.hbm_us,
        "l2": shared.total_us - shared.hbm_us,
        "address_conflicts": maximum(loads.queue_us, stores.queue_us),
        "copy_engine": maximum(first.loads.core_us, first.stores.core_us),
        **busy,
        "latency": schedule.chain_us - first.core.stall_us,
        "barrier": barriers,
    }
    if partners:
        pipes_us["vector_mte2"] = sum(each.core.load_us for each in partners)
        pipes_us["vector_mte3"] = sum(each.core.store_us for each in partners)
        engines = (limits_us["copy_engine"], pipes_us["vector_mte2"], pipes_us["vector_mte3"])
        limits_us |= {"copy_engine": maximum(*engines), "hand_over": turns_us}
    if traffic.stalls:
        limits_us["stalls"] = first.core.stall_us
    return Price(
        time_us=fixed_us + schedule.time_us + barriers,
        launch_us=fixed_us + ramp_us,
        floor_us=gm_bandwidth.hbm_us(
            chip, loads.floor_bytes + stores.floor_bytes, written - deferred
        ),
        floor_bytes=first_bytes + (written - deferred),
        deferred_us=gm_bandwidth.hbm_us(chip, 0.0, deferred),
        deferred_bytes=deferred,
        hit_rate=_hit_rate(loads) if traffic.all_loads else 0.0,
        bank_conflicts_us=sum(each.bank_conflicts_us for each in (first, *partners)),
        core=first.core,
        pipes_us=pipes_us,
        limits_us=limits_us,
        shared=shared,
        streams_us=tuple(each.streams_us for each in (first, *partners)),
        partner_cores=tuple(each.core for each in partners),
    )


def _group(chip: Chip, traffic: Traffic, resident: Num, real: Effects, start_us: Num) -> _Group:
    costs = chip.costs
    each_load = [(each, _load(chip, traffic, each, resident, real)) for each in traffic.loads]
    loads = _total([copies for _, copies in each_load])
    each_store = [_store(chip, each, resident, real) for each in traffic.stores]
    stores = _total(each_store)
    fetch_us: Num = 0.0
    if not (traffic.partners or traffic.hand_over):
        fetch_us = sum(copies.core_us for each, copies in each_load if each.operand == WORKSPACE)
    busy, bank_conflicts_us, by_free = _compute(chip, traffic, real)
    core = overlap.Core(
        start_us=start_us,
        load_us=smooth_max(loads.core_us - fetch_us, loads.queue_us, costs.queue_sharpness),
        feed_us=busy["vector"] + (busy["scalar"] + busy["mte1"]),
        cube_us=busy["cube"],
        store_us=maximum(stores.core_us, stores.queue_us),
        latency_us=costs.latency_us + (1 - _hit_rate(loads)) * costs.miss_latency_us,
        stall_us=sum(getattr(costs, name) * count for name, count in traffic.stalls),
    )
    if by_free:
        core = overlap.with_free_buffers(traffic, core, by_free)
    streams_us = (*(each.core_us for _, each in each_load), *(s.core_us for s in each_store))
    return _Group(traffic, loads, stores, busy, bank_conflicts_us, fetch_us, core, streams_us)


def _hit_rate(loads: _Copies) -> Num:
    return 1 - loads.missed_bytes / maximum(loads.moved_bytes, 1)


def _shared(chip: Chip, loads: _Copies, stores: _Copies, evicted_bytes: Num) -> overlap.Shared:
    hbm = gm_bandwidth.hbm_us(chip, loads.hbm_bytes + stores.hbm_bytes, evicted_bytes)
    hits = gm_bandwidth.l2_us(chip, loads.moved_bytes - loads.missed_bytes)
    through_l2 = gm_bandwidth.l2_us(chip, loads.moved_bytes + stores.moved_bytes)
    return overlap.Shared(hbm, maximum(hbm + hits, through_l2) + stores.partial_writes_us)


def _side(chip: Chip, group: _Group, written: Num, deferred: Num) -> hand_over.Side:
    """Each group pays for its own share of the output that leaves L2."""
    own = sum(stream.unique_bytes for stream in group.traffic.stores)
    evicted = own * (1 - deferred / maximum(written, 1))
    return hand_over.Side(
        group.traffic, group.core, _shared(chip, group.loads, group.stores, evicted)
    )


def _load(chip: Chip, traffic: Traffic, stream: Stream, resident: Num, real: Effects) -> _Copies:
    operand = stream.operand
    is_written = operand == WORKSPACE or any(each.operand == operand for each in traffic.stores)
    bypass = traffic.l2_bypass and not (is_written or stream.keeps_l2)
    read_before = stream is not next(s for s in traffic.loads if s.operand == operand)
    first, again = l2.misses(
        chip, stream, resident=resident, bypass=bypass, read_before=read_before
    )
    missed = first + scaled(again, real.l2)
    skew = _skew(chip, stream, real)
    at_work = traffic.cores / cores_of(chip, on_cube=traffic.on_cube)
    crowding = missed / stream.moved_bytes * at_work
    cycles = gm_bandwidth.engine_cycles(chip, stream, crowding=crowding, bypass=bypass)
    queue_us = address_conflicts.queue_us(chip, stream, skew.extra_lines)
    read_cost = gm_bandwidth.read_cost(chip, stream)
    return _Copies(
        core_us=_core_us(chip, stream, cycles + skew.core_cycles),
        queue_us=scaled(queue_us, real.address_conflicts),
        moved_bytes=stream.moved_bytes,
        first_bytes=first,
        floor_bytes=scaled(first, minimum(read_cost, 1.0)),
        missed_bytes=missed,
        hbm_bytes=missed * _fetched_per_byte(chip, stream, skew, real) * read_cost,
        partial_writes_us=0.0,
    )


def _store(chip: Chip, stream: Stream, resident: Num, real: Effects) -> _Copies:
    """An atomic store must first read what it adds to."""
    if stream.is_direct:
        core_us = _core_us(chip, stream, gm_bandwidth.engine_cycles(chip, stream))
        return _total([])._replace(core_us=core_us)
    skew = _skew(chip, stream, real)
    read = stream.unique_bytes * (1 - resident) if stream.atomic else 0.0
    return _Copies(
        core_us=_core_us(chip, stream, gm_bandwidth.engine_cycles(chip, stream) + skew.core_cycles),
        queue_us=scaled(address_conflicts.atomic_queue_us(chip, stream), real.address_conflicts),
        moved_bytes=stream.moved_bytes,
        first_bytes=read,
        floor_bytes=read,
        missed_bytes=read,
        hbm_bytes=scaled(read, _fetched_per_byte(chip, stream, skew, real)),
        partial_writes_us=gm_bandwidth.partial_writes_us(chip, stream, skew.extra_lines),
    )


def _skew(chip: Chip, stream: Stream, real: Effects) -> alignment.Skew:
    return alignment.Skew(*(scaled(part, real.alignment) for part in alignment.skew(chip, stream)))


def _core_us(chip: Chip, stream: Stream, cycles: Num) -> Num:
    return cycles * stream.core_share / chip.cycles_per_us


def _fetched_per_byte(chip: Chip, stream: Stream, skew: alignment.Skew, real: Effects) -> Num:
    fetched = 1 + skew.wasted_share
    indexing = stream.indexing
    if indexing and indexing.scattered:
        return fetched + alignment.lone_burst_waste(chip, stream) * real.irregularity
    return fetched


def _compute(
    chip: Chip, traffic: Traffic, real: Effects
) -> tuple[dict[str, Num], Num, dict[Free, Num]]:
    """How long each compute pipe is busy, and how much of the vector's time is bank conflicts.

    For one buffer set, it also gives the vector's time by the buffers that are free during it.
    """
    has_one_set = not never(traffic.load_sets == 1)
    by_free: dict[Free, Num] = {}
    busy: dict[str, Num] = dict.fromkeys(instructions.PIPE_NAMES.values(), 0.0)
    conflicts: Num = 0.0
    us_per_cycle = 1 / chip.cycles_per_us
    for step in traffic.steps:
        cycles = instructions.repeat_cycles(chip, step)
        pipe = instructions.PIPE_NAMES[step.pipe]
        repeats = step.repeats * step.core_share
        calls = step.calls * step.core_share
        own = calls * instructions.call_cycles(chip, step) + repeats * cycles
        busy[pipe] = busy[pipe] + own
        if pipe == "vector":
            extra = repeats * maximum(bank_conflicts.step_cycles(chip, step) - cycles, 0.0)
            conflicts = conflicts + extra
            if has_one_set and step.free.tile_loop is not None:
                own_us = (own + scaled(extra, real.bank_conflicts)) * us_per_cycle
                by_free[step.free] = by_free.get(step.free, 0.0) + own_us
    busy["vector"] = busy["vector"] + scaled(conflicts, real.bank_conflicts)
    if traffic.vector_cost:
        cost = getattr(chip.costs, traffic.vector_cost)
        busy["vector"], conflicts = busy["vector"] * cost, conflicts * cost
    busy_us = {pipe: scaled(cycles, us_per_cycle) for pipe, cycles in busy.items()}
    return busy_us, conflicts * us_per_cycle, by_free
