"""LoadData, Mmad and Fixpipe, and the loops round them."""

from collections import Counter

import numpy as np
import pytest

from cost_model.chips import find_chip
from tests.cube.kernels import basic, errors, moved, report
from tilewright.reader import Project, Sources


@pytest.mark.parametrize("chip", ["910b2", "950pr"])
def test_a_product_is_read_in_full(chip):
    case = report(basic(), chip)
    assert (case.coverage.complete, errors(case)) == (True, [])
    assert case.coverage.copies_checked == case.coverage.copies_seen == 2
    a_bytes, c_bytes = 128 * 256 * 2, 128 * 128 * 2
    assert moved(case) == {"a": (2 * a_bytes, 0), "b": (2 * a_bytes, 0), "c": (0, c_bytes)}


def test_the_cube_is_busy_for_its_products():
    chip = find_chip("910b2")
    cycles = 64 * 128 * 1024 / chip.arch.cube_macs["float16"]
    busy_us = report(basic(k=1024)).estimate.pipes_us["cube"]
    assert 1 < busy_us / (cycles / chip.cycles_per_us) < 1.5


def test_a_fixpipe_past_the_result_is_an_error():
    text = basic().replace("out(BASE, BASE, BASE, N,", "out(BASE, BASE, BASE, 2 * N,")
    assert "copy-out-of-bounds" in errors(report(text))


def _run(text):
    """The steps, and for each core the GM addresses of its copies and its products."""
    project = Project(find_chip("910b2"), Sources({"k.asc": text}))
    (launch,) = (each for found in project.launches("k.asc", {}) for each in found)
    cores = []
    for run in launch.runs:
        calls = Counter({call.api.name: 0 for call in run.vectors})
        for call in run.vectors:
            calls[call.api.name] += call.times * call.repeats
        for copy in run.copies:
            starts = np.array([copy.gm.address])
            for trips, step in copy.gm_repeats:
                starts = np.add.outer(starts, np.arange(trips) * step).ravel()
            for start in starts.tolist():
                calls[copy.gm.buffer.name, start] += copy.times // len(starts)
        cores.append((run.core, calls))
    assert not launch.gaps
    return project.steps, cores


@pytest.mark.parametrize(
    "keys",
    [
        {"step": 3, "k": 64 * 60},
        {"step": 2, "k": 64 * 50, "also": "|| (k == 31 && column == 1)"},
        {"step": 1, "k": 64 * 40, "also": "&& k * k != 900"},
    ],
)
def test_skipped_periods_and_recalled_loops_make_the_calls_of_a_full_run(keys, monkeypatch):
    text = basic(m=192, n=256, **keys)
    monkeypatch.setattr("tilewright.reader.evaluator.periods.HURRY_STEPS", 10**6)
    monkeypatch.setattr("tilewright.reader.evaluator.recall.LOOP_STEPS", 1000)
    steps, cores = _run(text)
    monkeypatch.setattr("tilewright.reader.evaluator.periods.CHEAP_LOOP_STEPS", 10**9)
    monkeypatch.setattr("tilewright.reader.evaluator.recall.LOOP_STEPS", 10**9)
    all_steps, expected = _run(text)
    assert cores == expected
    assert steps < 0.6 * all_steps


def test_the_cost_does_not_grow_with_the_matrices():
    small, large = (_run(basic(m=64, n=size, k=size))[0] for size in (2048, 8192))
    assert large < 1.1 * small


def test_a_load_that_leaves_its_tensor_only_in_a_late_iteration_is_found():
    case = report(basic(m=64, n=4096, k=1024, b_rows="(N - 64)"))
    assert errors(case) == ["copy-out-of-bounds"]
