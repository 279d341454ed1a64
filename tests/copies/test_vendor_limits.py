"""Limits and call forms that hold on one chip or path only, as asc-devkit gives them."""

import pytest

from cost_model.chips import find_chip
from cost_model.copies import read_call, validate
from cost_model.copies.byte_maps import fill_value
from cost_model.copies.source.calls import call_source

FIXPIPE_950 = "Fixpipe(FixpipeParamsArch3510)"
BLOCK = {"nSize": 32, "mSize": 16, "srcStride": 16, "dstStride": 32}
TO_BYTES = BLOCK | {"quantPre": "REQ8", "deqScalar": 0x3F800000}
TO_HALF = BLOCK | {"quantPre": "F322F16"}
BY_COLUMN = BLOCK | {"config": "CFG_COLUMN_MAJOR"}
IMAGE = {"padList": [0] * 4, "l1H": 1, "l1W": 32, "channelSize": 32}
IMAGE |= {"kExtension": 32, "mExtension": 32}
TO_NZ = {"ndNum": 1, "nValue": 3, "dValue": 96, "srcDValue": 128}
TO_NZ |= {"dstNzC0Stride": 7, "dstNzNStride": 2}
PAD_TO_NZ = {"blockCount": 3, "blockLen": 192, "srcStride": 1, "dstStride": 64} | TO_NZ
FROM_NZ = {"nValue": 4, "dValue": 32, "dstDStride": 32, "dstNdMatrixStride": 0}
MASKED = {"mask": 64, "repeatTime": 1}


def call_of(chip, api, dtype, path, params):
    return read_call(find_chip(chip), api, dtype, *path.split(">"), params)


@pytest.mark.parametrize(
    ("chip", "api", "dtype", "path", "params", "field"),
    [
        ("310p", "DataCopy(count)", "float16", "l1>ub", {"count": 16}, None),
        ("910a", "DataCopy(count)", "float16", "l1>ub", {"count": 16}, None),
        ("a2", "DataCopyPad", "float16", "ub>l1", PAD_TO_NZ, None),
        ("a2", "DataCopyPad", "float16", "ub>l1", PAD_TO_NZ | {"blockCount": 0}, "blockCount"),
        ("950", "DataCopyPad", "float16", "ub>l1", PAD_TO_NZ | {"mode": "Compact"}, "mode"),
        ("a2", "Nd2Nz", "float16", "ub>l1", TO_NZ | {"ndNum": 2}, "ndNum"),
        ("a2", "Nd2Nz", "float16", "ub>l1", TO_NZ | {"nValue": 0}, "nValue"),
        ("a2", "Nd2Nz", "float16", "gm>l1", TO_NZ | {"ndNum": 2, "nValue": 0}, None),
        ("a2", "Nz2Nd", "float16", "ub>gm", FROM_NZ, None),
        ("a2", "Nz2Nd", "float16", "ub>gm", FROM_NZ | {"ndNum": 2}, "dstNdMatrixStride"),
        ("950", "Copy", "int8", "ub>ub", MASKED, "dtype"),
        ("310p", "LoadData", "float32", "l1>l0a", {"repeatTimes": 1}, "dtype"),
        ("a2", "LoadData", "int64", "l1>l0a", {"repeatTimes": 1}, "dtype"),
        ("a2", "LoadData3D", "int8", "l1>l0a", IMAGE, None),
        ("a2", "LoadData3D", "int8", "l1>l0b", IMAGE, "dtype"),
        ("a2", "LoadData3D", "int8", "l1>l0a", IMAGE | {"enTranspose": 1}, "enTranspose"),
        ("950", "LoadData3D", "int8", "l1>l0b", IMAGE | {"enTranspose": 1}, None),
        ("a2", "LoadData3D", "float16", "l1>l0a", IMAGE | {"channelSize": 36}, None),
        ("a2", "LoadData3D", "float16", "l1>l0a", IMAGE | {"channelSize": 44}, "channelSize"),
        ("a2", "Fixpipe", "float32", "l0c>l1", BLOCK, "dtype"),
        ("950", "Fixpipe", "float32", "l0c>l1", BLOCK, None),
        ("a2", "Fixpipe", "int8", "l0c>l1", TO_BYTES | {"nSize": 16, "deqScalar": 2**46}, None),
        ("a2", "Fixpipe", "float16", "l0c>l1", TO_HALF | {"mSize": 8193}, None),
        ("a2", "Fixpipe", "int8", "l0c>gm", TO_BYTES, "deqScalar"),
        ("a2", "Fixpipe", "uint8", "l0c>gm", TO_BYTES, None),
        ("950", FIXPIPE_950, "float16", "l0c>ub", TO_HALF | {"dualDstCtl": 1}, "dualDstCtl"),
        ("950", FIXPIPE_950, "float32", "l0c>gm", BY_COLUMN | {"unitFlag": 3}, None),
        (
            "950",
            FIXPIPE_950,
            "float32",
            "l0c>gm",
            BY_COLUMN | {"unitFlag": 3, "srcNzC0Stride": 2},
            "unitFlag",
        ),
    ],
)
def test_only_what_the_vendor_forbids_is_reported(chip, api, dtype, path, params, field):
    found = validate(call_of(chip, api, dtype, path, params))
    assert [violation.field for violation in found] == ([field] if field else [])


@pytest.mark.parametrize(("stride", "is_legal"), [(1, True), (0, False)])
def test_a_slice_may_end_at_its_shape_if_the_stride_steps_over_it(stride, is_legal):
    row = {"endIndex": 7, "burstLen": 1, "shapeValue": 8}
    axes = [row, {"endIndex": 3, "stride": stride, "burstLen": 1, "shapeValue": 3}]
    params = {"srcSliceInfo": axes, "dstSliceInfo": axes, "dimValue": 2}
    assert (not validate(call_of("a2", "SliceInfo", "float32", "gm>ub", params))) == is_legal


def test_a_padded_copy_into_l1_takes_its_nz_layout_too():
    source = call_source(call_of("a2", "DataCopyPad", "float16", "ub>l1", PAD_TO_NZ))
    assert "dstStride (bytes, gap)" in source
    assert "AscendC::Nd2NzParams toNz{" in source
    assert source.endswith("AscendC::DataCopyPad(dst, src, params, toNz);")


@pytest.mark.parametrize(
    ("config", "members"),
    [
        ("CFG_ROW_MAJOR", ["ndNum"]),
        ("CFG_NZ", []),
        ("CFG_COLUMN_MAJOR", ["dnNum", "srcNzMatrixStride", "dstDnMatrixStride", "srcNzC0Stride"]),
    ],
)
def test_fixpipe_sets_the_members_that_its_layout_has(config, members):
    call = call_of("950", FIXPIPE_950, "float32", "l0c>gm", BLOCK | {"config": config, "ndNum": 2})
    assigned = call_source(call).split("params.params.")[1:]
    assert [line.split()[0] for line in assigned] == members


def test_a_counter_mask_is_set_outside_the_copy_and_reset():
    call = call_of("a2", "Copy", "int32", "ub>ub", MASKED | {"mask": 144, "maskMode": "COUNTER"})
    source = call_source(call)
    assert "SetVectorMask<int32_t, AscendC::MaskMode::COUNTER>(144);" in source
    assert "Copy<int32_t, false>(dst, src, AscendC::MASK_PLACEHOLDER, 1" in source
    assert source.endswith("AscendC::ResetMask();")
    assert (call["dstStride"], call["srcStride"]) == (0, 0), "the struct's own defaults"


@pytest.mark.parametrize(
    ("dtype", "bits", "value"),
    [("float16", 0x3C00, 1.0), ("bfloat16", 0xC000, -2.0), ("int16", 0xFFFF, -1)],
)
def test_the_narrow_padding_struct_holds_bits(dtype, bits, value):
    params = {"blockLen": 2, "isPad": True, "rightPadding": 1, "paddingValue": bits}
    assert fill_value(call_of("a2", "DataCopyPad(DataCopyParams)", dtype, "gm>ub", params)) == value
