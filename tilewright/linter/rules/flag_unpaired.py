"""A wait has no set, or a set has no wait.

## Why
A wait for a flag that is never set hangs the core until the task times out. Setting a flag twice
with no wait in between is undefined. If a flag is still set at the end, a later wait passes too
early.

This rule also reports a `CrossCoreWaitFlag` whose flag no core sets, and a `SyncAll` that only some
cores reach. See [Order between pipes](order.md).

## Bad
```cpp
for (int i = 0; i < tiles; ++i) SetFlag<HardEvent::MTE3_MTE2>(i);
for (int i = 0; i < 2; ++i) WaitFlag<HardEvent::MTE3_MTE2>(i);  // With one tile, this hangs.
```

## Good
```cpp
for (int i = 0; i < tiles; ++i) SetFlag<HardEvent::MTE3_MTE2>(i);
for (int i = 0; i < tiles; ++i) WaitFlag<HardEvent::MTE3_MTE2>(i);
```

## Vendor's page
asc-devkit, `docs/zh/api/SIMD-API/基础API/同步控制/核内同步/SetFlag-WaitFlag(ISASI).md`
"""

from __future__ import annotations

from functools import partial

from tilewright.linter.analysis.order.check import problems_of
from tilewright.linter.rules.rule import Rule

RULE = Rule("flag-unpaired", "error", __doc__, partial(problems_of, kind="flag"))
