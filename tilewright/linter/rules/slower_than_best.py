"""The recommended tiling is predicted to be faster than this one.

## Why
Each of the other speed rules predicts the saving of one change. This rule gives the total saving.
It compares with the best tiling that the search finds with the same `l2_bypass`. It is reported
together with the other rules, or alone if no single change explains the difference.
`--max-slowdown` uses its figure.

## Bad
```yaml
chip: 910b2
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [256], cores: 8}
```

## Good
```yaml
chip: 910b2
workload: {op: add, shape: [67108864], dtype: float16}
tiling: {tile: [12288], cores: 48, buffers: 2}
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/优化建议总览表.md`
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tilewright.linter.rules.rule import Rule

if TYPE_CHECKING:
    from tilewright.linter.tilings.advice import Priced
    from tilewright.linter.tilings.issue import Issue


def check_tiling(priced: Priced) -> Iterator[Issue]:
    if (best := priced.best) and priced.saves(best):
        cause = f"this tiling takes {priced.time_us / best.time_us:.2f} times as long as the best"
        yield priced.issue(RULE.name, None, cause, best)


RULE = Rule("slower-than-best", "warning", __doc__, check_tiling=check_tiling, is_about_speed=True)
