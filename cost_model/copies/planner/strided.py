"""Plan a window whose local layout is given by strides."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from cost_model.copies.byte_maps import PaddedAxis
from cost_model.copies.planner.bursts import Bursts, bursts_of, plan_bursts
from cost_model.copies.planner.route import CopyOption, Route
from cost_model.copies.planner.tails import plan_ragged_bursts
from cost_model.copies.sweeps import Grid
from cost_model.copies.window import merged
from cost_model.dtypes import BLOCK_BYTES
from cost_model.isa import MAX_NDDMA_RANK, MAX_PAD_BYTES, apis


def strided_candidates(route: Route, local_strides: tuple[int, ...]) -> Iterator[CopyOption]:
    """Yield the legal ways to copy, the simplest first."""
    axes = route.window.axes(local_strides)
    # Scattered elements packed side by side are what NDDMA is for.
    row = axes[-1]
    gathers = row.size > 1 and row.local_stride == 1 != row.gm_stride
    for way in (_with_nddma, _with_bursts) if gathers else (_with_bursts, _with_nddma):
        if found := way(route, axes):
            yield found


def _with_bursts(route: Route, axes: list[PaddedAxis]) -> CopyOption | None:
    window = route.window
    start = window.element_bytes * sum(axis.left * axis.local_stride for axis in axes)
    bursts = bursts_of(route, axes, window.offset_bytes, start)
    if window.is_padded and window.is_load:
        if window.pad_mode == "nearest":
            return None
        return _padded_on_the_way(route, bursts, axes) or _over_prefill(route, bursts)
    if bursts.length % BLOCK_BYTES and not route.has(apis.PAD):
        return None if window.is_padded else plan_ragged_bursts(route, bursts)
    return plan_bursts(route, bursts)


def _padded_on_the_way(route: Route, bursts: Bursts, axes: list[PaddedAxis]) -> CopyOption | None:
    """DataCopyPad pads the innermost axis, by up to a block on each side."""
    *outer, row = axes
    size, value = route.window.element_bytes, route.window.pad_value
    if (
        any(axis.left or axis.right for axis in outer)
        or (bursts.length, row.local_stride) != (size * row.size, 1)
        or size * max(row.left, row.right) > MAX_PAD_BYTES
    ):
        return None
    padded = replace(bursts, local_start=0, left=row.left, right=row.right, pad_value=value)
    return plan_bursts(route, padded)


def _over_prefill(route: Route, bursts: Bursts) -> CopyOption | None:
    """Fill the buffer first.

    Each burst then needs padding only up to the blocks that it touches.
    """
    size = route.window.element_bytes
    left, right = (
        bursts.local_start % BLOCK_BYTES,
        -(bursts.local_start + bursts.length) % BLOCK_BYTES,
    )
    grid = Grid(0, tuple((axis.count, axis.dst_step) for axis in bursts.axes))
    if route.window.local != "ub" or not grid.is_nested(left + bursts.length + right):
        return None
    widened = replace(
        bursts,
        local_start=bursts.local_start - left,
        left=left // size,
        right=right // size,
        pad_value=route.window.pad_value,
    )
    if not (found := plan_bursts(route, widened)):
        return None
    why = "No burst copy makes this padding, so Duplicate fills the buffer first."
    return replace(found, why=f"{why} {found.why}", needs_prefill=True)


def _with_nddma(route: Route, axes: list[PaddedAxis]) -> CopyOption | None:
    """NDDMA covers the inner five axes, and software loops cover any others."""
    if not route.has(apis.NDDMA):
        return None
    window, size = route.window, route.window.element_bytes
    axes = merged(axes) or [PaddedAxis(1, 1, 1)]
    outer, inner = axes[:-MAX_NDDMA_RANK], axes[-MAX_NDDMA_RANK:][::-1]
    if any(axis.left or axis.right for axis in outer):
        return None
    params = {
        "loopSrcStride": [axis.gm_stride for axis in inner],
        "loopDstStride": [axis.local_stride for axis in inner],
        "loopSize": [axis.size for axis in inner],
        "loopLpSize": [axis.left for axis in inner],
        "loopRpSize": [axis.right for axis in inner],
        "constantValue": window.pad_value if window.is_padded else 0,
    }
    if window.is_padded and window.pad_mode == "nearest":
        params["isNearestValueMode"] = True
    loops = [route.axis(a.size, size * a.gm_stride, size * a.local_stride) for a in outer]
    if not (call := route.call(apis.NDDMA, params, window.offset_bytes, 0, loops)):
        return None
    pads = ", and pads them" if window.is_padded else ""
    return CopyOption((call,), f"NDDMA: one call copies {len(inner)} axes with any strides{pads}.")
