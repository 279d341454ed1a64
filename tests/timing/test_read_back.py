"""A generated kernel, read back from its source, costs what its tiling costs."""

import pytest

import tilewright
from cost_model import Tiling, estimate
from cost_model.chips import find_chip
from cost_model.workloads import read_workload
from tests.codegen.cases import CHIPS, FAMILIES
from tests.codegen.test_replay import CASES
from tilewright.emitter.project import generate_project
from tilewright.reader import Project, Sources
from tilewright.timing import launches_to_time, timed

_TILINGS = {"broadcast": {"tile": [8, 4096]}}
"""With few rows in a tile, it would matter that the kernel frees its input early."""


def _ratio(chip_name, family, **changes):
    keys, tiling = CASES[family]
    chip, workload = find_chip(chip_name), read_workload({"op": family, "dtype": "half", **keys})
    tiling = Tiling(**{**tiling, "buffers": 2, **changes})
    kernel = generate_project(chip, workload, tiling).files[0]
    found = Project(chip, Sources({kernel.path: kernel.text})).launches(kernel.path, {})
    launches = launches_to_time([launch for variants in found for launch in variants])
    return timed(*launches).time_us / estimate(chip, workload, tiling).time_us


@pytest.fixture
def few_cores(monkeypatch):
    """The first, the last and those where the work changes stand for all cores."""
    monkeypatch.setattr("tilewright.reader.evaluator.launches.CHEAP_LAUNCH_STEPS", 0)
    monkeypatch.setattr("tilewright.reader.evaluator.launches._can_prove_a_tail", lambda _: False)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("family", FAMILIES)
def test_with_two_buffers(family, chip, few_cores):
    assert _ratio(chip, family, **_TILINGS.get(family, {})) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("family", ["copy", "elementwise", "sum"])
def test_with_one_buffer(family, few_cores):
    assert _ratio("910b2", family, buffers=1) == pytest.approx(1, abs=0.05)


def test_one_buffer_that_is_freed_early_overlaps_more_than_its_tiling_says(few_cores):
    """The estimate of a tiling holds the input until the last step. The kernel frees it at once."""
    assert 0.6 < _ratio("910b2", "norms", buffers=1) < 0.9


def test_the_recommended_project_as_a_user_inspects_it(few_cores):
    workload = {"op": "rms_norm", "shape": [64, 2048], "dtype": "float16"}
    files = tilewright.generate("950pr", workload).files
    (case,) = tilewright.inspect("950pr", files=files[:1], workload=workload).cases
    assert case.estimate.time_us == pytest.approx(case.estimate.best.time_us, rel=0.05)
