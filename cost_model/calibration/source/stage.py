"""Fit the constants of the stage, and write its part of the accuracy page."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from cost_model.calibration import page, shipped
from cost_model.calibration.fitting import Fit, SourceCase, fit
from cost_model.calibration.runs import SourceRun, published_runs, suspect_groups
from cost_model.calibration.source import assessment
from cost_model.calibration.source.stored import decoded
from cost_model.calibration.stages import Outcome, StartingChips

RUNS = Path(__file__).with_name("runs.jsonl")
_NOISE = {"library": 0.06, "example": 0.04}
_LOW_TRUST_NOISE = 0.2
"""The noise of runs from traces of whole models, in which other work shares the chip."""


def cases_of(chips: StartingChips) -> list[SourceCase]:
    """The cases of this stage.

    Runs that disagree with their own cycle counts are left out, as in the first stage.
    """
    groups = suspect_groups()
    suspect = {run.id for run in published_runs() if run.group in groups}
    cases = []
    for line in RUNS.read_text("utf-8").splitlines():
        keys = json.loads(line)
        summary, run = decoded(keys.pop("summary")), SourceRun.model_validate(keys)
        if run.id not in suspect:
            noise = _LOW_TRUST_NOISE if keys.get("trust") == "low" else _NOISE[run.set]
            cases.append(SourceCase(run, chips(run.chip), summary, noise))
    return cases


def fit_cases(cases: Sequence[SourceCase]) -> Fit:
    fitted = [case for case in cases if assessment.is_fitted(case)]
    return fit(fitted, shipped.parameters_for(fitted, stage="source"), tolerance=1e-3)


def fit_stage(chips: StartingChips) -> Outcome:
    cases = cases_of(chips)
    fitted = fit_cases(cases)
    unseen = cache(lambda: assessment.cross_validated(cases, fitted))

    def section(earlier_us: Mapping[str, float]) -> str:
        misses = assessment.with_first_stage_unseen(unseen(), chips, earlier_us)
        return page.template("source/accuracy.md.jinja").render(
            count=len(cases),
            folds=assessment.FOLDS,
            rows=assessment.rows(misses),
            intervals=assessment.intervals(misses),
            coverage=assessment.coverage(misses),
            pairs=assessment.ranked_pairs(cases, fitted),
            clear=assessment.CLEAR_DIFFERENCE,
            worst=sorted(misses, key=lambda miss: -abs(miss.error))[: assessment.WORST],
            constants=shipped.fitted_costs(fitted, cases, "source")["shared"],
        )

    def intervals(earlier_us: Mapping[str, float]) -> dict[str, list[float]]:
        return assessment.intervals(assessment.with_first_stage_unseen(unseen(), chips, earlier_us))

    return Outcome(shipped.fitted_costs(fitted, cases, "source"), section, intervals=intervals)
