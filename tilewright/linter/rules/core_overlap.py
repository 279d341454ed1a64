"""Two cores write the same bytes of GM, with no barrier between them.

## Why
Cores run in no fixed order, so the bytes may finally have either value. Atomic writes are not
reported. Neither is a last piece that starts earlier so that it ends with the tensor.

The finding is only a warning if the result is known to be right. That is so if every core does the
same work, and that work fills all the memory that the host code allocates. It is also a warning if
the last core loads a tile that starts earlier so that it ends with the input.

## Bad
```cpp
DataCopy(yGm[GetBlockIdx() * TILE + i * TILE], ub, TILE);
```

## Good
```cpp
DataCopy(yGm[GetBlockIdx() * PER_CORE + i * TILE], ub, TILE);
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/Tiling策略/核间负载均衡.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.gm_writes import is_only_repeated, overlaps, repeats_its_input
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    for overlap in overlaps(launch):
        first, second, start, end = overlap
        copy = second.copy
        cores = " and ".join(map(str, sorted((first.core, second.core))))
        message = f"cores {cores} both write bytes {start} to {end} of `{copy.dst.buffer.name}`"
        if is_only_repeated(launch, copy.dst.buffer.name):
            message += "; the result is right, but every core does all of the work"
            advice = "Launch one core, or divide the work by GetBlockIdx()."
            yield Problem(copy.position, copy.doubt, message, advice, severity="warning")
        elif repeats_its_input(launch, overlap):
            message += "; they also load some of the same input, so the values may be equal"
            advice = "If the last tile starts earlier on purpose, suppress this finding."
            yield Problem(copy.position, copy.doubt, message, advice, severity="warning")
        else:
            advice = (
                "Give each core its own range of bytes, or let only one core write the shared "
                "bytes."
            )
            yield Problem(copy.position, copy.doubt, message, advice)


RULE = Rule("core-overlap", "error", __doc__, check_source)
