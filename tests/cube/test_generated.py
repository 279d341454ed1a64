"""A generated matmul, read back from its source, costs what its tiling costs."""

import pytest

import tilewright

CASES = {
    "large": ((4096, 4096, 4096), {}, ([512, 1024, 4096], [128, 256, 64], [4, 4], 20)),
    "thin": ((16, 4096, 4096), {}, ([16, 256, 4096], [16, 256, 64], [4, 4], 16)),
    "small": ((64, 64, 64), {}, ([32, 64, 64], [32, 64, 64], [1, 1], 2)),
    "batched": ((128, 128, 128), {"batch": 40}, ([128, 128, 128], [128, 128, 64], [2, 1], 20)),
    "tails": (
        (1000, 777, 1500),
        {"transpose_b": True, "bias": True},
        ([256, 208, 1500], [128, 208, 64], [4, 2], 16),
    ),
    "bias": (
        (1024, 512, 256),
        {"bias": True},
        ([512, 256, 256], [128, 256, 64], [2, 2], 4),
    ),
    "nz": (
        (2048, 1024, 256),
        {"dtype": "int8", "b_layout": "nz"},
        ([512, 256, 256], [128, 128, 256], [1, 1], 16),
    ),
}


@pytest.mark.parametrize("chip", ["910b2", "950pr"])
@pytest.mark.parametrize("name", CASES)
def test_a_generated_matmul_costs_its_tiling(name, chip):
    sizes, keys, (single_core, base, step_k, cores) = CASES[name]
    workload = {"op": "matmul", "dtype": "float16", **dict(zip("mnk", sizes, strict=True)), **keys}
    tiling = {"single_core": single_core, "base": base, "step_k": step_k, "cores": cores}
    tiling |= {"l1_depth": [2 * step for step in step_k], "core_order": "same", "l2_slices": 1}
    tiling |= {"l2_bypass": False}
    files = tilewright.generate(chip, workload, tiling).files
    (case,) = tilewright.inspect(chip, files=files[:1]).cases
    assert case.coverage.complete
    assert [each.rule for each in case.findings if each.severity == "error"] == []
    expected_us = tilewright.estimate(chip, workload, tiling).time_us
    assert case.estimate.time_us == pytest.approx(expected_us, rel=0.05)
