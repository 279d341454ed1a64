"""A length or a gap is given in a unit that the call does not use.

## Why
Each call has its own units. DataCopy counts elements, or 32 B blocks in DataCopyParams. DataCopyPad
counts bytes for blockLen and for the gap in GM, and blocks for the gap in UB.

## Bad
```cpp
DataCopyPad(yGm, ub, DataCopyExtParams{1, count, 0, 0, 0});
```

## Good
```cpp
DataCopyPad(yGm, ub, DataCopyExtParams{1, count * sizeof(float), 0, 0, 0});
```

## Vendor's page
asc-devkit,
`docs/zh/api/SIMD-API/基础API/Memory矢量计算/数据搬运/DataCopyPad（UBToGM非对齐数据搬运）.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis import causes
from tilewright.linter.analysis.bounds import broken_limits
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    yield from causes.problems(launch, "wrong-unit")
    for copy, _, message in broken_limits(launch, "wrong-unit"):
        yield Problem(copy.position, copy.doubt, message, "Multiply an element count by sizeof(T).")


RULE = Rule("wrong-unit", "error", __doc__, check_source)
