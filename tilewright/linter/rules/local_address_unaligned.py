"""A copy, a vector operand or a register access in local memory is not 32 B aligned.

## Why
UB and L1 are addressed in blocks of 32 B, also by DataCopyPad. With an unaligned address, the
instruction faults. A smaller alignment is enough for the results of most reductions, and for a
register load or store of less than 32 B.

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
from tilewright.reader import Launch, Read, ReadRegisters, RegisterMove


def check_source(launch: Launch) -> Iterator[Problem]:
    yield from limit_problems(launch, "local-address-unaligned")
    for copy in launch.copies_of_kinds:
        if copy.moved_bytes or not copy.footprint:
            for place in (copy.src, copy.dst):
                yield from _misaligned(copy, copy.function, place)
    for vector in launch.vectors:
        if isinstance(vector, ReadRegisters):
            for move in vector.moves:
                yield from _misaligned(
                    move, move.name, move.access.place, move.access.alignment_bytes
                )
            continue
        aligned = vector.api.aligned
        for index, place in enumerate(places_of(vector)):
            access = vector.accesses[index] if index < len(vector.accesses) else None
            is_listed = aligned is None or index in aligned
            if access is None or access.bits != 0:
                grain = BLOCK_BYTES if is_listed else access.alignment_bytes if access else 1
                yield from _misaligned(vector, vector.api.name, place, grain)


def _misaligned(
    call: Read | RegisterMove, name: str, place: Place, grain: int = BLOCK_BYTES
) -> Iterator[Problem]:
    if place.buffer.memory not in ("gm", "other") and (past := _past_boundary(place, grain)):
        byte = place.address if (place.buffer.start or 0) % grain else place.offset_bytes
        at = "" if byte is None else f" at byte {byte},"
        message = f"{name} uses `{place.buffer.name}`{at} {past} B after a {grain} B boundary"
        advice = f"Round each offset, and each row's pitch, up to a multiple of {grain} B."
        yield Problem(call.position, call.doubt, message, advice)


def _past_boundary(place: Place, grain: int) -> int:
    """Return the distance from the previous boundary.

    This also works for an unknown offset, if its unknown part is a multiple of `grain`.
    """
    if (address := place.address) is not None:
        return address % grain
    size = place.element_bytes
    if any(not bounds_of(each * size).is_multiple_of(grain) for each in symbols_in(place.offset)):
        return 0
    return int((place.buffer.start or 0) + full(place.offset) * size) % grain


RULE = Rule("local-address-unaligned", "error", __doc__, check_source)
