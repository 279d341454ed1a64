"""Which of a user's runs can be fitted to a chip, and what is wrong with the set."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from cost_model.answers import best_tiling
from cost_model.calibration.fitting import AnyCase, LoweredRun, SourceCase
from cost_model.calibration.runs import Run, SourceRun
from cost_model.chips import Chip, find_chip, shipped_name
from cost_model.errors import InputError
from cost_model.pricing import Summary
from cost_model.tiling import Tiling

AnyRun = Run | SourceRun
Summarise = Callable[[SourceRun], Summary]
"""Reads the kernel of a run. It raises `InputError` if the kernel has no estimate."""

_NOISE = 0.06
"""The expected error of a run, as a logarithm.

Most of it comes from the model, not the measurement.
"""
_JITTER_US = 0.3
_UNKNOWN_TILING_NOISE = 0.25
_ENOUGH_KNOWN_TILINGS = 5
_CONDITION = re.compile(r"cann|driver|firmware|clock", re.IGNORECASE)


def case_of(run: Run, chip: Chip) -> LoweredRun:
    return LoweredRun.of(run, chip, _noise(run))


def _noise(run: AnyRun) -> float:
    """The expected error of a run.

    It is larger for a short run, because the timer's jitter is a larger share of its time.
    """
    return math.hypot(_NOISE, _JITTER_US / run.measured.time_us)


def is_on(chip: Chip, run: AnyRun) -> bool:
    """Whether a run was measured on this chip.

    A name that is not a shipped part, such as the name of a profile, is assumed to mean the
    user's card.
    """
    try:
        named = find_chip(run.chip)
    except InputError:
        return True
    is_family = bool(named.assumptions) and named.arch.id == chip.arch.id
    return is_family or named.name == shipped_name(chip)


def usable_cases(
    chip: Chip, runs: Sequence[AnyRun], summarise: Summarise | None = None
) -> tuple[list[AnyCase], list[str]]:
    """The cases, and a warning for anything that was left out or is inconsistent."""
    own, warnings = _on_this_chip(chip, runs)
    warnings += _mixed_conditions(own)
    untiled = sum(isinstance(run, Run) and run.tiling is None for run in own)
    guess = len(own) - untiled < _ENOUGH_KNOWN_TILINGS
    if untiled:
        fate = (
            "are assumed to use the best one, and have a low weight" if guess else "were left out"
        )
        warnings.append(f"{untiled} run(s) without a tiling {fate}.")
    cases: list[AnyCase] = []
    for run in own:
        try:
            if isinstance(run, SourceRun):
                assert summarise, "a run of an operator needs its source"
                cases.append(SourceCase(run, chip, summarise(run), _noise(run)))
            elif run.tiling:
                cases.append(case_of(run, chip))
            elif guess:
                tiling = best_tiling(chip, run.workload, Tiling(l2_bypass=False))
                guessed = run.model_copy(update={"tiling": tiling, "guessed": True})
                cases.append(LoweredRun.of(guessed, chip, _UNKNOWN_TILING_NOISE))
        except InputError as error:
            fault = "cannot run" if isinstance(run, Run) else "has no predicted time"
            warnings.append(f"Left out {run.id}, which {fault} on {chip.name}: {error}")
    return cases, warnings


def _on_this_chip(chip: Chip, runs: Sequence[AnyRun]) -> tuple[list[AnyRun], list[str]]:
    own = [run for run in runs if is_on(chip, run)]
    names = Counter(_part(run.chip) for run in runs)
    if not own:
        said = f"{'mix chips' if len(names) > 1 else 'are of another chip'} ({_counted(names)})"
        return list(runs), [f"The runs {said}, and were all fitted as {chip.name}."]
    if len(names) == 1:
        return own, []
    left_out = f"; the {len(runs) - len(own)} runs of other chips were left out" * (
        len(own) < len(runs)
    )
    return own, [f"The runs mix chips ({_counted(names)}){left_out}."]


def _part(spelling: str) -> str:
    try:
        return find_chip(spelling).name
    except InputError:
        return spelling.strip()


def _mixed_conditions(runs: Sequence[AnyRun]) -> Iterator[str]:
    for key, values in conditions(runs).items():
        if len(values) > 1:
            yield f"The runs mix values of {key} ({_counted(values)}); calibrate each separately."


def conditions(runs: Sequence[AnyRun]) -> dict[str, Counter[str]]:
    """The versions and clocks that the runs state, at their top level or one below."""
    found: dict[str, Counter[str]] = {}
    for run in runs:
        extra: dict[str, Any] = run.model_extra or {}
        for table in (extra, *(each for each in extra.values() if isinstance(each, dict))):
            for key, value in table.items():
                if _CONDITION.search(key) and value:
                    text = f"{value:g}" if isinstance(value, float) else str(value)
                    found.setdefault(key, Counter())[text] += 1
    return found


def _counted(values: Counter[str]) -> str:
    return ", ".join(f"{value[:40]}: {count}" for value, count in values.most_common(8))
