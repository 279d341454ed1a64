"""The descriptors of copies between GM, UB and L1.

Order and C types are those of `kernel_struct_data_copy.h` in the vendor's asc-devkit; units and
ranges are those of its API reference.
"""

from __future__ import annotations

from dataclasses import replace

from cost_model.isa.descriptors.fields import Field, Struct, flag, gap, pitch

MAX_BURSTS = 4095
"""The limit for one copy call."""
MAX_PAD_BYTES = 32
MAX_NDDMA_RANK = 5
LOOP_MODE_LEVELS = 2
U16, U20, U21, U40 = 2**16 - 1, 2**20 - 1, 2**21 - 1, 2**40 - 1

_NO_EMPTY_L1_COPY = {"dst=l1": {"low": 1}}
_THROUGH_GM = {"src=ub dst=l1": {"unit": "bytes"}}
"""DataCopyPad from UB to L1 stores to a GM workspace, then loads it with ND2NZ."""
_BLOCK_COUNT = Field("blockCount", "uint16_t", "bursts", 0, MAX_BURSTS, default=1)

COUNT = Struct(
    "", (Field("count", "uint32_t", "elements", note="It is rounded down to a multiple of 32 B."),)
)
COPY_COUNT = Struct("", (Field("count", "uint32_t", "elements"),))

DATA_COPY_PARAMS = Struct(
    "DataCopyParams",
    (
        _BLOCK_COUNT,
        Field("blockLen", "uint16_t", "blocks"),
        gap("srcStride", "uint16_t", "blocks", aliases=("srcGap",)),
        gap("dstStride", "uint16_t", "blocks", aliases=("dstGap",)),
    ),
)

DATA_COPY_PARAMS_IN_BYTES = Struct(
    "DataCopyParams",
    (
        _BLOCK_COUNT,
        Field("blockLen", "uint16_t", "bytes", note="A whole number of elements."),
        replace(DATA_COPY_PARAMS.fields[2], when={"src=gm": {"unit": "bytes"}}),
        replace(DATA_COPY_PARAMS.fields[3], when={"dst=gm": {"unit": "bytes"}, **_THROUGH_GM}),
    ),
)
"""DataCopyParams as DataCopyPad reads it. The units depend on the call, and not on the struct."""

DATA_COPY_EXT_PARAMS = Struct(
    "DataCopyExtParams",
    (
        replace(_BLOCK_COUNT, when=_NO_EMPTY_L1_COPY),
        Field(
            "blockLen",
            "uint32_t",
            "bytes",
            high=U21,
            note="A whole number of elements.",
            when=_NO_EMPTY_L1_COPY,
        ),
        gap(
            "srcStride",
            "uint32_t",
            "blocks",
            note="The lowest gap is -blockLen, which repeats the first burst.",
            when={"src=gm": {"unit": "bytes"}},
        ),
        gap("dstStride", "uint32_t", "blocks", when={"dst=gm": {"unit": "bytes"}, **_THROUGH_GM}),
        Field("rsv", "uint32_t", "reserved", 0, 0, default=0),
    ),
)

_PADDING = (
    flag("isPad", "If it is true, the padding is paddingValue."),
    Field("leftPadding", "uint8_t", "elements", default=0, note="At most 32 B."),
    Field("rightPadding", "uint8_t", "elements", default=0, note="At most 32 B."),
)
DATA_COPY_PAD_EXT_PARAMS = Struct(
    "DataCopyPadExtParams",
    (*_PADDING, Field("paddingValue", "T", default=0, note="It must be 0 for 8-byte types.")),
)
DATA_COPY_PAD_PARAMS = Struct(
    "DataCopyPadParams", (*_PADDING, Field("paddingValue", "uint64_t", default=0))
)
SET_PAD_VALUE = Struct(
    "", (Field("SetPadValue", "T", optional=True, note="The value of an earlier SetPadValue."),)
)
PADDING_MODE = Struct(
    "",
    (
        Field(
            "mode",
            "PaddingMode",
            default="Normal",
            choices=("Normal", "Compact"),
            note="A template argument. Compact (950) packs the bursts in the local buffer.",
        ),
    ),
)


def _loop_stride(name: str, side: str) -> Field:
    local = {f"{side}=ub": {"high": U21}}
    note = "A multiple of 32 on the UB side."
    return pitch(name, "uint64_t", "bytes", 0, U40, default=0, note=note, when=local)


LOOP_MODE_PARAMS = Struct(
    "LoopModeParams",
    (
        Field("loop1Size", "uint32_t", "inner iterations", 0, U21),
        Field("loop2Size", "uint32_t", "outer iterations", 0, U21),
        _loop_stride("loop1SrcStride", "src"),
        _loop_stride("loop1DstStride", "dst"),
        _loop_stride("loop2SrcStride", "src"),
        _loop_stride("loop2DstStride", "dst"),
    ),
)

SLICE_INFO = Struct(
    "SliceInfo",
    (
        Field("startIndex", "uint32_t", "elements", default=0),
        Field("endIndex", "uint32_t", "elements", note="Inclusive."),
        gap("stride", "uint32_t", "elements"),
        Field(
            "burstLen",
            "uint32_t",
            "blocks",
            1,
            note="It must be 1 on every axis except the innermost.",
        ),
        Field("shapeValue", "uint32_t", "elements", default=0, note="0 means the tensor's shape."),
    ),
)
SLICE_ARGUMENTS = Struct(
    "",
    (
        Field("dstSliceInfo", "SliceInfo", is_array=True, note="Entry 0 is the innermost axis."),
        Field("srcSliceInfo", "SliceInfo", is_array=True),
        Field("dimValue", "uint32_t", "axes", 1, 8, default=1),
    ),
)

_NOT_EMPTY_FROM_UB = {"src=ub": {"low": 1}}
_NZ_ROWS = Field("nValue", "uint16_t", "rows", 0, 16384, when=_NOT_EMPTY_FROM_UB)
_NZ_STRIDES = (
    pitch("dstNzC0Stride", "uint16_t", "blocks", 1, 16384, note="Between column groups."),
    pitch("dstNzNStride", "uint16_t", "blocks", 1, 16384, note="Between rows."),
)
ND2NZ_PARAMS = Struct(
    "Nd2NzParams",
    (
        Field("ndNum", "uint16_t", "matrices", 0, 4095, when={"src=ub": {"low": 1, "high": 1}}),
        _NZ_ROWS,
        Field("dValue", "uint16_t", "elements", 0, U16, when=_NOT_EMPTY_FROM_UB),
        pitch("srcNdMatrixStride", "uint16_t", "elements", 0, U16, default=0),
        pitch("srcDValue", "uint16_t", "elements", 1, U16),
        *_NZ_STRIDES,
        pitch("dstNzMatrixStride", "uint16_t", "elements", 0, U16, default=0),
    ),
)
DN2NZ_PARAMS = Struct(
    "Dn2NzParams",
    (
        Field("dnNum", "uint16_t", "matrices", 0, 4095),
        _NZ_ROWS,
        Field("dValue", "uint32_t", "elements", 0, U21),
        pitch("srcDnMatrixStride", "uint64_t", "elements", 0, U40, default=0),
        pitch("srcDValue", "uint64_t", "elements", 1, U40),
        *_NZ_STRIDES,
        pitch("dstNzMatrixStride", "uint32_t", "elements", 0, 16384, default=0),
    ),
)
NZ2ND_PARAMS_FULL = Struct(
    "Nz2NdParamsFull",
    (
        Field("ndNum", "uint16_t", "matrices", 0, 4095, default=1),
        Field("nValue", "uint16_t", "rows", 1, 8192),
        Field("dValue", "uint16_t", "elements", 1, 8192, note="A multiple of 16."),
        pitch("srcNdMatrixStride", "uint16_t", "256 elements", 1, 512, default=1),
        pitch("srcNStride", "uint16_t", "16 elements", 0, 4096, default=0),
        pitch("dstDStride", "uint16_t", "elements", 1, U16),
        pitch("dstNdMatrixStride", "uint16_t", "elements", 0, U16, default=1),
    ),
)

COPY_ARGUMENTS = Struct(
    "",
    (
        Field(
            "mask",
            "uint64_t",
            "elements",
            note="The elements in each repeat, or an array of bit masks.",
        ),
        Field("repeatTime", "uint8_t", "repeats", aliases=("repeatTimes",)),
    ),
)
COPY_REPEAT_PARAMS = Struct(
    "CopyRepeatParams",
    (
        pitch("dstStride", "uint16_t", "blocks", default=0, note="1 is dense; the default is 0."),
        pitch("srcStride", "uint16_t", "blocks", default=0),
        pitch("dstRepeatSize", "uint16_t", "blocks", 0, 4095, default=8),
        pitch("srcRepeatSize", "uint16_t", "blocks", 0, 4095, default=8),
    ),
)
MASK_MODE = Struct(
    "", (Field("maskMode", "MaskMode", default="NORMAL", choices=("NORMAL", "COUNTER")),)
)

_ONE_PAD = "A single number means the value in NdDmaConfig, which pads every axis."
NDDMA_LOOP_INFO = Struct(
    "NdDmaLoopInfo",
    (
        pitch("loopSrcStride", "uint64_t", "elements", 0, U40, is_array=True, note="0 broadcasts."),
        pitch("loopDstStride", "uint32_t", "elements", 0, U20, is_array=True),
        Field(
            "loopSize",
            "uint32_t",
            "elements",
            1,
            U20,
            is_array=True,
            note="The innermost axis is first.",
        ),
        Field("loopLpSize", "uint8_t", "elements", default=0, is_array=True, note=_ONE_PAD),
        Field("loopRpSize", "uint8_t", "elements", default=0, is_array=True, note=_ONE_PAD),
    ),
    aliases=("MultiCopyLoopInfo",),
)
NDDMA_FILL = Struct(
    "",
    (
        Field(
            "constantValue",
            "T",
            default=0,
            note="A field of NdDmaParams. It must be 0 for 8-byte types.",
        ),
        flag("isNearestValueMode", "A field of NdDmaConfig. It must be false for 8-byte types."),
    ),
)

TIK_DATA_MOVE = Struct(
    "",
    (
        Field("sid", "uint8_t", "reserved", 0, 15, default=0),
        Field("nburst", "uint16_t", "bursts", 1, MAX_BURSTS),
        Field("burst", "uint16_t", "blocks", 1),
        gap("src_stride", "uint16_t", "blocks"),
        gap("dst_stride", "uint16_t", "blocks"),
    ),
)

STL_DESCRIPTOR = Struct(
    "tensor_copy_descriptor",
    (
        Field("extents", "uint32_t", "elements", is_array=True, note="The innermost axis is last."),
        pitch(
            "source_strides",
            "uint32_t",
            "elements",
            is_array=True,
            note="The strides in GM, also for a store.",
        ),
        pitch(
            "destination_strides",
            "uint32_t",
            "elements",
            is_array=True,
            note="The strides in UB, also for a store.",
        ),
        Field("left_padding", "uint32_t", "elements", default=0, is_array=True),
        Field("right_padding", "uint32_t", "elements", default=0, is_array=True),
    ),
)
STL_ARGUMENTS = Struct(
    "",
    (
        Field("stage", "uint32_t", optional=True),
        Field("stages", "uint32_t", optional=True, note="The number of stages of the pipeline."),
        Field(
            "source_size",
            "uint64_t",
            "elements",
            optional=True,
            note="The size of the source span.",
        ),
        Field("destination_size", "uint64_t", "elements", optional=True),
    ),
)
STL_FILL = Struct("", (Field("fill_value", "T", default=0),))
