"""Nothing beats a free recommendation, apart from what the plainness rule sets aside."""

import math
import random

import numpy as np
import pytest

from benchmarks import search_quality, shapes
from cost_model import Tiling, find_chip, recommend
from cost_model.answers.recommendation import searched
from cost_model.limits import MAX_SETTING
from cost_model.passes import legal
from cost_model.pricing import derive, price
from cost_model.program import LoopNest, Purpose
from cost_model.search import lower, study
from cost_model.search.plainness import required_us, worthwhile_extras
from cost_model.workloads import read_workload
from tests.marks import slow_except

OPS = (*shapes.STREAMING, *shapes.OTHERS)
PLAIN, SPLIT = frozenset(), frozenset({"a split reduction"})
ADD_NORM = {"op": "fused", "formula": "s = x + r; y = s * rsqrt(mean(s * s) + 1e-6) * g"}


def best(chip, workload, **fixed):
    return recommend(chip, {"dtype": "float16", **workload}, fixed=fixed).best


@pytest.mark.parametrize("op", slow_except(OPS, "copy", "add", "rms_norm", "permute", "gather"))
def test_no_pinned_key_and_no_oracle_beats_the_search(op):
    seed = 1000 + OPS.index(op)
    result = search_quality.judge(*search_quality.case(seed, op), seed, tiles=400)
    assert not result.fails(), result


def test_a_search_that_does_not_refine_is_caught(monkeypatch):
    for step in ("refine", "move_jointly", "vary"):
        monkeypatch.setattr(study._Search, step, lambda _, batch: batch)
    monkeypatch.setattr(study._Search, "try_further_structures", lambda _: None)
    matmul = read_workload({"op": "matmul", "m": 3000, "n": 5000, "k": 50257, "dtype": "float16"})
    result = search_quality.judge(find_chip("910b2"), matmul, tiles=400)
    assert max(result.pinned_gap, result.oracle_gap) > search_quality.MOST_GAP
    assert result.fails()


@pytest.mark.parametrize("op", OPS)
def test_every_structure_is_priced(op):
    chip, workload = search_quality.case(1, op)
    choices = workload.space(chip, Tiling()).choices
    priced = {tuple(batch.structure.items()) for batch in searched(chip, workload, Tiling())}
    offered = [each for each in priced if all(v in choices.get(k, ()) for k, v in each)]
    assert len(offered) == math.prod(map(len, choices.values()))


@pytest.mark.parametrize(
    "keys",
    [
        {"op": "rms_norm", "shape": [777, 4100], "cache": "warm"},
        {"op": "load", "shape": [512, 8192], "shared": True, "passes": 2},
        {"op": "matmul", "m": 300, "n": 500, "k": 700, "cache": "warm"},
        {"op": "attention", "heads": 4, "kv_heads": 1, "q_len": 64, "kv_len": 999, "head_dim": 64},
    ],
    ids=lambda keys: keys["op"],
)
def test_batches_that_share_work_have_the_times_that_they_have_alone(keys):
    chip, workload = find_chip("910b2"), read_workload(keys | {"dtype": "float16"})
    for batch in searched(chip, workload, Tiling()):
        if (is_allowed := np.isfinite(batch.times_us)).any():
            alone_us = price(chip, derive(chip, lower(chip, workload, batch.candidates))).time_us
            assert np.allclose(batch.times_us[is_allowed], alone_us[is_allowed], rtol=1e-12)


def test_a_changed_copy_of_a_workload_forgets_what_the_original_worked_out():
    first = read_workload({"op": "add", "shape": [4, 8], "dtype": "float16"})
    assert first.views() == [(32,)]
    assert first.model_copy(update={"shape": (5, 8)}).views() == [(40,)]


def test_a_large_matmul_whose_panels_leave_l2_does_not_lose_to_a_pinned_split():
    matmul = {"op": "matmul", "m": 6968, "n": 4096, "k": 32000}
    free, whole = best("910b4", matmul), best("910b4", matmul, split_k=False)
    assert free.tiling.split_k
    assert free.estimate.time_us < 0.9 * whole.estimate.time_us


def test_a_matmul_with_a_long_k_does_not_lose_to_a_pinned_base():
    matmul = {"op": "matmul", "m": 4096, "n": 4096, "k": 128256}
    free, pinned = best("910b2", matmul), best("910b2", matmul, base=(128, 256, 48))
    assert free.estimate.time_us <= 1.02 * pinned.estimate.time_us
    assert free.estimate.time_us < 20_000


@pytest.mark.parametrize(
    ("chip", "matmul", "rival"),
    [
        (
            "910b2",
            {"m": 16384, "n": 4096, "k": 50257, "transpose_b": True},
            {"single_core": (191, 158, 50257), "base": (192, 160, 144), "step_k": (5, 5)},
        ),
        (
            "910b4",
            {"m": 2048, "n": 1024, "k": 80, "batch": 8, "b_layout": "nz", "cache": "warm"},
            {"single_core": (121, 1024, 80), "base": (128, 256, 32), "l2_slices": 4},
        ),
        (
            "910b4",
            {"m": 10489, "n": 1166, "k": 128, "dtype": "float32", "cache": "warm"},
            {"single_core": (525, 960, 128), "base": (48, 320, 16), "step_k": (2, 8)},
        ),
    ],
)
def test_a_matmul_finds_what_gains_only_if_several_keys_change_together(chip, matmul, rival):
    free, pinned = (best(chip, {"op": "matmul", **matmul}, **keys) for keys in ({}, rival))
    assert free.estimate.time_us <= 1.02 * pinned.estimate.time_us


@pytest.mark.parametrize(
    "pin",
    [
        {"single_core": (200, 300, 700)},
        {"base": (96, 160, 48)},
        {"step_k": (3, 6)},
        {"l1_depth": (4, 6)},
        {"cores": 7},
        {"l2_slices": 3},
    ],
)
def test_every_matmul_candidate_keeps_a_pinned_key(pin):
    matmul = read_workload({"op": "matmul", "m": 3000, "n": 1100, "k": 700, "dtype": "float16"})
    ((key, value),) = pin.items()
    for batch in searched(find_chip("910b2"), matmul, Tiling(**pin)):
        each = batch.candidates
        found = each.tile[1:] if key == "single_core" else getattr(each, key)
        pairs = zip(found, value, strict=True) if isinstance(value, tuple) else [(found, value)]
        assert all(np.all(numbers == pinned) for numbers, pinned in pairs)


def test_a_very_tall_matmul_has_no_more_slices_than_a_tiling_can_hold():
    matmul = {"op": "matmul", "m": 2**31 - 1, "n": 16, "k": 16, "dtype": "int8"}
    reply = recommend("910b2", matmul, fixed={"base": (16, 16, 16)})
    assert all(each.tiling.l2_slices <= MAX_SETTING for each in (reply.best, *reply.alternatives))


def test_a_batch_of_small_matmuls_bypasses_l2():
    matmul = {"op": "matmul", "m": 512, "n": 512, "k": 64, "batch": 256}
    free = best("950pr", matmul)
    assert free.tiling.l2_bypass
    assert free.estimate.time_us <= 1.02 * best("950pr", matmul, l2_bypass=True).estimate.time_us
    assert free.estimate.time_us < 0.9 * best("950pr", matmul, l2_bypass=False).estimate.time_us


def test_a_matmul_that_reads_its_operands_again_does_not_bypass_l2():
    assert not best("910b2", {"op": "matmul", "m": 4096, "n": 4096, "k": 4096}).tiling.l2_bypass


def test_a_warm_add_that_l2_cannot_hold_is_no_slower_than_a_cold_one():
    add = {"op": "add", "shape": [8192, 8192]}
    warm, cold = best("910b2", add | {"cache": "warm"}), best("910b2", add)
    assert warm.tiling.l2_bypass
    assert warm.estimate.time_us <= cold.estimate.time_us


def test_one_token_is_not_split_to_save_a_fraction_of_a_microsecond():
    token = ADD_NORM | {"shape": [1, 7168]}
    free, split = best("910b2", token), best("910b2", token, reduce_splits=4)
    assert 0 < free.estimate.time_us - split.estimate.time_us < 1
    assert (free.tiling.cores, free.tiling.reduce_splits, free.tiling.tile) == (1, 1, (7168,))
    assert "a split reduction" in free.why
    assert "too little to be reliable" in free.why


def test_rows_that_share_their_weights_get_a_larger_tile():
    norm = {"op": "layer_norm", "shape": [3, 2**20], "dtype": "bfloat16"}
    free, pinned = best("910b2", norm), best("910b2", norm, tile=(3, 3712))
    assert free.estimate.time_us <= 1.02 * pinned.estimate.time_us


def test_a_long_row_is_split():
    free = best("910b2", ADD_NORM | {"shape": [1, 2**20]})
    assert free.tiling.reduce_splits > 1
    assert "too little" not in free.why


def test_a_third_buffer_that_saves_enough_is_recommended():
    gather = {"op": "gather", "shape": [130427], "indices": 21711, "pattern": "hotspot"}
    gather["dtype"] = "float32"
    free, two, three = (
        best("950pr", gather, pack_rows="none", **pin)
        for pin in ({}, {"buffers": 2}, {"buffers": 3})
    )
    assert three.estimate.time_us <= required_us(two.estimate.time_us)
    assert free.tiling.buffers >= 3
    assert "too little" not in free.why


def test_a_third_buffer_that_saves_little_is_left_out():
    copy = {"op": "copy", "shape": [2**20]}
    free, three = best("910b2", copy), best("910b2", copy, buffers=3)
    assert 0 < free.estimate.time_us - three.estimate.time_us < 1
    assert free.tiling.buffers <= 2
    assert "a third buffer" in free.why


@pytest.mark.parametrize(
    ("plain_us", "split_us", "chosen"),
    [(100, 95.1, PLAIN), (100, 94.9, SPLIT), (3, 2.1, PLAIN), (3, 1.9, SPLIT), (3, 4, PLAIN)],
)
def test_an_extra_must_save_five_percent_and_a_microsecond(plain_us, split_us, chosen):
    assert worthwhile_extras({PLAIN: plain_us, SPLIT: split_us})[0] == chosen


@pytest.mark.parametrize("op", ["softmax", "sum", "gather", "permute", "load"])
def test_batches_that_share_a_lowering_cost_what_each_would_alone(op):
    chip, workload = find_chip("910b2"), read_workload(shapes.workload(op, random.Random(3)))
    batches = searched(chip, workload, Tiling())
    assert len({(each.candidates.buffers, each.candidates.l2_bypass) for each in batches}) > 1
    for batch in batches:
        program = lower(chip, workload, batch.candidates)
        priced = np.isfinite(batch.times_us)
        alone_us = np.broadcast_to(price(chip, derive(chip, program)).time_us, priced.shape)
        assert np.all(legal(program, Purpose.RECOMMEND) | ~priced)
        np.testing.assert_allclose(batch.times_us[priced], alone_us[priced], rtol=1e-12)


def test_a_short_last_slice_takes_as_long_as_its_busiest_core():
    """Five rows of eight work items: the second slice leaves 8 of the 24 cores idle."""
    nest = LoopNest((1, 5, 8), (1, 1, 1), 24, slices=2, slice_axis=1)
    assert nest.busiest == (2, pytest.approx(2 / 40))
