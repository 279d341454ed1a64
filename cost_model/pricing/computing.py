"""The time of a kernel's compute calls. It does not depend on L2 or on the order of the cores."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Num, key_of, maximum, never, plus, scaled
from cost_model.pricing.effects import ALL_REAL, Effects
from cost_model.pricing.holding import Free
from cost_model.pricing.terms import bank_conflicts, instructions
from cost_model.pricing.traffic import Traffic


class Computing(NamedTuple):
    """The compute calls of the busiest core of one group."""

    busy_us: dict[str, Num]
    """For each compute pipe."""
    bank_conflicts_us: Num
    by_free: dict[Free, Num]
    """For one buffer set, the vector's time by the buffers that are free during it."""


def computing_of(chip: Chip, traffic: Traffic, real: Effects = ALL_REAL) -> list[Computing]:
    """For each group."""
    return [_of_group(chip, each, real) for each in traffic.groups]


def _of_group(chip: Chip, traffic: Traffic, real: Effects) -> Computing:
    has_one_set = not never(traffic.load_sets == 1)
    by_free: dict[Free, Num] = {}
    busy: dict[str, Num] = dict.fromkeys(instructions.PIPE_NAMES.values(), 0.0)
    conflicts: Num = 0.0
    us_per_cycle = 1 / chip.cycles_per_us
    in_banks: dict[Hashable, Num] = {}
    for step in traffic.steps:
        cycles = instructions.repeat_cycles(chip, step)
        pipe = instructions.PIPE_NAMES[step.pipe]
        repeats = step.repeats * step.core_share
        calls = step.calls * step.core_share
        own = calls * instructions.call_cycles(chip, step) + scaled(repeats, cycles)
        busy[pipe] = plus(busy[pipe], own)
        if pipe == "vector":
            # Steps on the same buffers share one tuple of slots.
            if (key := (id(step.slots), key_of(step.block_strides))) not in in_banks:
                in_banks[key] = bank_conflicts.step_cycles(chip, step)
            extra = scaled(maximum(in_banks[key] - cycles, 0.0), repeats)
            conflicts = plus(conflicts, extra)
            if has_one_set and step.free.tile_loop is not None:
                own_us = plus(own, scaled(extra, real.bank_conflicts)) * us_per_cycle
                by_free[step.free] = plus(by_free.get(step.free, 0.0), own_us)
    busy["vector"] = plus(busy["vector"], scaled(conflicts, real.bank_conflicts))
    cost = instructions.vector_cost(chip, traffic.vector_work)
    busy["vector"], conflicts = scaled(busy["vector"], cost), scaled(conflicts, cost)
    busy_us = {pipe: scaled(cycles, us_per_cycle) for pipe, cycles in busy.items()}
    return Computing(busy_us, scaled(conflicts, us_per_cycle), by_free)
