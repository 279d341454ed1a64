"""Recommend a tiling: search, then say what won, what lost, and how to copy its tiles."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cost_model.answers.estimation import estimate_program
from cost_model.answers.replies import Best, Option, Recommendation, TileCopy
from cost_model.answers.verdicts import why_it_lost, why_it_won
from cost_model.chips import Chip, find_chip
from cost_model.copies import plan_window
from cost_model.errors import InputError, TilingError
from cost_model.limits import MAX_LISTED_COPIES
from cost_model.passes import broken
from cost_model.program import Program, Purpose
from cost_model.search import (
    Batch,
    check_keys,
    lower,
    plainest_best,
    price_batch,
    runners_up,
    tiling_of,
)
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads import (
    AnyOperator,
    Matmul,
    Operator,
    TileWindow,
    cube_setup,
    read_workload,
)

_ALTERNATIVES = 3


def recommend(
    chip: str | Chip,
    workload: AnyOperator | Mapping[str, Any],
    *,
    fixed: Tiling | Mapping[str, Any] | None = None,
) -> Recommendation:
    """The best tiling, with its copies, a few runners-up and the rule-of-thumb baseline.

        recommend("910b2", {"op": "add", "shape": [8192, 8192], "dtype": "float16"})

    `fixed` is a part of a tiling that must be kept. Raises `InputError` if nothing fits.
    """
    chip, workload = find_chip(chip), read_workload(workload)
    pins = Tiling.model_validate(fixed or {})
    batches = searched(chip, workload, pins)
    usual = _rule_of_thumb(chip, workload)
    winner = _winner(batches, usual if pins == Tiling() else None)
    plan = lower(chip, workload, winner)
    tiling, estimate = tiling_of(workload, winner, plan), estimate_program(chip, workload, plan)

    def loser(candidate: Candidates) -> Option:
        its_plan = lower(chip, workload, candidate)
        its_tiling = tiling_of(workload, candidate, its_plan)
        its_estimate = estimate_program(chip, workload, its_plan)
        why = why_it_lost(its_tiling, its_estimate, tiling, estimate)
        return Option(tiling=its_tiling, estimate=its_estimate, why=why)

    baseline = loser(usual.best() if usual else winner)
    alternatives = map(loser, runners_up(batches, winner, _ALTERNATIVES))
    copies, remarks = _copies(chip, workload, winner, plan)
    return Recommendation(
        chip=chip.name,
        assumptions=(*chip.assumptions, *_assumptions(workload), *remarks),
        best=Best(
            tiling=tiling,
            estimate=estimate,
            why=why_it_won(estimate, baseline.estimate),
            copies=tuple(copies),
            cube=cube_setup(workload, chip, winner, plan) if isinstance(workload, Matmul) else None,
        ),
        alternatives=tuple(sorted(alternatives, key=lambda each: each.estimate.time_us)),
        baseline=baseline,
    )


def best_tiling(chip: Chip, workload: Operator, fixed: Tiling | None = None) -> Tiling:
    """What the search finds, without the runners-up, copies and reasons."""
    pins = fixed or Tiling()
    usual = _rule_of_thumb(chip, workload) if pins == Tiling() else None
    winner = _winner(searched(chip, workload, pins), usual)
    return tiling_of(workload, winner, lower(chip, workload, winner))


def _winner(batches: Sequence[Batch], usual: Batch | None) -> Candidates:
    """Where the rule of thumb may compete, no tie is broken in favour of something slower."""
    if usual is None:
        return plainest_best(batches)
    return plainest_best([*batches, usual], at_most_us=usual.best_us)


def searched(chip: Chip, workload: Operator, fixed: Tiling) -> list[Batch]:
    """Everything that the search priced. At least one candidate in it is legal."""
    from cost_model.search import search  # Optuna is slow to import.

    try:
        check_keys(workload, fixed)
        batches = search(chip, workload, workload.space(chip, fixed))
        if not any(math.isfinite(batch.best_us) for batch in batches):
            raise _why_nothing_fits(chip, workload, batches)
    except InputError as error:
        key = error.field.removeprefix("tiling.")
        if key != error.field:
            error.field = f"fixed.{key}" if key in fixed.model_dump() else "workload"
        raise
    return batches


def _why_nothing_fits(chip: Chip, workload: Operator, batches: Sequence[Batch]) -> InputError:
    """What stops the candidate that needs least memory."""
    smallest: list[tuple[int, Candidates]] = []
    for candidates in (batch.candidates for batch in batches if len(batch.times_us)):
        buffers = lower(chip, workload, candidates).buffers
        sizes = np.atleast_1d(sum(buffer.size_bytes * buffer.sets for buffer in buffers))
        smallest.append((int(sizes.min()), candidates.at(int(sizes.argmin()))))
    if not smallest:
        return InputError("fixed", "no tiling has all of these values; pin fewer of them")
    candidate = min(smallest, key=lambda entry: entry[0])[1]
    fault = broken(lower(chip, workload, candidate), Purpose.RECOMMEND)[0]
    return TilingError(fault.field, f"nothing fits: {fault.message}", fault.rule)


def _rule_of_thumb(chip: Chip, workload: Operator) -> Batch | None:
    """The first of the usual tilings that is legal, as a batch of one."""
    batch = price_batch(chip, workload, {}, workload.space(chip, Tiling()).rule_of_thumb())
    first = np.flatnonzero(np.isfinite(batch.times_us))[:1]
    if not len(first):
        return None
    return price_batch(chip, workload, {}, batch.candidates.where(first))


def _copies(
    chip: Chip, workload: Operator, candidate: Candidates, plan: Program
) -> tuple[list[TileCopy], list[str]]:
    """The copies, and a remark for each one that the vendor's Matmul must make in several steps."""
    copies, remarks = list[TileCopy](), list[str]()
    for tile in workload.windows(chip, candidate, plan):
        if len(copies) == MAX_LISTED_COPIES:
            remarks.append(f"Only the first {MAX_LISTED_COPIES} copies are listed.")
            break
        try:
            copies.append(_tile_copy(chip, tile))
        except InputError as error:
            reason = f"a tile of {tile.transfer.operand} has no direct copy: {error.message}"
            if not isinstance(workload, Matmul):
                raise InputError("workload", reason) from None
            remarks.append(f"Left out of the copies, since {reason}.")
    return copies, list(dict.fromkeys(remarks))


def _tile_copy(chip: Chip, tile: TileWindow) -> TileCopy:
    fields = dict(plan_window(chip, tile.window))
    axes, strides = [dim.axis for dim in tile.transfer.dims], fields["local_strides"]
    if strides and len(axes) == len(tile.extent) and None not in axes:
        # A permute copies in another order of axes than the view's.
        fields["local_strides"] = [strides[axes.index(axis)] for axis in range(len(axes))]
    if tile.transfer.indexing:
        fields["why"] += " This is one row, at index 0; issue it once for each index."
    return TileCopy(**fields, operand=tile.transfer.operand, start=tile.start, extent=tile.extent)


def _assumptions(workload: Operator) -> list[str]:
    assumptions = ["Every tensor starts on a 512 B boundary in GM, as the runtime allocates them."]
    if "cache" not in workload.model_fields_set:
        assumptions.append("The inputs are cold; set cache to warm if they were just used.")
    return assumptions
