"""An integer loses its high bits in a narrower type, and that changes what the kernel does.

## Why
C++ drops the high bits with no warning, so the kernel is right for small shapes and wrong for large
ones. This is checked for arguments, assignments, results, casts, loop counters and fields of
TilingData. With `--run-host`, a value that is too large for `set_FIELD` is reported too.

A value is reported only if it changes an address, a size, a comparison or a scalar operand. The
finding is a warning if there is an explicit cast, or if only a scalar operand changes.

Some values are assumed to be narrowed on purpose, and are not reported. These are a value that is
masked first, a value whose high part is also used, and an index that would be outside its tensor if
it did not wrap. The same holds for a negative value, and for a value that loses more than 16 bits,
as a hash does.

## Bad
```cpp
__aicore__ inline void CopyRow(uint16_t row) { DataCopy(ub, xGm[row * cols], cols); }
```

## Good
```cpp
__aicore__ inline void CopyRow(uint64_t row) { DataCopy(ub, xGm[row * cols], cols); }
```

## Vendor's page
asc-devkit, `include/basic_api/kernel_tensor.h`
"""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.program import Position
from tilewright.linter.analysis.problems import Problem, line_of
from tilewright.linter.rules.rule import Rule
from tilewright.reader import PRELUDE, CutUse, Launch

_SUBJECTS = {
    "parameter": "the {type} parameter `{name}`",
    "variable": "the {type} `{name}`",
    "result": "the {type} result of `{name}`",
    "cast": "a cast to {type}",
    "field": "the {type} field `{name}` of TilingData",
    "counter": "the {type} counter `{name}`",
}
_ADVICE = "Use a wider type. If you want only the low bits, mask the value with `&` first."


def check_source(launch: Launch) -> Iterator[Problem]:
    for run in launch.runs:
        for use in run.cut_uses.values():
            cut = use.cut
            if cut.kind in ("variable", "cast") and (cut.meant, cut.bits) in run.split_values:
                continue
            subject = _SUBJECTS[cut.kind].format(type=cut.type_name, name=cut.name)
            core = f"on core {run.core}, " if run.core else ""
            yield Problem(
                cut.span or _place_of(use),
                use.doubt,
                f"{core}{cut.meant} becomes {cut.held} in {subject}, so {_line(use)}{use.effect}",
                _ADVICE,
                severity="warning" if use.is_data or cut.kind == "cast" else None,
            )


def _place_of(use: CutUse) -> Position:
    """Return the position in the user's source, even if the use is inside a built-in function such
    as `min`.
    """
    places = (use.span, *(place for _, place in reversed(use.doubt.calls)))
    return next((place for place in places if place.path != PRELUDE), use.span)


def _line(use: CutUse) -> str:
    place, origin = _place_of(use), use.cut.span
    return f"{line_of(place, origin)} " if origin and origin[:2] != place[:2] else ""


RULE = Rule("value-narrowed", "error", __doc__, check_source)
