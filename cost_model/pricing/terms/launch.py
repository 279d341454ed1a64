"""The launch. It is not a separate term, because only the number of cores changes it."""

from __future__ import annotations

from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Num
from cost_model.pricing.traffic import Traffic


class Launch(NamedTuple):
    fixed_us: Num
    ramp_us: Num
    """How much later than the first core the last one starts. The others work meanwhile."""


def launch(chip: Chip, traffic: Traffic) -> Launch:
    costs = chip.costs
    fixed, per_core = costs.launch_us, costs.launch_per_core_us
    if traffic.warm:
        fixed, per_core = fixed * costs.warm_launch_share, per_core * costs.warm_launch_share
    if traffic.on_cube:
        fixed = fixed + costs.cube_launch_us
    if traffic.address_table:
        fixed, per_core = fixed + costs.address_table_us, per_core * costs.address_table_ramp
    for name in traffic.overheads:
        fixed = fixed + getattr(costs, name)
    return Launch(fixed, per_core * traffic.cores)
