"""Name the cause of a wrong copy: a length or gap in the wrong unit, or a pitch given as a gap.

Each cause is a correction of the call. It is reported only if the corrected call fits its tensors,
and something else in the kernel confirms it.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from cost_model.copies import Call
from cost_model.isa import apis
from cost_model.program import Position
from tilewright.linter.analysis.bounds import doubt_about, overrun, overruns
from tilewright.linter.analysis.corrections import (
    Correction,
    local_side,
    pitch_corrections,
    pitch_of,
    unit_corrections,
)
from tilewright.linter.analysis.evidence import Evidence
from tilewright.linter.analysis.problems import Problem, Replacement
from tilewright.linter.analysis.sharing import once_per_launch
from tilewright.reader import Launch, ReadCopy


class Cause(NamedTuple):
    rule: str
    problem: Problem
    explains_bounds: bool = True


@once_per_launch
def causes(launch: Launch) -> dict[Position, Cause]:
    """Return the cause for each call site that has one."""
    return dict(_diagnose(launch))


def problems(launch: Launch, rule: str) -> Iterator[Problem]:
    return (cause.problem for cause in causes(launch).values() if cause.rule == rule)


def _diagnose(launch: Launch) -> Iterator[tuple[Position, Cause]]:
    """Diagnose a call site from its first copy that is out of bounds, or else from its largest
    copy.
    """
    evidence = Evidence(launch)
    examples: dict[Position, ReadCopy] = {}
    faulty, outside = set[Position](), overruns(launch)
    for copy in launch.copies if outside else launch.copies_of_kinds:
        call = copy.descriptor.call if copy.descriptor else None
        is_plain = call and call.dtype and call.api.name in apis.BURSTS
        if not is_plain or not copy.moved_bytes or copy.site in faulty:
            continue
        if copy in outside:
            faulty.add(copy.site)
        largest = examples.setdefault(copy.site, copy)
        if copy.site in faulty or copy.moved_bytes > largest.moved_bytes:
            examples[copy.site] = copy
    for site, copy in examples.items():
        if cause := _cause(evidence, copy):
            yield site, cause


def _cause(evidence: Evidence, copy: ReadCopy) -> Cause | None:
    assert copy.descriptor
    call, outside = copy.descriptor.call, overrun(copy, copy.footprint)
    assert copy.footprint
    if not outside and evidence.reach_agrees(copy, call, copy.footprint):
        return _packed_rows(evidence, copy, call)
    for correction in itertools.chain(pitch_corrections(call), unit_corrections(copy, call)):
        grows = any(value > call[name] for name, value in correction.values.items())
        if overrun(copy, correction.footprint) or (grows and outside):
            continue
        in_bounds = evidence.falls_short if grows else evidence.drifts
        is_borne_out = evidence.overshoots if outside else in_bounds
        if is_borne_out(copy, call, correction):
            return _explained(copy, call, correction)
    return _packed_rows(evidence, copy, call)


def _packed_rows(evidence: Evidence, copy: ReadCopy, call: Call) -> Cause | None:
    """Find unaligned rows that are padded in UB, but are used as if they had no padding."""
    side = local_side(copy)
    pitch, length = pitch_of(call, side), call.values.get("blockLen", 0)
    if call.api.name == apis.BLOCKS or not pitch or pitch == length or call[f"{side}Stride"]:
        return None
    if evidence.local_uses(copy) != {copy.moved_bytes} or evidence.has_strided_user(copy):
        return None
    message = (
        f"each of the {call['blockCount']} rows of {length} B takes {pitch} B in UB, because it "
        f"is padded to whole 32 B blocks, but `{copy.local.buffer.name}` is used as "
        f"{copy.moved_bytes} B of rows with no padding"
    )
    advice = (
        "If the rows are contiguous in GM, copy them as one burst. Otherwise, use a row pitch "
        f"of {pitch} B."
    )
    return Cause(
        "wrong-unit", Problem(copy.position, copy.doubt, message, advice), explains_bounds=False
    )


def _explained(copy: ReadCopy, call: Call, correction: Correction) -> Cause:
    name, right = next(iter(correction.values.items()))
    wrong, unit = call[name], call.fields[name].meaning.partition(",")[0]
    outside = overrun(copy, copy.footprint)
    if correction.rule == "stride-as-pitch":
        message = (
            f"{name} is {wrong}, which is the distance between the starts of two rows, but it "
            f"must be the gap after a row: {wrong} - {wrong - right} = {right}, in {unit}"
        )
        template = f"{{}} - {wrong - right}" if right else "0"
    else:
        message = (
            f"{name} is {wrong}, which is a number of {correction.mistaken_unit}, but "
            f"{copy.function} reads it in {unit}; the right value is {right}"
        )
        common = math.gcd(wrong, right)
        template = f"{{}} / {wrong // common}" if right < wrong else f"{{}} * {right // common}"
    if outside:
        message += f". As written, the copy {outside}"
    elif copy.moved_bytes != correction.footprint.moved_bytes:
        message += (
            f". As written, it moves {copy.moved_bytes} of {correction.footprint.moved_bytes} B"
        )
    settings = " and ".join(f"{field} to {value}" for field, value in correction.values.items())
    argument = copy.written.get(name)
    can_fix = (
        argument
        and argument.origin
        and len(correction.values) == 1
        and argument.exact == argument.held
    )
    fix = (
        Replacement(argument.origin, template, f"Set {settings}")
        if can_fix and argument and argument.origin
        else None
    )
    return Cause(
        correction.rule,
        Problem(copy.position, doubt_about(copy, outside), message, f"Set {settings}.", fix=fix),
    )
