"""Refit the shipped constants and rewrite the accuracy page: `make fit`, in a checkout."""

import argparse
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomli_w

from cost_model.calibration import accuracy, page, shipped
from cost_model.calibration.fitting import fit
from cost_model.calibration.llm.stage import fit_stage as fit_llm
from cost_model.calibration.source.stage import fit_stage as fit_source
from cost_model.calibration.stages import ORDER, Stage, replaced, starting_chips
from cost_model.chips import StageName, fitted_tables

_HEADER = "# Written by `make fit`. Do not edit.\n\n"
_ROOT = Path(__file__).parents[2]
_LATER_STAGES: dict[StageName, Stage] = {
    "source": fit_source,
    "llm": fit_llm,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--constants-only",
        action="store_true",
        help="skip the cross-validation, and leave the intervals and the accuracy page as they are",
    )
    parser.add_argument(
        "--stage", choices=ORDER, help="refit only this stage; implies --constants-only"
    )
    arguments = parser.parse_args()
    chosen = [arguments.stage] if arguments.stage else ORDER
    with_page = not (arguments.constants_only or arguments.stage)
    tables = deepcopy(fitted_tables())
    sections, unseen = _fit_first(tables, with_page=with_page) if ORDER[0] in chosen else ([], {})
    for name in (name for name in chosen if name in _LATER_STAGES):
        outcome = _LATER_STAGES[name](starting_chips(name, tables["costs"]))
        tables["costs"] = replaced(tables["costs"], name, outcome.costs)
        if outcome.sizes is not None:
            tables.setdefault("later_sizes", {})[name] = outcome.sizes
        if with_page:
            sections.append(outcome.section(unseen))
            tables["intervals"] |= outcome.intervals(unseen) if outcome.intervals else {}
    if with_page:
        text = "\n\n".join(section.strip() for section in sections) + "\n"
        (_ROOT / "docs/accuracy.md").write_text(text, "utf-8")
    (_ROOT / "cost_model/chips/fitted.toml").write_text(_HEADER + tomli_w.dumps(tables), "utf-8")


def _fit_first(tables: dict[str, Any], *, with_page: bool) -> tuple[list[str], dict[str, float]]:
    """Fit the first stage and update `tables`.

    Return the start of the page, and each run's cross-validated time.
    """
    cases = shipped.published_cases()
    fitted = fit(cases, shipped.parameters_for(cases))
    tables["costs"] = replaced(tables["costs"], ORDER[0], shipped.fitted_costs(fitted, cases))
    tables["sizes"] = accuracy.sizes_measured(cases)
    if not with_page:
        return [], {}
    result = accuracy.assess(cases, fitted)
    tables["intervals"] = accuracy.intervals(result.known_tilings)
    page.plot(result, _ROOT / "docs/images/accuracy.png")
    return [page.render(result)], {each.run.id: each.time_us for each in result.unseen}


if __name__ == "__main__":
    main()
