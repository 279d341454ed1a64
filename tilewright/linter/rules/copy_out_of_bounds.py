"""A copy, a vector call or a register access goes past its buffer, or past its GM tensor.

## Why
The hardware checks neither. It overwrites a neighbour, or faults when the address is unmapped. The
usual cause is a last tile that is copied at full size.

A vector call or a register load may read past its buffer if those lanes are dropped. It is reported
where they are seen to reach a result.

In a case of an operator, the bound is the tensor's true size. Allocators pad a tensor, so a copy
may end up to 31 B after it: a load is then not reported, and a store is a warning. A store past the
workspace is always an error. A tensor that is declared to end past the workspace is a warning, if
some of its uses are not known.

## Bad
```cpp
DataCopy(ub, xGm[row * cols], rowsPerTile * cols);
```

## Good
```cpp
DataCopy(ub, xGm[row * cols], min(rowsPerTile, rows - row) * cols);
```

## Vendor's page
asc-devkit, `docs/zh/api/SIMD-API/基础API/Memory矢量计算/数据搬运/DataCopy（GM与UB连续数据搬运）.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.bounds import (
    doubt_about,
    fill_overruns,
    limit_problems,
    matmul_overruns,
    overrun,
    rounded_stores,
    used_overreads,
    vector_overruns,
    wide_windows,
)
from tilewright.linter.analysis.causes import causes
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    yield from limit_problems(launch, "copy-out-of-bounds")
    for run in launch.runs:
        where = f"on core {run.core}, " if run.core else ""
        for copy in run.copies:
            found = overrun(copy, copy.footprint)
            if not found or not copy.descriptor or copy.unwrapped_address is not None:
                continue
            if any(each.rule.endswith("overflow") for each in copy.descriptor.violations):
                continue
            if (cause := causes(launch).get(copy.site)) and cause.explains_bounds:
                continue
            advice = "Clip the last tile to what is left, or correct the declared size."
            if found.place.buffer.memory != "gm":
                advice = "Buffers are sized in bytes, and each burst takes whole 32 B blocks."
            yield Problem(
                copy.position, doubt_about(copy, found), f"{where}the copy {found}", advice
            )
    yield from rounded_stores(launch)
    yield from wide_windows(launch)
    yield from fill_overruns(launch)
    yield from matmul_overruns(launch)
    yield from vector_overruns(launch)
    yield from used_overreads(launch)


RULE = Rule("copy-out-of-bounds", "error", __doc__, check_source)
