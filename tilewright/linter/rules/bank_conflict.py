"""A vector instruction's blocks meet in one UB bank group.

## Why
A group serves one access a cycle. A block stride that is a multiple of the number of groups, or
operands that lie a multiple of 512 B apart, make a repeat take up to eight cycles, not one.

## Bad
```cpp
Abs(out, in, 128, rows, {240, 1, 1, 8});
```

```yaml
chip: 910b1
workload: {op: nd2nz, shape: [4096, 4096], dtype: float16, cache: warm}
tiling: {tile: [144, 128], cores: 48, buffers: 2, nz_c0_stride: 144}
```

## Good
```cpp
Abs(out, in, 128, rows, {241, 1, 1, 8});  // one spare block in each panel
```

```yaml
chip: 910b1
workload: {op: nd2nz, shape: [4096, 4096], dtype: float16, cache: warm}
tiling: {tile: [144, 128], cores: 48, buffers: 2, nz_c0_stride: 145}
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/内存访问/避免UB的bank冲突/`
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tilewright.linter.analysis.banks import conflicts
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch

if TYPE_CHECKING:
    from tilewright.linter.tilings.advice import Change, Priced
    from tilewright.linter.tilings.issue import Issue


def check_source(launch: Launch) -> Iterator[Problem]:
    return conflicts(launch)


def check_tiling(priced: Priced) -> Iterator[Issue]:
    if priced.term_matters("bank_conflicts") and (trial := priced.quickest(_placements(priced))):
        key = "nz_c0_stride" if priced.tiling.nz_c0_stride else "ub_offsets"
        yield priced.issue(RULE.name, key, priced.note_on("bank_conflicts"), trial)


def _placements(priced: Priced) -> Iterator[Change]:
    """Move the buffers apart. A full UB has no room for that, so try a smaller tile too."""
    now = priced.tiling
    if now.nz_c0_stride:
        yield {"nz_c0_stride": now.nz_c0_stride + 1, "ub_offsets": None}
    yield priced.spread(now)
    for tile in priced.smaller_tiles(shares=(15 / 16, 3 / 4)):
        yield {"tile": tile, **priced.spread(now.model_copy(update={"tile": tile}))}


RULE = Rule("bank-conflict", "warning", __doc__, check_source, check_tiling)
