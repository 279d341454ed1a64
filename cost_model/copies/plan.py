"""A plan: the calls that move one window, and the layout that it has in the local buffer."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from pydantic import Field

from cost_model.chips import Chip
from cost_model.copies.byte_maps import sweeps_of
from cost_model.copies.call import read_call
from cost_model.schema import Model, omitted


class Loop(Model):
    """A software loop around a call."""

    count: int
    src_step_bytes: int
    dst_step_bytes: int


class PlannedCall(Model):
    api: str
    params: dict[str, Any]
    src_offset_bytes: int
    dst_offset_bytes: int
    loops: tuple[Loop, ...] = Field(
        description="The software loops around the call. The outermost is first."
    )
    barrier_before: bool = omitted(
        "The call overwrites bytes of an earlier call, so it needs a PipeBarrier before it.",
        default=False,
    )

    @property
    def issues(self) -> int:
        return math.prod(loop.count for loop in self.loops)


class Source(Model):
    """The plan as source text, in each language that the chip has for it."""

    ascend_c: str
    tik: str | None = omitted("TIK source, for 910A and 310P.")
    asc_stl: str | None = omitted("For 950.")


class CopyPlan(Model):
    """The calls that move one window.

    Offsets are relative to the start of the GM tensor and of the local buffer.
    """

    src: str
    dst: str
    dtype: str
    local_strides: tuple[int, ...] | None = omitted(
        "The stride of each axis in the local buffer, in elements. It is absent for NZ."
    )
    local_bytes: int = Field(
        description="The size of the local buffer, including the padding to whole blocks."
    )
    local_tail_offset_bytes: int | None = omitted(
        "If the tail is copied as a block that overlaps the previous one: the offset of that "
        "last 32 B in each local row."
    )
    prefill_value: int | float | None = omitted(
        "Fill the whole buffer with this element before the calls, to make the padding."
    )
    calls: tuple[PlannedCall, ...]
    why: str
    source: Source


class Totals(NamedTuple):
    calls: int
    """The number of calls that are issued, counting every iteration of the software loops."""
    bursts: int
    moved_bytes: int


def totals_of(chip: Chip, dtype: str, src: str, dst: str, calls: Iterable[PlannedCall]) -> Totals:
    issued = bursts = moved_bytes = 0
    for planned in calls:
        issued += planned.issues
        for sweep in sweeps_of(read_call(chip, planned.api, dtype, src, dst, planned.params)):
            if sweep.src:
                bursts += planned.issues * sweep.src.size
                moved_bytes += planned.issues * sweep.src.size * sweep.length
    return Totals(issued, bursts, moved_bytes)
