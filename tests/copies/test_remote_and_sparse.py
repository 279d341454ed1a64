"""Copies between cards, and sparse loads. The examples are those of the vendor's API pages."""

import json

import pytest

import tilewright

COUNT = {"chip": "910b2", "api": "DataCopy(count)", "dtype": "half", "params": {"count": 512}}
SPARSE = {"chip": "910b2", "api": "LoadDataWithSparse", "dtype": "int8", "src": "l1", "dst": "l0b"}
FIGURE = {"startIndex": 1, "repeatTimes": 5}


@pytest.mark.parametrize("chip", ["910b2", "910_9391"])
@pytest.mark.parametrize("route", [("remote_gm", "ub"), ("ub", "Remote GM"), ("l1", "remote-gm")])
def test_the_vendors_512_halves_cross_between_cards(api, chip, route):
    request = COUNT | {"chip": chip, "src": route[0], "dst": route[1]}
    reply = api.post("/v1/copies/trace", json=request).json()
    assert (reply["moves"], reply["fills"]) == ([[0, 0, 1024]], [])
    assert "HCCS" in reply["assumptions"][-1]


def test_a_remote_plan_has_the_calls_of_a_local_one_and_no_time():
    window = {"dtype": "bf16", "shape": [64, 7184], "extent": [8, 7170]}
    remote = tilewright.plan_copy("910b2", dst="remote_gm", **window)
    assert (remote.src, remote.dst) == ("ub", "remote_gm")
    assert remote.calls == tilewright.plan_copy("910b2", dst="gm", **window).calls
    assert " us" not in remote.why
    assert "no predicted time" in remote.assumptions[-1]


@pytest.mark.parametrize(
    ("chip", "keys", "expected"),
    [
        ("950pr", {"dst": "remote_gm"}, "A2 and A3 have one"),
        ("310p", {"src": "remote_gm"}, "A2 and A3 have one"),
        ("910b2", {"dst": "remote_gm", "link": "RoCE"}, "only over HCCS, not roce"),
        ("910b2", {"dst": "gm", "link": "hccs"}, "has no effect"),
        ("910b2", {"src": "gm", "dst": "remote_gm"}, "Plan a load and a store"),
    ],
)
def test_a_remote_plan_that_cannot_run_is_refused(chip, keys, expected):
    with pytest.raises(tilewright.InputError, match=expected):
        tilewright.plan_copy(chip, dtype="half", shape=[512], **keys)


def test_only_datacopy_reaches_another_card(cli):
    flags = ["--chip", "910b2", "--dtype", "half", "--src", "remote_gm", "--dst", "l0a"]
    status, _, error = cli("trace", "LoadData", "repeatTimes=1", *flags)
    assert status == 2
    assert "only DataCopy and DataCopyPad" in error


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({}, []),
        ({"dst_offset_bytes": 2**20}, []),
        ({"link": "pcie"}, ["api-unsupported"]),
        ({"dst_bytes": 1000}, ["copy-out-of-bounds"]),
        ({"params": {"count": 500}}, ["copy-size-unaligned"]),
    ],
)
def test_a_remote_copy_in_a_tiling_file_is_linted(changes, rules):
    copy = {"api": "DataCopy(count)", "src": "ub", "dst": "remote_gm", "params": {"count": 512}}
    entry = {
        "version": 1,
        "chip": "910b2",
        "workload": {"op": "copy", "shape": [512], "dtype": "half"},
        "tiling": {"tile": [512], "cores": 1},
        "copies": [copy | changes],
    }
    report = tilewright.lint(files=[{"path": "a.tiling.json", "text": json.dumps(entry)}])
    assert [finding.rule for finding in report.findings] == rules


def test_the_vendors_sparse_load_is_checked_and_printed(api):
    reply = api.post("/v1/copies/trace", json=SPARSE | {"params": FIGURE}).json()
    assert (reply["moves"], reply["warnings"]) == (None, [])
    assert "AscendC::LoadDataWithSparse(dst, src, index, params);" in reply["source"]
    assert "bytes 128 to 768 of `index`" in reply["source"]


@pytest.mark.parametrize(
    ("changes", "params", "expected"),
    [
        ({"chip": "950pr"}, {}, "has no LoadDataWithSparse"),
        ({"dst": "l0a"}, {}, "copies l1>l0b"),
        ({"dtype": "uint8"}, {}, "only int8"),
        ({}, {"ifTranspose": True}, "cannot transpose"),
        ({}, {"repeatTimes": 256}, "repeat-overflow"),
        ({}, {"repeatTimes": 129}, "buffer-overflow"),
    ],
)
def test_a_sparse_load_past_the_vendors_limits_is_refused(api, changes, params, expected):
    reply = api.post("/v1/copies/trace", json=SPARSE | changes | {"params": FIGURE | params})
    assert reply.status_code == 422
    assert expected in reply.text


def test_a_stride_that_a_sparse_load_ignores_is_a_warning(api):
    reply = api.post("/v1/copies/trace", json=SPARSE | {"params": FIGURE | {"srcStride": 2}})
    assert "consecutive fractals" in reply.json()["warnings"][0]
