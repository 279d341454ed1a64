"""DataCopyPad is asked for more than 32 B of padding on one side.

## Why
leftPadding and rightPadding count elements, and each may be at most 32 B.

## Bad
```cpp
DataCopyPad(ub, gm, copy, DataCopyPadExtParams<float>{true, 0, 12, 0});
```

## Good
```cpp
Duplicate(ub, 0.0f, paddedLength);  // then wait for it
DataCopyPad(ub, gm, copy, DataCopyPadExtParams<float>{true, 0, 4, 0});
```

## Vendor's page
asc-devkit,
`docs/zh/api/SIMD-API/基础API/Memory矢量计算/数据搬运/DataCopyPad（GMToUB非对齐数据搬运）.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.bounds import limit_problems
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    advice = (
        "Pad only up to the next multiple of 32 B. Fill the rest with Duplicate before the copy."
    )
    return limit_problems(launch, "pad-too-large", advice)


RULE = Rule("pad-too-large", "error", __doc__, check_source)
