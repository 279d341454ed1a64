"""A stride is given from start to start, but the call needs the gap between bursts.

## Why
srcStride and dstStride count from the end of one burst to the start of the next, so 0 means
contiguous. If you give the whole pitch, each row is shifted by one more burst than the row before
it.

## Bad
```cpp
DataCopy(ub, gm, {rows, width / 8, pitch / 8, 0});
```

## Good
```cpp
DataCopy(ub, gm, {rows, width / 8, (pitch - width) / 8, 0});
```

## Vendor's page
asc-devkit,
`docs/zh/api/SIMD-API/基础API/Memory矢量计算/数据搬运/DataCopy（GM与UB高维切分数据搬运）.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis import causes
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    return causes.problems(launch, "stride-as-pitch")


RULE = Rule("stride-as-pitch", "error", __doc__, check_source)
