"""The row kernels of an LLM layer: their operands, their traffic and their refusals."""

import numpy as np
import pytest

from cost_model import InputError, Tiling, estimate, find_chip, recommend
from cost_model.program import scalar_arguments
from cost_model.search import resolve_tiling
from cost_model.workloads import read_workload
from cost_model.workloads.formula.sines import sine

ROWS = {"shape": [64, 512], "dtype": "float16"}
NORM = "x * rsqrt(mean(x * x) + eps)"


def program_of(tile, **keys):
    tiling = Tiling(tile=tile, cores=4)
    return resolve_tiling(find_chip("910b2"), read_workload(ROWS | keys), tiling)[1]


@pytest.mark.parametrize(
    ("keys", "tensors"),
    [
        ({"op": "AddRmsNormBias"}, "x1 x2 gamma beta y rstd x"),
        ({"op": "add_rms_norm_dynamic_quant"}, "x1 x2 gamma y1 x scale1"),
        ({"op": "DynamicQuant", "smooth": True}, "x smooth_scales y scale"),
        ({"op": "DequantSwigluQuant", "dtype": "int32"}, "x weight_scale activation_scale y scale"),
        ({"op": "ApplyRotaryPosEmb", "k_shape": [64, 512], "in_place": True}, "query key cos sin"),
        ({"op": "ScatterNdUpdate", "indices": 3}, "var indices updates"),
        ({"op": "ZerosLike"}, "y"),
        ({"op": "fused", "formula": "dynamic_quant(swiglu(c))"}, "c out scale"),
        ({"op": "fused", "formula": "x += r"}, "x r"),
    ],
)
def test_operands_have_the_names_and_order_of_the_vendor(keys, tensors):
    assert [each.name for each in read_workload(ROWS | keys).tensors()] == tensors.split()


@pytest.mark.parametrize(
    ("keys", "tile", "elements"),
    [
        ({"op": "swiglu"}, [8, 256], 64 * 512),
        ({"op": "rope", "shape": [8, 4, 64], "k_shape": [8, 2, 64]}, [2, 2, 64], 8 * 8 * 64),
        ({"op": "rope", "shape": [8, 4, 64], "rotary_dim": 32, "in_place": True}, [2, 4, 32], 1536),
        ({"op": "softmax", "shape": [4, 9, 5, 8], "axis": 1}, [1, 3, 5, 8], 4 * 9 * 40),
        ({"op": "fill"}, [8, 512], 0),
    ],
)
def test_each_input_crosses_hbm_once(keys, tile, elements):
    """The small outputs stay in L2 until the task has ended."""
    tiling = {"tile": tile, "cores": 4}
    one = estimate("910b2", {"op": "load", **ROWS}, {"tile": [8, 512], "cores": 4})
    found = estimate("910b2", ROWS | keys, tiling)
    assert found.terms.gm_bandwidth.us == pytest.approx(
        one.terms.gm_bandwidth.us * elements / 2**15
    )


def test_the_second_half_is_copied_from_the_middle_of_each_row():
    best = recommend("910b2", {"op": "swiglu", **ROWS}, fixed={"tile": [8, 256]}).best
    starts = {each.operand: each.calls[0].src_offset_bytes for each in best.copies}
    assert (starts["x_left"], starts["x_right"]) == (0, 512)


@pytest.mark.parametrize(
    ("keys", "scalars"),
    [
        ({"op": "add_rms_norm", "eps": "1e-5"}, {"epsilon": 1e-5}),
        ({"op": "layer_norm"}, {"epsilon": 1e-5}),
        ({"op": "fused", "formula": NORM}, {"eps": 1e-6}),
        ({"op": "fused", "formula": NORM, "operands": {"eps": {"shape": [1]}}}, {}),
        ({"op": "fused", "formula": "x - sigma * eps"}, {}),
        ({"op": "fused", "formula": "x * a + x * b + 0", "scalars": "a=0，b：0"}, {"a": 0, "b": 0}),
    ],
)
def test_scalars_stay_named_arguments_of_the_program(keys, scalars):
    found = scalar_arguments(program_of([8, 512], **keys))
    assert {each.name: float(each) for each in found} == scalars


def test_an_input_is_replaced_only_in_the_last_pass_over_it():
    program = program_of([1, 128], op="fused", formula=f"x = x + r; y = {NORM}")
    assert [each.is_load for each in program.transfers if each.operand == "x"] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize("is_cosine", [False, True])
def test_sines_are_accurate_in_float32_up_to_large_angles(is_cosine):
    with_scalar = {"muls": np.multiply, "adds": np.add}
    plain = {"mul": np.multiply, "sub": np.subtract, "floor": np.floor, "round": np.round}

    def emit(op, *sources, scalar=None):
        return (
            plain[op](*sources) if scalar is None else with_scalar[op](*sources, np.float32(scalar))
        )

    angles = np.linspace(-1e5, 1e5, 200_003, dtype=np.float32)
    exact = (np.cos if is_cosine else np.sin)(angles.astype(float))
    assert np.abs(sine(emit, angles, is_cosine=is_cosine) - exact).max() < 1e-6


def test_temporaries_that_do_not_fit_take_bands_of_rows_unless_a_tiling_is_recommended():
    workload = {"op": "layer_norm", "shape": [96, 1024], "dtype": "float16"}
    tiling = {"tile": [16, 1024], "cores": 2, "buffers": 2}
    memory = estimate("910b2", workload, tiling).memory["ub"]
    assert memory.used_bytes <= memory.usable_bytes
    with pytest.raises(InputError, match="nothing fits"):
        recommend("910b2", workload, fixed=tiling)
    with pytest.raises(InputError, match="more than the 196608 B"):
        estimate("910b2", workload, tiling | {"tile": [24, 1024]})


@pytest.mark.parametrize("keys", [{"shape": [2, 100_000]}, {"shape": [4096, 64], "axis": 0}])
def test_cores_share_a_softmax_on_a_chip_without_data_copy_pad(keys):
    assert recommend("310p3", ROWS | {"op": "softmax", **keys}).best.tiling.cores > 2


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"op": "add", "axis": 0}, "axis does not apply to add"),
        ({"op": "softmax", "axis": 2}, "use -2 to 1"),
        ({"op": "dynamic_quant", "dtype": "int8"}, "one of float16"),
        ({"op": "rope", "rotary_dim": 33}, "use 34"),
        ({"op": "rope", "rotary_dim": 1024}, "less than rotary_dim"),
        ({"op": "rope", "k_shape": [512]}, "k_shape has 1 axes"),
        ({"op": "rope", "cos_shape": [63, 512]}, "does not broadcast"),
        ({"op": "fill", "value": 1e6}, "does not fit float16"),
        ({"op": "fused", "formula": "x * a", "scalars": {"b": 1}}, "does not use it"),
        ({"op": "fused", "formula": "x * a", "scalars": "a"}, "write it like eps=1e-6"),
        ({"op": "fused", "formula": "x += r", "strides": [1024, 1]}, "must be dense"),
    ],
)
def test_bad_keys_are_refused_with_their_cause(keys, words):
    with pytest.raises(ValueError, match=words):
        read_workload(ROWS | keys)
