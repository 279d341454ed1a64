"""A GM offset is computed in 32 bits, and wraps.

## Why
The product is truncated to 32 bits before it is added to the 64-bit address. So a large tensor is
read and written at the wrong place.

## Bad
```cpp
uint32_t offset = row * hidden;
DataCopy(ub, xGm[offset], hidden);
```

## Good
```cpp
uint64_t offset = static_cast<uint64_t>(row) * hidden;
DataCopy(ub, xGm[offset], hidden);
```

## Vendor's page
asc-devkit, `include/basic_api/kernel_tensor.h`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    for copy in launch.copies:
        meant = copy.unwrapped_address
        held = copy.gm.address if copy.gm_side and meant is not None else None
        if meant is not None and held is not None and meant - held >= 2**32:
            message = (
                f"the offset into `{copy.gm.buffer.name}` should be {meant} B, but 32-bit "
                f"arithmetic wraps it to {held} B"
            )
            advice = "Cast the first factor to uint64_t, and keep the offset in 64 bits."
            yield Problem(copy.position, copy.doubt, message, advice)


RULE = Rule("offset-overflow", "error", __doc__, check_source)
