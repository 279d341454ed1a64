"""A field of a copy's parameters, or blockDim, is outside its range.

## Why
The fields are narrow integers, and some allow less than their type can hold. For example,
blockCount is at most 4095. If a cast wraps the value, the call copies other bytes, and there is no
error. blockDim is at most 65535.

## Bad
```cpp
DataCopy(ub, gm, DataCopyParams{4096, 1, 0, 0});
```

## Good
```cpp
DataCopy(ub, gm, DataCopyParams{1, 4096, 0, 0});
```

## Vendor's page
asc-devkit,
`docs/zh/api/SIMD-API/基础API/Memory矢量计算/数据搬运/DataCopy（GM与UB高维切分数据搬运）.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.conventions import BLOCK_DIMS
from tilewright.linter.analysis.bounds import broken_limits
from tilewright.linter.analysis.causes import causes
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Doubt, Launch

_ADVICE = "Split the copy, or use DataCopyPad with DataCopyExtParams, whose fields are wider."


def check_source(launch: Launch) -> Iterator[Problem]:
    if launch.block_dim is not None and launch.block_dim not in BLOCK_DIMS:
        message = f"blockDim is {launch.block_dim}, but it must be from 1 to {BLOCK_DIMS[-1]}"
        advice = "Launch one block for each core, and loop over the tiles in the kernel."
        yield Problem(launch.launch_span or launch.span, Doubt(), message, advice)
    for copy, _, message in broken_limits(launch, "field-overflow"):
        if copy.site not in causes(launch):
            yield Problem(copy.position, copy.doubt, message, _ADVICE)
    for vector in launch.vectors:
        if not vector.written_repeats or vector.written_repeats.held < 2:
            continue
        for name, stride in vector.written_strides.items():
            if stride.exact > stride.held and "Rep" in name:
                message = f"{name} is {stride.exact} blocks, which wraps to {stride.held}"
                yield Problem(vector.position, vector.doubt, message, "Make one call for each row.")


RULE = Rule("field-overflow", "error", __doc__, check_source)
