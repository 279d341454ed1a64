"""What must hold for any tiling, whatever the constants."""

import itertools
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.cli.model_views import show_estimate
from benchmarks import shapes
from cost_model import Estimate, Tiling, estimate, find_chip, recommend
from cost_model.program import LoopNest
from cost_model.workloads import read_workload

chips = st.sampled_from(["910b1", "910b4", "910b4-1", "950pr", "950dt"])
ops = st.sampled_from(["load", "copy", "add", "square", "gt", "gelu"])
tilings = st.fixed_dictionaries(
    {
        "tile": st.integers(1, 5000).map(lambda size: [size]),
        "cores": st.integers(1, 40),
        "buffers": st.integers(1, 2),
        "l2_bypass": st.booleans(),
    }
)


def workload(op, elements, **keys):
    return {"op": op, "shape": [elements], "dtype": "float16", **keys}


@given(chips, ops, st.integers(1, 2**31), tilings)
def test_never_below_the_hbm_floor(name, op, elements, tiling):
    chip = find_chip(name)
    found = estimate(chip, workload(op, elements), tiling)
    read_bytes = elements * 2 * (2 if op in ("add", "gt") else 1)
    assert found.terms.gm_bandwidth.us >= read_bytes / (chip.hbm_peak_gbps * 1.02e3)
    assert found.interval_us[0] < found.time_us < found.interval_us[1]
    assert all(0 <= term.us < found.time_us for _, term in found.terms)


@given(chips, ops, tilings, st.integers(1, 10**6), st.integers(1, 1000))
def test_more_waves_of_the_same_tiles_are_never_faster(chip, op, tiling, tiles, more):
    shorter, longer = (
        estimate(chip, workload(op, count * tiling["tile"][0]), tiling).time_us
        for count in (tiles + 1, tiles + 1 + more)
    )
    assert longer >= shorter


@given(chips, ops, st.integers(1, 2**31), tilings)
def test_a_warm_cache_never_hurts(chip, op, elements, tiling):
    warm, cold = (
        estimate(chip, workload(op, elements, cache=cache), tiling).time_us
        for cache in ("warm", "cold")
    )
    assert warm <= cold


@pytest.mark.parametrize("share_of_l2", [0.3, 0.95, 2])
@pytest.mark.parametrize("bypass", [False, True])
@pytest.mark.parametrize("name", ["910b2", "910b4-1", "950dt"])
def test_a_warm_cache_never_hurts_kernels_that_read_data_again(name, bypass, share_of_l2):
    rows = int(find_chip(name).l2_bytes * share_of_l2) // 8192
    by_rows = {"tile": [2, 4096], "cores": 40, "buffers": 2}
    blocks = {"single_core": [128, 256, 4096], "base": [128, 256, 64], "cores": 20}
    for keys, tiling in [
        ({"op": "load", "shape": [rows, 4096], "passes": 3}, by_rows),
        ({"op": "softmax", "shape": [rows // 8, 16384]}, by_rows | {"tile": [1, 2048]}),
        ({"op": "gather", "shape": [rows // 2, 4096], "indices": rows // 2}, by_rows),
        ({"op": "index_add", "shape": [rows // 2, 4096], "indices": rows // 2}, by_rows),
        ({"op": "matmul", "m": 256, "n": rows, "k": 4096}, blocks),
    ]:
        keys, tiling = keys | {"dtype": "float16"}, tiling | {"l2_bypass": bypass}
        warm, cold = (estimate(name, keys | {"cache": each}, tiling) for each in ("warm", "cold"))
        assert warm.time_us < cold.time_us, keys["op"]


@pytest.mark.parametrize("op", [*shapes.STREAMING, *shapes.OTHERS])
def test_the_best_cold_tiling_of_any_operator_is_faster_warm(op):
    rng = random.Random(op)
    name, keys = rng.choice(shapes.CHIPS), shapes.workload(op, rng)
    cold = recommend(name, keys).best
    assert estimate(name, keys | {"cache": "warm"}, cold.tiling).time_us < cold.estimate.time_us


@given(chips, ops, st.integers(1, 2**31), tilings)
def test_the_sustained_time_pays_for_every_byte(name, op, elements, tiling):
    chip = find_chip(name)
    warm, cold = (
        estimate(chip, workload(op, elements, cache=cache), tiling) for cache in ("warm", "cold")
    )
    moved_bytes = elements * {"load": 2, "add": 6, "gt": 5}.get(op, 4)
    assert cold.sustained_us > moved_bytes / (chip.hbm_peak_gbps * chip.costs.hbm_efficiency * 1e3)
    assert warm.sustained_us == cold.sustained_us >= cold.time_us * (1 - 1e-12)


def test_an_add_that_ends_before_hbm_could_move_it_has_a_longer_sustained_time():
    found = recommend("910b2", workload("add", 4096 * 4096)).best.estimate
    at_peak_us = 3 * 2 * 4096 * 4096 / 1.8e6
    assert found.time_us + 0.9 * found.deferred_us < found.sustained_us
    assert at_peak_us < found.sustained_us < found.time_us + 1.01 * found.deferred_us


def test_an_estimate_of_the_first_release_is_read_and_shown(capsys):
    add, tiling = read_workload(workload("add", 4096)), Tiling(tile=[4096], cores=1)
    old = estimate("910b2", add, tiling).model_dump_json(exclude={"sustained_us"})
    read = Estimate.model_validate_json(old)
    show_estimate(add, tiling, read)
    assert read.sustained_us is None
    assert "us predicted\n" in capsys.readouterr().out


@given(chips, ops, st.integers(1, 2**31), tilings)
def test_a_second_buffer_never_hurts(chip, op, elements, tiling):
    two, one = (
        estimate(chip, workload(op, elements), {**tiling, "buffers": buffers}) for buffers in (2, 1)
    )
    assert two.time_us - two.terms.bank_conflicts.us <= one.time_us * 1.001


@given(
    st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), min_size=1, max_size=3),
    st.integers(1, 48),
)
def test_the_first_cores_run_is_counted_exactly(axes, cores):
    view, tile = zip(*((size, min(step, size)) for size, step in axes), strict=True)
    extents = [
        [min(step, size - start) for start in range(0, size, step)]
        for size, step in zip(view, tile, strict=True)
    ]
    tiles = list(map(math.prod, itertools.product(*extents)))
    run = tiles[: math.ceil(len(tiles) / cores)]
    busiest = LoopNest(view, tile, cores).busiest
    assert (busiest.tiles, busiest.share) == (len(run), pytest.approx(sum(run) / sum(tiles)))


def test_a_call_that_takes_a_count_is_not_split_at_255_repeats():
    def vector_cycles(repeats):
        size = repeats * 128
        tiling = {"tile": [size], "cores": 1, "ub_offsets": [0, 131072]}
        return estimate("910b2", workload("square", size), tiling).pipes_us["vector"] * 1800

    assert vector_cycles(255) == pytest.approx(22 + 255)
    assert vector_cycles(256) == pytest.approx(22 + 256)


def test_bypass_defers_the_write_back_and_says_so():
    add, tiling = workload("add", 2**26), {"tile": [8192], "cores": 48, "buffers": 2}
    plain = estimate("910b2", add, tiling)
    bypassed = estimate("910b2", add, {**tiling, "l2_bypass": True})
    assert bypassed.time_us < 0.8 * plain.time_us
    total_us = plain.time_us + plain.deferred_us
    assert bypassed.time_us + bypassed.deferred_us == pytest.approx(total_us, rel=0.02)
    assert any("is only deferred" in note for note in bypassed.notes)


def test_index_patterns_differ_in_collisions_irregularity_and_contention():
    def parts(op, pattern):
        rows = {"op": op, "shape": [10**6, 32], "dtype": "float32", "indices": 10**6}
        tiling = {"tile": [256, 32], "cores": 48, "buffers": 2}
        return estimate("910b2", {**rows, "pattern": pattern}, tiling).indexed

    assert parts("gather", "permutation").collision_rate == 0
    assert parts("gather", "random").collision_rate == pytest.approx(1 / math.e, rel=1e-3)
    assert parts("gather", "contiguous").irregularity_us == 0
    assert parts("gather", "permutation").irregularity_us > 0
    assert parts("index_add", "permutation").contention_us == 0
    small = {"op": "index_add", "shape": [100, 512], "dtype": "float32", "indices": 10**4}
    hot = estimate("910b2", {**small, "pattern": "hotspot"}, {"tile": [16, 512], "cores": 48})
    assert hot.indexed.contention_us > hot.indexed.traffic_us
