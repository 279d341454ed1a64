"""A copy, a vector call or a register access goes past its buffer, or past its GM tensor.

## Why
The hardware does not check these bounds. The access overwrites other data, or faults if the address
is not mapped. The usual cause is a tail block that is copied with the size of a full tile.

A vector call or a register load may read past its buffer if the extra elements are not used. It is
reported only if they are seen to affect a result.

In a case of an operator, the bound is the true size of the tensor. Allocators add padding to a
tensor, so a copy may end up to 31 B after it. Such a load is not reported, and such a store is a
warning. A store past the workspace is always an error. If a tensor is declared to end past the
workspace, and some of its uses are not known, that is a warning.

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
    overruns,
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
    outside = overruns(launch)
    for run in launch.runs if outside else ():
        where = f"on core {run.core}, " if run.core else ""
        for copy in run.copies:
            found = outside.get(copy)
            if not found or not copy.descriptor or copy.unwrapped_address is not None:
                continue
            if any(each.rule.endswith("overflow") for each in copy.descriptor.violations):
                continue
            if (cause := causes(launch).get(copy.site)) and cause.explains_bounds:
                continue
            advice = (
                "Limit the last tile to the elements that remain, or correct the declared size."
            )
            if found.place.buffer.memory != "gm":
                advice = "The size of a buffer is in bytes, and each burst takes whole 32 B blocks."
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
