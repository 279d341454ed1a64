"""Scripts and their playing, and the stage of the fit that reads stored summaries."""

import random

import numpy as np
import pytest

from cost_model import find_chip
from cost_model.calibration import stages
from cost_model.calibration.source import assessment, stage
from cost_model.calibration.source.stored import decoded, encoded
from cost_model.pricing import Duration, Event, Repeat, Script, rolled, time_played_us


def _flat(order):
    return [
        number
        for item in order
        for number in ([item] if isinstance(item, int) else _flat(item.body) * item.trips)
    ]


@pytest.mark.parametrize("seed", range(20))
def test_rolling_keeps_every_event_in_its_place(seed):
    rng = random.Random(seed)
    body = tuple(rng.choices(range(3), k=rng.randint(1, 4)))
    parts = [body, body * 3, (Repeat(5, body),), (0,), (2, 1)]
    order = [item for part in rng.choices(parts, k=12) for item in part]
    assert _flat(rolled(order)) == _flat(order)


def test_the_trips_round_a_loop_join_it():
    assert rolled([7, 1, 2, Repeat(50, (1, 2)), 1, 2, 1, 2]) == (7, Repeat(53, (1, 2)))


@pytest.mark.parametrize(("sets", "pace_us"), [(1, 6), (2, 3), (3, 3)])
def test_a_queue_of_n_buffers_cuts_the_time_that_one_is_held(sets, pace_us):
    """A load of 2 us with a latency of 1 us, and 3 us of compute."""
    events = (
        *(Event("wait", "MTE2", 0), Event("copy", "MTE2"), Event("set", "MTE2", 1)),
        *(Event("wait", "V", 1), Event("compute", "V"), Event("set", "V", 0)),
    )
    none = Duration()
    durations = [none, Duration(0, 2, 1), none, none, Duration(0, 3), none]
    script = Script(events, (*[5] * sets, Repeat(1000, tuple(range(6)))))
    assert time_played_us([script], [durations]) == 6 + 999 * pace_us


def test_cores_that_take_turns_add_up_however_their_loops_are_cut():
    cube = (Event("compute", "M"), Event("send", "M", 0), Event("receive", "S", 1))
    vector = (Event("receive", "S", 0), Event("compute", "V"), Event("send", "V", 1))
    scripts = [
        Script(cube, (Repeat(1000, (0, 1, 2)),)),
        Script(vector, (Repeat(300, (0, 1, 2)), Repeat(700, (0, 1, 2)))),
    ]
    none = Duration()
    durations = [[Duration(0, 2), none, none], [none, Duration(0, 3), none]]
    assert time_played_us(scripts, durations) == pytest.approx(5000, rel=0.01)


def test_a_flag_that_is_never_set_does_not_hang():
    script = Script(
        (Event("receive", "S", 0), Event("wait", "V"), Event("compute", "V")), (0, 1, 2)
    )
    assert time_played_us([script], [[Duration(), Duration(), Duration(0, 2)]]) == 2


@pytest.fixture(scope="module")
def cases():
    return stage.cases_of(stages.starting_chips("source"))


def test_a_stored_summary_is_read_as_it_was_written(cases):
    for case in cases[::10]:
        assert decoded(encoded(case.summary)).traffic == case.summary.traffic


@pytest.mark.slow
def test_the_shipped_constants_are_those_of_a_fresh_fit(cases):
    fitted = stage.fit_cases(cases)
    for case in cases:
        shipped_us = case.predict_us(find_chip(case.run.chip))
        assert shipped_us == pytest.approx(fitted.predict_us(case), rel=0.01), "run make fit"


@pytest.mark.parametrize("kind", ["library", "example"])
def test_the_shipped_constants_predict_the_measured_runs(cases, kind):
    errors = [
        abs(case.predict_us(find_chip(case.run.chip)) / case.run.measured.time_us - 1)
        for case in cases
        if case.run.set == kind
    ]
    assert np.median(errors) < 0.1


def test_an_operator_is_left_out_whole(cases):
    folds = {}
    for case, fold in zip(cases, assessment.folds_of(cases), strict=True):
        assert folds.setdefault(case.run.path, fold) == fold
    assert len(set(folds.values())) == assessment.FOLDS
