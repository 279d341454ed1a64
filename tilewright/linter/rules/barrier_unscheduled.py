"""The kernel waits for all its cores, but the host does not ask for them to start together.

## Why
By default, each core starts as soon as it is free. If two streams each run a kernel with `SyncAll`,
each kernel can occupy the cores that the other is waiting for, and both hang. In batch mode, a
kernel starts only when all its cores are free. This rule is checked if a case's `host` has
`schedule_mode`, and blockDim is more than 1.

## Bad
```cpp
context->SetBlockDim(cores);
```

## Good
```cpp
context->SetBlockDim(cores);
context->SetScheduleMode(1);
```

## Vendor's page
None is cited here. The calls are `SyncAll` and `TilingContext::SetScheduleMode`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Reach, ReadSync

if TYPE_CHECKING:
    from tilewright.linter.analysis.case_run import CaseRun


def check_case(run: CaseRun) -> Iterator[Problem]:
    host = run.decision
    if not host or host.schedule_mode != 0 or host.block_dim < 2:
        return
    for call in (call for each in run.runs for call in each.calls):
        is_barrier = isinstance(call, ReadSync) and call.api.syncs == "all cores"
        if is_barrier and call.doubt.reach < Reach.BRANCH:
            message = (
                f"the kernel waits for all {host.block_dim} blocks, but the host does not set "
                "batch mode, so it can hang if a kernel of another stream runs at the same time"
            )
            advice = "Call context->SetScheduleMode(1) in the tiling function."
            yield Problem(call.position, call.doubt, message, advice)
            return


RULE = Rule("barrier-unscheduled", "warning", __doc__, check_case=check_case)
