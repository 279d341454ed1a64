"""Fit the last stage to some families of runs, and print how well it predicts them.

It leaves the shipped constants as they are.
"""

import argparse
from collections import Counter

import numpy as np

from cost_model.calibration import shipped
from cost_model.calibration.llm import assessment, runs
from cost_model.calibration.llm.cases import cases_of, refresh_tilings
from cost_model.calibration.llm.stage import fit_cases
from cost_model.calibration.stages import starting_chips
from cost_model.chips import find_chip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="families, or the start of their names")
    parser.add_argument(
        "--refresh",
        action="store_true",
        help="first search again, with the shipped constants, and store the assumed tilings",
    )
    parser.add_argument("--worst", type=int, default=assessment.WORST, help="runs to list")
    arguments = parser.parse_args()
    families = [name for name in runs.families() if name.startswith((*arguments.names,) or "")]
    if not families:
        parser.error(f"choose from {', '.join(runs.families())}")
    refused: dict[str, str] = {}
    for name in families if arguments.refresh else ():
        refused |= refresh_tilings(find_chip, name)
    cases = cases_of(starting_chips("llm"), families)
    reasons = cases.left_out | refused
    for reason, count in Counter(reasons.values()).items():
        example = next(key for key in reasons if reasons[key] == reason)
        print(f"Left out: {count}, such as {example}: {reason[:160]}")
    if not cases.fitted:
        return
    fitted = fit_cases(cases)
    for scope, table in shipped.fitted_costs(fitted, cases.fitted, "llm").items():
        print(scope, *(f"{name}={value:g}" for name, value in table.items()))
    if cases.counted_before:
        print(f"{len(cases.counted_before)} runs are of the first stage, and are not left out.")
    for family in assessment.assess(cases, fitted, {}):
        _print_family(family, arguments.worst)


def _print_family(family: assessment.Family, worst: int) -> None:
    print(f"\n{family.name}: {family.runs} runs, median error {family.median:.1%}", end="")
    print(f", roofline {family.roofline:.1%}")
    if family.shares:
        shares = ", ".join(f"{group} {share:.0%}" for group, share in family.shares.items())
        print(f"  first choice: {np.mean([*family.shares.values()]):.1%} of the best ({shares})")
    for each, limit in family.misses[:worst]:
        run = each.run
        keys = " ".join(str(value) for value in run.workload.model_dump().values())
        times = f"{each.error:+5.0%} of {run.measured.time_us:8.1f} us"
        print(f"  {run.id:16} {run.chip.removeprefix('ascend'):9} {times} {limit:8} {keys[:100]}")


if __name__ == "__main__":
    main()
