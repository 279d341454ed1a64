"""The host code crashes, divides by zero, hangs, or asks for a launch that cannot start.

## Why
The tiling function runs inside the process that calls the operator, so a crash ends that process.
The usual cause is an empty tensor. To refuse a shape, return `ge::GRAPH_FAILED`. A refusal is not a
fault.

blockDim must be from 1 to 65535. If every output is empty, a blockDim of 0 is only a warning,
because a framework may skip that launch.

## Bad
```cpp
uint32_t cores = std::min(rows, coreNum);
uint32_t share = (rows + cores - 1) / cores;
```

## Good
```cpp
uint32_t cores = std::max(1u, std::min(rows, coreNum));
uint32_t share = (rows + cores - 1) / cores;
```

## Vendor's page
None: this rule reports what happened when the host code ran.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cost_model.program import Position
from tilewright.conventions import BLOCK_DIMS
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Doubt

if TYPE_CHECKING:
    from tilewright.linter.analysis.case_run import CaseRun


def check_case(run: CaseRun) -> Iterator[Problem]:
    from tilewright.cases import HostFault

    host = run.case.host
    if isinstance(host, HostFault):
        line = host.line or 1
        span = Position(host.path, line, 1, line + 1, 1) if host.path else run.span
        advice = "Handle this shape, or refuse it by returning ge::GRAPH_FAILED."
        yield Problem(span, Doubt(), host.fault[:1].lower() + host.fault[1:].rstrip("."), advice)
    elif run.decision and not run.decision.can_launch:
        block_dim = run.decision.block_dim
        yield Problem(
            run.host_call("SetBlockDim") or run.span,
            Doubt(),
            f"the host sets blockDim to {block_dim}, so the kernel cannot start",
            f"Launch at least one core, and at most {BLOCK_DIMS[-1]}.",
            severity="warning" if not block_dim and run.has_empty_outputs else None,
        )


RULE = Rule("host-fault", "error", __doc__, check_case=check_case)
