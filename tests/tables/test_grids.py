"""The recipe that compares grids of work items for each shape of a matmul."""

from itertools import islice
from statistics import fmean

import pytest

from cost_model import Tiling
from cost_model.chips import find_chip
from cost_model.passes import broken
from cost_model.program import Purpose
from cost_model.search import resolve_tiling
from cost_model.tiling import Candidates
from tests.marks import needs
from tests.tables.host import answers
from tilewright.tables import fitting
from tilewright.tables.buckets import Bucket
from tilewright.tables.grids import Cube, GridRecipe
from tilewright.tables.header import render_header
from tilewright.tables.ranges import DynamicWorkload
from tilewright.tables.recipe import Recipe, TableLayout
from tilewright.tables.reply import ShapeTable

RANGES = {"op": "matmul", "m": "1..9000", "n": "1..9000", "k": "1..9000"}
ONES = (1,) * 4
LAYOUT = TableLayout((), 1, 16, odd_nz_stride=False)


def recipe_for(chip, workload, spans, **settings):
    lows, highs = workload.view(workload.lows), workload.view(workload.highs)
    full = Candidates((), ONES, chip.cube_cores, **settings)
    cube = Cube.of(chip, workload.largest)
    return GridRecipe(full, lows, highs, ONES, ONES, 1, cube=cube, spans=spans)


@needs("g++")
@pytest.mark.parametrize(
    ("chip", "keys", "spans", "slices"),
    [
        ("910b2", {"dtype": "float16", "bias": True}, (512, 128), 1),
        ("910b4", {"dtype": "int8", "transpose_a": True, "batch": "1..40"}, (128, 1024), 1),
        ("950pr", {"dtype": "float32", "transpose_b": True, "bias": True}, (256, 16), 4),
    ],
)
def test_the_header_gives_the_legal_tiling_that_was_priced(chip, keys, spans, slices, tmp_path):
    chip, workload = find_chip(chip), DynamicWorkload(RANGES | keys)
    recipe = recipe_for(chip, workload, spans, l2_slices=slices, core_order="staggered")
    assert recipe.has_a_grid()
    highs, blocks = recipe.most_view, {"base": (32, 32, 32), "step_k": (1, 1), "l1_depth": (1, 1)}
    fixed = Recipe(Candidates((), (1, *highs[1:]), 1, **blocks), highs, highs, ONES, ONES, 1)
    buckets = [Bucket(highs, 2000, fixed), Bucket(highs, 2**62, recipe)]
    table = fitting.FittedTable(chip, workload, LAYOUT, buckets)
    loss = fitting.Loss(shapes=0, worst_percent=0, worst_at={}, unseen_shapes=0, mean_percent=0)
    header = render_header(table, loss, "t")
    reply = ShapeTable.model_construct(namespace="t", sizes=workload.sizes, header=header)
    shapes = [*workload.corners(), *islice(workload.samples(5), 60)]
    for sizes, tiling in zip(shapes, answers(reply, shapes, tmp_path), strict=True):
        compiled, program = resolve_tiling(chip, workload.at(sizes), Tiling(**tiling))
        assert broken(program, Purpose.RECOMMEND) == broken(program, Purpose.GENERATE) == []
        assert compiled == table.tiling(sizes)
        assert program.nest.slice_tiles * program.nest.counts[2] <= compiled.cores


def test_loads_that_no_base_block_has_room_for_are_not_used():
    workload = DynamicWorkload(RANGES | {"dtype": "float16"})
    assert not recipe_for(find_chip("910b2"), workload, (2048, 128)).has_a_grid()


def test_one_bucket_is_close_to_a_search_for_each_shape():
    chip, workload = find_chip("910b2"), DynamicWorkload(RANGES | {"dtype": "float16"})
    recipe = recipe_for(chip, workload, (256, 128), core_order="staggered")
    losses = []
    for sizes in [(9, 5888, 1280), (190, 1024, 2560), (640, 1536, 6656), (3600, 768, 1280)]:
        sample = fitting._search(chip, workload.at(sizes))
        losses.append(fitting._losses(chip, sample, [recipe.tiling(LAYOUT, (1, *sizes))])[0])
    assert fmean(losses) < 0.05
