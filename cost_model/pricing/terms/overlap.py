"""Double buffering: how the times of a core's pipes combine, and how the cores share the memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Num, is_zero, maximum, minimum, pick, plus, scaled, smooth_max
from cost_model.pricing.holding import Free
from cost_model.pricing.traffic import Traffic
from cost_model.records import changed


class BusiestCore(NamedTuple):
    """The busiest core: when it starts, how long its pipes are busy, and what a load waits."""

    start_us: Num
    load_us: Num
    feed_us: Num
    """What reads the loaded buffers: the vector unit, or the moves from L1 to L0."""
    cube_us: Num
    store_us: Num
    latency_us: Num
    stall_us: Num = 0.0
    """The time in which all its pipes are idle.

    The other cores can use the shared memory during this time.
    """
    inputs_free_us: Num = 0.0
    """With one buffer set, the part of `feed_us` after the last use of a tile's inputs."""
    outputs_free_us: Num = 0.0
    """The part of `feed_us` before the first use of a tile's outputs, also with one buffer set."""

    @property
    def frees_early(self) -> bool:
        return not (is_zero(self.inputs_free_us) and is_zero(self.outputs_free_us))


class Shared(NamedTuple):
    """How long the memories that all cores share are busy."""

    hbm_us: Num
    total_us: Num


class Overlapped(NamedTuple):
    time_us: Num
    chain_us: Num
    """The time of the core's own loop of copies and waits, if no other core used the memory."""


def with_free_buffers(
    traffic: Traffic, core: BusiestCore, by_free: Mapping[Free, Num]
) -> BusiestCore:
    """With several passes over the data, each can hide only its own share of the loads."""
    after_inputs: dict[int | None, Num] = {free.tile_loop: 0.0 for free in by_free}
    for free, time_us in by_free.items():
        if free.inputs:
            after_inputs[free.tile_loop] = after_inputs[free.tile_loop] + time_us
    hiding = [time_us for time_us in after_inputs.values() if not is_zero(time_us)]
    if len(after_inputs) > 1:
        each_us = (core.load_us + traffic.load_rounds * core.latency_us) / len(after_inputs)
        hiding = [minimum(time_us, each_us) for time_us in hiding]
    before_outputs = (time_us for free, time_us in by_free.items() if free.outputs)
    return core._replace(inputs_free_us=sum(hiding), outputs_free_us=sum(before_outputs))


def schedule(
    chip: Chip, traffic: Traffic, core: BusiestCore, shared: Shared, real: Num
) -> Overlapped:
    """Combine the times. With `real` = 0, everything overlaps.

    The first load, and the last compute and store, overlap with nothing. In between, the slowest of
    three decides the speed: the core's chain, the shared memory and the compute.
    """
    own = _scheduled(chip, traffic, core, shared, real)
    if not core.frees_early:
        return own
    # Copies and compute then overlap, but never more than with double buffering.
    doubled = changed(traffic, sets={"ub": maximum(traffic.load_sets, 2)})
    least_us = _scheduled(chip, doubled, core, shared, real).time_us
    return own._replace(time_us=maximum(own.time_us, least_us))


def _scheduled(
    chip: Chip, traffic: Traffic, core: BusiestCore, shared: Shared, real: Num
) -> Overlapped:
    costs = chip.costs
    rounds = maximum(traffic.load_rounds, traffic.store_rounds)
    waits = traffic.load_rounds * core.latency_us if traffic.waits_for_loads else 0.0
    chain, compute = _steady(chip, traffic, core, waits, real)
    if traffic.stalls:
        chain, compute = chain + core.stall_us * real, compute + core.stall_us * real
    ends = real / rounds
    between = 1 - ends
    first = core.start_us + core.load_us * ends
    last_store = core.store_us / maximum(traffic.store_rounds, 1)
    last = scaled(plus(core.feed_us, core.cube_us) / rounds + (core.latency_us + last_store), real)

    exposed = (real - ends) * (waits / traffic.load_sets)
    idle_share = exposed / (exposed + shared.total_us + 1e-9)
    memory = shared.total_us + shared.hbm_us * costs.idle_gap_penalty * idle_share**2
    alone = first + chain * between
    if traffic.waits_for_loads:
        copies = smooth_max(alone, memory, costs.contention_sharpness)
    else:
        # Queued copies hide the delays of the shared memory.
        copies = maximum(alone, memory)
    steady = smooth_max(copies - first, scaled(compute, between), costs.overlap_sharpness)
    return Overlapped(first + steady + last, chain)


def _steady(
    chip: Chip, traffic: Traffic, core: BusiestCore, waits: Num, real: Num
) -> tuple[Num, Num]:
    """Return the time of the core's chain, and of the compute that runs in parallel with it.

    A buffer is in use from the start of its load until its data has been used, so a queue of n
    buffers divides that time by n. It does not shorten the waits of the scalar unit. With several
    buffers, all steps of a tile count as using the buffer, because the compute then decides the
    speed anyway.
    """
    _, load, feed, cube, store, *_ = core
    sets = traffic.sets
    compute = pick(traffic.load_sets > 1, feed, scaled(1 - real, feed))
    held = load + waits + feed
    if "l0c" in sets:
        serial_feed = pick((sets["l0a"] > 1) & (sets["l0b"] > 1), 0.0, feed)
        stall = pick(sets["l0c"] > 1, 0.0, store * chip.costs.fixpipe_stall_share)
        compute = maximum(compute, cube + (serial_feed + stall) * real)
    elif traffic.one_buffer_both_ways:
        held = held + store
    elif core.frees_early:
        alone = traffic.load_sets == 1
        input_held = held - pick(alone, core.inputs_free_us, 0.0)
        held = maximum(input_held, feed + store - pick(alone, core.outputs_free_us, 0.0))
    else:
        held = maximum(held, feed + store)
    blocked = scaled(traffic.scalar_rounds, core.latency_us)
    if not is_zero(traffic.scalar_rounds):
        # Where every round holds indices, the scalar unit waits for all that is loaded with them.
        waited = blocked + pick(traffic.scalar_rounds >= traffic.load_rounds, load, 0.0)
        compute = compute + waited * (traffic.load_sets > 1) * real
    chain = plus(plus(held, -blocked) / traffic.load_sets, blocked)
    return maximum(load, store, scaled(chain, real)), compute
