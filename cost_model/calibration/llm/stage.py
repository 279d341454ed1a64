"""Fit the constants of the stage, and write its part of the accuracy page."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from cost_model.calibration import accuracy, page, shipped
from cost_model.calibration.fitting import Fit, fit
from cost_model.calibration.llm import assessment
from cost_model.calibration.llm.cases import Cases, cases_of
from cost_model.calibration.stages import Outcome, StartingChips


def fit_cases(cases: Cases) -> Fit:
    return fit(cases.fitted, shipped.parameters_for(cases.fitted, stage="llm"))


def fit_stage(chips: StartingChips) -> Outcome:
    cases = cases_of(chips)
    fitted = fit_cases(cases)
    trusted = (case for case in cases.fitted if dict(case.run)["trust"] != "low")
    return Outcome(
        costs=shipped.fitted_costs(fitted, cases.fitted, "llm"),
        section=lambda earlier_us: _section(cases, fitted, earlier_us),
        sizes=accuracy.sizes_measured(trusted),
    )


def _section(cases: Cases, fitted: Fit, earlier_us: Mapping[str, float]) -> str:
    families = assessment.assess(cases, fitted, earlier_us)
    misses = [miss for family in families for miss in family.misses]
    return page.template("llm/accuracy.md.jinja").render(
        cases=cases,
        families=families,
        folds=assessment.FOLDS,
        constants=[name for name, spec in shipped.specs_of("llm").items() if spec.fit != "none"],
        left_out=Counter(cases.left_out.values()),
        shares=[share for family in families for share in family.shares.values()],
        worst=sorted(misses, key=assessment.distance, reverse=True)[: assessment.WORST],
    )
