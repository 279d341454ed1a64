"""The address formula of each API: which bytes a call moves, and which it fills."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Final, Literal, NamedTuple

from cost_model.copies.call import Call, UnknownValueError
from cost_model.copies.sweeps import Axis, ByteRange, ByteSweep, Grid, fill, move
from cost_model.dtypes import BLOCK_BYTES, element_of, in_whole_blocks
from cost_model.isa import apis

DUMMY: Final = "dummy"
"""The fill value of bytes that are written with an undefined value."""


def _count(call: Call) -> Iterator[ByteSweep]:
    yield move(0, 0, call["count"] * call.element_bytes // BLOCK_BYTES * BLOCK_BYTES)


def _copy_count(call: Call) -> Iterator[ByteSweep]:
    yield move(0, 0, call["count"] * call.element_bytes)


def _block_bursts(count: int, blocks: int, src_gap: int, dst_gap: int) -> ByteSweep:
    bursts = Axis(count, BLOCK_BYTES * (blocks + src_gap), BLOCK_BYTES * (blocks + dst_gap))
    return move(0, 0, BLOCK_BYTES * blocks, bursts)


def _blocks(call: Call) -> Iterator[ByteSweep]:
    yield _block_bursts(call["blockCount"], call["blockLen"], call["srcStride"], call["dstStride"])


def _tik(call: Call) -> Iterator[ByteSweep]:
    yield _block_bursts(call["nburst"], call["burst"], call["src_stride"], call["dst_stride"])


def _pad(call: Call) -> Iterator[ByteSweep]:
    count, length, compact = call["blockCount"], call["blockLen"], call["mode"] == "Compact"
    if not count or not length:
        return
    if call.src != "gm":
        pitch = length if compact else in_whole_blocks(length) + BLOCK_BYTES * call["srcStride"]
        yield move(0, 0, length, Axis(count, pitch, length + call["dstStride"]))
    elif compact:
        yield move(0, 0, length, Axis(count, length + call["srcStride"], length))
        yield fill(count * length, -count * length % BLOCK_BYTES)
    else:
        left, right = (
            call[name] and call[name] * call.element_bytes
            for name in ("leftPadding", "rightPadding")
        )
        row = in_whole_blocks(left + length + right)
        rows = Axis(count, length + call["srcStride"], row + BLOCK_BYTES * call["dstStride"])
        yield move(0, left, length, rows)
        yield fill(0, left, rows)
        yield fill(left + length, row - left - length, rows)


def slice_grid(call: Call, side: str) -> Grid:
    """Where the bursts of one side of a SliceInfo copy start."""
    start, steps, weight = 0, [], call.element_bytes
    for axis, info in enumerate(call[f"{side}SliceInfo"][: call["dimValue"]]):
        if not weight:
            raise UnknownValueError("shapeValue")
        burst = 1 if axis else info["burstLen"] * BLOCK_BYTES // call.element_bytes
        step = max(1, burst + info["stride"])
        steps.append(((info["endIndex"] - info["startIndex"]) // step + 1, step * weight))
        start += info["startIndex"] * weight
        weight *= info["shapeValue"]
    return Grid(start, tuple(reversed(steps)))


def _slice(call: Call) -> Iterator[ByteSweep]:
    length = call["srcSliceInfo"][0]["burstLen"] * BLOCK_BYTES
    yield ByteSweep(slice_grid(call, "src"), slice_grid(call, "dst"), length)


def _to_nz(call: Call) -> Iterator[ByteSweep]:
    size, transposed = call.element_bytes, call.api.name == apis.DN2NZ
    per_block, source_pitch = BLOCK_BYTES // size, size * call["srcDValue"]
    row_step, column_step = (size, source_pitch) if transposed else (source_pitch, size)
    matrices = Axis(
        call["dnNum" if transposed else "ndNum"],
        size * call["srcDnMatrixStride" if transposed else "srcNdMatrixStride"],
        size * call["dstNzMatrixStride"] // BLOCK_BYTES * BLOCK_BYTES,
    )
    rows = Axis(call["nValue"], row_step, BLOCK_BYTES * call["dstNzNStride"])
    whole, rest = divmod(call["dValue"], per_block)
    groups = Axis(whole, per_block * column_step, BLOCK_BYTES * call["dstNzC0Stride"])

    def columns(count: int) -> ByteSweep:
        if transposed:
            return move(0, 0, size, Axis(count, column_step, size))
        return move(0, 0, count * size)

    yield columns(per_block).repeated(matrices, groups, rows)
    if rest:
        src, dst = whole * groups.src_step, whole * groups.dst_step
        yield columns(rest).repeated(matrices, rows, src_offset=src, dst_offset=dst)
        yield fill(dst + rest * size, BLOCK_BYTES - rest * size, matrices, rows)


def _from_nz(call: Call) -> Iterator[ByteSweep]:
    size = call.element_bytes
    group = 16 * size
    yield move(
        0,
        0,
        group,
        Axis(
            call["ndNum"], 16 * group * call["srcNdMatrixStride"], size * call["dstNdMatrixStride"]
        ),
        Axis(call["dValue"] // 16, group * call["srcNStride"], group),
        Axis(call["nValue"], group, size * call["dstDStride"]),
    )


def _masked_copy(call: Call) -> Iterator[ByteSweep]:
    size, mask = call.element_bytes, call["mask"]
    repeats = Axis(
        call["repeatTime"], BLOCK_BYTES * call["srcRepeatSize"], BLOCK_BYTES * call["dstRepeatSize"]
    )
    src_step, dst_step = BLOCK_BYTES * call["srcStride"], BLOCK_BYTES * call["dstStride"]
    if isinstance(mask, list) and call["maskMode"] == "NORMAL":
        for word, bit in itertools.product(range(len(mask)), range(64)):
            if mask[word] >> bit & 1:
                block, within = divmod((64 * word + bit) * size, BLOCK_BYTES)
                yield move(block * src_step + within, block * dst_step + within, size, repeats)
        return
    whole, rest = divmod((mask[0] if isinstance(mask, list) else mask) * size, BLOCK_BYTES)
    yield move(0, 0, BLOCK_BYTES, repeats, Axis(whole, src_step, dst_step))
    yield move(whole * src_step, whole * dst_step, rest, repeats)


class PaddedAxis(NamedTuple):
    """One axis of an NDDMA or asc-stl copy, in elements."""

    size: int
    gm_stride: int
    local_stride: int
    left: int = 0
    right: int = 0

    @property
    def padded_size(self) -> int:
        return self.left + self.size + self.right


def padded_axes(call: Call) -> list[PaddedAxis]:
    """The axes of an NDDMA or asc-stl call, outermost first."""
    if call.api.name == apis.NDDMA:
        names = ("loopSize", "loopSrcStride", "loopDstStride", "loopLpSize", "loopRpSize")
        arrays = [call[name][::-1] for name in names]
    else:
        arrays = [call[field.name] for field in call.api.structs[0].fields]
    return [PaddedAxis(*entry) for entry in zip(*arrays, strict=False)]


def _elements(src: int | None, dst: int, size: int, axes: Iterable[Axis]) -> ByteSweep:
    """Return single elements on a grid, merged into longer pieces where they are contiguous."""
    outer, length = [axis for axis in axes if axis.count != 1], size
    while outer and outer[-1].dst_step == length and (src is None or outer[-1].src_step == length):
        length *= outer.pop().count
    return fill(dst, length, *outer) if src is None else move(src, dst, length, *outer)


def _padded_load(call: Call) -> Iterator[ByteSweep]:
    """Each axis has left padding, data and right padding.

    Each combination of these parts is one sweep.
    """
    size = call.element_bytes
    nearest = call.api.name == apis.NDDMA and call["isNearestValueMode"]
    thirds = []
    for count, gm_stride, local_stride, left, right in padded_axes(call):
        src, dst = size * gm_stride, size * local_stride
        parts = (
            (True, 0, 0, Axis(left, 0, dst)),
            (False, 0, left * dst, Axis(count, src, dst)),
            (True, (count - 1) * src, (left + count) * dst, Axis(right, 0, dst)),
        )
        thirds.append([part for part in parts if part[3].count])
    for mix in itertools.product(*thirds):
        pads, src_starts, dst_starts, axes = zip(*mix, strict=True)
        src_start = None if any(pads) and not nearest else sum(src_starts)
        yield _elements(src_start, sum(dst_starts), size, axes)


def _padded_store(call: Call) -> Iterator[ByteSweep]:
    size, axes = call.element_bytes, padded_axes(call)
    start = size * sum(axis.left * axis.local_stride for axis in axes)
    steps = (Axis(axis.size, size * axis.local_stride, size * axis.gm_stride) for axis in axes)
    yield _elements(start, 0, size, steps)


_FORMULAS: dict[str, Callable[[Call], Iterator[ByteSweep]]] = {
    apis.COUNT: _count,
    apis.BLOCKS: _blocks,
    apis.PAD: _pad,
    apis.PAD_NARROW: _pad,
    apis.SLICE: _slice,
    apis.ND2NZ: _to_nz,
    apis.DN2NZ: _to_nz,
    apis.NZ2ND: _from_nz,
    apis.NDDMA: _padded_load,
    apis.COPY: _masked_copy,
    apis.COPY_COUNT: _copy_count,
    apis.TIK: _tik,
    apis.STL_LOAD: _padded_load,
    apis.STL_STORE: _padded_store,
}


def has_byte_map(call: Call) -> bool:
    """Whether a formula is known. From UB to L1, only plain block copies have one."""
    is_plain = call.api.name in (apis.COUNT, apis.BLOCKS)
    return call.api.name in _FORMULAS and (is_plain or call.path != "ub>l1")


def sweeps_of(call: Call) -> list[ByteSweep]:
    """Everything that a valid call moves and fills. Raises UnknownValueError if it cannot tell."""
    sweeps = [sweep for sweep in _FORMULAS[call.api.name](call) if sweep.length]
    if call.in_loop_mode:
        loops = [
            Axis(call[f"{loop}Size"], call[f"{loop}SrcStride"], call[f"{loop}DstStride"])
            for loop in ("loop2", "loop1")
        ]
        sweeps = [sweep.repeated(*loops) for sweep in sweeps]
    return [sweep for sweep in sweeps if sweep.dst.size > 0]


def padding_element(call: Call) -> int | float:
    """DataCopyPadParams holds the element's bits, and DataCopyPadExtParams its value."""
    value: int = call["paddingValue"]
    return element_of(value, str(call.dtype)) if call.api.name == apis.PAD_NARROW else value


def fill_value(call: Call) -> int | float | Literal["dummy"]:
    """The element that a call writes where it fills."""
    value: int | float | Literal["dummy"] = 0
    if call.api.name in (apis.PAD, apis.PAD_NARROW):
        is_padded = call["leftPadding"] or call["rightPadding"]
        if call["isPad"]:
            # If no padding is requested, it is not known whether every chip fills the rest of the
            # block with this value.
            is_used = is_padded or call.has_trait("padding_value_fills_block")
            value = padding_element(call) if is_used else DUMMY
        else:
            value = call.values.get("SetPadValue", DUMMY) if is_padded else DUMMY
    elif call.api.name in (apis.NDDMA, apis.STL_LOAD):
        value = call["constantValue" if call.api.name == apis.NDDMA else "fill_value"]
    return value


class Footprint(NamedTuple):
    """What a call touches, in bytes from the two tensors passed to it."""

    src: ByteRange
    dst: ByteRange
    """Fills included."""
    bursts: int
    moved_bytes: int
    filled_bytes: int


def footprint(call: Call) -> Footprint | None:
    """Compute the footprint without listing the pieces.

    It is None if the API has no byte map, or a needed value is unknown.
    """
    try:
        sweeps = sweeps_of(call) if has_byte_map(call) else None
    except UnknownValueError:
        return None
    return None if sweeps is None else footprint_of(sweeps)


def footprint_of(sweeps: list[ByteSweep]) -> Footprint:
    moves = [sweep for sweep in sweeps if sweep.src]
    return Footprint(
        src=_hull([sweep.src.span(sweep.length) for sweep in sweeps if sweep.src]),
        dst=_hull([sweep.dst.span(sweep.length) for sweep in sweeps]),
        bursts=sum(sweep.dst.size for sweep in moves),
        moved_bytes=sum(sweep.dst.size * sweep.length for sweep in moves),
        filled_bytes=sum(sweep.dst.size * sweep.length for sweep in sweeps if not sweep.src),
    )


def _hull(spans: list[ByteRange]) -> ByteRange:
    return ByteRange(
        min((s.start for s in spans), default=0), max((s.end for s in spans), default=0)
    )
