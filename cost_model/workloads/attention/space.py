"""The tilings of attention that the search tries."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cost_model.chips import Chip
from cost_model.isa import FRACTAL_ROWS
from cost_model.limits import MAX_SETTING
from cost_model.numeric import Int, ceil_div, round_up
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads.attention.blocks import hands_over_directly, tile_of
from cost_model.workloads.attention.definition import KEY, L0_SIDE, AttentionDefinition
from cost_model.workloads.attention.lowering import blocks_of
from cost_model.workloads.space import Structure, bypass_choices, first_of_equals, pinned

USUAL_DEPTHS = (2, 3, 4)
_BLOCKS_Q = tuple(range(16, 257, 16))
_COARSE_BLOCKS_Q = (16, 32, 48, 64, 96, 128, 256)
_BLOCKS_KV = (16, 32, 64, 128, 256, 384, 512, 768, 1024, 1536, 2048, 4096, 8192)
_SPLITS = (2, 3, 4, 6, 8, 12, 16)
_NEARBY = np.array([0.5, 0.67, 0.8, 1, 1.25, 1.5, 2])
_WAVES_WORTH_SPLITTING = 8
"""With more blocks of queries than this for each core, a split improves the balance very little."""


class AttentionSpace:
    def __init__(self, attention: AttentionDefinition, chip: Chip, fixed: Tiling) -> None:
        self.attention, self.chip, self.fixed = attention, chip, fixed
        self._rows = attention.group * attention.q_len
        self._cores = fixed.cores or chip.cube_cores
        sequences = attention.batch * attention.key_heads
        fewest_units = sequences * ceil_div(self._rows, fixed.block_q or L0_SIDE)
        may_split = fewest_units < _WAVES_WORTH_SPLITTING * self._cores
        may_share = 2 * sequences <= self._cores and self._rows > FRACTAL_ROWS
        is_read_once = self._rows <= _BLOCKS_Q[-1] and not attention.shares_kv
        depth, splits = fixed.pipeline_depth, fixed.reduce_splits
        choices: dict[str, tuple[Any, ...]] = {
            "depths": ((depth,),) if depth else (USUAL_DEPTHS[:1], USUAL_DEPTHS[1:]),
            "split": (splits > 1,) if splits else (False, True)[: 1 + may_split],
            "spills": (False,) if hands_over_directly(chip) else (False, True),
            "core_order": ("staggered" if may_share else "same",),
            "l2_bypass": bypass_choices(chip) if is_read_once else (False,),
        }
        self.choices = pinned(choices, fixed)

    def grid(self, structure: Structure) -> Candidates:
        splits = (*_SPLITS, self._cores) if structure["split"] else (1,)
        return self._batch(structure, self._mesh(structure, _COARSE_BLOCKS_Q, _BLOCKS_KV, splits))

    def around(self, structure: Structure, point: Candidates[int]) -> Candidates:
        """Other blocks with this split, and other splits and counts of cores with these blocks."""
        length, cores = self.attention.kv_len, np.arange(1, self._cores + 1)
        even = ceil_div(length, ceil_div(length, point.block_kv))
        keys = [*round_up((point.block_kv * _NEARBY).astype(int), L0_SIDE), point.block_kv, even]
        own = [point.block_q], [point.block_kv]
        splits = cores[1:] if structure["split"] else (1,)
        meshes = (
            self._mesh(structure, _BLOCKS_Q, keys, [point.reduce_splits]),
            self._mesh(structure, own[0], keys, splits),
            self._mesh(structure, *own, [point.reduce_splits], cores),
        )
        return self._batch(structure, np.hstack(meshes))

    def pool(self, structure: Structure) -> Structure:
        return structure if self.fixed.pipeline_depth else {**structure, "depths": USUAL_DEPTHS}

    def members(self, structure: Structure, candidates: Candidates) -> np.ndarray:
        return np.isin(candidates.pipeline_depth, structure["depths"])

    def variants(self, structure: Structure) -> Iterable[Structure]:
        """Also try the same order on all cores.

        Cores that share K and V are staggered at first, which may gain nothing.
        """
        if structure["core_order"] == "same" or self.fixed.core_order:
            return ()
        return ({**structure, "core_order": "same"},)

    def rule_of_thumb(self) -> Iterator[Candidates]:
        """Square blocks, the largest first, on all cores and with two slots."""
        sides = np.array([128, 64, 32, 16])
        ones = np.ones_like(sides)
        for spills in self.choices["spills"]:
            columns = np.array([self._clipped_q(sides), self._clipped_kv(sides), ones, 2 * ones])
            plain = {"split": False, "spills": spills, "core_order": "same", "l2_bypass": False}
            batch = self._batch(plain, np.vstack([columns, ones * self._cores]))
            if np.size(batch.cores):
                yield batch

    def _clipped_q(self, sizes: Any) -> np.ndarray:
        return np.asarray(np.minimum(sizes, round_up(self._rows, FRACTAL_ROWS)))

    def _clipped_kv(self, sizes: Any) -> np.ndarray:
        """Round sizes of `block_kv`.

        A block of a paged cache holds whole pages, unless a page is much larger than the
        block.
        """
        keys, page = round_up(np.asarray(sizes), FRACTAL_ROWS), self.attention.page_size or 1
        unit = math.lcm(page, FRACTAL_ROWS)
        nearest = (keys + unit // 2) // unit * unit
        keys = np.where((page % keys == 0) | (nearest == 0), keys, nearest)
        most = min(round_up(self.attention.kv_len, FRACTAL_ROWS), MAX_SETTING)
        return np.asarray(np.minimum(keys, most))

    def _mesh(
        self,
        structure: Structure,
        blocks_q: Sequence[int],
        blocks_kv: Sequence[int],
        splits: Sequence[int] | np.ndarray,
        cores: np.ndarray | None = None,
    ) -> np.ndarray:
        """Columns of block_q, block_kv, splits, depth and cores. A pinned key replaces its list."""
        fixed = self.fixed
        axes: list[Any] = [
            fixed.block_q or np.unique(self._clipped_q(blocks_q)),
            fixed.block_kv or np.unique(self._clipped_kv(blocks_kv)),
            fixed.reduce_splits or splits,
            structure["depths"],
            self._cores if cores is None or fixed.cores else cores,
        ]
        return np.array([each.ravel() for each in np.meshgrid(*axes, indexing="ij")], dtype=int)

    def _batch(self, structure: Structure, columns: np.ndarray) -> Candidates:
        """The candidates that have this structure, each with no more cores than can have work."""
        batch = self._candidates(structure, columns)
        blocks = blocks_of(self.attention, self.chip, batch)
        nest, splits = blocks.nest, batch.reduce_splits
        kept = np.broadcast_to(blocks.spills == structure["spills"], columns.shape[1])
        if self.fixed.reduce_splits:
            kept = kept & ((nest.reduce_splits == splits) | bool(np.all(splits > nest.counts[KEY])))
        else:
            kept = kept & (splits <= nest.counts[KEY]) & (splits <= batch.cores)
        if not self.fixed.cores:
            columns = np.vstack([columns[:-1], np.minimum(nest.useful_cores, batch.cores)])
        columns = columns[:, kept]
        return self._candidates(structure, columns[:, first_of_equals(columns)])

    def _candidates(self, structure: Structure, columns: np.ndarray) -> Candidates:
        block_q, block_kv, splits, depth, cores = columns
        batch = candidates_of(self.attention, block_q, block_kv, depth, cores)
        settings = {key: structure[key] for key in ("core_order", "l2_bypass")}
        return replace(batch, reduce_splits=splits, **settings)


def candidates_of(
    attention: AttentionDefinition, block_q: Int, block_kv: Int, depth: Int, cores: Int
) -> Candidates:
    tile = tile_of(attention, block_q, block_kv)
    view = attention.default_view()
    return Candidates(view, tile, cores, block_q=block_q, block_kv=block_kv, pipeline_depth=depth)
