"""Part of a declared output is written by no core.

## Why
Integer division rounds down, so a count of tiles, or of rows per core, loses the remainder. This is
checked when SetGlobalBuffer is given a size and every write of every core is known.

## Bad
```cpp
uint32_t share = rows / GetBlockNum();
```

## Good
```cpp
uint32_t share = (rows + GetBlockNum() - 1) / GetBlockNum();  // and clip the last share
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/Tiling策略/核间负载均衡.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.gm_writes import dropped_tails
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    for copy, start, missing_bytes, declared_bytes, division in dropped_tails(launch):
        message = (
            f"{missing_bytes} of the {declared_bytes} B declared for `{copy.dst.buffer.name}` "
            f"are never written, from byte {start}"
        )
        if division:
            where, dividend, divisor = division
            message += f": {dividend} / {divisor} on line {where.line} drops {dividend % divisor}"
        advice = (
            "Round the division up and clip the last tile, or copy the remainder after the loop."
        )
        yield Problem(copy.position, copy.doubt, message, advice)


RULE = Rule("tail-dropped", "error", __doc__, check_source)
