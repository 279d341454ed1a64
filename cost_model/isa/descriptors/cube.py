"""The descriptors of the cube unit's loads and of Fixpipe.

Order and C types are those of `kernel_struct_mm.h` and `kernel_struct_fixpipe.h` in the vendor's
asc-devkit. Several constructors take their fields in another order than the members have.
"""

from __future__ import annotations

from dataclasses import replace

from cost_model.isa.descriptors.fields import Field, Struct, flag, gap, pitch

_SID = Field("sid", "uint8_t", "reserved", 0, 0, default=0)
_ADDRESS_MODE = Field(
    "addrMode", "uint8_t", "", 0, 1, default=0, note="With 1, the address decreases."
)
_REPEATS = Field("repeatTimes", "uint8_t", "repeats")

LOAD_DATA_2D_PARAMS = Struct(
    "LoadData2DParams",
    (
        Field("startIndex", "uint16_t", "fractals", default=0),
        _REPEATS,
        pitch("srcStride", "uint16_t", "fractals", default=0),
        _SID,
        gap(
            "dstGap",
            "uint16_t",
            "fractals",
            note="It is ignored on 910A and, according to the vendor's page, on 950.",
        ),
        flag("ifTranspose", "Only for 2-byte types from L1."),
        _ADDRESS_MODE,
    ),
    aliases=("LoadData2dParams",),
)
LOAD_DATA_2D_PARAMS_V2 = Struct(
    "LoadData2DParamsV2",
    (
        Field("mStartPosition", "uint32_t", "16 rows", default=0),
        Field("kStartPosition", "uint32_t", "blocks", default=0),
        Field("mStep", "uint16_t", "16 rows", 0, 255),
        Field("kStep", "uint16_t", "blocks", 0, 255),
        pitch("srcStride", "int32_t", "fractals", default=0),
        pitch("dstStride", "uint16_t", "fractals", default=0),
        flag("ifTranspose"),
        _SID,
    ),
)


def _transpose_fields(unit: str) -> tuple[Field, ...]:
    return (
        Field("startIndex", "uint16_t", unit, default=0),
        _REPEATS,
        pitch("srcStride", "uint16_t", unit, default=0),
        gap("dstGap", "uint16_t", "fractals"),
        gap("dstFracGap", "uint16_t", "fractals"),
    )


LOAD_DATA_TRANSPOSE_PARAMS = Struct(
    "LoadData2dTransposeParams", (*_transpose_fields("square matrices"), _ADDRESS_MODE)
)
LOAD_DATA_TRANSPOSE_PARAMS_V2 = Struct(
    "LoadData2dTransposeParamsV2",
    (*_transpose_fields("fractals"), gap("srcFracGap", "uint16_t", "fractals"), _ADDRESS_MODE),
)


def _image(least: int) -> tuple[Field, ...]:
    return (
        Field("padList", "uint8_t", "elements", is_array=True, note="Left, right, top, bottom."),
        Field("l1H", "uint16_t", "elements", least, 32767),
        Field("l1W", "uint16_t", "elements", least, 32767),
    )


def _filter(least: int) -> tuple[Field, ...]:
    greatest = {"stride": 63, "filter": 255, "dilationFilter": 255}
    return tuple(
        Field(name + axis, "uint8_t", "elements", least, high, default=1)
        for name, high in greatest.items()
        for axis in "WH"
    )


_PAD_VALUE = Field("padValue", "T", default=0)
LOAD_DATA_3D_PARAMS_V1 = Struct(
    "LoadData3DParamsV1",
    (
        *_image(1),
        Field("c1Index", "uint16_t", "", 0, 4095, default=0),
        Field("fetchFilterW", "uint8_t", "elements", 0, 254, default=0),
        Field("fetchFilterH", "uint8_t", "elements", 0, 254, default=0),
        Field("leftTopW", "int16_t", "elements", -255, default=0),
        Field("leftTopH", "int16_t", "elements", -255, default=0),
        *_filter(1),
        Field("jumpStride", "uint8_t", "", 1, 127),
        Field("repeatMode", "uint8_t", "", 0, 1, default=0),
        Field("repeatTime", "uint8_t", "repeats", 1),
        Field("cSize", "uint8_t", "", 0, 1, default=0),
        _PAD_VALUE,
    ),
)
LOAD_DATA_3D_PARAMS_V2 = Struct(
    "LoadData3DParamsV2",
    (
        *_image(0),
        Field("channelSize", "uint16_t", "elements", note="Whole blocks, plus 0, 4, 8 or 16."),
        Field(
            "kExtension",
            "uint16_t",
            "elements",
            note="Whole blocks, unless it reaches the end of the axis.",
        ),
        Field(
            "mExtension",
            "uint16_t",
            "elements",
            note="A multiple of 16, unless it reaches the end of the axis.",
        ),
        Field("kStartPt", "uint16_t", "elements", default=0, note="Whole blocks."),
        Field("mStartPt", "uint16_t", "elements", 0, 32767, default=0),
        *_filter(0),
        flag("enTranspose"),
        flag("enSmallK", "Retired."),
        _PAD_VALUE,
        flag("filterSizeW", "Adds 256 to filterW."),
        flag("filterSizeH", "Adds 256 to filterH."),
        flag("fMatrixCtrl"),
    ),
)

_BYTES = ("int8", "uint8")
_SCALED = {
    "DEQF16": ("int32", ("float16",)),
    "QF322B8_PRE": ("float32", _BYTES),
    "REQ8": ("int32", _BYTES),
}
# The 8-bit float outputs are described by their bytes.
_SCALED_WITH_C310 = {
    "QF322FP8_PRE": ("float32", ("uint8",)),
    "QF322HIF8_PRE": ("float32", ("uint8",)),
    "QF322HIF8_PRE_HYBRID": ("float32", ("uint8",)),
    "QS322BF16_PRE": ("int32", ("bfloat16",)),
    "QF322F16_PRE": ("float32", ("float16",)),
    "QF322BF16_PRE": ("float32", ("bfloat16",)),
    "QF322F32_PRE": ("float32", ("float32",)),
}
QUANT_MODES: dict[str, tuple[str, tuple[str, ...]]] = {
    "NoQuant": ("the same", ("float32", "int32")),
    "F322F16": ("float32", ("float16",)),
    "F322BF16": ("float32", ("bfloat16",)),
    **{v + name: types for name, types in (_SCALED | _SCALED_WITH_C310).items() for v in ("", "V")},
}
"""Each mode's accumulator type and output types. A V prefix takes a tensor of scales."""
QUANT_MODES_OF_C310 = frozenset(v + name for name in _SCALED_WITH_C310 for v in ("", "V"))
"""The modes that only an architecture with FixpipeParamsC310 has."""

SIGNED_OUTPUT_BIT = 1 << 46
"""A bit of deqScalar. Without it, 8-bit output is uint8, whatever the type of the tensor."""

_FIXPIPE_SIZES = (
    Field("nSize", "uint16_t", "elements", 0, 4095),
    Field("mSize", "uint16_t", "rows"),
    pitch("srcStride", "uint16_t", "16 accumulators"),
)
_FIXPIPE_MODES = (
    flag("reluEn"),
    Field("quantPre", "QuantMode_t", default="NoQuant", choices=tuple(QUANT_MODES)),
    Field(
        "deqScalar",
        "uint64_t",
        default=0,
        note="The bits of a float. Bit 46 makes an 8-bit output signed.",
    ),
)
_FIXPIPE_FLAGS = (
    Field("unitFlag", "uint8_t", "", 0, 3, default=0, note="0, 2 or 3, as given to Mmad."),
    flag("isChannelSplit", "Only from float to float, in NZ."),
)
_MATRICES = Field("ndNum", "uint16_t", "matrices", default=1)
FIXPIPE_PARAMS_V220 = Struct(
    "FixpipeParamsV220",
    (
        *_FIXPIPE_SIZES,
        pitch("dstStride", "uint32_t", "elements for ND, blocks for NZ", 1, 2**32 - 1),
        *_FIXPIPE_MODES,
        _MATRICES,
        pitch("srcNdStride", "uint16_t", "256 accumulators", 0, 512, default=0),
        pitch("dstNdStride", "uint16_t", "elements", default=0),
        *_FIXPIPE_FLAGS,
    ),
)
FIXPIPE_PARAMS_C310 = Struct(
    "FixpipeParamsArch3510",
    (
        *_FIXPIPE_SIZES,
        pitch("dstStride", "uint32_t", "elements", 1, 2**32 - 1),
        *_FIXPIPE_MODES,
        *_FIXPIPE_FLAGS,
        Field(
            "dualDstCtl",
            "uint8_t",
            "",
            0,
            2,
            default=0,
            note="For a copy to UB: 1 splits m, and 2 splits n.",
        ),
        flag("subBlockId", "For a copy to UB: the vector core that receives it."),
        replace(
            _MATRICES,
            aliases=("dnNum",),
            note="This field and those below are members of `params`. They are not used for NZ.",
        ),
        pitch(
            "srcNdStride", "uint16_t", "16 accumulators", default=0, aliases=("srcNzMatrixStride",)
        ),
        pitch("dstNdStride", "uint32_t", "elements", default=0, aliases=("dstDnMatrixStride",)),
        pitch(
            "srcNzC0Stride",
            "uint16_t",
            "16 accumulators",
            1,
            2**16 - 1,
            default=1,
            note="Only for column-major output, which also uses the second names above.",
        ),
    ),
    aliases=("FixpipeParamsC310",),
    constructor_fields=4,
)
COLUMN_MAJOR_NAMES = {f.name: f.aliases[0] for f in FIXPIPE_PARAMS_C310.fields if f.aliases}
FIXPIPE_CONFIG = Struct(
    "",
    (
        Field(
            "config",
            "FixpipeConfig",
            default="CFG_ROW_MAJOR",
            choices=("CFG_ROW_MAJOR", "CFG_NZ", "CFG_COLUMN_MAJOR"),
            note="A template argument: the layout of the output.",
        ),
    ),
)
