"""Generated operators: their results, their lint, and their loss against `recommend`.

    python -m benchmarks.operators results [SHAPES]   # on the stand-in, under sanitizers
    python -m benchmarks.operators lint
    python -m benchmarks.operators loss [SHAPES]
    python -m benchmarks.operators kinds [SHAPES]     # `results`, for every kind of operator

A further argument is a regular expression that selects operators, such as `910b2 rope`.
"""

import re
import statistics
import sys
import tempfile
from pathlib import Path

import tilewright
from cost_model.chips import find_chip
from cost_model.tiling import Tiling
from tests.emitter.harness import build_standin
from tests.emitter.operator_cases import OPERATORS
from tests.emitter.operators import Operator

CHIPS = ("910b2", "950pr")
ROWS = "1..8192"
SERVED = {
    "add_rms_norm": ("4096", "896", "7168"),
    "swiglu": ("8192", "1536", "28672"),
    "dynamic_quant": ("4096", "128", "7168"),
    "softmax": ("4096", "200", "32000"),
    "rope": ("32,128", "8,64", "64,192"),
}
"""The axes after the rows. `lint` takes the first."""
ANY_WIDTH = {
    "add_rms_norm": "1..20000",
    "swiglu": "2..20000",
    "dynamic_quant": "1..20000",
    "softmax": "1..20000",
    "rope": "1..32,2..256",
}
MOST_ELEMENTS = 20_000
"""The stand-in follows each byte, so it runs either many rows or long ones."""


def operators(folder, workloads, pattern):
    for chip in CHIPS:
        for number, (title, (workload, tiling)) in enumerate(workloads.items()):
            if re.search(pattern, f"{chip} {title}"):
                own = folder / f"{chip}-{number}"
                yield f"{chip} {title}", Operator(find_chip(chip), workload, own, Tiling(**tiling))


def served(op, axes):
    return {"op": op, "shape": f"{ROWS},{axes}", "dtype": "bfloat16"}, {"l2_bypass": False}


def results(folder, workloads, count, pattern, standin=None):
    standin = standin or build_standin(folder)
    for title, operator in operators(folder, workloads, pattern):
        shapes, dtypes, keys = operator.shapes(count, MOST_ELEMENTS), operator.ranges.dtypes, set()
        for number, dtype in enumerate(dtypes):
            own = shapes[:4] if number else shapes
            keys |= {host.tiling_key for host in operator.check(standin, own, dtype)}
        ends = [f"{min(axis)}..{max(axis)}" for axis in zip(*shapes, strict=True)]
        print(f"{title}: {len(shapes)} shapes in {ends} match, keys {sorted(keys)}", flush=True)


def lint(folder, pattern):
    workloads = {op: served(op, widths[0]) for op, widths in SERVED.items()}
    for title, operator in operators(folder, workloads, pattern):
        report = tilewright.lint(paths=[operator.folder], run_host=True)
        found = [f"{f.severity} {f.rule}: {f.message}" for f in report.findings]
        print(f"{title}: complete {report.coverage.complete}", *found, sep="\n  ", flush=True)


def loss(folder, count, pattern):
    """Rows are spread evenly, and evenly on a log scale."""
    spreads = {
        "even": [round(8192 * (n + 0.5) / count) for n in range(count)],
        "log": [round(8192 ** ((n + 0.5) / count)) for n in range(count)],
    }
    workloads = {f"{op} {w}": served(op, w) for op, widths in SERVED.items() for w in widths}
    totals = {}
    for title, operator in operators(folder, workloads, pattern):
        for spread, rows in spreads.items():
            losses = [_losses(operator, each) for each in _priced(operator, rows)]
            for kind, own in zip(
                ("all", "after the start"), zip(*losses, strict=True), strict=True
            ):
                totals.setdefault((title.split()[0], spread, kind), []).extend(own)
            means = " / ".join(f"{statistics.mean(own):.1%}" for own in zip(*losses, strict=True))
            worst, at = max((own[1], n) for own, n in zip(losses, rows, strict=True))
            print(f"{title}, {spread}: {means}, worst {worst:.0%} at {at}", flush=True)
    for key, own in totals.items():
        print(*key, f"{statistics.mean(own):.1%}")


def _priced(operator, rows):
    cases = [operator.case((each,)) for each in rows]
    return tilewright.inspect(operator.chip, operator.folder, cases=cases, run_host=True).cases


def _losses(operator, case):
    """As priced, and if the operator's launch took as long as that of the recommended kernel."""
    chip, workload = operator.chip, operator.ranges.at(case.inputs[0].shape[:1])
    best = tilewright.recommend(chip, workload, fixed={"l2_bypass": False}).best
    best_us, own_us = best.estimate.time_us, case.estimate.time_us
    later_us = case.estimate.launch_us - best.estimate.launch_us
    return own_us / best_us - 1, (own_us - later_us) / best_us - 1


def main(what, *arguments):
    count = next((int(each) for each in arguments if each.isdigit()), 0)
    pattern = next((each for each in arguments if not each.isdigit()), "")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if what == "lint":
            lint(folder, pattern)
        elif what == "loss":
            loss(folder, count or 6, pattern)
        elif what == "kinds":
            results(folder, OPERATORS, count or 8, pattern)
        else:
            workloads = {op: served(op, axes) for op, axes in ANY_WIDTH.items()}
            results(folder, workloads, count or 100, pattern)


if __name__ == "__main__":
    main(*sys.argv[1:])
