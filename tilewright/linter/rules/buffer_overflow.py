"""The buffers need more of a local memory than the chip has.

## Why
Each buffer of a queue takes the queue's length, rounded up to 32 B. If the buffers go past the end
of the memory, the kernel faults, or one buffer overwrites another.

The reserved part at the top of UB counts as unavailable only if the kernel makes a
[call that writes there](source-lint.md#the-reserved-part-of-ub). In a case of an operator, the
kernel must also be seen to use those bytes.

## Bad
```cpp
pipe.InitBuffer(inQueue, 2, 64 * 1024);   // 256 KiB in all, on a chip with 192 KiB
pipe.InitBuffer(outQueue, 2, 64 * 1024);
```

```yaml
chip: 910b2
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [32768], cores: 48, buffers: 2}
```

## Good
```cpp
pipe.InitBuffer(inQueue, 2, 32 * 1024);
pipe.InitBuffer(outQueue, 2, 32 * 1024);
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

from tilewright.linter.analysis.budget import overflows
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    return overflows(launch)


RULE = Rule("buffer-overflow", "error", __doc__, check_source)
