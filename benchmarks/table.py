"""Are the tables' answers legal, and how much do they lose to a search for each shape?

    python -m benchmarks.table [--shapes 1000] [CASE ...]

Each header is made with the command's defaults and compiled with g++. The shapes are new to it:
half are drawn evenly from the ranges, and half evenly on a log scale.
"""

from __future__ import annotations

import argparse
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np

from cost_model import Tiling, estimate
from cost_model.answers.recommendation import best_tiling
from cost_model.chips import find_chip
from cost_model.passes import broken
from cost_model.program import Purpose
from cost_model.search.lowering import resolve_tiling
from tests.tables.host import answers
from tilewright.limits import DEFAULT_BUCKETS, DEFAULT_SAMPLES
from tilewright.tables.ranges import DynamicWorkload
from tilewright.tables.reply import shape_table

SEED = 2
TARGET_PERCENT, MATMUL_TARGET_PERCENT = 3, 5
CASES = {
    "add": ("910b2", {"op": "add", "shape": "1..8192,1..8192"}),
    "softmax": ("910b2", {"op": "softmax", "shape": "1..8192,64..8192"}),
    "rms_norm": ("950pr", {"op": "rms_norm", "shape": "1..64,1..4096,4096"}),
    "layer_norm": ("910b2", {"op": "layer_norm", "shape": "1..8192,64..16384"}),
    "sum": ("910b2", {"op": "sum", "shape": "1..8192,16..8192", "axes": "0"}),
    "permute": ("910b2", {"op": "permute", "shape": "1..64,1..2048,128", "perm": "0,2,1"}),
    "gather": ("910b2", {"op": "gather", "shape": "50000,4096", "indices": "1..8192"}),
    "matmul": ("910b2", {"op": "matmul", "m": "1..8192", "n": 4096, "k": 4096}),
    "matmul_mnk": (
        "910b2",
        {"op": "matmul", "m": "1..8192", "n": "256..8192:256", "k": "256..8192:256"},
    ),
}


def run(case: str, count: int) -> bool:
    chip, given = find_chip(CASES[case][0]), {"dtype": "float16", **CASES[case][1]}
    started = time.process_time()
    reply = shape_table(chip, given, name=None, buckets=DEFAULT_BUCKETS, samples=DEFAULT_SAMPLES)
    fitting_s = time.process_time() - started
    dynamic = DynamicWorkload(given)
    shapes = list(islice(dynamic.samples(SEED), count))
    with tempfile.TemporaryDirectory() as directory:
        tilings = answers(reply, shapes, Path(directory))
    percents = []
    for sizes, tiling in zip(shapes, tilings, strict=True):
        workload = dynamic.at(sizes)
        if not broken(resolve_tiling(chip, workload, Tiling(**tiling))[1], Purpose.RECOMMEND):
            best_us = estimate(chip, workload, best_tiling(chip, workload)).time_us
            percents.append(100 * max(estimate(chip, workload, tiling).time_us / best_us - 1, 0))
    print(
        f"{case:<11} {reply.buckets:>2} buckets in {fitting_s:3.0f} s  "
        f"legal {len(percents)}/{count}  loss: mean {np.mean(percents):.1f}%, "
        f"95th percentile {np.percentile(percents, 95):.1f}%, worst {max(percents):.1f}% "
        f"(stated {reply.loss.worst_percent:.1f}%)",
        flush=True,
    )
    target = MATMUL_TARGET_PERCENT if case == "matmul_mnk" else TARGET_PERCENT
    return len(percents) == count and bool(np.mean(percents) <= target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--shapes", type=int, default=1000)
    options = parser.parse_args()
    met = [run(case, options.shapes) for case in options.cases]
    raise SystemExit(not all(met))
