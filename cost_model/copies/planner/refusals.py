"""Say why a window cannot be planned, and what is the nearest thing that can."""

from __future__ import annotations

from cost_model.chips import Chip
from cost_model.copies.planner.route import Route
from cost_model.copies.rules.general import why_not_an_element
from cost_model.copies.sweeps import Grid
from cost_model.copies.window import Window
from cost_model.dtypes import BLOCK_BYTES
from cost_model.errors import InputError
from cost_model.isa import apis, capacity_bytes
from cost_model.numeric import round_up


def check_window(route: Route) -> None:
    """Refuse a window that no choice of calls could copy."""
    chip, window = route.chip, route.window
    _check_path(route)
    if window.dtype == "bfloat16" and not chip.has("bfloat16"):
        raise InputError("dtype", f"{chip.title} has no bfloat16; move the same bytes as uint16")
    if window.offset_bytes % window.element_bytes:
        problem = f"{window.offset_bytes} is not a multiple of {window.element_bytes} B"
        raise InputError("offset_bytes", f"{problem}, the size of an element")
    if window.is_load and window.local_strides:
        _check_apart("local_strides", window.padded_extent, window.local_strides)
    elif not window.is_load:
        _check_apart("dst", window.extent, window.gm_strides)
    if window.layout == "nz":
        _check_nz(window)
    elif window.is_padded and window.is_load:
        _check_padding(route)


def _check_path(route: Route) -> None:
    src, dst = route.window.src, route.window.dst
    if (src == "gm") == (dst == "gm") or route.window.local not in ("ub", "l1"):
        raise InputError(
            "dst",
            f"a plan moves a window between gm and ub or l1, not from {src} to {dst}. Plan a "
            "load and a store, or check your own call with `trace`",
        )
    if not route.has(apis.BLOCKS):
        raise InputError(
            "src", f"{route.chip.title} has no copy from {src} to {dst}; store from ub instead"
        )


def _check_apart(field: str, extent: tuple[int, ...], strides: tuple[int, ...]) -> None:
    if not Grid(0, tuple(zip(extent, strides, strict=True))).is_nested(1):
        raise InputError(
            field,
            f"strides {list(strides)} over {list(extent)} overlap or interleave, so a byte may "
            "be written twice. Only a source may be broadcast, and each stride of a destination "
            "must be at least the span of the axes with smaller strides",
        )


def _check_nz(window: Window) -> None:
    if len(window.extent) < 2:
        raise InputError("layout", f"NZ needs rows and columns; write [1, {window.extent[0]}]")
    if window.is_padded or window.local_strides:
        raise InputError("layout", "NZ takes no padding or local_strides; use nz_c0_stride")
    if (window.nz_c0_stride or window.extent[-2]) < window.extent[-2]:
        problem = f"{window.nz_c0_stride} blocks would overlap the column groups"
        raise InputError(
            "nz_c0_stride", f"{problem}; the minimum is {window.extent[-2]}, the number of rows"
        )


def _check_padding(route: Route) -> None:
    window = route.window
    if problem := why_not_an_element(window.pad_value, window.dtype):
        raise InputError("pad_value", problem)
    if window.element_bytes == 8 and (window.pad_value or window.pad_mode == "nearest"):
        raise InputError("pad_value", f"{window.dtype} is padded only with the constant 0")
    if window.pad_mode == "nearest" and not route.has(apis.NDDMA):
        problem = "nearest padding needs NDDMA, which exists only on 950, for loads into ub"
        raise InputError("pad_mode", f"{problem}; pad with a constant, then copy the edges over it")


def too_large(chip: Chip, window: Window, needed_bytes: int) -> InputError:
    capacity = capacity_bytes(chip, window.local)
    axis, size = next(((i, n) for i, n in enumerate(window.extent) if n > 1), (0, 1))
    share = size * capacity // needed_bytes
    advice = "move a smaller window"
    if share:
        advice += f" (about {share} of the {size} on axis {axis} fit)"
    if window.can_split:
        advice += ", or set `split` to move it in chunks"
    return InputError(
        "extent",
        f"{list(window.extent)} takes {needed_bytes} B of {window.local}, and {chip.title} has "
        f"{capacity} B; {advice}",
    )


def no_legal_call(route: Route) -> InputError:
    window, title = route.window, route.chip.title
    per_block, columns = BLOCK_BYTES // window.element_bytes, window.extent[-1]
    if window.layout == "nz":
        if window.gm_strides[-1] != 1 and columns > 1:
            advice = (
                "columns must be contiguous in GM (or rows, for a load into l1 on 950); load it "
                "without a permutation"
            )
        else:
            advice = (
                f"it needs whole 32 B column groups, such as {round_up(columns, per_block)} columns"
            )
        return InputError("layout", f"{title} cannot move this window as NZ: {advice}")
    if window.is_padded:
        advice = f"pad with whole blocks ({per_block} elements) around rows of whole blocks, in ub"
        if window.pad_mode == "nearest":
            advice = (
                "NDDMA pads up to 255 elements on each side, on the inner five axes, and only "
                "with positive steps"
            )
        elif window.local == "l1" and route.has(apis.PAD):
            advice = (
                f"a load into l1 pads only the last axis, by up to {per_block} elements on each "
                "side"
            )
        return InputError("pad_before", f"{title} cannot make this padding: {advice}")
    return InputError(
        "local_strides",
        f"with {list(window.local_strides or ())}, a burst starts at an address in "
        f"{window.local} that is not aligned to 32 B, which {title} cannot do on this path. Make "
        f"the stride between bursts a multiple of {per_block} elements, or leave local_strides "
        "out",
    )
