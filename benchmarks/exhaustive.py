"""The oracle for the search: far more candidates, found without the search's own grids.

It prices a dense grid of every structure, then changes the best candidates at random, generation
after generation. It does the same from the search's best candidate, so it can end behind the
search only if its own space lacks that candidate. It keeps to the limits of a recommendation, and
ignores the plainness rule.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cost_model.answers.recommendation import searched
from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.numeric import ceil_div, round_up
from cost_model.passes import cores_of, usable_bytes
from cost_model.search.batches import Batch, price_batch
from cost_model.search.plainness import Extras, tolerated_us
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads.base import Operator
from cost_model.workloads.matmul.operator import Matmul
from cost_model.workloads.matmul.sides import K, M
from cost_model.workloads.space import AxisRange, Structure, bypass_choices

_PARENTS = 48
_WORTH_EVOLVING = 1.25
_EVOLVED_OF_A_KIND = 2
_PATIENCE = 4
_MOST_GENERATIONS = 40


class _Family(NamedTuple):
    """One structure. Each column of `numbers` stands for a candidate, which `build` makes."""

    numbers: np.ndarray
    build: Callable[[np.ndarray], tuple[Candidates, np.ndarray]]
    """Also gives the columns, rounded as the candidates have them and without those left out."""


def oracle(chip: Chip, workload: Operator, *, tiles: int = 3000) -> list[Batch]:
    """The last generation of each promising structure. A grid has about that many `tiles`."""
    rng = np.random.default_rng(0)

    def priced(family: _Family, numbers: np.ndarray) -> tuple[Batch, np.ndarray]:
        candidates, numbers = family.build(numbers)
        return price_batch(chip, workload, {}, candidates, judge_bypass=True), numbers

    def evolved(family: _Family, batch: Batch, numbers: np.ndarray) -> Batch:
        stale = 0
        for _ in range(_MOST_GENERATIONS):
            # Equal times are mostly the same tiling, which would crowd out the others.
            times_us, firsts = np.unique(batch.times_us, return_index=True)
            parents = numbers[:, firsts[np.isfinite(times_us)][:_PARENTS]]
            batch, numbers = priced(family, np.hstack([parents, _children(parents, brood, rng)]))
            stale = 0 if batch.best_us < times_us[0] else stale + 1
            if stale == _PATIENCE:
                break
        return batch

    if isinstance(workload, Matmul):
        families = _matmul_families(chip, workload, 8 * tiles, rng)
    else:
        families = _tile_families(chip, workload, tiles, rng)
    brood = tiles if isinstance(workload, Matmul) else tiles // 8
    starts = [(family, *priced(family, family.numbers)) for family in families]
    starts.sort(key=lambda start: start[1].best_us)
    reach_us = tolerated_us(starts[0][1].best_us) * _WORTH_EVOLVING
    chosen: Counter[tuple[Extras, bool]] = Counter()
    finals = []
    for family, batch, numbers in starts:
        kind = batch.extras, batch.candidates.l2_bypass
        chosen[kind] += 1
        if batch.best_us < reach_us and chosen[kind] <= _EVOLVED_OF_A_KIND:
            finals.append(evolved(family, batch, numbers))
    found = min(searched(chip, workload, Tiling()), key=lambda batch: batch.best_us)
    family = _family_of(chip, workload, found.structure, found.best())
    return [*finals, evolved(family, *priced(family, family.numbers))]


def _family_of(chip: Chip, workload: Operator, structure: Structure, point: Candidates) -> _Family:
    """One candidate in the oracle's own numbers."""
    if not isinstance(workload, Matmul):
        numbers = [*point.tile, point.cores, point.reduce_splits, point.l2_slices]
        return _Family(np.array(numbers)[:, None], partial(_tilings, chip, workload, structure))
    rows = workload.nest(point).counts[M]
    numbers = [*point.tile[M:K], ceil_div(rows, point.l2_slices), point.cores, *point.base]
    numbers += [step * point.base[2] for step in point.step_k]
    numbers += [depth // step for depth, step in zip(point.l1_depth, point.step_k, strict=True)]
    # A split k is a larger batch of shorter matmuls.
    batch = workload.batch * ceil_div(workload.k, point.tile[K])
    part = workload.model_copy(update={"k": point.tile[K], "batch": batch})

    def build(numbers: np.ndarray) -> tuple[Candidates, np.ndarray]:
        parts, kept = _matmuls(part, chip.cube_cores, point.core_order, point.l2_bypass, numbers)
        return replace(parts, view=point.view), kept

    return _Family(np.array(numbers)[:, None], build)


def _children(parents: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each has a few numbers scaled, or taken from another parent."""
    shape = len(parents), count
    children, others = (parents[:, rng.integers(parents.shape[1], size=count)] for _ in range(2))
    wide = 2.0 ** rng.integers(-2, 3, shape)
    narrow = np.exp(rng.normal(size=shape) * rng.choice((0.02, 0.1, 0.5), shape))
    scaled = np.rint(children * np.where(rng.random(shape) < 0.4, wide, narrow))
    changed = np.where(rng.random(shape) < 0.15, others, scaled)
    is_changed = rng.random(shape) < rng.uniform(1, 4, count) / len(parents)
    return np.clip(np.where(is_changed, changed, children), 1, 2**40).astype(np.int64)


def _sizes(limits: AxisRange, largest: int, count: int) -> np.ndarray:
    spread = np.geomspace(1, min(limits.high, largest), count)
    shares = ceil_div(limits.high, np.arange(1, count))
    values = np.concatenate([spread, shares[shares <= largest]])
    snapped = [limits.snap(values, step) for step in (limits.granule, limits.preferred)]
    return np.unique(np.concatenate(snapped))


def _limits(chip: Chip, workload: Operator) -> tuple[int, int]:
    """The most cores, and the most elements of a tile."""
    room_bytes = usable_bytes(chip, "l1" if workload.on_cube() else "ub")
    return cores_of(chip, on_cube=workload.on_cube()), room_bytes // size_of(workload.dtype)


def _tile_families(
    chip: Chip, workload: Operator, count: int, rng: np.random.Generator
) -> Iterator[_Family]:
    """The numbers are the tile, the cores, the reduction splits and the L2 slices."""
    most, largest = _limits(chip, workload)
    choices = workload.space(chip, Tiling()).choices
    choices = choices | {"buffers": (1, 2, 3, 4), "l2_slices": (1,)}
    for values in itertools.product(*choices.values()):
        structure = dict(zip(choices, values, strict=True))
        ranges = workload.ranges(chip, structure)
        free = max(sum(limits.low < limits.high for limits in ranges), 1)
        axes = [
            _sizes(limits, largest, round(min(count ** (1 / free) / 2, 200)) + 2)
            for limits in ranges
        ]
        tiles = np.array(np.meshgrid(*axes)).reshape(len(ranges), -1)
        tiles = tiles[:, tiles.prod(axis=0, dtype=float) <= largest]
        if tiles.size:
            tiles = np.resize(tiles.T, (max(tiles.shape[1], count // 4), len(ranges))).T
            size = tiles.shape[1]
            cores = np.where(rng.random(size) < 0.4, most, rng.integers(1, most + 1, size))
            slices = np.where(rng.random(size) < 0.7, 1, _log_uniform(rng, 64, size))
            numbers = np.vstack([tiles, cores, _log_uniform(rng, 4 * most, size), slices])
            yield _Family(numbers, partial(_tilings, chip, workload, structure))


def _tilings(
    chip: Chip, workload: Operator, structure: Structure, numbers: np.ndarray
) -> tuple[Candidates, np.ndarray]:
    *tile, cores, splits, slices = numbers
    view, ranges = structure["view"], workload.ranges(chip, structure)
    most_cores, largest = _limits(chip, workload)
    # Two of each candidate: with its tile in whole blocks, and in whole lines.
    tile = [
        np.concatenate([limits.snap(size, limits.granule), limits.snap(size, limits.preferred)])
        for limits, size in zip(ranges, tile, strict=True)
    ]
    cores, splits, slices = (np.tile(each, 2) for each in (cores, splits, slices))
    cores = np.minimum(np.maximum(cores, most_cores * structure.get("all_cores", 0)), most_cores)
    batch = Candidates(view, tuple(tile), cores, avoid_bank_conflicts=True)
    batch = replace(batch, **{k: value for k, value in structure.items() if hasattr(batch, k)})
    nest = workload.nest(batch)
    slices = np.minimum(slices, nest.counts[nest.slice_axis])
    batch = replace(batch, l2_slices=slices)
    kept = np.prod(tile, axis=0, dtype=float) <= largest
    if structure.get("whole_rows") is False:
        kept &= tile[-1] < view[-1]
    if structure.get("split"):
        splits = np.minimum(np.minimum(splits, cores), nest.tiles // nest.units)
        batch = replace(batch, reduce_splits=splits)
        kept &= splits > 1
    return batch.where(kept), np.array([*tile, cores, splits, slices])[:, kept]


def _log_uniform(rng: np.random.Generator, most: int, count: int) -> np.ndarray:
    return np.rint(most ** rng.random(count)).astype(np.int64)


def _matmul_families(
    chip: Chip, matmul: Matmul, count: int, rng: np.random.Generator
) -> Iterator[_Family]:
    """The numbers are the work item's m and n, the rows of items in a slice, the cores, the base
    block, and for A and B the elements of k per load and the buffers."""
    cores = chip.cube_cores
    down = _log_uniform(rng, cores, count)
    slices = np.where(rng.random(count) < 0.5, 1, _log_uniform(rng, 64, count))
    across = np.where(rng.random(count) < 0.7, cores // down, _log_uniform(rng, 4 * cores, count))
    numbers = np.vstack(
        [
            [ceil_div(matmul.m, down * slices), ceil_div(matmul.n, across), down],
            np.full(count, cores),
            2 ** rng.integers(4, 10, (3, count)),
            2 ** rng.integers(6, 13, (2, count)),
            rng.choice((1, 2, 2, 2), (2, count)),
        ]
    )
    for order, bypass in itertools.product(("same", "staggered"), bypass_choices(chip)):
        yield _Family(numbers, partial(_matmuls, matmul, cores, order, bypass))


def _matmuls(
    matmul: Matmul, most_cores: int, order: str, bypass: bool, numbers: np.ndarray
) -> tuple[Candidates, np.ndarray]:
    sizes = np.array([[matmul.m], [matmul.n], [matmul.k]])
    base = round_up(np.minimum(numbers[4:7], round_up(sizes, 32)), 16)
    base[2] = round_up(base[2], 32 // min(size_of(matmul.dtype), 2))
    # In turn, work items stay as they are, or grow to whole fractals or to whole base blocks.
    way = np.arange(numbers.shape[1]) % 3 * (np.arange(numbers.shape[1]) >= _PARENTS)
    item = np.minimum(round_up(numbers[:2], np.choose(way, (1, 16, base[:2]))), sizes[:2])
    rows, cores = np.minimum(numbers[2], matmul.m), np.minimum(numbers[3], most_cores)
    steps = ceil_div(np.minimum(numbers[7:9], matmul.k), base[2])
    sets = np.minimum(numbers[9:], 2)
    loads = ceil_div(matmul.k, steps * base[2])
    in_phase = loads.max(axis=0) % loads.min(axis=0) == 0
    batch = Candidates(
        matmul.default_view(),
        (1, *item, matmul.k),
        cores,
        l2_slices=ceil_div(ceil_div(matmul.m, item[0]), rows),
        core_order=order,
        l2_bypass=bypass,
        base=tuple(base),
        step_k=tuple(steps),
        l1_depth=tuple(steps * sets),
    )
    numbers = np.vstack([item, rows, cores, base, steps * base[2], sets])
    return batch.where(in_phase), numbers[:, in_phase]
