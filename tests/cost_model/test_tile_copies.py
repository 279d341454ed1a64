"""Recommended copies, executed byte by byte, against numpy; and priced against traced."""

import itertools
import random

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

from benchmarks import shapes
from cost_model import Tiling, find_chip, recommend
from cost_model.copies import plan_window
from cost_model.copies.tracer import execute
from cost_model.dtypes import size_of
from cost_model.pricing import derive
from cost_model.search.lowering import resolve_tiling
from cost_model.workloads import read_workload
from cost_model.workloads.windows import window_at
from tests.copies.oracle import plan_totals
from tests.marks import slow_except

PADDING = -1


def numbered(shape):
    return np.arange(np.prod(shape)).reshape(shape)


def nz_positions(shape, c0):
    """For each element of an ND tensor, its position in NZ."""
    *outer, rows, columns = (1, *shape) if len(shape) == 1 else shape
    nz = numbered((*outer, -(-columns // c0), -(-rows // 16) * 16, c0))
    return np.moveaxis(nz, -3, -2).reshape(*outer, nz.shape[-2], -1)[..., :rows, :columns]


def positions(workload, operand):
    """For each element of the operand's share of the view, where in GM numpy would have it."""
    op, shape, c0 = workload["op"], workload.get("shape"), 32 // size_of(workload["dtype"])
    if op == "matmul":
        m, n, k = (workload[key] for key in "mnk")
        b = numbered((n, k)) if workload["transpose_b"] else numbered((k, n)).T
        return np.broadcast_to(numbered((m, 1, k)) if operand == "a" else b, (1, m, n, k))
    if op in ("nd2nz", "nz2nd") and (operand == "out") == (op == "nd2nz"):
        return nz_positions(shape, c0)
    if op == "permute" and operand == "out":
        perm = workload["perm"]
        return numbered([shape[axis] for axis in perm]).transpose(np.argsort(perm))
    if op == "sum" and operand == "out":
        kept = [1 if axis in workload["axes"] else size for axis, size in enumerate(shape)]
        return np.broadcast_to(numbered(kept), shape)
    if operand in ("w", "weight", "bias"):
        return np.broadcast_to(numbered(shape[-1:]), shape)
    found = numbered(shape)
    if "strides" in workload and operand != "out":
        strides = np.array(workload["strides"])
        found = as_strided(np.arange(strides @ shape), shape, strides * 8)
    if op == "slice":
        steps = zip(workload["start"], workload["step"], strict=True)
        found = found[tuple(slice(start, None, step) for start, step in steps)]
    elif op == "pad":
        widths = list(zip(workload["before"], workload["after"], strict=True))
        found = np.pad(found, widths, constant_values=PADDING)
    elif op == "broadcast":
        found = np.broadcast_to(found, workload["to"])
    reshaped = op in ("slice", "pad", "broadcast") and operand == "out"
    return numbered(found.shape) if reshaped else found


def check(chip, copy, wanted, *, exactly=True):
    """`wanted` holds the GM positions of the copy's tile."""
    size = size_of(copy.dtype)
    rng = np.random.default_rng(0)
    gm = rng.integers(1, 256, (wanted.max() + 64) * size, dtype=np.uint8)
    local = rng.integers(1, 256, copy.local_bytes, dtype=np.uint8)
    if copy.prefill_value is not None:
        local[:] = 0
    before = gm.copy()
    execute(chip, copy, gm, local)
    in_gm, in_local = gm.view(f"u{size}"), local.view(f"u{size}")
    if exactly:
        strides = np.array(copy.local_strides) * size
        held = as_strided(in_local, wanted.shape, strides)
        assert np.array_equal(held, np.where(wanted == PADDING, 0, in_gm[wanted]))
    else:
        assert np.isin(in_gm[wanted], in_local).all()
    return np.flatnonzero(in_gm != before.view(f"u{size}"))


def without_broadcasts(tile):
    return tile[tuple(slice(0, 1 if stride == 0 else None) for stride in tile.strides)]


DIRECT = [
    op for op in (*shapes.STREAMING, *shapes.OTHERS) if op not in ("cat", "gather", "index_add")
]


@pytest.mark.parametrize("seed", slow_except(range(4), 0))
@pytest.mark.parametrize("op", DIRECT)
def test_recommended_copies_move_their_tiles(op, seed):
    rng = random.Random(f"copies {op} {seed}")
    chip = find_chip(("910b2", "950pr")[seed % 2])
    workload = shapes.workload(op, rng, most_bits=17)
    best = recommend(chip, workload).best
    assert best.copies
    for copy in best.copies:
        whole = positions(workload, copy.operand)
        whole = whole.reshape(best.tiling.view or whole.shape)
        box = tuple(slice(at, at + n) for at, n in zip(copy.start, copy.extent, strict=True))
        tile = whole[box]
        by_view = len(copy.local_strides or ()) == len(box) and "nz" not in op
        spanned = op == "slice" and "offsets" in str(best.estimate.memory) and copy.src == "gm"
        if by_view and not spanned:
            changed = check(chip, copy, tile)
        else:
            changed = check(chip, copy, without_broadcasts(tile), exactly=False)
        if op != "nd2nz":  # It also writes the zeros that fill a ragged column group.
            assert np.isin(changed, tile).all()


def test_cat_puts_each_input_in_its_columns():
    chip, widths = find_chip("910b2"), [3, 700, 64]
    workload = {"op": "cat", "shapes": [[90, n] for n in widths], "axis": 1, "dtype": "float16"}
    copies = recommend(chip, workload, fixed={"tile": [32, 512]}).best.copies
    targets = np.split(numbered((90, sum(widths))), np.cumsum(widths)[:-1], axis=1)
    assert len(copies) == 2 * (2 + 4 + 2)
    index = 0
    for copy in copies:
        index = int(copy.operand[1:]) if copy.src == "gm" else index
        whole = numbered((90, widths[index])) if copy.src == "gm" else targets[index]
        (row, column), (rows, columns) = copy.start, copy.extent
        tile = whole[row : row + rows, column : column + columns]
        assert np.isin(check(chip, copy, tile), tile).all()


@pytest.mark.parametrize("op", ["gather", "index_add"])
def test_indexed_copies_move_one_row_or_a_dense_tile(op):
    chip = find_chip("910b2")
    workload = {"op": op, "shape": [50, 77], "indices": 21, "dtype": "float32"}
    copies = recommend(chip, workload, fixed={"tile": [8, 77]}).best.copies
    assert {"x", "indices"} < {copy.operand for copy in copies}
    for copy in copies:
        rows = slice(copy.start[0], copy.start[0] + copy.extent[0])
        dense = numbered((21, 77))[rows]
        tile = {"x": numbered((1, 77)), "indices": np.arange(21)[rows]}.get(copy.operand, dense)
        assert np.isin(check(chip, copy, tile), tile).all()


@pytest.mark.parametrize("chip", ["910b2", "950pr"])
@pytest.mark.parametrize(
    ("workload", "tile"),
    [
        ({"op": "add", "shape": [100_003]}, [4096]),
        ({"op": "add", "shape": [50, 33]}, [8, 33]),
        ({"op": "gt", "shape": [50, 1000], "strides": [1024, 1], "offset_bytes": 6}, [8, 256]),
        ({"op": "copy", "shape": [5000, 3], "strides": [7, 1]}, [5000, 3]),
        ({"op": "copy", "shape": [6, 10, 64], "strides": [4096, 128, 1]}, [4, 4, 32]),
        ({"op": "permute", "shape": [6, 10, 48], "perm": [1, 0, 2]}, [4, 6, 48]),
        ({"op": "permute", "shape": [100, 70], "perm": [1, 0]}, [32, 48]),
        ({"op": "nd2nz", "shape": [100, 96]}, [48, 64]),
        ({"op": "load", "shape": [100, 96], "into": "l1"}, [48, 64]),
        ({"op": "slice", "shape": [40, 999], "step": [3, 2]}, [4, 128]),
        ({"op": "softmax", "shape": [50, 33]}, [8, 33]),
    ],
)
def test_what_is_priced_is_what_is_traced(chip, workload, tile):
    chip, workload = find_chip(chip), read_workload({**workload, "dtype": "float16"})
    candidates, plan = resolve_tiling(chip, workload, Tiling(tile=tile, cores=3))
    traffic, view = derive(chip, plan), candidates.view
    for stream, transfer in zip((*traffic.loads, *traffic.stores), plan.transfers, strict=True):
        traced = np.zeros(3)
        for start in itertools.product(*map(range, [0] * len(view), view, tile)):
            extent = [min(t, size - at) for t, size, at in zip(tile, view, start, strict=True)]
            window = window_at(chip, transfer, start, extent)
            traced += plan_totals(chip, plan_window(chip, window))
        if stream.engine == "nd2nz":
            # The tracer cuts a row into column groups: 4, or 2 in a tail.
            traced[1] /= 3
        assert [stream.calls, stream.bursts, stream.moved_bytes] == traced.tolist()
