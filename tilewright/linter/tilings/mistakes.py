"""Recognise a wrong unit, or a pitch given as a gap, in a copy whose tensors are known.

A mistake is reported only if the call as written matches no row of the workload or overruns, and
the corrected call fits the tiling exactly.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from cost_model.copies import Call
from cost_model.dtypes import BLOCK_BYTES, size_of
from cost_model.isa import apis
from cost_model.program import Program, bounds_of


class Mistake(NamedTuple):
    rule: str
    field: str
    message: str
    corrected: Call


def find_mistakes(call: Call, program: Program, *, overruns: bool) -> Iterator[Mistake]:
    if call.api.name not in (apis.BLOCKS, apis.PAD, apis.PAD_NARROW) or "gm" not in call.path:
        return
    gap = "srcStride" if call.src == "gm" else "dstStride"
    pitches, lengths = _row_pitches(program), _tile_lengths(program)

    def pitch_of(each: Call) -> int:
        return _bytes(each, "blockLen") + _bytes(each, gap)

    has_gaps = call["blockCount"] > 1 and call[gap] > 0
    drifts = has_gaps and all(pitch_of(call) % pitch for pitch in pitches)
    if not (drifts or overruns):
        return
    for mistake in _corrections(call, gap):
        fits_rows = not has_gaps or pitch_of(mistake.corrected) in pitches
        if fits_rows and _bytes(mistake.corrected, "blockLen") in lengths:
            yield mistake


def _corrections(call: Call, gap: str) -> Iterator[Mistake]:
    right = call[gap] - _bytes(call, "blockLen") // _unit(call, gap)
    if call["blockCount"] > 1 and right >= 0:
        message = (
            f"{gap} is {call[gap]}, which is the distance between the starts of two rows, but it "
            f"must be the gap after a row: {call[gap]} - {call[gap] - right} = {right}"
        )
        yield Mistake("stride-as-pitch", gap, message, _with(call, {gap: right}))
    for unit, size in (("elements", call.element_bytes), ("bytes", 1), ("blocks", BLOCK_BYTES)):
        for names in ((gap,), ("blockLen",), ("blockLen", gap)):
            values = {name: call[name] * size // _unit(call, name) for name in names}
            name = names[0]
            if values[name] != call[name]:
                message = (
                    f"{name} is {call[name]}, which is a number of {unit}, but {call.api.name} "
                    f"counts it in units of {_unit(call, name)} B: it should be {values[name]}"
                )
                yield Mistake("wrong-unit", name, message, _with(call, values))


def _row_pitches(program: Program) -> set[int]:
    return {
        pitch * size_of(transfer.dtype)
        for transfer in program.transfers
        for dim in transfer.dims
        for pitch in bounds_of(dim.gm_stride)[:2]
        if pitch > 1
    }


def _tile_lengths(program: Program) -> set[int]:
    """Return the bytes in a row of a full tile or of a tail block, and in a whole tile."""
    return {
        int(elements) * size_of(transfer.dtype)
        for transfer in program.transfers
        for row in transfer.dims[-1:]
        for elements in (row.tile, row.size % row.tile, math.prod(d.tile for d in transfer.dims))
        if elements
    }


def _unit(call: Call, name: str) -> int:
    return call.fields[name].unit_bytes(call.element_bytes) or 1


def _bytes(call: Call, name: str) -> int:
    return int(call[name]) * _unit(call, name)


def _with(call: Call, values: dict[str, int]) -> Call:
    return replace(call, values=call.values | values)
