"""Refit the shipped constants and rewrite the accuracy page: `make fit`, in a checkout."""

from pathlib import Path

import tomli_w

from cost_model.calibration import accuracy, page, shipped

_HEADER = "# Written by `make fit`. Do not edit.\n\n"


def main() -> None:
    root = Path(__file__).parents[2]
    result = accuracy.assess()
    fitted = {
        "costs": shipped.fitted_costs(result.fitted, result.cases),
        "intervals": accuracy.intervals(result.by_group),
        "sizes": accuracy.sizes_measured(result.cases),
    }
    (root / "cost_model/chips/fitted.toml").write_text(_HEADER + tomli_w.dumps(fitted), "utf-8")
    (root / "docs/accuracy.md").write_text(page.render(result), "utf-8")
    page.plot(result, root / "docs/images/accuracy.png")


if __name__ == "__main__":
    main()
