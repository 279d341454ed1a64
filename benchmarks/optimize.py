"""How near `optimize` gets to our best tiling, and its sampler beside TPE and random sampling.

    python -m benchmarks.optimize [SEEDS]

All samplers search the example operator with the same trials. The result of a trial is computed
once and shared, so that many seeds cost little.
"""

from __future__ import annotations

import statistics
import sys
import time
from functools import cache

import optuna

import tilewright
from benchmarks.host import EXAMPLES
from cost_model import find_chip
from tilewright.inspection import HostOptions, read_case, read_operator
from tilewright.optimizer.operator import Options, UserOperator
from tilewright.optimizer.sampler import StepSampler, params_of
from tilewright.optimizer.study import Study
from tilewright.optimizer.variables import values_at

CHIP = find_chip("910b2")
X = {"shape": [4096, 4096], "dtype": "float16"}
WORKLOAD = {"op": "fused", "formula": "x + 0.5 * y", **X}
BUDGETS = (10, 20, 40)
TILES = ",".join(str(size << power) for power in range(9, 17) for size in (2, 3))
SPACE = (f"TILE_BYTES={TILES}", "MAX_CORES=8..48:8", "BUFFER_NUM=1,2")


def compare(seeds: int, ours_us: float) -> None:
    options = Options(HostOptions(run=True), vary=SPACE)
    files = read_operator(EXAMPLES / "scaled_add")
    operator = UserOperator(CHIP, files, [read_case({"inputs": [X, X]})], options)
    variables = operator.variables
    current = tuple(each.current for each in variables)

    @cache
    def evaluate(point):
        return operator.evaluator.outcome(values_at(variables, point), operator.counted)

    def best_times(sampler):
        """After each budget. Every sampler starts from the current values."""
        study = Study(variables, [1], sampler)
        study._study.enqueue_trial(params_of(variables, current))
        tried = zip(range(max(BUDGETS)), study.run(evaluate, max(BUDGETS)), strict=False)
        times = [study.total_us(study.outcomes[point]) for _, point in tried]
        return [min(times[:budget]) / ours_us for budget in BUDGETS]

    samplers = {
        "optimize": lambda seed: StepSampler(variables, seed),
        "TPE alone": lambda seed: optuna.samplers.TPESampler(seed=seed),
        "random": optuna.samplers.RandomSampler,
    }
    print(f"  current    {evaluate(current).times_us[0] / ours_us:.2f}")
    for label, sampler in samplers.items():
        by_budget = zip(*(best_times(sampler(seed)) for seed in range(seeds)), strict=True)
        cells = (f"{statistics.median(each):.3f} (worst {max(each):.3f})" for each in by_budget)
        print(f"  {label:10}", *cells, sep="  ", flush=True)
    print(f"  {evaluate.cache_info().currsize} distinct trials")


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    seeds = int(sys.argv[1]) if sys.argv[1:] else 20
    best = tilewright.recommend(CHIP, WORKLOAD, fixed={"l2_bypass": False}).best
    print(f"Best time after {BUDGETS} trials, over that of our best tiling; {seeds} seeds")
    start = time.process_time()
    compare(seeds, best.estimate.time_us)
    print(f"{time.process_time() - start:.0f} s of CPU time")


if __name__ == "__main__":
    main()
