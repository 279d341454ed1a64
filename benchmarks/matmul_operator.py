"""Generated matmul operators: their results, their lint, and their loss against `recommend`.

python -m benchmarks.matmul_operator results [SHAPES]   # on the stand-in, under sanitizers
python -m benchmarks.matmul_operator lint
python -m benchmarks.matmul_operator loss [SHAPES]
"""

import random
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import tilewright
from cost_model.chips import find_chip
from cost_model.tiling import Tiling
from tests.emitter.harness import build_standin
from tests.emitter.operators import Operator

ROWS = 8192
SERVED = [
    ("910b2", {"n": 4096, "k": 4096, "dtype": "bfloat16", "transpose_b": True, "bias": True}),
    ("950pr", {"n": 4096, "k": 4096, "dtype": "bfloat16", "transpose_b": True, "bias": True}),
    ("910b2", {"n": 1536, "k": 7168, "dtype": "float16"}),
    ("950pr", {"n": 11008, "k": 896, "dtype": "float16"}),
]
SMALL = [
    ("910b2", {"n": 9, "k": 7, "dtype": "float16", "bias": True}, {}),
    ("950pr", {"n": 270, "k": 5, "dtype": "bfloat16", "transpose_b": True}, {"cores": 3}),
    ("910b2", {"n": 40, "k": 70, "dtype": "int8", "transpose_a": True, "bias": True}, {}),
    ("950pr", {"n": 33, "k": 20, "dtype": "float32", "transpose_a": True}, {"l2_bypass": True}),
]
MOST_PRODUCTS = 600_000
"""The stand-in multiplies one pair of numbers at a time, so m is as large as n and k allow."""


def operators(folder, cases):
    for number, (chip, keys, *tiling) in enumerate(cases):
        workload, fixed = {"op": "matmul", "m": f"1..{ROWS}", **keys}, Tiling(**dict(*tiling))
        yield f"{chip} {keys}", Operator(find_chip(chip), workload, folder / str(number), fixed)


def results(folder, count=12):
    standin, rng = build_standin(folder), random.Random(0)
    for title, operator in operators(folder, SMALL):
        matmul = operator.ranges.at((1,))
        most = min(MOST_PRODUCTS // (matmul.n * matmul.k), ROWS)
        rows = {0, 1, 15, 16, 17, 127, 128, 129, most}
        while len(rows) < count:
            rows.add(round(most ** rng.random()))
        keys = {host.tiling_key for host in operator.check(standin, [(m,) for m in sorted(rows)])}
        print(f"{title}: {len(rows)} shapes up to {most} match, keys {sorted(keys)}", flush=True)


def lint(folder):
    for title, operator in operators(folder, SERVED[:2]):
        report = tilewright.lint(paths=[operator.folder], run_host=True)
        found = [f"{f.severity} {f.rule}: {f.message}" for f in report.findings]
        print(f"{title}: complete {report.coverage.complete}", *found, sep="\n  ", flush=True)


def loss(folder, count=4):
    """Half of the rows are drawn evenly, and half evenly on a log scale."""
    rng = random.Random(1)
    for title, operator in operators(folder, SERVED):
        places = [(step + rng.random()) / count for step in range(count)]
        rows = [*(round(ROWS * each) for each in places), *(round(ROWS**each) for each in places)]
        cases = [operator.case((m,)) for m in rows]
        read = tilewright.inspect(operator.chip, operator.folder, cases=cases, run_host=True).cases
        losses = []
        for m, case in zip(rows, read, strict=True):
            matmul = operator.ranges.at((m,))
            best = tilewright.recommend(operator.chip, matmul, fixed={"l2_bypass": False}).best
            losses.append(case.estimate.time_us / best.estimate.time_us - 1)
        listed = ", ".join(f"{m}: {each:.0%}" for m, each in sorted(zip(rows, losses, strict=True)))
        print(f"{title}: mean {fmean(losses):.1%}\n  {listed}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        run = {"results": results, "lint": lint, "loss": loss}[sys.argv[1]]
        run(Path(name), *map(int, sys.argv[2:]))
