"""The work is not divided well between the cores.

## Why
The kernel takes as long as its busiest core. A core that is not launched, or that gets no tile,
does no work. If there are a few more tiles than cores, some cores process two tiles while the
others wait. Each core also takes time to start, so a small task can be faster on fewer cores.

In source, this is only a note if the first cores have just one more piece of work than the others.

## Bad
```yaml
chip: 910b2
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [12288], cores: 4, buffers: 2}
```

## Good
```yaml
chip: 910b2
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [12288], cores: 48, buffers: 2}
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/Tiling策略/核间负载均衡.md`
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cost_model.isa import FRACTAL_ROWS
from cost_model.numeric import ceil_div, round_up
from tilewright.linter.analysis import patterns, savings
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch, ReadCopy

if TYPE_CHECKING:
    from tilewright.linter.tilings.advice import Change, Priced
    from tilewright.linter.tilings.issue import Issue

_UNEVEN = 1.05
"""Other tiles are tried if the busiest core has this many times the average work."""
_SPLIT_FINER = (
    "The first cores already have only one more piece of work than the others. Only smaller pieces "
    "would help, for example by also dividing another axis between the cores."
)


def check_source(launch: Launch) -> Iterator[Problem]:
    """Report a core that moves much more than the average, and at least one tile more."""
    if launch.cores != len(launch.runs) or not all(run.exact for run in launch.runs):
        return
    busiest = patterns.busiest(launch)
    most = patterns.moved_bytes(busiest)
    mean = sum(map(patterns.moved_bytes, launch.runs)) // len(launch.runs)
    copies = max(busiest.by_site.values(), key=patterns.calls_in, default=[])
    tiles = patterns.calls_in(copies)
    if tiles > 1 and most - mean > max(most // tiles, most // 4):
        message = f"core {busiest.core} moves {most} B, but the average core moves {mean} B"
        advice = (
            "Spread the remaining tiles over the cores: give one more to each of the first cores."
        )
        saving_us = savings.priced(launch).saving_of_less_work_us(mean / most)
        problem = Problem(copies[0].position, copies[0].doubt, message, advice)
        if _is_remainder_spread(launch, copies):
            problem = problem._replace(help=_SPLIT_FINER, severity="note")
        yield from savings.with_saving(launch, [problem], saving_us)


def _is_remainder_spread(launch: Launch, copies: list[ReadCopy]) -> bool:
    """Whether the first cores have one more piece of work than the others, which all have some."""
    site = copies[0].site, copies[0].gm.buffer.name
    calls = [patterns.calls_in(run.by_site.get(site, [])) for run in launch.runs]
    most, least = calls[0], calls[-1]
    is_in_order = calls == sorted(calls, reverse=True) and len(set(calls)) == 2
    return is_in_order and least > 0 and most - least == math.gcd(most, least)


def check_tiling(priced: Priced) -> Iterator[Issue]:
    nest = priced.program.nest
    if nest.shared:
        # Every core reads everything, so with fewer cores it would be a different workload.
        return
    most = priced.chip_cores
    changes = list(_core_counts(priced, most))
    if nest.busiest.share * most > _UNEVEN and not priced.tiling.block_q:
        even = _even_work_items if priced.tiling.single_core else _even_tiles
        changes += [{**c, "cores": n} for n in {int(nest.cores), most} for c in even(priced, n)]
    if not (trial := priced.fastest_by_own_effect(changes)):
        return
    cores = trial.tiling.cores or most
    cause = (
        f"{nest.useful_cores} of the chip's {most} cores have work, and the busiest core does "
        f"{100 * nest.busiest.share:.1f}% of it"
    )
    if cores < nest.cores:
        cause = (
            f"starting {nest.cores} cores takes more time than they save, because there is so "
            "little work"
        )
    key = priced.tile_key if cores == nest.cores else "cores"
    yield priced.issue(RULE.name, key, cause, trial)


def _core_counts(priced: Priced, most: int) -> Iterator[Change]:
    counts = sorted({most, *range(1, 8), *range(8, most, 4)}, reverse=True)
    nest = priced.program.nest
    yield from ({"cores": cores} for cores in counts)
    if nest.reduced:
        teams = max(min(int(nest.units), most), 1)
        for cores in counts:
            yield {"cores": cores, "reduce_splits": max(cores // teams, 1)}


def _even_tiles(priced: Priced, cores: int) -> Iterator[Change]:
    """Shorten one axis of the tile, so that every core has a tile in the last round.

    This may add rounds.
    """
    nest = priced.program.nest
    tile = list(map(int, nest.tile))
    for axis in nest.kept:
        others = int(nest.units // nest.counts[axis])
        grain = priced.line_elements if axis == len(tile) - 1 else 1
        for scale in (1, 2, 4):
            waves = ceil_div(int(nest.units), cores) * scale
            size = ceil_div(nest.view[axis], max(waves * cores // others, 1))
            for step in dict.fromkeys((grain, min(grain, FRACTAL_ROWS))):
                if (rounded := round_up(size, step)) < tile[axis]:
                    yield {"tile": [*tile[:axis], rounded, *tile[axis + 1 :]]}


def _even_work_items(priced: Priced, cores: int) -> Iterator[Change]:
    """Yield each grid of rows and columns that gives every core one work item."""
    _, m, n, k = priced.program.nest.view
    for rows in (rows for rows in range(1, cores + 1) if cores % rows == 0):
        parts = ((m, rows), (n, cores // rows))
        yield {
            "single_core": [*(round_up(ceil_div(size, by), FRACTAL_ROWS) for size, by in parts), k]
        }


RULE = Rule("core-imbalance", "warning", __doc__, check_source, check_tiling, is_about_speed=True)
