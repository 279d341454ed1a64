"""A GM address does not have the alignment that the call needs.

## Why
DataCopy needs a GM address that is a multiple of the element size. DataCopyPad accepts any address.

## Bad
```cpp
xGm.SetGlobalBuffer((__gm__ float *)(x + 2));
DataCopy(ub, xGm, 64);
```

## Good
```cpp
xGm.SetGlobalBuffer((__gm__ float *)x + 2);
DataCopy(ub, xGm, 64);
```

## Vendor's page
asc-devkit, `docs/zh/api/SIMD-API/基础API/Memory矢量计算/数据搬运/DataCopy（GM与UB连续数据搬运）.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    for copy in launch.copies:
        gm, call = copy.gm, copy.descriptor and copy.descriptor.call
        size = call.element_bytes if call and call.dtype else 1
        is_plain = copy.function == "DataCopy" and copy.gm_side and copy.local.buffer.memory == "ub"
        if (
            is_plain
            and launch.is_entry
            and gm.buffer.start is not None
            and (gm.address or 0) % size
        ):
            message = (
                f"`{gm.buffer.name}` is used at byte {gm.address}, which is not the start of an "
                f"element of {size} B"
            )
            yield Problem(
                copy.position,
                copy.doubt,
                message,
                "Cast the pointer first, and then add the offset.",
            )


RULE = Rule("gm-address-unaligned", "error", __doc__, check_source)
