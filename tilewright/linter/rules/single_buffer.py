"""All tiles use the same buffer, although UB has room for double buffering.

## Why
With one buffer, each load must wait for the computation on the previous tile. To turn on double
buffering, set the second argument of InitBuffer to 2. The depth of a TQue does not turn it on.

A queue is not reported if there is no [event ID](order.md#event-ids-of-queues) for a second buffer.

## Bad
```cpp
pipe.InitBuffer(inQueue, 1, TILE * sizeof(half));
```

```yaml
chip: 910b1
workload: {op: matmul, m: 8192, n: 8192, k: 8192, dtype: float16, transpose_b: true}
tiling: {single_core: [2048, 1536, 8192], base: [128, 256, 64], cores: 24,
  step_k: [4, 4], l1_depth: [4, 4]}
```

## Good
```cpp
pipe.InitBuffer(inQueue, 2, TILE * sizeof(half));
```

```yaml
chip: 910b1
workload: {op: matmul, m: 8192, n: 8192, k: 8192, dtype: float16, transpose_b: true}
tiling: {single_core: [2048, 1536, 8192], base: [128, 256, 64], cores: 24,
  step_k: [4, 4], l1_depth: [8, 8]}
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/流水编排/使能DoubleBuffer.md`
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cost_model.passes import usable_bytes
from tilewright.linter.analysis import patterns, savings
from tilewright.linter.analysis.budget import fullest_ub
from tilewright.linter.analysis.order.event_ids import with_ids_for_one_more
from tilewright.linter.analysis.problems import Problem, Replacement
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch

if TYPE_CHECKING:
    from tilewright.linter.tilings.advice import Change, Priced
    from tilewright.linter.tilings.issue import Issue

_WORTH_NEW_FLAGS_US = 1.0
"""The least saving for a kernel without a queue, in which every flag must be rewritten for two
buffers.
"""


def check_source(launch: Launch) -> Iterator[Problem]:
    single = patterns.single_buffered(launch)
    run = patterns.busiest(launch)
    used, items = fullest_ub(run)
    wanted = [item for item in items if item.buffer in single]
    for item in set(wanted).difference(with_ids_for_one_more(launch, run, items, wanted)):
        single = {buffer: copies for buffer, copies in single.items() if buffer != item.buffer}
    doubled = used + sum(buffer.size_bytes for buffer in single)
    if doubled > usable_bytes(launch.chip, "ub") or any(i.buffer.start is None for i in items):
        return
    problems = []
    for item in (item for item in items if item.buffer in single):
        first, name = single[item.buffer][0], item.buffer.name
        tiles = patterns.calls_in([copy for copy in single[item.buffer] if copy.site == first.site])
        message = (
            f"{tiles} tiles use the only buffer of `{name}`, so their copies and computation "
            "cannot overlap"
        )
        advice = (
            f"Give it two buffers (double buffering). The kernel would then use {doubled} B of UB."
        )
        fix = item.count_origin and Replacement(item.count_origin, "2", "Use two buffers")
        problems.append(Problem(item.position, first.doubt, message, advice, fix=fix))
    if problems:
        kernel, own = savings.priced(launch), [item for item in items if item.buffer in single]
        if all(item.count_origin for item in own):
            saving_us = kernel.saving_us(two_buffers_at={item.position for item in own})
        else:  # A TBuf has no number of buffers to increase, so assume ideal overlap.
            saving_us = kernel.saving_us(ideal=["overlap"])
            if saving_us < _WORTH_NEW_FLAGS_US:
                problems = [each._replace(severity="note") for each in problems]
        yield from savings.with_saving(launch, problems, saving_us)


def check_tiling(priced: Priced) -> Iterator[Issue]:
    if priced.term_matters("overlap") and (trial := priced.fastest(_doubled(priced))):
        key = "l1_depth" if priced.tiling.base else "buffers"
        key = "pipeline_depth" if priced.tiling.pipeline_depth else key
        yield priced.issue(RULE.name, key, priced.note_on("overlap"), trial)


def _doubled(priced: Priced) -> Iterator[Change]:
    """Add a second buffer, of the same size if that fits."""
    now = priced.tiling
    if now.step_k and now.l1_depth:
        if any(step == depth for step, depth in zip(now.step_k, now.l1_depth, strict=True)):
            for steps in (now.step_k, [max(step // 2, 1) for step in now.step_k]):
                yield {"step_k": steps, "l1_depth": [2 * step for step in steps]}
    elif now.pipeline_depth == 1:
        yield {"pipeline_depth": 2}
        yield {"pipeline_depth": 2, "block_kv": max((now.block_kv or 1) // 2, 1)}
    elif now.buffers == 1:
        yield {"buffers": 2}
        for tile in priced.smaller_tiles(shares=(3 / 4, 1 / 2, 1 / 4)):
            yield {"buffers": 2, "tile": tile}


RULE = Rule("single-buffer", "warning", __doc__, check_source, check_tiling, is_about_speed=True)
