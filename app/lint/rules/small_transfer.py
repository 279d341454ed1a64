"""A loop moves GM in pieces too small to reach full bandwidth.

## Why
Each call has a fixed cost. About 16 KB a call normally reaches the peak.

## Bad
```cpp
for (uint32_t row = 0; row < 512; row++) { DataCopy(ub, xGm[row * 128], 128); /* ... */ }
```

## Good
```cpp
for (uint32_t row = 0; row < 512; row += 64) { DataCopy(ub, xGm[row * 128], 64 * 128); /* ... */ }
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/内存访问/尽量一次搬运较大的数据块.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from app.lint.rules.rule import Rule
from app.lint.source.analysis import patterns
from app.lint.source.events import Launch, Problem

ADVISED_BYTES = 16384


def check_source(launch: Launch) -> Iterator[Problem]:
    for copies in patterns.sites(launch):
        first, calls = copies[0], patterns.calls_in(copies)
        largest = max(copy.moved_bytes for copy in copies)
        if largest * 2 >= ADVISED_BYTES or calls < patterns.FEWEST_REPEATS or not first.footprint:
            continue
        if not patterns.advances(copies) or patterns.mergeable(copies):
            continue
        total, bursts = largest * calls, first.footprint.bursts * calls
        fewer = -(-total // ADVISED_BYTES)
        before = patterns.time_us(launch.chip, first, calls, bursts, total)
        after = patterns.time_us(
            launch.chip, first, fewer, fewer if bursts == calls else bursts, total
        )
        message = f"{calls} copies of at most {largest} B each; about 16 KB a call reaches the peak"
        advice = f"Handle {min(calls, ADVISED_BYTES // largest)} times as much in each iteration."
        yield Problem(first.span, first.doubt, message, advice, before - after)


RULE = Rule("small-transfer", "warning", __doc__, check_source)
