"""The compiled header's answers, judged by the model."""

from itertools import islice
from statistics import fmean

import pytest

from cost_model import Tiling, estimate
from cost_model.answers.recommendation import best_tiling
from cost_model.chips import find_chip
from cost_model.passes import broken
from cost_model.program import Purpose
from cost_model.search.lowering import resolve_tiling
from tests.marks import needs, slow
from tests.tables.host import answers
from tilewright.tables.fitting import fit_table
from tilewright.tables.header import render_header
from tilewright.tables.ranges import DynamicWorkload
from tilewright.tables.reply import ShapeTable, shape_table

pytestmark = needs("g++")

WORKLOADS = [
    ("910b2", {"op": "layer_norm", "shape": "1..300,1..40000"}),
    ("950pr", {"op": "fused", "formula": "x * w", "shape": "1..999,1..9000"}),
    ("910b4", {"op": "sum", "shape": "1..5000,1..3000", "axes": "0", "dtype": "float32"}),
    ("950pr", {"op": "permute", "shape": "1..3000,1..3000", "perm": "1,0", "dtype": "int8"}),
    ("910b2", {"op": "nd2nz", "shape": "1..4096,1..4096"}),
    ("910b2", {"op": "gather", "shape": "1000..50000,64..8192:64", "indices": "1..4096"}),
    ("910b2", {"op": "broadcast", "shape": "-1,1", "to": "1..4096,512"}),
    ("910b2", {"op": "load", "shape": "1..400000000", "passes": 2}),
    ("910b2", {"op": "matmul", "m": "1..30000", "n": 4096, "k": "1..8192"}),
    ("310p3", {"op": "matmul", "m": 512, "n": "1..2048", "k": 1024, "batch": "1..16"}),
]


@pytest.mark.parametrize(
    ("chip", "given"),
    [each if each[1]["op"] in ("fused", "gather", "matmul") else slow(*each) for each in WORKLOADS],
    ids=[w["op"] for _, w in WORKLOADS],
)
def test_every_answer_is_legal_and_is_the_one_that_was_priced(chip, given, tmp_path):
    """Fitted on very few shapes, since legality must not depend on which were sampled."""
    given = {"dtype": "float16", **given}
    if given["op"] == "fused":
        given["operands"] = {"w": {"shape": "-1"}}
    chip, workload = find_chip(chip), DynamicWorkload(given)
    table, loss = fit_table(chip, workload, buckets=8, samples=2)
    names = [size.name for size in workload.sizes]
    header = render_header(table, loss, "t")
    reply = ShapeTable.model_construct(namespace="t", sizes=names, header=header)
    shapes = [*workload.corners(), *islice(workload.samples(7), 120)]
    for sizes, tiling in zip(shapes, answers(reply, shapes, tmp_path), strict=True):
        compiled, program = resolve_tiling(chip, workload.at(sizes), Tiling(**tiling))
        assert broken(program, Purpose.RECOMMEND) == []
        assert compiled == table.tiling(sizes)
        if compiled.base:
            assert broken(program, Purpose.GENERATE) == []
            assert program.nest.slice_tiles * program.nest.counts[2] <= compiled.cores
        else:
            assert program.nest.useful_cores == compiled.cores


@pytest.fixture(scope="module")
def softmax():
    given = {"op": "softmax", "shape": "8..8192:8,1024", "dtype": "float16"}
    return shape_table(find_chip("910b2"), given, name=None, buckets=8, samples=16)


def test_it_is_close_to_a_search_for_each_shape(softmax, tmp_path):
    rows = [8, 24, 72, 200, 616, 1000, 2504, 5000, 8184]
    chip, ratios = find_chip("910b2"), []
    for count, tiling in zip(rows, answers(softmax, zip(rows), tmp_path), strict=True):
        workload = DynamicWorkload({"op": "softmax", "shape": "1..2,1024", "dtype": "fp16"})
        shaped = workload.at((count,))
        best_us = estimate(chip, shaped, best_tiling(chip, shaped)).time_us
        ratios.append(estimate(chip, shaped, tiling).time_us / best_us)
    assert fmean(ratios) < 1.03


def test_a_shape_out_of_range_is_refused(softmax, tmp_path):
    rows = [0, -8, 12, 8200, 2**62]
    assert answers(softmax, zip(rows), tmp_path) == [None] * len(rows)


def test_the_header_states_its_loss_and_needs_nothing(softmax):
    loss = softmax.loss
    assert (
        f"worst {loss.worst_percent:.1f}% over the {loss.shapes} shapes sampled" in softmax.header
    )
    includes = [line for line in softmax.header.splitlines() if line.startswith("#include")]
    assert includes == ["#include <stdint.h>"]
