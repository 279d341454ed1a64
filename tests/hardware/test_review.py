import csv
import io
import json
import shlex

import pytest

from tilewright.profiling import review
from tilewright.profiling.msprof import KernelSignature
from tilewright.profiling.operators import map_kernel

HEADER = (
    "Name,Type,Accelerator Core,Duration(us),Block Dim,Input Shapes,Input Data Types,"
    "Output Shapes,Output Data Types,aiv_mte2_ratio,aiv_scalar_ratio\n"
)


def add(name, time_us, shape="512,1024"):
    shapes = f'"""{shape};{shape}""",DT_BF16;DT_BF16,"""{shape}""",DT_BF16'
    return f"{name},Add,AI_VECTOR_CORE,{time_us},8,{shapes},0.3,0.6\n"


@pytest.fixture
def reviewed(cli, tmp_path):
    def run(rows, *flags, header=HEADER):
        (tmp_path / "kernel_details.csv").write_text(header + "".join(rows))
        status, out, err = cli("review", tmp_path / "kernel_details.csv", "--chip", "910b2", *flags)
        assert status == 0, err
        return json.loads(out) if "json" in flags else out

    return run


def mapped(op, inputs, output, formats=""):
    dtypes = ";".join(["FLOAT16"] * (inputs.count(";") + 1))
    signature = KernelSignature(op, "AI_CORE", inputs, dtypes, formats, output, "FLOAT16")
    return map_kernel(signature).workload.model_dump(mode="json")


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (("Add", "8,64;8,64", "8,64"), {"op": "add", "shape": [8, 64]}),
        (("Mul", "8,64;", "8,64"), {"formula": "a * 2"}),
        (("RealDiv", "8,64;8,1", "8,64"), {"operands": {"b": {"shape": [8, 1]}}}),
        (("LayerNormV3", "2,4,64;64;64", "2,4,64;2,4,1"), {"op": "layer_norm", "shape": [8, 64]}),
        (("ReduceSumD", "8,16,64", "8,64"), {"op": "sum", "axes": [1]}),
        (("ReduceSum", "8,64;2", ""), {"op": "sum", "axes": [0, 1]}),
        (("Transpose", "8,16,64;3", "16,64,8"), {"perm": [1, 2, 0]}),
        (("Transpose", "8,64,64;3", "8,64,64"), {"perm": [0, 2, 1]}),
        (("ConcatV2D", "8,16;8,48", "8,64"), {"op": "cat", "axis": 1}),
        (("Slice", "8,64;2;2", "8,3"), {"stop": [8, 3]}),
        (("PadV3", "8,60;4", "8,64"), {"after": [0, 4]}),
        (("GatherV2", "100,64;2,5;1", "2,5,64"), {"indices": 10, "axis": 0}),
        (("InplaceIndexAdd", "8,100;5;8,5", "8,100"), {"op": "index_add", "axis": 1}),
        (("TransData", "2,4,16,16", "64,30", "FRACTAL_NZ"), {"op": "nz2nd", "shape": [64, 30]}),
        (("MatMulV3", "32,64;128,64;128", "32,128"), {"k": 64, "transpose_b": True, "bias": True}),
        (("MatMul", "64,32;64,128", "32,128"), {"k": 64, "transpose_a": True}),
        (("BatchMatMulV2", "3,32,64;3,64,16", "3,32,16"), {"batch": 3, "m": 32, "n": 16}),
        (
            ("MatMulV2", "136,5120;320,48,16,16", "136,768", "ND;FRACTAL_NZ"),
            {"m": 136, "n": 768, "k": 5120, "transpose_b": True, "b_layout": "nz"},
        ),
    ],
)
def test_operators_are_inferred_from_shapes(kernel, expected):
    workload = mapped(*kernel)
    assert {key: workload[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (("Conv2D", "8,64", "8,64"), "not modelled"),
        (("Add", "-1,64;-1,64", "-1,64"), "dynamic"),
        (("Add", "0,64;0,64", "0,64"), "empty"),
        (("MatMul", "8,64;32,16", "8,16"), "do not match the operator"),
        (("RmsNorm", ";64", "8,64"), "do not match the operator"),
    ],
)
def test_what_is_not_modelled_says_why(kernel, words):
    with pytest.raises(ValueError, match=words):
        mapped(*kernel)


def test_every_row_is_listed_and_kinds_rank_by_saving(reviewed):
    rows = [
        "all_reduce,hcom_allReduce_,HCCL,9000,0,N/A,N/A,N/A,N/A,N/A,N/A\n",
        add("once", 300, "256,1024"),
        add("host", 50).replace("AI_VECTOR_CORE", "AI_CPU"),
        *[add("often", 100)] * 5,
    ]
    reply = reviewed(rows, "--format", "json")
    kernels, first = reply["kernels"], reply["ranking"][0]
    assert [each["time_us"] for each in kernels] == [9000, 300, 50, *[100] * 5]
    assert [each["best_us"] is None for each in kernels[:4]] == [True, False, True, False]
    assert [each["name"] for each in reply["ranking"]] == ["often", "once", "all_reduce", "host"]
    assert first["saving_us"] == pytest.approx(5 * (100 - first["best_us"]))
    assert (first["busiest_pipe"], reply["searches"]) == ("scalar", 2)


def test_the_command_of_the_next_step_gives_that_tiling(reviewed, cli):
    row = 'm,Mul,AI_VECTOR_CORE,90,8,"64,1024;64,1",FLOAT;FLOAT16,"64,1024",FLOAT,0,0\n'
    (kind,) = reviewed([row], "--format", "json")["ranking"]
    _, out, _ = cli(*shlex.split(kind["command"])[1:], "--format", "json")
    assert json.loads(out)["best"]["estimate"]["time_us"] == pytest.approx(kind["best_us"], 0.01)


def test_limits_keep_every_row(reviewed, monkeypatch):
    monkeypatch.setattr(review, "MAX_KINDS", 2)
    rows = [add("a", time_us, f"{time_us},64") for time_us in (10, 20, 30, 40)]
    reply = reviewed(rows, "--max-searches", "1", "--format", "json")
    assert [each["best_us"] is not None for each in reply["kernels"]] == [False, True, False, False]
    assert reply["total_us"] == 100


def test_a_kernel_without_shapes_can_be_described(reviewed):
    workload = json.dumps({"op": "copy", "shape": [4096], "dtype": "half"})
    reply = reviewed(["mine_0,N/A,N/A,50,0\n"], "--workload", workload, "--format", "json")
    assert 0 < reply["kernels"][0]["best_us"] < 50


MODES = (
    "Op Name,OP Type,Task Type,Task Duration(us),Block Num,Mix Block Num,HF32 Eligible,"
    "Input Shapes,Input Data Types,Output Shapes,Output Data Types\n"
)


def square(op, unit="AI_CORE", cores="24,0", hf32="NO", dtype="FLOAT"):
    operands = f'"4096,4096;4096,4096",{dtype};{dtype},"4096,4096",{dtype}'
    return f"{hf32},{op},{unit},90000,{cores},{hf32},{operands}\n"


def test_a_float32_matmul_in_hf32_mode_is_priced_at_its_own_rate(reviewed):
    rows = [square("MatMul", hf32=mode) for mode in ("YES", "NO")]
    fast, plain = reviewed(rows, "--format", "json", header=MODES)["ranking"]
    cube_us = 4096**3 / 2048 / 24 / 1800
    assert cube_us < fast["best_us"] < 2 * cube_us < plain["best_us"]
    assert (fast["name"], "HF32" in fast["assumed"], fast["command"]) == ("YES", True, None)
    assert fast["evidence"] != "measured" and "HF32" not in plain["assumed"]


@pytest.mark.parametrize(("op", "dtype"), [("Add", "FLOAT"), ("MatMul", "FLOAT16")])
def test_hf32_mode_changes_nothing_else(reviewed, op, dtype):
    rows = [square(op, hf32=mode, dtype=dtype) for mode in ("YES", "NO")]
    reply = reviewed(rows, "--format", "json", header=MODES)
    assert reply["searches"] == 1 and all(kind["command"] for kind in reply["ranking"])


@pytest.mark.parametrize(
    ("op", "unit", "cores", "launched"),
    [
        ("Add", "MIX_AIC", "3,6", 6),
        ("Add", "MIX_AIV", "6,3", 6),
        ("Add", "MIX_AIV", "6,0", 6),
        ("MatMul", "MIX_AIC", "3,6", 3),
        ("MatMul", "MIX_AIV", "6,3", 3),
    ],
)
def test_advice_counts_the_kind_of_core_that_does_the_work(reviewed, op, unit, cores, launched):
    assert f"instead of {launched}." in reviewed([square(op, unit, cores)], header=MODES)


def test_the_encoding_is_a_flag_and_csv_output_keeps_the_notes(cli, tmp_path):
    (tmp_path / "p.csv").write_text(HEADER + add("残差", 9) + add("cut", 9)[:30], "utf-16")
    flags = ["--chip", "910b2", "--encoding", "utf-16", "--format", "csv"]
    status, out, errors = cli("review", tmp_path / "p.csv", *flags)
    assert (status, [row["name"] for row in csv.DictReader(io.StringIO(out))]) == (0, ["残差"])
    assert "line 3 is incomplete" in errors


def test_names_stay_text(reviewed):
    names = ["=1+1", "@SUM(A1)", "-2+3", "a;=1+1", "[red]\x1b[2J"]
    rows = [f"{name},Op{index},AI_CORE,5,1,,,,,0.9,0\n" for index, name in enumerate(names)]
    table = csv.DictReader(io.StringIO(reviewed(rows, "--format", "csv")))
    assert [row["name"] for row in table] == ["'=1+1", "'@SUM(A1)", "'-2+3", "a;'=1+1", "[red] [2J"]
    assert "[red] [2J" in reviewed(rows)
