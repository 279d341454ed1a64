"""Every way in gives the same verdict on a rule of the Matmul API."""

import random

import pytest

from cost_model import TilingError, estimate, find_chip, recommend
from cost_model.tiling import Tiling
from cost_model.workloads import read_workload
from tilewright.emitter.project import generate_project

WORKLOAD = {"op": "matmul", "m": 256, "n": 256, "k": 768, "dtype": "float16"}
BLOCKS = {"single_core": [128, 128, 768], "base": [64, 64, 64], "cores": 4}
VENDOR_BLOCKS = {
    **{"singleCoreM": 128, "singleCoreN": 128, "singleCoreK": 768, "usedCoreNum": 4},
    **{"baseM": 64, "baseN": 64, "baseK": 64},
}


def generate(workload, tiling):
    return generate_project(find_chip("910b2"), read_workload(workload), Tiling(**tiling))


def lint_both(findings, steps, depths):
    """Under the plain names, and under those of TCubeTiling."""
    vendor = dict(zip(("stepKa", "stepKb", "depthA1", "depthB1"), steps + depths, strict=True))
    return [
        findings(
            {"chip": "910b2", "workload": WORKLOAD, "tiling": tiling}, select=["matmul-constraint"]
        )
        for tiling in (BLOCKS | {"step_k": steps, "l1_depth": depths}, VENDOR_BLOCKS | vendor)
    ]


@pytest.mark.parametrize(
    ("steps", "depths", "words"),
    [
        ([2, 2], [8, 4], "depth of A is 8"),
        ([2, 2], [4, 6], "depth of B is 6"),
        ([4, 3], [8, 6], "3 loads and 4 loads"),
        ([5, 4], [5, 4], "use 4 instead of 5"),
    ],
)
def test_a_broken_rule_is_named_everywhere_and_still_gets_a_time(findings, steps, depths, words):
    tiling = BLOCKS | {"step_k": steps, "l1_depth": depths}
    with pytest.raises(TilingError, match=words) as refusal:
        generate(WORKLOAD, tiling)
    message = refusal.value.message
    with pytest.raises(TilingError, match=words):
        recommend("910b2", WORKLOAD, fixed=tiling)
    assert any(message in note for note in estimate("910b2", WORKLOAD, tiling).notes)
    [plain], [vendor] = lint_both(findings, steps, depths)
    assert (plain.message, plain.severity) == (message, "warning")
    assert (vendor.message, vendor.severity) == (message, "error")
    assert plain.fix and vendor.fix


@pytest.mark.parametrize(("steps", "depths"), [([2, 4], [4, 4]), ([12, 5], [12, 10])])
def test_a_legal_tiling_is_accepted_everywhere(findings, steps, depths):
    tiling = BLOCKS | {"step_k": steps, "l1_depth": depths}
    assert generate(WORKLOAD, tiling).files
    assert recommend("910b2", WORKLOAD, fixed=tiling).best.tiling.l1_depth == tuple(depths)
    assert not any("generated" in note for note in estimate("910b2", WORKLOAD, tiling).notes)
    assert lint_both(findings, steps, depths) == [(), ()]


@pytest.mark.parametrize("depths", [None, [6, 6], [8, 8]])
def test_steps_that_are_left_open_suit_the_generator(depths):
    for k in (320, 448, 768):
        tiling = BLOCKS | {"single_core": [128, 128, k], "l1_depth": depths}
        assert generate(WORKLOAD | {"k": k}, tiling).files


@pytest.mark.parametrize("seed", range(8))
def test_the_generator_takes_what_the_search_recommends(seed):
    rng = random.Random(seed)
    workload = WORKLOAD | {axis: rng.randint(1, 3000) for axis in "mnk"}
    fixed = rng.choice([{}, {"l1_depth": [10, 8]}, {"base": [64, 64, 48]}])
    reply = recommend("910b2", workload, fixed=fixed | {"split_k": False})
    for option in (reply.best, *reply.alternatives):
        assert generate(workload, option.tiling.model_dump()).files
