"""Double-buffer overlap: how a core's pipes add up, and how the cores meet in shared memory."""

from __future__ import annotations

from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Num, maximum, pick, smooth_max
from cost_model.traffic import Traffic


class Pipes(NamedTuple):
    """How long each pipe of the busiest core is busy."""

    load_us: Num
    feed_us: Num
    """What reads the loaded buffers: the vector unit, or the moves from L1 to L0."""
    cube_us: Num
    store_us: Num


class Schedule(NamedTuple):
    time_us: Num
    chain_us: Num
    """The core's own loop of copies and waits, with the shared memory to itself."""
    compute_us: Num


def schedule(chip: Chip, traffic: Traffic, pipes: Pipes, shared_us: Num, real: Num) -> Schedule:
    """`shared_us` is the time of the memory that all cores share. `real` = 0 overlaps everything.

    A buffer is held from the start of its load until it has been used, so a queue of n buffers
    cuts that chain by n. The first load and the last compute and store overlap with nothing.
    """
    costs = chip.costs
    load, feed, cube, store = pipes
    sets = traffic.load_sets
    rounds = maximum(traffic.load_rounds, 1)
    store_rounds = maximum(traffic.store_rounds, 1)
    wait = rounds * costs.latency_us * traffic.waits_for_loads
    store_wait = traffic.store_rounds * costs.latency_us

    compute = feed * (sets > 1)
    if "l0c" in traffic.sets:
        held = load + wait + feed
        serial_feed = pick((traffic.sets["l0a"] > 1) & (traffic.sets["l0b"] > 1), 0.0, feed)
        stall = pick(traffic.sets["l0c"] > 1, 0.0, store * costs.fixpipe_stall_share)
        compute = maximum(compute, cube + (serial_feed + stall) * real)
    elif traffic.one_buffer_both_ways:
        held = load + wait + feed + store + store_wait
    else:
        held = maximum(load + wait, store + store_wait) + feed
    compute = maximum(compute, feed * (1 - real))
    chain = maximum(load, store, held / sets * real)

    ends = real / rounds
    first_load = load * ends
    last = (feed + cube) * ends + real * (costs.latency_us + (store + store_wait) / store_rounds)
    exposed = wait * (real - ends) / sets
    idle_share = exposed / (exposed + shared_us + 1e-9)
    shared_us = shared_us * (1 + costs.idle_gap_penalty * idle_share * idle_share)
    copies = smooth_max(first_load + chain * (1 - ends), shared_us, costs.contention_sharpness)
    steady = smooth_max(copies - first_load, compute * (1 - ends), costs.overlap_sharpness)
    return Schedule(first_load + steady + last, chain, compute)
