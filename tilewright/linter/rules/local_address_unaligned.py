"""A copy or vector operand in local memory starts off a 32 B boundary.

## Why
UB and L1 are addressed in 32 B blocks, by DataCopyPad too. The instruction faults.

## Bad
```cpp
auto scratch = arena.GetWithOffset<float>(1024, 3 * sizeof(float));
Exp(scratch, x, 1024);
```

## Good
```cpp
auto scratch = arena.GetWithOffset<float>(1024, 32);
Exp(scratch, x, 1024);
```

## Vendor's page
asc-devkit, `docs/zh/guide/编程指南/高级编程/硬件实现/架构规格/NPU架构版本2201.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.bounds import limit_problems
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Access, Event, Launch


def check_source(launch: Launch) -> Iterator[Problem]:
    yield from limit_problems(launch, "local-address-unaligned")
    for copy in launch.copies:
        if copy.moved_bytes or not copy.footprint:
            yield from _misaligned(copy, copy.api, copy.src, copy.dst)
    for vector in launch.vectors:
        operands = [operand.access for operand in vector.operands if operand.needs_alignment]
        yield from _misaligned(vector, vector.api, *operands)


def _misaligned(event: Event, api: str, *operands: Access) -> Iterator[Problem]:
    for access in operands:
        if access.misaligned_by and access.region.memory != "other":
            at = "" if access.offset is None else f" at byte {access.offset},"
            message = (
                f"{api} uses `{access.name}`{at} {access.misaligned_by} B past a 32 B boundary"
            )
            advice = "Round each offset, and each row's pitch, up to a multiple of 32 B."
            yield Problem(event.span, event.doubt, message, advice)


RULE = Rule("local-address-unaligned", "error", __doc__, check_source)
