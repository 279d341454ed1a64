"""Much of a copy's data starts at GM addresses that are not aligned to a cache line.

## Why
GM is read in whole cache lines, which have 512 B on an A2 and 128 B on a 950. A burst that starts
inside a line touches one more line. On an A2, its speed can fall to 70% of the aligned speed.

If the shape is the cause, the finding is a note. If the tensors are split as flat arrays, you can
always move the boundaries. So in source with no case, that is a warning however little it saves.

## Bad
```cpp
constexpr uint32_t SHARE = AlignUp(TOTAL / CORES, 32 / sizeof(half));
```

```yaml
chip: 910b1
workload: {op: load, shape: [12288, 12288], dtype: float16, into: l1}
tiling: {tile: [64, 240], cores: 24}
```

## Good
```cpp
constexpr uint32_t SHARE = AlignUp(TOTAL / CORES, 512 / sizeof(half));
```

```yaml
chip: 910b1
workload: {op: load, shape: [12288, 12288], dtype: float16, into: l1}
tiling: {tile: [64, 256], cores: 24}
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/内存访问/GM地址尽量512B对齐.md`
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from cost_model import pricing
from cost_model.dtypes import size_of
from cost_model.numeric import round_up
from cost_model.program import bounds_of
from tilewright import timing
from tilewright.linter.analysis import savings
from tilewright.linter.analysis.causes import causes
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch, Reach, ReadCopy

if TYPE_CHECKING:
    from tilewright.linter.tilings.advice import Change, Priced
    from tilewright.linter.tilings.issue import Issue

_LEAST_SHARE = 0.25
"""The fraction of a call site's bytes that must be unaligned.

Less than this is only a tail block.
"""
_ROW_WORDS = ("Reduce", "Norm", "SoftMax")
"""Words in the names of calls that work on whole rows."""


def check_source(launch: Launch) -> Iterator[Problem]:
    line = launch.chip.arch.line_bytes
    found = {
        site: problem
        for site, copies in launch.by_site.items()
        if site[0] not in causes(launch) and (problem := _unaligned_copies(copies, line))
    }
    if not found:
        return
    aligned = partial(pricing.Stream._replace, alignment_bytes=line, offset_bytes=0)
    saving_us = savings.priced(launch).saving_us(streams=dict.fromkeys(found, aligned))
    problems = savings.with_saving(launch, list(found.values()), saving_us)
    is_flat = _is_flat(launch)
    for site, problem in zip(found, problems, strict=True):
        if is_flat:
            yield savings.as_free_change(launch, problem)
        elif _is_due_to_tile(launch.by_site[site], line):
            yield problem
        else:
            advice = (
                f"The shape causes this. Padding the rows in GM to a multiple of {line} B would "
                "avoid it."
            )
            yield problem._replace(severity="note", help=advice)


def _is_flat(launch: Launch) -> bool:
    """Whether all tensors are split at the same elements, as flat arrays without rows."""
    if any(word in call.api.name for call in launch.vectors for word in _ROW_WORDS):
        return False
    cuts: dict[tuple[str, str | None], set[int]] = {}
    for copies in launch.by_site.values():
        for copy in copies:
            has_rows = copy.footprint and copy.footprint.bursts > 1
            if copy.gm.address is None or copy.gm.buffer.start is None or has_rows:
                return False
            start = copy.gm.address // copy.gm.element_bytes
            cuts.setdefault((copy.gm.buffer.name, copy.gm_side), set()).add(start)
    return len(set(map(frozenset, cuts.values()))) == 1


def _is_due_to_tile(copies: list[ReadCopy], line: int) -> bool:
    """Whether the rows are aligned to cache lines, and only the tiles are not."""
    pitches = {step for copy in copies for _, step in timing.gaps_of(copy)}
    starts_aligned = any(
        copy.gm.address is not None and copy.gm.address % line == 0 for copy in copies
    )
    return bool(pitches) and starts_aligned and not any(pitch % line for pitch in pitches)


def _unaligned_copies(copies: list[ReadCopy], line: int) -> Problem | None:
    placed = [
        copy
        for copy in copies
        if None not in (copy.gm.address, copy.gm.buffer.start) and copy.doubt.reach <= Reach.LIKELY
    ]
    shares = [(copy, _unaligned_share(copy, line)) for copy in placed]
    off = sum(copy.moved_bytes * copy.times * share for copy, share in shares)
    total = sum(copy.moved_bytes * copy.times for copy in placed)
    if not off or off < _LEAST_SHARE * total:
        return None
    copy = next(copy for copy, share in shares if share)
    start, name = copy.gm.address or 0, copy.gm.buffer.name
    why = (
        f"one copy starts at byte {start}"
        if start % line
        else f"its rows are {_steps(copy, line)[0]} B apart"
    )
    message = f"{off / total:.0%} of this copy of `{name}` is not aligned to {line} B: {why}"
    advice = f"Make the data of each core, each tile and the row pitch a multiple of {line} B."
    return Problem(copy.position, copy.doubt, message, advice)


def _steps(copy: ReadCopy, line: int) -> list[int]:
    """Return the steps between bursts and between loop iterations that are not multiples of a cache
    line.
    """
    return [step for _, step in (*timing.gaps_of(copy), *copy.gm_repeats) if step % line]


def _unaligned_share(copy: ReadCopy, line: int) -> float:
    if copy.moved_bytes < line:
        return 0.0
    grain = math.gcd(line, *_steps(copy, line))
    return 1.0 if (copy.gm.address or 0) % grain else 1 - grain / line


def check_tiling(priced: Priced) -> Iterator[Issue]:
    if not priced.term_matters("alignment"):
        return
    cause = priced.note_on("alignment")
    if trial := priced.fastest(_aligned_tiles(priced)):
        yield priced.issue(RULE.name, priced.tile_key, cause, trial)
    elif padding := next(_paddings(priced), None):
        time_us = priced.time_us - priced.estimate.terms.alignment.us
        note = priced.saving(RULE.name, "note", ("workload",), cause, time_us)
        yield replace(note, help=padding)


def _aligned_tiles(priced: Priced) -> Iterator[Change]:
    """Round one axis to whole cache lines, or merge unaligned rows into one axis."""
    key, line = priced.tile_key, priced.line_elements
    tile = list(priced.tiling.single_core or priced.tiling.tile or ())
    for axis in reversed(range(len(tile))):
        below = tile[axis] // line * line
        for size in (below, below + line) if below < tile[axis] else ():
            yield {key: [*tile[:axis], size, *tile[axis + 1 :]]}
    yield from priced.merged_views(scales=(1,))


def _paddings(priced: Priced) -> Iterator[str]:
    line_bytes = priced.case.chip.arch.line_bytes
    for transfer in priced.program.transfers:
        line, name = line_bytes // size_of(transfer.dtype), transfer.operand
        if transfer.offset_bytes % line_bytes:
            yield f"start {name} at a multiple of {line_bytes} B"
        pitches = {
            end for dim in transfer.dims if dim.size > 1 for end in bounds_of(dim.gm_stride)[:2]
        }
        for pitch in sorted(pitches):
            if pitch > 1 and pitch % line:
                padded = round_up(pitch, line)
                yield f"pad the rows of {name} in GM from {pitch} to {padded} elements"


RULE = Rule("gm-misaligned", "warning", __doc__, check_source, check_tiling, is_about_speed=True)
