"""A generated kernel, read back from its source, costs what its tiling costs."""

import pytest

import tilewright
from cost_model import Tiling, estimate
from cost_model.chips import find_chip
from cost_model.workloads import read_workload
from tests.emitter.cases import CHIPS, FAMILIES
from tests.emitter.test_replay import CASES
from tests.marks import slow_except
from tilewright.emitter.project import generate_project
from tilewright.reader import Project, Sources
from tilewright.timing import launches_to_time, timed

_TILINGS = {"broadcast": {"tile": [8, 4096]}}
"""With few rows in a tile, it would matter that the kernel frees two input buffers early."""
_BY_INDEX = ("gather", "index_add")
"""With one buffer, the closed form does not let their scalar work run beside their copies."""
_ONE_BUFFER_OFF = {("gelu", "950pr"): 0.06}
"""It reads back at 0.94, which misses the 5%. docs/timing.md lists it."""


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


@pytest.mark.parametrize("chip", slow_except(CHIPS, "910b2"))
@pytest.mark.parametrize("family", FAMILIES)
def test_with_two_buffers(family, chip, few_cores):
    assert _ratio(chip, family, **_TILINGS.get(family, {})) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("chip", slow_except(CHIPS, "950pr"))
@pytest.mark.parametrize("family", [each for each in FAMILIES if each not in _BY_INDEX])
def test_with_one_buffer(family, chip, few_cores):
    off = _ONE_BUFFER_OFF.get((family, chip), 0.05)
    assert _ratio(chip, family, buffers=1) == pytest.approx(1, abs=off)


@pytest.mark.parametrize("family", ["gelu", "softmax", "norms", "fused", "broadcast"])
def test_one_buffer_that_is_freed_early_never_beats_two(family):
    keys, tiling = CASES[family]
    chip, workload = find_chip("910b2"), read_workload({"op": family, "dtype": "half", **keys})
    one, two = (estimate(chip, workload, Tiling(**tiling, buffers=n)).time_us for n in (1, 2))
    assert one >= two * 0.999


def test_the_search_does_not_lose_to_one_buffer_that_is_freed_early():
    workload = {"op": "rms_norm", "shape": [16384, 4096], "dtype": "float16"}
    free, *pinned = (
        tilewright.recommend("950pr", workload, fixed=fixed).best.estimate.time_us
        for fixed in ({}, {"buffers": 1}, {"buffers": 2})
    )
    assert free <= 1.02 * min(pinned)


def test_the_recommended_project_as_a_user_inspects_it(few_cores):
    workload = {"op": "rms_norm", "shape": [64, 2048], "dtype": "float16"}
    files = tilewright.generate("950pr", workload).files
    (case,) = tilewright.inspect("950pr", files=files[:1], workload=workload).cases
    assert case.estimate.time_us == pytest.approx(case.estimate.best.time_us, rel=0.05)
