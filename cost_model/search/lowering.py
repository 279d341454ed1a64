"""From a workload and a tiling to a program, with its addresses and its limits."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.numeric import never
from cost_model.passes import (
    finished,
    legal,
    prepared,
    printing_checks,
    require_legal,
)
from cost_model.pricing import derive, price
from cost_model.program import Check, Program, Purpose
from cost_model.tiling import Candidates, Tiling, defaults
from cost_model.workloads import Operator, with_packed_rows

_NEUTRAL = defaults("reduce_splits", "buffers", "transpose", "pack_rows", "ub_offsets")


def lower(chip: Chip, workload: Operator, candidates: Candidates) -> Program:
    """The program of a batch, ready to be priced. Its `checks` say which candidates can run."""
    program = lowered(chip, workload, candidates)
    return prepared(chip, program, candidates.ub_offsets, spread=candidates.avoid_bank_conflicts)


def lowered(chip: Chip, workload: Operator, candidates: Candidates) -> Program:
    """The program before any pass."""
    if workload.dtype == "bfloat16" and not chip.has("bfloat16"):
        raise InputError("workload.dtype", f"{chip.title} has no bfloat16; use float16 or float32")
    program = with_packed_rows(chip, workload.lower(chip, candidates), candidates.pack_rows)
    return program._replace(
        warm=workload.cache == "warm",
        l2_bypass=candidates.l2_bypass,
        checks=(_splits_check(candidates), *program.checks),
    )


def _splits_check(candidates: Candidates) -> Check:
    splits, cores = candidates.reduce_splits, candidates.cores
    return Check(
        splits <= cores,
        "too-many-cores",
        "reduce_splits",
        lambda: f"{splits} cores share a reduction, but only {cores} are launched",
    )


def with_arguments(workload: Operator, program: Program) -> Program:
    """With the kernel's tensors, which only the passes after pricing need."""
    tensors = (each.buffer for each in workload.arguments())
    return program._replace(tensors=(*tensors, *program.tensors))


def kernel_program(chip: Chip, workload: Operator, program: Program) -> Program:
    """One candidate's program, ready to be printed. Raises `TilingError` if it cannot be."""
    workload.require_generated()
    require_legal(program, Purpose.GENERATE)
    require_legal(program._replace(checks=tuple(printing_checks(chip, program))), Purpose.GENERATE)
    return finished(chip, with_arguments(workload, program))


def check_keys(workload: Operator, tiling: Tiling) -> None:
    """Refuse a key that the operator would ignore, unless it has the value that changes nothing."""
    known = workload.tiling_keys()
    for key, value in tiling.model_dump().items():
        if key not in known and value != _NEUTRAL.get(key):
            raise InputError(
                f"tiling.{key}",
                f"does not apply to {workload.op}, which takes {', '.join(sorted(known))}",
            )


def resolve_tiling(
    chip: Chip, workload: Operator, tiling: Tiling, *, spread: bool = False
) -> tuple[Candidates, Program]:
    """One candidate and its program. What the tiling leaves open takes its best legal value.

    With `spread`, buffers that have no address are placed as a recommendation places them.
    """
    check_keys(workload, tiling)
    candidates = replace(workload.resolve(chip, tiling), avoid_bank_conflicts=spread)
    program = lower(chip, workload, candidates)
    if candidates.is_batch():
        usable = legal(program, Purpose.GENERATE)
        usable = legal(program) if never(usable) else usable
        times = np.where(usable, price(chip, derive(chip, program)).time_us, np.inf)
        candidates = candidates.at(int(np.argmin(times)))
        program = lower(chip, workload, candidates)
    return candidates, program


def tiling_of(workload: Operator, candidates: Candidates, program: Program) -> Tiling:
    """A single candidate as users write it, with nothing left to a default."""
    values = {
        **vars(candidates),
        "single_core": candidates.tile[1:],
        "reduce_splits": program.nest.reduce_splits,
        "ub_offsets": [int(slot.address) for slot in program.ub_slots] or None,
        **workload.chosen_keys(program),
    }
    return Tiling.model_validate({key: values[key] for key in workload.tiling_keys()})
