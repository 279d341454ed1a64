"""The types that all planners share: the route to plan for, and an option for copying it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cost_model.chips import Chip
from cost_model.copies.call import read_call
from cost_model.copies.plan import Loop, PlannedCall
from cost_model.copies.rules import validate
from cost_model.copies.sweeps import Axis
from cost_model.copies.window import Window
from cost_model.isa import apis


@dataclass(frozen=True)
class CopyOption:
    """One legal way to move a window."""

    calls: tuple[PlannedCall, ...]
    why: str
    tail_offset_bytes: int | None = None
    needs_prefill: bool = False


@dataclass(frozen=True)
class Route:
    chip: Chip
    window: Window
    chunk_loops: tuple[Axis, ...] = ()
    """Loops that the caller puts around the whole plan. Their steps must be legal too."""

    def has(self, api: str) -> bool:
        return apis.APIS[api].serves(self.chip.arch.id, self.window.src, self.window.dst)

    def axis(self, count: int, gm_step_bytes: int, local_step_bytes: int) -> Axis:
        if self.window.is_load:
            return Axis(count, gm_step_bytes, local_step_bytes)
        return Axis(count, local_step_bytes, gm_step_bytes)

    def call(
        self, api: str, params: dict[str, Any], src: int, dst: int, loops: Sequence[Axis]
    ) -> PlannedCall | None:
        """Return the call at these byte offsets, if it is legal in every iteration of its loops."""
        window = self.window
        loops = [loop for loop in loops if loop.count > 1]
        # Alignments are powers of two: the starts and steps all have one if their bitwise or does.
        src_bits, dst_bits = src, dst
        for loop in (*loops, *self.chunk_loops):
            src_bits, dst_bits = src_bits | loop.src_step, dst_bits | loop.dst_step
        call = read_call(self.chip, api, window.dtype, window.src, window.dst, params)
        if validate(call, src_offset_bytes=src_bits, dst_offset_bytes=dst_bits):
            return None
        return PlannedCall(
            api=api,
            params=params,
            src_offset_bytes=src,
            dst_offset_bytes=dst,
            loops=tuple(map(as_loop, loops)),
        )


def as_loop(axis: Axis) -> Loop:
    return Loop(count=axis.count, src_step_bytes=axis.src_step, dst_step_bytes=axis.dst_step)
