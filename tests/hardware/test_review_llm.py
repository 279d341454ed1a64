"""`review` reads the kernels of an LLM layer from the shapes of their operands."""

import json
import shlex

import pytest

from tilewright.profiling.msprof import KernelSignature
from tilewright.profiling.operators import map_kernel


def cells(operands):
    """From `SHAPE [TYPE [FORMAT]]` for each operand, separated by semicolons."""
    parts = [each.split() for each in operands.split(";")]
    usual = ("", "DT_BF16", "ND")
    return [";".join((*own, *usual[len(own) :])[at] for own in parts) for at in range(3)]


def mapped(op, inputs, outputs):
    return map_kernel(KernelSignature(op, "MIX_AIC", *cells(inputs), *cells(outputs)))


def at(position, operand, after=3):
    """An optional input at its position, when that many inputs were written before it."""
    return ";" * (position - after + 1) + operand


def attention(batch, heads, kv_heads, q_len, kv_len, head_dim, **keys):
    return {name: value for name, value in locals().items() if name != "keys"} | keys


MASK = "2048,2048 BOOL"
CACHE = "900,128,1024;900,128,1024"
EXPERTS = "10,256 INT8;4,16,16,16,32 INT8 FRACTAL_NZ"
CASES = [
    ("AddRmsNorm", "2,4,64;2,4,64;64", "2,4,64", {"shape": [8, 64], "bias": False}),
    ("AddRmsNormBias", "8,64;8,64;64;64", "8,64", {"op": "add_rms_norm", "bias": True}),
    ("AddRmsNormDynamicQuant", "8,64;8,64;64;;;64", "8,64 INT8", {"bias": True, "smooth": False}),
    ("DynamicQuant", "8,64;64", "8,64 INT8;8 FLOAT", {"op": "dynamic_quant", "smooth": True}),
    ("SwiGlu", "8,6,128", "8,3,128", {"op": "swiglu", "shape": [8, 6, 128], "axis": -2}),
    (
        "DequantSwigluQuant",
        "8,64 INT32;64;8;;1,32",
        "8,32 INT8",
        {"dtype": "int32", "smooth": True},
    ),
    ("RotaryMul", "9,2,4,64;9,1,1,64;9,1,1,64", "9,2,4,64", {"cos_shape": [9, 1, 1, 64]}),
    ("ApplyRotaryPosEmb", "9,4,64;9,2,64;9,1,64;9,1,64", "9,4,64", {"k_shape": [9, 2, 64]}),
    ("InplacePartialRotaryMul", "9,4,192;9,1,64;9,1,64", "9,4,192", {"in_place": True}),
    ("RopeWithSinCosCache", "9 INT64;9,256;9,128;99,64", "9,256", {"shape": [9, 4, 64]}),
    ("ScatterNdUpdate", "50,8,64;5,2 INT32;5,64", "50,8,64", {"shape": [400, 64], "indices": 5}),
    ("Scatter", "2,4,50,64;2 INT64;2,4,1,64", "2,4,50,64", {"shape": [400, 64], "indices": 8}),
    (
        "ScatterPaKvCache",
        "5,2,64;10,16,2,64;5 INT32;5,2,64;10,16,2,64",
        "10,16,2,64",
        {"shape": [320, 128], "indices": 10},
    ),
    ("ZerosLike", "999 FLOAT", "999 FLOAT", {"op": "fill", "value": 0}),
    ("Fill", "2 INT64;", "8,64", {"op": "fill", "dtype": "bfloat16", "shape": [8, 64]}),
    ("Cos", "8,64 FLOAT", "8,64 FLOAT", {"formula": "cos(a)"}),
    (
        "QuantBatchMatmulV3",
        "9,256 INT8;16,16,16,32 INT8 FRACTAL_NZ;512 FLOAT;;;9 FLOAT",
        "9,512",
        {"m": 9, "n": 512, "k": 256, "dequant": "per_token", "b_layout": "nz"},
    ),
    (
        "QuantBatchMatmulV4",
        "9,256 INT8;512,256 INT8;512 INT32;;512 FLOAT",
        "9,512",
        {"dequant": "per_channel", "bias": True, "transpose_b": True, "out_dtype": "bfloat16"},
    ),
    (
        "WeightQuantBatchMatmulV2",
        "9,256;256,64 INT32;512",
        "9,512",
        {"n": 512, "b_dtype": "int4", "dequant": "per_channel"},
    ),
    (
        "GroupedMatmul",
        f"{EXPERTS};;4,512;;;;4 INT64;10 FLOAT",
        "10,512",
        {"group_sizes": [3, 3, 2, 2], "n": 512, "k": 256, "dequant": "per_token"},
    ),
    ("GroupedMatmul", "2,256;3,256,512;;;;;;3 INT64", "2,512", {"group_sizes": [1, 1, 0]}),
    (
        "GroupedMatmulSwigluQuant",
        f"{EXPERTS};4,512 FLOAT;10 FLOAT",
        "10,256 INT8;10 FLOAT",
        {"n": 512, "epilogue": "dynamic_quant(swiglu(c))"},
    ),
    (
        "FlashAttentionScore",
        "512,2,1024;512,2,256;512,2,256" + at(6, MASK),
        "2,16,512,8 FLOAT",
        attention(2, 16, 4, 512, 512, 64, causal=True, layout="BSND"),
    ),
    (
        "FlashAttentionScore",
        "600,8,128;600,8,128;600,8,128" + at(8, "3 INT64"),
        "600,8,8 FLOAT",
        attention(3, 8, 8, 200, 200, 128, layout="TND"),
    ),
    (
        "PromptFlashAttention",
        "2,512,32,128;2,512,8,128;2,512,8,128",
        "2,512,32,128",
        attention(2, 32, 8, 512, 512, 128, causal=False, layout="BSND"),
    ),
    (
        "IncreFlashAttention",
        "4,32,1,128;4,8,2048,128;4,8,2048,128",
        "4,32,1,128",
        attention(4, 32, 8, 1, 2048, 128, layout="BNSD"),
    ),
    (
        "IncreFlashAttention",
        f"4,1,4096;{CACHE}" + at(13, "4,16 INT32"),
        "4,1,4096",
        attention(4, 32, 8, 1, 2048, 128, page_size=128),
    ),
    (
        "FusedInferAttentionScore",
        f"8,32,128;{CACHE};;{MASK};4 INT64" + at(14, "4,16 INT32", after=6),
        "8,32,128",
        attention(4, 32, 8, 2, 2048, 128, page_size=128, layout="TND", causal=True),
    ),
    (
        "FusedInferAttentionScore",
        "4,16,1,512;40,1,128,512;40,1,128,512" + at(14, "4,99 INT32") + at(24, "4,16,1,64", 15),
        "4,16,1,512",
        attention(4, 16, 1, 1, 1280, 576, v_head_dim=512),
    ),
]


@pytest.mark.parametrize(("op", "inputs", "outputs", "expected"), CASES, ids=[c[0] for c in CASES])
def test_keys_are_inferred_from_shapes(op, inputs, outputs, expected):
    workload = mapped(op, inputs, outputs).workload.model_dump(mode="json")
    assert {key: workload[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("op", "inputs", "outputs", "words"),
    [
        ("GroupedMatmul", "64,256;64,512", "4,256,512", "not groups along k"),
        ("PromptFlashAttention", "2,7,9,128;3,7,9,128;3,7,9,128", "2,7,9,128", "do not match"),
        ("FlashAttentionScore", "9,1,64;9,1,64;9,1,64", "1,999,9,8", "do not match"),
        ("SwiGlu", "8,64", "8,64", "do not match"),
    ],
)
def test_shapes_that_fit_no_reading_are_not_modelled(op, inputs, outputs, words):
    with pytest.raises(ValueError, match=words):
        mapped(op, inputs, outputs)


@pytest.mark.parametrize("number", [5, 7, 16, 19, 27])
def test_the_command_of_a_kind_gives_its_best_time(number, cli, tmp_path):
    op, inputs, outputs, _ = CASES[number]
    header = "Name,Type,Duration(us)," + ",".join(
        f"{side} {what}"
        for side in ("Input", "Output")
        for what in ("Shapes", "Data Types", "Formats")
    )
    row = ",".join(f'"{cell}"' for cell in (op, op, 900, *cells(inputs), *cells(outputs)))
    (path := tmp_path / "kernel_details.csv").write_text(f"{header}\n{row}\n")
    (kind,) = json.loads(cli("review", path, "--chip", "910b2", "--format", "json")[1])["ranking"]
    assert kind["saving_us"] == pytest.approx(900 - kind["best_us"])
    assert "[]" not in kind["next_step"]
    _, out, _ = cli(*shlex.split(kind["command"])[1:], "--format", "json")
    assert json.loads(out)["best"]["estimate"]["time_us"] == pytest.approx(kind["best_us"], 0.01)
