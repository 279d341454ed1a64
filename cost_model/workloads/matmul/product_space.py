"""The search of a matmul that may have groups, a split k, or vector cores beside the cube.

Each way to split k is a plain matmul with a shorter k and a larger batch, and groups are a
batch of the longest one. `MatmulSpace` proposes tilings for those, and their times are
predicted with the real workload.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cost_model.chips import Chip
from cost_model.dtypes import size_of
from cost_model.errors import InputError
from cost_model.numeric import ceil_div, round_up
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads.matmul.definition import (
    ACCUMULATOR_BYTES,
    HAND_OVER_KEYS,
    MatmulDefinition,
    Product,
)
from cost_model.workloads.matmul.hand_overs import is_direct
from cost_model.workloads.matmul.sides import K, M, N, pieces_along
from cost_model.workloads.matmul.space import MatmulSpace
from cost_model.workloads.space import Structure

_SPLIT = "split"
_USUAL_BLOCK = (128, 256)
_SHORTEST_PART_LINES = 2
"""A part of k with fewer L2 lines than this gains too little to need a workspace."""
_FAR_FROM_ROOFLINE = 1.35
"""A well-tiled large matmul takes about 1.25 times its roofline, and a split must save 5% more."""


def k_parts(k: int, granule: int, splits: Iterable[int]) -> list[int]:
    """The lengths that cut k into about that many parts, the longest first."""
    lengths = {round_up(ceil_div(k, count), granule) for count in splits}
    return sorted((length for length in lengths if length < k), reverse=True)


class ProductSpace:
    """The search space of a product. It adds `split` to the choices of `items`."""

    def __init__(self, product: Product, plain: MatmulDefinition, chip: Chip, fixed: Tiling):
        self._product, self._plain, self._chip, self._fixed = product, plain, chip, fixed
        self._spaces: dict[int, MatmulSpace] = {}
        self._parts, self._is_split_usual = self._part_lengths()
        self.choices: dict[str, tuple[Any, ...]] = dict(self._space(product.k).choices)
        items = self.choices["items"]
        if product.groups() and not fixed.l2_slices:
            items = tuple(each for each in items if each != "per_slice")
        must_split = fixed.split_k or (fixed.single_core and self._parts)
        self.choices["items"] = (*(() if must_split else items), *[_SPLIT] * self._is_split_usual)
        if fixed.single_core and self._parts:
            self.choices["items"] = items

    def _part_lengths(self) -> tuple[list[int], bool]:
        """The lengths of the parts of a split k, and whether a split is tried from the start.

        It is if C has too few blocks for two waves of cores.
        """
        product, fixed, chip = self._product, self._fixed, self._chip
        cores = fixed.cores or chip.cube_cores
        if fixed.single_core and fixed.single_core[2] < product.k:
            if fixed.split_k is False:
                raise InputError("tiling.split_k", "is false, but single_core splits k")
            return [fixed.single_core[2]], True
        height, width = (fixed.single_core or _USUAL_BLOCK)[:2]
        blocks = product.batch * pieces_along(product, M, height) * ceil_div(product.n, width)
        line = chip.arch.line_bytes // size_of(product.dtype)
        counts = {2, 3, 4, 8, *(max(cores * waves // int(blocks), 2) for waves in (1, 2))}
        counts = {count for count in counts if count <= max(2 * cores // blocks, 3)}
        parts = k_parts(product.k, fixed.base[2] if fixed.base else line, counts)
        if fixed.split_k:
            if not parts:
                raise InputError("tiling.split_k", f"is true, but k = {product.k} is too short")
            return parts, True
        if fixed.split_k is False or fixed.single_core or not chip.has("split_cores"):
            return [], False
        shortest = _SHORTEST_PART_LINES * line
        parts = [part for part in parts if part >= shortest]
        return parts, bool(parts and blocks < 2 * cores)

    def further_structures(self, best_us: float) -> Iterable[Structure]:
        """Try a split k if the best time is far from the roofline.

        Shorter parts of k can stay in L1 or L2, which helps if the loads limit the matmul.
        """
        product, chip = self._product, self._chip
        if self._is_split_usual or not self._parts:
            return ()
        macs_per_us = chip.arch.cube_macs[product.dtype] * chip.cycles_per_us
        cube_us = product.work(0).amount / 2 / macs_per_us / (self._fixed.cores or chip.cube_cores)
        memory_us = sum(each.size_bytes for each in product.tensors()) / (chip.hbm_peak_gbps * 1e3)
        outputs = math.prod(product.default_view()[:K]) * ceil_div(product.k, self._parts[-1])
        fits = 2 * outputs * ACCUMULATOR_BYTES <= chip.memory_bytes
        if not fits or best_us < _FAR_FROM_ROOFLINE * max(cube_us, memory_us):
            return ()
        own = {"items": _SPLIT, "l2_bypass": self.choices["l2_bypass"][0]}
        return [own | {"core_order": order} for order in self.choices["core_order"]]

    def _space(self, k: int) -> MatmulSpace:
        if k not in self._spaces:
            plain, fixed = self._plain, self._fixed
            batch = plain.batch * ceil_div(plain.k, k)
            if self._product.groups() and not fixed.l2_slices:
                fixed = fixed.model_copy(update={"l2_slices": 1})
            part = plain.model_copy(update={"k": k, "batch": batch})
            self._spaces[k] = MatmulSpace(part, self._chip, fixed)
        return self._spaces[k]

    def grid(self, structure: Structure) -> Candidates:
        if structure["items"] == _SPLIT:
            structure = {**structure, "items": "one"}
        elif not (self._fixed.single_core and self._parts):
            return self._real(structure, self._space(self._product.k).grid(structure))
        return self._real(structure, _joined([self._space(k).grid(structure) for k in self._parts]))

    def around(self, structure: Structure, point: Candidates[int]) -> Candidates:
        return self._real(structure, self._space(point.tile[K]).around(structure, point))

    def joint_moves(
        self, structure: Structure, parents: Sequence[Candidates[int]], seed: int
    ) -> Candidates:
        """The joint moves of the parents that split k as the best one does."""
        k = parents[0].tile[K]
        alike = [each for each in parents if each.tile[K] == k]
        return self._real(structure, self._space(k).joint_moves(structure, alike, seed))

    def variants(self, structure: Structure) -> Iterable[Structure]:
        """Also try a hand-over through GM.

        More blocks can wait in GM than in UB, so a direct hand-over is not always faster.
        """
        yield from self._space(self._product.k).variants(structure)
        product, fixed = self._product, self._fixed
        is_mixed = product.has_vector_output() or product.converts_b()
        is_open = fixed.handoff is None and "handoff" not in structure
        if is_mixed and is_open and is_direct(self._chip, None, fixed.workspace_stages):
            yield {**structure, "handoff": "gm"}

    def rule_of_thumb(self) -> Iterable[Candidates]:
        return (self._real({}, each) for each in self._space(self._product.k).rule_of_thumb())

    def _real(self, structure: Structure, candidates: Candidates) -> Candidates:
        """The candidates with the workload's own view, and no more cores than its groups
        can use.
        """
        product, cores = self._product, candidates.cores
        if product.groups() and not self._fixed.cores:
            _, m, n, k = candidates.tile
            items = pieces_along(product, M, m) * pieces_along(product, N, n)
            items = items * ceil_div(product.k, k)
            cores = ceil_div(items, ceil_div(items, cores))
        keys = self._fixed.model_dump(include=set(HAND_OVER_KEYS))
        keys |= {key: structure[key] for key in HAND_OVER_KEYS if key in structure}
        return replace(candidates, view=product.default_view(), cores=cores, **keys)


def _joined(batches: Sequence[Candidates]) -> Candidates:
    """Join batches of one structure into one batch."""

    def join(values: Iterable[Any]) -> np.ndarray:
        shapes = (np.shape(each.cores) for each in batches)
        return np.concatenate(list(map(np.broadcast_to, values, shapes)))

    def fields(name: str) -> tuple[np.ndarray, ...]:
        return tuple(map(join, zip(*(getattr(each, name) for each in batches), strict=True)))

    return replace(
        batches[0],
        tile=(1, *fields("tile")[1:]),
        cores=join(each.cores for each in batches),
        l2_slices=join(each.l2_slices for each in batches),
        base=fields("base"),
        step_k=fields("step_k"),
        l1_depth=fields("l1_depth"),
    )
