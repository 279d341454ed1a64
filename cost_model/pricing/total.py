"""Put the terms together into one time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Num, maximum, plus
from cost_model.pricing.computing import Computing, computing_of
from cost_model.pricing.copying import Copying, GroupCopies, copying_of
from cost_model.pricing.effects import ALL_REAL, Effects
from cost_model.pricing.terms import gm_bandwidth, hand_over, launch, overlap, stalls
from cost_model.pricing.traffic import Traffic
from cost_model.records import changed


@dataclass(frozen=True)
class Price:
    time_us: Num
    launch_us: Num
    floor_us: Num
    """The time for the bytes that must go to or from HBM before the task ends, at full speed."""
    floor_bytes: Num
    deferred_us: Num
    deferred_bytes: Num
    hit_rate: Num
    bank_conflicts_us: Num
    core: overlap.BusiestCore
    pipes_us: dict[str, Num]
    limits_us: dict[str, Num]
    """The time that each resource would need on its own."""
    shared: overlap.Shared
    streams_us: tuple[tuple[Num, ...], ...]
    """For each group, the busiest core's time for each of its loads and then its stores, if it
    never queues behind another core."""
    partner_cores: tuple[overlap.BusiestCore, ...] = ()


class Total(NamedTuple):
    """A time, with those of its parts that are worked out on the way to it."""

    time_us: Num
    launch: launch.LaunchTimes
    cores: tuple[overlap.BusiestCore, ...]
    """The busiest of each group."""
    chain_us: Num
    turns_us: Num
    barriers_us: Num


def total_of(
    chip: Chip,
    traffic: Traffic,
    copying: Copying,
    computing: Sequence[Computing],
    real: Effects = ALL_REAL,
) -> Total:
    """A search calls this itself, because many of its batches share their copies or their calls."""
    costs = chip.costs
    launched = launch.launch(chip, traffic)
    starts_us = (launched.ramp_us, *[0.0] * len(traffic.partners))
    parts = zip(traffic.groups, copying.groups, computing, starts_us, strict=True)
    cores = tuple([_core(chip, *each) for each in parts])
    turns_us: Num = 0.0
    if traffic.partners:
        sides = list(map(hand_over.Side, traffic.groups, cores, copying.own_shared))
        schedule, turns_us = hand_over.schedule(chip, sides, real.overlap)
    else:
        schedule = overlap.schedule(chip, traffic, cores[0], copying.shared, real.overlap)
    exchange_us = plus(copying.groups[0].fetch_us, traffic.exchange_rounds * costs.latency_us)
    barriers_us = plus(traffic.barriers * costs.barrier_us, exchange_us)
    time_us = plus(launched.fixed_us + schedule.time_us, barriers_us)
    return Total(time_us, launched, cores, schedule.chain_us, turns_us, barriers_us)


def _core(
    chip: Chip, traffic: Traffic, copies: GroupCopies, computing: Computing, start_us: Num
) -> overlap.BusiestCore:
    busy = computing.busy_us
    core = overlap.BusiestCore(
        start_us=start_us,
        load_us=copies.load_us,
        feed_us=plus(busy["vector"], plus(busy["scalar"], busy["mte1"])),
        cube_us=busy["cube"],
        store_us=copies.store_us,
        latency_us=copies.latency_us,
        stall_us=stalls.stall_us(chip, traffic.stalls) if traffic.stalls else 0.0,
    )
    if computing.by_free:
        return overlap.with_free_buffers(traffic, core, computing.by_free)
    return core


def sustained_us(chip: Chip, traffic: Traffic) -> Num:
    """Return the time of each call when calls follow each other, each on data that is not in L2.

    Each call then writes back as much output of earlier calls as it leaves in L2 itself.
    """
    cold = changed(traffic, warm=False)
    copying = copying_of(chip, cold, defers_writes=False)
    return total_of(chip, cold, copying, computing_of(chip, cold)).time_us


def price(
    chip: Chip, traffic: Traffic, real: Effects = ALL_REAL, *, defers_writes: bool = True
) -> Price:
    copying = copying_of(chip, traffic, real, defers_writes=defers_writes)
    computing = computing_of(chip, traffic, real)
    total = total_of(chip, traffic, copying, computing, real)
    loads, stores, shared, first = copying.loads, copying.stores, copying.shared, copying.groups[0]
    core, *partners = total.cores
    launch_us = total.launch.fixed_us + total.launch.ramp_us
    evicted = copying.written_bytes - copying.deferred_bytes
    busy = dict(computing[0].busy_us)
    for each in computing[1:]:
        busy = {pipe: time_us + each.busy_us[pipe] for pipe, time_us in busy.items()}
    pipes_us = {"mte2": plus(core.load_us, first.fetch_us), **busy, "mte3": core.store_us}
    limits_us = {
        "launch": launch_us,
        "hbm": shared.hbm_us,
        "l2": shared.total_us - shared.hbm_us,
        "address_conflicts": maximum(loads.queue_us, stores.queue_us),
        "copy_engine": maximum(first.loads.core_us, first.stores.core_us),
        **busy,
        "latency": total.chain_us - core.stall_us,
        "barrier": total.barriers_us,
    }
    if partners:
        pipes_us["vector_mte2"] = sum(each.load_us for each in partners)
        pipes_us["vector_mte3"] = sum(each.store_us for each in partners)
        engines = (limits_us["copy_engine"], pipes_us["vector_mte2"], pipes_us["vector_mte3"])
        limits_us |= {"copy_engine": maximum(*engines), "hand_over": total.turns_us}
    if traffic.stalls:
        limits_us["stalls"] = core.stall_us
    return Price(
        time_us=total.time_us,
        launch_us=launch_us,
        floor_us=gm_bandwidth.hbm_us(chip, loads.floor_bytes + stores.floor_bytes, evicted),
        floor_bytes=loads.first_bytes + stores.first_bytes + evicted,
        deferred_us=gm_bandwidth.hbm_us(chip, 0.0, copying.deferred_bytes),
        deferred_bytes=copying.deferred_bytes,
        hit_rate=loads.hit_rate() if traffic.all_loads else 0.0,
        bank_conflicts_us=sum([each.bank_conflicts_us for each in computing]),
        core=core,
        pipes_us=pipes_us,
        limits_us=limits_us,
        shared=shared,
        streams_us=tuple([each.streams_us for each in copying.groups]),
        partner_cores=tuple(partners),
    )
