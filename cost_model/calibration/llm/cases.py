"""The runs of LLM kernels as cases for the fit."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import ValidationError

from cost_model.answers import best_tiling
from cost_model.calibration.fitting import LoweredRun
from cost_model.calibration.llm import runs
from cost_model.calibration.llm.included import included_workloads
from cost_model.calibration.llm.runs import LlmRun
from cost_model.calibration.runs import published_runs
from cost_model.calibration.stages import StartingChips
from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.tiling import Tiling
from cost_model.workloads import Operator

_NOISE = {"high": 0.08, "medium": 0.12, "low": 0.3}
_TIMING_NOISE = {"profiler": 0.0, "events": 0.12, "wall": 0.3}
_OTHER_AUTHOR_NOISE = 0.25
"""The constants of this stage describe the vendor's library, so they fit a sample kernel
less well.
"""


class Cases(NamedTuple):
    fitted: list[LoweredRun]
    counted_before: list[LoweredRun]
    """Runs that the first stage has too. They are reported, and not fitted again."""
    left_out: dict[str, str]
    """For the id of each run that has no case, the reason."""


def cases_of(chips: StartingChips, families: Collection[str] | None = None) -> Cases:
    families = families or runs.families()
    assumed = {key: own for name in families for key, own in runs.assumed_tilings(name).items()}
    earlier = {run.id for run in published_runs()}
    cases = Cases([], [], {})
    for row in runs.rows_of(families):
        try:
            run = runs.read_run(row)
            case = _case(chips(run.chip), run, assumed.get(run.id, []))
        except (InputError, ValidationError) as error:
            cases.left_out[row["id"]] = _reason(error)
        else:
            (cases.counted_before if run.id in earlier else cases.fitted).append(case)
    return cases


def _reason(error: InputError | ValidationError) -> str:
    return error.message if isinstance(error, InputError) else error.errors()[0]["msg"]


def _case(chip: Chip, run: LlmRun, stored: list[dict[str, Any]]) -> LoweredRun:
    workloads = [run.workload, *included_workloads(run)]
    tilings = list(map(Tiling.model_validate, stored)) or ([run.tiling] if run.tiling else [])
    if len(tilings) != len(workloads):
        raise InputError("tiling", "no tiling is stored for it")
    other_author = _OTHER_AUTHOR_NOISE * (run.set != "library")
    noise = max(_NOISE[run.trust], _TIMING_NOISE[run.timing], other_author)
    own, *included = (
        LoweredRun.of(run.model_copy(update={"workload": workload, "tiling": tiling}), chip, noise)
        for workload, tiling in zip(workloads, tilings, strict=True)
    )
    return replace(own, included=tuple(included))


def refresh_tilings(chips: StartingChips, family: str) -> dict[str, str]:
    """Store the tilings that the search recommends on those chips.

    Return the reason for each run that got no tiling, by its id.
    """
    found_before: dict[tuple[str, str], Tiling] = {}

    def search(name: str, workload: Operator) -> Tiling:
        key = name, workload.model_dump_json()
        if key not in found_before:
            found_before[key] = best_tiling(chips(name), workload)
        return found_before[key]

    tilings, refused = {}, {}
    for row in runs.rows_of([family]):
        try:
            run = runs.read_run(row)
            included = included_workloads(run)
            if run.tiling is None or included:
                own = run.tiling or search(run.chip, run.workload)
                found = [own, *(search(run.chip, each) for each in included)]
                tilings[run.id] = [each.model_dump(mode="json") for each in found]
        except (InputError, ValidationError) as error:
            refused[row["id"]] = _reason(error)
    runs.store_tilings(family, tilings)
    return refused
