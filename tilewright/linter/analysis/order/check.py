"""The synchronisation faults of one launch.

They are found once, for the three rules that report them.
"""

from __future__ import annotations

from collections.abc import Iterator

from tilewright.linter.analysis.order.cores import (
    WalkedCore,
    races_between,
    unanswered_waits,
    unequal_barriers,
)
from tilewright.linter.analysis.order.event_ids import without_milder
from tilewright.linter.analysis.order.faults import Fault, Kind
from tilewright.linter.analysis.order.touches import PlacedUse, overlap_pattern
from tilewright.linter.analysis.order.walk import TraceWalk
from tilewright.linter.analysis.problems import Problem
from tilewright.linter.analysis.sharing import once_per_launch
from tilewright.reader import (
    PATH_TRIPS,
    CoreRun,
    Doubt,
    Guards,
    Launch,
    Reach,
    Read,
    ReadCompute,
    ReadCopy,
    ReadSync,
    Step,
)


def problems_of(launch: Launch, kind: Kind) -> Iterator[Problem]:
    for fault in _reported_faults(launch):
        doubt = fault.call.doubt.plus(fault.other.doubt if fault.other else Doubt())
        if fault.kind == kind and doubt.reach < Reach.GUESS:
            span = fault.call.position
            yield Problem(span, doubt, fault.message, fault.help, severity=fault.severity)


@once_per_launch
def _reported_faults(launch: Launch) -> list[Fault]:
    return without_milder(list(_faults(launch)), launch)


def _cores(launch: Launch, kind: str = "") -> list[WalkedCore]:
    return [WalkedCore(f"{kind}core {core}", walk, in_gm) for core, walk, in_gm in _walks(launch)]


@once_per_launch
def _walks(launch: Launch) -> list[tuple[int, TraceWalk, list[PlacedUse]]]:
    """One walk serves all cores of a kind whose own accesses to GM overlap in the same way."""
    walked: dict[object, TraceWalk] = {}
    found = []
    for run in _runs_to_walk(launch):
        walk = walked.get(run.kind)
        in_gm = walk.accesses.in_gm_of(run) if walk else []
        if not walk or overlap_pattern(in_gm) != walk.accesses.gm_pattern:
            walk = walked[run.kind] = TraceWalk(launch, run)
            in_gm = walk.accesses.in_gm
        found.append((run.core, walk, in_gm))
    return found


def _runs_to_walk(launch: Launch) -> list[CoreRun]:
    """Cores that differ only in GM addresses have the same faults, unless they share a tensor."""
    read, written = set[str](), set[str]()
    for run in launch.kinds:
        for call in run.copies:
            read.add((call.dst if call.atomic else call.src).buffer.name)
            written.add(call.dst.buffer.name if call.gm_side == "dst" else "")
        for other in run.computes:
            for place in (
                each.place for each in other.operands if each.place.buffer.memory == "gm"
            ):
                (written if other.api.writes else read).add(place.buffer.name)
    if launch.fused or launch.partner or not read.isdisjoint(written - {""}):
        return launch.runs
    firsts: dict[object, CoreRun] = {}
    for run in launch.kinds:
        firsts.setdefault(tuple(map(_outline, run.trace)), run)
    return list(firsts.values())


def _outline(step: Step) -> object:
    if isinstance(step, ReadSync):
        return step.position, step.flag if isinstance(step.flag, int) else None, step.times
    if isinstance(step, ReadCopy):
        return step.position, id(step.descriptor), step.local.buffer, step.local.offset_bytes
    if isinstance(step, ReadCompute):
        return step.position, *((each.place.offset_bytes, each.end) for each in step.accesses)
    return step.position if isinstance(step, Read) else step


def _faults(launch: Launch) -> Iterator[Fault]:
    cores = _cores(launch)
    for walk in dict.fromkeys(core.walk for core in cores):
        yield from walk.faults
    for run in launch.runs:
        for guards, along in run.paths:
            faults = TraceWalk(launch, along).faults
            # A condition that is still unknown may be the same as one that was decided.
            yield from (_on_path(fault, guards) for fault in faults if not fault.guards)
    if not launch.is_entry:
        return
    if launch.kind == "vector":
        yield from races_between(cores, is_mixed=False)
        yield from unequal_barriers(cores)
        if launch.cores and not launch.fused:
            yield from unanswered_waits(cores)
    elif launch.partner:
        both = [*_cores(launch, "cube "), *_cores(launch.partner, "vector ")]
        yield from races_between(both, is_mixed=True)
        yield from unanswered_waits(both)


def _on_path(fault: Fault, guards: Guards) -> Fault:
    """Adapt a fault to the path on which it was found.

    It is unknown whether the data can make a loop run several times.
    """
    conditions = [
        f"the loop at line {each.site.line} runs {PATH_TRIPS} times"
        if each.is_loop
        else f"the condition at line {each.site.line} is {str(each.side).lower()}"
        for each in sorted(guards)
    ]
    is_capped = fault.severity == "error" and any(each.is_loop for each in guards)
    return fault._replace(
        message=f"if {' and '.join(conditions)}, {fault.message}",
        severity="warning" if is_capped else fault.severity,
    )
