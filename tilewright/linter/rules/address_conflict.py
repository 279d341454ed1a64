"""Several cores ask for the same GM address at the same moment.

## Why
Requests inside one 512 B window are served one after another, reads included. When cores share
data and all walk it in the same order, they queue at every step. Start each core at another place
and wrap round: core `c` of `n` takes block `(t / n) * n + (t + c) % n` at step `t`. The vendor's
runs gain from 2% to 49% by this, and those on a 950 disagree with each other. So where every core
reads everything and the predicted gain is small, it is still mentioned, as a note. For a matmul
the model predicts less than half of the gain that the vendor measured, so a matmul gets a note
from half of the least saving that a warning needs.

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

from tilewright.linter.analysis.lines import shared_lines
from tilewright.linter.rules.rule import Rule

if TYPE_CHECKING:
    from tilewright.linter.tilings.advice import Priced
    from tilewright.linter.tilings.issue import Issue


def check_tiling(priced: Priced) -> Iterator[Issue]:
    change = {"core_order": "staggered"}
    cause = priced.note_on("address_conflicts")
    nest = priced.program.nest
    if trial := priced.quickest([change]):
        yield priced.issue(RULE.name, "core_order", cause, trial)
    elif nest.shared and not nest.staggered and nest.cores > 1 and (trial := priced.tried(change)):
        cause = f"all {nest.cores} cores read the same addresses in the same order"
        if trial.time_us < priced.time_us:
            yield priced.issue(RULE.name, "core_order", cause, trial, "note")
    elif priced.program.on_cube and (trial := priced.tried(change)):
        saving_us = priced.time_us - trial.time_us
        if saving_us > 0 and priced.is_worthwhile(2 * saving_us):
            yield priced.issue(RULE.name, "core_order", cause, trial, "note")


RULE = Rule("address-conflict", "warning", __doc__, shared_lines, check_tiling)
