"""From everything that was priced, the winner and a few runners-up that differ from it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cost_model.search.batches import Batch
from cost_model.tiling import Candidates

TIE = 1.01
_FAR_BEHIND = 2.0


def plainest_best(batches: Sequence[Batch], *, at_most_us: float = np.inf) -> Candidates:
    """Of the candidates that tie with the fastest, the plainest. Some batch must have one."""
    fastest_us = min(batch.best_us for batch in batches)
    limit_us = max(min(fastest_us * TIE, at_most_us), fastest_us)
    entries = []
    for batch in batches:
        tied = np.flatnonzero(batch.times_us <= limit_us)
        if len(tied):
            index = int(tied[np.lexsort((batch.times_us[tied], batch.oddness[tied]))[0]])
            candidate = batch.candidates.at(index)
            extras = (candidate.buffers, candidate.l2_slices, candidate.core_order)
            rank = (batch.oddness[index], np.float32(batch.times_us[index]), extras)
            entries.append((rank, candidate))
    return min(entries, key=lambda entry: entry[0])[1]


def runners_up(batches: Sequence[Batch], best: Candidates, count: int) -> list[Candidates]:
    """The best of other structures, fastest first, then the best with far more or fewer cores."""
    fastest_us = min(batch.best_us for batch in batches)
    structures: dict[str, list[Batch]] = {}
    for batch in sorted(batches, key=lambda batch: batch.best_us):
        if batch.best_us <= fastest_us * _FAR_BEHIND:
            structures.setdefault(repr(batch.structure), []).append(batch)
    found = {_kind(best): best}
    for group in structures.values():
        candidate = plainest_best(group)
        found.setdefault(_kind(candidate), candidate)
    others = list(found.values())[1:]
    recounted = [_with_other_cores(batch, best) for batch in batches]
    if any(np.isfinite(batch.best_us) for batch in recounted):
        others.insert(min(len(others), count - 1), plainest_best(recounted))
    return list(dict.fromkeys(others))[:count]


def _kind(candidate: Candidates) -> tuple[object, ...]:
    return (
        candidate.buffers,
        candidate.l2_bypass,
        candidate.l2_slices,
        candidate.core_order,
        candidate.transpose,
        candidate.reduce_splits > 1,
        candidate.base[:2],
    )


def _with_other_cores(batch: Batch, best: Candidates) -> Batch:
    ratio = batch.candidates.cores / best.cores
    times = np.where((ratio <= 2 / 3) | (ratio >= 3 / 2), batch.times_us, np.inf)
    return Batch(batch.structure, batch.candidates, times, batch.oddness)
