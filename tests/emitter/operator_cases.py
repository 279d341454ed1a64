"""Operators of every kind, with ranges on every kind of axis."""

HALVES = "float16,bfloat16"
_T = "1..300"


def _case(op, shape, dtype="float16", tiling=None, **keys):
    return {"op": op, "shape": shape, "dtype": dtype, **keys}, tiling or {}


def _fused(formula, shape, dtype="float16", **keys):
    return _case("fused", shape, dtype, formula=formula, **keys)


OPERATORS = {
    "add_rms_norm": _case("add_rms_norm", "1..8192,1..40000", f"{HALVES},float32"),
    "swiglu": _case("swiglu", "1..8192,2..30000", HALVES),
    "dynamic_quant": _case("dynamic_quant", "1..8192,1..30000", smooth=True),
    "softmax": _case("softmax", "1..8192,1..200000", "float32"),
    "rope": _case("rope", "1..8192,4,64", HALVES, k_shape="-1,2,64"),
    "rope of any head": _case("rope", "1..300,1..40,2..256"),
    "rope in pairs": _case(
        "rope", "1..4,1..300,6,2..100", rotary_mode="interleaved", cos_shape="1,-1,1,-1"
    ),
    "rope of a part, in place": _case(
        "rope", f"{_T},6,96", k_shape="-1,2,96", rotary_dim=40, in_place=True
    ),
    "rope of a part": _case("rope", f"{_T},6,96", k_shape="-1,2,96", rotary_dim=64),
    "layer_norm": _case("layer_norm", "1..4,0..300,64..8192:64", "bfloat16"),
    "one long row": _case("rms_norm", "1..100000"),
    "one shape": _case("rms_norm", "33,1000"),
    "quantised norm": _case("add_rms_norm_dynamic_quant", f"{_T},1..20000", bias=True),
    "dequant_swiglu_quant": _case("dequant_swiglu_quant", f"{_T},2..20000", "int32", smooth=True),
    "swiglu of planes": _case("swiglu", "1..40,2..20,24", axis=1),
    "softmax down columns": _case("softmax", "1..3,1..3000,1..700", axis=1),
    "add": _case("add", "1..100,1..1000", "float16,float32,int32"),
    "gt": _case("gt", "1..100000"),
    "cast": _case("cast", "1..100000", "float32", to="int8"),
    "broadcast": _case("broadcast", "-1,1", to="1..300,70"),
    "scalars": _fused(
        "y = where(x > 0, x * alpha, x) * w + b",
        "1..300,1..9000",
        scalars={"alpha": 0.25},
        operands={"w": {"shape": "-1"}, "b": {"shape": "-1,1"}},
    ),
    "in place": _fused("x = x + y * 2", "1..100000"),
    "rounded mean": _fused("m = floor(mean(x)); y = x - m", "1..300,1..30000", "float32"),
    "many inputs": _fused("+".join("abcdefghij"), "1..20000"),
    "planes": _fused("x * w", "1..9,1..50,1..200", operands={"w": {"shape": "-1,1,-1"}}),
    "sum of rows": _case("sum", "1..3000,1..50000", "float16,float32", axes=[1]),
    "sum of columns": _case("sum", "1..9000,1..3000", axes=[0]),
    "sum of all": _case("sum", "1..300,1..1000", "float32", axes=[0, 1]),
    "sum of planes": _case("sum", "1..50,1..50,1..300", axes=[0, 2]),
    "sum in the middle": _case("sum", "1..50,1..50,1..300", axes=[1]),
    "sum of integers": _case("sum", f"{_T},1..300", "int32", axes=[1]),
    "given tiling": _case(
        "softmax",
        f"{_T},1..999",
        tiling={"tile": [3, 256], "cores": 5, "buffers": 1, "l2_bypass": True},
    ),
}
