"""The search against random sampling, where there are too many tilings to price them all.

Both price the same number of candidates. The random ones come from the same ranges.
"""

from __future__ import annotations

import random
import statistics
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.shapes import llm_workload
from cost_model import Chip, Tiling, find_chip
from cost_model.answers import searched
from cost_model.search import price_batch
from cost_model.tiling import Candidates
from cost_model.workloads import Operator, read_workload
from cost_model.workloads.attention.space import candidates_of

WORKLOADS = 12
Draw = Callable[..., np.ndarray]


def random_matmuls(matmul: Any, chip: Chip, draw: Draw) -> Candidates:
    m, n = (np.minimum(draw(size, 16), size) for size in (matmul.m, matmul.n))
    steps = draw(16), draw(16)
    return Candidates(
        matmul.default_view(),
        (1, m, n, matmul.k),
        chip.cube_cores + 1 - draw(chip.cube_cores),
        l2_slices=draw(16),
        base=(draw(512, 16), draw(512, 16), draw(512, 32)),
        step_k=steps,
        l1_depth=(steps[0] * draw(2), steps[1] * draw(2)),
    )


def random_attentions(attention: Any, chip: Chip, draw: Draw) -> Candidates:
    cores = chip.cube_cores + 1 - draw(chip.cube_cores)
    blocks = candidates_of(attention, draw(256, 16), draw(8192, 16), draw(4), cores)
    return replace(blocks, reduce_splits=np.minimum(draw(16), cores))


def attention_workload(rng: random.Random) -> dict[str, Any]:
    length, is_prefill = rng.choice((512, 2000, 4096, 32768)), rng.random() < 0.5
    sizes = {"batch": rng.choice((1, 4, 48)), "heads": 32, "kv_heads": rng.choice((2, 8, 32))}
    lengths = {"q_len": length if is_prefill else 1, "kv_len": length, "causal": is_prefill}
    return {"op": "attention", "dtype": "bfloat16", "head_dim": 128, **sizes, **lengths}


def random_over_search(chip: Chip, workload: Operator, sample: Any, seed: int) -> float:
    """The fastest random candidate's time, over that of the search's."""
    batches, rng = searched(chip, workload, Tiling()), np.random.default_rng(seed)
    times_us = []
    for batch in (each for each in batches if len(each.times_us)):

        def draw(most: int, unit: int = 1, count: int = len(batch.times_us)) -> np.ndarray:
            """Multiples of `unit`, evenly spread on a logarithmic scale."""
            return unit * ((-(-most // unit) + 1) ** rng.random(count)).astype(np.int64)

        settings = {key: batch.structure[key] for key in ("core_order", "l2_bypass")}
        drawn = replace(sample(workload, chip, draw), **settings)
        times_us.append(price_batch(chip, workload, settings, drawn, judge_bypass=True).best_us)
    return min(times_us) / min(batch.best_us for batch in batches)


def main() -> None:
    kinds = {
        "matmul": (lambda rng: llm_workload("matmul", rng), random_matmuls),
        "attention": (attention_workload, random_attentions),
    }
    for name, (make, sample) in kinds.items():
        losses = []
        for seed in range(WORKLOADS):
            chip = find_chip(("910b2", "950pr")[seed % 2])
            workload = read_workload(make(random.Random(seed)))
            losses.append(100 * random_over_search(chip, workload, sample, seed) - 100)
        print(
            f"{name}: random sampling is slower by {statistics.median(losses):.1f}% (median), "
            f"from {min(losses):.1f}% to {max(losses):.1f}%"
        )


if __name__ == "__main__":
    main()
