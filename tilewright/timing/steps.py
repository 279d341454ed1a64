"""The cycles of a compute call that was read."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.isa import REPEAT_BYTES, find_instruction
from cost_model.numeric import ceil_div
from cost_model.pricing import Event, Step, bank_conflicts, instructions, repeat_cycles
from cost_model.program import Slot, full
from tilewright.reader import ReadCompute, ReadRegisters

_MOST_PLACEMENTS = 8
"""The limit on the placements of a call's operands. They are averaged, like the sets of a queue."""
_FLOAT32_BYTES = 4


class _Sequence(NamedTuple):
    each: Mapping[str, int]
    in_float32: bool = False
    results: int = 0
    waits_for_result: bool = False


class _Rates(NamedTuple):
    cycles: Mapping[str, Mapping[str, int]]
    sequences: Mapping[str, _Sequence]


class CallWork(NamedTuple):
    event: Event
    unpriced: str = ""
    """Why its time is a guess, if it is one."""
    waits_for_result: bool = False
    """Whether the call makes the scalar unit wait for the vector unit."""


@cache
def _rates() -> _Rates:
    tables = tomllib.loads(files(__package__).joinpath("rates.toml").read_text("utf-8"))
    sequences = {name: _Sequence(**keys) for name, keys in tables["sequences"].items()}
    return _Rates(tables["cycles"], sequences)


def work_of(chip: Chip, call: ReadCompute) -> CallWork:
    """The work of a call on the vector or cube pipes."""
    name, event = call.api.name, Event("compute", call.api.pipe, issue="call")
    if isinstance(call, ReadRegisters):
        return _of_registers(chip, call, event)
    if not call.operands:
        return CallWork(event._replace(unpriced_repeats=1), "its tensors are unknown")
    size = call.element_bytes
    is_sized = call.count is not None or call.repeats is not None
    repeats = repeats_of(call) if is_sized else _repeats_that_fit(call)
    doubt = "" if is_sized else "its size is unknown, so it is assumed to fill its buffer"
    if sequence := _rates().sequences.get(name):
        widens = sequence.in_float32 and size < _FLOAT32_BYTES
        if widens:
            repeats, size = repeats * _FLOAT32_BYTES // size, _FLOAT32_BYTES
        cycles = sum(count * _cycles(chip, each, size) for each, count in sequence.each.items())
        results = sequence.results * (repeats > 1)
        # On a chip with register code, the library runs the whole sequence as one function.
        calls = 1 if chip.has("ordered_vector_calls") else sum(sequence.each.values()) + 2 * widens
        event = event._replace(
            calls=calls + results,
            cycles=repeats * (cycles + 2 * widens) + results * cycles,
        )
        waits = sequence.waits_for_result and not chip.has("ordered_vector_calls")
        return CallWork(event, doubt, waits)
    if name in _rates().cycles:
        return CallWork(event._replace(cycles=repeats * _cycles(chip, name, size)), doubt)
    known = find_instruction(chip, name)
    if call.api.pipe == "V" and (known is None or known.is_library):
        return CallWork(event._replace(unpriced_repeats=max(repeats, 1)), "its rate is not known")
    step = step_of(chip, [call])
    plain = float(instructions.repeat_cycles(chip, step))
    banks = float(bank_conflicts.step_cycles(chip, step)) if step.pipe == "V" else 0.0
    conflicts = repeats * max(banks - plain, 0.0)
    return CallWork(event._replace(cycles=repeats * plain, conflict_cycles=conflicts), doubt)


def _cycles(chip: Chip, name: str, element_bytes: int) -> int:
    if name in _rates().cycles:
        return _rates().cycles[name].get(str(element_bytes), 1)
    known = find_instruction(chip, name)
    return known.repeat_cycles(element_bytes) if known else 1


def _of_registers(chip: Chip, call: ReadRegisters, event: Event) -> CallWork:
    """Loads, stores and arithmetic have their own units, so the busiest one sets the time."""
    size = call.element_bytes if call.operands else _FLOAT32_BYTES
    slower = (count * (_cycles(chip, name, size) - 1) for name, count in call.instructions.items())
    cycles = max(call.loads, call.stores, (call.repeats or 0) + sum(slower))
    doubt = "some of its loops or addresses were not evaluated" if call.unknowns else ""
    return CallWork(event._replace(cycles=cycles), doubt)


def repeats_of(call: ReadCompute) -> int:
    return max(int(full(call.repeat_count)), 0)


def _repeats_that_fit(call: ReadCompute) -> int:
    """The repeats that fill the larger of a call's result buffer and its first source buffer."""
    rooms = (each.place.room_bytes or 0 for each in call.operands[:2])
    return max(ceil_div(max(rooms), REPEAT_BYTES), 1)


def step_of(chip: Chip, calls: Sequence[ReadCompute]) -> Step:
    """Join the calls of one site on one core into a step."""
    first = calls[0]
    distinct = {call.operands: call for call in calls[:_MOST_PLACEMENTS]}
    placements = tuple(map(_slots, distinct.values()))
    strides = [operand.block_stride for operand in first.operands]
    return Step(
        name=first.api.name,
        pipe=first.api.pipe,
        calls=sum(call.times for call in calls),
        repeats=sum(call.times * repeats_of(call) for call in calls),
        core_share=1.0,
        repeat_cycles=repeat_cycles(chip, first),
        buffers=tuple(slot.buffer.name for slot in placements[0]),
        block_strides=(strides[0] or 1, *strides[1:]),
        slots=placements,
    )


def _slots(call: ReadCompute) -> tuple[Slot, ...]:
    """The slots of a call's operands.

    Bank conflicts are counted only for operands that have known addresses and the same
    repeat stride.
    """
    pace = call.operands[-1].repeat_stride
    slots = []
    for place, block_stride, repeat_stride in call.operands:
        is_placed = call.has_strides and None not in (place.buffer.start, place.address)
        is_swept = is_placed and block_stride == 1 and repeat_stride == pace != 0
        buffer = place.buffer._replace(
            name=f"{place.buffer.name} from {place.address}",
            dtype=place.dtype,
            form="tile" if is_swept else "raw",
        )
        slots.append(Slot(buffer, 0, place.address or 0))
    return tuple(slots)
