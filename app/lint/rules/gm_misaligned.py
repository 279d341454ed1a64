"""Much of a copy's data starts off the chip's GM line.

## Why
GM is read in whole lines: 512 B on an A2, 128 B on a 950. A burst that starts inside one touches an
extra line, and on an A2 can fall to 70% of the aligned rate.

## Bad
```cpp
constexpr uint32_t SHARE = AlignUp(TOTAL / CORES, 32 / sizeof(half));
```

## Good
```cpp
constexpr uint32_t SHARE = AlignUp(TOTAL / CORES, 512 / sizeof(half));
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/内存访问/GM地址尽量512B对齐.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from app.lint.rules.rule import Rule
from app.lint.source.analysis.lines import misaligned_sites
from app.lint.source.events import Launch, Problem


def check_source(launch: Launch) -> Iterator[Problem]:
    return misaligned_sites(launch)


RULE = Rule("gm-misaligned", "warning", __doc__, check_source)
