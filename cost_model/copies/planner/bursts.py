"""Move equal bursts on a grid with DataCopy or DataCopyPad."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cost_model.copies.byte_maps import PaddedAxis
from cost_model.copies.plan import PlannedCall
from cost_model.copies.planner.route import CopyOption, Route
from cost_model.copies.sweeps import Axis
from cost_model.copies.window import merged
from cost_model.dtypes import BLOCK_BYTES, in_whole_blocks
from cost_model.isa import LOOP_MODE_LEVELS, MAX_BURSTS, apis

_ONCE = Axis(1, 0, 0)


@dataclass(frozen=True)
class Bursts:
    """Runs of `length` bytes. `local_start` is where the first one's left padding starts."""

    gm_start: int
    local_start: int
    length: int
    axes: tuple[Axis, ...]
    left: int = 0
    """The elements of padding on the left. `right` has the same unit."""
    right: int = 0
    pad_value: int | float = 0


def bursts_of(route: Route, axes: Sequence[PaddedAxis], gm_start: int, local_start: int) -> Bursts:
    """The innermost axis is the burst if it is dense on both sides; else each element is one."""
    size = route.window.element_bytes
    outer = merged([axis._replace(left=0, right=0) for axis in axes])
    is_dense = outer and outer[-1].gm_stride == outer[-1].local_stride == 1
    length = size * (outer.pop().size if is_dense else 1)
    steps = (route.axis(a.size, size * a.gm_stride, size * a.local_stride) for a in outer)
    return Bursts(gm_start, local_start, length, tuple(steps))


Form = Callable[[Route, Bursts, Axis], tuple[str, dict[str, Any]] | None]
"""Gives the API and the parameters for one axis of bursts, if its units can express them."""


def _in_blocks(route: Route, bursts: Bursts, rows: Axis) -> tuple[str, dict[str, Any]] | None:
    steps = (rows.src_step, rows.dst_step)
    sizes = (bursts.length, *(step - bursts.length if rows.count > 1 else 0 for step in steps))
    if bursts.left or bursts.right or any(size % BLOCK_BYTES for size in sizes):
        return None
    length, src_gap, dst_gap = (size // BLOCK_BYTES for size in sizes)
    params = {"blockLen": length, "srcStride": src_gap, "dstStride": dst_gap}
    return apis.BLOCKS, {"blockCount": rows.count, **params}


def _in_bytes(route: Route, bursts: Bursts, rows: Axis) -> tuple[str, dict[str, Any]] | None:
    if not route.has(apis.PAD):
        return None
    is_load, padding = route.window.is_load, bursts.left + bursts.right
    local_step = rows.dst_step if is_load else rows.src_step
    row = in_whole_blocks(bursts.length + padding * route.window.element_bytes)
    is_compact = rows.count > 1 and local_step == bursts.length != row and not padding
    gm_gap = (rows.src_step if is_load else rows.dst_step) - bursts.length if rows.count > 1 else 0
    local_gap, rest = divmod(0 if is_compact or rows.count == 1 else local_step - row, BLOCK_BYTES)
    if rest:
        return None
    params: dict[str, Any] = {
        "blockCount": rows.count,
        "blockLen": bursts.length,
        "srcStride": gm_gap if is_load else local_gap,
        "dstStride": local_gap if is_load else gm_gap,
    }
    if is_load:
        params |= {
            "isPad": padding > 0,
            "leftPadding": bursts.left,
            "rightPadding": bursts.right,
            "paddingValue": bursts.pad_value if padding else 0,
        }
    return apis.PAD, params | ({"mode": "Compact"} if is_compact else {})


def _loop_mode(axes: Sequence[Axis]) -> dict[str, int]:
    if not axes:
        return {}
    outer, inner = (_ONCE, *axes)[-2:]
    return {
        "loop1Size": inner.count,
        "loop2Size": outer.count,
        "loop1SrcStride": inner.src_step,
        "loop1DstStride": inner.dst_step,
        "loop2SrcStride": outer.src_step,
        "loop2DstStride": outer.dst_step,
    }


def _calls(
    route: Route, bursts: Bursts, form: Form, rows: Axis, outer: Sequence[Axis], in_hardware: int
) -> list[PlannedCall] | None:
    """Make the calls. `rows` is blockCount, which is split at its limit.

    Loop mode covers the last `in_hardware` axes.
    """
    is_load, in_software = route.window.is_load, len(outer) - in_hardware
    local_step = rows.dst_step if is_load else rows.src_step
    # Compact rows are not aligned to blocks, so each call copies a number of rows that ends on a
    # block boundary.
    period = BLOCK_BYTES // math.gcd(BLOCK_BYTES, local_step)
    most = rows.count if rows.count <= MAX_BURSTS else MAX_BURSTS // period * period
    parts, rest = divmod(rows.count, most)
    src, dst = (bursts.gm_start, bursts.local_start)[:: 1 if is_load else -1]
    calls = []
    for first, count, repeats in ((0, most, parts), (parts * most, rest, 1))[: 2 if rest else 1]:
        if not (written := form(route, bursts, Axis(count, rows.src_step, rows.dst_step))):
            return None
        api, params = written
        if api == apis.BLOCKS and rows.count == 1 and not in_hardware:
            api, params = apis.COUNT, {"count": bursts.length // route.window.element_bytes}
        call = route.call(
            api,
            params | _loop_mode(outer[in_software:]),
            src + first * rows.src_step,
            dst + first * rows.dst_step,
            (*outer[:in_software], Axis(repeats, most * rows.src_step, most * rows.dst_step)),
        )
        if call is None:
            return None
        calls.append(call)
    return calls


def plan_bursts(route: Route, bursts: Bursts) -> CopyOption | None:
    """Return the legal plan with the fewest calls.

    Whole blocks are used if that needs no more calls.
    """
    choices = [(_ONCE, bursts.axes)]
    if bursts.axes:
        choices.insert(0, (bursts.axes[-1], bursts.axes[:-1]))
    has_loop_mode = route.chip.has("loop_mode") and route.window.local == "ub"
    for (rows, outer), form in itertools.product(choices, (_in_blocks, _in_bytes)):
        for in_hardware in range(min(LOOP_MODE_LEVELS, len(outer)) if has_loop_mode else 0, -1, -1):
            if calls := _calls(route, bursts, form, rows, outer, in_hardware):
                return CopyOption(tuple(calls), _explain(bursts, calls[0], rows))
    return None


def _explain(bursts: Bursts, call: PlannedCall, rows: Axis) -> str:
    if call.api != apis.PAD:
        text = f"DataCopy: bursts of {bursts.length} B are whole 32 B blocks."
    elif bursts.left or bursts.right:
        text = f"DataCopyPad: it pads each burst of {bursts.length} B during the copy."
    elif bursts.length % BLOCK_BYTES:
        text = f"DataCopyPad: bursts of {bursts.length} B are not whole 32 B blocks."
    else:
        text = (
            "DataCopyPad: DataCopy needs a GM gap of 0 to 65535 whole blocks, and this gap is not."
        )
    if "mode" in call.params:
        text += " Compact mode packs them in the buffer."
    if rows.count > MAX_BURSTS:
        text += (
            f" The {rows.count} bursts are split into several calls, because the limit is "
            f"{MAX_BURSTS} per call."
        )
    if bursts.axes and rows is _ONCE:
        text += (
            " The gap between bursts does not fit in a stride field, so a loop copies one burst "
            "at a time."
        )
    if "loop1Size" in call.params:
        text += " Loop mode repeats the call in hardware."
    return text
