"""One copy writes some of its destination twice.

## Why
If the strides of an NDDMA copy make its axes overlap, the result in those bytes is undefined.

## Bad
```cpp
NdDmaLoopInfo<2> rows{{1, 64}, {1, 32}, {48, 8}, {0, 0}, {0, 0}};  // 48 wide, 32 apart
```

## Good
```cpp
NdDmaLoopInfo<2> rows{{1, 64}, {1, 48}, {48, 8}, {0, 0}, {0, 0}};
```

## Vendor's page
asc-devkit,
`docs/zh/api/SIMD-API/基础API/Memory矢量计算/数据搬运/DataCopy（GMToUB多维数据搬运NDDMA）.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.bounds import limit_problems
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    return limit_problems(launch, "copy-overlap")


RULE = Rule("copy-overlap", "error", __doc__, check_source)
