"""One file is enough for an operator: the example is searched, priced, generated and run."""

import pytest

from cost_model import Tiling, find_chip
from cost_model.answers.recommendation import best_tiling
from examples.cumsum import Cumsum
from tests.emitter.harness import run_project
from tilewright.emitter.project import generate_project


@pytest.mark.parametrize(
    ("chip", "dtype", "shape", "tiling"),
    [
        ("910b2", "float32", (3, 130, 300), None),
        ("950pr", "int32", (37, 101), Tiling(tile=(10, 24), cores=3, buffers=2)),
        ("910b2", "float32", (41,), Tiling(tile=(1, 8), cores=2)),
    ],
)
def test_cumsum_matches_numpy(chip, dtype, shape, tiling, standin, tmp_path):
    chip, workload = find_chip(chip), Cumsum(op="cumsum", shape=shape, dtype=dtype)
    project = generate_project(chip, workload, tiling or best_tiling(chip, workload))
    files = {file.path: file.text for file in project.files}
    data, _ = run_project(files, chip.arch.id, standin, tmp_path)
    assert (data["out_out"][..., -1] == data["x_in"].sum(axis=-1)).all()
