"""UB bank conflicts of vector instructions, by the cost model's account of the banks."""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.chips import Chip
from cost_model.pricing import bank_conflicts
from tilewright.linter.analysis import patterns
from tilewright.linter.analysis.problems import Problem
from tilewright.reader import CoreRun, Launch, Operand, Reach, Span, Vector

_FEWEST_REPEATS = 8
_MINOR_SHARE_OF_COPIES = 0.1
"""Of their time with GM to themselves, which is the least that they can take."""
_MINOR_SHARE_OF_REPEATS = 0.5
_ELSEWHERE = 2**16 + 256
"""An address that shares no bank with 0, to price one operand's stride by itself."""


def conflicts(launch: Launch) -> Iterator[Problem]:
    sites: dict[Span, list[Vector]] = {}
    run = patterns.busiest(launch)
    for event in run.events:
        if isinstance(event, Vector) and event.repeats and event.doubt.reach <= Reach.LIKELY:
            sites.setdefault(event.span, []).append(event)
    for vectors in sites.values():
        repeats = sum((vector.repeats or 0) * vector.times for vector in vectors)
        first = vectors[0]
        found = repeats >= _FEWEST_REPEATS and (
            _by_stride(launch.chip, first) or _by_address(launch.chip, first)
        )
        if found:
            cycles, cause, advice = found
            message = f"{cause}, so each repeat of {first.api} takes {cycles:.2g} cycles, not 1"
            lost_cycles = repeats * (cycles - 1)
            saving = float(lost_cycles / launch.chip.cycles_per_us)
            problem = Problem(first.span, first.doubt, message, advice, saving)
            is_minor = cycles <= 2 and _is_minor(launch.chip, run, lost_cycles)
            yield problem._replace(severity="note") if is_minor else problem


def _is_minor(chip: Chip, run: CoreRun, lost_cycles: float) -> bool:
    """Whether the loss is small beside both the core's vector work and its copies."""
    repeats = sum((e.repeats or 0) * e.times for e in run.events if isinstance(e, Vector))
    copies_us = sum(
        patterns.time_us(chip, copy, 1, copy.footprint.bursts, copy.moved_bytes) * copy.times
        for copies in run.by_site.values()
        for copy in copies
        if copy.footprint
    )
    return bool(
        lost_cycles < _MINOR_SHARE_OF_REPEATS * repeats
        and lost_cycles / chip.cycles_per_us < _MINOR_SHARE_OF_COPIES * copies_us
    )


def _by_stride(chip: Chip, vector: Vector) -> tuple[float, str, str] | None:
    for index, operand in enumerate(vector.operands):
        stride = operand.block_stride or 1
        if stride % 2:
            continue
        strided, dense = (
            bank_conflicts.BankOperand(0, stride, 0),
            bank_conflicts.BankOperand(_ELSEWHERE, 0, 0),
        )
        cycles = bank_conflicts.repeat_cycles(
            chip, *(([strided], dense) if index else ([], strided))
        )
        if cycles >= 2:
            name = operand.access.name
            cause = f"a block stride of {stride} puts blocks of `{name}` in one bank group"
            return cycles, cause, f"Leave a spare block in each row, for a stride of {stride + 1}."
    return None


def _by_address(chip: Chip, vector: Vector) -> tuple[float, str, str] | None:
    """Two sources that keep meeting. An operand that is updated in place cannot be moved apart."""
    placed = [each for each in map(_placed, vector.operands) if each]
    if len(placed) != 3 or placed[1] == placed[2]:
        return None
    write, *reads = placed
    cycles = bank_conflicts.repeat_cycles(
        chip, reads, bank_conflicts.BankOperand(write.address, 0, 0)
    )
    if cycles < 2:
        return None
    first, second = (operand.access.name for operand in vector.operands[1:])
    cause = (
        f"`{first}` at byte {reads[0].address} and `{second}` at byte {reads[1].address} are read "
        "from the same bank groups"
    )
    return cycles, cause, "Move the later of them on by 256 B, by padding the buffer before it."


def _placed(operand: Operand) -> bank_conflicts.BankOperand | None:
    base, offset = operand.access.region.address, operand.access.offset
    if base is None or offset is None or operand.block_stride is None:
        return None
    return bank_conflicts.BankOperand(
        base + offset, operand.block_stride, operand.repeat_stride or 0
    )
