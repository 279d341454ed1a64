"""Bytes that the kernel never gave a value reach an output.

## Why
UB keeps the data that the previous kernel left in it, which may be a NaN. The padding of
DataCopyPad has no defined value unless `isPad` is set. After a short tile is loaded, the rest of
its buffer still holds an earlier tile. A workspace is not cleared either. So a test may pass only
by chance.

Each byte is followed through the vector calls. It is fine to compute on padding and then discard
the result. Such bytes are reported if they are stored to an output or read by the scalar unit,
either directly or through a reduction. Bytes are not followed through a branch on data, or through
a call whose bytes are unknown.

## Bad
```cpp
DataCopyPad(x, xGm, {1, cols * 4, 0, 0, 0}, {false, 0, 0, 0});
ReduceSum(total, x, scratch, alignedCols);
```

## Good
```cpp
DataCopyPad(x, xGm, {1, cols * 4, 0, 0, 0}, {false, 0, 0, 0});
ReduceSum(total, x, scratch, cols);
```

## Vendor's page
asc-devkit,
`docs/zh/api/SIMD-API/基础API/Memory矢量计算/数据搬运/DataCopyPad（GMToUB非对齐数据搬运）.md`
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.garbage import leaks
from tilewright.linter.analysis.problems import Problem, line_of
from tilewright.linter.rules.rule import Rule
from tilewright.reader import Launch

_SET_PADDING = (
    "Exclude the padding from the count, or set `isPad`, `rightPadding` and `paddingValue`."
)
_KINDS = {
    "unset": (
        "bytes of `{buffer}` that nothing has written",
        "Fill them first with Duplicate, or exclude them from the count.",
    ),
    "random": ("the padding of the load {load}, which has no defined value", _SET_PADDING),
    "dummy": ("the padding of the load {load}, which repeats an element", _SET_PADDING),
    "stale": (
        "bytes of `{buffer}` that still hold an earlier tile after the shorter load {load}",
        "Use the length of the last tile, or fill the rest with Duplicate.",
    ),
    "workspace": (
        "bytes of the workspace, loaded {load}, that no core has written",
        "Clear that part of the workspace first, or load only what was stored.",
    ),
}


def check_source(launch: Launch) -> Iterator[Problem]:
    for leak in leaks(launch):
        garbage, (name, span) = leak.garbage, leak.call
        if garbage.kind in _KINDS:
            what, advice = _KINDS[garbage.kind]
            load = line_of(garbage.source, span) if garbage.source else ""
            message = f"{name} reads {what.format(buffer=garbage.buffer, load=load)}"
            yield Problem(span, leak.doubt, message + leak.outcome, advice)


RULE = Rule("uninitialised-read", "warning", __doc__, check_source)
