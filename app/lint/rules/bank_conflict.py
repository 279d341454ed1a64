"""A vector instruction's blocks meet in one UB bank group.

## Why
A group serves one access a cycle. A block stride that is a multiple of the number of groups, or
operands that lie a multiple of 512 B apart, make a repeat take up to eight cycles, not one.

## Bad
```cpp
Abs(out, in, 128, rows, {240, 1, 1, 8});
```

## Good
```cpp
Abs(out, in, 128, rows, {241, 1, 1, 8});  // one spare block in each panel
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/内存访问/避免UB的bank冲突/`
"""

from __future__ import annotations

from collections.abc import Iterator

from app.lint.rules.rule import Rule
from app.lint.source.analysis.banks import conflicts
from app.lint.source.events import Launch, Problem


def check_source(launch: Launch) -> Iterator[Problem]:
    return conflicts(launch)


RULE = Rule("bank-conflict", "warning", __doc__, check_source)
