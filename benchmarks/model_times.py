"""Reads the name of a call from each line, and prints its CPU time. Release 0.1.0 runs it too."""

from __future__ import annotations

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

from cost_model import estimate, find_chip, recommend

CHIP = find_chip("910b2")
ADD = {"op": "add", "shape": [2**26], "dtype": "float16"}
NORM = {"op": "rms_norm", "shape": [4096, 5120], "dtype": "float16"}
PERMUTE = {"op": "permute", "shape": [32, 512, 768], "perm": [0, 2, 1], "dtype": "float16"}
MATMUL = {"op": "matmul", "m": 8192, "n": 8192, "k": 8192, "dtype": "float16"}
TILING = {"tile": [8192], "cores": 48, "buffers": 2}


def median_s(work: Callable[[], object], runs: int) -> float:
    work()
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


CALLS: dict[str, tuple[Callable[[], object], int]] = {
    "recommendation, add": (partial(recommend, CHIP, ADD), 3),
    "recommendation, rms_norm": (partial(recommend, CHIP, NORM), 1),
    "recommendation, permute": (partial(recommend, CHIP, PERMUTE), 3),
    "recommendation, matmul": (partial(recommend, CHIP, MATMUL), 1),
    "estimate": (partial(estimate, CHIP, ADD, TILING), 50),
}
"""Each call, and how often it runs for one time."""


def main() -> None:
    for line in sys.stdin:
        print(median_s(*CALLS[line.strip()]), flush=True)


if __name__ == "__main__":
    main()
