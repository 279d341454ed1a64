"""The tiling of one shape, given as `fixed` for another.

Only a complete tiling is adapted, and only if it cannot describe the new shape. Any other `fixed`
is kept or refused as it is, so that a mistyped `view` does not pass silently.
"""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.numeric import round_up
from cost_model.passes import cores_of
from cost_model.program import LoopNest
from cost_model.search import lower
from cost_model.tiling import Tiling
from cost_model.workloads import Operator

_OF_THE_LAYOUT = {"nz_c0_stride", "pack_rows", "ub_offsets"}
_OF_THE_SHAPE = {"view", "single_core", "reduce_splits", "l2_slices", *_OF_THE_LAYOUT}
_SIZES = {"tile", "base", "step_k", "l1_depth", "transpose"}
_OF_HAND_OVERS = {"handoff", "workspace_stages", "vector_per_cube"}
_OPTIONAL = {*_OF_HAND_OVERS, *_OF_THE_LAYOUT, "split_k", "transpose"}


def is_for_another_shape(chip: Chip, workload: Operator, fixed: Tiling) -> bool:
    if not workload.tiling_keys() - _OPTIONAL <= fixed.model_dump().keys():
        return False
    if "single_core" in workload.tiling_keys() and fixed.single_core and fixed.base:
        sizes = workload.default_view()[-3:]
        sides = zip(fixed.single_core, sizes, fixed.base, strict=True)
        is_larger = any(side > round_up(size, base) for side, size, base in sides)
        return is_larger or (fixed.single_core[-1] < sizes[-1] and not fixed.split_k)
    try:
        lower(chip, workload, workload.resolve(chip, fixed))
    except InputError as error:
        return error.field == "tiling.view"
    return False


def adapted(chip: Chip, workload: Operator, fixed: Tiling) -> tuple[Tiling, Tiling]:
    """Return the part of the tiling that can be kept, and a smaller part for the case that its tile
    sizes do not fit.

    A number of cores below the chip's is not kept, because it was chosen for the old shape.
    """
    has_all_cores = fixed.cores == cores_of(chip, on_cube=workload.on_cube())
    dropped = {*_OF_THE_SHAPE, "split_k", *(() if has_all_cores else ("cores",))}
    plain, sized = fixed.model_dump(exclude=dropped | _SIZES), fixed.model_dump(exclude=dropped)
    if fixed.view and fixed.tile:
        views = (*workload.views(), workload.default_view())
        view = next((each for each in views if _suits(fixed.tile, fixed.view, each)), None)
        sized = sized | {"view": view} if view else plain
    return Tiling.model_validate(sized), Tiling.model_validate(plain)


def _suits(tile: tuple[int, ...], old: tuple[int, ...], new: tuple[int, ...]) -> bool:
    """Whether a tile suits the new shape.

    One that covers a whole axis was sized for the old length of that axis.
    """
    return len(new) == len(old) and all(
        side < before or before == after for side, before, after in zip(tile, old, new, strict=True)
    )


def adaptation_note(fixed: Tiling, kept: Tiling) -> str:
    names = [key for key in kept.model_dump() if key != "view"]
    others = [key for key in fixed.model_dump() if key not in names]
    return (
        f"The fixed tiling is for another shape. Kept: {', '.join(names)}. "
        f"Chosen again: {', '.join(others)}."
    )


def idle_core_notes(fixed: Tiling, nest: LoopNest) -> list[str]:
    """Warn about idle cores.

    A matmul's tiling does not state its shape, so it is kept whenever it can run.
    """
    if not fixed.single_core or nest.useful_cores >= nest.cores:
        return []
    return [
        f"Only {nest.useful_cores} of {nest.cores} cores have work. If the fixed single_core and "
        "l2_slices were chosen for another shape, leave them out."
    ]
