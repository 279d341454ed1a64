"""The speed and the memory of the model and the search. Times are CPU time."""

from __future__ import annotations

import operator
import resource
import statistics
import time
from functools import partial

import numpy as np
import optuna

from benchmarks import model_times
from benchmarks.earlier import ROOT, answering, checkout
from benchmarks.model_times import ADD, CHIP, MATMUL, median_s
from cost_model import TilingError, estimate, recommend
from cost_model.pricing import derive
from cost_model.pricing.total import price
from cost_model.search.lowering import lower
from cost_model.tiling import Candidates
from cost_model.workloads import read_workload

ATTENTION = {"op": "attention", "dtype": "bfloat16", "heads": 32, "kv_heads": 8, "head_dim": 128}
ATTENTIONS = {
    "prefill": ATTENTION | {"q_len": 4096, "kv_len": 4096, "causal": True},
    "decode": ATTENTION | {"batch": 4, "q_len": 1, "kv_len": 8192, "page_size": 128},
    "MLA": ATTENTION
    | {"batch": 8, "heads": 128, "kv_heads": 1, "q_len": 1, "kv_len": 4096}
    | {"head_dim": 576, "v_head_dim": 512},
}
_ROUNDS = 5
_RELEASE_ROUNDS = 11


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


def print_against_tpe() -> None:
    """The two take turns, so that a change in the machine's speed affects both."""
    plain_tpe_us()
    add_s, tpe_s = [], []
    for _ in range(_ROUNDS):
        add_s.append(median_s(partial(recommend, CHIP, ADD), 30))
        start = time.process_time()
        best_us = plain_tpe_us()
        tpe_s.append(time.process_time() - start)
    ratios = sorted(map(operator.truediv, tpe_s, add_s))
    own_us = recommend(CHIP, ADD).best.estimate.time_us
    print(f"recommendation, add        {statistics.median(add_s) * 1e3:.0f} ms")
    print(f"plain 200-trial TPE        {statistics.median(tpe_s) * 1e3:.0f} ms", end=", ")
    print(f"{statistics.median(ratios):.0f} times as long ({ratios[0]:.0f} to {ratios[-1]:.0f})")
    print(f"regret against TPE's best  {own_us / best_us - 1:+.2%}", end=" ")
    print(f"({own_us:.2f} us against {best_us:.2f} us)")


def print_against_release() -> None:
    """Two processes take turns, and the median of their ratios counts."""
    print("Against release 0.1.0:")
    script = model_times.__file__
    with checkout() as release, answering(release, script) as then, answering(ROOT, script) as now:
        for name in model_times.CALLS:
            ratios = sorted(float(now(name)) / float(then(name)) for _ in range(_RELEASE_ROUNDS))
            spread = f"({ratios[0]:.2f} to {ratios[-1]:.2f})"
            print(f"  {name:24} {statistics.median(ratios):.2f} times as long {spread}")


def main() -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    print_against_tpe()
    larger = ADD | {"shape": [2**26 * 1000]}
    pairs = [[median_s(partial(recommend, CHIP, w), 5) for w in (larger, ADD)] for _ in range(5)]
    larger_s, add_s = map(min, zip(*pairs, strict=True))
    print(f"tensor 1000 times larger   {larger_s / add_s:.2f} times as long")
    print_attention(median_s(partial(recommend, CHIP, MATMUL), 5))
    print(f"candidates priced          {candidates_per_s() / 1e6:.1f} million per second")
    peak_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"peak memory                {peak_kib / 1024:.0f} MB")
    print_against_release()


if __name__ == "__main__":
    main()
