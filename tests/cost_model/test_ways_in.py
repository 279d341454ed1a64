"""The routes and the commands give what the library gives, and name what is wrong."""

import json

import pytest

from cost_model import recommend
from cost_model.calibration.runs import published_runs

ADD = {"op": "add", "shape": [8192, 8192], "dtype": "float16"}
FLAGS = ("add", "--shape", "8192,8192", "--dtype", "float16", "--chip", "910b2")


def test_route_command_and_library_agree(api, cli):
    served = api.post("/v1/recommend", json={"chip": "910b2", "workload": ADD}).json()
    status, printed, _ = cli("recommend", *FLAGS, "--format", "json")
    assert status == 0
    assert served == json.loads(printed) == json.loads(recommend("910b2", ADD).model_dump_json())
    body = {"chip": "910b2", "workload": ADD, "tiling": served["best"]["tiling"]}
    assert api.post("/v1/estimate", json=body).json() == served["best"]["estimate"]


def test_every_published_run_with_a_tiling_is_a_valid_request(api):
    for run in (run for run in published_runs() if run.tiling):
        body = run.model_dump(mode="json", include={"chip", "workload", "tiling"})
        assert api.post("/v1/estimate", json=body).status_code == 200, run.id


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (("recommend", *FLAGS), ("DataCopy", "UB: ", "rule of thumb", "bank_conflicts")),
        (("estimate", *FLAGS, "--tile", "1,64", "--cores", "48"), ("bursts of 128 B",)),
        (("recommend", "mm", *FLAGS[3:], "-m", "64", "-n", "512", "-k", "512"), ("baseM=",)),
        (
            ("recommend", "fused", *FLAGS[1:], "--formula", "x * w", "--operand", "w=8192:fp32"),
            ("float32",),
        ),
        (("chips",), ("ascend950dt",)),
        (("chips", "910b4"), ("hbm_efficiency", "fitted")),
    ],
)
def test_terminal_output(cli, monkeypatch, arguments, shown):
    monkeypatch.setenv("COLUMNS", "200")
    status, printed, _ = cli(*arguments)
    assert status == 0
    assert [text for text in shown if text not in printed] == []


@pytest.mark.parametrize(
    ("workload", "tiling", "words"),
    [
        ({}, {"tile": [4, 8192], "buffers": 2}, "196608 B more than the 196608 B of UB"),
        ({}, {"tile": [4096]}, "add view [67108864]"),
        ({}, {"view": [100, 100]}, "not a view of [8192, 8192]"),
        (
            {"strides": [9000, 1]},
            {"view": [2**26], "tile": [64]},
            "as many axes merged as possible",
        ),
        ({}, {"ub_offsets": [0, 130, 1024]}, "use 128 or 160"),
        ({}, {"ub_offsets": [0, 64, 1024]}, "overlaps"),
        ({}, {"ub_offsets": [0, 256, 512, 768]}, "4 addresses for 3 buffers"),
        ({}, {"cores": None}, "is missing"),
        ({}, {"bufers": 2}, "unknown key"),
        ({"shape": [-1, 8]}, {}, "dynamic"),
        ({"shape": "1,024"}, {}, "thousands separator"),
        ({"offset_bytes": 3}, {}, "use 2 or 4"),
        ({"op": "gelu", "dtype": "int32"}, {}, "floating type"),
        ({"op": "SwiGlu", "shape": [8, 7]}, {}, "split into halves; use 8"),
        ({"op": "permute", "perm": [0, 0]}, {}, "each of 2 axes once"),
        ({"op": "sum", "axes": [2]}, {}, "use -2 to 1"),
        ({"op": "slice", "start": [5, 0], "stop": [5, 9]}, {}, "is empty"),
        ({"op": "nd2nz"}, {"tile": [16, 100]}, "use 112"),
    ],
)
def test_a_bad_request_is_told_why(api, workload, tiling, words):
    tiling = {"tile": [1, 64], "cores": 8, **tiling}
    body = {"chip": "910b2", "workload": ADD | workload, "tiling": tiling}
    response = api.post("/v1/estimate", json=body)
    assert response.status_code == 422
    assert words in response.json()["detail"][0]["msg"]
