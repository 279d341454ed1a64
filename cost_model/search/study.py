"""Each structure is one Optuna trial, which prices its whole grid at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from cost_model.chips import Chip
from cost_model.records import changed
from cost_model.search.batches import Batch, price_batch
from cost_model.search.plainness import tolerated_us
from cost_model.search.shared_pricing import SharedPricing
from cost_model.search.trials import run_trials
from cost_model.tiling import Candidates
from cost_model.workloads import JointSpace, Operator, PooledSpace, Space, Structure

_REFINED_STRUCTURES = 3
_WORTH_REFINING = 1.15
"""A coarse grid is not expected to miss its structure's best by more than this factor."""
_REFINEMENTS = 6
_JOINT_TRIES = 12
_PATIENCE = 3
"""Tries in a row that gain nothing. The second prices the grid round the best candidate."""
_PROGRESS = 0.998


def search(chip: Chip, workload: Operator, space: Space, pricing: SharedPricing) -> list[Batch]:
    """Every batch priced: a coarse one per structure tried, then fine ones round the best."""
    run = _Search(chip, workload, space, pricing)
    run_trials(space.choices, lambda structure: run.price(structure, space.grid).best_us)
    for batch in list(_leaders(run.batches)):
        if batch.best_us < tolerated_us(_fastest(run.batches).best_us) * _WORTH_REFINING:
            run.refine(batch)
    if math.isfinite(_fastest(run.batches).best_us):
        run.vary(run.move_jointly(_fastest(run.batches)))
        run.try_further_structures()
    return run.batches


class _Search:
    """The batches priced so far, and the ways to go on from one of them."""

    def __init__(
        self, chip: Chip, workload: Operator, space: Space, pricing: SharedPricing
    ) -> None:
        self.batches: list[Batch] = []
        self._space = space
        self._joint = space if isinstance(space, JointSpace) else None
        self._pooled = space if isinstance(space, PooledSpace) else None
        self._priced = partial(
            price_batch,
            chip,
            workload,
            judge_bypass=len(space.choices["l2_bypass"]) > 1,
            pricing=pricing,
        )
        self._nearby: dict[Hashable, Batch] = {}

    def price(
        self, structure: Structure, candidates_of: Callable[[Structure], Candidates]
    ) -> Batch:
        pool = self._pooled.pool(structure) if self._pooled else structure
        batch = self._priced(pool, candidates_of(pool))
        if self._pooled and pool != structure:
            batch = batch.part(structure, self._pooled.members(structure, batch.candidates))
        self.batches.append(batch)
        return batch

    def refine(self, batch: Batch) -> Batch:
        """Move to the best nearby candidate while that saves time.

        Move only once if joint moves follow.
        """
        for _ in range(1 if self._joint else _REFINEMENTS):
            nearby = self._around(batch.structure, batch.best())
            if not _gains(nearby, batch):
                return _fastest([batch, nearby])
            batch = nearby
        return batch

    def move_jointly(self, batch: Batch) -> Batch:
        """Continue from the good candidates of all batches, until a few tries save nothing."""
        if not self._joint:
            return batch
        misses = 0
        for _ in range(_JOINT_TRIES):
            structure = batch.structure
            if misses == 1:
                moved = self._around(structure, batch.best())
            else:
                parents, seed = self._parents(), len(self.batches)
                moves = partial(self._joint.joint_moves, parents=parents, seed=seed)
                moved = self.price(structure, moves)
            misses = 0 if _gains(moved, batch) else misses + 1
            batch = _fastest([batch, moved])
            if misses == _PATIENCE:
                break
        return batch

    def vary(self, batch: Batch) -> None:
        """Apply the best candidate to similar structures, and continue from one that saves time."""
        for structure in self._space.variants(batch.structure):
            varied = self._around(structure, batch.best())
            if _gains(varied, batch):
                self.vary(self.move_jointly(varied) if self._joint else self.refine(varied))
                return

    def try_further_structures(self) -> None:
        best_us = _fastest(self.batches).best_us
        structures = self._joint.further_structures(best_us) if self._joint else ()
        batches = [self.price(structure, self._space.grid) for structure in structures]
        if batches and math.isfinite(_fastest(batches).best_us):
            refined = self.refine(_fastest(batches))
            if refined.best_us < best_us:
                self.vary(self.move_jointly(refined))

    def _around(self, structure: Structure, point: Candidates[int]) -> Batch:
        """Several structures often lead to one point. A matmul's `items` is only for its start."""
        centre = changed(point, **{k: v for k, v in structure.items() if hasattr(point, k)})
        key = (centre, *(item for item in structure.items() if item[0] != "items"))
        if key not in self._nearby:
            self._nearby[key] = self.price(structure, partial(self._space.around, point=point))
        return self._nearby[key]

    def _parents(self) -> list[Candidates[int]]:
        reach_us = _fastest(self.batches).best_us * _WORTH_REFINING
        near = (batch for batch in self.batches if batch.best_us < reach_us)
        found = {us: each for batch in near for us, each in batch.best_few.items()}
        return [found[us] for us in sorted(found) if us < reach_us]


def _gains(new: Batch, old: Batch) -> bool:
    return new.best_us < old.best_us * _PROGRESS


def _fastest(batches: list[Batch]) -> Batch:
    return min(batches, key=lambda batch: batch.best_us)


def _leaders(batches: list[Batch]) -> Iterator[Batch]:
    """The best few, and the best with each set of extras, since a plainer one may win.

    One that differs from a better one only in its core order is left to `vary`.
    """
    seen, points = set(), set()
    batches = [batch for batch in batches if math.isfinite(batch.best_us)]
    for rank, batch in enumerate(sorted(batches, key=lambda batch: batch.best_us)):
        kind = (batch.extras, batch.structure.get("items"), batch.candidates.pack_rows)
        point = changed(batch.best(), core_order="same")
        if (rank < _REFINED_STRUCTURES and point not in points) or kind not in seen:
            yield batch
        seen.add(kind)
        points.add(point)
