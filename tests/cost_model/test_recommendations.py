"""Every family's recommendations are legal and repeatable."""

import itertools
import random

import pytest

from benchmarks import shapes
from cost_model import InputError, estimate, recommend
from tests.marks import slow_except

ADD = {"op": "add", "shape": [8192, 8192], "dtype": "float16"}
OPS = (*shapes.STREAMING, *shapes.OTHERS)


@pytest.mark.parametrize("seed", slow_except(range(3), 0))
@pytest.mark.parametrize("op", OPS)
def test_a_recommendation_is_legal(op, seed):
    rng = random.Random(f"legal {op} {seed}")
    chip, workload = rng.choice(shapes.CHIPS), shapes.workload(op, rng)
    reply = recommend(chip, workload)
    best = reply.best
    for option in (best, *reply.alternatives, reply.baseline):
        assert estimate(chip, workload, option.tiling) == option.estimate
        assert option.estimate.time_us >= best.estimate.time_us / 1.01
    assert best.estimate.time_us <= reply.baseline.estimate.time_us * (1 + 1e-9)
    assert best.tiling.cores <= best.estimate.tiles
    for memory in best.estimate.memory.values():
        spans = sorted((b.offset_bytes, b.offset_bytes + b.size_bytes) for b in memory.buffers)
        assert all(end <= start for (_, end), (start, _) in itertools.pairwise(spans))
        assert all(start % 32 == 0 for start, _ in spans)
        assert spans[-1][1] <= memory.usable_bytes


def test_the_same_request_gives_the_same_answer():
    matmul = {"op": "matmul", "m": 1000, "n": 3000, "k": 777, "dtype": "float16"}
    assert recommend("910b2", matmul) == recommend("910b2", matmul)


def test_the_large_add():
    reply = recommend("910b2", ADD)
    best = reply.best
    assert best.tiling.tile[-1] * 2 % 512 == 0
    assert best.estimate.terms.bank_conflicts.us == 0
    assert best.tiling.l2_bypass
    assert "deferred" in best.why
    assert {copy.operand for copy in best.copies} == {"x", "y", "out"}
    assert len({option.tiling for option in reply.alternatives}) == 3
    assert (reply.baseline.tiling.cores, reply.baseline.tiling.buffers) == (48, 1)


def test_small_work_does_not_launch_every_core():
    copy = {"op": "copy", "shape": [2**20], "dtype": "float16"}
    assert 8 <= recommend("910b4-1", copy).best.tiling.cores <= 24


@pytest.mark.parametrize(
    "keys",
    [
        {"cache": "warm", "shape": [4096, 4096]},
        {"op": "load", "passes": 2},
        {"op": "load", "shared": True},
    ],
)
def test_no_bypass_for_what_l2_could_serve(keys):
    assert not recommend("910b2", ADD | keys).best.tiling.l2_bypass


def test_special_options_are_found_where_they_pay():
    def best(**keys):
        return recommend("910b1", {"dtype": "float16", **keys}).best.tiling

    assert best(op="load", shape=[12288, 12288], passes=4).l2_slices > 1
    assert best(op="load", shape=[6144, 512], shared=True).core_order == "staggered"
    assert best(op="nd2nz", shape=[8192, 8192]).nz_c0_stride % 2 == 1
    assert best(op="sum", shape=[2**24], axes=[0]).reduce_splits > 8
    assert best(op="sum", shape=[2**16, 256], axes=[1]).reduce_splits == 1


@pytest.mark.parametrize(
    "fixed",
    [
        {"cores": 7},
        {"buffers": 1, "l2_bypass": False},
        {"tile": (3, 1000)},
        {"view": (8192, 8192), "l2_slices": 2},
        {"ub_offsets": (0, 1024, 2048), "buffers": 1},
    ],
)
def test_fixed_parts_are_kept(fixed):
    reply = recommend("910b2", ADD, fixed=fixed)
    for option in (reply.best, *reply.alternatives):
        assert {key: getattr(option.tiling, key) for key in fixed} == fixed


@pytest.mark.parametrize(
    ("chip", "workload", "fixed", "field", "words"),
    [
        ("910b2", ADD, {"tile": [8, 8192]}, "fixed.tile", "196608 B of UB"),
        ("910b2", ADD, {"tile": [4, 8192], "buffers": 1}, "fixed.tile", "188160 B"),
        ("910b2", ADD, {"cores": 49}, "fixed.cores", "at most 48"),
        ("910b2", ADD, {"base": [16, 16, 16]}, "fixed.base", "does not apply to add"),
        ("310p3", ADD, {"l2_bypass": True}, "fixed.l2_bypass", "no SetL2CacheHint"),
        ("310p3", ADD | {"shape": [3]}, None, "workload", "has no DataCopyPad"),
    ],
)
def test_when_nothing_fits_the_limit_is_named(chip, workload, fixed, field, words):
    with pytest.raises(InputError, match=words) as refusal:
        recommend(chip, workload, fixed=fixed)
    assert refusal.value.field == field


def test_without_data_copy_pad_no_two_cores_share_a_block():
    columns = {"op": "cat", "shapes": [[500, 33], [500, 70]], "axis": 1, "dtype": "float16"}
    assert recommend("310p3", columns).best.tiling.cores == 1
