"""Choose the tiling to measure next, from those measured so far.

The model's constants are fitted again to the measurements, and a Gaussian process over the tilings
models the remaining error. The next tiling is the one with the highest expected improvement.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from cost_model.answers import searched
from cost_model.calibration import LoweredRun, Measured, Run, chip_parameters, fit, sensitivities
from cost_model.chips import Chip
from cost_model.search import Batch, lower, plainest_best, resolve_tiling, runners_up, tiling_of
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads import AnyOperator

_STARTS = 3
_NOISE = 0.015
"""The noise of one measurement. This and the next two constants are logarithms of time."""
_MODEL_ERROR = 0.04
_FAILURE_PENALTY = 0.3
"""A failed tiling counts as this much slower than predicted, so that similar tilings are avoided.
"""
_FAR_BEHIND = 1.6

Outcomes = Mapping[Tiling, float | None]
"""Measured times, with None for a failure."""


class _Belief(NamedTuple):
    chip: Chip
    """With the refitted constants."""
    seen: np.ndarray
    weights: np.ndarray

    def misses(self, places: np.ndarray) -> np.ndarray:
        """How much slower than the refitted model the card is expected to be."""
        return np.asarray(_covariance(places, self.seen) @ self.weights)


class Advisor:
    def __init__(self, chip: Chip, workload: AnyOperator, fixed: Tiling) -> None:
        self.chip, self.workload, self.fixed = chip, workload, fixed
        self._batches = searched(chip, workload, fixed)
        self._lowered: dict[Tiling, tuple[LoweredRun, np.ndarray]] = {}

    @cached_property
    def starts(self) -> list[Tiling]:
        """The model's best distinct candidates."""
        winner = plainest_best(self._batches)
        return list(map(self._tiling, (winner, *runners_up(self._batches, winner, _STARTS - 1))))

    def predict_us(self, tiling: Tiling, chip: Chip | None = None) -> float:
        return float(self._lower(tiling)[0].predict_us(chip or self.chip))

    def next(self, outcomes: Outcomes, running: Collection[Tiling] = ()) -> Tiling | None:
        """None when nothing promising is left."""
        taken = {*outcomes, *running}
        if fresh := [tiling for tiling in self.starts if tiling not in taken]:
            return fresh[0]
        belief = self._belief(outcomes)
        batches = list(
            filter(self._is_worth_a_trial, searched(belief.chip, self.workload, self.fixed))
        )
        promising = map(self._tiling, _best_of_each_setting(batches, belief))
        pool = [tiling for tiling in dict.fromkeys(promising) if tiling not in taken]
        if not pool:
            return None
        tilings, done = [*outcomes, *pool], len(outcomes)
        means, spreads = self._log_times(belief, tilings), self._spreads(belief.chip, tilings, done)
        target = means[:done].min() if done else means.min()
        return pool[int(_expected_improvement(target - means[done:], spreads).argmax())]

    def best(self, outcomes: Outcomes) -> Tiling | None:
        """Return the fastest tiling.

        If times differ by less than the noise, the corrected model decides.
        """
        times = {tiling: time_us for tiling, time_us in outcomes.items() if time_us}
        if not times:
            return None
        limit_us = min(times.values()) * (1 + 2 * _NOISE)
        tied = [tiling for tiling, time_us in times.items() if time_us <= limit_us]
        return tied[int(self._log_times(self._belief(times), tied).argmin())]

    def _is_worth_a_trial(self, batch: Batch) -> bool:
        """If no data is read twice, L2 slices only change the order of the same tiles, so they are
        not tried.
        """
        choices = self.workload.space(self.chip, self.fixed).choices
        return "l2_slices" in choices or batch.structure.get("l2_slices", 1) == 1

    def _belief(self, outcomes: Outcomes) -> _Belief:
        chip, seen = self._corrected(outcomes), self._places(outcomes)
        misses = np.array([self._miss(chip, tiling, us) for tiling, us in outcomes.items()])
        weights = np.linalg.solve(_covariance(seen, seen) + _noise(len(seen)), misses)
        return _Belief(chip, seen, weights)

    def _log_times(self, belief: _Belief, tilings: list[Tiling]) -> np.ndarray:
        modelled = np.log([self.predict_us(tiling, belief.chip) for tiling in tilings])
        return np.asarray(modelled + belief.misses(self._places(tilings)))

    def _corrected(self, outcomes: Outcomes) -> Chip:
        cases = [
            LoweredRun.of(self._run(tiling, time_us), self.chip, _NOISE)
            for tiling, time_us in outcomes.items()
            if time_us is not None
        ]
        return fit(cases, chip_parameters()).apply(self.chip) if cases else self.chip

    def _miss(self, chip: Chip, tiling: Tiling, time_us: float | None) -> float:
        if time_us is None:
            return _FAILURE_PENALTY
        return float(np.log(time_us / self.predict_us(tiling, chip)))

    def _spreads(self, chip: Chip, tilings: list[Tiling], done: int) -> np.ndarray:
        """How uncertain each tiling after the first `done` is, once those are measured."""
        slopes = sensitivities(chip, [self._lower(tiling)[0] for tiling in tilings])
        places = self._places(tilings)
        prior = slopes @ slopes.T + _covariance(places, places)
        cross = prior[:done, done:]
        explained = cross * np.linalg.solve(prior[:done, :done] + _noise(done), cross)
        return np.asarray(
            np.sqrt(np.maximum(prior.diagonal()[done:] - explained.sum(axis=0), 1e-9))
        )

    def _places(self, tilings: Iterable[Tiling]) -> np.ndarray:
        width = len(self._lower(self.starts[0])[1])
        return np.array([self._lower(tiling)[1] for tiling in tilings]).reshape(-1, width)

    def _lower(self, tiling: Tiling) -> tuple[LoweredRun, np.ndarray]:
        if tiling not in self._lowered:
            candidate = resolve_tiling(self.chip, self.workload, tiling)[0]
            self._lowered[tiling] = (
                LoweredRun.of(self._run(tiling, 1), self.chip),
                _coordinates(candidate)[0],
            )
        return self._lowered[tiling]

    def _run(self, tiling: Tiling, time_us: float) -> Run:
        measured = Measured(time_us=time_us)
        return Run(chip=self.chip.name, workload=self.workload, tiling=tiling, measured=measured)

    def _tiling(self, candidate: Candidates) -> Tiling:
        return tiling_of(self.workload, candidate, lower(self.chip, self.workload, candidate))


def _coordinates(candidates: Candidates) -> np.ndarray:
    """Return a row for each candidate, scaled so that tilings at a distance of 1 behave
    similarly.
    """
    sizes = (*candidates.base, *candidates.step_k, *candidates.l1_depth, candidates.l2_slices)
    columns = (
        np.log2(candidates.cores) * 1.5,
        sum(map(np.log2, candidates.tile)) / 1.5,
        *(np.log2(size) / 2 for size in (candidates.tile[-1], candidates.reduce_splits, *sizes)),
        candidates.buffers + candidates.pipeline_depth,
        candidates.l2_bypass * 2,
        candidates.core_order != "same",
        (candidates.transpose != "vector") * 2,
        (candidates.pack_rows in ("loads", "both")) * 2,
        (candidates.pack_rows in ("stores", "both")) * 2,
    )
    return np.column_stack(np.broadcast_arrays(*columns)).astype(float)


def _covariance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    squares = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T
    return np.asarray(_MODEL_ERROR**2 * np.exp(-squares / 2))


def _noise(count: int) -> np.ndarray:
    return np.eye(count) * _NOISE**2


def _best_of_each_setting(batches: list[Batch], belief: _Belief) -> Iterator[Candidates]:
    """For each value of each setting, the fastest candidate that has it."""
    limit_us = min(batch.best_us for batch in batches) * _FAR_BEHIND
    near = [(batch, np.flatnonzero(batch.times_us <= limit_us)) for batch in batches]
    near = [(batch, kept) for batch, kept in near if len(kept)]
    places = np.vstack([_coordinates(batch.candidates.where(kept)) for batch, kept in near])
    times = np.log(np.concatenate([batch.times_us[kept] for batch, kept in near]))
    order = np.argsort(times + belief.misses(places), kind="stable")
    firsts = {
        int(order[first])
        for column in np.round(places[order] * 3).T
        for first in np.unique(column, return_index=True)[1]
    }
    owners = [(batch, int(index)) for batch, kept in near for index in kept]
    for batch, index in (owners[position] for position in sorted(firsts)):
        yield batch.candidates.at(index)


def _expected_improvement(gains: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    scores = gains / spreads
    density = np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)
    return np.asarray(gains * ndtr(scores) + spreads * density)
