"""Give each local buffer its address."""

from __future__ import annotations

from collections.abc import Sequence

from cost_model.chips import Architecture
from cost_model.dtypes import BLOCK_BYTES
from cost_model.errors import InputError
from cost_model.isa import REPEAT_BYTES
from cost_model.numeric import Int, maximum, minimum, pick, plain_if_same, round_up
from cost_model.program import Buffer, Check, Program, Purpose, Slot


def place(
    arch: Architecture, program: Program, given: Sequence[int] = (), *, spread: bool = False
) -> Program:
    """In UB: inputs and outputs, their further sets, then temporaries.

    `given` holds the first addresses, in that order. With none, `spread` avoids bank conflicts.
    """
    buffers = [buffer for buffer in program.buffers if buffer.memory == "ub"]
    queued = [buffer for role in ("input", "output") for buffer in buffers if buffer.role == role]
    sets = range(max((int(buffer.sets) for buffer in queued), default=0))
    order = [(buffer, index) for index in sets for buffer in queued if index < buffer.sets]
    order += [(buffer, 0) for buffer in buffers if buffer.role == "temporary"]
    if len(given) > len(order) and len(queued) == len(buffers):
        names = ", ".join(buffer.name for buffer, _ in order) or "none"
        raise InputError(
            "tiling.ub_offsets", f"has {len(given)} addresses for {len(order)} buffers ({names})"
        )
    addresses = _packed([buffer for buffer, _ in order], given)
    # A kernel with cube cores has no key for the addresses, so it always gets the best ones.
    if (spread or program.on_cube) and not given and order:
        addresses = _spread(arch, program, [buffer for buffer, _ in order], addresses)
    slots = [Slot(*entry, address) for entry, address in zip(order, addresses, strict=True)]
    checks = program.checks
    if given and all(isinstance(buffer.size_bytes, int) for buffer in buffers):
        slots, checks = _with_room_for_temporaries(slots, len(given), checks)
    return program._replace(slots=(*slots, *_cube_slots(program)), checks=checks)


def buffers_in_place(program: Program) -> dict[str, str]:
    """For each output that has the address of an input, that input. For one candidate."""
    slots = program.ub_slots
    inputs = {slot.address: slot.buffer.name for slot in slots if slot.buffer.role == "input"}
    outputs = (slot for slot in slots if slot.buffer.role == "output" and slot.address in inputs)
    return {slot.buffer.name: inputs[slot.address] for slot in outputs}


def _packed(buffers: Sequence[Buffer], given: Sequence[int]) -> list[Int]:
    addresses: list[Int] = []
    end: Int = 0
    for index, buffer in enumerate(buffers):
        addresses.append(given[index] if index < len(given) else end)
        after = addresses[-1] + buffer.size_bytes
        end = maximum(end, after) if given else after
    return addresses


def _with_room_for_temporaries(
    slots: list[Slot], given: int, checks: tuple[Check, ...]
) -> tuple[list[Slot], tuple[Check, ...]]:
    """Place the temporary buffers. Their given addresses are only preferences, because a stored
    tiling may come from a release with other temporary buffers.

    One whose address is in use, or is not given, gets the first gap that is large enough.
    """
    placed = [slot for slot in slots if slot.buffer.role != "temporary"]
    moved = []
    for slot in slots[len(placed) :]:
        gaps = sorted(round_up(each.end, BLOCK_BYTES) for each in placed)
        starts = [slot.address, *gaps] if len(placed) < given else gaps
        options = (slot._replace(address=start) for start in starts)
        free = next(new for new in options if all(new.is_apart_from(old) for old in placed))
        moved += [free] if free.address != slot.address and len(placed) < given else []
        placed.append(free)
    if not moved and given <= len(slots):
        return placed, checks
    reason = (
        f"the address of {moved[0].buffer.name} is already in use"
        if moved
        else "there are more addresses than buffers"
    )
    return placed, (*checks, other_addresses(placed, reason))


def lacks_room_for_temporaries(arch: Architecture, program: Program, given: Sequence[int]) -> bool:
    """Whether valid addresses push a temporary buffer out of the usable UB, although packing would
    not.
    """
    slots, usable = program.ub_slots, arch.ub_usable_bytes
    if not all(isinstance(slot.end, int) for slot in slots) or max(given) >= usable:
        return False
    errors = (c for c in program.checks if c.field == "ub_offsets" and Purpose.ESTIMATE in c.binds)
    return (
        {slot.buffer.role for slot in slots if slot.end > usable} == {"temporary"}
        and sum(int(slot.buffer.size_bytes) for slot in slots) <= usable
        and all(check.ok for check in errors)
    )


def other_addresses(slots: Sequence[Slot], reason: str) -> Check:
    """Make a check that lint reports, but that does not prevent anything."""
    offsets = [slot.address for slot in slots]
    message = (
        f"the addresses do not fit the kernel's temporary buffers ({reason}); the kernel uses "
        f"{offsets}"
    )
    return Check(False, "buffer-overflow", "ub_offsets", lambda: message, Purpose(0))


def _cube_slots(program: Program) -> list[Slot]:
    """Pack the buffers in order.

    A batch gets no addresses, because its candidates have different numbers of buffers.
    """
    buffers = [buffer for buffer in program.buffers if buffer.memory != "ub"]
    if not all(isinstance(buffer.sets, int) for buffer in buffers):
        return []
    ends: dict[str, Int] = {}
    slots = []
    for buffer in buffers:
        for index in range(buffer.sets):
            slots.append(Slot(buffer, index, ends.get(buffer.memory, 0)))
            ends[buffer.memory] = slots[-1].end
    return slots


def _spread(
    arch: Architecture, program: Program, buffers: Sequence[Buffer], fallback: list[Int]
) -> list[Int]:
    """Offset buffers that are read together by one repeat, and put them in different banks.

    If the gaps that this needs do not fit, the `fallback` addresses are used.
    """
    if not (calls := _vector_calls(program)):
        return fallback
    period, shifted = bank_period_bytes(arch), _shifted(program, calls)
    ends: list[Int] = [0, 0]
    starts = []
    rooms: dict[int, Int] = {}
    for buffer in buffers:
        side, size = buffer.name in shifted, buffer.size_bytes
        if id(size) not in rooms:
            rooms[id(size)] = round_up(size, period)
        starts.append(ends[side])
        ends[side] = ends[side] + rooms[id(size)]
    highest = (arch.ub_usable_bytes - REPEAT_BYTES - ends[1]) // period * period
    fits = plain_if_same(highest >= ends[0])
    next_banks = round_up(ends[0], max(arch.bank_switch_bytes, period))
    second = minimum(next_banks, highest) + REPEAT_BYTES
    return [
        pick(fits, start + second if buffer.name in shifted else start, packed)
        for buffer, start, packed in zip(buffers, starts, fallback, strict=True)
    ]


def bank_period_bytes(arch: Architecture) -> int:
    """Addresses that lie a multiple of this apart compete for a bank group."""
    return arch.bank_groups * BLOCK_BYTES * (2 if arch.bank_switch_bytes == REPEAT_BYTES else 1)


def shifted_buffers(program: Program) -> set[str]:
    """Split the buffers into two classes.

    The sources of one call are in different classes, and a result is in the class of its source.
    """
    return _shifted(program, _vector_calls(program))


def _vector_calls(program: Program) -> list[tuple[str, ...]]:
    """The buffers of each vector call, the written one first. Equal calls are listed once."""
    calls = (each for each in program.computes if each.api.pipe == "V")
    names = (tuple([each.place.buffer.name for each in call.operands]) for call in calls)
    return list(dict.fromkeys(names))


def _shifted(program: Program, calls: Sequence[tuple[str, ...]]) -> set[str]:
    swept = {each.name for each in program.buffers if each.memory == "ub" and each.is_swept}
    shifted: dict[str, bool] = {}
    for _, *sources in calls:
        pair = [name for name in dict.fromkeys(sources) if name in swept][:2]
        if len(pair) == 2:
            first, second = sorted(pair, key=lambda name: name not in shifted)
            shifted.setdefault(second, not shifted.setdefault(first, False))
    for dst, *sources in calls:
        if others := [name for name in sources if name != dst]:
            shifted.setdefault(dst, shifted.setdefault(others[0], shifted.get(dst, False)))
    return {name for name, is_shifted in shifted.items() if is_shifted}
