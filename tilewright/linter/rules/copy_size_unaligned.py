"""A copy's size is not a whole number of 32 B blocks.

## Why
When DataCopy is given a count, it rounds the size down to a multiple of 32 B. The remaining bytes
are not copied, and there is no error.

## Bad
```cpp
DataCopy(yGm, ub, 100);  // 200 B of half: the last 8 B are lost
```

## Good
```cpp
DataCopyPad(yGm, ub, DataCopyExtParams{1, 100 * sizeof(half), 0, 0, 0});
```

## Vendor's page
asc-devkit, `docs/zh/api/SIMD-API/基础API/Memory矢量计算/数据搬运/DataCopy（GM与UB连续数据搬运）.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.bounds import limit_problems
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    exact = "DataCopyPad moves an exact number of bytes: {1, count * sizeof(T), 0, 0, 0}."
    rolled_back = (
        "Copy the whole blocks first. Then copy one more block, which ends where the data ends."
    )
    advice = exact if launch.chip.has("data_copy_pad") else rolled_back
    return limit_problems(launch, "copy-size-unaligned", advice)


RULE = Rule("copy-size-unaligned", "error", __doc__, check_source)
