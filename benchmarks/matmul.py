"""Quantised and grouped matmuls: the CPU time of a recommendation, and whether a pin beats it."""

from __future__ import annotations

import argparse
import random
import time
from typing import Any

import numpy as np

from benchmarks.model import CHIP, MATMUL
from benchmarks.search_quality import MOST_GAP, pinned_gaps
from cost_model import Tiling, find_chip, recommend
from cost_model.answers.recommendation import decide
from cost_model.workloads import read_workload

Json = dict[str, Any]
_W8A8 = {"dtype": "int8", "dequant": "per_token", "out_dtype": "bfloat16", "b_layout": "nz"}
_SWIGLU = _W8A8 | {"out_dtype": "int8", "epilogue": "dynamic_quant(swiglu(c))"}
_KINDS: tuple[Json, ...] = (
    _W8A8,
    {"dtype": "bfloat16", "transpose_b": True},
    {"dtype": "float16", "b_dtype": "int8", "dequant": "per_channel"},
    _SWIGLU,
    {"dtype": "int8", "dequant": "per_channel"},
    {"dtype": "float16", "epilogue": "gelu(c)"},
    {"dtype": "bfloat16", "b_dtype": "int4", "dequant": "per_channel", "transpose_b": True},
)


def _experts(count: int, rows: int, seed: int = 0) -> list[int]:
    """Uneven, and some are empty where the rows are few."""
    rng = np.random.default_rng(seed)
    sizes: list[int] = rng.multinomial(rows, rng.dirichlet([1.0] * count)).tolist()
    return sizes


def _seconds(workload: Json) -> float:
    start = time.process_time()
    recommend(CHIP, workload)
    return time.process_time() - start


def _speed() -> None:
    """The three of each round run one after another, so that a busy machine slows them alike."""
    for name, keys in (("bfloat16", _KINDS[1]), ("per token", _W8A8), ("swiglu", _SWIGLU)):
        grouped = {"op": "grouped_matmul", "n": 4096, "k": 7168} | keys
        sized = [grouped | {"group_sizes": _experts(64, rows)} for rows in (8192, 81920)]
        dense_s, small_s, large_s = np.array(
            [list(map(_seconds, (MATMUL, *sized))) for _ in range(5)]
        ).T
        print(f"64 experts, {name}: {np.median(small_s / dense_s):.2f} times an 8192-cubed matmul")
        print(f"  with ten times the rows: {np.median(large_s / small_s):.2f} times as long")


def _workload(seed: int) -> Json:
    rng = random.Random(seed)
    n, k = (rng.choice((256, 1408, 2048, 4096, 7168, 12288)) for _ in "nk")
    rows = rng.choice((1, 9, 64, 200, 1024, 4096))
    keys = {"n": n, "k": k, **_KINDS[seed % len(_KINDS)]}
    if seed % 2:
        return {"op": "matmul", "m": rows, **keys}
    groups = _experts(rng.choice((4, 16, 64)), 4 * rows, seed)
    return {"op": "grouped_matmul", "group_sizes": groups, **keys}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=36, help="Workloads to pin keys of.")
    parser.add_argument("--first", type=int, default=0, help="The first seed.")
    options = parser.parse_args()
    if not options.first:
        _speed()
    gaps = [0.0]
    for seed in range(options.first, options.first + options.count):
        chip = find_chip(("910b2", "950pr", "910b3")[seed % 3])
        workload = read_workload(_workload(seed))
        pinned, _ = pinned_gaps(chip, workload, decide(chip, workload, Tiling()).winner, seed)
        gap, pin = max(pinned, key=lambda entry: entry[0])
        gaps.append(gap)
        if gap > MOST_GAP:
            keys = workload.model_dump_json(exclude_defaults=True, exclude={"group_sizes"})
            print(f"seed {seed}, {chip.name}, {keys}: {pin} is {gap:.1%} faster", flush=True)
    failures = sum(gap > MOST_GAP for gap in gaps)
    print(f"a pin wins by over 2% for {failures} of {options.count}; at most by {max(gaps):.1%}")


if __name__ == "__main__":
    main()
