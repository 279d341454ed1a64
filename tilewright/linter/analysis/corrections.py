"""Corrections of a copy's length or gap, and how a call is placed in its tensors."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from cost_model.copies import Call, Footprint, footprint, sweeps_of
from cost_model.dtypes import BLOCK_BYTES, in_whole_blocks
from cost_model.program import Place
from tilewright.linter.analysis.bounds import SIDES
from tilewright.reader import Argument, ReadCopy

LENGTHS = ("count", "blockLen")


class Correction(NamedTuple):
    rule: str
    values: dict[str, int]
    mistaken_unit: str
    call: Call
    footprint: Footprint


def pitch_of(call: Call, side: str) -> int | None:
    """Bytes from the start of one burst to the next, if there are several."""
    if call.values.get("blockCount", 1) < 2 or not call["blockLen"]:
        return None
    pitch: int = getattr(sweeps_of(call)[0], side).steps[-1][1]
    return pitch if pitch > 0 else None


def _corrected(call: Call, rule: str, values: dict[str, int], unit: str) -> Iterator[Correction]:
    changed = replace(call, values=call.values | values)
    if touched := footprint(changed):
        yield Correction(rule, values, unit, changed, touched)


def pitch_corrections(call: Call) -> Iterator[Correction]:
    gaps: dict[str, int] = {}
    for side in SIDES:
        name = f"{side}Stride"
        if pitch := pitch_of(call, side):
            unit = call.fields[name].unit_bytes(call.element_bytes) or 1
            gap = call[name] - (pitch // unit - call[name])
            gaps |= {name: gap} if gap >= 0 else {}
    for names in _subsets(list(gaps)):
        yield from _corrected(call, "stride-as-pitch", {name: gaps[name] for name in names}, "")


def unit_corrections(copy: ReadCopy, call: Call) -> Iterator[Correction]:
    size = call.element_bytes
    sized = [name for name in (*LENGTHS, "srcStride", "dstStride") if call.values.get(name, 0) > 0]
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


def is_regular(place: Place, call: Call, touched: Footprint, side: str) -> bool:
    """Whether the bursts are rows of the tensor, as far as the tensor's size shows."""
    pitch, size = pitch_of(call, side), place.buffer.size_bytes
    return (
        not pitch or not size or size % pitch == 0 or getattr(touched, side).end == place.room_bytes
    )


def fills(place: Place, call: Call, touched: Footprint, side: str) -> bool:
    """Whether the bursts go through the whole tensor."""
    end, rows = getattr(touched, side).end, call.values.get("blockCount", 1)
    if place.buffer.memory != "gm":
        end = in_whole_blocks(end)
    pitch = pitch_of(call, side)
    return bool(end == place.room_bytes or (pitch and rows * pitch == place.buffer.size_bytes))


def local_side(copy: ReadCopy) -> str:
    return "dst" if copy.gm_side == "src" else "src"


def local_end(copy: ReadCopy, touched: Footprint) -> int:
    end: int = getattr(touched, local_side(copy)).end
    return end


def counts_bytes(argument: Argument, call: Call) -> bool:
    return (argument.in_bytes and argument.scale >= 0) or argument.scale == call.element_bytes


def is_written_in(copy: ReadCopy, call: Call, correction: Correction) -> bool:
    """Whether the way in which the numbers were computed is consistent with the wrong unit.

    Most sizes are powers of two, so it proves little that one is 4 or 8 times another.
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
