"""The host sets a tiling key for which the kernel has no branch.

## Why
The kernel is built once for each key that it tests with `TILING_KEY_IS`. With any other key,
nothing computes the outputs. This is not reported if the kernel does work in a final `else`, or if
all outputs of the case are empty. A key that encodes template arguments is reported if the kernel
does nothing for those arguments.

## Bad
```cpp
// The host sets 10 or 20.
if (TILING_KEY_IS(10)) { OneTile(); }
```

## Good
```cpp
// The host sets 10 or 20.
if (TILING_KEY_IS(10)) { OneTile(); } else if (TILING_KEY_IS(20)) { ManyTiles(); }
```

## Vendor's page
None is cited here. The macro is `TILING_KEY_IS` in the Ascend C API.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import CoreRun, Doubt

if TYPE_CHECKING:
    from tilewright.linter.analysis.case_run import CaseRun

_MOST_KEYS = 8
_ADVICE = "Add a branch for this key, or make the host choose a key that the kernel has."


def check_case(run: CaseRun) -> Iterator[Problem]:
    if run.decision and any(each.has_undeclared_key for each in run.runs):
        message = (
            f"the host sets tiling key {run.decision.tiling_key}, which encodes template "
            "arguments that ASCENDC_TPL_ARGS_DECL does not declare"
        )
        yield Problem(run.span, Doubt(), message, "Make the key with GET_TPL_TILING_KEY.")
    has_outputs = run.binding and any(
        each.is_output and each.size_bytes for each in run.binding.arguments.values()
    )
    if run.decision and run.has_empty_instance and has_outputs:
        message = (
            f"the host sets tiling key {run.decision.tiling_key}, and the kernel does nothing "
            "with the template arguments that this key encodes"
        )
        yield Problem(run.span, Doubt(), message, _ADVICE)
    tested = run.tested_keys
    if not (run.decision and tested and run.matches_no_key):
        return
    if run.has_empty_outputs or any(map(_may_write, run.runs)):
        return
    keys = [str(key) for key in tested]
    keys[_MOST_KEYS:] = [f"{len(keys) - _MOST_KEYS} more"] if keys[_MOST_KEYS:] else []
    message = (
        f"the host sets tiling key {run.decision.tiling_key}, but the kernel tests only "
        f"{', '.join(keys)}, so it writes nothing"
    )
    yield Problem(next(iter(tested.values())), Doubt(), message, _ADVICE)


def _may_write(run: CoreRun) -> bool:
    return any(copy.dst.buffer.memory in ("gm", "") for copy in run.copies) or bool(
        run.untracked_roots or not run.exact
    )


RULE = Rule("tiling-key-unhandled", "error", __doc__, check_case=check_case)
