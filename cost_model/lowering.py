"""From a workload and a tiling to a kernel plan, with its addresses and its limits."""

from __future__ import annotations

import numpy as np

from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.legality import general_checks, legal
from cost_model.placement import place
from cost_model.plan import KernelPlan
from cost_model.pricing import price
from cost_model.tiling import Candidates, Tiling
from cost_model.traffic import derive
from cost_model.workloads.base import Operator

_NEUTRAL = {"reduce_splits": 1, "buffers": 1, "transpose": "vector", "ub_offsets": ()}


def lower(chip: Chip, workload: Operator, candidates: Candidates) -> KernelPlan:
    """The plan of a batch. Its `checks` say which candidates can run."""
    if workload.dtype == "bfloat16" and not chip.has("bfloat16"):
        raise InputError("workload.dtype", f"{chip.title} has no bfloat16; use float16 or float32")
    plan = workload.lower(chip, candidates)
    plan = plan._replace(
        on_cube=workload.on_cube(),
        warm=workload.cache == "warm",
        l2_bypass=candidates.l2_bypass,
        slots=place(chip.arch, plan, candidates),
    )
    checks = general_checks(chip, plan, candidates)
    return plan._replace(checks=(*checks, *plan.checks))


def check_keys(workload: Operator, tiling: Tiling) -> None:
    """Refuse a key that the operator would ignore, unless it has the value that changes nothing."""
    known = workload.tiling_keys()
    for key, value in tiling.model_dump().items():
        if key not in known and value != _NEUTRAL.get(key):
            raise InputError(
                f"tiling.{key}",
                f"does not apply to {workload.op}, which takes {', '.join(sorted(known))}",
            )


def settle(chip: Chip, workload: Operator, tiling: Tiling) -> tuple[Candidates, KernelPlan]:
    """One candidate and its plan. What the tiling leaves open takes its best legal value."""
    check_keys(workload, tiling)
    candidates = workload.resolve(chip, tiling)
    plan = lower(chip, workload, candidates)
    if candidates.is_batch():
        times = np.where(legal(plan), price(chip, derive(chip, plan)).time_us, np.inf)
        candidates = candidates.at(int(np.argmin(times)))
        plan = lower(chip, workload, candidates)
    return candidates, plan


def tiling_of(workload: Operator, candidates: Candidates, plan: KernelPlan) -> Tiling:
    """A single candidate as users write it, with nothing left to a default."""
    values = {
        **vars(candidates),
        "single_core": candidates.tile[1:],
        "reduce_splits": plan.nest.reduce_splits,
        "nz_c0_stride": plan.nz_c0_stride,
        "ub_offsets": [int(slot.address) for slot in plan.slots] or None,
    }
    return Tiling.model_validate({key: values[key] for key in workload.tiling_keys()})
