"""The estimate of a tiling that the user gives."""

from __future__ import annotations

from cost_model.answers.arguments import (
    TilingLike,
    WorkloadLike,
    tiling_argument,
    workload_argument,
)
from cost_model.answers.estimation import estimate_program
from cost_model.answers.replies import Estimate
from cost_model.chips import Chip, find_chip
from cost_model.passes import require_legal
from cost_model.search import resolve_tiling


def estimate(chip: str | Chip, workload: WorkloadLike, tiling: TilingLike) -> Estimate:
    """Predict the time of a tiling, and what each effect costs.

        estimate("910b2", {"op": "add", "shape": [2**26], "dtype": "float16"},
                 {"tile": [8192], "cores": 48, "buffers": 2})

    Raises `TilingError` if the tiling cannot run.
    """
    chip, workload = find_chip(chip), workload_argument(workload)
    _, program = resolve_tiling(chip, workload, tiling_argument(tiling))
    require_legal(program)
    return estimate_program(chip, workload, program)
