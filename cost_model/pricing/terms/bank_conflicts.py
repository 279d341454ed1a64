"""UB bank conflicts, from the addresses and strides of a vector instruction's operands."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from cost_model.chips import Architecture, Chip
from cost_model.dtypes import BLOCK_BYTES, size_of
from cost_model.isa import BLOCKS_PER_REPEAT
from cost_model.numeric import Int, Num, Truth, always, ceil_div, maximum, never
from cost_model.pricing.traffic import Step
from cost_model.program import Slot

_PHASES = 16
"""Blocks after which the pattern of groups and banks repeats."""


class _Access(NamedTuple):
    """A vector operand: its byte address, and its strides in blocks."""

    address: int
    block_stride: int = 1
    repeat_stride: int = BLOCKS_PER_REPEAT

    def blocks(self, repeat: int) -> set[int]:
        first = self.address // BLOCK_BYTES + repeat * self.repeat_stride
        return {first + index * self.block_stride for index in range(BLOCKS_PER_REPEAT)}


class _Banks(NamedTuple):
    groups: int
    per_group: int
    switch_bytes: int
    read_ports: int

    @classmethod
    def of(cls, arch: Architecture) -> _Banks:
        return cls(
            arch.bank_groups, arch.banks_per_group, arch.bank_switch_bytes, arch.group_read_ports
        )

    def bank(self, block: int) -> tuple[int, int]:
        return block % self.groups, block * BLOCK_BYTES // self.switch_bytes % self.per_group

    def read_cycles(self, reads: Sequence[_Access]) -> float:
        total = 0
        for repeat in range(_PHASES):
            blocks = set().union(*(read.blocks(repeat) for read in reads))
            in_bank = max(Counter(map(self.bank, blocks)).values(), default=1)
            total += max(in_bank, ceil_div(self._fullest_group(blocks), self.read_ports))
        return total / _PHASES

    def write_cycles(self, write: _Access) -> float:
        return self._fullest_group(write.blocks(0))

    def clash_share(self, reads: Sequence[_Access], write: _Access) -> float:
        """Return how often a read uses the same bank as the write, which is one repeat behind."""
        clashes = 0
        for repeat in range(_PHASES):
            written = set(map(self.bank, write.blocks(repeat)))
            clashes += any(self.bank(b) in written for r in reads for b in r.blocks(repeat + 1))
        return clashes / _PHASES

    def _fullest_group(self, blocks: set[int]) -> int:
        return max(Counter(block % self.groups for block in blocks).values(), default=1)


@cache
def _tables(banks: _Banks) -> dict[str, np.ndarray]:
    """Cycles and clashes for whole batches, by a stride or by a distance in blocks."""
    strided = [_Access(0, _PHASES + phase, 1) for phase in range(_PHASES)]
    shifted = [_Access((2 * _PHASES + phase) * BLOCK_BYTES) for phase in range(_PHASES)]
    return {
        "strided read": np.array([banks.read_cycles([each]) for each in strided]),
        "strided write": np.array([banks.write_cycles(each) for each in strided]),
        "two reads": np.array([banks.read_cycles([_Access(0), each]) for each in shifted]),
        "clash": np.array([banks.clash_share([_Access(0)], each) for each in shifted]),
    }


def step_cycles(chip: Chip, step: Step) -> Num:
    """Cycles that the banks need for one repeat of a step, averaged over its buffer sets."""
    tables = _tables(_Banks.of(chip.arch))
    write, *reads = step.block_strides
    # A block stride of 0 reads one block for the whole repeat, which cannot conflict with itself.
    strided: list[Num] = [tables["strided read"][s % _PHASES] for s in reads if not always(s <= 1)]
    if strided or not always(write == 1):
        write_cycles: Num = tables["strided write"][write % _PHASES]
        return maximum(write_cycles, *strided)
    cycles = [_dense_cycles(chip, tables, dst, sources) for dst, *sources in step.slots]
    return sum(cycles) / len(cycles)


def _dense_cycles(chip: Chip, tables: dict[str, np.ndarray], dst: Slot, sources: list[Slot]) -> Num:
    swept = {s.buffer.name: s for s in sources if s.buffer.is_swept}
    reads = list(swept.values())
    cycles: Num = tables["two reads"][_distance(*reads[:2])] if len(reads) > 1 else 1.0
    for read in reads:
        in_step = size_of(read.buffer.dtype) == size_of(dst.buffer.dtype)
        if in_step and dst.buffer.form == "tile" and read.buffer.name != dst.buffer.name:
            if never(clash := tables["clash"][_distance(read, dst)]):
                continue
            clash = clash * _same_banks(chip.arch, read, dst)
            cycles = maximum(cycles, 1 + clash * chip.costs.read_write_conflict_cycles)
    return cycles


def _distance(first: Slot, second: Slot) -> Int:
    blocks: Int = (second.address - first.address) // BLOCK_BYTES
    return blocks & _PHASES - 1


def _same_banks(arch: Architecture, first: Slot, second: Slot) -> Truth:
    """Whether two buffers, half-way through, lie in the same banks of their groups."""
    if arch.bank_switch_bytes <= _PHASES * BLOCK_BYTES:
        return True
    half = first.buffer.size_bytes // 2
    region = arch.bank_switch_bytes
    return (first.address + half) // region == (second.address + half) // region
