"""Name the cause of a misplaced copy: a length or gap in the wrong unit, or a pitch given as a gap.

Each cause is a correction of the call. It is named only if the corrected call fits its tensors and
something else in the kernel bears it out.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from cost_model.copies import Call, Footprint, footprint, sweeps_of
from cost_model.dtypes import BLOCK_BYTES, in_whole_blocks
from cost_model.isa import apis
from cost_model.program import Place, Position
from tilewright.linter.analysis.bounds import SIDES, doubt_about, overrun
from tilewright.linter.analysis.problems import Problem, Replacement
from tilewright.reader import Argument, Launch, ReadCopy

_BURST_APIS = (apis.COUNT, apis.BLOCKS, apis.PAD, apis.PAD_NARROW)
_LENGTHS = ("count", "blockLen")
_CLEAR_FACTOR = 4
"""A length this many times too large is no off-by-one."""


class Cause(NamedTuple):
    rule: str
    problem: Problem
    explains_bounds: bool = True


class _Correction(NamedTuple):
    rule: str
    values: dict[str, int]
    mistaken_unit: str
    call: Call
    footprint: Footprint


def causes(launch: Launch) -> dict[Position, Cause]:
    """By call site."""
    if "causes" not in launch.worked_out:
        launch.worked_out["causes"] = dict(_Diagnosis(launch).causes())
    found: dict[Position, Cause] = launch.worked_out["causes"]
    return found


def problems(launch: Launch, rule: str) -> Iterator[Problem]:
    return (cause.problem for cause in causes(launch).values() if cause.rule == rule)


def _pitch(call: Call, side: str) -> int | None:
    """Bytes from the start of one burst to the next, if there are several."""
    if call.values.get("blockCount", 1) < 2 or not call["blockLen"]:
        return None
    pitch: int = getattr(sweeps_of(call)[0], side).steps[-1][1]
    return pitch if pitch > 0 else None


def _corrected(call: Call, rule: str, values: dict[str, int], unit: str) -> Iterator[_Correction]:
    changed = replace(call, values=call.values | values)
    if touched := footprint(changed):
        yield _Correction(rule, values, unit, changed, touched)


def _pitch_corrections(call: Call) -> Iterator[_Correction]:
    gaps: dict[str, int] = {}
    for side in SIDES:
        name = f"{side}Stride"
        if pitch := _pitch(call, side):
            unit = call.fields[name].unit_bytes(call.element_bytes) or 1
            gap = call[name] - (pitch // unit - call[name])
            gaps |= {name: gap} if gap >= 0 else {}
    for names in _subsets(list(gaps)):
        yield from _corrected(call, "stride-as-pitch", {name: gaps[name] for name in names}, "")


def _unit_corrections(copy: ReadCopy, call: Call) -> Iterator[_Correction]:
    size = call.element_bytes
    sized = [name for name in (*_LENGTHS, "srcStride", "dstStride") if call.values.get(name, 0) > 0]
    in_bytes = any(copy.written[name].in_bytes for name in sized if name in copy.written)
    units = [("elements", size), ("bytes", 1)][:: -1 if in_bytes else 1]
    for unit, unit_bytes in (*units, ("32 B blocks", BLOCK_BYTES)):
        right = {}
        for name in sized:
            value, rest = divmod(call[name] * unit_bytes, call.fields[name].unit_bytes(size) or 1)
            if value and not rest and value != call[name]:
                right[name] = value
        for names in _subsets(list(right)):
            yield from _corrected(call, "wrong-unit", {name: right[name] for name in names}, unit)


def _subsets(names: list[str]) -> Iterator[tuple[str, ...]]:
    for count in range(1, len(names) + 1):
        yield from itertools.combinations(names, count)


def _is_regular(place: Place, call: Call, touched: Footprint, side: str) -> bool:
    """Whether the bursts are rows of the tensor, as far as its size can tell."""
    pitch, size = _pitch(call, side), place.buffer.size_bytes
    return (
        not pitch or not size or size % pitch == 0 or getattr(touched, side).end == place.room_bytes
    )


def _fills(place: Place, call: Call, touched: Footprint, side: str) -> bool:
    """Whether the bursts go through the whole tensor."""
    end, rows = getattr(touched, side).end, call.values.get("blockCount", 1)
    if place.buffer.memory != "gm":
        end = in_whole_blocks(end)
    pitch = _pitch(call, side)
    return bool(end == place.room_bytes or (pitch and rows * pitch == place.buffer.size_bytes))


def _local_side(copy: ReadCopy) -> str:
    return "dst" if copy.gm_side == "src" else "src"


def _local_end(copy: ReadCopy, touched: Footprint) -> int:
    end: int = getattr(touched, _local_side(copy)).end
    return end


def _counts_bytes(argument: Argument, call: Call) -> bool:
    return (argument.in_bytes and argument.scale >= 0) or argument.scale == call.element_bytes


def _is_written_in(copy: ReadCopy, call: Call, correction: _Correction) -> bool:
    """Whether the way that the numbers were computed allows for the mistaken unit.

    Sizes are mostly powers of two, so that one is 4 or 8 times another proves little by itself.
    """
    size = call.element_bytes
    for name in correction.values:
        argument = copy.written.get(name)
        if argument is None:
            return False
        if correction.mistaken_unit == "32 B blocks":
            if -argument.scale not in (BLOCK_BYTES, BLOCK_BYTES // size):
                return False
        elif argument.in_bytes or argument.scale in (size, BLOCK_BYTES):
            return False
    is_one_piece = call.values.get("blockCount") == 1 and call["blockLen"] in (size, BLOCK_BYTES)
    return not is_one_piece or correction.mistaken_unit == "32 B blocks"


class _Diagnosis:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._uses: dict[tuple[str, int | None], set[tuple[Position, int]]] = {}
        self._gm_sites: dict[tuple[str, str | None], set[Position]] = {}
        for vector in launch.vectors:
            for operand, extent in zip(vector.operands, vector.extents, strict=True):
                self._use(operand.place, vector.position, extent)
        for copy in launch.copies:
            self._use(copy.local, copy.site, copy.moved_bytes)
            self._gm_sites.setdefault((copy.gm.buffer.name, copy.gm_side), set()).add(copy.site)

    def _use(self, place: Place, where: Position, extent: int | None) -> None:
        if extent:
            self._uses.setdefault((place.buffer.name, place.address), set()).add((where, extent))

    def causes(self) -> Iterator[tuple[Position, Cause]]:
        """Each site is judged by its first copy that is out of bounds, or else by its largest."""
        examples: dict[Position, ReadCopy] = {}
        faulty: set[Position] = set()
        for copy in self._launch.copies:
            call = copy.descriptor.call if copy.descriptor else None
            is_plain = call and call.dtype and call.api.name in _BURST_APIS
            if not is_plain or not copy.moved_bytes or copy.site in faulty:
                continue
            if overrun(copy, copy.footprint):
                faulty.add(copy.site)
            largest = examples.setdefault(copy.site, copy)
            if copy.site in faulty or copy.moved_bytes > largest.moved_bytes:
                examples[copy.site] = copy
        for site, copy in examples.items():
            if cause := self._cause(copy):
                yield site, cause

    def _cause(self, copy: ReadCopy) -> Cause | None:
        assert copy.descriptor
        call, outside = copy.descriptor.call, overrun(copy, copy.footprint)
        assert copy.footprint
        if not outside and self._reach_agrees(copy, call, copy.footprint):
            return self._packed_rows(copy, call)
        for correction in itertools.chain(_pitch_corrections(call), _unit_corrections(copy, call)):
            grows = any(value > call[name] for name, value in correction.values.items())
            if overrun(copy, correction.footprint) or (grows and outside):
                continue
            in_bounds = self._falls_short if grows else self._drifts
            is_borne_out = self._overshoots if outside else in_bounds
            if is_borne_out(copy, call, correction):
                return _explained(copy, call, correction)
        return self._packed_rows(copy, call)

    def _gm_steps(self, copy: ReadCopy) -> set[int]:
        """The distances between this site's neighbouring tiles, on any cores."""
        others = self._launch.by_site.get((copy.site, copy.gm.buffer.name), [])
        offsets = sorted({each.gm.address for each in others if each.gm.address is not None})
        return (
            {b - a for a, b in itertools.pairwise(offsets)}
            if copy.gm.buffer.start is not None
            else set()
        )

    def _local_uses(self, copy: ReadCopy) -> set[int]:
        uses = self._uses.get((copy.local.buffer.name, copy.local.address), set())
        return {extent for where, extent in uses if where != copy.site}

    def _reach_agrees(self, copy: ReadCopy, call: Call, touched: Footprint) -> bool:
        """Whether this call would fit how the kernel steps through GM, or the tensor's size."""
        side = copy.gm_side
        if not side:
            return False
        pitch = _pitch(call, side)
        reach = call["blockCount"] * pitch if pitch else getattr(touched, side).end
        return reach in self._gm_steps(copy) or _fills(copy.gm, call, touched, side)

    def _overshoots(self, copy: ReadCopy, call: Call, correction: _Correction) -> bool:
        """Out of bounds as written, and in bounds when corrected: is that more than luck?"""
        assert copy.footprint
        touched = correction.footprint
        lengths = correction.values.keys() & _LENGTHS
        for side in SIDES:
            place = getattr(copy, side)
            moved = _pitch(call, side) != _pitch(correction.call, side)
            if moved and not _is_regular(place, correction.call, touched, side):
                return False
            if f"{side}Stride" in correction.values and not lengths:
                was_regular = _is_regular(place, call, copy.footprint, side)
                if was_regular and not _fills(place, correction.call, touched, side):
                    return False
        for name in lengths:
            if correction.mistaken_unit == "bytes" and _counts_bytes(copy.written[name], call):
                continue
            if name == "count" or call[name] < _CLEAR_FACTOR * correction.values[name]:
                return False
            return (
                _local_end(copy, copy.footprint) >= 2 * (copy.local.room_bytes or math.inf)
                or touched.moved_bytes in self._local_uses(copy)
                or _fills(copy.local, correction.call, touched, _local_side(copy))
                or self._reach_agrees(copy, correction.call, touched)
            )
        return True

    def _drifts(self, copy: ReadCopy, call: Call, correction: _Correction) -> bool:
        """In bounds, but each tile ends inside the next, which starts where corrected rows end."""
        side = copy.gm_side
        if not side or correction.values.keys() != {f"{side}Stride"} or call["blockCount"] < 3:
            return False
        if not correction.values[f"{side}Stride"]:
            return False  # A gap as long as the burst takes every other row.
        reach = call["blockCount"] * (_pitch(correction.call, side) or 0)
        pitch, size = _pitch(call, side) or 1, copy.gm.buffer.size_bytes
        return self._gm_steps(copy) == {reach} and bool(reach % pitch and (size or reach) % pitch)

    def _falls_short(self, copy: ReadCopy, call: Call, correction: _Correction) -> bool:
        """In bounds, but too little is moved: both sides were laid out for the corrected call."""
        side, touched = copy.gm_side, correction.footprint
        if not side or copy.doubt.reach or not _is_written_in(copy, call, correction):
            return False
        assert copy.footprint
        gm_agrees = self._reach_agrees(copy, correction.call, touched)
        is_alone = len(self._gm_sites[copy.gm.buffer.name, side]) == 1
        if not correction.values.keys() & _LENGTHS:
            return correction.values.keys() == {f"{side}Stride"} and is_alone and gm_agrees
        if _fills(copy.local, call, copy.footprint, _local_side(copy)) or self._is_continued(copy):
            return False
        is_used = touched.moved_bytes in self._local_uses(copy)
        if not is_alone:  # A tail that has a call of its own.
            return is_used and getattr(touched, side).end == copy.gm.room_bytes
        if not is_used:
            fills_buffer = _fills(copy.local, correction.call, touched, _local_side(copy))
            return gm_agrees and fills_buffer and not self._is_counted_as_written(copy)
        size, pitch = copy.gm.buffer.size_bytes, _pitch(correction.call, side)
        if pitch and size:
            return size % pitch == 0
        gm_is_silent = not (size or self._gm_steps(copy))
        return gm_agrees or (gm_is_silent and side == "src" and not self._is_prefilled(copy))

    def _is_continued(self, copy: ReadCopy) -> bool:
        """Whether a copy in the same direction takes up, on either side, where this one stops."""
        for side in SIDES:
            place, end = getattr(copy, side), getattr(copy.footprint, side).end
            stop = (place.address or 0) + (end if side == copy.gm_side else in_whole_blocks(end))
            for other in self._launch.copies:
                start = getattr(other, side)
                if (start.buffer.name, start.address) == (place.buffer.name, stop):
                    return True
        return False

    def _is_prefilled(self, copy: ReadCopy) -> bool:
        root = copy.local.buffer.name
        return any(
            v.api.name == "Duplicate" and v.operands[0].place.buffer.name == root
            for v in self._launch.vectors
        )

    def _is_counted_as_written(self, copy: ReadCopy) -> bool:
        """Whether something that surely counts elements uses just what this copy moves."""
        in_doubt = {
            other.site
            for other in self._launch.copies
            if "blockLen" in other.written and not other.written["blockLen"].in_bytes
        }
        uses = self._uses.get((copy.local.buffer.name, copy.local.address), set())
        return any(extent == copy.moved_bytes and where not in in_doubt for where, extent in uses)

    def _packed_rows(self, copy: ReadCopy, call: Call) -> Cause | None:
        """Ragged rows are padded in UB, but the code that uses them takes them to be packed."""
        side = _local_side(copy)
        pitch, length = _pitch(call, side), call.values.get("blockLen", 0)
        if call.api.name == apis.BLOCKS or not pitch or pitch == length or call[f"{side}Stride"]:
            return None
        if self._local_uses(copy) != {copy.moved_bytes} or self._has_strided_user(copy):
            return None
        message = (
            f"each of the {call['blockCount']} rows of {length} B takes {pitch} B in UB, in whole "
            f"blocks, but `{copy.local.buffer.name}` is used as {copy.moved_bytes} B "
            "of packed rows"
        )
        advice = (
            f"Copy one burst if the rows are contiguous in GM, or use a row pitch of {pitch} B."
        )
        return Cause(
            "wrong-unit", Problem(copy.position, copy.doubt, message, advice), explains_bounds=False
        )

    def _has_strided_user(self, copy: ReadCopy) -> bool:
        """Whether anything else may go through the buffer row by row."""
        root = copy.local.buffer.name
        if any(root in run.untracked_roots for run in self._launch.runs):
            return True
        return any(
            other.site != copy.site
            and root in (other.src.buffer.name, other.dst.buffer.name)
            and not (
                other.footprint
                and other.footprint.bursts == 1
                and other.local.address == copy.local.address
            )
            for other in self._launch.copies
        ) or any(
            operand.place.buffer.name == root
            and (
                vector.written_repeats or not extent or operand.place.address != copy.local.address
            )
            for vector in self._launch.vectors
            for operand, extent in zip(vector.operands, vector.extents, strict=True)
        )


def _explained(copy: ReadCopy, call: Call, correction: _Correction) -> Cause:
    name, right = next(iter(correction.values.items()))
    wrong, unit = call[name], call.fields[name].meaning.partition(",")[0]
    outside = overrun(copy, copy.footprint)
    if correction.rule == "stride-as-pitch":
        message = (
            f"{name} is {wrong}, the pitch between the starts of rows, but it must be the gap "
            f"after a row: {wrong} - {wrong - right} = {right}, in {unit}"
        )
        template = f"{{}} - {wrong - right}" if right else "0"
    else:
        message = (
            f"{name} is {wrong}, a number of {correction.mistaken_unit}, but {copy.function} "
            f"reads it in {unit}; the right value is {right}"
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
