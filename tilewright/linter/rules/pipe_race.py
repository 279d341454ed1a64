"""Two calls access the same bytes, one of them writes, and nothing makes the second wait.

## Why
The pipes of a core run in parallel, and so do the cores. If there is no queue, flag or barrier
between two accesses, either one may happen first. The result can then change from run to run.
[Order between pipes](order.md) says what orders two accesses, what the compiler inserts, and when a
race is only a warning or a note.

## Bad
```cpp
DataCopy(ub, xGm, 1024);
Muls(ub, ub, 2.0f, 1024);
```

## Good
```cpp
DataCopy(ub, xGm, 1024);
SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
Muls(ub, ub, 2.0f, 1024);
```

## Vendor's page
asc-devkit, `docs/zh/api/SIMD-API/基础API/同步控制/核内同步/关键特性说明.md`
"""

from __future__ import annotations

from functools import partial

from tilewright.linter.analysis.order.check import problems_of
from tilewright.linter.rules.rule import Rule

RULE = Rule("pipe-race", "error", __doc__, partial(problems_of, kind="race"))
