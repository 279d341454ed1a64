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

from cost_model.dtypes import BLOCK_BYTES
from cost_model.program import Place, bounds_of, full, places_of, symbols_in
from tilewright.linter.analysis.bounds import limit_problems
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch, Read


def check_source(launch: Launch) -> Iterator[Problem]:
    yield from limit_problems(launch, "local-address-unaligned")
    for copy in launch.copies:
        if copy.moved_bytes or not copy.footprint:
            yield from _misaligned(copy, copy.function, copy.src, copy.dst)
    for vector in launch.vectors:
        aligned = vector.api.aligned
        places = [
            p for index, p in enumerate(places_of(vector)) if aligned is None or index in aligned
        ]
        yield from _misaligned(vector, vector.api.name, *places)


def _misaligned(call: Read, name: str, *places: Place) -> Iterator[Problem]:
    for place in places:
        if place.buffer.memory not in ("gm", "other") and (past := _past_block(place)):
            byte = place.address if (place.buffer.start or 0) % BLOCK_BYTES else place.offset_bytes
            at = "" if byte is None else f" at byte {byte},"
            message = f"{name} uses `{place.buffer.name}`{at} {past} B past a 32 B boundary"
            advice = "Round each offset, and each row's pitch, up to a multiple of 32 B."
            yield Problem(call.position, call.doubt, message, advice)


def _past_block(place: Place) -> int:
    """Also where the offset is unknown, if its unknown part moves it by whole blocks."""
    if (address := place.address) is not None:
        return address % BLOCK_BYTES
    size = place.element_bytes
    if any(
        not bounds_of(each * size).is_multiple_of(BLOCK_BYTES) for each in symbols_in(place.offset)
    ):
        return 0
    return int((place.buffer.start or 0) + full(place.offset) * size) % BLOCK_BYTES


RULE = Rule("local-address-unaligned", "error", __doc__, check_source)
