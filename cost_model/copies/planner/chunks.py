"""Split a window that is larger than the local buffer into chunks, which use the buffer one after
another.
"""

from __future__ import annotations

import bisect
from dataclasses import replace

from cost_model.chips import Chip
from cost_model.copies.planner.layouts import layouts, local_bytes
from cost_model.copies.planner.route import Route
from cost_model.copies.window import Window
from cost_model.dtypes import BLOCK_BYTES
from cost_model.errors import InputError


def chunk_routes(chip: Chip, window: Window) -> list[Route]:
    """Return one route for the full chunks, with loops around it, and then routes for the smaller
    last chunks.
    """
    if not window.can_split:
        raise InputError(
            "split", "can split only a window with no NZ layout, padding or local_strides"
        )
    room = chip.arch.ub_usable_bytes if window.local == "ub" else chip.arch.l1_bytes
    size, extent, whole = window.element_bytes, window.extent, Route(chip, window)

    def chunk(axis: int, count: int) -> Window:
        return replace(window, extent=(*(1,) * axis, count, *extent[axis + 1 :]))

    def needed_bytes(axis: int, count: int) -> int:
        part = chunk(axis, count)
        return max(local_bytes(part, strides) for strides in layouts(Route(chip, part)))

    axis = next(axis for axis in range(len(extent)) if needed_bytes(axis, 1) <= room)
    counts = range(1, extent[axis] + 1)
    most = bisect.bisect_right(counts, room, key=lambda count: needed_bytes(axis, count))
    parts, rest = divmod(extent[axis], most)
    if axis == len(extent) - 1 and 0 < rest * size < BLOCK_BYTES:
        # Some chips cannot store less than a block, so the last two chunks divide their elements
        # differently.
        parts, rest = parts - 1, rest + most
        half = most // 2 // BLOCK_BYTES * BLOCK_BYTES
        pieces = [(0, most, parts), (parts * most, half, 1), (parts * most + half, rest - half, 1)]
    else:
        pieces = [(0, most, parts), (parts * most, rest, 1)]
    steps = [size * stride for stride in window.gm_strides]
    outer = [whole.axis(extent[index], steps[index], 0) for index in range(axis)]
    routes = []
    for first, count, repeats in pieces:
        if count and repeats:
            loops = (*outer, whole.axis(repeats, count * steps[axis], 0))
            part = replace(
                chunk(axis, count), offset_bytes=window.offset_bytes + first * steps[axis]
            )
            routes.append(Route(chip, part, tuple(loop for loop in loops if loop.count > 1)))
    return routes
