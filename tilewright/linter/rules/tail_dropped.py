"""Part of an output is written by no core.

## Why
Integer division rounds down, so a count of tiles or of rows for each core can lose the remainder.
This rule is checked if every write is known, and the size of the output is known from a case or
from SetGlobalBuffer.

The finding is only a warning if the kernel may skip those bytes on purpose. That is assumed if most
of the output is not written, or if the missing pieces have many different sizes. An output with no
store at all is a warning, or an error if the kernel writes no tensor.

An output that is also an input is not reported. Neither is an output with no store, if the kernel
writes to an input of the same size, because the two may be one tensor. If the OpDef uses
`InitValue` or `OutputShapeDependOnCompute` for any output, no output of the operator is checked.

## Bad
```cpp
uint32_t share = rows / GetBlockNum();
```

## Good
```cpp
uint32_t share = (rows + GetBlockNum() - 1) / GetBlockNum();  // and clip the last share
```

## Vendor's page
asc-devkit, `docs/zh/guide/算子实践参考/SIMD算子性能优化/Tiling策略/核间负载均衡.md`
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tilewright.linter.analysis.gm_writes import dropped_tails, has_every_write
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Doubt, Launch

if TYPE_CHECKING:
    from tilewright.linter.analysis.case_run import CaseRun

_ADVICE = (
    "Round the division up and make the last tile smaller, or copy the remainder after the loop."
)
_IF_MEANT = (
    "If you did not intend that, check the output's shape, and how the host divides the work."
)


def check_source(launch: Launch) -> Iterator[Problem]:
    for copy, start, missing_bytes, size_bytes, division, may_be_meant in dropped_tails(launch):
        buffer = copy.dst.buffer
        whole = f"{size_bytes} B {'declared for' if buffer.position else 'of'} `{buffer.name}`"
        message = f"{missing_bytes} of the {whole} are never written, starting at byte {start}"
        if division:
            where, dividend, divisor = division
            message += (
                f": {dividend} / {divisor} on line {where.line} drops the remainder of "
                f"{dividend % divisor}"
            )
        if may_be_meant:
            yield Problem(copy.position, copy.doubt, message, _IF_MEANT, severity="warning")
        else:
            yield Problem(copy.position, copy.doubt, message, _ADVICE)


def check_case(run: CaseRun) -> Iterator[Problem]:
    """Compare only the numbers of bytes.

    This covers an output with no store, and a launch that is too large to evaluate in full.
    """
    if not run.binding or run.matches_no_key:
        return
    written, untouched = run.written_bytes, {}
    for name, argument in run.binding.arguments.items():
        size = argument.size_bytes or 0
        if not argument.is_output or written.get(name, size) >= size:
            continue
        stores = [c for each in run.runs for c in each.copies if c.dst.buffer.name == name]
        if not written[name]:
            untouched[name] = size
        elif stores and not all(map(has_every_write, run.launches)):
            missing = size - written[name]
            message = f"at least {missing} of the {size} B of `{name}` are never written"
            is_sure = missing * 2 <= size and not any(copy.atomic for copy in stores)
            problem = Problem(stores[-1].position, stores[-1].doubt, message, _ADVICE)
            yield problem if is_sure else problem._replace(help=_IF_MEANT, severity="warning")
    yield from _never_written(run, untouched)


def _never_written(run: CaseRun, sizes: dict[str, int]) -> Iterator[Problem]:
    """Report the outputs with no store.

    An input of the same size that the kernel writes may be such an output, updated in place. If
    the kernel writes other tensors, it may skip an optional output.
    """
    arguments = run.binding.arguments if run.binding else {}
    others = [arguments[n] for n, count in run.written_bytes.items() if count and n in arguments]
    updated = {each.size_bytes for each in others if not (each.is_output or each.library_bytes)}
    parts = [f"the {size} B of `{name}`" for name, size in sizes.items() if size not in updated]
    if not parts or None in updated:
        return
    is_idle = not others and any(each.allocations for each in run.runs)
    message = f"no core writes any of {', or '.join(parts)}"
    yield Problem(run.span, Doubt(), message, _IF_MEANT, severity=None if is_idle else "warning")


RULE = Rule("tail-dropped", "error", __doc__, check_source, check_case=check_case)
