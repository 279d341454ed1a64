"""Whether a copy stays inside its tensors, and what its descriptor's limits say."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from cost_model.copies import Footprint
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.findings import Severity
from tilewright.reader import Access, Allocation, Copy, Doubt, Launch, Reach, Vector

SIDES = ("src", "dst")


class Overrun(NamedTuple):
    side: str
    access: Access
    start: int
    end: int
    """In bytes from the start of the tensor or buffer."""

    def __str__(self) -> str:
        verb = "reads" if self.side == "src" else "writes"
        region = self.access.region
        holds = "is declared with" if region.memory == "gm" else "holds"
        where = f"bytes {self.start} to {self.end} of `{self.access.name}`"
        return f"{verb} {where}, which {holds} {region.size} B"


def outside(side: str, access: Access, start: int, end: int) -> Overrun | None:
    """`start` and `end` count from the operand."""
    room, size = access.room, access.region.size
    if room is None or size is None or start >= end:
        return None
    at = size - room
    return Overrun(side, access, at + start, at + end) if end > room or at + start < 0 else None


def overrun(copy: Copy, footprint: Footprint | None) -> Overrun | None:
    """The side on which the copy would leave its tensor, the local one first."""
    if footprint is None:
        return None
    src, dst = outside("src", copy.src, *footprint.src), outside("dst", copy.dst, *footprint.dst)
    return (dst or src) if copy.gm_side == "src" else (src or dst)


def vector_overruns(launch: Launch) -> Iterator[Problem]:
    """A write into memory that nothing else holds does no harm yet, so it is only a warning."""
    for run in launch.runs:
        live: list[Allocation] = []
        for event in run.events:
            if isinstance(event, Allocation):
                live = [*live, event] if event.by_hand else list(event.live)
            elif isinstance(event, Vector):
                access, extent = event.operands[0][:2]
                if found := outside("dst", access, 0, extent or 0):
                    is_last = bool(live) and max(live, key=lambda a: a.end).name == access.name
                    severity: Severity = "warning" if is_last else "error"
                    message = f"{event.api} {found}"
                    yield Problem(event.span, event.doubt, message, severity=severity)


def doubt_about(copy: Copy, found: Overrun | None) -> Doubt:
    """An unknown guard is usually there to keep a copy inside its GM tensor."""
    if found and found.access.region.memory == "gm" and copy.doubt.reach >= Reach.LIKELY:
        return copy.doubt._replace(reach=Reach.GUESS)
    return copy.doubt


def broken_limits(launch: Launch, rule: str) -> Iterator[tuple[Copy, str, str]]:
    """The copies whose descriptor breaks a rule, each with the field and the message."""
    seen = set()
    for copy in launch.copies:
        for violation in copy.descriptor.violations if copy.descriptor else ():
            if violation.rule == rule and (key := (copy.site, copy.doubt.reach)) not in seen:
                seen.add(key)
                yield copy, violation.field, violation.message


def limit_problems(launch: Launch, rule: str, advice: str = "") -> Iterator[Problem]:
    for copy, _, message in broken_limits(launch, rule):
        yield Problem(copy.span, copy.doubt, message, advice)
