"""What the walk over a trace finds."""

from __future__ import annotations

from pathlib import PurePath
from typing import Literal, NamedTuple

from tilewright.linter.findings import Severity
from tilewright.reader import Guards, Read, ReadCompute, ReadCopy, ReadSync

Kind = Literal["race", "flag", "queue"]


class Fault(NamedTuple):
    kind: Kind
    call: Read
    message: str
    help: str
    severity: Severity = "error"
    other: Read | None = None
    """The earlier access of a race."""
    guards: Guards = frozenset()
    """The unknown conditions that it depends on."""


def name_of(call: Read) -> str:
    if isinstance(call, ReadCopy):
        return call.function
    return call.api.name if isinstance(call, ReadCompute | ReadSync) else "InitBuffer"


def where(call: Read, seen_from: Read) -> str:
    """Say where a call is.

    Two calls inside one helper function are distinguished by the lines that call the helper.
    """
    at, here = call.position, seen_from.position
    pairs = zip(call.doubt.calls, seen_from.doubt.calls, strict=False)
    caller = next((own[1] for own, other in pairs if own != other), None) if at == here else None
    at = caller or at
    line = f"line {at.line}" if at.path == here.path else f"{PurePath(at.path).name}:{at.line}"
    return f"called from {line}" if caller else f"at {line}"
