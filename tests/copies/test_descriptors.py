"""The definitions as lint and the docs read them, and the calls that are checked but not traced."""

from pathlib import Path

import pytest

from cost_model.chips import all_architectures, all_chips, find_chip
from cost_model.copies import footprint, read_call, validate
from cost_model.copies.reference import page
from cost_model.copies.source.calls import call_source
from cost_model.isa import LOOP_MODE_PARAMS, SLICE_INFO
from cost_model.isa.descriptors.apis import APIS

A2 = find_chip("910b2")
FIXPIPE = {"nSize": 32, "mSize": 16, "srcStride": 16, "dstStride": 32}
IMAGE = {"padList": [1, 1, 1, 1], "l1H": 8, "l1W": 8, "filterW": 3, "filterH": 3}
IMAGE_V2 = IMAGE | {"channelSize": 16, "kExtension": 144, "mExtension": 64}


def find_struct(name):
    used = (struct for api in APIS.values() for struct in api.structs_on("gm", "ub"))
    return next(s for s in (*used, LOOP_MODE_PARAMS, SLICE_INFO) if name in (s.name, *s.aliases))


def test_the_reference_page_is_current():
    written = Path(__file__).parents[2] / "docs" / "descriptors.md"
    assert written.read_text(encoding="utf-8") == page(), "regenerate it, as its first lines say"


def test_the_paths_of_the_apis_are_those_of_the_chips():
    for chip in all_chips():
        served = {path for api in APIS.values() for path in api.paths_on(chip.arch.id)}
        assert served - chip.arch.paths == ({"ub>l1"} if chip.arch.id == "2201" else set())
        for feature, api in (("data_copy_pad", "DataCopyPad"), ("nddma", "DataCopy(NdDmaParams)")):
            assert chip.has(feature) == (api in chip.arch.copies.paths)


@pytest.mark.parametrize("arch", all_architectures(), ids=lambda arch: arch.id)
def test_an_architecture_names_only_apis_and_fields_that_exist(arch):
    assert arch.copies.paths.keys() <= APIS.keys()
    for name, *path in map(str.split, arch.copies.element_bytes):
        assert set(path) < set(APIS[name].paths_on(arch.id))
    for key in arch.copies.fields:
        struct, field = key.split()[0].split(".")
        assert field in [each.name for each in find_struct(struct).resolve(arch.id)]


def test_fields_are_in_constructor_order():
    names = [field.name for field in find_struct("LoadData2dParams").resolve("2201")]
    assert names[:5] == ["startIndex", "repeatTimes", "srcStride", "sid", "dstGap"]


def test_the_unit_of_a_gap_follows_its_side():
    struct = find_struct("DataCopyExtParams")
    assert [field.unit for field in struct.resolve("2201", "gm", "ub")[2:4]] == ["bytes", "blocks"]
    assert [field.unit for field in struct.resolve("2201", "ub", "gm")[2:4]] == ["blocks", "bytes"]


def test_an_unknown_value_skips_only_what_depends_on_it():
    params = {"blockCount": 5000, "blockLen": None}
    assert [v.field for v in validate(read_call(A2, "DataCopyPad", None, "gm", "ub", params))] == [
        "blockCount"
    ]
    call = read_call(A2, "DataCopyPad", "float32", "gm", "ub", {"blockLen": None, "leftPadding": 9})
    assert [v.rule for v in validate(call, dst_offset_bytes=4)] == [
        "pad-too-large",
        "local-address-unaligned",
    ]
    assert footprint(call) is None


def test_a_footprint_is_closed_form():
    loops = {"loop1Size": 2**20, "loop2Size": 2**20, "loop1SrcStride": 64, "loop1DstStride": 32}
    call = read_call(find_chip("950"), "DataCopyPad", "int8", "gm", "ub", {"blockLen": 5} | loops)
    touched = footprint(call)
    assert (touched.src, touched.dst) == ((0, 2**26 - 59), (0, 2**25))
    assert (touched.moved_bytes, touched.filled_bytes) == (5 * 2**40, 27 * 2**40)


@pytest.mark.parametrize(
    ("chip", "api", "dtype", "path", "params", "field"),
    [
        ("a2", "LoadData", "float16", "l1>l0a", {"repeatTimes": 8, "ifTranspose": True}, None),
        (
            "a2",
            "LoadData",
            "int8",
            "l1>l0a",
            {"repeatTimes": 8, "ifTranspose": True},
            "ifTranspose",
        ),
        ("a2", "LoadData", "int8", "l1>l0b", {"repeatTimes": 8, "addrMode": 1}, "addrMode"),
        ("a2", "LoadData", "int8", "gm>l0a", {"repeatTimes": 8}, None),
        ("950", "LoadData", "int8", "gm>l0a", {"repeatTimes": 8}, "api"),
        ("a2", "LoadDataWithTranspose", "int8", "l1>l0b", {"repeatTimes": 8}, None),
        ("950", "LoadData(LoadData2DParamsV2)", "int8", "l1>l0a", {"mStep": 3, "kStep": 1}, None),
        (
            "950",
            "LoadData(LoadData2DParamsV2)",
            "int8",
            "l1>l0a",
            {"mStep": 3, "kStep": 1, "ifTranspose": 1},
            "mStep",
        ),
        (
            "910a",
            "LoadData(LoadData3DParamsV1)",
            "float16",
            "l1>l0a",
            IMAGE | {"jumpStride": 1, "repeatTime": 9},
            None,
        ),
        ("a2", "LoadData3D", "float16", "l1>l0a", IMAGE_V2, None),
        ("a2", "LoadData3D", "float16", "l1>l0a", IMAGE_V2 | {"mExtension": 60}, None),
        ("a2", "LoadData3D", "float16", "l1>l0a", IMAGE_V2 | {"mExtension": 20}, "mExtension"),
        ("a2", "LoadData3D", "float16", "l1>l0a", IMAGE_V2 | {"kExtension": 20}, "kExtension"),
        ("a2", "Fixpipe", "float16", "l0c>gm", FIXPIPE, "quantPre"),
        (
            "a2",
            "Fixpipe",
            "float16",
            "l0c>gm",
            FIXPIPE | {"quantPre": "F322F16", "reluEn": 1},
            None,
        ),
        ("a2", "Fixpipe", "float16", "l0c>gm", FIXPIPE | {"quantPre": "QF322F16_PRE"}, "quantPre"),
        ("950", "Fixpipe", "float16", "l0c>gm", FIXPIPE | {"quantPre": "VQF322F16_PRE"}, None),
        ("a2", "Fixpipe", "float32", "l0c>ub", FIXPIPE, "api"),
        (
            "950",
            "Fixpipe(FixpipeParamsArch3510)",
            "float32",
            "l0c>ub",
            FIXPIPE | {"dualDstCtl": 2},
            None,
        ),
        ("950", "Fixpipe(FixpipeParamsC310)", "int32", "l0c>ub", FIXPIPE | {"nSize": 20}, "nSize"),
        ("950", "LoadDataWithTranspose", "int8", "l1>l0a", {"repeatTimes": 8}, "api"),
        (
            "a2",
            "Fixpipe",
            "float32",
            "l0c>gm",
            FIXPIPE | {"nSize": 24, "config": "CFG_NZ"},
            "nSize",
        ),
        ("a2", "Fixpipe", "float32", "l0c>gm", FIXPIPE | {"mSize": 8193}, "mSize"),
        ("a2", "Fixpipe", "float32", "l0c>gm", FIXPIPE | {"isChannelSplit": 1}, "isChannelSplit"),
    ],
)
def test_cube_calls_are_checked_and_printed(chip, api, dtype, path, params, field):
    call = read_call(find_chip(chip), api, dtype, *path.split(">"), params)
    assert [violation.field for violation in validate(call)] == ([field] if field else [])
    assert footprint(call) is None
    assert all(name in call_source(call) for name in params.keys() - {"config"})
