"""Fit a table to the search's answers for sampled shapes, and measure what it loses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from cost_model.answers import searched
from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.isa import fractal_granule
from cost_model.schema import Model
from cost_model.search import lower, plainest_best, price_batch
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads import AnyOperator
from tilewright.tables.buckets import Bucket, Splitter
from tilewright.tables.pool import Pool
from tilewright.tables.ranges import DynamicWorkload, Sizes
from tilewright.tables.recipe import Recipe, TableLayout

_FITTING_SEED, _CHECKING_SEED = 0, 1
_WEIGHT_OF_SQUARE = 4


class Loss(Model):
    """Predicted time above that of a search for each shape. A shape not sampled may lose more."""

    shapes: int = Field(
        description="The number of sampled shapes, including the corners of the range."
    )
    worst_percent: float
    worst_at: dict[str, int]
    unseen_shapes: int = Field(
        description="The number of shapes that were sampled after the table was fitted."
    )
    mean_percent: float = Field(description="The mean loss over the unseen shapes.")


@dataclass(frozen=True)
class FittedTable:
    chip: Chip
    workload: DynamicWorkload
    nest: TableLayout
    buckets: list[Bucket]

    def tiling(self, sizes: Sizes) -> Candidates[int]:
        view = self.workload.view(sizes)
        bucket = next(bucket for bucket in self.buckets if bucket.holds(view))
        return bucket.recipe.tiling(self.nest, view)


class _Sample(NamedTuple):
    workload: AnyOperator
    best: Candidates[int]
    best_us: float


def fit_table(
    chip: Chip, workload: DynamicWorkload, *, buckets: int, samples: int
) -> tuple[FittedTable, Loss]:
    """At most `buckets` buckets, fitted on `samples` shapes and checked on half as many more."""
    _check_supported(chip, workload)
    seen = [*workload.corners(), *islice(workload.samples(_FITTING_SEED), samples)]
    unseen = list(islice(workload.samples(_CHECKING_SEED), max(samples // 2, 1)))
    searches = {sizes: _search(chip, workload.at(sizes)) for sizes in dict.fromkeys(seen + unseen)}
    table = _fit(chip, workload, {sizes: searches[sizes] for sizes in seen}, buckets)
    percents = {
        sizes: 100 * float(_losses(chip, sample, [table.tiling(sizes)])[0])
        for sizes, sample in searches.items()
    }
    worst = max(percents, key=percents.__getitem__)
    if percents[worst] == np.inf:
        raise InputError("workload", f"no legal table was found: its tiling for {worst} cannot run")
    return table, Loss(
        shapes=len(percents),
        worst_percent=round(percents[worst], 2),
        worst_at={size.name: value for size, value in zip(workload.sizes, worst, strict=True)},
        unseen_shapes=len(unseen),
        mean_percent=round(fmean(percents[sizes] for sizes in unseen), 2),
    )


def _check_supported(chip: Chip, workload: DynamicWorkload) -> None:
    if not chip.has("data_copy_pad") and not workload.largest.on_cube():
        raise InputError(
            "chip",
            f"{chip.title} has no DataCopyPad, so the legal tilings depend on the tail blocks of "
            "each shape; it has tables for matmul only",
        )
    smallest = workload.at(workload.lows)
    if len(smallest.default_view()) != len(workload.largest.default_view()):
        raise InputError(
            "workload.shape",
            f"{smallest.op} uses a different kernel when the axes before `axis` are all 1; start "
            "one of their ranges at 2",
        )


def _search(chip: Chip, workload: AnyOperator) -> _Sample:
    """A table has no key for packed rows, so it is compared with the best tiling without them."""
    fixed = workload.generated_tiling(Tiling(pack_rows="none" if workload.packings()[1:] else None))
    best = plainest_best(searched(chip, workload, fixed))
    return _Sample(workload, best, float(times_us(chip, workload, [best])[0]))


def _fit(
    chip: Chip, workload: DynamicWorkload, seen: dict[Sizes, _Sample], most: int
) -> FittedTable:
    views = {workload.view(sizes): sample for sizes, sample in seen.items()}
    nest = _nest(chip, seen[workload.highs])
    winners = [sample.best for view, sample in views.items() if sample.best.view == view]
    recipes = Pool(chip, workload, nest).recipes(winners)
    lows, highs = workload.view(workload.lows), workload.view(workload.highs)
    if not any(recipe.accepts(lows) and recipe.accepts(highs) for recipe in recipes):
        raise InputError(
            "workload", "no single tiling is legal over the whole range; use a smaller range"
        )
    costs = np.array([_costs(chip, nest, view, each, recipes) for view, each in views.items()])
    buckets = Splitter(list(views), recipes, costs).buckets(lows, highs, most)
    return FittedTable(chip, workload, nest, buckets)


def _nest(chip: Chip, largest: _Sample) -> TableLayout:
    program = lower(chip, largest.workload, largest.best)
    fractal = fractal_granule(largest.workload.dtype)
    return TableLayout(
        program.nest.reduced,
        program.nest.slice_axis,
        fractal,
        "nz_c0_stride" in largest.workload.tiling_keys(),
    )


def _costs(
    chip: Chip, nest: TableLayout, view: tuple[int, ...], sample: _Sample, recipes: Sequence[Recipe]
) -> np.ndarray:
    """Return each recipe's loss plus its square.

    The square avoids a large loss for one shape in exchange for a better mean.
    """
    usable = [index for index, recipe in enumerate(recipes) if recipe.accepts(view)]
    losses = np.full(len(recipes), np.inf)
    losses[usable] = _losses(chip, sample, [recipes[i].tiling(nest, view) for i in usable])
    return np.asarray(losses + _WEIGHT_OF_SQUARE * losses**2)


def _losses(chip: Chip, sample: _Sample, tilings: Sequence[Candidates[int]]) -> np.ndarray:
    """Return the losses.

    A result that is faster than the search counts as 0, so that it cannot hide another loss.
    """
    losses: np.ndarray = times_us(chip, sample.workload, tilings) / sample.best_us - 1
    return np.where(losses > 0, losses, 0)


def times_us(chip: Chip, workload: AnyOperator, tilings: Sequence[Candidates[int]]) -> np.ndarray:
    """Priced in batches of one structure."""
    groups: dict[object, list[int]] = defaultdict(list)
    for index, each in enumerate(tilings):
        settings = (each.buffers, each.l2_slices, each.core_order, each.l2_bypass, each.transpose)
        whole_rows, split = each.tile[-1] == each.view[-1], each.reduce_splits > 1
        groups[settings, whole_rows, split, len(each.ub_offsets)].append(index)
    times = np.empty(len(tilings))
    for members in groups.values():
        batch = _stacked([tilings[index] for index in members])
        times[members] = price_batch(chip, workload, {}, batch).times_us
    return times


def _stacked(tilings: Sequence[Candidates[int]]) -> Candidates:
    """A batch cannot hold NZ strides, so it asks for the odd ones that recipes choose."""
    first, arrays = tilings[0], dict[str, Any]()
    for name in ("tile", "cores", "reduce_splits", "base", "step_k", "l1_depth", "ub_offsets"):
        array = np.array([getattr(each, name) for each in tilings])
        arrays[name] = tuple(array.T) if array.ndim > 1 else array
    if first.nz_c0_stride:
        arrays |= {"nz_c0_stride": None, "avoid_bank_conflicts": True}
    return replace(first, **arrays)
