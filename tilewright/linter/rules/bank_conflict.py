"""A vector instruction accesses several blocks in the same UB bank group.

## Why
A bank group serves one access in each cycle. Conflicts occur if a block stride is a multiple of the
number of groups, or if two operands are a multiple of 512 B apart. A repeat then takes up to eight
cycles instead of one.

## Bad
```cpp
Abs(out, in, 128, rows, {240, 1, 1, 8});
```

```yaml
chip: 910b1
workload: {op: nd2nz, shape: [4096, 4096], dtype: float16, cache: warm}
tiling: {tile: [144, 128], cores: 48, buffers: 2, nz_c0_stride: 144}
```

## Good
```cpp
Abs(out, in, 128, rows, {241, 1, 1, 8});  // one spare block in each panel
```

```yaml
chip: 910b1
workload: {op: nd2nz, shape: [4096, 4096], dtype: float16, cache: warm}
tiling: {tile: [144, 128], cores: 48, buffers: 2, nz_c0_stride: 145}
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/内存访问/避免UB的bank冲突/`
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cost_model import pricing
from cost_model.chips import Chip
from cost_model.program import Position
from tilewright import timing
from tilewright.linter.analysis import patterns, savings
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch, Reach, ReadCompute

if TYPE_CHECKING:
    from tilewright.linter.tilings.advice import Change, Priced
    from tilewright.linter.tilings.issue import Issue

_FEWEST_REPEATS = 8


def check_source(launch: Launch) -> Iterator[Problem]:
    sites: dict[Position, list[ReadCompute]] = {}
    for call in patterns.busiest(launch).vectors:
        if call.has_strides and call.doubt.reach <= Reach.LIKELY:
            sites.setdefault(call.position, []).append(call)
    problems = [found for calls in sites.values() if (found := _conflict(launch.chip, calls))]
    if problems:
        saving_us = savings.priced(launch).saving_us(no_conflicts_at={p.span for p in problems})
        yield from savings.with_saving(launch, problems, saving_us)


def _conflict(chip: Chip, calls: list[ReadCompute]) -> Problem | None:
    """Find a conflict that is caused by a block stride, or by two sources in the same
    bank groups.
    """
    first = calls[0]
    strided = [each for each in first.operands if each.block_stride and each.block_stride % 2 == 0]
    if not strided and len(first.operands) < 3:
        return None
    step = timing.step_of(chip, calls)
    cycles, least = (
        pricing.bank_conflicts.step_cycles(chip, step),
        pricing.instructions.repeat_cycles(chip, step),
    )
    if step.repeats < _FEWEST_REPEATS or cycles < 2 or cycles <= least:
        return None
    if strided:
        place, stride, _ = max(strided, key=lambda each: each.block_stride & -each.block_stride)
        cause = f"a block stride of {stride} puts blocks of `{place.buffer.name}` in one bank group"
        advice = f"Add one unused block to each row, so that the stride is {stride + 1}."
    else:
        sources = (each.place for each in first.operands[1:])
        both = " and ".join(f"`{each.buffer.name}` at byte {each.address}" for each in sources)
        cause = f"{both} are read from the same bank groups"
        advice = (
            "Move the buffer with the higher address up by 256 B, by padding the buffer before it."
        )
    effect = f"each repeat of {first.api.name} takes {cycles:.2g} cycles instead of {least:.2g}"
    return Problem(first.position, first.doubt, f"{cause}, so {effect}", advice)


def check_tiling(priced: Priced) -> Iterator[Issue]:
    if priced.term_matters("bank_conflicts") and (trial := priced.fastest(_placements(priced))):
        key = "nz_c0_stride" if priced.tiling.nz_c0_stride else "ub_offsets"
        yield priced.issue(RULE.name, key, priced.note_on("bank_conflicts"), trial)


def _placements(priced: Priced) -> Iterator[Change]:
    """Move the buffers to other banks.

    If UB is full there is no room for that, so also try a smaller tile.
    """
    now = priced.tiling
    if now.nz_c0_stride:
        yield {"nz_c0_stride": now.nz_c0_stride + 1, "ub_offsets": None}
    yield priced.spread(now)
    for tile in priced.smaller_tiles(shares=(15 / 16, 3 / 4)):
        yield {"tile": tile, **priced.spread(now.model_copy(update={"tile": tile}))}


RULE = Rule("bank-conflict", "warning", __doc__, check_source, check_tiling, is_about_speed=True)
