"""The chip does not have this API, mode, path or type.

## Why
The 310P and the first 910 do not have DataCopyPad. On them, the call compiles but copies nothing.
Compact mode, loop mode and NDDMA exist only on the 950.

## Bad
```cpp
DataCopyPad<half, PaddingMode::Compact>(ub, gm, rows, pad);  // on an A2
```

## Good
```cpp
DataCopyPad(ub, gm, rows, pad);
```

## Vendor's page
asc-devkit,
`docs/zh/api/SIMD-API/基础API/Memory矢量计算/数据搬运/DataCopyPad（GMToUB非对齐数据搬运）.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.bounds import broken_limits
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.findings import Severity
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Doubt, Launch, Reach, Read


def check_source(launch: Launch) -> Iterator[Problem]:
    if launch.is_spare:
        return  # The entry does not reach it, perhaps because it is for another chip.
    severity: Severity = "warning" if launch.is_template_fragment else "error"
    for copy, _, message in broken_limits(launch, "api-unsupported"):
        yield Problem(copy.position, _doubt(launch, copy.doubt), message, severity=severity)
    for call, name in _calls_lacking(launch):
        message = f"{launch.chip.title} has no {name}"
        yield Problem(call.position, _doubt(launch, call.doubt), message, severity=severity)


def _calls_lacking(launch: Launch) -> Iterator[tuple[Read, str]]:
    """Yield the calls that the chip does not have, whatever their arguments are."""
    for call in (call for run in launch.kinds for call in run.computes):
        if call.api.needs and not launch.chip.has(call.api.needs):
            yield call, call.api.name
    if not launch.chip.has("data_copy_pad"):
        yield from ((c, c.function) for c in launch.copies if c.function == "DataCopyPad")


def _doubt(launch: Launch, doubt: Doubt) -> Doubt:
    """Weaken the finding in an undecided branch, because that branch may be for another chip."""
    is_branch = doubt.reach == Reach.BRANCH and (doubt.names or launch.is_entry)
    return doubt._replace(reach=Reach.GUESS) if is_branch else doubt


RULE = Rule("api-unsupported", "error", __doc__, check_source)
