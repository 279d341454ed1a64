"""The sampler, the study and the choice of the winner, on times that are made up."""

import math

import pytest

from tilewright.optimizer.choice import plainest
from tilewright.optimizer.evaluation import Outcome
from tilewright.optimizer.sampler import StepSampler
from tilewright.optimizer.study import Study
from tilewright.optimizer.variables import Variable

TILE = Variable("TILE", (), 256, tuple(range(16, 65537, 16)))
CORES = Variable("CORES", (), 2, tuple(range(1, 65)))
BUFFERS = Variable("BUFFERS", (), 1, (1, 2))


def outcome(point):
    tile, cores, buffers = point
    if tile * buffers > 16384 or cores > 48 or 3 * 2**20 % (tile * cores):
        return Outcome(infeasible="it does not fit, or does not divide")
    return Outcome(((1 + 4000 / tile) * (3 - buffers / 2) * 480 / cores,))


def searched(variables, evaluate, trials, storage=None):
    study = Study(variables, [1], StepSampler(variables), storage=storage)
    new = list(study.run(evaluate, trials))
    return study, new, min(study.outcomes, key=lambda at: study.total_us(study.outcomes[at]))


def test_it_finds_the_best_of_a_space_that_is_nearly_all_infeasible():
    _, tried, best = searched([TILE, CORES, BUFFERS], outcome, 30)
    assert (tried[0], len(set(tried)), best) == ((256, 2, 1), 30, (8192, 48, 2))


def test_two_constants_that_must_stay_equal_move_together():
    def equal(point):
        return Outcome((1e4 / point[0],)) if point[0] == point[1] <= 8192 else Outcome((), "no")

    other = Variable("LENGTH", (), 256, TILE.values)
    assert searched([TILE, other], equal, 25)[2] == (8192, 8192)


def test_a_small_space_is_tried_whole_and_once():
    few = Variable("TILE", (), 256, (256, 512, 768, 1024))
    _, tried, _ = searched([few, Variable("CORES", (), 2, (2,)), BUFFERS], outcome, 40)
    assert len(tried) == len(set(tried)) == 8


def test_a_resumed_study_goes_on_as_if_it_had_not_stopped(tmp_path, capfd):
    variables, journal = [TILE, CORES, BUFFERS], str(tmp_path / "study.log")
    first = searched(variables, outcome, 6, journal)[1]
    rest = searched(variables, outcome, 12, journal)[1]
    assert first + rest == searched(variables, outcome, 12)[1]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ({(1, 1): 100, (8, 2): 50, (8, 1): 50.5, (1, 2): 99}, (8, 1)),
        ({(1, 1): 100, (8, 2): 50, (8, 1): 52, (1, 2): 99}, (8, 2)),
        ({(1, 1): 100, (8, 2): 99, (8, 1): 99, (1, 2): 99}, (1, 1)),
        ({(1, 1): 100, (8, 2): 50, (4, 2): 50.1}, (4, 2)),
        ({(1, 1): math.inf, (8, 2): math.inf}, None),
    ],
)
def test_only_changes_that_matter_are_kept(times, expected):
    tried = [point for point in times if point not in ((8, 1), (1, 2))]
    assert plainest((1, 1), tried, lambda point: times.get(point, math.inf)) == expected
