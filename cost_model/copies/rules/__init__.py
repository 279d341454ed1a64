"""Check a call against its descriptors."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from cost_model.copies.call import Call, UnknownValueError
from cost_model.copies.rules import cube, general, stl, transfers
from cost_model.copies.rules.violation import Violation

__all__ = ["Violation", "validate"]

_SUPPORT = (general.link, general.path, general.element_type, general.modes)
_CHECKS = transfers.CHECKS | stl.CHECKS | cube.CHECKS


def validate(
    call: Call, *, src_offset_bytes: int | None = None, dst_offset_bytes: int | None = None
) -> list[Violation]:
    """Return the rules that `call` breaks, at most one for each field. Unknown values are not
    checked.

    Support is checked first, then ranges, then rules across fields. Each stage assumes that the
    previous one passed.
    """
    if found := _run(check(call) for check in _SUPPORT):
        return found
    found = list(general.ranges(call))
    found = found or _run(check(call) for check in _CHECKS.get(call.api.name, ()))
    offsets = {"src": src_offset_bytes, "dst": dst_offset_bytes}
    return found + _run(general.start_address(call, side, at) for side, at in offsets.items() if at)


def _run(checks: Iterable[Iterable[Violation]]) -> list[Violation]:
    found: dict[str, Violation] = {}
    for check in checks:
        with suppress(UnknownValueError):
            for violation in check:
                earlier = found.get(violation.field)
                if earlier is None or earlier.traceable:
                    found[violation.field] = violation
    return list(found.values())
