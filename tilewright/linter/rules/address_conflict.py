"""Several cores access the same GM address at the same time.

## Why
Accesses within the same 512 B are served one after another, even if they are reads. If the cores
share data and all read it in the same order, they wait for each other at every step. Start each
core at a different place, and continue from the beginning when it reaches the end: core `c` of `n`
takes block `(t / n) * n + (t + c) % n` at step `t`.

In the vendor's runs this saves 2% to 49%, and the runs on a 950 disagree with each other. So if
every core reads all the data, even a small predicted gain gets a note. For a matmul, the model
predicts less than half of the gain that the vendor measured. So a matmul gets a note if it saves
half as much as a warning needs.

## Bad
```yaml
chip: 910b1
workload: {op: load, shape: [6144, 512], dtype: float16, shared: true}
tiling: {tile: [128, 64], cores: 48, l2_bypass: true}
```

## Good
```yaml
chip: 910b1
workload: {op: load, shape: [6144, 512], dtype: float16, shared: true}
tiling: {tile: [128, 64], cores: 48, l2_bypass: true, core_order: staggered}
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/内存访问/避免同地址访问.md`
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tilewright import timing
from tilewright.linter.analysis import patterns, savings
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch, Reach

if TYPE_CHECKING:
    from cost_model.pricing import Stream
    from tilewright.linter.tilings.advice import Priced
    from tilewright.linter.tilings.issue import Issue


def check_source(launch: Launch) -> Iterator[Problem]:
    if (launch.cores or 0) < patterns.FEWEST_REPEATS or len(launch.runs) < 2:
        return
    walks = {
        site: copies[0]
        for site, copies in launch.runs[0].by_site.items()
        if patterns.calls_in(copies) >= patterns.FEWEST_REPEATS
        and patterns.advances(copies)
        and copies[0].doubt.reach <= Reach.DATA
        and timing.are_in_step(launch.chip, copies, launch.runs[1].by_site.get(site, []))
    }
    window = launch.chip.arch.conflict_window_bytes
    advice = "Start each core at a different tile: (step + GetBlockIdx()) % tiles."
    problems = [
        Problem(
            c.position,
            c.doubt,
            f"several cores access the same {window} B lines of `{name}` at the same time, so "
            "they wait for each other",
            advice,
        )
        for (_, name), c in walks.items()
    ]
    if problems:
        saving_us = savings.priced(launch).saving_us(streams=dict.fromkeys(walks, _staggered))
        yield from savings.with_saving(launch, problems, saving_us)


def _staggered(stream: Stream) -> Stream:
    return stream._replace(sharing=stream.sharing._replace(in_step=1))


def check_tiling(priced: Priced) -> Iterator[Issue]:
    change = {"core_order": "staggered"}
    cause = priced.note_on("address_conflicts")
    nest = priced.program.nest
    if trial := priced.fastest([change]):
        yield priced.issue(RULE.name, "core_order", cause, trial)
    elif nest.shared and not nest.staggered and nest.cores > 1 and (trial := priced.tried(change)):
        cause = f"all {nest.cores} cores read the same addresses in the same order"
        if trial.time_us < priced.time_us:
            yield priced.issue(RULE.name, "core_order", cause, trial, "note")
    elif priced.program.on_cube and (trial := priced.tried(change)):
        saving_us = priced.time_us - trial.time_us
        if saving_us > 0 and priced.is_worthwhile(2 * saving_us):
            yield priced.issue(RULE.name, "core_order", cause, trial, "note")


RULE = Rule("address-conflict", "warning", __doc__, check_source, check_tiling, is_about_speed=True)
