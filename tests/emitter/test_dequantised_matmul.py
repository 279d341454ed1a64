"""The dequantised matmul on the stand-in: by Fixpipe, and by vector cores beside the cube."""

from collections import Counter

import numpy as np
import pytest

import tilewright
from cost_model import InputError
from cost_model.pricing import derive
from tests.emitter.cases import Case
from tests.emitter.checks import Generated
from tests.emitter.harness import KernelError, compile_together, program_of, run_compiled

INT8 = {"op": "matmul", "dtype": "int8", "m": 75, "n": 88, "k": 64}
SMALL = {"single_core": [48, 80, 64], "base": [32, 32, 32], "cores": 3}
IN_TURN = SMALL | {"step_k": [1, 1], "l1_depth": [2, 2], "workspace_stages": 2}
A_STAYS = SMALL | {"step_k": [2, 1], "l1_depth": [2, 2], "vector_per_cube": 1}
TOKENS = INT8 | {"dequant": "per_token", "out_dtype": "bfloat16"}
CASES = {
    "910b2": [
        (INT8 | {"dequant": "per_tensor", "bias": True}, SMALL),
        (INT8 | {"dequant": "per_channel", "out_dtype": "int8", "transpose_b": True}, SMALL),
        (INT8 | {"dequant": "per_tensor", "out_dtype": "bfloat16"}, A_STAYS),
        (TOKENS | {"batch": 2, "bias": True}, IN_TURN),
        (TOKENS | {"m": 1, "n": 96, "b_layout": "nz", "out_dtype": "float16"}, None),
    ],
    "950": [
        (INT8 | {"dequant": "per_channel"}, None),
        (INT8 | {"dequant": "per_channel", "out_dtype": "float32"}, IN_TURN),
        (TOKENS | {"transpose_a": True}, None),
    ],
}


def _textbook(workload, data):
    a, b = data["a_in"].astype(float), data["b_in"].astype(float)
    if workload.b_layout == "nz":
        b = np.concatenate(list(b[0]), axis=-1)[None]
    a, b = (
        x.swapaxes(1, 2) if t else x
        for x, t in ((a, workload.transpose_a), (b, workload.transpose_b))
    )
    scale = data["scale_in"]
    if scale.dtype == np.uint64:
        scale = (scale & np.uint64(0xFFFFE000)).astype(np.uint32).view(np.float32)
    product = (a @ b + data.get("bias_in", 0)) * scale * data.get("token_scale_in", 1)
    return np.round(product) if workload.result_dtype() == "int8" else product


@pytest.mark.parametrize("chip", CASES)
def test_it_matches_numpy_and_makes_the_priced_calls(chip, standin, tmp_path):
    kernels = [Generated(Case(chip, *each)) for each in CASES[chip]]
    texts = [program_of(each.files) for each in kernels]
    compile_together(texts, kernels[0].chip.arch.id, standin, tmp_path)
    for number, kernel in enumerate(kernels):
        data, log = run_compiled(kernel.files, tmp_path / str(number), ("../demo", str(number)))
        np.testing.assert_allclose(data["c_out"], _textbook(kernel.workload, data))
        if kernel.tiling.handoff == "ub":
            continue  # The generated kernel goes through GM instead.
        kernel.verify()
        traffic = derive(kernel.chip, kernel.program)
        stored = sum(c["bursts"] * c["burst_bytes"] for c in log.copies if c["is_store"])
        assert stored == pytest.approx(sum(each.moved_bytes for each in traffic.all_stores))
        made = Counter(call["name"] for call in log.computes)
        assert made["Mmad"] == next(step.calls for step in traffic.steps if step.name == "Mmad")


def test_the_stand_in_notices_a_missing_or_early_flag(standin, tmp_path):
    kernel = Generated(Case("910b2", TOKENS, IN_TURN))
    faults = {
        ("AscendC::CrossCoreWaitFlag(8);", ""): "another core",
        ("CrossCoreSetFlag<2, PIPE_FIX>(8)", "CrossCoreSetFlag<2, PIPE_FIX>(7)"): "hang",
        ("CrossCoreSetFlag<2, PIPE_MTE2>", "CrossCoreSetFlag<2, PIPE_S>"): "another core read",
    }
    texts = [program_of(kernel.files).replace(*change) for change in faults]
    compile_together(texts, kernel.chip.arch.id, standin, tmp_path)
    for number, message in enumerate(faults.values()):
        with pytest.raises(KernelError, match=message):
            run_compiled(kernel.files, tmp_path / str(number), ("../demo", str(number)))


@pytest.mark.parametrize(
    ("workload", "tiling", "words"),
    [
        (INT8 | {"epilogue": "relu(c)"}, None, "an epilogue"),
        (INT8 | {"dtype": "float16", "b_dtype": "int4"}, None, "quantised weights"),
        (INT8 | {"dtype": "fp8"}, None, "FP8"),
        (
            {"op": "grouped_matmul", "dtype": "half", "group_sizes": [3, 5], "n": 64, "k": 64},
            None,
            "grouped",
        ),
        (INT8, SMALL | {"single_core": [48, 80, 32]}, "split k"),
    ],
)
def test_the_rest_is_refused_plainly(workload, tiling, words):
    with pytest.raises(InputError, match=f"cannot.*{words}.*yet"):
        tilewright.generate("950", workload, tiling)
