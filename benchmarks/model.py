"""The speed and the memory of the model and the search. Times are CPU time."""

from __future__ import annotations

import resource
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import optuna

from cost_model import TilingError, estimate, find_chip, recommend
from cost_model.pricing import derive
from cost_model.pricing.total import price
from cost_model.search.lowering import lower
from cost_model.tiling import Candidates
from cost_model.workloads import read_workload

CHIP = find_chip("910b2")
ADD = {"op": "add", "shape": [2**26], "dtype": "float16"}
MATMUL = {"op": "matmul", "m": 8192, "n": 8192, "k": 8192, "dtype": "float16"}
ATTENTION = {"op": "attention", "dtype": "bfloat16", "heads": 32, "kv_heads": 8, "head_dim": 128}
ATTENTIONS = {
    "prefill": ATTENTION | {"q_len": 4096, "kv_len": 4096, "causal": True},
    "decode": ATTENTION | {"batch": 4, "q_len": 1, "kv_len": 8192, "page_size": 128},
    "MLA": ATTENTION
    | {"batch": 8, "heads": 128, "kv_heads": 1, "q_len": 1, "kv_len": 4096}
    | {"head_dim": 576, "v_head_dim": 512},
}
TILING = {"tile": [8192], "cores": 48, "buffers": 2}


def median_s(work: Callable[[], object], runs: int) -> float:
    work()
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def plain_tpe_us() -> float:
    """200 trials over every parameter, one estimate each."""

    def objective(trial: optuna.Trial) -> float:
        tiling = {
            "tile": [16 * trial.suggest_int("blocks", 1, 2048, log=True)],
            "cores": trial.suggest_int("cores", 1, CHIP.vector_cores),
            "buffers": trial.suggest_int("buffers", 1, 2),
            "l2_bypass": trial.suggest_categorical("l2_bypass", (False, True)),
        }
        try:
            return estimate(CHIP, ADD, tiling).time_us
        except TilingError:
            return float("inf")

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, n_trials=200)
    return study.best_value


def candidates_per_s(count: int = 10_000) -> float:
    """Lowered, placed, checked and priced; not scored for the tie-break."""
    rng = np.random.default_rng(0)
    tiles, cores = 16 * rng.integers(1, 1000, count), rng.integers(1, 49, count)
    batch = Candidates((2**26,), (tiles,), cores, buffers=2, avoid_bank_conflicts=True)
    workload = read_workload(ADD)
    return count / median_s(lambda: price(CHIP, derive(CHIP, lower(CHIP, workload, batch))), 20)


def print_attention(matmul_s: float) -> None:
    for name, workload in ATTENTIONS.items():
        lengths = {key: workload[key] for key in ("q_len", "kv_len")}
        longer = workload | {key: 10 * n for key, n in lengths.items() if n != 1}
        own_s, longer_s = (median_s(partial(recommend, CHIP, w), 5) for w in (workload, longer))
        print(f"attention, {name:15} {own_s / matmul_s:.2f} times a matmul's", end="; ")
        print(f"ten times the sequence, {longer_s / own_s:.2f} times as long")


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    add_s = median_s(lambda: recommend(CHIP, ADD), 20)
    tpe_s = median_s(plain_tpe_us, 3)
    larger = ADD | {"shape": [2**26 * 1000]}
    larger_s = median_s(lambda: recommend(CHIP, larger), 20)
    matmul_s = median_s(lambda: recommend(CHIP, MATMUL), 10)
    estimate_s = median_s(lambda: estimate(CHIP, ADD, TILING), 500)
    per_s = candidates_per_s()
    peak_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"recommendation, add        {add_s * 1e3:.0f} ms")
    print(f"plain 200-trial TPE        {tpe_s * 1e3:.0f} ms, {tpe_s / add_s:.0f} times as long")
    print(f"tensor 1000 times larger   {larger_s / add_s:.2f} times as long")
    print(f"recommendation, matmul     {matmul_s * 1e3:.0f} ms")
    print_attention(matmul_s)
    print(f"estimate                   {estimate_s * 1e3:.2f} ms")
    print(f"candidates priced          {per_s / 1e6:.1f} million per second")
    print(f"peak memory                {peak_kib / 1024:.0f} MB")


if __name__ == "__main__":
    main()
