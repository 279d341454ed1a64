"""A loop issues copies that one strided copy could make.

## Why
Each call takes time to issue. A loop makes one call for every row, but a single call with
blockCount and strides can copy all the rows. The change needs no more memory. So in source with no
case, this is a warning however little it saves.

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
from tilewright.linter.analysis import patterns, savings
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    problems, changes = [], {}
    for copies in patterns.sites(launch):
        if not (series := patterns.mergeable(copies)):
            continue
        first, calls, gm_step, local_step = series
        length, merged = first.moved_bytes, min(calls, MAX_BURSTS)
        gm_gap, local_gap = gm_step - length, (local_step - in_whole_blocks(length)) // BLOCK_BYTES
        message = (
            f"{calls} copies of {length} B, {gm_step} B apart, can be replaced by one strided copy"
        )
        advice = (
            f"Use blockCount {merged} and bursts of {length} B, with gaps of "
            f"{gm_gap} B in GM and {local_gap} blocks in the local buffer."
        )
        problems.append(Problem(first.position, first.doubt, message, advice))
        changes[patterns.site_of(first)] = savings.in_fewer_calls(
            merged, joins_bursts=gm_gap == local_gap == 0
        )
    if problems:
        saving_us = savings.priced(launch).saving_us(streams=changes)
        for problem in savings.with_saving(launch, problems, saving_us):
            yield savings.as_free_change(launch, problem)


RULE = Rule("mergeable-copies", "warning", __doc__, check_source, is_about_speed=True)
