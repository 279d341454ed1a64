"""Give each UB buffer its address."""

from __future__ import annotations

from collections.abc import Sequence

from cost_model.chips import Architecture
from cost_model.dtypes import BLOCK_BYTES
from cost_model.errors import InputError
from cost_model.numeric import Num, maximum, minimum, pick, round_up
from cost_model.plan import REPEAT_BYTES, Buffer, KernelPlan, Slot
from cost_model.tiling import Candidates


def place(arch: Architecture, plan: KernelPlan, candidates: Candidates) -> tuple[Slot, ...]:
    """Inputs and outputs, their further sets, then temporaries."""
    buffers = [buffer for buffer in plan.buffers if buffer.memory == "ub"]
    queued = [buffer for role in ("input", "output") for buffer in buffers if buffer.role == role]
    order = [(b, index) for index in range(candidates.buffers) for b in queued if index < b.sets]
    order += [(buffer, 0) for buffer in buffers if buffer.role == "temporary"]
    given = candidates.ub_offsets
    if len(given) > len(order):
        names = ", ".join(buffer.name for buffer, _ in order) or "none"
        raise InputError(
            "tiling.ub_offsets", f"has {len(given)} addresses for {len(order)} buffers ({names})"
        )
    addresses = _packed([buffer for buffer, _ in order], given)
    if candidates.avoid_bank_conflicts and not given and plan.instructions:
        addresses = _spread(arch, plan, [buffer for buffer, _ in order], addresses)
    return tuple(Slot(*entry, address) for entry, address in zip(order, addresses, strict=True))


def _packed(buffers: Sequence[Buffer], given: Sequence[int]) -> list[Num]:
    addresses: list[Num] = []
    end = 0
    for index, buffer in enumerate(buffers):
        addresses.append(given[index] if index < len(given) else end)
        end = maximum(end, addresses[-1] + buffer.size_bytes)
    return addresses


def _spread(
    arch: Architecture, plan: KernelPlan, buffers: Sequence[Buffer], fallback: Sequence[Num]
) -> list[Num]:
    """Put buffers that are read together one repeat out of phase, and in other banks.

    Where the gaps that this needs do not fit, the `fallback` addresses stand.
    """
    period = arch.bank_groups * BLOCK_BYTES * (2 if arch.bank_switch_bytes == REPEAT_BYTES else 1)
    shifted = _shifted_buffers(plan)
    ends: list[Num] = [0, 0]
    starts = []
    for buffer in buffers:
        side = buffer.name in shifted
        starts.append(ends[side])
        ends[side] = ends[side] + round_up(buffer.size_bytes, period)
    highest = (arch.ub_usable_bytes - REPEAT_BYTES - ends[1]) // period * period
    fits = highest >= ends[0]
    next_banks = round_up(ends[0], max(arch.bank_switch_bytes, period))
    second = minimum(next_banks, highest) + REPEAT_BYTES
    return [
        pick(fits, start + second if buffer.name in shifted else start, packed)
        for buffer, start, packed in zip(buffers, starts, fallback, strict=True)
    ]


def _shifted_buffers(plan: KernelPlan) -> set[str]:
    """Two-colour the buffers: sources of one instruction differ, a result follows its source."""
    swept = {buffer.name for buffer in plan.buffers if buffer.form in ("tile", "row")}
    shifted: dict[str, bool] = {}
    for instruction in plan.instructions:
        sources = [name for name in dict.fromkeys(instruction.sources) if name in swept][:2]
        if len(sources) == 2:
            first, second = sorted(sources, key=lambda name: name not in shifted)
            shifted.setdefault(second, not shifted.setdefault(first, False))
    for instruction in plan.instructions:
        if instruction.sources:
            source = shifted.setdefault(instruction.sources[0], shifted.get(instruction.dst, False))
            shifted.setdefault(instruction.dst, source)
    return {name for name, is_shifted in shifted.items() if is_shifted}
