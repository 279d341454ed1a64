"""The fit in stages, and its last stage: the kernels of an LLM layer."""

from dataclasses import replace

import numpy as np
import pytest

from cost_model import find_chip
from cost_model.calibration import shipped, stages
from cost_model.calibration.fitting import predictor
from cost_model.calibration.llm import assessment, runs
from cost_model.calibration.llm.cases import cases_of
from cost_model.calibration.llm.stage import fit_cases
from cost_model.chips import cost_specs, fitted_tables


@pytest.fixture(scope="module")
def cases():
    return cases_of(stages.starting_chips("llm"))


@pytest.mark.slow
def test_the_shipped_constants_of_the_last_stage_are_those_of_a_fresh_fit(cases):
    fitted = fit_cases(cases)
    for case in cases.fitted:
        shipped_us = case.predict_us(find_chip(case.run.chip))
        assert shipped_us == pytest.approx(fitted.predict_us(case), rel=0.01), "run make fit"


def test_a_later_constant_does_not_enter_the_price_of_the_first_stages_runs():
    later = {name: spec for name, spec in cost_specs().items() if spec.stage != "tilings"}
    for case in shipped.published_cases():
        costs = replace(case.chip.costs, **{name: spec.bounds[1] for name, spec in later.items()})
        moved = case.chip.model_copy(update={"costs": costs})
        assert case.predict_us(moved) == case.predict_us(case.chip), case.run.id


def test_refitting_one_stage_keeps_the_constants_of_the_others():
    tables = fitted_tables()["costs"]
    first = stages.of_stages(tables, ["tilings"])
    assert stages.replaced(tables, "tilings", first) == tables
    start = stages.starting_chips("llm")("910b2").costs
    assert start.launch_us == find_chip("910b2").costs.launch_us
    assert stages.starting_chips("tilings")("910b2").costs == shipped.unfitted("910b2").costs


def test_a_run_is_fitted_in_one_stage_only(cases):
    first = {case.run.id for case in shipped.published_cases()}
    assert cases.counted_before
    assert first.isdisjoint(case.run.id for case in cases.fitted)


def test_the_runs_of_one_shape_are_left_out_together(cases):
    folds = {}
    for case, fold in zip(cases.fitted, assessment.folds_of(cases.fitted), strict=True):
        keys = case.run.workload.model_dump(exclude={"dtype", "cache", "layout"})
        assert folds.setdefault(repr(keys), fold) == fold
    assert len(set(folds.values())) == assessment.FOLDS


def test_an_included_kernel_adds_its_time(cases):
    first, second, third = [case for case in cases.fitted if not case.included][:3]
    both = replace(first, included=(second,))
    alone = [float(case.predict_us(case.chip)) for case in (first, second, third)]
    together = predictor([both, third], [])(np.zeros((0, 1)))[:, 0]
    assert together == pytest.approx([alone[0] + alone[1], alone[2]])


@pytest.mark.parametrize(
    ("family", "most"),
    [("attention_decode", 0.12), ("attention_prefill", 0.2), ("attention_mla", 0.2)],
)
def test_every_attention_run_has_a_time_and_most_are_close(cases, family, most):
    own = [case for case in cases.fitted if case.run.family == family]
    assert len(own) == len(runs.rows_of([family]))
    ratios = [case.predict_us(find_chip(case.run.chip)) / case.run.measured.time_us for case in own]
    assert np.median(np.abs(np.array(ratios) - 1)) < most
