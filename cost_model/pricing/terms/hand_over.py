"""Cube and vector cores in one kernel. This is a part of the term `overlap`.

The two sides run in parallel, and the slower one decides the speed. A slot of the hand-over is in
use from when one side starts to fill it until the other has used it. So n slots divide that time by
n, as a queue does for the loads of one core.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.numeric import Num, maximum, smooth_max
from cost_model.pricing.terms import overlap
from cost_model.pricing.traffic import Traffic
from cost_model.program import HandOver

_NO_MEMORY = overlap.Shared(0.0, 0.0)


class Side(NamedTuple):
    """One group of cores, with its own demand on the shared memory."""

    traffic: Traffic
    core: overlap.BusiestCore
    shared: overlap.Shared

    @property
    def hand_over(self) -> HandOver:
        return self.traffic.hand_over or HandOver("round trip")

    def time(self, chip: Chip, shared: overlap.Shared, real: Num) -> overlap.Overlapped:
        return overlap.schedule(chip, self.traffic, self.core, shared, real)


def schedule(chip: Chip, sides: Sequence[Side], real: Num) -> tuple[overlap.Overlapped, Num]:
    """Combine the sides, of which the cube's is the first.

    Also return the time of their waits for each other, if that decides the speed.
    """
    cube, *vectors = sides
    beside = [side for side in vectors if side.hand_over.order != "after barrier"]
    (time_us, chain_us), turns_us = _together(chip, cube, beside, real)
    for side in vectors:
        if side.hand_over.order == "after barrier":
            time_us = time_us + chip.costs.barrier_us + side.time(chip, side.shared, real).time_us
    return overlap.Overlapped(time_us, chain_us), turns_us


def _together(
    chip: Chip, cube: Side, vectors: Sequence[Side], real: Num
) -> tuple[overlap.Overlapped, Num]:
    """The side that reads the large inputs waits for the memory that all of them use.

    The first block of the side that begins, and the last of the other, overlap with nothing.
    """
    if not vectors:
        return cube.time(chip, cube.shared, real), 0.0
    costs = chip.costs
    shared = overlap.Shared(*map(sum, zip(*(s.shared for s in (cube, *vectors)), strict=True)))
    reader = next((side for side in vectors if side.hand_over.order == "to cube"), cube)
    on_cube, *on_vectors = (
        side.time(chip, shared if side is reader else _NO_MEMORY, real) for side in (cube, *vectors)
    )
    start_us = cube.core.start_us
    cube_us, vector_us = on_cube.time_us - start_us, sum(each.time_us for each in on_vectors)
    turns_us: Num = 0.0
    alone_us: Num = 0.0
    for side, own in zip(vectors, on_vectors, strict=True):
        waits = maximum(side.traffic.flag_waits, 1)
        held_us = _held_us(cube, cube_us, side, own.time_us) + 2 * waits * costs.cross_flag_us
        turns_us = maximum(turns_us, held_us / side.hand_over.slots * (1 - 1 / waits))
        shorter_us = cube_us + own.time_us - maximum(cube_us, own.time_us)
        alone_us = alone_us + shorter_us / waits + costs.cross_flag_us
    rounds = maximum(1, *(side.traffic.flag_waits for side in vectors))
    longer_us = maximum(cube_us, vector_us)
    pace_us = smooth_max(cube_us, vector_us, costs.overlap_sharpness)
    steady_us = maximum(pace_us * (1 - 1 / rounds), turns_us * real)
    time_us = start_us + steady_us + longer_us / rounds + alone_us * real
    return overlap.Overlapped(time_us, on_cube.chain_us), turns_us * (turns_us > pace_us)


def _held_us(cube: Side, cube_us: Num, vector: Side, vector_us: Num) -> Num:
    """For how long all the blocks of one core hold a slot."""
    match vector.hand_over.order:
        case "from cube":
            return cube.core.store_us + vector_us
        case "to cube":
            return vector.core.store_us + maximum(cube.core.load_us, cube.core.feed_us)
    return cube_us + vector_us
