"""Data is read again after L2 has already evicted it.

## Why
If a kernel repeatedly reads more data than L2 holds, it gets almost no hits. Each line is evicted
just before it is needed again. Divide the work into slices that fit in L2, and finish all passes
over one slice before you start the next. In the vendor's example, four slices take 366 us, and one
slice takes 828 us.

## Bad
```yaml
chip: 910b1
workload: {op: load, shape: [12288, 12288], dtype: float16, passes: 4}
tiling: {tile: [64, 1024], cores: 48}
```

## Good
```yaml
chip: 910b1
workload: {op: load, shape: [12288, 12288], dtype: float16, passes: 4}
tiling: {tile: [64, 1024], cores: 48, l2_slices: 4}
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/内存访问/L2-Cache切分.md`
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cost_model.numeric import ceil_div
from tilewright.linter.rules.rule import Rule

if TYPE_CHECKING:
    from tilewright.linter.tilings.advice import Change, Priced
    from tilewright.linter.tilings.issue import Issue

_SLICES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 1024)


def check_tiling(priced: Priced) -> Iterator[Issue]:
    if not priced.term_matters("l2"):
        return
    now = priced.tiling
    changes: list[Change] = [{"l2_slices": n} for n in _SLICES if n > (now.l2_slices or 1)]
    if now.single_core:
        # Each slice of a matmul still has to give every core a work item.
        m, n, k = now.single_core
        changes += [
            {**change, "single_core": [ceil_div(m, change["l2_slices"]), n, k]}
            for change in changes
        ]
    if trial := priced.fastest(changes):
        yield priced.issue(RULE.name, "l2_slices", priced.note_on("l2"), trial)


RULE = Rule("l2-thrash", "warning", __doc__, check_tiling=check_tiling, is_about_speed=True)
