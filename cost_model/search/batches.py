"""Price a grid of candidates, and keep those that could be recommended."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cost_model.chips import Chip
from cost_model.isa import FRACTAL_ROWS
from cost_model.numeric import Int, maximum, minimum
from cost_model.program import Program
from cost_model.search.plainness import Extras, extras_of, extras_of_settings
from cost_model.search.shared_pricing import Priced, SharedPricing
from cost_model.tiling import Candidates
from cost_model.workloads import M, N, Operator, Structure

_FEW = 5
_SLIM_BASE = 64
_AMPLE_CALL_BYTES = 15 * 1024
"""Tiles of 16 KiB, which the vendor advises, and their tails move about this much per call."""


@dataclass(frozen=True)
class Batch:
    structure: Structure
    candidates: Candidates
    times_us: np.ndarray
    """Infinite for a candidate that breaks a limit."""
    oddness: Callable[[], Int] = int
    """A lower score means a simpler tiling.

    It is computed only for a batch with one of the best times.
    """
    extras: Extras = frozenset()

    @cached_property
    def best_us(self) -> float:
        return float(self.times_us.min(initial=np.inf))

    def part(self, structure: Structure, kept: np.ndarray) -> Batch:
        """Some of the candidates, as the batch of a narrower structure."""

        def oddness() -> Int:
            return np.asarray(np.broadcast_to(self.oddness(), len(kept))[kept])

        candidates = self.candidates.where(kept)
        extras = self.extras | extras_of_settings(candidates)
        return Batch(structure, candidates, self.times_us[kept], oddness, extras)

    def best(self) -> Candidates[int]:
        return self.candidates.at(int(self.times_us.argmin()))

    @cached_property
    def best_few(self) -> dict[float, Candidates[int]]:
        """Return the fastest candidates.

        Equal times usually mean the same kernel, so only one candidate is kept for each time.
        """
        found: dict[float, Candidates[int]] = {}
        times_us = self.times_us.copy()
        while len(found) < _FEW and (time_us := float(times_us.min(initial=np.inf))) < np.inf:
            found[time_us] = self.candidates.at(int(times_us.argmin()))
            times_us[times_us == time_us] = np.inf
        return found


def price_batch(
    chip: Chip,
    workload: Operator,
    structure: Structure,
    candidates: Candidates,
    *,
    judge_bypass: bool = False,
    pricing: SharedPricing | None = None,
) -> Batch:
    """With `judge_bypass`, a candidate may bypass L2 only where that is advised."""
    count = np.size(candidates.cores)
    if not count:
        return Batch(structure, candidates, np.empty(0))
    pricing = pricing or SharedPricing(chip, workload)
    priced = pricing.price(candidates, warm=workload.cache == "warm", judge_bypass=judge_bypass)
    times = np.full(count, np.inf)
    if priced is None:
        return Batch(structure, candidates, times)
    np.copyto(times, priced.time_us, where=priced.allowed)
    oddness = _Oddness(chip, candidates, priced)
    return Batch(structure, candidates, times, oddness, extras_of(candidates, priced.program))


class _Oddness:
    """Works out the scores of a batch when they are first asked for."""

    def __init__(self, chip: Chip, candidates: Candidates, priced: Priced) -> None:
        self._arguments = chip, candidates, priced
        self._scores: Int | None = None

    def __call__(self) -> Int:
        if self._scores is None:
            self._scores = _oddness(*self._arguments)
        return self._scores


def _oddness(chip: Chip, candidates: Candidates, priced: Priced) -> Int:
    """Return a score in which each kind of complexity counts more than all later kinds together."""
    program, traffic, nest = priced.program, priced.traffic, priced.program.nest
    streams = (*traffic.loads, *traffic.stores)
    tiles = list(zip(nest.view, nest.tile, strict=True))
    sides = candidates.base or [tile * (tile < size) for size, tile in tiles]
    bases = zip(candidates.base[:2], nest.tile[1:], strict=False)
    call_bytes = maximum(*(each.moved_bytes / each.calls for each in streams))
    # Few measured runs have one buffer whose copies overlap with compute, so two buffers win a tie.
    frees_early = priced.frees_early and traffic.load_rounds > 1
    flaws: tuple[Int, ...] = (
        _special_options(candidates, program) + frees_early,
        priced.bank_conflicts_us > 0,
        sum((side < minimum(item, _SLIM_BASE)) * 1 for side, item in bases),
        sum((each.alignment_bytes < chip.arch.line_bytes) * 1 for each in streams),
        call_bytes < _AMPLE_CALL_BYTES,
        sum((size % tile > 0) * 1 for size, tile in tiles),
        sum((side & (side - 1) > 0) * 1 for side in sides),
        candidates.l2_slices > 1,
    )
    score: Int = 0
    for flaw in flaws:
        score = score * 64 + flaw
    return score


def _special_options(candidates: Candidates, program: Program) -> Int:
    """Count the unusual options.

    In a matmul, slices and staggering are common, so they do not count.
    """
    if candidates.base:
        nest = program.nest
        several_items = nest.slice_tiles * nest.counts[N] > nest.cores
        ragged_items = sum(
            (nest.tile[axis] % FRACTAL_ROWS > 0) & (nest.counts[axis] > 1) for axis in (M, N)
        )
        return candidates.l2_bypass + several_items * 1 + ragged_items
    return (
        candidates.l2_bypass
        + (candidates.l2_slices > 1)
        + (candidates.core_order != "same")
        + (candidates.transpose != "vector")
        + {"none": 0, "both": 2}.get(candidates.pack_rows, 1)
        + max(candidates.buffers - 2, 0)
        + maximum(candidates.pipeline_depth - 2, 0)
    )
