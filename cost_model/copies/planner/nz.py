"""Plan a window whose last two axes lie in the local buffer as an NZ matrix.

Column groups of 32 B come first, `nz_c0_stride` blocks apart, and then rows.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from cost_model.copies.byte_maps import PaddedAxis
from cost_model.copies.planner.bursts import bursts_of, plan_bursts
from cost_model.copies.planner.route import CopyOption, Route
from cost_model.copies.window import Window, merged
from cost_model.dtypes import BLOCK_BYTES
from cost_model.isa import DN2NZ_PARAMS, FRACTAL_ROWS, ND2NZ_PARAMS, apis
from cost_model.numeric import round_up

_MAX_MATRIX_STRIDE = 16384
"""The lower of the vendor's two limits for dstNzMatrixStride."""


def c0_stride(window: Window) -> int:
    return window.nz_c0_stride or round_up(window.extent[-2], FRACTAL_ROWS)


def _matrix_elements(window: Window) -> int:
    return c0_stride(window) * round_up(window.extent[-1], BLOCK_BYTES // window.element_bytes)


def nz_bytes(window: Window) -> int:
    return math.prod(window.extent[:-2]) * _matrix_elements(window) * window.element_bytes


def _batch_axes(window: Window) -> list[PaddedAxis]:
    sizes, matrix = window.extent[:-2], _matrix_elements(window)
    return merged(
        [
            PaddedAxis(size, window.gm_strides[index], matrix * math.prod(sizes[index + 1 :]))
            for index, size in enumerate(sizes)
        ]
    )


def nz_candidates(route: Route) -> Iterator[CopyOption]:
    """Yield the ways to copy an NZ matrix.

    ND2NZ into UB is not used, because it is a software loop that differs from its documentation.
    """
    if route.window.local == "l1" and (found := _converted_on_the_way(route)):
        yield found
        return
    for rows_inside in (True, False):
        if found := _by_column_group(route, rows_inside):
            yield found


def _converted_on_the_way(route: Route) -> CopyOption | None:
    window, size = route.window, route.window.element_bytes
    (rows, columns), (row_stride, column_stride) = window.extent[-2:], window.gm_strides[-2:]
    if column_stride == 1 or columns == 1:
        api, struct, pitch = apis.ND2NZ, ND2NZ_PARAMS, row_stride if rows > 1 else columns
    elif row_stride == 1 or rows == 1:
        api, struct, pitch = apis.DN2NZ, DN2NZ_PARAMS, column_stride
    else:
        return None
    batch, one = _batch_axes(window), PaddedAxis(1, 0, 0)
    # Each form is the axis that the call counts, the rows and pitch of a call, and the loops.
    forms = [(one, rows, pitch, batch)]
    if batch and batch[-1].local_stride <= _MAX_MATRIX_STRIDE:
        forms.insert(0, (batch[-1], rows, pitch, batch[:-1]))
    if api == apis.ND2NZ:
        forms.append((one, 1, columns, [*batch, PaddedAxis(rows, pitch, BLOCK_BYTES // size)]))
    for matrices, call_rows, call_pitch, outer in forms:
        source = (matrices.size, call_rows, columns, matrices.gm_stride, call_pitch)
        values = (*source, c0_stride(window), 1, matrices.local_stride)
        params = {field.name: value for field, value in zip(struct.fields, values, strict=True)}
        loops = [route.axis(a.size, size * a.gm_stride, size * a.local_stride) for a in outer]
        if call := route.call(api, params, window.offset_bytes, 0, loops):
            why = (
                f"{struct.name}: it converts to NZ during the copy, with zeros after the last "
                "column."
            )
            if call_rows != rows:
                why += (
                    f" A row pitch of {pitch} does not fit in srcDValue, so each row needs its "
                    "own call."
                )
            return CopyOption((call,), why)
    return None


def _by_column_group(route: Route, rows_inside: bool) -> CopyOption | None:
    window, per_block = route.window, BLOCK_BYTES // route.window.element_bytes
    if window.gm_strides[-1] != 1 and window.extent[-1] > 1:
        return None
    whole, rest = divmod(window.extent[-1], per_block)
    rows = PaddedAxis(window.extent[-2], window.gm_strides[-2], per_block)
    groups = PaddedAxis(whole, per_block, per_block * c0_stride(window))
    batch, parts = _batch_axes(window), []
    if whole:
        grid = [groups, rows] if rows_inside else [rows, groups]
        axes = [*batch, *grid, PaddedAxis(per_block, 1, 1)]
        parts.append(bursts_of(route, axes, window.offset_bytes, 0))
    if rest:
        starts = (
            window.offset_bytes + whole * BLOCK_BYTES,
            whole * c0_stride(window) * BLOCK_BYTES,
        )
        last_group = bursts_of(route, [*batch, rows, PaddedAxis(rest, 1, 1)], *starts)
        parts.append(replace(last_group, right=per_block - rest if window.is_load else 0))
    planned = [found for bursts in parts if (found := plan_bursts(route, bursts))]
    if len(planned) < len(parts):
        return None
    why = f"NZ is moved one {'column group' if rows_inside else 'row'} at a time."
    calls = tuple(call for found in planned for call in found.calls)
    return CopyOption(calls, " ".join((why, *(found.why for found in planned))))
