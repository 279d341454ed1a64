"""The launch. It is not a separate term, because only the number of cores changes it."""

from __future__ import annotations

from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Num
from cost_model.pricing.traffic import Traffic
from cost_model.program import Setup


class LaunchTimes(NamedTuple):
    fixed_us: Num
    ramp_us: Num
    """How much later than the first core the last one starts. The others work meanwhile."""


def launch(chip: Chip, traffic: Traffic) -> LaunchTimes:
    costs = chip.costs
    fixed, per_core = costs.launch_us, costs.launch_per_core_us
    if traffic.warm:
        fixed, per_core = fixed * costs.warm_launch_share, per_core * costs.warm_launch_share
    if traffic.on_cube:
        fixed = fixed + costs.cube_launch_us
    if traffic.address_table:
        fixed, per_core = fixed + costs.address_table_us, per_core * costs.address_table_ramp
    for setup in traffic.setups:
        fixed = fixed + _setup_us(chip, setup)
    return LaunchTimes(fixed, per_core * traffic.cores)


def _setup_us(chip: Chip, setup: Setup) -> Num:
    match setup:
        case "attention":
            return chip.costs.attention_launch_us
        case "groups":
            return chip.costs.grouped_launch_us
        case "weight conversion":
            return chip.costs.weight_only_launch_us
        case "dequantisation":
            return chip.costs.dequant_launch_us
        case "mixed cores":
            return chip.costs.mixed_launch_us
