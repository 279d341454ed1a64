"""Choose the best tiling among all that were predicted, and a few alternatives that
differ from it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cost_model.search.batches import Batch
from cost_model.search.plainness import Extras, worthwhile_extras
from cost_model.tiling import Candidates

TIE = 1.01
_FAR_BEHIND = 2.0


def best_by_extras(batches: Sequence[Batch]) -> dict[Extras, float]:
    """The best time with each set of extras that has a legal candidate."""
    times_us: dict[Extras, float] = {}
    for batch in batches:
        if batch.best_us < times_us.get(batch.extras, np.inf):
            times_us[batch.extras] = batch.best_us
    return times_us


def plainest_best(batches: Sequence[Batch], *, at_most_us: float = np.inf) -> Candidates[int]:
    """The plainest candidate whose loss is too small to trust. Some batch must have one.

    It takes no longer than `at_most_us`, if any candidate is that fast.
    """
    at_most_us = max(at_most_us, min(batch.best_us for batch in batches))
    times_us = {extras: us for extras, us in best_by_extras(batches).items() if us <= at_most_us}
    chosen, allowed_us = worthwhile_extras(times_us)
    batches = [batch for batch in batches if batch.extras == chosen]
    limit_us = max(min(times_us[chosen] * TIE, allowed_us, at_most_us), times_us[chosen])
    entries = []
    for batch in batches:
        if batch.best_us <= limit_us:
            tied = np.flatnonzero(batch.times_us <= limit_us)
            times, scores = batch.times_us[tied], batch.oddness()
            oddness = scores[tied] if isinstance(scores, np.ndarray) else np.full(len(tied), scores)
            first = np.lexsort((times, oddness))[0]
            candidate = batch.candidates.at(int(tied[first]))
            settings = (candidate.buffers, candidate.l2_slices, candidate.core_order)
            entries.append(((oddness[first], np.float32(times[first]), settings), candidate))
    return min(entries, key=lambda entry: entry[0])[1]


def runners_up(
    batches: Sequence[Batch], best: Candidates[int], count: int
) -> list[Candidates[int]]:
    """Return the best tilings of other structures, fastest first, and then the best with many more
    or fewer cores.

    A tiling is left out if it is faster only because of extras that are not worthwhile.
    """
    times_us = best_by_extras(batches)
    plain_us = times_us[worthwhile_extras(times_us)[0]]
    batches = [batch for batch in batches if times_us.get(batch.extras, 0) >= plain_us]
    fastest_us = min(batch.best_us for batch in batches)
    structures: dict[str, list[Batch]] = {}
    for batch in sorted(batches, key=lambda batch: batch.best_us):
        if batch.best_us <= fastest_us * _FAR_BEHIND:
            structures.setdefault(repr(batch.structure), []).append(batch)
    found = {_kind(best): best}
    for group in structures.values():
        if len(found) > count:
            break
        candidate = plainest_best(group)
        found.setdefault(_kind(candidate), candidate)
    others = list(found.values())[1:]
    recounted = [_with_other_cores(batch, best) for batch in batches]
    if any(np.isfinite(batch.best_us) for batch in recounted):
        others.insert(min(len(others), count - 1), plainest_best(recounted))
    return list(dict.fromkeys(others))[:count]


def _kind(candidate: Candidates[int]) -> tuple[object, ...]:
    return (
        candidate.buffers,
        candidate.l2_bypass,
        candidate.l2_slices,
        candidate.core_order,
        candidate.transpose,
        candidate.pack_rows,
        candidate.reduce_splits > 1,
        candidate.base[:2],
        candidate.block_q,
        candidate.pipeline_depth,
    )


def _with_other_cores(batch: Batch, best: Candidates[int]) -> Batch:
    ratio = batch.candidates.cores / best.cores
    times = np.where((ratio <= 2 / 3) | (ratio >= 3 / 2), batch.times_us, np.inf)
    return replace(batch, times_us=times)
