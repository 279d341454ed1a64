"""The tilings to try: structural choices, and for each a grid of tiles and core counts."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.isa import capacity_bytes
from cost_model.limits import MAX_GENERATED_BUFFERS, MAX_SETTING
from cost_model.numeric import Int, Num, ceil_div, product, round_up
from cost_model.passes import cores_of
from cost_model.program import LoopNest
from cost_model.records import changed
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads.views import Axes

Structure = Mapping[str, Any]
"""A value for each structural choice. None, for `split` or `whole_rows`, allows both."""
_HASH_FACTOR = 6364136223846793005
_TRADE_FACTORS = np.array([1.1, 1.25, 1.5, 2, 3, 4, 8, 16])
_TRADE_SIZES = np.array([1, 0.75, 1.25, 1.5, 2])
_SETTINGS = ("buffers", "l2_bypass", "pack_rows")
_EIGHTHS = np.outer(0.5 ** np.arange(6), np.arange(8, 16) / 8).ravel()
_NEARBY = np.array([0.25, 0.4, 0.55, 0.7, 0.85, 0.95, 1, 1.04, 1.1, 1.25, 1.5, 2, 3])


class Space(Protocol):
    choices: dict[str, tuple[Any, ...]]

    def grid(self, structure: Structure) -> Candidates:
        """A coarse grid for one structure.

        It may be empty, and may have candidates that do not fit.
        """

    def around(self, structure: Structure, point: Candidates[int]) -> Candidates:
        """Return a fine grid around one candidate."""

    def variants(self, structure: Structure) -> Iterable[Structure]:
        """Similar structures, in which the best candidate of this one may be better still."""

    def rule_of_thumb(self) -> Iterable[Candidates]:
        """All cores and one buffer, from the largest tile down. Later batches are simpler."""


@runtime_checkable
class JointSpace(Protocol):
    """A space with too many numbers for `around` to change them all together."""

    def joint_moves(
        self, structure: Structure, parents: Sequence[Candidates[int]], seed: int
    ) -> Candidates:
        """A sample of changes to several numbers at once. The best parents come first."""

    def further_structures(self, best_us: float) -> Iterable[Structure]:
        """Structures that are not among the choices, but may help if the best is this slow."""


@runtime_checkable
class PooledSpace(Protocol):
    """A space in which one batch can hold several structures, so that it is lowered only once."""

    def pool(self, structure: Structure) -> Structure:
        """The wider structure that holds this one."""

    def members(self, structure: Structure, candidates: Candidates) -> np.ndarray:
        """For each candidate of the pool, whether it has this structure."""


class AxisRange(NamedTuple):
    """The tiles from `low` to `high` along one axis.

    Each is `high` or a multiple of `granule`. Multiples of `preferred` are tried more.
    """

    high: int
    granule: int = 1
    preferred: int = 1
    low: int = 1

    def snap(self, values: Num, step: int) -> np.ndarray:
        whole = np.maximum(values, 1).astype(np.int64)
        snapped: np.ndarray = np.minimum(np.maximum(round_up(whole, step), self.low), self.high)
        return snapped

    def ladder(self, limit: int, *, fine: bool) -> list[int]:
        powers = 2 ** np.arange(min(self.high, limit).bit_length() + 1)
        values = np.concatenate([powers, powers * 3 // 2]) if fine else powers
        large = values >= self.preferred
        snapped = np.where(
            large, self.snap(values, self.preferred), self.snap(values, self.granule)
        )
        return sorted({*map(int, snapped), self.high})


def pinned(choices: dict[str, tuple[Any, ...]], fixed: Tiling) -> dict[str, tuple[Any, ...]]:
    """Return the choices, with only one value for each choice that `fixed` decides."""
    given = fixed.model_dump(
        include={
            "view",
            "buffers",
            "l2_slices",
            "core_order",
            "l2_bypass",
            "transpose",
            "pack_rows",
        }
    )
    return choices | {key: (value,) for key, value in given.items()}


def first_of_equals(columns: np.ndarray) -> np.ndarray:
    """The index of each distinct column, in order.

    Columns are compared by hash, which is much faster.
    """
    hashes = np.cumprod(np.full(len(columns), _HASH_FACTOR)) @ columns
    if not len(hashes):
        return np.arange(0)
    order = hashes.argsort()  # A stable sort, as in `np.unique`, takes several times as long.
    hashes = hashes[order]
    starts = np.concatenate([[True], hashes[1:] != hashes[:-1]]).nonzero()[0]
    return np.sort(np.minimum.reduceat(order, starts))


def bypass_choices(chip: Chip) -> tuple[bool, ...]:
    return (False, True) if chip.has("l2_hint") else (False,)


def slice_choices(chip: Chip, working_set_bytes: float) -> tuple[int, ...]:
    """One slice, and a few counts from the smallest that makes a slice fit in L2."""
    least = int(ceil_div(working_set_bytes, chip.l2_bytes))
    if working_set_bytes * 2 <= chip.l2_bytes:
        return (1,)
    counts = {1, least + 1, math.ceil(least * 1.5), least * 2, least * 3, least * 4}
    return tuple(sorted(count for count in counts if count <= MAX_SETTING))


class Tiled(Protocol):
    """What `TileSpace` asks an operator. `Operator` says what each answer means."""

    @property
    def dtype(self) -> str: ...
    def on_cube(self) -> bool: ...
    def default_view(self) -> Axes: ...
    def views(self) -> list[Axes]: ...
    def reduced_axes(self, view: Axes) -> Axes: ...
    def packings(self) -> tuple[str, ...]: ...
    def choices(self, chip: Chip) -> dict[str, tuple[Any, ...]]: ...
    def ranges(self, chip: Chip, structure: Structure) -> list[AxisRange]: ...
    def clipped(self, view: Axes, tile: tuple[Int, ...]) -> tuple[Int, ...]: ...
    def nest(self, candidates: Candidates) -> LoopNest: ...


class TileSpace:
    """The search space of every operator that splits a view into tiles."""

    def __init__(self, operator: Tiled, chip: Chip, fixed: Tiling) -> None:
        self.operator, self.chip, self.fixed = operator, chip, fixed
        self.most_cores = cores_of(chip, on_cube=operator.on_cube())
        memory = "l1" if operator.on_cube() else "ub"
        self.budget = capacity_bytes(chip, memory) // size_of(operator.dtype)
        views = [operator.default_view()] if fixed.tile else operator.views()
        general: dict[str, tuple[Any, ...]] = {
            "view": tuple(views),
            "buffers": (2, 1),
            "l2_bypass": bypass_choices(chip),
        }
        if len(packings := operator.packings()) > 1 and chip.has("data_copy_pad"):
            general["pack_rows"] = packings
        self.choices = pinned(general | operator.choices(chip), fixed)
        self._grids: dict[object, Candidates] = {}
        if fixed.reduce_splits and "split" in self.choices:
            self.choices["split"] = (fixed.reduce_splits > 1,)

    def grid(self, structure: Structure) -> Candidates:
        return self._shared(structure, None, lambda: self._grid(structure))

    def around(self, structure: Structure, point: Candidates[int]) -> Candidates:
        centre = (point.tile, point.cores)
        if structure.get("l2_slices", 1) == 1 or self.fixed.l2_slices or self._rereads(point):
            return self._shared(structure, centre, lambda: self._around(structure, point))
        whole = {key: value for key, value in structure.items() if key != "l2_slices"}
        return self._better_balanced(self.around(whole, point), structure["l2_slices"])

    def _rereads(self, point: Candidates[int]) -> bool:
        nest = self.operator.nest(point)
        return nest.shared or nest.passes > 1

    def _better_balanced(self, candidates: Candidates, slices: int) -> Candidates:
        """The candidates for which slices may give a better balance between the cores.

        If no slice is read twice, slices change only how the tiles are assigned to the
        cores. That can be faster only if the last slice is one tile long, since that tile
        may be short.
        """
        sliced = changed(candidates, l2_slices=slices)
        nest = self.operator.nest(sliced)
        is_alone = (nest.counts[nest.slice_axis] - 1) % nest.slice_tiles == 0
        sliced = sliced.where(np.flatnonzero(is_alone & (nest.slice_axis in nest.kept)))
        if self.fixed.cores or not np.size(sliced.cores):
            return sliced
        return changed(sliced, cores=self.operator.nest(sliced).useful_cores)

    def _shared(
        self, structure: Structure, centre: object, make: Callable[[], Candidates]
    ) -> Candidates:
        """Cache a grid for all structures that differ only in `_SETTINGS`, on which tiles
        and cores do not depend.
        """
        settings = {key: structure[key] for key in _SETTINGS if key in structure}
        key = (centre, *(item for item in structure.items() if item[0] not in settings))
        if key not in self._grids:
            self._grids[key] = make()
        return changed(self._grids[key], **settings)

    def _grid(self, structure: Structure) -> Candidates:
        ranges = self._ranges(structure)
        most = self.most_cores
        ladder = {1, 2, 4, *(ceil_div(most * sixths, 6) for sixths in range(1, 7)), min(32, most)}
        tiles, cores = _cross(self._coarse_tiles(ranges), self._cores(structure, sorted(ladder)))
        if len(free := [axis for axis, each in enumerate(ranges) if each.low < each.high]) == 1:
            more = _cross(self._large_tiles(ranges, free[0]), self._cores(structure, [most]))
            tiles, cores = np.hstack([tiles, more[0]]), np.append(cores, more[1])
        cut = tiles < np.array([[size] for size in structure["view"]])
        innermost_cut = len(ranges) - 1 - np.argmax(cut[::-1], axis=0)
        even = tiles.copy()
        for axis, limits in enumerate(ranges):
            evened = limits.snap(self._even(structure, tiles, cores, axis), limits.preferred)
            even[axis] = np.where(innermost_cut == axis, evened, tiles[axis])
        return self._candidates(structure, np.hstack([tiles, even]), np.tile(cores, 2))

    def _around(self, structure: Structure, point: Candidates[int]) -> Candidates:
        ranges = self._ranges(structure)
        centre = np.array(point.tile)[:, None]
        every_count = self._cores(structure, range(1, self.most_cores + 1))
        parts = [_cross(centre, every_count)]
        free = [axis for axis, limits in enumerate(ranges) if limits.low < limits.high]
        for axis in free:
            limits = ranges[axis]
            near = point.tile[axis] * _NEARBY
            for step in {limits.granule, limits.preferred}:
                tiles, cores = _cross(_varied(centre, axis, limits.snap(near, step)), every_count)
                even = tiles.copy()
                even[axis] = limits.snap(self._even(structure, tiles, cores, axis), step)
                parts += [(even, cores), *([(tiles, cores)] if step == limits.preferred else [])]
        for grown, shrunk in itertools.permutations(free, 2):
            tiles, cores = _cross(
                self._trades(ranges, point, grown, shrunk), np.array([point.cores])
            )
            even, limits = tiles.copy(), ranges[shrunk]
            even[shrunk] = limits.snap(
                self._even(structure, tiles, cores, shrunk), limits.preferred
            )
            parts += [(tiles, cores), (even, cores)]
        tiles, cores = (np.concatenate(each, axis=-1) for each in zip(*parts, strict=True))
        return self._candidates(structure, tiles, cores)

    def variants(self, structure: Structure) -> Iterable[Structure]:
        if 1 < structure["buffers"] < MAX_GENERATED_BUFFERS and not self.fixed.buffers:
            yield {**structure, "buffers": structure["buffers"] + 1}
        if structure["buffers"] > 2 and not self.fixed.buffers:
            yield {**structure, "buffers": 2}
        if not self.fixed.l2_slices:
            slices = structure.get("l2_slices", 1)
            yield from ({**structure, "l2_slices": n} for n in (slices + 1, slices - 1) if n)

    def rule_of_thumb(self) -> Iterable[Candidates]:
        plain = {key: values[0] for key, values in self.choices.items()}
        plain |= {"buffers": 1, "l2_bypass": False}
        either = {key: None for key in ("whole_rows", "split") if key in plain}
        yield self._largest_first(plain | either)
        if "split" in plain:
            yield self._largest_first(plain)

    def _largest_first(self, structure: Structure) -> Candidates:
        view, ranges = structure["view"], self._ranges(structure)
        shares = ceil_div(math.prod(view), self.most_cores)
        sizes = (min(shares, self.budget) * 0.97 ** np.arange(400)).astype(np.int64)
        tiles = np.empty((len(view), len(sizes)), dtype=np.int64)
        for axis, limits in reversed(list(enumerate(ranges))):
            tiles[axis] = limits.snap(sizes, limits.granule)
            sizes = ceil_div(sizes, tiles[axis]) * (tiles[axis] == limits.high)
        return self._candidates(structure, tiles, np.full(tiles.shape[1], self.most_cores))

    def _ranges(self, structure: Structure) -> list[AxisRange]:
        if not self.fixed.tile:
            return self.operator.ranges(self.chip, structure)
        tile = self.operator.clipped(structure["view"], self.fixed.tile)
        return [AxisRange(size, low=size) for size in map(int, tile)]

    def _cores(self, structure: Structure, counts: Iterable[int]) -> np.ndarray:
        if self.fixed.cores or structure.get("all_cores"):
            return np.array([self.fixed.cores or self.most_cores])
        return np.array([count for count in counts if count <= self.most_cores])

    def _coarse_tiles(self, ranges: list[AxisRange]) -> np.ndarray:
        """Tiles of consecutive whole rows, and tiles that split the last axis and one other."""
        low = [int(limits.snap(1, limits.granule)) for limits in ranges]
        high = [limits.high for limits in ranges]
        tiles = set()
        for axis, limits in enumerate(ranges):
            for size in limits.ladder(self.budget, fine=True):
                tiles.add((*low[:axis], size, *high[axis + 1 :]))
        widths = ranges[-1].ladder(self.budget, fine=False)
        for axis, limits in enumerate(ranges[:-1]):
            for size, width in itertools.product(limits.ladder(self.budget, fine=False), widths):
                tiles.add((*low[:axis], size, *low[axis + 1 : -1], width))
        least = min(self.budget, math.prod(high) / self.most_cores) / 256
        fitting = [tile for tile in tiles if least <= math.prod(tile) <= self.budget]
        return np.array(sorted({tuple(low), *fitting})).T

    def _large_tiles(self, ranges: list[AxisRange], axis: int) -> np.ndarray:
        """Large tiles in small steps along one axis.

        The best tile often nearly fills UB, on all cores.
        """
        limits, tile = ranges[axis], np.array([[each.high] for each in ranges])
        longest = self.budget * limits.high // math.prod(each.high for each in ranges)
        sizes = _EIGHTHS * 2.0 ** (longest.bit_length() - 1)
        return _varied(tile, axis, limits.snap(sizes[sizes <= longest], limits.preferred))

    def _even(self, structure: Structure, tiles: np.ndarray, cores: np.ndarray, axis: int) -> Int:
        """The smallest tile along `axis` that needs no more waves of the cores."""
        view = structure["view"]
        reduced = self.operator.reduced_axes(view)
        counts, units, steps = _counts(view, reduced, tiles)
        dealt = steps if axis in reduced else units
        takers: Int = cores
        if axis in reduced:
            takers = np.maximum(cores // units, 1) if structure.get("split") else 1
        count = round_up(dealt, takers)
        if dealt is not counts[axis]:
            count = count // (dealt // counts[axis])
        return ceil_div(int(view[axis]), count)

    def _trades(
        self, ranges: list[AxisRange], point: Candidates[int], grown: int, shrunk: int
    ) -> np.ndarray:
        """Tiles that are longer on one axis and shorter on another.

        Not every buffer grows with both axes, so the tile that fits may be larger or smaller.
        """
        factors, sizes = _cross(_TRADE_FACTORS[None], _TRADE_SIZES)
        tiles = np.repeat(np.array(point.tile)[:, None], len(sizes), axis=1)
        tiles[grown] = ranges[grown].snap(tiles[grown] * factors[0], ranges[grown].preferred)
        shorter = tiles[shrunk] * sizes * point.tile[grown] // tiles[grown]
        step = ranges[shrunk].granule
        tiles[shrunk] = ranges[shrunk].snap(shorter // step * step, step)
        return tiles

    def _split(
        self, structure: Structure, tiles: np.ndarray, cores: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The splits with which all reductions run at once.

        With all cores, they may also run in several rounds.
        """
        view = structure["view"]
        reduced = self.operator.reduced_axes(view)
        units, steps = (np.broadcast_to(n, len(cores)) for n in _counts(view, reduced, tiles)[1:])
        picked, splits = np.arange(len(cores)), cores // units
        if structure["split"]:
            most = self.fixed.cores or self.most_cores
            full = np.flatnonzero((cores == most) & (units > 1))
            again, teams = _cross(full[None], np.unique(most // np.arange(2, most + 1)))
            more = teams < units[again[0]]
            picked = np.append(picked, again[0, more])
            splits = np.append(splits, most // teams[more])
        return tiles[:, picked], cores[picked], np.clip(splits, 1, steps[picked])

    def _candidates(self, structure: Structure, tiles: np.ndarray, cores: np.ndarray) -> Candidates:
        view, fixed = structure["view"], self.fixed
        reduced = self.operator.reduced_axes(view)
        wanted = np.ones(len(cores), dtype=bool)
        splits: Int = fixed.reduce_splits or 1
        split = structure.get("split", False)
        if split is not False and reduced and not fixed.reduce_splits:
            tiles, cores, splits = self._split(structure, tiles, cores)
            wanted = (splits > 1) | (split is None)
        if structure.get("whole_rows") is not None:
            along = reduced[-1] if reduced else -1
            wanted &= (tiles[along] == view[along]) == structure["whole_rows"]
        candidates = Candidates(
            view,
            tuple(tiles),
            cores,
            splits,
            nz_c0_stride=fixed.nz_c0_stride,
            ub_offsets=fixed.ub_offsets or (),
            avoid_bank_conflicts=True,
        )
        settings = {key: value for key, value in structure.items() if hasattr(candidates, key)}
        candidates = changed(candidates, **settings)
        if not wanted.all():
            candidates = candidates.where(wanted)
        if not fixed.cores:
            candidates = changed(candidates, cores=self.operator.nest(candidates).useful_cores)
        numbers = (*candidates.tile, candidates.cores, candidates.reduce_splits)
        varying = [each for each in numbers if isinstance(each, np.ndarray)]
        return candidates.where(first_of_equals(np.array(varying)))


def _counts(view: Axes, reduced: Axes, tiles: np.ndarray) -> tuple[list[np.ndarray], Int, Int]:
    """The tiles along each axis, along all axes that are kept, and along all that are reduced."""
    counts = list(ceil_div(np.array(view)[:, None], tiles))
    kept = [count for axis, count in enumerate(counts) if axis not in reduced]
    along = [counts[axis] for axis in reduced]
    return counts, product(kept), product(along)


def _cross(tiles: np.ndarray, cores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return tiles.repeat(len(cores), axis=1), cores[None].repeat(tiles.shape[1], axis=0).ravel()


def _varied(centre: np.ndarray, axis: int, values: np.ndarray) -> np.ndarray:
    distinct = sorted(set(values.tolist()))
    tiles = centre.repeat(len(distinct), axis=1)
    tiles[axis] = distinct
    return tiles
