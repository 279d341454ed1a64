"""The time of a summary: its scripts give the core's time, and the six terms give the rest.

Simulating a script gives the time of a core that does not share the memory. The closed form gives
what sharing adds, both for a kernel that overlaps its pipes and for one that does not. The
simulated time decides where the kernel is between those two.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Num, maximum, minimum, scaled
from cost_model.pricing.effects import ALL_REAL, Effects
from cost_model.pricing.summaries import playing
from cost_model.pricing.summaries.durations import durations_of
from cost_model.pricing.summaries.playing import Duration
from cost_model.pricing.summaries.script import Script, Summary
from cost_model.pricing.terms import instructions, overlap
from cost_model.pricing.total import Price, price
from cost_model.pricing.traffic import Traffic

_NO_MEMORY = overlap.Shared(0.0, 0.0)
_NO_CONTENTION = 1e3
"""A sharpness at which only the slower of two activities decides the time, as in a script."""
_TINY_US = 1e-9


class SummaryPrice(NamedTuple):
    price: Price
    durations: list[list[Duration]]
    """The duration of each event, if only one core uses the memory."""
    serial_share: Num
    """The fraction of the work that double buffering would overlap, but that runs in sequence."""


def price_summary(
    chip: Chip, summary: Summary, real: Effects = ALL_REAL, *, defers_writes: bool = True
) -> SummaryPrice:
    closed = price(chip, summary.traffic, real, defers_writes=defers_writes)
    durations = durations_of(chip, summary, closed, real)
    traffic, barriers_us = summary.traffic, closed.limits_us["barrier"]
    busy = [_busy_us(*each) for each in zip(summary.scripts, durations, strict=True)]
    core = _with_compute(summary, closed.core, durations, busy[0]["MTE1"])
    code_us = cold_code_us(chip, summary.call_sites, traffic.cores)
    played_us = maximum(playing.time_played_us(summary.scripts, durations) - barriers_us, _TINY_US)
    schedule, serial = _schedule(chip, traffic, core, closed.shared, played_us, real.overlap)
    buffers_us = summary.buffers * chip.costs.init_buffer_cycles / chip.cycles_per_us
    launch_us = closed.launch_us + code_us + buffers_us
    compute = {
        name: maximum(*(each[pipe] for each in busy))
        for pipe, name in instructions.PIPE_NAMES.items()
    }
    limits = {"launch": launch_us, "latency": schedule.chain_us, **compute}
    if traffic.partners:
        limits["hand_over"] = 0.0
    conflict_cycles = sum(
        script.events[number].conflict_cycles * count
        for script in summary.scripts
        for number, count in script.counts.items()
    )
    priced = replace(
        closed,
        time_us=launch_us - core.start_us + schedule.time_us + barriers_us,
        launch_us=launch_us,
        bank_conflicts_us=conflict_cycles / chip.cycles_per_us,
        core=core,
        pipes_us=closed.pipes_us | compute,
        limits_us=closed.limits_us | limits,
    )
    return SummaryPrice(priced, durations, serial)


def cold_code_us(chip: Chip, call_sites: Num, cores: Num) -> Num:
    """Return the extra time that an operator's code needs when it runs for the first time.

    Fetching a short TilingData is already a part of the plain launch. The cost does not grow beyond
    that of the largest measured kernel.
    """
    costs = chip.costs
    exposed = minimum(call_sites, costs.exposed_call_sites)
    return exposed * (costs.call_site_ns + costs.call_site_per_core_ns * cores) / 1e3


def _busy_us(script: Script, durations: Sequence[Duration]) -> dict[str, Num]:
    busy: dict[str, Num] = dict.fromkeys(playing.PIPES, 0.0)
    for number, count in script.counts.items():
        duration, pipe = durations[number], script.events[number].pipe
        busy["S"] = busy["S"] + scaled(duration.issue_us, count)
        if pipe in busy:
            busy[pipe] = busy[pipe] + scaled(duration.busy_us, count)
    return busy


def _with_compute(
    summary: Summary, core: overlap.BusiestCore, durations: list[list[Duration]], mte1_us: Num
) -> overlap.BusiestCore:
    """The compute's time is what is left when copies take none. It includes the scalar unit.

    On the cube's path only the loads are taken away, because the cube waits for its write-outs.
    """
    traffic, script = summary.traffic, summary.scripts[0]
    first = [
        Duration(each.issue_us)
        if event.kind == "all cores"
        or (event.kind == "copy" and (event.pipe == "MTE2" or not traffic.on_cube))
        else each
        for event, each in zip(script.events, durations[0], strict=True)
    ]
    compute_us = playing.time_played_us(summary.scripts, [first, *durations[1:]])
    if not traffic.on_cube:
        return core._replace(feed_us=compute_us)
    ends_us = core.store_us / maximum(traffic.store_rounds, 1)
    return core._replace(feed_us=mte1_us, cube_us=maximum(compute_us - ends_us, 0.0))


def _schedule(
    chip: Chip,
    traffic: Traffic,
    core: overlap.BusiestCore,
    shared: overlap.Shared,
    played_us: Num,
    real: Num,
) -> tuple[overlap.Overlapped, Num]:
    """Also gives the share of the overlap that the kernel lacks."""
    loaded = "l1" if traffic.on_cube else "ub"
    sets = dict.fromkeys(("l0a", "l0b", "l0c") if traffic.on_cube else (), 2)
    forms = [
        replace(traffic, sets={**sets, loaded: count})
        for count in (maximum(traffic.load_sets, 2), 1)
    ]
    exact = replace(chip.costs, overlap_sharpness=_NO_CONTENTION)
    alone = (chip.model_copy(update={"costs": exact}), core._replace(start_us=0.0))
    fast_us, slow_us = (
        overlap.schedule(alone[0], form, alone[1], _NO_MEMORY, 1.0).time_us for form in forms
    )
    slow_us = maximum(slow_us, fast_us)
    # The closed form already includes the delays between pipes with similar busy times.
    least_us = overlap.schedule(chip, forms[0], alone[1], _NO_MEMORY, 1.0).time_us
    room_us = maximum(slow_us - least_us, 0.0) + _TINY_US
    serial = minimum(maximum(played_us - least_us, 0.0) / room_us, 1.0)
    # A kernel may also overlap more than the first form does, or less than the second.
    factor = minimum(played_us / (fast_us + _TINY_US), 1.0)
    core = overlap.BusiestCore(core.start_us, *(scaled(each, factor) for each in core[1:]))
    beyond_us = maximum(played_us - slow_us, 0.0) * real
    if not traffic.on_cube and traffic.waits_for_loads:
        core, beyond_us = core._replace(feed_us=core.feed_us + beyond_us), 0.0
    fast, slow = (overlap.schedule(chip, form, core, shared, real) for form in forms)
    time_us, chain_us = (a + (b - a) * serial for a, b in zip(fast, slow, strict=True))
    return overlap.Overlapped(time_us + beyond_us, chain_us), serial
