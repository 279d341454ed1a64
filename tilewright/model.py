"""`tilewright.recommend` and `tilewright.estimate`, which also take a chip profile file."""

from __future__ import annotations

import cost_model
from cost_model import Chip, Estimate, InputError, Recommendation, Tiling, TilingError
from cost_model.answers import (
    TilingLike,
    WorkloadLike,
)
from tilewright.inputs import ChipLike, read_chip

__all__ = [
    "Chip",
    "Estimate",
    "InputError",
    "Recommendation",
    "Tiling",
    "TilingError",
    "estimate",
    "recommend",
]


def recommend(
    chip: ChipLike, workload: WorkloadLike, *, fixed: TilingLike | None = None
) -> Recommendation:
    """Find the best tiling, with its copies, a few alternatives and the rule of thumb.

        recommend("910b2", {"op": "add", "shape": [8192, 8192], "dtype": "float16"})

    `fixed` is a part of a tiling that must be kept, or the best tiling of another shape.
    """
    return cost_model.recommend(read_chip(chip), workload, fixed=fixed)


def estimate(chip: ChipLike, workload: WorkloadLike, tiling: TilingLike) -> Estimate:
    """Predict the time of a tiling, and what each effect costs.

        estimate("910b2", {"op": "add", "shape": [2**26], "dtype": "float16"},
                 {"tile": [8192], "cores": 48, "buffers": 2})

    Raises `TilingError` if the tiling cannot run.
    """
    return cost_model.estimate(read_chip(chip), workload, tiling)
