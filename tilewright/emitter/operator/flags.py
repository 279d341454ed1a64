"""Check the tiling flags that are to hold for all shapes of an operator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.passes import cores_of
from cost_model.search import check_keys
from cost_model.tiling import Tiling
from cost_model.workloads import Operator


def check_flags(
    chip: Chip, sample: Operator, fixed: Tiling, free: Sequence[str], neutral: Mapping[str, object]
) -> None:
    """The keys in `free` may have any value. Any other key may have only its `neutral` value."""
    check_keys(sample, fixed)
    for key, value in fixed.model_dump().items():
        if key not in free and value is not None and value != neutral.get(key):
            raise InputError(
                f"tiling.{key}",
                f"cannot be the same for all shapes; this operator accepts only {', '.join(free)}",
            )
    most = cores_of(chip, on_cube=sample.on_cube())
    if fixed.cores and fixed.cores > most:
        kind = "cube" if sample.on_cube() else "vector"
        raise InputError(
            "tiling.cores", f"is {fixed.cores}, but {chip.title} has {most} {kind} cores"
        )
