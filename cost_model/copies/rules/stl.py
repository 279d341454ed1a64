"""What asc-stl's tensor copies check, the status that they return, and the room that they need."""

from __future__ import annotations

import math
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from cost_model.copies.byte_maps import padded_axes
from cost_model.copies.call import Call
from cost_model.copies.rules.transfers import same_rank
from cost_model.copies.rules.violation import CallRule, Violation, at_most, undefined
from cost_model.dtypes import BLOCK_BYTES
from cost_model.isa import U20, apis

DTYPES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32")
_MAX_PADDING = 255


class Status(IntEnum):
    """`asc::tensor_copy_status`."""

    SUCCESS = 0
    ZERO_EXTENT = 1
    ZERO_STRIDE = 2
    SIZE_OVERFLOW = 3
    INSUFFICIENT_SOURCE = 4
    INSUFFICIENT_DESTINATION = 5
    INVALID_STAGE = 6


class Needs(NamedTuple):
    """Capacities in elements."""

    gm_elements: int
    ub_elements: int
    required_elements: int
    """What the descriptor's method of that name returns.

    It ignores strides, so it may be too small.
    """
    required_alignment: int


def needs(call: Call) -> Needs:
    axes = padded_axes(call)
    return Needs(
        1 + sum((axis.size - 1) * axis.gm_stride for axis in axes),
        1 + sum((axis.padded_size - 1) * axis.local_stride for axis in axes),
        math.prod(axis.padded_size for axis in axes),
        axes[-1].padded_size,
    )


def _failures(call: Call) -> Iterator[tuple[Status, str, int, int]]:
    """Each failed test with its field, value and limit, in the order of the library's own."""
    volume = 1
    for index, axis in enumerate(padded_axes(call)):
        if not axis.size:
            yield Status.ZERO_EXTENT, f"extents.{index}", 0, 1
        for side, stride in (("source", axis.gm_stride), ("destination", axis.local_stride)):
            if not stride:
                yield Status.ZERO_STRIDE, f"{side}_strides.{index}", 0, 1
        for side, padding in (("left", axis.left), ("right", axis.right)):
            if padding > _MAX_PADDING:
                yield Status.SIZE_OVERFLOW, f"{side}_padding.{index}", padding, _MAX_PADDING
        if volume * axis.padded_size >= 2**64:
            yield Status.SIZE_OVERFLOW, f"extents.{index}", axis.size, (2**64 - 1) // volume
        volume *= axis.padded_size
    stage, stages = call.values.get("stage"), call.values.get("stages")
    if stage is not None and stages is not None and stage >= stages:
        yield Status.INVALID_STAGE, "stage", stage, stages - 1
    needed = needs(call)
    room = {"gm": needed.gm_elements, "ub": needed.ub_elements}
    for status, name, memory in (
        (Status.INSUFFICIENT_SOURCE, "source_size", call.src),
        (Status.INSUFFICIENT_DESTINATION, "destination_size", call.dst),
    ):
        if (size := call.values.get(name)) is not None and size < room[memory]:
            yield status, name, size, room[memory]


def _status(call: Call) -> Iterator[Violation]:
    if failure := next(_failures(call), None):
        status, name, value, limit = failure
        rule = "copy-out-of-bounds" if name.endswith("_size") else "field-overflow"
        message = (
            f"{name} is {value}, so the call copies nothing and returns {status.name.lower()} "
            f"({status.value}); the nearest legal value is {limit}"
        )
        yield Violation(rule, name, value, limit, message)


def _element_type(call: Call) -> Iterator[Violation]:
    if call.dtype and call.dtype not in DTYPES:
        message = f"asc-stl copies {', '.join(DTYPES)}, not {call.dtype}; use an unsigned integer"
        yield Violation("api-unsupported", "dtype", call.dtype, None, message)


def _fits_nddma(call: Call) -> Iterator[Violation]:
    for name in ("extents", "destination_strides"):
        for index, value in enumerate(call[name]):
            reason = "this is a limit of NDDMA, which validate() does not test"
            yield from at_most("field-overflow", f"{name}.{index}", value, U20, reason)


def _stores_rows(call: Call) -> Iterator[Violation]:
    *outer, row = padded_axes(call)
    starts = [row.left, *(axis.local_stride for axis in outer if axis.padded_size > 1)]
    is_aligned = all(start * call.element_bytes % BLOCK_BYTES == 0 for start in starts)
    if not is_aligned or (row.gm_stride, row.local_stride) != (1, 1):
        message = "a store is documented only for dense rows that are aligned to 32 B in UB"
        yield undefined("destination_strides", str(call["destination_strides"]), message)


CHECKS: dict[str, tuple[CallRule, ...]] = {
    apis.STL_LOAD: (_element_type, same_rank, _status, _fits_nddma),
    apis.STL_STORE: (_element_type, same_rank, _status, _stores_rows),
}
