"""Refit the shipped constants and rewrite the accuracy page: `make fit`, in a checkout."""

import argparse
import tomllib
from pathlib import Path

import tomli_w

from cost_model.calibration import accuracy, page, shipped
from cost_model.calibration.fitting import fit

_HEADER = "# Written by `make fit`. Do not edit.\n\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--constants-only",
        action="store_true",
        help="skip the cross-validation, and leave the intervals and the accuracy page as they are",
    )
    constants_only = parser.parse_args().constants_only
    root = Path(__file__).parents[2]
    path = root / "cost_model/chips/fitted.toml"
    cases = shipped.published_cases()
    fitted = fit(cases, shipped.parameters_for(cases))
    if constants_only:
        intervals = tomllib.loads(path.read_text("utf-8"))["intervals"]
    else:
        result = accuracy.assess(cases, fitted)
        intervals = accuracy.intervals(result.known_tilings)
        (root / "docs/accuracy.md").write_text(page.render(result), "utf-8")
        page.plot(result, root / "docs/images/accuracy.png")
    tables = {
        "costs": shipped.fitted_costs(fitted, cases),
        "intervals": intervals,
        "sizes": accuracy.sizes_measured(cases),
    }
    path.write_text(_HEADER + tomli_w.dumps(tables), "utf-8")


if __name__ == "__main__":
    main()
