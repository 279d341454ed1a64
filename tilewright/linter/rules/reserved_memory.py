"""The buffers use the part of UB or L1 that the vendor's libraries reserve.

## Why
By default, the top of UB is reserved for the temporary data of library calls. A kernel that uses
this part works until somebody adds such a call. So in source, this is a warning only if the kernel
makes [such a call](source-lint.md#the-reserved-part-of-ub). Otherwise it is a note. On a 950, any
vector call may use the stack that is kept there.

A tiling does not say which calls the kernel makes, so it always gets a warning. On A2 and A3, the
Matmul library also reserves the last 128 B of L1.

## Bad
```cpp
pipe.InitBuffer(queue, 2, 96 * 1024);  // all 196608 B of an A2's UB
```

```yaml
chip: 910b2
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [16384], cores: 48, buffers: 2}
```

## Good
```cpp
pipe.InitBuffer(queue, 2, 90 * 1024);
```

```yaml
chip: 910b2
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [12288], cores: 48, buffers: 2}
```

## Vendor's page
asc-devkit, `docs/zh/guide/编程指南/高级编程/硬件实现/架构规格/NPU架构版本2201.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.budget import in_reserve
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    return in_reserve(launch)


RULE = Rule("reserved-memory", "warning", __doc__, check_source)
