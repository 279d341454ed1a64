"""Formulas: what the chosen instructions compute, in the buffers that they are given."""

import numpy as np
import pytest
from pydantic import ValidationError

from cost_model import InputError, Tiling, estimate, find_chip
from cost_model.workloads import read_workload

UNARY = {"exp": np.exp, "log": np.log, "sqrt": np.sqrt, "abs": np.abs}
SAME = dict.fromkeys(("cast", "brcb", "expand"), np.array)
BINARY = {
    **{"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide},
    **{"adds": np.add, "muls": np.multiply, "maxs": np.maximum, "mins": np.minimum},
    **{"maximum": np.maximum, "minimum": np.minimum, "select": np.where, "fill": np.array},
    **{"compare_gt": np.greater, "compare_ge": np.greater_equal, "compare_eq": np.equal},
}
REDUCE = {"sum": np.sum, "max": np.max, "min": np.min}
_HALF_X = {"x": {"dtype": "float16"}}


def plan_of(workload, tile, chip="910b2"):
    """The formula's operations in order, before they become calls."""
    chip, workload = find_chip(chip), read_workload(workload)
    return workload.lowering(chip, workload.resolve(chip, Tiling(tile=tile, cores=1)))


def operations_of(plan):
    return [each for phase in plan.schedule.phases for each in phase.operations]


def interpret(plan, inputs):
    """Run a plan of one row band, tile by tile, with one numpy array per buffer."""
    width, step = plan.nest.view[-1], plan.nest.tile[-1]
    held, outputs = {}, {}
    for phase in plan.schedule.phases:
        for start in range(0, width, step if phase.each == "tile" else width):
            for name in phase.loads:
                whole = inputs[name]
                held[name] = whole[..., start : start + step] if whole.shape[-1] > 1 else whole
            for each in phase.operations:
                given = [held[source.buffer] for source in each.sources]
                given += [] if each.scalar is None else [each.scalar]
                prefix, _, kind = each.name.partition("_")
                if prefix in ("fold", "reduce"):
                    held[each.dst.buffer] = REDUCE[kind](given[0], axis=-1, keepdims=True)
                else:
                    held[each.dst.buffer] = (UNARY | SAME | BINARY)[each.name](*given)
            for name in phase.stores:
                outputs.setdefault(name, []).append(held[name])
    return {name: np.concatenate(parts, axis=-1) for name, parts in outputs.items()}


def mean(value):
    return value.mean(axis=-1, keepdims=True)


CASES = {
    "silu(x) * y": lambda x, y, w, c: {"out": x / (1 + np.exp(-x)) * y},
    "gelu(x) - tanh(y)": lambda x, y, w, c: {
        "out": 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) - np.tanh(y)
    },
    "softmax(x * c)": lambda x, y, w, c: {"out": np.exp(x * c) / (mean(np.exp(x * c)) * 200)},
    "s = x + y; z = s * rsqrt(mean(s ** 2) + 1e-6) * w; m = max(s)": lambda x, y, w, c: {
        "s": x + y,
        "z": (x + y) / np.sqrt(mean((x + y) ** 2) + 1e-6) * w,
        "m": (x + y).max(axis=-1, keepdims=True),
    },
    "_d = x - mean(x); out = _d / sqrt(mean(_d * _d)) * w": lambda x, y, w, c: {
        "out": (x - mean(x)) / x.std(axis=-1, keepdims=True) * w
    },
    "a = where(x <= w, 2 - y, c); b = a; e = (x != y) / 4 + 3 / x": lambda x, y, w, c: {
        "a": np.where(x <= w, 2 - y, c),
        "b": np.where(x <= w, 2 - y, c),
        "e": 0.25 + 3 / x,
    },
}


@pytest.mark.parametrize("columns", [200, 80])
@pytest.mark.parametrize("formula", CASES)
def test_the_instructions_compute_the_formula(formula, columns):
    sizes = {"x": (4, 200), "y": (4, 200), "w": (200,), "c": (4, 1)}
    inputs = {name: np.random.default_rng(ord(name)).normal(size=s) for name, s in sizes.items()}
    used = {n: {"shape": sizes[n]} for n in "wc" if f" {n}" in formula.replace("where", "")}
    workload = {"op": "fused", "formula": formula, "operands": used}
    plan = plan_of({**workload, "shape": [4, 200], "dtype": "float32"}, [4, columns])
    found, expected = interpret(plan, inputs), CASES[formula](**inputs)
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, rtol=1e-9, atol=1e-12)


def _stored(formula, dtype):
    operands = {"out": {"dtype": dtype}}
    return {"op": "fused", "formula": formula, "dtype": "float16", "operands": operands}


@pytest.mark.parametrize(
    ("keys", "noted"),
    [
        (_stored("x / (max(abs(x)) / 127)", "int8"), True),
        (_stored("round(x) / 2", "int32"), True),
        (_stored("where(x > 0, floor(x), 0.5)", "int32"), True),
        ({"op": "cast", "dtype": "float32", "to": "int32"}, True),
        ({"op": "fused", "dtype": "int8", "formula": "x * 0.5", "operands": _HALF_X}, True),
        (_stored("clamp(round(x * 3.3) + 1, -128, 127)", "int8"), False),
        (_stored("where(x, 1, 2) + sum(x > 0.5)", "int32"), False),
        (_stored("x", "bool"), False),
        ({"op": "add", "dtype": "int8"}, False),
    ],
)
def test_a_store_that_truncates_is_pointed_to_the_roundings(keys, noted):
    notes = estimate("910b2", {**keys, "shape": [64]}, {"tile": [64], "cores": 1}).notes
    assert any("use round(), floor() or ceil()" in note for note in notes) == noted


def test_integers_are_compared_through_their_maximum_on_a2():
    plan = plan_of({"op": "gt", "shape": [1, 9], "dtype": "int32"}, [1, 9])
    x, y = np.array([[-1, 0, 1] * 3]), np.array([[-1] * 3 + [0] * 3 + [1] * 3])
    assert "compare_gt" not in [each.name for each in operations_of(plan)]
    assert np.array_equal(interpret(plan, {"x": x, "y": y})["out"], x > y)


@pytest.mark.parametrize(
    ("chip", "keys", "names", "temporaries"),
    [
        ("910b2", {"op": "add", "dtype": "float16"}, "add", 0),
        ("910b2", {"op": "add", "dtype": "bfloat16"}, "cast cast add cast", 2),
        ("950pr", {"op": "add", "dtype": "bfloat16"}, "add", 0),
        ("910b2", {"op": "cast", "dtype": "float32", "to": "int8"}, "trunc cast", 1),
        ("910b2", _stored("round(x)", "int8"), "cast round trunc cast", 2),
        ("910b2", _stored("floor(x / 3)", "int32"), "fill cast div floor", 2),
        ("950pr", _stored("ceil(x / 4)", "int16"), "cast muls ceil", 1),
        ("910b2", _stored("x / 3", "float16"), "muls", 0),
        ("910b2", _stored("x * torch.round(2.5) + np.rint(0.5)", "float16"), "muls adds", 1),
        ("910b2", {"op": "gelu", "dtype": "float32"}, "mul muls adds mul exp adds div", 1),
    ],
)
def test_casts_and_temporaries_are_derived(chip, keys, names, temporaries):
    plan = plan_of({**keys, "shape": [256]}, [256], chip)
    assert " ".join(each.name for each in operations_of(plan)) == names
    assert sum(buffer.role == "temporary" for buffer in plan.program().buffers) == temporaries


@pytest.mark.parametrize(("op", "passes"), [("rms_norm", 2), ("softmax", 3), ("layer_norm", 3)])
def test_rows_longer_than_a_tile_take_more_passes_in_float32(op, passes):
    workload = {"op": op, "shape": [8, 4096], "dtype": "float16"}
    for tile, expected in (([1, 4096], 1), ([1, 1024], passes)):
        plan = plan_of(workload, tile)
        assert [each.operand for each in plan.program().transfers].count("x") == expected
        assert {each.dst.dtype for each in operations_of(plan) if "reduce" in each.name} == {
            "float32"
        }


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("__import__('os').system('true')", "unknown function"),
        ("x.real", "not supported"),
        ("x +", "cannot be read"),
        ("sliu(x)", "did you mean silu"),
        ("sum(x, dim=0)", "last axis"),
        ("y = x + 1; y = y * 2", "already an input or a result"),
        ("x = sum(x)", "replaces an input"),
        ("s = x + r; y = swiglu(s)", "both whole and in halves"),
        ("swiglu(softmax(x))", "comes from a reduction"),
        ("swiglu(x) + x_left", "name of a half"),
        ("x ** y", "exponent"),
        ("1 + 2", "at least one input"),
        ("x / (1 - 1) + 1 / 0", "no finite value"),
        ("变量 + 1", "ASCII"),
        ("x" + " + x" * 100, "nested deeper"),
        ("-" * 1900 + "x", "nested deeper"),
        ("x + " * 600 + "x", "characters"),
        ("softmax(" * 55 + "x" + ")" * 55, "more operations"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, words):
    with pytest.raises(ValidationError, match=words):
        read_workload({"op": "fused", "formula": formula, "shape": [8], "dtype": "float32"})


def test_formulas_as_people_type_them():
    def time_us(formula):
        workload = {"op": "fused", "formula": formula, "shape": [64, 64], "dtype": "float32"}
        return estimate("910b2", workload, {"tile": [8, 64], "cores": 4}).time_us

    clean = time_us("x * x / sum(x)")
    assert time_us("  x^2 / torch.sum(x, dim=-1, keepdim=True);\r\n") == clean
    assert time_us("x × x / SUM（x）") == clean


def test_a_type_without_instructions_is_refused():
    with pytest.raises(InputError, match="no vector instructions for int64"):
        plan_of({"op": "add", "shape": [8], "dtype": "int64"}, [8])


def test_a_plain_operator_stands_for_its_formula():
    keys = {"shape": [64], "dtype": "float16"}
    spelled_out = read_workload({"op": "fused", "formula": "x - y", **keys})
    assert read_workload({"op": "aclnnSub", **keys}) == spelled_out
