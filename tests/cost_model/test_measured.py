"""The model against published measurements."""

import json
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

import cost_model
from cost_model import estimate, find_chip, recommend
from cost_model.calibration import accuracy, shipped
from cost_model.calibration.fitting import Fit, fit, predictor
from cost_model.calibration.page import SPEED_UPS
from cost_model.calibration.runs import published_runs, suspect_groups
from cost_model.chips.catalog import cost_specs
from cost_model.pricing import Step, bank_conflicts
from cost_model.program import Buffer, Slot

RUNS = {run.id: run for run in published_runs() if run.tiling}
BANK_LINES = Path(__file__).with_name("bank.jsonl").read_text(encoding="utf-8").splitlines()
BANK_CASES = {case["id"]: case for case in map(json.loads, BANK_LINES)}


def estimated(name):
    run = RUNS[name]
    return estimate(run.chip, run.workload, run.tiling)


def errors(wanted):
    runs = [run for run in RUNS.values() if wanted(run) and run.group not in suspect_groups()]
    return np.abs([estimated(run.id).time_us / run.measured.time_us - 1 for run in runs])


def test_the_shipped_constants_are_those_of_a_fresh_fit():
    cases = shipped.published_cases()
    fitted = fit(cases, shipped.parameters_for(cases))
    for case in cases:
        found = estimate(case.run.chip, case.run.workload, case.run.tiling)
        assert found.time_us == pytest.approx(fitted.predict_us(case), rel=0.01), "run make fit"
    stored = Path(cost_model.__file__).with_name("chips") / "fitted.toml"
    assert tomllib.loads(stored.read_text("utf-8"))["sizes"] == accuracy.sizes_measured(cases)


def test_runs_priced_together_get_the_times_that_they_get_alone():
    cases = shipped.published_cases()
    together = predictor(cases, [])(np.zeros((0, 1)))[:, 0]
    assert together == pytest.approx([case.predict_us(case.chip) for case in cases])


def test_cross_validation_does_not_know_the_chosen_starting_values(monkeypatch):
    cases = shipped.published_cases()

    def drawn():
        parameters = shipped.parameters_for(cases, np.random.default_rng(0))
        starts = Fit(parameters, np.array([each.start + each.centre for each in parameters]) / 2)
        return vars(starts.apply(shipped.unfitted.__wrapped__("ascend950pr")).costs)

    before, specs = drawn(), cost_specs()
    free = [name for name, spec in shipped.specs_of("tilings").items() if spec.fit != "none"]
    for name in free:
        monkeypatch.setitem(specs, name, specs[name].model_copy(update={"start": 1.0}))
    assert drawn() == pytest.approx(before)
    assert all(specs[name].bounds[0] < before[name] < specs[name].bounds[1] for name in free)


def test_the_readme_states_the_figures_of_the_accuracy_page():
    root = Path(__file__).parents[2]
    readme, page = ((root / name).read_text("utf-8") for name in ("README.md", "docs/accuracy.md"))
    stated = re.findall(r"\d+\.\d%", readme)
    assert stated
    assert set(stated) <= set(re.findall(r"\d+\.\d%", page))


def test_a_tiny_matmul_costs_little_more_than_its_launch():
    (run,) = (run for run in published_runs() if run.id == "cannbench2-0626")
    assert recommend(run.chip, run.workload).best.estimate.time_us == pytest.approx(1.91, rel=0.35)
    assert "one run" in find_chip(run.chip).constants["cube_launch_us"].source


def test_library_matmuls_are_fitted_but_are_no_evidence_for_a_tiling():
    runs = [run for run in published_runs() if run.assumed_tiling]
    found = [estimate(run.chip, run.workload, run.assumed_tiling) for run in runs]
    ratios = np.array([each.time_us for each in found]) / [run.measured.time_us for run in runs]
    assert np.median(np.abs(ratios - 1)) < 0.08
    thin = (each for each, run in zip(found, runs, strict=True) if run.workload.m <= 64)
    assert {each.evidence for each in thin} == {"inferred"}


def test_errors_on_the_published_runs():
    streams = errors(accuracy.is_vendor_stream)
    assert streams.mean() < 0.03
    assert streams.max() < 0.1
    assert errors(lambda run: run.workload.op == "matmul").mean() < 0.1
    assert np.median(errors(lambda run: run.set == "field")) < 0.12


@pytest.mark.parametrize("name", SPEED_UPS)
def test_a_measured_speed_up_is_predicted(name):
    slow, fast = SPEED_UPS[name]
    predicted = estimated(slow).time_us / estimated(fast).time_us
    assert predicted > 1
    measured = RUNS[slow].measured.time_us / RUNS[fast].measured.time_us
    assert predicted == pytest.approx(measured, rel=0.12)


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, run in RUNS.items()
        if run.set == "vendor" and "vector_us" in run.measured.model_extra
    ],
)
def test_vector_time(name):
    measured_us = RUNS[name].measured.model_extra["vector_us"]
    assert estimated(name).pipes_us["vector"] == pytest.approx(measured_us, rel=0.25)


@pytest.mark.parametrize("name", [name for name in RUNS if "-x4-" in name])
def test_l2_hit_rate(name):
    measured = RUNS[name].measured.model_extra["l2_hit_rate"]
    assert estimated(name).l2_hit_rate == pytest.approx(measured, abs=0.02)


UNPRICED = pytest.mark.xfail(strict=True, reason="repeat strides are not priced")


@pytest.mark.parametrize("number", [1, 2, 3, 4, 5, 6, pytest.param(7, marks=UNPRICED), 8])
def test_bank_conflict_microbenchmarks(number):
    case, chip = BANK_CASES[f"a2-add-case{number}"], find_chip("910b1")
    sides = ("dst", "src0", "src1")
    names = tuple(f"at{case['offsets'][side]}" for side in sides)
    strides = tuple(case["block_strides"][side] for side in sides)
    slots = tuple(
        Slot(
            Buffer(
                name, "input", "float32", case["repeats"] * 256, form="tile" if stride else "block"
            ),
            0,
            case["offsets"][side],
        )
        for side, name, stride in zip(sides, names, strides, strict=True)
    )
    step = Step("Add", "V", 1, case["repeats"], 1.0, 1, names, strides, (slots,))
    cycles = chip.costs.vector_call_cycles + step.repeats * bank_conflicts.step_cycles(chip, step)
    assert cycles == pytest.approx(case["measured"]["ns_per_call"] * 1.8, rel=0.1)


def test_evidence_says_what_was_measured():
    add = {"op": "add", "shape": [2**26], "dtype": "float16"}
    tiling = {"tile": [8192], "cores": 8}
    found = [estimate(chip, add, tiling) for chip in ("910b1", "910b3", "310p3")]
    assert [each.evidence for each in found] == ["measured", "inferred", "none"]
    assert "no measurements" in found[2].notes[0]
    widths = [each.interval_us[1] / each.interval_us[0] for each in found]
    assert 1 < widths[0] < widths[2]
    assert estimate("910b1", {**add, "shape": [2**16]}, tiling).evidence == "inferred"


@pytest.mark.parametrize(
    ("change", "evidence"),
    [
        ({}, "measured"),
        ({"dtype": "bfloat16"}, "measured"),
        ({"dtype": "int8"}, "inferred"),
        ({"dtype": "float32"}, "inferred"),
        ({"b_layout": "nz"}, "inferred"),
        ({"transpose_a": True}, "inferred"),
        ({"batch": 2}, "inferred"),
        ({"m": 64}, "inferred"),
    ],
    ids=str,
)
def test_a_matmul_is_measured_only_by_runs_of_its_kind(change, evidence):
    matmul = {"op": "matmul", "m": 8192, "n": 8192, "k": 8192, "dtype": "float16"} | change
    found = estimate("910b1", matmul, RUNS["a2-mm8k-split4"].tiling)
    assert (found.evidence, found.extrapolated) == (evidence, evidence == "inferred")


@pytest.mark.parametrize(
    ("chip", "shape", "measured", "unmeasured"),
    [
        ("910b4-1", [512, 512], "copy", {"op": "slice", "start": [1, 0]}),
        ("910b4-1", [512, 512], "copy", {"op": "pad", "after": [1, 0]}),
        ("910b1", [8192, 8192], "nd2nz", {"op": "nz2nd"}),
    ],
    ids=["slice", "pad", "nz2nd"],
)
def test_a_run_is_no_evidence_for_other_copies(chip, shape, measured, unmeasured):
    workload, tiling = {"shape": shape, "dtype": "float16"}, {"tile": [16, 512], "cores": 8}
    assert estimate(chip, workload | {"op": measured}, tiling).evidence == "measured"
    assert estimate(chip, workload | unmeasured, tiling).evidence == "inferred"
