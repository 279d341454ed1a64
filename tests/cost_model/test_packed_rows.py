"""Narrow rows that are contiguous in GM are moved as one burst."""

import pytest

from cost_model import InputError, Tiling, TilingError, estimate, find_chip, recommend
from cost_model.pricing import derive
from cost_model.search import resolve_tiling
from cost_model.workloads import read_workload

SOFTMAX = {"op": "softmax", "shape": [1000003, 2], "dtype": "float16"}
TILING = {"tile": [256, 2], "cores": 48, "buffers": 2}


def permute(shape, perm, dtype="float16"):
    return {"op": "permute", "shape": shape, "perm": perm, "dtype": dtype}


@pytest.mark.parametrize(
    ("chip", "workload", "library_us"),
    [
        ("910b2", permute([2, 9, 256, 256], [0, 2, 3, 1], "int16"), 14.9),
        ("910b2", permute([2, 511, 2049], [2, 1, 0]), 47.181),
        ("910b2", SOFTMAX, 187.26),
        ("950pr", {"op": "swiglu", "shape": [363, 367, 14], "dtype": "bfloat16"}, 21.21),
    ],
)
def test_the_recommendation_is_near_the_measured_library_kernel(chip, workload, library_us):
    """The times are those of cost_model/calibration/llm/runs.jsonl."""
    best = recommend(chip, workload).best
    assert best.tiling.pack_rows in ("stores", "both")
    assert library_us / 2 < best.estimate.time_us < library_us * 1.3
    assert estimate(chip, workload, best.tiling).time_us == best.estimate.time_us


@pytest.mark.parametrize(
    ("pack_rows", "load_bytes", "store_bytes"),
    [("none", 4, 4), ("loads", 1024, 4), ("stores", 4, 1024), ("both", 1024, 1024)],
)
def test_the_key_says_which_copies_are_one_burst(pack_rows, load_bytes, store_bytes):
    chip, tiling = find_chip("910b2"), Tiling(**TILING, pack_rows=pack_rows)
    traffic = derive(chip, resolve_tiling(chip, read_workload(SOFTMAX), tiling)[1])
    bursts = [each.burst_bytes for each in (*traffic.loads, *traffic.stores)]
    assert bursts == [load_bytes, store_bytes]


def test_wide_rows_have_no_such_key():
    wide = SOFTMAX | {"shape": [4096, 33]}
    assert recommend("910b2", wide).best.tiling.pack_rows is None
    with pytest.raises(InputError, match=r"pack_rows.*does not apply"):
        estimate("910b2", wide, TILING | {"pack_rows": "stores"})


def test_packed_rows_must_be_whole():
    tiling = {"tile": [8, 8, 2], "cores": 8, "pack_rows": "both"}
    with pytest.raises(TilingError, match="packed rows must be whole; use 3"):
        estimate("910b2", permute([64, 64, 3], [1, 0, 2]), tiling)


def test_a_chip_without_data_copy_pad_refuses_it():
    with pytest.raises(TilingError, match="no DataCopyPad"):
        estimate("310p3", SOFTMAX, TILING | {"cores": 1, "pack_rows": "stores"})
