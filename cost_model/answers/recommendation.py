"""Recommend a tiling: search, then explain the best tiling and the alternatives, and plan its
copies.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from cost_model.answers.arguments import (
    TilingLike,
    WorkloadLike,
    tiling_argument,
    workload_argument,
)
from cost_model.answers.estimation import estimate_program
from cost_model.answers.explanations import duration
from cost_model.answers.other_shapes import (
    adaptation_note,
    adapted,
    idle_core_notes,
    is_for_another_shape,
)
from cost_model.answers.replies import Best, Option, Recommendation, TileCopy
from cost_model.answers.verdicts import why_it_lost, why_it_won
from cost_model.chips import Chip, find_chip
from cost_model.copies import CopyPlan, Window, plan_window
from cost_model.errors import InputError, TilingError
from cost_model.limits import MAX_LISTED_COPIES
from cost_model.passes import broken, legal
from cost_model.program import Program, Purpose
from cost_model.search import (
    TIE,
    Batch,
    Extras,
    SharedPricing,
    best_by_extras,
    check_keys,
    extras_of,
    lower,
    plainest_best,
    price_batch,
    runners_up,
    search,
    tiling_of,
    worthwhile_extras,
)
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads import (
    CubeProduct,
    Operator,
    TileWindow,
    cube_setup,
)

_ALTERNATIVES = 3


def recommend(
    chip: str | Chip,
    workload: WorkloadLike,
    *,
    fixed: TilingLike | None = None,
) -> Recommendation:
    """Find the best tiling, with its copies, a few alternatives and the rule of thumb.

        recommend("910b2", {"op": "add", "shape": [8192, 8192], "dtype": "float16"})

    `fixed` is a part of a tiling that must be kept, or the whole tiling of another shape.
    Raises `InputError` if nothing fits.
    """
    chip, workload = find_chip(chip), workload_argument(workload)
    pins = tiling_argument(fixed or {}, "fixed")
    (batches, winner, usual), adaptation = _decide_for_any_shape(chip, workload, pins)
    program = lower(chip, workload, winner)
    tiling, estimate = (
        tiling_of(workload, winner, program),
        estimate_program(chip, workload, program),
    )

    def loser(candidate: Candidates) -> Option:
        its_program = lower(chip, workload, candidate)
        its_tiling = tiling_of(workload, candidate, its_program)
        its_estimate = estimate_program(chip, workload, its_program)
        why = why_it_lost(its_tiling, its_estimate, tiling, estimate)
        return Option(tiling=its_tiling, estimate=its_estimate, why=why)

    baseline = loser(usual.best() if usual else winner)
    alternatives = map(loser, runners_up(batches, winner, _ALTERNATIVES))
    copies, remarks = tile_copies(chip, workload, winner, program)
    if not adaptation:
        remarks += idle_core_notes(pins, program.nest)
    forgone = _forgone(batches, extras_of(winner, program), estimate.time_us)
    return Recommendation(
        chip=chip.name,
        assumptions=(*chip.assumptions, *_assumptions(workload), *adaptation, *remarks),
        best=Best(
            tiling=tiling,
            estimate=estimate,
            why=" ".join([why_it_won(estimate, baseline.estimate), *forgone]),
            copies=tuple(copies),
            cube=cube_setup(workload, chip, winner, program)
            if isinstance(workload, CubeProduct)
            else None,
        ),
        alternatives=tuple(sorted(alternatives, key=lambda each: each.estimate.time_us)),
        baseline=baseline,
    )


def best_tiling(chip: Chip, workload: Operator, fixed: Tiling | None = None) -> Tiling:
    """Return the best tiling, without the alternatives, the copies and the reasons."""
    winner = decide(chip, workload, fixed or Tiling()).winner
    return tiling_of(workload, winner, lower(chip, workload, winner))


class Decision(NamedTuple):
    batches: list[Batch]
    winner: Candidates[int]
    usual: Batch | None
    """The rule of thumb, as a batch of one. It ignores what is fixed."""


def decide(chip: Chip, workload: Operator, fixed: Tiling) -> Decision:
    """Choose the best tiling.

    It is never slower than the rule of thumb, or than the same workload with cold inputs.
    """
    return _decided(_Searches(chip, workload, fixed), workload)


def _decided(searches: _Searches, workload: Operator) -> Decision:
    chip, fixed, batches = searches.chip, searches.fixed, searches.of(workload)
    usual = _rule_of_thumb(chip, workload, batches)
    rivals = [usual] if usual and fixed == Tiling() else []
    limits_us = [rival.best_us for rival in rivals]
    if workload.cache == "warm":
        cold = workload.model_copy(update={"cache": "cold"})
        winner = _decided(searches, cold).winner.as_batch()
        limits_us.append(price_batch(chip, cold, {}, winner).best_us)
        rivals.append(price_batch(chip, workload, {}, winner, judge_bypass=not fixed.l2_bypass))
    at_most_us = min(limits_us, default=math.inf)
    return Decision(batches, plainest_best([*batches, *rivals], at_most_us=at_most_us), usual)


def _decide_for_any_shape(
    chip: Chip, workload: Operator, fixed: Tiling
) -> tuple[Decision, list[str]]:
    """With a note of what was kept, if `fixed` is the tiling of another shape."""
    if not is_for_another_shape(chip, workload, fixed):
        return decide(chip, workload, fixed), []
    sized, plain = adapted(chip, workload, fixed)
    try:
        return decide(chip, workload, sized), [adaptation_note(fixed, sized)]
    except InputError:
        return decide(chip, workload, plain), [adaptation_note(fixed, plain)]


def searched(chip: Chip, workload: Operator, fixed: Tiling) -> list[Batch]:
    """Everything that the search priced. At least one candidate in it is legal."""
    return _Searches(chip, workload, fixed).of(workload)


class _Searches:
    """The searches of one workload for warm and for cold inputs, which try many equal tiles."""

    def __init__(self, chip: Chip, workload: Operator, fixed: Tiling) -> None:
        self.chip, self.fixed = chip, fixed
        self._pricing = SharedPricing(chip, workload)
        with _naming_fields_of(fixed):
            check_keys(workload, fixed)
            self._space = workload.space(chip, fixed)

    def of(self, workload: Operator) -> list[Batch]:
        with _naming_fields_of(self.fixed):
            batches = search(self.chip, workload, self._space, self._pricing)
            if not any(math.isfinite(batch.best_us) for batch in batches):
                raise _why_nothing_fits(self.chip, workload, batches)
        return batches


@contextmanager
def _naming_fields_of(fixed: Tiling) -> Iterator[None]:
    """An error about a tiling that the search made is about `fixed`, or else the workload."""
    try:
        yield
    except InputError as error:
        key = error.field.removeprefix("tiling.")
        if key != error.field:
            error.field = f"fixed.{key}" if key in fixed.model_dump() else "workload"
        raise


def _why_nothing_fits(chip: Chip, workload: Operator, batches: Sequence[Batch]) -> InputError:
    """Return the error of the candidate that needs the least memory."""
    smallest: list[tuple[int, Candidates]] = []
    for candidates in (batch.candidates for batch in batches if len(batch.times_us)):
        buffers = lower(chip, workload, candidates).buffers
        sizes = np.atleast_1d(sum(buffer.size_bytes * buffer.sets for buffer in buffers))
        smallest.append((int(sizes.min()), candidates.at(int(sizes.argmin()))))
    if not smallest:
        return InputError("fixed", "no tiling has all of these values; give fewer of them")
    candidate = min(smallest, key=lambda entry: entry[0])[1]
    fault = broken(lower(chip, workload, candidate), Purpose.RECOMMEND)[0]
    return TilingError(fault.field, f"nothing fits: {fault.message}", fault.rule)


def _rule_of_thumb(chip: Chip, workload: Operator, batches: Sequence[Batch]) -> Batch | None:
    """Return the first usual tiling that is legal, and that the plainness rule does not exclude."""
    times_us = best_by_extras(batches)
    worthwhile = worthwhile_extras(times_us)[0]
    for candidates in workload.space(chip, Tiling()).rule_of_thumb():
        first = np.flatnonzero(legal(lower(chip, workload, candidates), Purpose.RECOMMEND))[:1]
        if len(first):
            usual = price_batch(chip, workload, {}, candidates.at(int(first[0])).as_batch())
            if usual.extras <= worthwhile or usual.best_us > times_us[worthwhile] * TIE:
                return usual
    return None


def _forgone(batches: Sequence[Batch], used: Extras, best_us: float) -> list[str]:
    """Describe what a faster tiling would need, if the plainness rule excluded it."""
    extras, time_us = min(best_by_extras(batches).items(), key=lambda entry: entry[1])
    if not extras - used or best_us <= time_us * TIE:
        return []
    return [
        f"A tiling with {' and '.join(sorted(extras - used))} is predicted to save "
        f"{duration(best_us - time_us)}, which is too little to be reliable."
    ]


def tile_copies(
    chip: Chip, workload: Operator, candidate: Candidates, program: Program
) -> tuple[list[TileCopy], list[str]]:
    """Return the copies, and a remark for each one that the vendor's Matmul must make in several
    steps.
    """
    copies, remarks = list[TileCopy](), list[str]()
    plans: dict[Window, CopyPlan] = {}
    for tile in workload.windows(chip, candidate, program):
        if len(copies) == MAX_LISTED_COPIES:
            remarks.append(f"Only the first {MAX_LISTED_COPIES} copies are listed.")
            break
        try:
            if tile.window not in plans:
                plans[tile.window] = plan_window(chip, tile.window)
            copies.append(_tile_copy(tile, plans[tile.window]))
        except InputError as error:
            reason = f"a tile of {tile.transfer.operand} has no direct copy: {error.message}"
            if not program.uses_library:
                raise InputError("workload", reason) from None
            remarks.append(f"Some copies are not listed, because {reason}.")
    return copies, list(dict.fromkeys(remarks))


def _tile_copy(tile: TileWindow, plan: CopyPlan) -> TileCopy:
    fields = dict(vars(plan))
    axes, strides = [dim.axis for dim in tile.transfer.dims], fields["local_strides"]
    if strides and len(axes) == len(tile.extent) and None not in axes:
        # A permute copies in another order of axes than the view's.
        fields["local_strides"] = [strides[axes.index(axis)] for axis in range(len(axes))]
    if tile.transfer.indexing:
        fields["why"] += " This copies one row, for index 0; repeat it for each index."
    return TileCopy(**fields, operand=tile.transfer.operand, start=tile.start, extent=tile.extent)


def _assumptions(workload: Operator) -> list[str]:
    assumptions = ["Every tensor starts on a 512 B boundary in GM, as the runtime allocates them."]
    if "cache" not in workload.model_fields_set:
        assumptions.append(
            "The inputs are cold (not in L2); set cache to warm if they were just used."
        )
    return assumptions
