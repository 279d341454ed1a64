"""Check whether a copy stays inside its tensors, and within the limits of its fields."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from cost_model.copies import Footprint
from cost_model.dtypes import BLOCK_BYTES
from cost_model.program import Place, Position
from tilewright.linter.analysis.garbage import leaks
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.analysis.sharing import once_per_launch
from tilewright.linter.findings import Severity
from tilewright.reader import (
    Doubt,
    Launch,
    Reach,
    ReadAllocate,
    ReadCompute,
    ReadCopy,
    ReadRegisters,
)

SIDES = ("src", "dst")
_ROUND_EACH_PART = (
    "In the host, round up the size of each part of the workspace, as the kernel does."
)


class Overrun(NamedTuple):
    side: str
    place: Place
    start: int
    end: int
    """In bytes from the start of the tensor or buffer."""

    @property
    def is_rounding(self) -> bool:
        """It ends less than one block after a tensor of a case, where an allocator adds padding."""
        buffer = self.place.buffer
        is_of_case = buffer.memory == "gm" and not buffer.position and buffer.size_bytes
        return bool(is_of_case and self.start >= 0 and self.end - buffer.size_bytes < BLOCK_BYTES)

    def __str__(self) -> str:
        verb = "reads" if self.side == "src" else "writes"
        buffer = self.place.buffer
        holds = "is declared with" if buffer.memory == "gm" and buffer.position else "holds"
        where = f"bytes {self.start} to {self.end} of `{buffer.name}`"
        return f"{verb} {where}, which {holds} {buffer.size_bytes} B"


def outside(side: str, place: Place, start: int, end: int) -> Overrun | None:
    """Return the overrun, if there is one. `start` and `end` are relative to the operand."""
    room, size = place.room_bytes, place.buffer.size_bytes
    if room is None or start >= end:
        return None
    at = size - room
    return Overrun(side, place, at + start, at + end) if end > room or at + start < 0 else None


def overrun(copy: ReadCopy, footprint: Footprint | None) -> Overrun | None:
    """Return the side on which the copy would go outside its tensor.

    The local side is checked first.
    """
    if footprint is None:
        return None
    sides = outside("src", copy.src, *footprint.src), outside("dst", copy.dst, *footprint.dst)
    if sides == (None, None):
        return None
    src, dst = (None if each and each.is_rounding else each for each in sides)
    return (dst or src) if copy.gm_side == "src" else (src or dst)


@once_per_launch
def overruns(launch: Launch) -> dict[ReadCopy, Overrun]:
    """The copies that go outside a tensor, as they are written."""
    return {copy: found for copy in launch.copies if (found := overrun(copy, copy.footprint))}


def rounded_stores(launch: Launch) -> Iterator[Problem]:
    """Report stores that end less than one block after a tensor.

    A workspace has no such padding.
    """
    for copy in launch.copies if launch.binding else ():
        found = copy.footprint and outside("dst", copy.dst, *copy.footprint.dst)
        if launch.binding and found and found.is_rounding:
            is_workspace = launch.binding.arguments[copy.dst.buffer.name].library_bytes
            remedy = (
                "DataCopyPad can store the exact number of bytes."
                if copy.function == "DataCopy"
                else "Make the copy shorter."
            )
            advice = f"This is safe only if padding follows the tensor. {remedy}"
            advice = _ROUND_EACH_PART if is_workspace else advice
            severity: Severity = "error" if is_workspace else "warning"
            doubt = doubt_about(copy, found)
            yield Problem(copy.position, doubt, f"the copy {found}", advice, severity=severity)


def wide_windows(launch: Launch) -> Iterator[Problem]:
    """Check the declared sizes of tensors in the workspace, if some uses of the workspace are
    unknown.
    """
    for run in launch.runs:
        for span, (name, buffer, start, end, doubt) in run.wide_windows.items():
            if run.unread or buffer.name in run.untracked_roots or not run.exact:
                message = (
                    f"`{name}` is declared as bytes {start} to {end} of `{buffer.name}`, which "
                    f"holds {buffer.size_bytes} B, and not all of its uses could be checked"
                )
                yield Problem(span, doubt, message, _ROUND_EACH_PART, severity="warning")


def matmul_overruns(launch: Launch) -> Iterator[Problem]:
    """Report rows of ND matrices that the Matmul library accesses outside their GM tensor."""
    for run in launch.runs:
        where = f"on core {run.core}, " if run.core else ""
        for call, copy in ((each, c) for each in run.matmuls for c in each.copies):
            values = copy.descriptor.call.values if copy.descriptor else {}
            is_nd = "nValue" in values or values.get("config") == "CFG_ROW_MAJOR"
            found = copy.gm_side and is_nd and outside(copy.gm_side, copy.gm, *copy.gm_reach)
            is_true_size = not copy.gm.buffer.position or copy.gm.buffer.name in run.true_bytes
            if found and is_true_size and not found.is_rounding:
                message = f"{where}{call.api.name} {found}"
                advice = "Give the last core its smaller size with SetTail, or check its offset."
                yield Problem(call.position, doubt_about(copy, found), message, advice)
                break


def fill_overruns(launch: Launch) -> Iterator[Problem]:
    """In a case, report fills of GM that go outside their tensor."""
    for call in (call for run in launch.runs if launch.binding for call in run.fills):
        if call.count and call.doubt.reach <= Reach.DATA:
            place = call.operands[0].place
            found = outside("dst", place, 0, call.count * place.element_bytes)
            if found and not found.is_rounding:
                yield Problem(call.position, call.doubt, f"{call.api.name} {found}")


def vector_overruns(launch: Launch) -> Iterator[Problem]:
    """Report vector calls that write outside their buffer.

    If no other buffer uses that memory, this is only a warning.
    """
    for run in launch.runs if _computes_in_gm(launch) else launch.kinds:
        live: list[ReadAllocate] = []
        for call in run.calls:
            if isinstance(call, ReadAllocate):
                live = [*live, call] if call.by_hand else list(call.live)
            elif isinstance(call, ReadCompute):
                for name, span, doubt, found in _compute_overruns(call):
                    last = max(live, key=lambda each: each.end, default=None)
                    is_last = last and last.buffer.name == found.place.buffer.name
                    severity: Severity = "warning" if is_last and found.side == "dst" else "error"
                    joint = found.place.buffer.position
                    yield Problem(span, doubt, f"{name} {found}", severity=severity, joint=joint)


def _computes_in_gm(launch: Launch) -> bool:
    """If not, the compute calls of all cores of a kind access the same bytes."""
    calls = (call for run in launch.kinds for call in run.computes)
    return any(each.place.buffer.memory == "gm" for call in calls for each in call.accesses)


def _compute_overruns(call: ReadCompute) -> Iterator[tuple[str, Position, Doubt, Overrun]]:
    """Check the writes of a compute call, and the part of a register load that is used."""
    if isinstance(call, ReadRegisters):
        for move in call.moves:
            side = "dst" if move.access.writes else "src"
            if found := outside(side, move.access.place, 0, move.used_bytes):
                yield move.name, move.position, move.doubt, found
        return
    for access in call.accesses:
        found = outside("dst", access.place, 0, access.end) if access.writes else None
        if not found or not access.is_exact or found.is_rounding:
            continue
        buffer = access.place.buffer
        if buffer.memory != "gm" or not (buffer.position or call.doubt.reach > Reach.DATA):
            yield call.api.name, call.position, call.doubt, found


def used_overreads(launch: Launch) -> Iterator[Problem]:
    """Report reads past a buffer that affect a result.

    Such reads are allowed if those lanes are not used.
    """
    for leak in leaks(launch):
        if leak.garbage.kind == "outside":
            name, span = leak.call
            message = f"{name} reads past the end of `{leak.garbage.buffer}`{leak.outcome}"
            yield Problem(
                span,
                leak.doubt,
                message,
                "Make the buffer larger, or the count smaller. The size of a buffer is in bytes.",
            )


def doubt_about(copy: ReadCopy, found: Overrun | None) -> Doubt:
    """Return how certain an overrun is.

    An unknown condition usually exists to keep a copy inside its GM tensor.
    """
    if found and found.place.buffer.memory == "gm" and copy.doubt.reach >= Reach.LIKELY:
        return copy.doubt._replace(reach=Reach.GUESS)
    return copy.doubt


def broken_limits(launch: Launch, rule: str) -> Iterator[tuple[ReadCopy, str, str]]:
    """The copies whose descriptor breaks a rule, each with the field and the message."""
    seen = set()
    for copy in launch.copies_of_kinds:
        for violation in copy.descriptor.violations if copy.descriptor else ():
            if violation.rule == rule and (key := (copy.site, copy.doubt.reach)) not in seen:
                seen.add(key)
                yield copy, violation.field, violation.message


def limit_problems(launch: Launch, rule: str, advice: str = "") -> Iterator[Problem]:
    for copy, _, message in broken_limits(launch, rule):
        yield Problem(copy.position, copy.doubt, message, advice)
