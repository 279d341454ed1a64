"""Formulas that round: the kernel's exact values, and a check that passes only right ones."""

import numpy as np
import pytest

from tests.emitter.cases import Case
from tests.emitter.checks import Generated
from tests.emitter.harness import KernelError, execute, run_script, write_project

QUANTISED = {"q": "int8", "s": "float32"}
SWIGLU = "_h = silu(x) * y; s = max(abs(_h)) / 127; "


def _generated(formula, types, chip="910b2", dtype="float16", shape=(16, 500)):
    operands = {name: {"dtype": each} for name, each in types.items()}
    workload = {"op": "fused", "formula": formula, "operands": operands}
    tiling = {"tile": [2, shape[1]], "cores": 2}
    return Generated(Case(chip, {**workload, "dtype": dtype, "shape": shape}, tiling))


def _outputs(folder, types, **inputs):
    """Runs the compiled kernel again, on other inputs."""
    for name, values in inputs.items():
        values.tofile(folder / f"input/{name}.bin")
    execute(folder)
    return {name: np.fromfile(folder / f"output/{name}.bin", each) for name, each in types.items()}


@pytest.mark.parametrize("chip", ["910b2", "950pr"])
def test_every_rounding_equals_numpys(chip, standin, tmp_path):
    types = {"a": "int8", "b": "uint8", "c": "int32", "d": "float32", "e": "int8", "f": "bool"}
    formula = "a = round(x); b = ceil(x); c = floor(x / 41); d = round(x) / 2; e = x; f = x"
    generated = _generated(formula, types, chip, "float32", (4, 1000))
    generated.run(standin, tmp_path)
    generated.lint()
    # Whole numbers and ties, also past both ends of 8 bits, and neighbours that float16 loses.
    halves = np.arange(-660, 660) / 2
    x = np.resize([*halves, *(halves - 1e-3), *(halves + 1e-3), 1e6, -1e6], 4000).astype("float32")
    found = _outputs(tmp_path, types, x=x)
    expected = {
        "a": np.round(x).clip(-128, 127),
        "b": np.ceil(x).clip(0, 255),
        "c": np.floor(x / np.float32(41)),
        "d": np.round(x) / 2,
        "e": np.trunc(x).clip(-128, 127),
        "f": x != 0,
    }
    for name, values in expected.items():
        np.testing.assert_array_equal(found[name], values, name)


def test_dynamic_quantisation_equals_numpys(standin, tmp_path):
    _generated("s = max(abs(x)) / 127; q = round(x / s)", QUANTISED).run(standin, tmp_path)
    x = np.random.default_rng(0).normal(size=(16, 500)).astype("float16")
    x[:, 0] = np.abs(x).max(axis=-1) / 2  # At 63.5, the last bit of s decides.
    found = _outputs(tmp_path, QUANTISED, x=x)
    s = np.abs(x.astype("float32")).max(axis=-1, keepdims=True) / np.float32(127)
    np.testing.assert_array_equal(found["s"], s.ravel())
    np.testing.assert_array_equal(found["q"], np.round(x / s).ravel())


@pytest.mark.parametrize("store", ["q = _h / s", "q = clamp(round(_h / s), -127, 127)"])
def test_swiglu_with_quantisation_passes_its_own_check(store, standin, tmp_path):
    _generated(SWIGLU + store, QUANTISED, shape=(16, 1000)).run(standin, tmp_path)


def test_8_bit_inputs_lose_no_bits_on_the_way_to_a_wider_output(standin, tmp_path):
    types = {"p": "int32", "d": "float32"}
    _generated("p = x * x; d = x * 0.1", types, dtype="int8", shape=(2, 128)).run(standin, tmp_path)
    x = np.arange(-128, 128)
    np.testing.assert_array_equal(_outputs(tmp_path, types, x=x.astype("int8"))["p"], x * x)


def _verify(folder, formula, types, results):
    """The generated check, on outputs that `results` makes from the inputs in float32."""
    write_project(_generated(formula, types).files, folder)
    data = run_script(folder, "gen_data")
    inputs = {name[:-3]: data[name].astype("float32") for name in data if name.endswith("_in")}
    for name, values in results(**inputs).items():
        values.astype(types[name]).tofile(folder / f"output/{name}.bin")
    run_script(folder, "verify_result")


def _swiglu(to_whole):
    def results(x, y):
        h = x / (1 + np.exp(-x)) * y
        s = np.abs(h).max(axis=-1, keepdims=True) / 127
        return {"s": s, "q": to_whole(h / s)}

    return results


def _one_off(values):
    rounded = np.round(values)
    rounded.flat[np.argmin(np.abs(values - 20))] += 1
    return rounded


def _thirds(x):
    """As a kernel whose division is low in the last bit."""
    return x / 3 * np.float32(1 - 2**-23)


@pytest.mark.parametrize(
    ("formula", "types", "right", "wrong"),
    [
        (SWIGLU + "q = round(_h / s)", QUANTISED, _swiglu(np.round), _swiglu(np.trunc)),
        (SWIGLU + "q = round(_h / s)", QUANTISED, _swiglu(np.round), _swiglu(_one_off)),
        (SWIGLU + "q = _h / s", QUANTISED, _swiglu(np.trunc), _swiglu(np.float16)),
        (
            "q = round(x * 4)",
            {"q": "int8"},
            lambda x: {"q": np.round(x * 4)},
            lambda x: {"q": np.floor(x * 4 + 0.5)},
        ),
        (
            "y = floor(x / 3 * 8) * 3",
            {"y": "float16"},
            lambda x: {"y": np.floor(_thirds(x) * 8) * 3},
            lambda x: {"y": x * np.nan},
        ),
        (
            "f = x / 3 >= y",
            {"f": "bool"},
            lambda x, y: {"f": _thirds(x) >= y},
            lambda x, y: {"f": x / 4 >= y},
        ),
    ],
    ids=["truncated", "one element", "through half", "ties up", "NaN", "comparison"],
)
def test_the_check_tells_right_from_wrong(formula, types, right, wrong, tmp_path):
    _verify(tmp_path, formula, types, right)
    with pytest.raises(KernelError, match="are wrong"):
        _verify(tmp_path, formula, types, wrong)


def test_a_division_by_zero_passes_the_check(standin, tmp_path):
    _generated("q = round(x / y)", {"q": "int8"}, "950pr").run(standin, tmp_path)
