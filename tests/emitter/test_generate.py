"""`/v1/kernel` and `tilewright generate`, as users call them."""

import json
import re

import pytest

from cost_model.workloads import OPERATORS
from tests.emitter.cases import CORNERS, FAMILIES, QUICK, Case
from tests.emitter.checks import Generated
from tests.emitter.row_cases import ROWS

ADD = {"chip": "910b2", "workload": {"op": "add", "shape": [8192, 8192], "dtype": "float16"}}
COMMAND = ("generate", "add", "--shape", "8192,8192", "--dtype", "float16", "--chip", "910b2")


def _fused(formula, **keys):
    workload = {"op": "fused", "shape": [64], "dtype": "float32", "formula": formula, **keys}
    return {"chip": "910b2", "workload": workload}


def _kernel(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()["files"][0]["text"]


def test_the_reply_is_a_request_to_lint_that_reads_the_estimates_budget(api):
    best = api.post("/v1/recommend", json=ADD).json()["best"]
    project = api.post("/v1/kernel", json=ADD).json()
    assert [file["path"] for file in project["files"]] == [
        "add_kernel.asc",
        "main.cpp",
        "CMakeLists.txt",
        "scripts/gen_data.py",
        "scripts/verify_result.py",
    ]
    addresses = re.findall(r"::VEC\w+, (\d+),", project["files"][0]["text"])
    assert sorted(map(int, addresses)) == sorted(best["tiling"]["ub_offsets"])
    report = api.post("/v1/lint", json={"chip": "910b2", **project}).json()
    assert [each for each in report["findings"] if each["severity"] != "note"] == []
    assert report["coverage"]["copies_checked"] == report["coverage"]["copies_seen"] == 3
    assert report["budgets"][0]["used_bytes"] == best["estimate"]["memory"]["ub"]["used_bytes"]


def test_a_whole_tiling_is_used_as_it_is_and_a_part_is_completed(api):
    whole = {"tile": [1, 256], "cores": 5, "ub_offsets": [64, 1024, 2048]}
    text = _kernel(api.post("/v1/kernel", json={**ADD, "tiling": whole}))
    assert re.findall(r"::VEC\w+, (\d+), 256\)", text) == ["64", "1024", "2048"]
    text = _kernel(
        api.post("/v1/kernel", json={**ADD, "tiling": {"cores": 5}, "language": "Ascend C"})
    )
    assert "CORES = 5;" in text


def test_every_operator_is_among_the_cases():
    named = {"add", "mul", "gt", "square", "rms_norm", "layer_norm"}
    named |= {"attention", "grouped_matmul"}  # No kernel is generated for these.
    assert {case.workload["op"] for case in (*QUICK, *CORNERS, *ROWS)} | set(
        FAMILIES
    ) | named >= set(OPERATORS)


PAD = {"op": "pad", "shape": [9], "dtype": "int64", "before": [1], "value": -100}
SHARED = _fused("x + w", shape=[4, 5, 64], operands={"w": {"shape": [5, 64]}})
MATMUL = {"op": "matmul", "m": 64, "n": 64, "k": 512, "dtype": "float16"}
BLOCKS = {"single_core": [64, 64, 512], "base": [64, 64, 64], "cores": 1}
ONE_TILE = {"tile": [64], "cores": 1}
REFUSED = [
    ({**ADD, "language": "triton"}, "language", "triton"),
    ({**ADD, "chip": "310p3"}, "chip", "310P3"),
    ({**ADD, "tiling": {"tile": [64, 8192], "cores": 4}}, "tile", "more than the 196608 B"),
    ({**ADD, "tiling": {"cores": 49}}, "cores", "48"),
    ({**ADD, "tiling": {"tile": [1, 64], "cores": 4, "buffers": 6}}, "buffers", "at most 5"),
    ({**ADD, "workload": PAD}, "value", "only with 0"),
    ({**ADD, "workload": {**PAD, "dtype": "uint8"}}, "workload", "does not fit uint8"),
    ({**SHARED, "tiling": {"tile": [2, 5, 64], "cores": 1}}, "tile", "needs 1 on that axis"),
    (
        {
            **_fused("s = x + 1; y = s * x"),
            "tiling": {"tile": [64], "cores": 1, "ub_offsets": [0, 0]},
        },
        "ub_offsets",
        "still needed",
    ),
    (
        {**ADD, "workload": MATMUL, "tiling": {**BLOCKS, "step_k": [1, 1], "l1_depth": [3, 2]}},
        "l1_depth",
        "1 or 2 steps",
    ),
    (
        {**ADD, "workload": MATMUL, "tiling": {**BLOCKS, "step_k": [5, 4], "l1_depth": [5, 4]}},
        "step_k",
        "use 4 instead of 5",
    ),
    ({**ADD, "workload": {**MATMUL, "k": 40, "b_layout": "nz"}}, "k", "pad it to 48"),
    ({**ADD, "workload": {**MATMUL, "m": 2**31}, "tiling": BLOCKS}, "m", "at most 2147483647"),
    (
        {**_fused("where(x > 0, x, 1)"), "tiling": {**ONE_TILE, "ub_offsets": [0, 188416]}},
        "tile",
        "reserved UB",
    ),
    (
        {**_fused("x + 1"), "chip": "950pr", "tiling": {**ONE_TILE, "ub_offsets": [0, 253952]}},
        "tile",
        "reserved UB",
    ),
]


@pytest.mark.parametrize(("body", "field", "words"), REFUSED)
def test_what_cannot_be_generated_is_refused_by_name(api, body, field, words):
    reply = api.post("/v1/kernel", json=body)
    assert reply.status_code == 422
    (fault,) = reply.json()["detail"]
    assert fault["loc"][-1] == field
    assert words in fault["msg"]


@pytest.mark.parametrize(
    "formula",
    [
        "x + 1  # */ PLANTED(); /*",
        "x + 1  # \\\n# PLANTED\r# #include <PLANTED>",
        'x + 1  # """ PLANTED {{ 7 * 7 }}',
        "_PLANTED = x + 1; out = _PLANTED",
    ],
)
def test_only_the_meaning_of_a_formula_is_kept(api, formula):
    reply = api.post("/v1/kernel", json=_fused(formula))
    assert reply.status_code == 200
    assert reply.json() == api.post("/v1/kernel", json=_fused("x + 1")).json()


@pytest.mark.parametrize(
    "formula",
    [
        "PLANTED = x; PLANTED = x",
        "x + 'PLANTED'",
        "x.PLANTED + 1",
        "PLANTED(x)",
        "x + PLANTED\u2028y",
    ],
)
def test_text_that_is_no_formula_is_refused(api, formula):
    assert api.post("/v1/kernel", json=_fused(formula)).status_code == 422


@pytest.mark.parametrize("name", ["x);PLANTED(", "../x", 'x"', "{{x}}", "\u53d8\u91cf"])
def test_a_name_that_is_no_plain_identifier_is_refused(api, name):
    assert api.post("/v1/kernel", json=_fused(f"{name} + 1")).status_code == 422
    named = _fused("x + 1", operands={name: {"dtype": "float16"}})
    assert api.post("/v1/kernel", json=named).status_code == 422


def test_names_that_mean_something_in_cpp_or_the_scripts_stay_names(standin, tmp_path):
    formula = (
        "main = int + np * half + set + tmp0 + x + X; CORES = main - core * rng; row_sums = EOF"
    )
    Generated(Case("910b2", _fused(formula)["workload"])).run(standin, tmp_path)


def test_the_command_prints_the_kernel_or_the_routes_json(cli, api):
    project = api.post("/v1/kernel", json=ADD).json()
    assert cli(*COMMAND) == (0, project["files"][0]["text"], "")
    assert json.loads(cli(*COMMAND, "--format", "json")[1]) == project


def test_the_command_keeps_a_users_edits(cli, tmp_path):
    assert cli(*COMMAND, "--out", tmp_path)[0] == 0
    assert cli("lint", tmp_path, "--chip", "910b2")[0] == 0
    kernel, host = tmp_path / "add_kernel.asc", tmp_path / "main.cpp"
    kernel.unlink()
    host.write_text("edited")
    status, _, error = cli(*COMMAND, "--out", tmp_path)
    assert (status, "--force" in error, host.read_text(), kernel.exists()) == (
        2,
        True,
        "edited",
        False,
    )
    assert cli(*COMMAND, "--out", tmp_path, "--force")[0] == 0
    assert "int main()" in host.read_text()


def test_the_command_says_that_a_store_truncates(cli, tmp_path):
    def generate(formula, *flags):
        keys = ("--shape", "64", "--dtype", "half", "--chip", "910b2", "--operand", "q=int8")
        return cli("generate", "fused", "--formula", formula, *keys, *flags)

    note = "q is truncated toward zero when it is stored as int8. To round it, use round()"
    assert f"// {note}" in generate("q = x / s")[1]
    status, _, error = generate("q = x / s", "--out", tmp_path / "truncated")
    assert (status, note in error) == (0, True)
    assert generate("q = round(x / s)", "--out", tmp_path / "rounded")[::2] == (0, "")
