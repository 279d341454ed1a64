"""A vector instruction is asked for more than 255 repeats.

## Why
The repeat count has 8 bits. So 256 becomes 0, and nothing is computed.

## Bad
```cpp
Muls(y, x, scale, 128, 32768 / 128, {1, 1, 8, 8});
```

## Good
```cpp
Muls(y, x, scale, 32768);
```

## Vendor's page
asc-devkit, `include/basic_api/kernel_operator_vec_binary_intf.h`
"""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.isa import MAX_REPEATS
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    for vector in launch.vectors:
        if vector.written_repeats and (repeats := vector.written_repeats.exact) > MAX_REPEATS:
            message = (
                f"{vector.api.name} is given {repeats} repeats, above the limit of "
                f"{MAX_REPEATS}; the 8-bit field wraps this to {repeats % (MAX_REPEATS + 1)}"
            )
            advice = (
                f"Use the form that takes an element count, or a loop with at most {MAX_REPEATS} "
                "repeats in each call."
            )
            yield Problem(vector.position, vector.doubt, message, advice)


RULE = Rule("repeat-overflow", "error", __doc__, check_source)
