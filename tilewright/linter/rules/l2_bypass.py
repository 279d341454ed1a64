"""Inputs that are read once pass through L2, and evict the output from it.

## Why
If you call `SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE)` on such inputs, the output can stay in
L2 until the task has ended. On a large add, the vendor measured 188 us with the hint and 264 us
without it. Much of that gain is only a delayed write-back, which can slow down a later kernel. So
this finding is a note, and never a warning.

## Bad
```yaml
chip: 910b1
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [12288], cores: 48, buffers: 2}
```

## Good
```yaml
chip: 910b1
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [12288], cores: 48, buffers: 2, l2_bypass: true}
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/内存访问/设置合理的L2-CacheMode.md`
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tilewright.linter.rules.rule import Rule

if TYPE_CHECKING:
    from tilewright.linter.tilings.advice import Priced
    from tilewright.linter.tilings.issue import Issue


def check_tiling(priced: Priced) -> Iterator[Issue]:
    if priced.tiling.l2_bypass or not priced.suits_bypass:
        return
    if (trial := priced.tried({"l2_bypass": True})) and priced.saves(trial):
        cause = (
            "the inputs are read only once, and bypassing L2 would defer the write-back of the "
            "output until after the kernel"
        )
        yield priced.issue(RULE.name, "l2_bypass", cause, trial, "note")


RULE = Rule("l2-bypass", "note", __doc__, check_tiling=check_tiling, is_about_speed=True)
