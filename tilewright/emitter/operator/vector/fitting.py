"""Choose the constants of the tiling function, and the keys that it needs, with the cost model."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from cost_model.errors import InputError
from cost_model.numeric import Int
from cost_model.passes import BUFFER_COUNT
from cost_model.pricing import cold_code_us, derive, price
from cost_model.program import full
from cost_model.search import lower
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads import Operator
from tilewright.emitter.operator.vector import formulas
from tilewright.emitter.operator.vector.formulas import Step, budget_steps, key_steps, run
from tilewright.emitter.operator.vector.structures import Structure, View, evaluated, structures_of
from tilewright.tables import Sizes

_SAMPLES = 32
_MOST_CORNERS = 8
_NEVER = 2**50
_CALLS_PER_TENSOR = 6
"""InitBuffer, the copy, and the four calls of its queue."""
_GRID = {
    formulas.LEAST_SHARED: (_NEVER, 2**17, 2**15, 2**13, 2**10, 2**7),
    formulas.LEAST_BUFFERS: (1, 2),
    formulas.TILES_PER_CORE: (2, 1, 4, 8),
    formulas.LEAST_TILE: (8192, 4096, 2048, 16384),
    formulas.CORE_COST: (16, 32, 64, 128, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 8192),
}
"""The values to try. If several are equally fast, the first is chosen."""


class Key(NamedTuple):
    structure: Structure
    steps: list[Step]


class TilingFunction(NamedTuple):
    constants: dict[str, int]
    budget: list[Step]
    keys: list[Key]


def fitted(view: View, fixed: Tiling) -> TilingFunction:
    structures = _usable(view, list(structures_of(view, fixed)), fixed)
    ranges, budget = view.ranges, list(budget_steps(view, fixed))
    shapes = list(
        dict.fromkeys([*ranges.corners()[:_MOST_CORNERS], *islice(ranges.samples(0), _SAMPLES)])
    )
    grid = np.array(list(product(*_GRID.values())))
    constants = {each.name: grid[:, column] for column, each in enumerate(_GRID)}
    keys, loss, choices = _keys(structures, fixed), np.zeros(len(grid)), []
    for index, sizes in enumerate(shapes):
        dtype = index % len(ranges.dtypes)
        times_us, choice = _priced(view, TilingFunction(constants, budget, keys), sizes, dtype)  # type: ignore[arg-type]
        loss += times_us / times_us.min() if np.isfinite(times_us.min()) else 0
        choices.append(choice)
    best = int(np.argmin(loss.round(3)))
    used = {int(choice[best]) for choice in choices}
    first_sure = next(n for n, each in enumerate(structures) if _serves_all(each, fixed))
    kept = [
        each
        for n, each in enumerate(structures)
        if n in used or (n <= first_sure and not each.splits_reductions)
    ]
    while not _serves_all(kept[-1], fixed):
        kept.pop()
    values = {name: int(column[best]) for name, column in constants.items()}
    return TilingFunction(values, budget, _keys(kept, fixed))


def _keys(structures: Sequence[Structure], fixed: Tiling) -> list[Key]:
    return [
        Key(each, list(key_steps(each, structures[n + 1 :], fixed)))
        for n, each in enumerate(structures)
    ]


def _least_bytes(structure: Structure, sizes: Sizes, fixed: Tiling) -> list[int]:
    return structure.least_bytes(
        structure.view.values_at(sizes), **{BUFFER_COUNT.name: fixed.buffers or 1}
    )


def _serves_all(structure: Structure, fixed: Tiling) -> bool:
    view, last = structure.view, structure.last_axis
    if structure.splits_reductions or (last and last[1] < full(view.sizes[-1])):
        return False
    return max(_least_bytes(structure, view.ranges.highs, fixed)) <= view.chip.arch.ub_usable_bytes


def _usable(view: View, structures: list[Structure], fixed: Tiling) -> list[Structure]:
    """Return the structures that fit in UB for some shape. The last one fits for all shapes."""
    usable, last = view.chip.arch.ub_usable_bytes, structures[-1]
    if fixed.buffers and fixed.buffers > (most := min(each.most_buffers for each in structures)):
        raise InputError(
            "tiling.buffers",
            f"is {fixed.buffers}, but this operator's queues can have at most {most}",
        )
    found = [s for s in structures if min(_least_bytes(s, view.ranges.lows, fixed)) <= usable]
    while found and not _serves_all(found[-1], fixed):
        found.pop()
    if not found:
        need = max(_least_bytes(last, view.ranges.highs, fixed))
        raise InputError(
            "tiling.tile" if fixed.tile else "workload.shape",
            f"at the largest shape the buffers take {need} B, but {view.chip.title} has {usable} "
            "B of usable UB",
        )
    return found


def _priced(
    view: View, function: TilingFunction, sizes: Sizes, dtype: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each set of constants: the time at one shape, and the key that is chosen."""
    chip, count = view.chip, np.size(function.constants[formulas.CORE_COST.name])
    values: dict[str, Int] = {
        **function.constants,
        **view.values_at(sizes),
        formulas.CORE_COUNT.name: chip.vector_cores,
        formulas.UB_BYTES.name: chip.arch.ub_usable_bytes,
    }
    run(function.budget, values)
    workload = view.ranges.at(sizes, view.ranges.dtypes[dtype])
    lengths = tuple(int(evaluated(each, values)) for each in view.sizes)
    times_us, choice = np.full(count, np.inf), np.full(count, -1)
    for number, (structure, steps) in enumerate(function.keys):
        own = {name: np.broadcast_to(value, count) for name, value in values.items()}
        with np.errstate(
            divide="ignore"
        ):  # If a key is not suitable, the results of its later steps have no meaning.
            suits = run(steps, own, structure.kernels[dtype].ub_bytes) & (choice < 0)  # type: ignore[arg-type]
        numbers = (BUFFER_COUNT, formulas.BLOCK_DIM, structure.team_size, *structure.tile)
        table = np.stack([np.broadcast_to(evaluated(n, own), count) for n in numbers], axis=1)
        choice[suits] = number
        for buffers in np.unique(table[suits, 0]):
            rows = suits & (table[:, 0] == buffers)
            distinct, spread = np.unique(table[rows], axis=0, return_inverse=True)
            times_us[rows] = _times_us(view, workload, lengths, distinct)[spread.ravel()]
    return times_us, choice


def _times_us(view: View, workload: Operator, lengths: Sizes, tilings: np.ndarray) -> np.ndarray:
    """Predict the times.

    Each row of `tilings` has the buffers, the cores, the cores for each reduction, and the tile.
    """
    chip, (buffers, cores, team, *tile) = view.chip, tilings.T
    clipped = tuple(np.minimum(n, size) for n, size in zip(tile, lengths, strict=True))
    candidates = Candidates(
        lengths, clipped, cores, team, int(buffers[0]), avoid_bank_conflicts=True
    )
    try:
        traffic = derive(chip, lower(chip, workload, candidates))
    # An axis of length 1 was removed from the view, so this shape is not used for the fit.
    except InputError:
        return np.full(len(tilings), np.inf)
    tensors = {stream.operand for stream in traffic.loads + traffic.stores}
    call_sites = len(traffic.steps) + _CALLS_PER_TENSOR * len(tensors)
    return np.asarray(price(chip, traffic).time_us + cold_code_us(chip, call_sites, cores))
