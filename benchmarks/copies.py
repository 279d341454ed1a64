"""How long planning and tracing take: `python -m benchmarks.copies`."""

from __future__ import annotations

import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from cost_model.copies.answers import MAX_LISTED_PIECES, plan_copy, trace_copy
from cost_model.copies.requests import PlanRequest, TraceRequest
from cost_model.errors import InputError

WINDOWS: dict[str, dict[str, Any]] = {
    "ragged rows, A2": {"chip": "910b2", "extent": [1, 32, 59]},
    "5000 rows, A2": {"chip": "910b2", "extent": [1, 5000, 7]},
    "rolled-back store, 310P": {"chip": "310p3", "extent": [2, 32, 59], "src": "ub", "dst": "gm"},
    "loop mode, 950": {"chip": "950pr", "extent": [4, 32, 59]},
    "padded transpose, 950": {
        "chip": "950pr",
        "extent": [4, 32, 59],
        "perm": [2, 1, 0],
        "pad_before": [1, 1, 1],
    },
    "NZ into L1, A2": {"chip": "910b2", "extent": [1, 128, 250], "dst": "l1", "layout": "nz"},
    "whole tensor in chunks, A2": {"chip": "910b2", "split": True},
}


def cpu_ms(work: Callable[[], object], number: int = 50) -> float:
    return 1000 * min(timeit.repeat(work, timer=time.process_time, number=number)) / number


def plan(keys: dict[str, Any], matrices: int) -> None:
    load = {"dtype": "float16", "src": "gm", "dst": "ub", "shape": [matrices, 8192, 1024]}
    plan_copy(PlanRequest(**load | keys))


def trace(rows: int) -> None:
    """A transposing NDDMA load, in which no two elements merge."""
    params = {"loopSrcStride": [rows, 1], "loopDstStride": [1, 512], "loopSize": [512, rows]}
    call = {"chip": "950pr", "api": "NDDMA", "dtype": "int8", "src": "gm", "dst": "ub"}
    with suppress(InputError):
        trace_copy(TraceRequest.model_validate(call | {"params": params}))


def main() -> None:
    print(f"{'plan, with its source text':<30}{'ms':>6}{'tensor x 10000':>16}")
    for name, keys in WINDOWS.items():
        small, large = (cpu_ms(partial(plan, keys, matrices)) for matrices in (4, 40_000))
        print(f"{name:<30}{small:>6.2f}{large / small:>15.2f}x")
    largest_ms = cpu_ms(partial(trace, MAX_LISTED_PIECES // 512), number=1)
    print(f"the largest trace, of {MAX_LISTED_PIECES} pieces: {largest_ms:.0f} ms")
    print(f"refusing a trace of 2^28 pieces: {cpu_ms(partial(trace, 2**19)):.2f} ms")


if __name__ == "__main__":
    main()
