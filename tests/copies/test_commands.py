"""`tilewright copy` and `tilewright trace`."""

import json

import pytest

A2 = ("--chip", "910b2", "--dtype", "fp16")


def test_copy_prints_what_the_route_gives(api, cli):
    status, out, _ = cli(
        "copy", *A2, "--shape", "64,100", "--extent", "8×59", "--dst", "GM", "--format", "json"
    )
    asked = {"chip": "910b2", "dtype": "fp16", "src": "ub", "dst": "gm", "shape": [64, 100]}
    assert status == 0
    assert json.loads(out) == api.post("/v1/copies/plan", json=asked | {"extent": [8, 59]}).json()


def test_copy_prints_the_source(cli):
    status, out, _ = cli(
        "copy", *A2, "--shape", "4,20", "--pad-after", "0,12", "--pad-value", "-1.5"
    )
    assert status == 0
    assert "buffer: 256 B, strides [32, 1]" in out
    assert "static_cast<half>(-1.5f)" in out


def test_trace_draws_both_sides(cli):
    status, out, _ = cli(
        "trace", "datacopypad", "blockCount=2", "blockLen=24", "srcStride=0x8", *A2
    )
    assert status == 0
    assert " 0 AAAAAAAAAAAA....BBBBBBBBBBBB\n" in out
    assert " 0 AAAAAAAAAAAA####BBBBBBBBBBBB####\n" in out


def test_trace_takes_lists_as_they_are_typed(cli):
    fields = (
        "loopSrcStride={1,0}",
        "loopDstStride=1,4",
        "loopSize=[4, 2]",
        "isNearestValueMode=False",
    )
    _, out, _ = cli(
        "trace", "nddma", *fields, "--chip", "950pr", "--dtype", "int8", "--format", "json"
    )
    assert json.loads(out)["moves"] == [[0, 0, 4], [0, 4, 4]]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("copy", "--shape", "64", "--language", "tik"), "choose from ascend-c"),
        (("copy", "--shape", "64", "--extent", "65"), "the maximum is 64"),
        (("trace", "DataCopyPad", "47"), "NAME=VALUE"),
        (("trace", "DataCopyPad", "blockLen=2", "blockLen=4"), "twice"),
        (("trace", "DataCopyPad", "blockLen=47"), "wrong-unit"),
        (("trace", "DataCopyPat", "blockLen=2"), "did you mean DataCopyPad?"),
    ],
)
def test_bad_input_is_status_2(cli, arguments, expected):
    status, _, err = cli(*arguments, *A2)
    assert status == 2
    assert expected in err
