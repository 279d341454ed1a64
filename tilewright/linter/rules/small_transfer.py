"""A loop copies GM data in pieces that are too small to reach the full bandwidth.

## Why
Each call has a fixed cost. About 16 KB in each call is normally enough to reach the peak bandwidth.

## Bad
```cpp
for (uint32_t row = 0; row < 512; row++) { DataCopy(ub, xGm[row * 128], 128); /* ... */ }
```

```yaml
chip: 910b1
workload: {op: load, shape: [12288, 12288], dtype: float16}
tiling: {tile: [1, 64], cores: 48}
```

## Good
```cpp
for (uint32_t row = 0; row < 512; row += 64) { DataCopy(ub, xGm[row * 128], 64 * 128); /* ... */ }
```

```yaml
chip: 910b1
workload: {op: load, shape: [12288, 12288], dtype: float16}
tiling: {tile: [64, 1024], cores: 48}
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/内存访问/尽量一次搬运较大的数据块.md`
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tilewright.linter.analysis import patterns, savings
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch

if TYPE_CHECKING:
    from tilewright.linter.tilings.advice import Change, Priced
    from tilewright.linter.tilings.issue import Issue

ADVISED_BYTES = 16384
_ADVISED_RUN_BYTES = 512


def check_source(launch: Launch) -> Iterator[Problem]:
    problems, changes, factors, small_bytes = [], {}, [], 0
    for copies in patterns.sites(launch):
        first, calls = copies[0], patterns.calls_in(copies)
        largest = max(copy.moved_bytes for copy in copies)
        if largest * 2 >= ADVISED_BYTES or calls < patterns.FEWEST_REPEATS or not first.footprint:
            continue
        if not patterns.advances(copies) or patterns.mergeable(copies):
            continue
        factors.append(factor := min(calls, ADVISED_BYTES // largest))
        small_bytes += sum(copy.moved_bytes * copy.times for copy in copies)
        message = (
            f"there are {calls} copies of at most {largest} B each; a copy needs about 16 KB to "
            "reach the peak bandwidth"
        )
        advice = f"Process {factor} times as much data in each iteration."
        problems.append(Problem(first.position, first.doubt, message, advice))
        changes[patterns.site_of(first)] = savings.in_fewer_calls(
            factor, joins_bursts=first.footprint.bursts == 1
        )
    if problems:
        # If most bytes are moved in large copies, the tiles are already large.
        is_most = small_bytes * 2 > patterns.moved_bytes(patterns.busiest(launch))
        growth = min(factors) if is_most else 1
        saving_us = savings.priced(launch).saving_us(streams=changes, tile_growth=growth)
        yield from savings.with_saving(launch, problems, saving_us)


def check_tiling(priced: Priced) -> Iterator[Issue]:
    streams = [s for s in priced.streams if s.operand != "bias"]
    busiest = max(streams, key=lambda stream: stream.bursts)
    copy_bytes, run_bytes = (busiest.moved_bytes / n for n in (busiest.calls, busiest.runs))
    # These are means. Tail blocks make them a little smaller than a full tile.
    if min(copy_bytes / ADVISED_BYTES, run_bytes / _ADVISED_RUN_BYTES) > 0.9:
        return
    key, larger = ("step_k", _larger_loads) if priced.tiling.base else ("tile", _larger_tiles)
    if priced.tiling.block_kv:
        key, larger = "block_kv", _larger_blocks
    if trial := priced.fastest_by_own_effect(larger(priced)):
        cause = f"each copy of {busiest.operand} moves {copy_bytes:.0f} B"
        if run_bytes < copy_bytes:
            cause += f", in pieces of {run_bytes:.0f} B"
        yield priced.issue(RULE.name, key, cause, trial)


def _larger_tiles(priced: Priced) -> Iterator[Change]:
    """Double the last axis that can grow, or the shortest axis, or use fewer but longer rows."""
    view, start = priced.program.nest.view, list(priced.tiling.tile or ())
    for last_first in (True, False):
        tile = list(start)
        while axes := [axis for axis, size in enumerate(view) if tile[axis] < size]:
            axis = axes[-1] if last_first else min(axes, key=tile.__getitem__)
            tile[axis] = min(2 * tile[axis], view[axis])
            if math.prod(tile) > priced.case.chip.arch.l1_bytes:
                break
            yield {"tile": list(tile)}
    *outer, rows, columns = [1, *start]
    while outer and rows > 1 and columns < view[-1]:
        rows, columns = rows // 2, min(2 * columns, view[-1])
        yield {"tile": [*outer[1:], rows, columns]}
    yield from priced.merged_views(scales=(1, 4, 16, 64, 256))


def _larger_blocks(priced: Priced) -> Iterator[Change]:
    return ({"block_kv": (priced.tiling.block_kv or 1) * scale} for scale in (2, 4, 8, 16))


def _larger_loads(priced: Priced) -> Iterator[Change]:
    """Load more of k at a time, and then try a larger base block.

    The number of buffers in L1 stays the same.
    """
    now = priced.tiling
    (m, n, k), steps, depths = now.base or (), now.step_k or (), now.l1_depth or ()
    for base in ([m, n, k], [m, 2 * n, k], [2 * m, 2 * n, k], [2 * m, 4 * n, k]):
        for scale in (1, 2, 4, 8):
            yield {
                "base": base,
                "step_k": [step * scale for step in steps],
                "l1_depth": [depth * scale for depth in depths],
            }


RULE = Rule("small-transfer", "warning", __doc__, check_source, check_tiling, is_about_speed=True)
