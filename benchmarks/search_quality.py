"""How close the search ends to an exhaustive one, before ties are broken."""

from __future__ import annotations

import random
import sys

import numpy as np

from benchmarks import shapes
from benchmarks.exhaustive import exhaustive_us
from cost_model import Tiling, find_chip
from cost_model.answers.recommendation import best_tiling, searched
from cost_model.workloads import read_workload

_STREAMING_SHAPES = 25
_OTHER_SHAPES = 12


def gap(op: str, seed: int) -> float:
    rng = random.Random(f"{op} {seed}")
    chip, workload = find_chip(rng.choice(shapes.CHIPS)), read_workload(shapes.workload(op, rng))
    if best_tiling(chip, workload) != best_tiling(chip, workload):
        raise SystemExit(f"two answers for {workload!r}")
    found_us = min(batch.best_us for batch in searched(chip, workload, Tiling()))
    return max(found_us / exhaustive_us(chip, workload) - 1, 0.0)


def main() -> None:
    streaming = []
    for op in sys.argv[1:] or (*shapes.STREAMING, *shapes.OTHERS):
        count = _STREAMING_SHAPES if op in shapes.STREAMING else _OTHER_SHAPES
        gaps = [gap(op, seed) for seed in range(count)]
        streaming += gaps * (op in shapes.STREAMING)
        worst = f"worst {max(gaps):.2%} (seed {np.argmax(gaps)})"
        print(f"{op:11} {count} shapes: mean {np.mean(gaps):.2%}, {worst}", flush=True)
    if streaming:
        figures = f"mean {np.mean(streaming):.2%}, worst {max(streaming):.2%}"
        print(f"{len(streaming)} streaming shapes: {figures}")


if __name__ == "__main__":
    main()
