"""Whether anything beats a free recommendation: a pinned key, the oracle, or a cold cache.

    python -m benchmarks.search_quality [--count 300] [--first 0] [--op matmul]

It ends with status 1 if a rival wins by more than 2%, if warm is slower than cold, or if the
oracle ends behind the search.
"""

from __future__ import annotations

import argparse
import itertools
import random
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from benchmarks import shapes
from benchmarks.exhaustive import oracle
from cost_model import InputError, Tiling, find_chip
from cost_model.answers.recommendation import decide, searched
from cost_model.chips import Chip
from cost_model.passes import cores_of
from cost_model.search.batches import Batch, price_batch
from cost_model.search.plainness import Extras, required_us
from cost_model.search.ranking import best_by_extras
from cost_model.tiling import Candidates
from cost_model.workloads import read_workload
from cost_model.workloads.base import Operator

MOST_GAP = 0.02
_ROUNDING = 1e-9
_CHIPS = ("910b2", "910b4", "950pr")
_OPS = (*shapes.STREAMING, *shapes.OTHERS, *["matmul"] * 5)
"""A matmul has the largest space, so it gets a fifth of the workloads."""


class Result(NamedTuple):
    """Gaps say how much longer the free recommendation takes than a rival."""

    pinned_gap: float
    pin: dict[str, Any]
    oracle_gap: float
    oracle_lead: float
    """Over the fastest that the search priced. Below 0, the oracle is too weak."""
    warm_gap: float
    """Of warm over cold."""
    bypass_gap: float
    """To a pinned bypass where the rule for bypassing advises against it."""

    def fails(self) -> bool:
        beaten = max(self.pinned_gap, self.oracle_gap) > MOST_GAP
        return beaten or self.warm_gap > _ROUNDING or self.oracle_lead < -_ROUNDING


def case(seed: int, op: str | None = None) -> tuple[Chip, Operator]:
    """Two in three have the sizes of a language model, and one in four is warm."""
    rng = random.Random(seed)
    draw = shapes.llm_workload if seed % 3 else shapes.workload
    keys = draw(op or _OPS[seed % len(_OPS)], rng)
    cache = rng.choice(("cold", "cold", "cold", "warm"))
    return find_chip(rng.choice(_CHIPS)), read_workload(keys | {"cache": cache})


def judge(chip: Chip, workload: Operator, seed: int = 0, *, tiles: int = 3000) -> Result:
    batches, winner, _ = decide(chip, workload, Tiling())
    free = _priced(chip, workload, winner)
    pinned, bypass_gap = pinned_gaps(chip, workload, winner, seed)
    oracle_us = best_by_extras(oracle(chip, workload, tiles=tiles))
    lead = min(batch.best_us for batch in batches) / min(oracle_us.values()) - 1
    other = workload.model_copy(update={"cache": "cold" if workload.cache == "warm" else "warm"})
    ratio = free.best_us / _priced(chip, other, decide(chip, other, Tiling()).winner).best_us
    warm_gap = (ratio if workload.cache == "warm" else 1 / ratio) - 1
    worst = max(pinned, key=lambda entry: entry[0])
    return Result(*worst, _gap(free, oracle_us), lead, warm_gap, bypass_gap)


def pinned_gaps(
    chip: Chip, workload: Operator, winner: Candidates, seed: int
) -> tuple[list[tuple[float, dict[str, Any]]], float]:
    """The gap to each pin, and that to a bypass which is faster but not advised."""
    free = _priced(chip, workload, winner)
    pinned, bypass_gap = [], 0.0
    for pin in _pins(chip, workload, winner, random.Random(seed)):
        try:
            rivals = searched(chip, workload, Tiling(**pin))
        except InputError:
            continue
        if pin.get("l2_bypass"):
            advised = [
                price_batch(chip, workload, {}, each.candidates, judge_bypass=True)
                for each in rivals
            ]
            if min(each.best_us for each in advised) > min(each.best_us for each in rivals):
                bypass_gap = _gap(free, best_by_extras(rivals))
            rivals = advised
        pinned.append((_gap(free, best_by_extras(rivals)), pin))
    return pinned, bypass_gap


def _priced(chip: Chip, workload: Operator, winner: Candidates) -> Batch:
    return price_batch(chip, workload, {}, winner.as_batch())


def _gap(free: Batch, rivals_us: Mapping[Extras, float]) -> float:
    """To the fastest rival, without those that save too little for their further extras."""
    times_us = [
        time_us
        for extras, time_us in rivals_us.items()
        if len(extras) <= len(free.extras) or time_us <= required_us(free.best_us)
    ]
    return free.best_us / min(times_us, default=float("inf")) - 1


def _pins(
    chip: Chip, workload: Operator, winner: Candidates, rng: random.Random
) -> Iterator[dict[str, Any]]:
    """Each key of the operator's tilings on its own, at values that the winner does not have."""

    def near(sizes: tuple[int, ...], step: int = 1) -> list[int]:
        factors = (0.25, 0.5, 0.75, 1, 1, 1.5, 2, 4)
        return [max(int(size * rng.choice(factors)) // step * step, step) for size in sizes]

    most = cores_of(chip, on_cube=workload.on_cube())
    other_order = "same" if winner.core_order == "staggered" else "staggered"
    rows, is_split = (1, *winner.tile)[-2], winner.tile[-1] < winner.view[-1]
    values: dict[str, list[Any]] = {
        "l2_bypass": [not winner.l2_bypass],
        "l2_slices": [rng.choice((2, 3, 4, 5, 6, 8, 12, 16, 32))],
        "core_order": [other_order] * ("core_order" in workload.space(chip, Tiling()).choices),
        "cores": [most if winner.cores < most and rng.random() < 0.5 else rng.randint(1, most)],
        "buffers": rng.sample([n for n in (1, 2, 3, 4) if n != winner.buffers], 2),
        "view": [workload.default_view()] * (workload.default_view() != winner.view),
        "reduce_splits": [rng.choice((1, 2, 3, 4, 8, 16))],
        "nz_c0_stride": [rows + rng.randint(0, 3)],
        "transpose": ["vector" if winner.transpose == "nddma" else "nddma"],
        "pack_rows": [each for each in workload.packings() if each != winner.pack_rows],
        "single_core": [[*near(winner.tile[1:3], 16), winner.view[-1]]],
        "base": [near(winner.base, 16), [*rng.sample((128, 256), 2), rng.choice((32, 48, 64))]],
        "step_k": [[rng.choice((1, 2, 3, 4, 6, 8, 16)) for _ in "ab"]],
        "split_k": [not is_split],
        "handoff": ["gm"],
        "workspace_stages": [rng.choice((1, 2, 8))],
        "vector_per_cube": [1],
        "l1_depth": [[rng.choice((1, 2, 4, 8, 12, 16, 32)) for _ in "ab"]],
    }
    for key in sorted(workload.tiling_keys() & values.keys()):
        yield from ({key: value} for value in values[key])
    if "tile" in workload.tiling_keys():
        yield {"view": winner.view, "tile": near(winner.tile)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--first", type=int, default=0, help="The first seed.")
    parser.add_argument("--op", help="Only this operator.")
    options = parser.parse_args()
    results = []
    for seed in itertools.islice(itertools.count(options.first), options.count):
        chip, workload = case(seed, options.op)
        results.append(result := judge(chip, workload, seed))
        if result.fails() or result.bypass_gap > MOST_GAP:
            figures = {k: f"{v:.2%}" if k != "pin" else v for k, v in result._asdict().items()}
            keys = workload.model_dump_json(exclude_defaults=True)
            print(f"seed {seed}, {chip.name}, {keys}\n    {figures}", flush=True)
    for name in ("pinned_gap", "oracle_gap", "oracle_lead", "warm_gap", "bypass_gap"):
        gaps = [getattr(result, name) for result in results]
        spread = f"least {min(gaps):.2%}, mean {sum(gaps) / len(gaps):.2%}, most {max(gaps):.2%}"
        print(f"{name:12} {spread}; over 2%: {sum(gap > MOST_GAP for gap in gaps)}")
    failures = sum(result.fails() for result in results)
    print(f"{failures} of {len(results)} workloads fail")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
