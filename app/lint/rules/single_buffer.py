"""Tile after tile goes through one buffer, although UB has room for two.

## Why
With one buffer, a load waits for the computation on the last tile. Double buffering is the second
argument of InitBuffer; the depth of a TQue does not turn it on.

## Bad
```cpp
pipe.InitBuffer(inQueue, 1, TILE * sizeof(half));
```

## Good
```cpp
pipe.InitBuffer(inQueue, 2, TILE * sizeof(half));
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/流水编排/使能DoubleBuffer.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from app.lint.rules.rule import Rule
from app.lint.source.analysis import patterns
from app.lint.source.analysis.budget import fullest_ub
from app.lint.source.events import Launch, Problem, Replacement


def check_source(launch: Launch) -> Iterator[Problem]:
    run, single = patterns.busiest(launch), patterns.single_buffered(launch)
    used, items = fullest_ub(run)
    extra = sum(region.size or 0 for region in single)
    if used + extra > launch.chip.arch.ub_usable_bytes or any(i.address is None for i in items):
        return
    for item in items:
        found = [c for r, c in single.items() if (r.origin, r.root) == (item.span, item.name)]
        if not found:
            continue
        first = found[0][0]
        tiles = patterns.calls_in([copy for copy in found[0] if copy.site == first.site])
        message = (
            f"{tiles} tiles go through the one buffer of `{item.name}`, so they cannot overlap"
        )
        advice = f"Give it two buffers; UB would then hold {used + extra} B."
        fix = item.buffers_origin and Replacement(item.buffers_origin, "2", "Use two buffers")
        hidden = patterns.time_us(
            launch.chip, first, tiles - 1, tiles - 1, (tiles - 1) * first.moved_bytes
        )
        yield Problem(item.span, first.doubt, message, advice, hidden / 2, fix)


RULE = Rule("single-buffer", "warning", __doc__, check_source)
