"""Alignment: an unaligned burst touches more cache lines than it fills, and each line
costs time.
"""

from __future__ import annotations

from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Int, Num, is_zero, maximum, minimum, never
from cost_model.pricing.streams import Stream


class Skew(NamedTuple):
    extra_lines: Num
    """Per burst."""
    core_cycles: Num
    wasted_share: Num
    """The unused bytes that are fetched, for each useful byte."""


def extra_units(burst_bytes: Int, alignment_bytes: Int, offset_bytes: int, unit_bytes: int) -> Num:
    """Return how many extra aligned units a burst touches on average, beyond the minimum.

    Bursts start at `offset_bytes` plus evenly spread multiples of `alignment_bytes`, a power of 2.
    """
    grain = minimum(alignment_bytes, unit_bytes)
    last_byte = (
        burst_bytes - 1 if is_zero(offset_bytes) else burst_bytes - 1 + (offset_bytes & grain - 1)
    )
    touched: Int = (last_byte & -grain) + unit_bytes
    return (touched - maximum(burst_bytes, unit_bytes)) / unit_bytes


def skew(chip: Chip, stream: Stream) -> Skew:
    arch, costs = chip.arch, chip.costs
    placing = (stream.burst_bytes, stream.alignment_bytes, stream.offset_bytes)
    lines = extra_units(*placing, arch.line_bytes)
    sectors = extra_units(*placing, arch.sector_bytes)
    if never(lines) and never(sectors):
        return Skew(0.0, 0.0, 0.0)
    cycles = stream.bursts * (lines * costs.extra_line_cycles + sectors * costs.extra_sector_cycles)
    wasted = stream.runs * lines * (arch.line_bytes * costs.line_waste_share)
    return Skew(lines, cycles, wasted / stream.moved_bytes)


def lone_burst_waste(chip: Chip, stream: Stream) -> Num:
    """Return the unused bytes that are fetched for each useful byte, if no other burst uses the
    rest of the cache line.
    """
    return maximum(chip.arch.line_bytes / stream.burst_bytes - 1, 0.0)
