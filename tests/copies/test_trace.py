"""The tracer, through its route. The vectors each name the vendor's page that they come from."""

import json
from pathlib import Path

import pytest

VECTORS = json.loads(Path(__file__).with_name("copy-vectors.json").read_text(encoding="utf-8"))
BY_ID = {vector["id"]: vector for vector in VECTORS}


def post(api, vector_id, params=None, /, **changes):
    vector = BY_ID[vector_id]
    request = {key: vector[key] for key in ("chip", "api", "dtype", "src", "dst")}
    request |= {"params": vector["params"] | (params or {})} | changes
    return api.post("/v1/copies/trace", json=request)


@pytest.mark.parametrize("vector_id", BY_ID)
def test_a_vector_is_reproduced_byte_for_byte(api, vector_id):
    vector, reply = BY_ID[vector_id], post(api, vector_id).json()
    assert reply["moves"] == vector["moves"]
    assert reply["fills"] == vector.get("fills", [])
    assert reply.get("fill_value") == vector.get("fill_value")
    assert bool(reply["warnings"]) == (vector_id == "count-rounds-down")


SLICES = BY_ID["slice-3x87"]["params"]


def slices(side, axis, **changes):
    infos = [dict(info) for info in SLICES[f"{side}SliceInfo"]]
    infos[axis] |= changes
    return {f"{side}SliceInfo": infos}


@pytest.mark.parametrize(
    ("vector_id", "params", "changes", "expected"),
    [
        ("params-gaps", {"blockCount": 4096}, {}, "field-overflow: blockCount is 4096"),
        ("params-gaps", {"srcGap": 65537}, {}, "wraps to 1"),
        ("params-gaps", {"srcStride": 2}, {}, "second, different value"),
        ("params-gaps", {"srcRepeatStride": 2}, {}, "unknown key"),
        ("params-gaps", {"blockLen": "3"}, {}, "expected a whole number"),
        ("params-gaps", {"blockLen": None}, {}, "contains null"),
        ("params-gaps", {"loop1Size": 1, "loop2Size": 1}, {}, "only on 950"),
        ("params-gaps", {}, {"chip": "910a", "src": "ub", "dst": "l1"}, "no path from UB to L1"),
        ("params-gaps", {}, {"chip": "310p", "dtype": "bf16"}, "as uint16"),
        ("params-gaps", {}, {"dst": "SSBuffer"}, "SSBuffer is not modelled"),
        ("params-zero-len-nop", {}, {"chip": "310p"}, "nearest legal value is 1"),
        ("count-512", {"count": 65536 * 16}, {}, "65535 blocks"),
        ("pad-32x59", {}, {"chip": "310p"}, "api-unsupported"),
        ("pad-32x59", {"rightPadding": 9}, {}, "pad-too-large: rightPadding is 9"),
        ("pad-32x59", {"blockLen": 59}, {}, "nearest are 56 and 60"),
        (
            "pad-32x59",
            {"blockLen": 240, "rightPadding": 1, "paddingValue": 1},
            {"dtype": "i64"},
            "8-byte",
        ),
        ("pad-47-bytes-in", {"paddingValue": 200}, {}, "holds -128 to 127"),
        ("pad-negative-stride", {}, {"chip": "910b2"}, "srcStride is -48"),
        ("pad-negative-stride", {"srcStride": -49}, {}, "-blockLen"),
        ("pad-negative-stride", {"dstStride": 65536}, {}, "nearest legal value is 65535"),
        ("pad-compact-3x24", {}, {"chip": "910b2"}, "no Compact"),
        ("pad-l1-normal", {}, {"chip": "910b2"}, "not gm>l1"),
        ("loop-compact", {"loop1DstStride": 100}, {}, "local-address-unaligned"),
        ("loop-compact", {"loop2Size": 0}, {}, "not documented"),
        ("loop-compact", {"loop1Size": 2**20, "loop2Size": 2**20}, {}, "a trace lists at most"),
        ("slice-3x87", slices("src", 0, endIndex=71), {}, "the nearest is 70"),
        ("slice-3x87", slices("src", 1, stride=0), {}, "must be equal"),
        ("slice-3x87", slices("dst", 0, shapeValue=50), {}, "local-address-unaligned"),
        ("slice-3x87", slices("src", 0, shapeValue=0), {}, "give the axis length"),
        ("slice-3x87", {"dimValue": 3}, {}, "entries in srcSliceInfo"),
        ("nd2nz-l1-16x23", {"srcDValue": 65536}, {}, "wraps to 0"),
        ("nd2nz-l1-16x23", {}, {"chip": "310p", "dtype": "int8"}, "2 or 4 B"),
        ("nd2nz-ub-16x32", {"ndNum": 2}, {}, "only when it is 1"),
        ("nz2nd-float16", {"dValue": 24}, {}, "copy-size-unaligned"),
        ("copy-18x8", {"repeatTime": 256}, {}, "repeat-overflow"),
        ("copy-18x8", {"mask": 65}, {}, "limit of 64"),
        ("copy-18x8", {"mask": [1, 1]}, {}, "mask.1"),
        ("nddma-broadcast", {"loopSize": [16]}, {}, "must agree"),
        ("nddma-broadcast", {"loopDstStride": [1, 15]}, {}, "the minimum is 16"),
        ("nddma-broadcast", {"loopLpSize": [256, 0]}, {}, "nearest legal value is 255"),
        ("nddma-nearest-pad", {}, {"dtype": "int64"}, "8-byte"),
        ("tik-gaps", {"burst": 0}, {}, "nearest legal value is 1"),
        ("stl-load-padded", {"extents": [0, 5]}, {}, "zero_extent (1)"),
        ("stl-load-padded", {"source_strides": [0, 1]}, {}, "zero_stride (2)"),
        ("stl-load-padded", {"left_padding": [0, 256]}, {}, "size_overflow (3)"),
        ("stl-load-padded", {"source_size": 20}, {}, "insufficient_source (4)"),
        ("stl-store-padded", {"destination_size": 20}, {}, "insufficient_destination (5)"),
        ("stl-load-padded", {"stage": 2, "stages": 2, "source_size": 1}, {}, "invalid_stage (6)"),
        ("stl-load-padded", {}, {"dtype": "half"}, "not float16"),
        ("stl-store-padded", {"left_padding": [0, 1]}, {}, "dense rows"),
    ],
)
def test_a_broken_rule_is_refused_by_name(api, vector_id, params, changes, expected):
    reply = post(api, vector_id, params, **changes)
    assert reply.status_code == 422
    assert expected in reply.json()["detail"][0]["msg"]


def test_a_bit_mask_selects_elements(api):
    reply = post(api, "copy-18x8", {"mask": [0b11 | 1 << 9, 0], "repeatTime": 1, "srcStride": 2})
    assert reply.json()["moves"] == [[0, 0, 8], [68, 36, 4]]


def test_data_copy_pad_reads_the_narrow_struct_in_bytes(api):
    narrow = post(api, "pad-47-bytes-in", api="DataCopyPad(DataCopyParams)")
    assert narrow.json()["moves"] == BY_ID["pad-47-bytes-in"]["moves"]


def test_the_round_up_value_is_known_only_on_950(api):
    params = {"isPad": True, "paddingValue": 3}
    assert post(api, "pad-47-bytes-in", params).json()["fill_value"] == "dummy"
    assert post(api, "pad-47-bytes-in", params, chip="950dt").json()["fill_value"] == 3


def test_one_number_pads_every_axis(api):
    each = post(api, "nddma-constant-pad", {"loopLpSize": [1, 1]}).json()
    assert post(api, "nddma-constant-pad", {"loopLpSize": 1}).json() == each


def test_asc_stl_needs_follow_the_strides(api):
    needs = post(api, "stl-load-padded", {"destination_strides": [16, 1]}).json()["needs"]
    assert (needs["gm_elements"], needs["ub_elements"], needs["required_elements"]) == (21, 40, 24)


@pytest.mark.parametrize(
    ("vector_id", "params", "changes", "rule"),
    [
        ("nd2nz-l1-16x23", {"dstNzC0Stride": 15}, {}, "copy-overlap"),
        ("params-gaps", {"dstGap": 65535}, {}, "buffer-overflow"),
        ("params-gaps", {}, {"src": "ub", "dst": "l1"}, "emulated-path"),
    ],
)
def test_a_hazard_is_traced_with_a_warning(api, vector_id, params, changes, rule):
    (warning,) = post(api, vector_id, params, **changes).json()["warnings"]
    assert warning.startswith(rule)
