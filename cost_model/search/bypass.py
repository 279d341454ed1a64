"""When bypassing L2 may be advised."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.numeric import Num, Truth, maximum
from cost_model.pricing import Traffic, l2
from cost_model.program import WORKSPACE

_READ_ONCE = 1.25
"""Copied bytes per distinct byte. It allows for the few rows that a gather selects twice."""


def suits_bypass(chip: Chip, traffic: Traffic) -> Truth:
    """Whether the largest input is read once, and is cold or too large to stay in L2.

    The tiling decides this: a matmul reads an operand once only if it stays in L1. A smaller
    input, such as a weight, may be read by every core. Those reads are priced as misses.
    """
    unique: dict[str, Num] = {}
    moved: dict[str, Num] = {}
    for stream in traffic.all_loads:
        if (operand := stream.operand) != WORKSPACE:
            unique[operand] = stream.unique_bytes
            moved[operand] = moved.get(operand, 0) + stream.moved_bytes
    largest = maximum(0.0, *unique.values())
    read_once: Truth = False
    for operand, size in unique.items():
        read_once = read_once | ((size == largest) & (moved[operand] <= size * _READ_ONCE))
    return read_once & (l2.resident_share(chip, traffic) < 1)
