"""The plainness rule: a feature that makes a kernel more complex must save enough time to be worth
it.
"""

from __future__ import annotations

from collections.abc import Mapping

from cost_model.numeric import always
from cost_model.program import WORKSPACE, Each, Program, nodes_of
from cost_model.tiling import Candidates

LEAST_SAVING_SHARE = 0.05
LEAST_SAVING_US = 1.0

Extras = frozenset[str]


def extras_of(candidates: Candidates, program: Program) -> Extras:
    """What a batch does beyond a plain kernel. In one group, only a split uses a workspace."""
    passes = sum(each.over == "tile" for each in nodes_of(program.groups[0].body, Each))
    has_workspace = any(tensor.name == WORKSPACE for tensor in program.tensors)
    present = {
        "a split reduction": program.splits_reduction if program.groups[1:] else has_workspace,
        "a second pass over the input": passes > 1,
    }
    named = frozenset(name for name, is_present in present.items() if is_present)
    return named | extras_of_settings(candidates)


def extras_of_settings(candidates: Candidates) -> Extras:
    """Those that the tiling states itself."""
    present = {
        "a third buffer": candidates.buffers > 2,
        "a deeper pipeline": always(candidates.pipeline_depth > 2),
    }
    return frozenset(name for name, is_present in present.items() if is_present)


def tolerated_us(fastest_us: float) -> float:
    """A plainer tiling wins if it takes less than this."""
    return max(fastest_us / (1 - LEAST_SAVING_SHARE), fastest_us + LEAST_SAVING_US)


def required_us(plainer_us: float) -> float:
    """A tiling with more extras wins only if it takes at most this."""
    return min(plainer_us * (1 - LEAST_SAVING_SHARE), plainer_us - LEAST_SAVING_US)


def worthwhile_extras(times_us: Mapping[Extras, float]) -> tuple[Extras, float]:
    """Given the best time with each set of extras, the set to use and the most that it may take."""
    limit_us = tolerated_us(min(times_us.values()))
    near = (extras for extras, time_us in times_us.items() if time_us < limit_us)
    chosen = min(near, key=lambda extras: (len(extras), times_us[extras]))
    plainer = (required_us(us) for extras, us in times_us.items() if len(extras) < len(chosen))
    return chosen, min([limit_us, *plainer])
