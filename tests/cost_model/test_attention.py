"""Attention: what its program counts, and what is recommended."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

from app.web.trial import answer_trial
from cost_model import InputError, TilingError, estimate, find_chip, recommend
from cost_model.answers import EstimateRequest
from cost_model.pricing import derive, footprint_bytes
from cost_model.program.triangle import live_tiles
from cost_model.search import price_batch, resolve_tiling
from cost_model.search.plainness import tolerated_us
from cost_model.tiling import Tiling
from cost_model.workloads import read_workload
from cost_model.workloads.attention.lowering import blocks_of
from cost_model.workloads.attention.space import candidates_of


def attention(batch, heads, kv_heads, q_len, kv_len, head_dim=128, **keys):
    sizes = {"batch": batch, "heads": heads, "kv_heads": kv_heads, "head_dim": head_dim}
    return {"op": "attention", "dtype": "bfloat16", "q_len": q_len, "kv_len": kv_len} | sizes | keys


PREFILL = attention(1, 32, 8, 2048, 2048, causal=True, layout="TND")
DECODE = attention(1, 32, 8, 1, 32768, page_size=128, layout="TND")
MLA = attention(16, 128, 1, 1, 2048, 576, v_head_dim=512)
RAGGED = attention(3, 12, 4, 5, 1001, 80, page_size=48, causal=True, layout="BSND")
BLOCKS = {"block_q": 128, "block_kv": 256, "cores": 20, "pipeline_depth": 2}


def traffic_of(chip, workload, tiling=BLOCKS):
    chip = find_chip(chip)
    return derive(chip, resolve_tiling(chip, read_workload(workload), Tiling(**tiling))[1])


def test_the_tiles_under_a_causal_mask_are_counted_exactly():
    queries, keys = np.array(list(itertools.product((1, 3, 16, 48, 200), (1, 7, 64, 300)))).T
    for q_len, kv_len in ((100, 100), (37, 500), (130, 45), (1, 9)):
        seen = np.tri(q_len, kv_len, kv_len - q_len, dtype=bool)
        wanted = [
            sum(
                seen[row : row + rows, column : column + columns].any()
                for row in range(0, q_len, rows)
                for column in range(0, kv_len, columns)
            )
            for rows, columns in zip(queries, keys, strict=True)
        ]
        assert live_tiles(q_len, kv_len, queries, keys).tolist() == wanted
        assert live_tiles(q_len, kv_len, 16, 64) == wanted[10]


@pytest.mark.parametrize("chip", ["910b2", "950pr"])
@pytest.mark.parametrize(("causal", "share"), [(False, 1), (True, 72 / 128)])
def test_the_cube_does_each_product_once(chip, causal, share):
    traffic = traffic_of(chip, PREFILL | {"causal": causal}, BLOCKS | {"block_q": 64})
    fractals = sum(step.repeats for step in traffic.steps if step.name == "Mmad")
    assert fractals * 16**3 == pytest.approx(32 * 2048**2 * 256 * share)


@pytest.mark.parametrize("workload", [PREFILL, DECODE, MLA, RAGGED])
def test_the_footprint_is_that_of_the_tensors(workload):
    q, k, width = (workload[key] for key in ("q_len", "kv_len", "head_dim"))
    columns = width + workload.get("v_head_dim", width)
    cached = width if workload is MLA else columns
    elements = workload["heads"] * q * columns + workload["kv_heads"] * k * cached
    assert footprint_bytes(traffic_of("910b2", workload)) == 2 * workload["batch"] * elements


def test_grouped_heads_read_their_keys_once():
    loads = {each.operand: each for each in traffic_of("910b2", DECODE).loads}
    assert loads["k"].moved_bytes == loads["k"].unique_bytes == 8 * 32768 * 128 * 2


def test_small_pages_take_more_copies():
    calls = [traffic_of("910b2", DECODE | {"page_size": size}).loads[1].calls for size in (128, 16)]
    assert calls == [8 * 32768 / 128, 8 * 32768 / 16]


def test_the_hand_over_goes_through_gm_only_where_there_is_no_direct_path():
    through_gm = [
        any(each.operand == "workspace" for each in traffic_of(chip, PREFILL, tiling).all_stores)
        for chip, tiling in (("910b2", BLOCKS), ("950pr", BLOCKS | {"block_kv": 128}))
    ]
    assert through_gm == [True, False]


@pytest.mark.parametrize(
    ("chip", "workload"),
    [("910b2", PREFILL), ("950pr", DECODE), ("910b4", MLA), ("950pr", RAGGED)],
    ids=["prefill", "decode", "mla", "ragged"],
)
def test_a_recommendation_fits_and_no_tiling_is_clearly_faster(chip, workload):
    best = recommend(chip, workload).best
    assert estimate(chip, workload, best.tiling).time_us == pytest.approx(best.estimate.time_us)
    assert set(best.estimate.memory) == {"ub", "l1", "l0a", "l0b", "l0c"}
    assert all(each.used_bytes <= each.usable_bytes for each in best.estimate.memory.values())
    chip, workload = find_chip(chip), read_workload(workload)
    random = np.random.default_rng(0)
    rows, keys = 16 * random.integers(1, 17, 2000), 16 * random.integers(1, 129, 2000)
    depth, cores = random.integers(2, 5, 2000), chip.cube_cores - random.integers(0, 5, 2000)
    for splits in (1, 2, 4):
        batch = replace(candidates_of(workload, rows, keys, depth, cores), reduce_splits=splits)
        blocks = blocks_of(workload, chip, batch)
        for spills in (False, True):
            kept = (blocks.spills == spills) & (blocks.nest.reduce_splits == splits)
            other_us = price_batch(chip, workload, {}, batch.where(np.flatnonzero(kept))).best_us
            assert best.estimate.time_us <= tolerated_us(other_us) * 1.02


def test_one_long_sequence_is_split_across_cores_and_many_are_not():
    alone, many = (recommend("910b2", DECODE | {"batch": batch}).best for batch in (1, 48))
    assert alone.tiling.reduce_splits > 1
    assert alone.tiling.cores > 8
    assert many.tiling.reduce_splits == 1
    assert many.tiling.block_kv % 128 == 0
    assert many.estimate.bottleneck == "hbm"
    assert many.estimate.evidence == "inferred"


def test_the_copies_follow_the_layout_the_pages_and_the_tails():
    fixed = {"block_q": 16, "block_kv": 96, "reduce_splits": 1}
    best = recommend("910b2", RAGGED, fixed=fixed).best
    assert best.tiling.model_dump().items() >= fixed.items()
    assert {copy.operand for copy in best.copies} == {"q", "k", "v", "out"}
    calls = [copy.calls[0].params for copy in best.copies if copy.operand == "k"]
    shapes = [(each["nValue"], each["dValue"], each["srcDValue"]) for each in calls]
    assert shapes == [(48, 80, 4 * 80), (1001 % 48, 80, 4 * 80)]
    assert {each["dstNzC0Stride"] for each in calls} == {96}


@pytest.mark.parametrize("chip", ["910b2", "950pr"])
def test_cube_and_vector_cores_that_take_turns_are_slower(chip):
    tiling = BLOCKS | {"block_kv": 128}
    serial, piped = (estimate(chip, PREFILL, tiling | {"pipeline_depth": n}) for n in (1, 2))
    assert serial.time_us > 1.4 * piped.time_us
    assert serial.terms.overlap.us > piped.terms.overlap.us


@pytest.mark.parametrize(
    ("chip", "change", "field", "memory"),
    [
        ("910b2", {"block_q": 512}, "block_q", "L0"),
        ("950pr", {"block_kv": 2048}, "block_kv", "L1|UB"),
        ("910b2", {"cores": 48}, "cores", "24 cube cores"),
    ],
)
def test_a_tiling_that_cannot_run_is_refused(chip, change, field, memory):
    with pytest.raises(TilingError, match=memory) as refusal:
        estimate(chip, PREFILL, BLOCKS | change)
    assert refusal.value.field == f"tiling.{field}"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"kv_heads": 5}, "use 30 or 35"),
        ({"layout": "SBH"}, "choose from BNSD"),
        ({"q_len": 2**27, "kv_len": 2**27}, "the limit is"),
        ({"dtype": "int32"}, "the cube unit of"),
        ({"v_head_dim": 256, "v_in_k": True}, "use at most 128"),
    ],
)
def test_a_bad_workload_is_refused_with_its_cause(change, words):
    with pytest.raises(InputError, match=words):
        estimate("910b2", PREFILL | change, BLOCKS)


def test_the_vendors_spellings_are_taken():
    spelt = PREFILL | {"op": "npu_fused_infer_attention_score", "layout": " bsh"}
    assert read_workload(spelt) == read_workload(PREFILL | {"layout": "BSND"})


def test_the_reference_gathers_pages_and_masks_later_keys():
    workload = read_workload(attention(1, 2, 1, 2, 3, 1, page_size=2, causal=True))
    names = {"np": np, "q_in": np.zeros((1, 2, 2, 1)), "k_in": np.zeros((2, 1, 2, 1))}
    names |= {"v_in": np.array([9, 0, 1, 2]).reshape(2, 1, 2, 1), "block_table_in": [[1, 0]]}
    exec("\n".join(workload.reference().lines), names)
    assert names["out_out"].ravel().tolist() == pytest.approx([1.5, 4, 1.5, 4])


FLAGS = "attention --chip 910b2 --dtype bf16 --heads 8 --q-len 512 --kv-len 512 --head-dim 64"


def test_the_command_takes_the_flags_and_does_not_generate(cli, tmp_path):
    status, printed, _ = cli("recommend", *FLAGS.split(), "--block-q", "64", "--format", "json")
    assert (status, json.loads(printed)["best"]["tiling"]["block_q"]) == (0, 64)
    status, _, errors = cli("generate", *FLAGS.split(), "--out", str(tmp_path / "kernel"))
    assert status == 2
    assert "cannot generate attention" in " ".join(errors.split())
    assert not (tmp_path / "kernel").exists()


@pytest.mark.parametrize(
    ("workload", "change", "rule", "advice"),
    [
        (PREFILL, {"pipeline_depth": 1}, "single-buffer", "pipeline_depth"),
        (PREFILL, {"block_q": 1024}, "buffer-overflow", "block_q"),
        (DECODE, {"block_q": 16, "block_kv": 1024}, "core-imbalance", "reduce_splits"),
        (DECODE | {"batch": 24}, {"block_kv": 16}, "small-transfer", "block_kv"),
    ],
)
def test_lint_names_the_key_to_change(cli, tmp_path, workload, change, rule, advice):
    path = tmp_path / "attention.tiling.json"
    entry = {"version": 1, "chip": "910b2", "workload": workload, "tiling": BLOCKS | change}
    path.write_text(json.dumps(entry))
    findings = json.loads(cli("lint", str(path), "--format", "json")[1])["findings"]
    assert advice in next(each["help"] for each in findings if each["rule"] == rule)


def test_the_page_draws_the_skipped_tiles_and_the_turns():
    def trial(depth):
        tiling = BLOCKS | {"block_q": 256, "pipeline_depth": depth}
        workload = attention(1, 1, 1, 1024, 1024, causal=True)
        return answer_trial(EstimateRequest(chip="910b2", workload=workload, tiling=tiling), ())

    def overlaps(bars):
        cube, vector = ([bar for bar in bars if bar.pipe == pipe] for pipe in ("cube", "vector"))
        return any(a.start_us < b.end_us and b.start_us < a.end_us for a in cube for b in vector)

    skipped = [[tile.skipped for tile in row] for row in trial(2).tiles.rows]
    assert skipped == (np.tri(4) == 0).tolist()
    assert [overlaps(trial(depth).timeline.bars) for depth in (1, 2)] == [False, True]


def test_one_more_query_is_never_much_faster():
    def time_us(q_len, head_dim, **keys):
        return estimate("910b2", attention(1, 16, 1, q_len, 512, head_dim, **keys), BLOCKS).time_us

    assert time_us(16, 576, v_head_dim=512) < 1.1 * time_us(17, 576, v_head_dim=512)
    assert time_us(1, 128, v_in_k=True) <= time_us(1, 128, v_in_k=False)
