"""Checks across the fields of LoadData and Fixpipe. A Fixpipe's dtype is that of its output."""

from __future__ import annotations

from collections.abc import Iterator

from cost_model.copies.call import Call
from cost_model.copies.rules.violation import UNDEFINED, CallRule, Violation, at_most, multiple_of
from cost_model.dtypes import BLOCK_BYTES
from cost_model.isa import (
    FRACTAL_BYTES,
    QUANT_MODES,
    QUANT_MODES_OF_C310,
    SIGNED_OUTPUT_BIT,
    apis,
    cube,
)

_UNALIGNED = "copy-size-unaligned"


def _unsupported(call: Call, name: str, reason: str) -> Violation:
    value = str(call[name])
    return Violation("api-unsupported", name, value, None, f"{name} is {value}, but {reason}")


def _transposes_2d(call: Call) -> Iterator[Violation]:
    if call["ifTranspose"] and (call.src != "l1" or call.element_bytes != 2):
        reason = "only 2-byte types can be transposed, and only from L1; use LoadDataWithTranspose"
        yield _unsupported(call, "ifTranspose", reason)


def _steps_backwards(call: Call) -> Iterator[Violation]:
    if call["addrMode"] and call.path != "gm>l1":
        yield _unsupported(call, "addrMode", "only a load from GM to L1 can step backwards; use 0")


def _transposes_squares(call: Call) -> Iterator[Violation]:
    if call["ifTranspose"] and (name := {1: "mStep", 4: "kStep"}.get(call.element_bytes)):
        reason = f"{call.dtype} is transposed in pairs of fractals"
        yield from multiple_of(_UNALIGNED, name, call[name], 2, reason)


def _loads_sparse(call: Call) -> Iterator[Violation]:
    most = call.chip.arch.l0b_bytes // FRACTAL_BYTES
    yield from at_most("buffer-overflow", "repeatTimes", call["repeatTimes"], most, "to fit L0B")
    if call["ifTranspose"]:
        yield _unsupported(call, "ifTranspose", "a sparse load cannot transpose")
    for name, harmless in (("srcStride", 1), ("dstGap", 0), ("addrMode", 0)):
        if call[name] > harmless and call["repeatTimes"] > 1:
            message = f"{name} is {call[name]}, but a sparse load moves only consecutive fractals"
            yield Violation(UNDEFINED, name, call[name], harmless, message, "warning", True)


def _four_pads(call: Call) -> Iterator[Violation]:
    if (count := len(call["padList"])) != 4:
        message = f"padList has {count} entries, not 4: left, right, top and bottom"
        yield Violation("field-overflow", "padList", count, 4, message)


def _filter_size(call: Call, axis: str) -> int:
    size: int = call[f"filter{axis}"] + 256 * call[f"filterSize{axis}"]
    return size


def _columns_3d(call: Call) -> Iterator[Violation]:
    per_block = BLOCK_BYTES // call.element_bytes
    yield from multiple_of(
        _UNALIGNED, "kStartPt", call["kStartPt"], per_block, "it must be whole blocks"
    )
    columns = call["channelSize"] * _filter_size(call, "W") * _filter_size(call, "H")
    if call["kStartPt"] + call["kExtension"] <= (columns - 1) // per_block * per_block:
        reason = "it stops before the last fractal"
        yield from multiple_of(_UNALIGNED, "kExtension", call["kExtension"], per_block, reason)


def _channels_3d(call: Call) -> Iterator[Violation]:
    channels, per_block = call["channelSize"], BLOCK_BYTES // call.element_bytes
    if channels % per_block not in (0, 4, 8, 16):
        reason = "a remainder of 4, 8 or 16 is also allowed"
        yield from multiple_of(_UNALIGNED, "channelSize", channels, per_block, reason)


def _transposes_3d(call: Call) -> Iterator[Violation]:
    cannot = call.has_trait("load_3d_cannot_transpose_bytes")
    if cannot and call["enTranspose"] and call.element_bytes == 1:
        reason = "1-byte types cannot be transposed here; use LoadDataWithTranspose"
        yield _unsupported(call, "enTranspose", reason)


def _rows_3d(call: Call) -> Iterator[Violation]:
    rows = 1
    for axis, pads in (("W", call["padList"][:2]), ("H", call["padList"][2:])):
        reach = call[f"dilationFilter{axis}"] * (_filter_size(call, axis) - 1) + 1
        rows *= (call[f"l1{axis}"] + sum(pads) - reach) // max(1, call[f"stride{axis}"]) + 1
    if call.element_bytes != 4 and call["mStartPt"] + call["mExtension"] <= (rows - 1) // 16 * 16:
        reason = "it stops before the last fractal"
        yield from multiple_of(_UNALIGNED, "mExtension", call["mExtension"], 16, reason)


def _quantises(call: Call) -> Iterator[Violation]:
    has_all = apis.APIS[apis.FIXPIPE_C310].paths_on(call.arch)
    suited = [
        mode
        for mode, (_, outputs) in QUANT_MODES.items()
        if call.dtype in (*outputs, None) and (has_all or mode not in QUANT_MODES_OF_C310)
    ]
    if call["quantPre"] not in suited:
        choices = ", ".join(f"{mode} (from {QUANT_MODES[mode][0]})" for mode in suited) or "no mode"
        reason = f"{call.chip.title} writes {call.dtype or 'its output'} with {choices}"
        yield _unsupported(call, "quantPre", reason)


def _signs_bytes(call: Call) -> Iterator[Violation]:
    if call["quantPre"] in ("REQ8", "QF322B8_PRE") and call.dtype in ("int8", "uint8"):
        scalar, is_signed = call["deqScalar"], call.dtype == "int8"
        if bool(scalar & SIGNED_OUTPUT_BIT) != is_signed:
            message = (
                f"deqScalar is {scalar}, whose bit 46 gives {'uint8' if is_signed else 'int8'} "
                f"output; for {call.dtype} use {scalar ^ SIGNED_OUTPUT_BIT}"
            )
            yield Violation(UNDEFINED, "deqScalar", scalar, None, message, "warning", True)


def _layout(call: Call) -> Iterator[Violation]:
    config, is_v220 = call["config"], call.api.name == apis.FIXPIPE
    if config == "CFG_COLUMN_MAJOR" and is_v220:
        yield _unsupported(call, "config", f"that needs {cube.FIXPIPE_PARAMS_C310.name}, on 950")
    if config == "CFG_NZ" or (call.dst == "l1" and call.has_trait("fixpipe_to_l1_is_nz")):
        group = 8 if call["isChannelSplit"] else 16
        yield from multiple_of(_UNALIGNED, "nSize", call["nSize"], group, "NZ column groups")
        return
    if is_v220:
        yield from at_most("field-overflow", "mSize", call["mSize"], 8192, "for ND output")
    # The documentation asks for multiples of 16 in every layout, but the vendor's own checks ask
    # only for this.
    if call.dst != "gm":
        name = "nSize" if config == "CFG_ROW_MAJOR" else "mSize"
        per_block = BLOCK_BYTES // call.element_bytes
        yield from multiple_of(
            _UNALIGNED, name, call[name], per_block, "local rows must be whole blocks"
        )


def _splits_channels(call: Call) -> Iterator[Violation]:
    if call["isChannelSplit"] and (
        call.dtype not in ("float32", None) or call["config"] != "CFG_NZ"
    ):
        yield _unsupported(call, "isChannelSplit", "that needs float32 output in NZ")


def _unit_flag(call: Call) -> Iterator[Violation]:
    if call["unitFlag"] == 1:
        yield Violation("field-overflow", "unitFlag", 1, 0, "unitFlag is 1; use 0, 2 or 3")
    elif call["unitFlag"] and call.values.get("srcNzC0Stride") not in (1, None):
        yield _unsupported(call, "unitFlag", "that needs srcNzC0Stride 1")


def _two_destinations(call: Call) -> Iterator[Violation]:
    if call["dualDstCtl"] and call.dst != "ub":
        yield _unsupported(call, "dualDstCtl", "only a copy to UB can have two destinations; use 0")
    elif call["dualDstCtl"] and (
        call["quantPre"] != "NoQuant" or call["reluEn"] or call["config"] == "CFG_COLUMN_MAJOR"
    ):
        reason = (
            "a copy with two destinations supports no quantisation, ReLU or column-major "
            "output; use 0"
        )
        yield _unsupported(call, "dualDstCtl", reason)
    elif call["dualDstCtl"]:
        name, multiple = ("mSize", 2) if call["dualDstCtl"] == 1 else ("nSize", 32)
        yield from multiple_of(_UNALIGNED, name, call[name], multiple, "it is split in two")


_FIXPIPE = (_quantises, _signs_bytes, _layout, _splits_channels, _unit_flag)
CHECKS: dict[str, tuple[CallRule, ...]] = {
    apis.LOAD_2D: (_transposes_2d, _steps_backwards),
    apis.LOAD_2D_V2: (_transposes_squares,),
    apis.LOAD_3D_V1: (_four_pads,),
    apis.LOAD_3D_V2: (_four_pads, _channels_3d, _columns_3d, _rows_3d, _transposes_3d),
    apis.LOAD_SPARSE: (_loads_sparse,),
    apis.FIXPIPE: _FIXPIPE,
    apis.FIXPIPE_C310: (*_FIXPIPE, _two_destinations),
}
