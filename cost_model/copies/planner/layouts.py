"""Choose how a window lies in the local buffer."""

from __future__ import annotations

from cost_model.copies.planner.route import Route
from cost_model.copies.window import Window
from cost_model.dtypes import BLOCK_BYTES, in_whole_blocks
from cost_model.isa import apis
from cost_model.numeric import round_up


def layouts(route: Route) -> list[tuple[int, ...]]:
    """Local strides to try, the most useful first."""
    window = route.window
    if window.local_strides:
        return [window.local_strides]
    rank, run = len(window.extent), _contiguous_axes(route)
    if not route.chip.has("compact"):
        dense_axes = [run]
    elif run:
        dense_axes = list(range(run, rank + 1))
    else:
        dense_axes = [rank, 1, 0]
    return [_strides(window, count) for count in dict.fromkeys(dense_axes)]


def _contiguous_axes(route: Route) -> int:
    """How many of the last axes make one burst."""
    window, count, elements = route.window, 0, 1
    for size, stride in zip(window.extent[::-1], window.gm_strides[::-1], strict=True):
        if size > 1 and stride != elements:
            break
        count, elements = count + 1, elements * size
    rolls_back = (
        not route.has(apis.PAD)
        and elements * window.element_bytes % BLOCK_BYTES
        and window.extent[-1] * window.element_bytes > BLOCK_BYTES
    )
    # Each row has its own padding or rolled-back tail, so such rows are not merged.
    return min(count, 1) if window.is_padded or rolls_back else count


def _strides(window: Window, dense_axes: int) -> tuple[int, ...]:
    """Row-major, with the last `dense_axes` packed into a run that is rounded up to a block."""
    strides, elements = [], 1
    for index, size in enumerate(reversed(window.padded_extent)):
        if index == dense_axes:
            elements = round_up(elements, BLOCK_BYTES // window.element_bytes)
        strides.append(elements)
        elements *= size
    return tuple(reversed(strides))


def local_bytes(window: Window, strides: tuple[int, ...]) -> int:
    last = sum((axis.padded_size - 1) * axis.local_stride for axis in window.axes(strides))
    return in_whole_blocks((last + 1) * window.element_bytes)
