"""Over all operators: recommendations lint clean, and so does whatever `--fix` writes.

Set TILEWRIGHT_LINT_ROUNDS for a longer run.
"""

import json
import os
import random

import pytest
import yaml

from cost_model import InputError, recommend
from cost_model.workloads import OPERATORS, read_workload
from tests.marks import slow_except
from tilewright.linter.fixes import apply_fixes
from tilewright.linter.tiling_files.save import save_tiling

ROUNDS = int(os.environ.get("TILEWRIGHT_LINT_ROUNDS", "1"))
CHIPS = ("910b2", "910b4", "950pr", "910_9391", "310p3")
FIXED_QUICKLY = ("add", "softmax", "permute", "gather", "attention", "matmul")


def random_workload(op, rng):
    def size():
        return rng.choice([rng.randint(1, 70), 2 ** rng.randint(4, 13), rng.randint(100, 9000)])

    rows, columns = size(), size()
    workload = {"op": op, "dtype": rng.choice(["float16", "float32"]), "shape": [rows, columns]}
    workload["cache"] = rng.choice(["cold", "cold", "warm"])
    if op in ("matmul", "grouped_matmul", "cat", "attention"):
        del workload["shape"]
    return workload | {
        "load": {"passes": rng.choice([1, 3]), "shared": rng.random() < 0.3},
        **{op: {"shape": [rows, 2 * columns]} for op in ("swiglu", "dequant_swiglu_quant", "rope")},
        "scatter": {"indices": columns, "pattern": "permutation"},
        "attention": {"heads": 8, "kv_heads": 2, "q_len": rows, "kv_len": columns, "head_dim": 96},
        "cast": {"dtype": "float16", "to": "float32"},
        "fused": {"formula": "silu(x) * y"},
        "sum": {"axes": rng.choice([[0], [1], [0, 1]])},
        "permute": {"perm": [1, 0]},
        "cat": {"shapes": [[rows, columns], [rows, size()]], "axis": 1},
        "gather": {"indices": size(), "pattern": "random"},
        "index_add": {"indices": size(), "pattern": "hotspot"},
        "matmul": {"m": rows, "n": columns, "k": size(), "transpose_b": rng.random() < 0.5},
        "grouped_matmul": {"dtype": "float16", "group_sizes": [rows, 0, 7], "n": columns, "k": 512},
        "slice": {"start": [0, 0], "stop": [rows, columns], "step": [2, 1]},
        "pad": {"before": [1, 2], "after": [0, 3]},
        "broadcast": {"shape": [1, columns], "to": [rows, columns]},
    }.get(op, {})


def recommendations(op):
    rng, found = random.Random(op), 0
    for _ in range(10 * ROUNDS):
        chip, workload = rng.choice(CHIPS), read_workload(random_workload(op, rng))
        try:
            yield chip, workload, recommend(chip, workload).best, rng
        except InputError:
            continue
        if (found := found + 1) == ROUNDS:
            return
    pytest.fail(f"too few workloads of {op} could be recommended")


def spoiled(tiling, rng):
    def scaled(sizes):
        return [max(int(size * rng.choice([0.01, 0.3, 1, 1, 2.1, 9])), 1) for size in sizes]

    good = tiling
    tiling = {key: value for key, value in tiling.items() if rng.random() < 0.5 or "_" not in key}
    tiling["cores"] = rng.choice([1, 7, tiling["cores"], 100])
    if "block_q" in good:
        return tiling | {key: scaled([good[key]])[0] for key in ("block_q", "block_kv")}
    if "base" in tiling:
        return tiling | {"base": scaled(tiling["base"])}
    if "ub_offsets" in tiling:
        tiling["ub_offsets"] = tiling["ub_offsets"][:1] if rng.random() < 0.5 else [48]
    return tiling | {"tile": scaled(tiling["tile"]), "buffers": rng.choice([1, 2])}


def loud(findings):
    return [finding for finding in findings if finding.severity != "note"]


@pytest.mark.parametrize("op", OPERATORS)
def test_a_saved_recommendation_lints_clean(op, findings, tmp_path):
    for chip, workload, best, rng in recommendations(op):
        path = tmp_path / rng.choice(["a.tiling.json", "a.tiling.yaml"])
        save_tiling(path, chip, workload, best.tiling)
        assert not loud(findings(path.read_text(), path.name)), path.read_text()
        if op == "matmul":  # One TCubeTiling cannot describe the groups of a grouped matmul.
            entry = yaml.safe_load(path.read_text()) | {"tiling": best.cube.tiling}
            assert not findings(entry, select=["error"]), entry


@pytest.mark.parametrize("op", slow_except(OPERATORS, *FIXED_QUICKLY))
def test_fixes_end_in_a_clean_file(op, findings):
    for chip, workload, best, rng in recommendations(op):
        good = best.tiling.model_dump(mode="json")
        tiling = spoiled(good, rng) | {k: good[k] for k in good.keys() & {"single_core"}}
        entry = {"chip": chip, "workload": workload.model_dump(mode="json"), "tiling": tiling}
        path, dump = rng.choice([("a.json", json.dumps), ("a.yaml", yaml.safe_dump)])
        texts = {path: dump(entry)}
        for _ in range(10):
            found = findings(texts[path], path)
            texts |= (changed := apply_fixes(texts, found))
            if not changed:
                break
        assert not loud(found), (entry, texts)
