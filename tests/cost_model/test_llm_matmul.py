"""Quantised and grouped matmul, epilogues and a split k."""

import math
import re
from collections import Counter

import numpy as np
import pytest

from app.answers import answer_lint
from app.web.trial import answer_trial
from cost_model import InputError, Tiling, TilingError, estimate, find_chip, recommend
from cost_model.answers import EstimateRequest
from cost_model.pricing import derive
from cost_model.program.verifier import faults_in
from cost_model.search import resolve_tiling
from cost_model.workloads import read_workload
from tilewright.linter.request import LintRequest

PLAIN = {"op": "matmul", "m": 1000, "n": 4096, "k": 1024, "dtype": "float16"}
TOKENS = PLAIN | {"dtype": "int8", "dequant": "per_token", "out_dtype": "bfloat16"}
WEIGHTS = PLAIN | {"m": 16, "b_dtype": "int8", "dequant": "per_channel"}
SIZES = [300, 0, 17, 128, 0, 1]
GROUPED = {"op": "grouped_matmul", "group_sizes": SIZES, "n": 1024, "k": 1024, "dtype": "bf16"}
SWIGLU = GROUPED | {"dtype": "int8", "dequant": "per_token", "epilogue": "dynamic_quant(swiglu(c))"}
TILING = {
    "single_core": [256, 512, 1024],
    "base": [128, 256, 64],
    "step_k": [2, 2],
    "l1_depth": [4, 4],
    "cores": 8,
}


def _program(chip, workload, **changes):
    tiling = Tiling(**TILING | changes)
    return resolve_tiling(find_chip(chip), read_workload(workload), tiling)[1]


def _traffic(chip, workload, **changes):
    return derive(find_chip(chip), _program(chip, workload, **changes))


def _bytes(traffic, kind="moved_bytes"):
    found = Counter()
    for group in traffic.groups:
        for each in (*group.loads, *group.stores):
            found[each.operand, each.src, each.dst] += getattr(each, kind)
    return found


def _time_us(chip, workload, **changes):
    return estimate(chip, workload, TILING | changes).time_us


def test_accumulators_go_through_gm_on_a2_and_directly_on_950():
    accumulators = 1000 * 4096 * 4
    on_a2, on_950 = (_bytes(_traffic(chip, TOKENS)) for chip in ("910b2", "950"))
    assert on_a2["workspace", "l0c", "gm"] == on_a2["workspace", "gm", "ub"] == accumulators
    assert on_950["workspace", "l0c", "ub"] == accumulators
    assert not on_950["workspace", "gm", "ub"]
    assert on_a2["c", "ub", "gm"] == on_950["c", "ub", "gm"] == accumulators / 2
    assert _bytes(_traffic("950", TOKENS, handoff="gm"))["workspace", "gm", "ub"] == accumulators


def test_fixpipe_scales_by_channel_without_vector_cores():
    workload = TOKENS | {"dequant": "per_channel", "out_dtype": "float16"}
    assert not _traffic("910b2", workload).partners
    assert recommend("910b2", workload).best.cube.fixpipe.params["quantPre"] == "VDEQF16"
    assert _traffic("910b2", workload | {"out_dtype": "bfloat16"}).partners


@pytest.mark.parametrize(("b_dtype", "size"), [("int8", 1), ("int4", 0.5)])
@pytest.mark.parametrize("keys", [{}, {"transpose_b": True}, {"b_layout": "nz"}])
def test_quantised_weights_cross_hbm_at_their_own_size(b_dtype, size, keys):
    workload, weights = WEIGHTS | {"b_dtype": b_dtype} | keys, 4096 * 1024
    assert _bytes(_traffic("910b2", workload), "unique_bytes")["b", "gm", "ub"] == weights * size
    assert _bytes(_traffic("910b2", workload))["workspace", "gm", "l1"] == weights * 2
    assert _bytes(_traffic("950", workload))["workspace", "ub", "l1"] == weights * 2


def test_an_epilogue_hides_behind_a_long_k_and_not_behind_a_short_one():
    def cost(k):
        item = {"single_core": [256, 512, k]}
        plain = PLAIN | {"m": 4096, "k": k}
        fused = _time_us("910b2", plain | {"epilogue": "gelu(c)"}, **item)
        return fused / _time_us("910b2", plain, **item)

    assert 0.99 < cost(8192) < 1.02
    assert cost(128) > 1.5


def test_one_slot_or_one_vector_core_is_slower():
    workload = TOKENS | {"epilogue": "gelu(c)", "m": 4096, "k": 256}
    changes = ({}, {"workspace_stages": 1}, {"workspace_stages": 1, "vector_per_cube": 1})
    pipelined, in_turn, alone = (_time_us("910b2", workload, **each) for each in changes)
    assert pipelined * 1.05 < in_turn < alone / 1.3


def test_groups_are_counted_with_their_tails_and_without_the_empty_ones():
    traffic, sizes = _traffic("910b2", GROUPED), [size for size in SIZES if size]
    blocks = sum(math.ceil(size / 128) for size in sizes)
    assert _bytes(traffic, "unique_bytes")["b", "gm", "l1"] == len(sizes) * 1024 * 1024 * 2
    assert _bytes(traffic)["b", "gm", "l1"] == pytest.approx(blocks * 1024 * 1024 * 2)
    assert _bytes(traffic)["c", "l0c", "gm"] == sum(sizes) * 1024 * 2
    mmad = next(step for step in traffic.steps if step.name == "Mmad")
    assert mmad.calls == blocks * 4 * 16
    assert mmad.repeats == sum(math.ceil(size / 16) for size in sizes) * 64 * 64
    assert _time_us("910b2", GROUPED) == _time_us("910b2", GROUPED | {"group_sizes": sizes})


@pytest.mark.parametrize("item", [(128, 256), (512, 1024), (1024, 2048), (2048, 512)])
def test_the_busiest_core_is_near_that_of_dealing_every_work_item(item):
    ratios = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        sizes = rng.multinomial(16384, rng.dirichlet([1.0] * 32)).tolist()
        heights = [min(item[0], size - row) for size in sizes for row in range(0, size, item[0])]
        blocks = np.repeat(np.ceil(np.array(heights) / 128), 8192 // item[1])
        dealt = max(blocks[core::24].sum() for core in range(24)) / blocks.sum()
        workload = GROUPED | {"group_sizes": sizes, "n": 8192}
        nest = _program("910b2", workload, single_core=[*item, 1024], cores=24).nest
        ratios.append(nest.busiest.share / dealt)
    assert np.mean(ratios) == pytest.approx(1, abs=0.08)


def test_whole_rows_are_quantised_after_a_barrier():
    traffic = _traffic("950", SWIGLU)
    assert [each.hand_over.order for each in traffic.partners] == ["after barrier"]
    stored = _bytes(traffic)
    assert (stored["c", "ub", "gm"], stored["c_scale", "ub", "gm"]) == (446 * 512, 446 * 4)


@pytest.mark.parametrize("n", [9000, 12288, 36864])
@pytest.mark.parametrize("k", [1024, 512])
def test_rows_that_are_too_long_for_ub_take_several_passes(n, k):
    tiling = TILING | {"single_core": [256, 512, k]}
    ub = estimate("910b2", SWIGLU | {"n": n}, tiling).memory["ub"]
    assert ub.used_bytes <= ub.usable_bytes


def test_k_is_split_only_where_that_saves_enough():
    deep = TOKENS | {"m": 128, "n": 256, "k": 16384, "transpose_b": True}
    best = recommend("910b3", deep).best
    whole = recommend("910b3", deep, fixed={"split_k": False}).best
    assert (best.tiling.split_k, whole.tiling.split_k) == (True, None)
    assert best.tiling.single_core[2] < 16384 == whole.tiling.single_core[2]
    assert best.estimate.time_us < 0.95 * whole.estimate.time_us
    assert estimate("910b3", deep, best.tiling) == best.estimate
    assert recommend("910b3", deep, fixed=best.tiling).best.tiling == best.tiling
    assert not recommend("910b3", deep | {"k": 2048}).best.tiling.split_k


def test_a_split_k_writes_and_adds_each_part():
    traffic = _traffic("910b2", PLAIN, single_core=[256, 512, 384])
    moved = _bytes(traffic)
    assert moved["workspace", "l0c", "gm"] == moved["workspace", "gm", "ub"] == 3 * 1000 * 4096 * 4
    assert moved["a", "gm", "l1"] == _bytes(_traffic("910b2", PLAIN))["a", "gm", "l1"]


@pytest.mark.parametrize(
    ("chip", "workload", "operands"),
    [
        ("910b2", TOKENS | {"batch": 3, "bias": True}, "a b scale token_scale c"),
        ("950", WEIGHTS | {"b_dtype": "int4", "epilogue": "c + r"}, "a b b_scale r c"),
        ("950", PLAIN | {"dtype": "torch.float8_e4m3fn", "dequant": "PerTensor"}, "a b"),
        ("910b2", SWIGLU, "a b scale scale_up token_scale c c_scale"),
    ],
)
def test_each_kind_is_recommended_linted_and_drawn(chip, workload, operands):
    best = recommend(chip, workload).best
    assert {copy.operand for copy in best.copies} == set(operands.split())
    assert best.estimate.time_us >= best.estimate.terms.gm_bandwidth.us
    assert all(each.used_bytes <= each.usable_bytes for each in best.estimate.memory.values())
    request = {"chip": chip, "workload": workload, "tiling": best.tiling.model_dump()}
    trial = answer_trial(EstimateRequest(**request), ())
    assert trial.estimate == best.estimate
    assert trial.timeline.bars
    assert not list(
        faults_in(resolve_tiling(find_chip(chip), read_workload(workload), best.tiling)[1])
    )
    report = answer_lint(LintRequest(**request | {"tiling": TILING | {"cores": 99}}), ())
    assert "too-many-cores" in {finding.rule for finding in report.findings}


@pytest.mark.parametrize(
    ("chip", "keys", "words"),
    [
        ("910b2", {"dtype": "fp8"}, "the cube unit of Ascend 910B2 supports"),
        ("910b2", {"dtype": "int8", "out_dtype": "bf16"}, "set dequant"),
        ("910b2", {"dequant": "per_token"}, "dequant needs an 8-bit dtype"),
        ("910b2", {"dtype": "float32", "b_dtype": "int8"}, "b_dtype for float32"),
        ("910b2", {"epilogue": "gelu(x)"}, "must use c"),
        ("910b2", {"epilogue": "y = c; z = c"}, "one expression"),
        ("910b2", {"epilogue": "swiglu(c) + c"}, "cannot also be used outside"),
        ("910b2", {"epilogue": "c + bias"}, "Use the keys bias"),
        ("910b2", {"epilogue": "swiglu(c)", "n": 4095}, "use 4096"),
        ("910b2", {"epilogue": "dynamic_quant(c)", "out_dtype": "half"}, "one of int8"),
        ("310p3", {"epilogue": "relu(c)"}, "vector cores that run at the same time"),
    ],
)
def test_a_workload_that_cannot_run_is_refused_with_its_cause(chip, keys, words):
    with pytest.raises(InputError, match=re.escape(words)):
        estimate(chip, PLAIN | keys, TILING)


def test_bad_groups_and_hand_overs_are_refused():
    with pytest.raises(InputError, match="every group is empty"):
        estimate("910b2", GROUPED | {"group_sizes": "0,0"}, TILING)
    with pytest.raises(TilingError, match="no path from L0C to UB"):
        estimate("910b2", TOKENS, TILING | {"handoff": "ub"})
    with pytest.raises(InputError, match="does not apply"):
        estimate("950", PLAIN, TILING | {"handoff": "ub"})
