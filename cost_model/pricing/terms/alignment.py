"""Alignment: a burst that is off the grid touches, and pays for, more lines than it fills."""

from __future__ import annotations

from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Int, Num, maximum, minimum
from cost_model.pricing.streams import Stream


class Skew(NamedTuple):
    extra_lines: Num
    """Per burst."""
    core_cycles: Num
    wasted_share: Num
    """Bytes fetched for nothing, per byte wanted."""


def extra_units(burst_bytes: Int, alignment_bytes: Int, offset_bytes: int, unit_bytes: int) -> Num:
    """How many units of the address grid a burst touches beyond those that it must, on average.

    Bursts start at `offset_bytes` plus evenly spread multiples of `alignment_bytes`, a power of 2.
    """
    grain = minimum(alignment_bytes, unit_bytes)
    touched: Int = ((burst_bytes - 1 + (offset_bytes & grain - 1)) & -grain) + unit_bytes
    return (touched - maximum(burst_bytes, unit_bytes)) / unit_bytes


def skew(chip: Chip, stream: Stream) -> Skew:
    arch, costs = chip.arch, chip.costs
    placing = (stream.burst_bytes, stream.alignment_bytes, stream.offset_bytes)
    lines = extra_units(*placing, arch.line_bytes)
    sectors = extra_units(*placing, arch.sector_bytes)
    cycles = stream.bursts * (lines * costs.extra_line_cycles + sectors * costs.extra_sector_cycles)
    wasted = stream.runs * lines * (arch.line_bytes * costs.line_waste_share)
    return Skew(lines, cycles, wasted / stream.moved_bytes)


def lone_burst_waste(chip: Chip, stream: Stream) -> Num:
    """Bytes fetched for nothing, per byte wanted, when nobody wants the rest of a burst's line."""
    return maximum(chip.arch.line_bytes / stream.burst_bytes - 1, 0.0)
