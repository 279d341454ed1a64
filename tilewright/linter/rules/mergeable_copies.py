"""A loop issues copies that one strided copy could make.

## Why
One call with blockCount and gaps costs one issue, where a loop pays for every row.

## Bad
```cpp
for (uint32_t r = 0; r < rows; r++) { DataCopy(ub[r * width], gm[r * pitch], width); }
```

## Good
```cpp
DataCopy(ub, gm, DataCopyParams{rows, width / 16, (pitch - width) / 16, 0});
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/内存访问/高效的使用搬运API.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.dtypes import BLOCK_BYTES, in_whole_blocks
from cost_model.isa import MAX_BURSTS
from cost_model.numeric import ceil_div
from tilewright.linter.analysis import patterns
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    for copies in patterns.sites(launch):
        if not (series := patterns.mergeable(copies)):
            continue
        first, calls, gm_step, local_step = series
        length, all_calls = first.moved_bytes, patterns.calls_in(copies)
        gm_gap, local_gap = gm_step - length, (local_step - in_whole_blocks(length)) // BLOCK_BYTES
        merged = ceil_div(all_calls, min(calls, MAX_BURSTS))
        before, after = (
            patterns.time_us(launch.chip, first, count, all_calls, all_calls * length)
            for count in (all_calls, merged)
        )
        message = f"{calls} copies of {length} B, {gm_step} B apart, are one strided copy"
        advice = (
            f"Use blockCount {min(calls, MAX_BURSTS)} and bursts of {length} B, with gaps of "
            f"{gm_gap} B in GM and {local_gap} blocks in the local buffer."
        )
        yield Problem(first.span, first.doubt, message, advice, before - after)


RULE = Rule("mergeable-copies", "warning", __doc__, check_source)
