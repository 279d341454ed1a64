"""The vendor allows this copy, but its effect is undocumented or differs from the documentation.

## Why
ND2NZ into UB is implemented as a software loop, which follows its documentation only for simple
parameters. The effect of a loop size of 0 is not documented. Test such a copy on a device.

## Bad
```cpp
DataCopy(ub, gm, Nd2NzParams{2, 32, 32, 1024, 32, 32, 1, 1024});  // two matrices
```

## Good
```cpp
DataCopy(ub, gm, Nd2NzParams{1, 32, 32, 0, 32, 32, 1, 0});  // once for each
```

## Vendor's page
asc-devkit,
`docs/zh/api/SIMD-API/基础API/Memory矢量计算/数据搬运/DataCopy（GMToUB随路转换ND2NZ搬运）.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.bounds import broken_limits
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    for copy, _, message in broken_limits(launch, "undefined-copy"):
        if copy.local.buffer.memory:
            yield Problem(copy.position, copy.doubt, message)


RULE = Rule("undefined-copy", "warning", __doc__, check_source)
