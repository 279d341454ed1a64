import math

import numpy as np
import pytest

from cost_model import TilingError, estimate, find_chip, recommend
from cost_model.calibration.runs import published_runs
from cost_model.copies import read_call, validate
from cost_model.dtypes import size_of
from cost_model.passes import legal
from cost_model.program import Purpose
from cost_model.search import lower
from cost_model.search.ranking import TIE
from cost_model.tiling import Candidates, Tiling
from cost_model.workloads import read_workload
from cost_model.workloads.matmul.blockings import Blockings

SQUARE = {"op": "matmul", "m": 8192, "n": 8192, "k": 8192, "dtype": "float16", "transpose_b": True}
TUNED = {"single_core": [2048, 1536, 8192], "base": [128, 256, 64], "cores": 24}
FULL_L1 = {"step_k": [8, 4], "l1_depth": [16, 8]}


@pytest.mark.parametrize(
    ("chip", "group", "areas"), [("910b1", "a2-mm8k", 128 * 256), ("950pr", "950-mm8k", 256 * 256)]
)
def test_the_large_square_is_as_good_as_the_vendors_and_looks_like_it(chip, group, areas):
    best = recommend(chip, SQUARE).best
    for run in (run for run in published_runs() if run.group == group):
        assert best.estimate.time_us <= TIE * estimate(chip, SQUARE, run.tiling).time_us
    tiling = best.tiling
    assert (tiling.base[0] * tiling.base[1], tiling.base[2]) == (areas, 64)
    assert tiling.cores == find_chip(chip).cube_cores
    assert tiling.l1_depth == tuple(2 * step for step in tiling.step_k)
    assert best.estimate.roofline.bound == "compute"


@pytest.mark.parametrize("name", ["910b3", "950pr"])
@pytest.mark.parametrize(
    "keys",
    [
        {"m": 1, "n": 11008, "k": 4096, "dtype": "bfloat16"},
        {"m": 1000, "n": 999, "k": 777, "dtype": "int8", "bias": True, "out_dtype": "float16"},
        {"m": 300, "n": 48, "k": 5000, "dtype": "float32", "transpose_a": True},
        {"m": 128, "n": 128, "k": 64, "dtype": "float16", "batch": 96, "b_layout": "nz"},
        {"m": 65536, "n": 4096, "k": 4096, "dtype": "float16"},
    ],
)
def test_the_emitted_fields_are_legal(name, keys):
    chip, size = find_chip(name), size_of(keys["dtype"])
    best = recommend(chip, {"op": "matmul", **keys}).best
    cube = best.cube
    t, arch = cube.tiling, chip.arch
    grid = math.ceil(t["M"] / t["singleCoreM"]) * math.ceil(t["N"] / t["singleCoreN"])
    assert t["usedCoreNum"] == grid <= chip.cube_cores
    assert (t["N"], t["singleCoreK"]) == (keys["n"], t["Ka"])
    assert (t["Ka"] < keys["k"]) == bool(best.tiling.split_k)
    assert t["baseM"] * t["baseK"] * size * t["dbL0A"] <= arch.l0a_bytes
    assert t["baseN"] * t["baseK"] * size * t["dbL0B"] <= arch.l0b_bytes
    assert t["baseM"] * t["baseN"] * 4 * t["dbL0C"] <= arch.l0c_bytes
    assert {t["depthA1"] / t["stepKa"], t["depthB1"] / t["stepKb"]} <= {1, 2}
    in_l1 = (t["baseM"] * t["depthA1"] + t["baseN"] * t["depthB1"]) * t["baseK"] * size
    assert in_l1 + t["isBias"] * t["baseN"] * 4 <= arch.l1_usable_bytes
    assert t["baseM"] % 16 == t["baseN"] % 16 == t["baseK"] % max(16, 32 // size) == 0
    fewer, more = sorted(math.ceil(t["Ka"] / (t["baseK"] * t[s])) for s in ("stepKa", "stepKb"))
    assert more % fewer == 0
    for call in (*cube.load_data, cube.fixpipe):
        assert not validate(read_call(chip, call.api, call.dtype, call.src, call.dst, call.params))


@pytest.mark.parametrize("name", ["910b2", "950pr"])
@pytest.mark.parametrize(
    "keys",
    [
        {"dtype": "float16"},
        {"dtype": "int8", "bias": True, "transpose_a": True},
        {"dtype": "float32", "bias": True, "transpose_b": True},
    ],
)
def test_the_search_filters_blockings_as_the_legality_pass_does(name, keys):
    chip = find_chip(name)
    matmul = read_workload({"op": "matmul", "m": 4096, "n": 4096, "k": 3000, **keys})
    blockings, draw = Blockings(matmul, chip, Tiling()), np.random.default_rng(0).integers
    base, steps = draw(1, 17, (3, 20_000)) * blockings.granule, draw(1, 9, (2, 20_000))
    depths = steps * draw(1, 3, steps.shape)
    sizes = {"base": tuple(base), "step_k": tuple(steps), "l1_depth": tuple(depths)}
    candidates = Candidates(matmul.default_view(), matmul.default_view(), 1, **sizes)
    allowed = legal(lower(chip, matmul, candidates), Purpose.RECOMMEND)
    assert 100 < allowed.sum() < allowed.size - 100
    # The filter leaves the bias table to the pass.
    bias_fits = base[1] * 4 * matmul.bias <= chip.arch.bias_table_bytes
    kept = blockings.are_legal(np.vstack([base, steps, depths]))
    assert np.array_equal(kept & bias_fits, allowed)


def test_thin_shapes_are_marked_as_extrapolated():
    thin = recommend("910b1", SQUARE | {"m": 8}).best.estimate
    assert (thin.extrapolated, thin.evidence, thin.bottleneck) == (True, "inferred", "hbm")
    assert not estimate("910b1", SQUARE, TUNED).extrapolated


@pytest.mark.parametrize(
    ("change", "rule", "words"),
    [
        ({"base": [256, 256, 64]}, "buffer-overflow", "L0C"),
        ({"base": [128, 256, 256]}, "buffer-overflow", "L0B"),
        ({"step_k": [8, 8], "l1_depth": [16, 16]}, "buffer-overflow", "L1"),
        ({"base": [100, 256, 64]}, "matmul-constraint", "use 112"),
        ({"step_k": [4, 4], "l1_depth": [6, 8]}, "matmul-constraint", "not a multiple of 4"),
        ({"cores": 25}, "too-many-cores", "24 cube cores"),
    ],
)
def test_a_tiling_that_cannot_run_is_refused(change, rule, words):
    with pytest.raises(TilingError, match=words) as refusal:
        estimate("910b1", SQUARE, TUNED | change)
    assert refusal.value.rule == rule


def test_int8_takes_whole_groups_of_32_along_k_in_l1():
    int8 = SQUARE | {"dtype": "int8", "transpose_b": False}
    tiling = TUNED | {"base": [256, 128, 48], "step_k": [14, 14], "l1_depth": [28, 28]}
    with pytest.raises(TilingError, match=f"= {(256 + 128) * 64 * 28} B") as refusal:
        estimate("910b2", int8, tiling)
    assert refusal.value.rule == "buffer-overflow"


@pytest.mark.parametrize(("chip", "reserved"), [("910b2", 128), ("950pr", 0)])
def test_an_estimate_accepts_a_full_l1_and_says_what_is_usable(chip, reserved):
    l1 = estimate(chip, SQUARE, TUNED | FULL_L1).memory["l1"]
    assert (l1.used_bytes, l1.usable_bytes) == (2**19, 2**19 - reserved)


def test_a_recommendation_stays_out_of_reserved_l1():
    with pytest.raises(TilingError, match="128 B more than the 524160 B") as refusal:
        recommend("910b2", SQUARE, fixed=TUNED | FULL_L1)
    assert refusal.value.rule == "reserved-memory"


@pytest.mark.parametrize(
    ("steps", "gains"), [([8, 1], False), ([1, 8], False), ([8, 8], False), ([2, 1], True)]
)
def test_staggering_gains_nothing_where_the_longer_step_covers_k(steps, gains):
    workload = SQUARE | {"m": 16, "n": 384, "k": 512}
    tiling = {"single_core": [16, 16, 512], "base": [16, 16, 64], "cores": 24, "step_k": steps}
    same, staggered = (
        estimate("910b2", workload, tiling | {"core_order": order}).time_us
        for order in ("same", "staggered")
    )
    assert staggered < same if gains else staggered == same


def one_block(chip, dtype, base, turned, **keys):
    """40 x 50 x 70 is the shape of the vendor's LoadData samples."""
    workload = {"op": "matmul", "m": 40, "n": 50, "k": 70, "dtype": dtype}
    workload |= {"transpose_a": turned, "transpose_b": not turned, **keys}
    fixed = {"single_core": [workload[axis] for axis in "mnk"], "base": base, "cores": 1}
    return recommend(chip, workload, fixed=fixed).best.cube


def summary(call):
    """The parameters that are not 0 in order, then the issues and their steps in fractals."""
    sizes = [value for value in call.params.values() if type(value) is int and value]
    return (*sizes, call.issues, call.src_step_bytes // 512, call.dst_step_bytes // 512)


# Worked from asc-devkit's samples load_data_l12l0 and load_data_2dv2_l12l0.
@pytest.mark.parametrize(
    ("chip", "dtype", "k", "turned", "a", "b"),
    [
        ("910b2", "float16", 70, False, (5, 3, 3, 1, 5), (4, 1, 5, 4, 4)),
        ("910b2", "float16", 70, True, (5, 1, 3, 5, 5), (4, 5, 5, 1, 4)),
        ("310p3", "float16", 70, True, (5, 1, 3, 5, 5), (4, 5, 5, 1, 4)),
        ("910b2", "int8", 70, False, (3, 3, 3, 1, 3), (4, 1, 3, 4, 4)),
        ("910b2", "int8", 90, True, (3, 1, 2, 2, 6, 6), (2, 3, 1, 3, 2, 4)),
        ("910b2", "float32", 78, True, (1, 80, 40, 40, 80, 1, 0, 0), (1, 80, 56, 56, 80, 1, 0, 0)),
        ("950pr", "float16", 70, False, (3, 5, 3, 3, 1, 0, 0), (4, 5, 4, 4, 1, 0, 0)),
        ("950pr", "float16", 70, True, (5, 3, 5, 3, 1, 0, 0), (5, 4, 5, 4, 1, 0, 0)),
        ("950pr", "float32", 70, True, (5, 6, 5, 3, 1, 0, 0), (5, 8, 5, 4, 1, 0, 0)),
        ("950pr", "int8", 90, True, (2, 2, 6, 3, 3, 2, 3), (2, 2, 6, 4, 3, 2, 4)),
    ],
)
def test_loads_are_those_of_the_vendors_samples(chip, dtype, k, turned, a, b):
    cube = one_block(chip, dtype, [64, 64, 96], turned, k=k)
    assert tuple(map(summary, cube.load_data)) == (a, b)


@pytest.mark.parametrize(
    ("chip", "dtype", "keys", "operands"),
    [
        ("310p3", "int8", {"m": 64, "n": 64, "k": 96}, ""),
        ("910a", "int8", {"k": 96}, ""),
        ("950pr", "int8", {"k": 70}, ""),
        ("910b2", "int8", {"k": 96, "n": 48}, "a"),
        ("910b2", "float32", {"k": 70}, "b"),
    ],
)
def test_a_load_with_no_known_form_is_left_out(chip, dtype, keys, operands):
    cube = one_block(chip, dtype, [64, 64, 96], True, **keys)
    assert "".join(call.operand for call in cube.load_data) == operands


@pytest.mark.parametrize(("out", "scalar"), [("int8", 0x40003F800000), ("float16", 0x3F800000)])
def test_int8_output_sets_the_sign_bit_of_the_scale(out, scalar):
    cube = one_block("910b2", "int8", [64, 64, 96], False, out_dtype=out)
    assert cube.fixpipe.params["deqScalar"] == scalar


def test_a_ragged_tile_without_a_direct_copy_is_named_and_left_out():
    reply = recommend("310p3", {"op": "matmul", "m": 100, "n": 99, "k": 77, "dtype": "int8"})
    assert any("no direct copy" in remark for remark in reply.assumptions)


def test_a_work_item_never_splits_a_column_group_of_nz():
    int8 = {"op": "matmul", "m": 64, "n": 1120, "k": 512, "dtype": "int8", "b_layout": "nz"}
    assert recommend("910b2", int8).best.tiling.single_core[1] % 32 == 0
    with pytest.raises(TilingError, match="use 64"):
        estimate("910b2", int8, {"single_core": [64, 48, 512], "base": [64, 64, 64], "cores": 24})
