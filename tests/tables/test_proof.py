"""Every recipe that the proof lets through, used or not, on shapes that the proof never saw."""

from itertools import islice

import numpy as np
import pytest

from cost_model import Tiling
from cost_model.chips import find_chip
from cost_model.search import resolve_tiling
from cost_model.workloads import read_workload
from tilewright.tables import fitting
from tilewright.tables.pool import Pool
from tilewright.tables.proof import SHORT_ROW
from tilewright.tables.ranges import DynamicWorkload


@pytest.mark.parametrize(
    "given",
    [
        {"op": "sum", "shape": "1..3000,1..9000", "axes": "0"},
        {"op": "softmax", "shape": "1..40,1..90000"},
    ],
    ids=lambda given: given["op"],
)
def test_a_recipe_is_legal_wherever_it_accepts_the_view(given):
    chip, dynamic = find_chip("910b2"), DynamicWorkload({"dtype": "float16", **given})
    fitted_on = [dynamic.highs, *islice(dynamic.samples(3), 4)]
    searches = [fitting._search(chip, dynamic.at(sizes)) for sizes in fitted_on]
    nest = fitting._nest(chip, searches[0])
    winners = [each.best for each in searches if len(each.best.view) == 2]
    recipes = Pool(chip, dynamic, nest).recipes(winners)
    assert any(recipe.full.reduce_splits > 1 for recipe in recipes)
    for sizes in [*dynamic.corners(), *islice(dynamic.samples(4), 40)]:
        view = dynamic.view(sizes)
        tilings = [recipe.tiling(nest, view) for recipe in recipes if recipe.accepts(view)]
        times_us = fitting.times_us(chip, dynamic.at(sizes), tilings)
        assert tilings
        assert np.isfinite(times_us).all(), sizes


@pytest.mark.parametrize("chip", ["910b2", "950pr"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("formula", ["softmax(x)", "x - max(x)", "x * mean(x)"])
def test_a_reduction_needs_more_buffers_just_above_the_short_row(chip, dtype, formula):
    def folds(columns):
        keys = {"op": "fused", "formula": formula, "dtype": dtype, "shape": [8, columns]}
        tiling = Tiling(tile=[4, columns], cores=2)
        _, program = resolve_tiling(find_chip(chip), read_workload(keys), tiling)
        return any(buffer.form == "lanes" for buffer in program.buffers)

    assert (folds(SHORT_ROW), folds(SHORT_ROW + 1)) == (False, True)
