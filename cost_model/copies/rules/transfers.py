"""Checks across the fields of one copy between GM, UB and L1.

A check stops at the first unknown value, so each check contains only conditions that depend on the
same values.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial

from cost_model.copies.byte_maps import padded_axes, slice_grid
from cost_model.copies.call import Call
from cost_model.copies.rules.violation import (
    UNDEFINED,
    CallRule,
    Violation,
    at_most,
    multiple_of,
    undefined,
)
from cost_model.dtypes import BLOCK_BYTES
from cost_model.isa import (
    MAX_NDDMA_RANK,
    MAX_PAD_BYTES,
    REPEAT_BYTES,
    U16,
    U40,
    apis,
)

_MAX_SLICE_ROWS = 1536


def _whole_blocks(call: Call) -> Iterator[Violation]:
    count, size = call["count"], call.element_bytes
    if dropped := count * size % BLOCK_BYTES:
        fix = (
            "use DataCopyPad"
            if call.chip.has("data_copy_pad")
            else "copy the tail as a whole block that ends where the data ends"
        )
        message = (
            f"count is {count} elements of {size} B = {count * size} B, not a multiple of 32 B: "
            f"DataCopy rounds down and drops the last {dropped} B; {fix}"
        )
        per_block = BLOCK_BYTES // size
        yield Violation("copy-size-unaligned", "count", count, per_block, message, traceable=True)
    yield from at_most(
        "field-overflow", "count", count, (U16 + 1) * BLOCK_BYTES // size - 1, "65535 blocks"
    )


def _whole_elements(call: Call) -> Iterator[Violation]:
    reason = f"it counts bytes, and must hold whole {call.dtype} elements"
    yield from multiple_of("wrong-unit", "blockLen", call["blockLen"], call.element_bytes, reason)


def _backward_gap(call: Call) -> Iterator[Violation]:
    gap, least = call["srcStride"], -call["blockLen"]
    if gap < least and (call.fields["srcStride"].low or 0) < 0:
        message = f"srcStride is {gap}, below the limit of -blockLen = {least}"
        yield Violation("field-overflow", "srcStride", gap, least, message)


def _padding_size(name: str, call: Call) -> Iterator[Violation]:
    size = call.element_bytes
    reason = f"it counts elements of {size} B, and padding is at most {MAX_PAD_BYTES} B"
    yield from at_most("pad-too-large", name, call[name], MAX_PAD_BYTES // size, reason)


def _zero_for_wide_types(name: str, call: Call) -> Iterator[Violation]:
    if call.element_bytes == 8 and call[name]:
        message = f"{name} is {call[name]}, and must be 0 (or false) for 8-byte types"
        yield Violation("field-overflow", name, call[name], 0, message)


def _loop_mode(loop: str, call: Call) -> Iterator[Violation]:
    if call[f"{loop}Size"] == 0:
        yield undefined(f"{loop}Size", 0, f"the effect of {loop}Size 0 is not documented; use 1")
    name = f"{loop}DstStride" if call.src == "gm" else f"{loop}SrcStride"
    yield from multiple_of(
        "local-address-unaligned", name, call[name], BLOCK_BYTES, "bytes, on the UB side"
    )


def _slice_axes(side: str, call: Call) -> Iterator[Violation]:
    name, rank = f"{side}SliceInfo", call["dimValue"]
    yield from at_most("field-overflow", "dimValue", rank, len(call[name]), f"entries in {name}")
    for axis, info in enumerate(call[name][:rank]):
        where, end, shape = f"{name}.{axis}", info["endIndex"], info["shapeValue"]
        yield from at_most(
            "field-overflow", f"{where}.startIndex", info["startIndex"], end, "endIndex"
        )
        if shape:
            # The vendor allows shapeValue itself, which is harmless if the stride steps over it.
            is_skipped = axis > 0 and (shape - info["startIndex"]) % (info["stride"] + 1) > 0
            last, reason = shape if is_skipped else shape - 1, "it is inclusive"
            yield from at_most("copy-out-of-bounds", f"{where}.endIndex", end, last, reason)
        elif axis < rank - 1:
            message = f"{where}.shapeValue 0 means the tensor's own shape; give the axis length"
            yield undefined(f"{where}.shapeValue", 0, message)
        if axis:
            reason = "only the innermost axis has bursts"
            yield from at_most("field-overflow", f"{where}.burstLen", info["burstLen"], 1, reason)
            continue
        period = info["burstLen"] * BLOCK_BYTES // call.element_bytes + info["stride"]
        if extra := (end - info["startIndex"] + 1 + info["stride"]) % period:
            nearest = end - extra if end - extra > info["startIndex"] else end - extra + period
            message = (
                f"{where}.endIndex is {end}, which is not the end of a burst; the nearest is "
                f"{nearest}"
            )
            yield Violation("copy-size-unaligned", f"{where}.endIndex", end, nearest, message)


def _slice_addresses(side: str, call: Call) -> Iterator[Violation]:
    name, grid = f"{side}SliceInfo", slice_grid(call, side)
    if getattr(call, side) == "ub":
        for distance in (grid.start, *(step for count, step in grid.steps if count > 1)):
            if distance % BLOCK_BYTES:
                message = f"{name} starts bursts {distance} B into UB, not a multiple of 32 B"
                yield Violation("local-address-unaligned", name, distance, BLOCK_BYTES, message)
    elif (gap := call[name][0]["stride"]) * call.element_bytes % BLOCK_BYTES:
        reason = "a GM gap that is not whole blocks is stored as bytes in a uint16_t"
        limit = U16 // call.element_bytes
        yield from at_most("field-overflow", f"{name}.0.stride", gap, limit, reason)


def _slices_pair_up(call: Call) -> Iterator[Violation]:
    src, dst = slice_grid(call, "src"), slice_grid(call, "dst")
    src_blocks, dst_blocks = (call[f"{side}SliceInfo"][0]["burstLen"] for side in ("src", "dst"))
    if (src.size, src_blocks) != (dst.size, dst_blocks):
        message = (
            f"the source has {src.size} bursts of {src_blocks} blocks and the destination "
            f"{dst.size} of {dst_blocks}; they must be equal"
        )
        yield Violation("copy-out-of-bounds", "dstSliceInfo", dst.size, src.size, message)
    rows = math.prod(count for count, _ in src.steps[:-1])
    if rows > _MAX_SLICE_ROWS:
        message = (
            f"the slice has {rows} rows, but the vendor's loop supports at most {_MAX_SLICE_ROWS}"
        )
        yield Violation("field-overflow", "srcSliceInfo", rows, _MAX_SLICE_ROWS, message)


def _nd2nz_into_ub(call: Call) -> Iterator[Violation]:
    """Check ND2NZ into UB.

    It is a software loop, which differs from its documentation outside these values.
    """
    if call.dst != "ub" or not (call["ndNum"] and call["nValue"] and call["dValue"]):
        return
    per_block = BLOCK_BYTES // call.element_bytes
    takes_float32 = not call.has_trait("nd2nz_to_ub_lacks_float32")
    conditions = {
        "ndNum": (call["ndNum"] == 1, "1"),
        "srcNdMatrixStride": (call["srcNdMatrixStride"] == 0, "0"),
        "dstNzMatrixStride": (call["dstNzMatrixStride"] == 0, "0"),
        "dstNzNStride": (call["dstNzNStride"] == 1, "1"),
        "dValue": (call["dValue"] % per_block == 0, f"a multiple of {per_block}"),
        "nValue": (call["nValue"] <= 255 or call["srcDValue"] == call["dValue"], "at most 255"),
        "dtype": (call.dtype != "float32" or takes_float32, "not float32"),
    }
    for name, (holds, needed) in conditions.items():
        if not holds:
            value = call.values.get(name, str(call.dtype))
            message = (
                f"{name} is {value}; ND2NZ into UB follows the vendor's formula only when it is "
                f"{needed}. Copy each column group with DataCopy instead"
            )
            yield undefined(name, value, message)


def _whole_column_groups(call: Call) -> Iterator[Violation]:
    reason = "NZ2ND moves whole column groups"
    yield from multiple_of("copy-size-unaligned", "dValue", call["dValue"], 16, reason)


def _matrices_apart(call: Call) -> Iterator[Violation]:
    if call["ndNum"] > 1 and call["dstNdMatrixStride"] == 0:
        message = "dstNdMatrixStride is 0, so the matrices overwrite each other; the minimum is 1"
        yield Violation("field-overflow", "dstNdMatrixStride", 0, 1, message)


def _mask(call: Call) -> Iterator[Violation]:
    mask, lanes = call["mask"], REPEAT_BYTES // call.element_bytes
    reason = f"one repeat holds {lanes} elements of {call.dtype}"
    if call["maskMode"] == "COUNTER":
        return
    if not isinstance(mask, list):
        yield from at_most("field-overflow", "mask", mask, lanes, reason)
        return
    for word, bits in enumerate(mask):
        limit = 2 ** min(64, max(0, lanes - 64 * word)) - 1
        yield from at_most("field-overflow", f"mask.{word}", bits, limit, reason)


def _masked_types(call: Call) -> Iterator[Violation]:
    if call.element_bytes not in (2, 4):
        message = (
            f"the vendor's page lists {call.dtype} for a masked Copy on 950, but its source "
            "compiles only 2- and 4-byte types; use Copy(dst, src, count)"
        )
        yield Violation(UNDEFINED, "dtype", str(call.dtype), None, message, "warning", True)


def _no_repeats(call: Call) -> Iterator[Violation]:
    if call.has_trait("zero_repeats_undefined") and call["repeatTime"] == 0:
        message = f"repeatTime 0 is not guaranteed to do nothing on {call.chip.arch.name}"
        yield undefined("repeatTime", 0, message)


def same_rank(call: Call) -> Iterator[Violation]:
    first, *others = (field.name for field in call.api.structs[0].fields)
    rank = len(call[first])
    if rank > MAX_NDDMA_RANK:
        message = f"{first} has {rank} axes, above the limit of {MAX_NDDMA_RANK}"
        yield Violation("field-overflow", first, rank, MAX_NDDMA_RANK, message)
    for name in others:
        if len(call[name]) != rank:
            message = f"{name} has {len(call[name])} axes and {first} has {rank}; they must agree"
            yield Violation("field-overflow", name, len(call[name]), rank, message)


def _nddma_layout(call: Call) -> Iterator[Violation]:
    axes = padded_axes(call)[::-1]
    reach = call.element_bytes * sum((axis.padded_size - 1) * axis.gm_stride for axis in axes)
    if reach > U40:
        message = f"loopSrcStride spans {reach} B, but one call may span at most {U40} B"
        yield Violation("field-overflow", "loopSrcStride", reach, U40, message)
    strides = [axis.local_stride for axis in axes]
    if strides != sorted(strides):
        return
    covered = 1
    for index, axis in enumerate(axes):
        if axis.padded_size > 1 and axis.local_stride < covered:
            name = f"loopDstStride.{index}"
            message = (
                f"{name} is {axis.local_stride}, less than the {covered} elements that the inner "
                f"axes cover with their padding; the minimum is {covered}"
            )
            yield Violation("copy-overlap", name, axis.local_stride, covered, message)
        covered += (axis.padded_size - 1) * axis.local_stride


_LOOP_MODE = (partial(_loop_mode, "loop1"), partial(_loop_mode, "loop2"))
_PAD = (
    _whole_elements,
    _backward_gap,
    partial(_padding_size, "leftPadding"),
    partial(_padding_size, "rightPadding"),
    partial(_zero_for_wide_types, "paddingValue"),
    *_LOOP_MODE,
)
CHECKS: dict[str, tuple[CallRule, ...]] = {
    apis.COUNT: (_whole_blocks, *_LOOP_MODE),
    apis.BLOCKS: _LOOP_MODE,
    apis.PAD: _PAD,
    apis.PAD_NARROW: _PAD,
    apis.SLICE: (
        *(partial(check, s) for check in (_slice_axes, _slice_addresses) for s in ("src", "dst")),
        _slices_pair_up,
    ),
    apis.ND2NZ: (_nd2nz_into_ub,),
    apis.NZ2ND: (_whole_column_groups, _matrices_apart),
    apis.COPY: (_mask, _masked_types, _no_repeats),
    apis.NDDMA: (
        same_rank,
        _nddma_layout,
        partial(_zero_for_wide_types, "constantValue"),
        partial(_zero_for_wide_types, "isNearestValueMode"),
    ),
}
