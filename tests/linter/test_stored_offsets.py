"""Stored `ub_offsets` stay valid when a lowering's temporaries change.

`recommended-0.1.0.jsonl` holds recommendations of release 0.1.0. For each operator and chip, one
has its tile pinned at the longest that fitted UB, and others have gaps against bank conflicts.
"""

import json
from pathlib import Path

import pytest

from cost_model import TilingError, estimate, find_chip
from cost_model.passes import broken
from cost_model.program import Buffer, Purpose
from cost_model.search import resolve_tiling
from cost_model.tiling import Tiling
from cost_model.workloads import read_workload
from tilewright.emitter.project import generate_project

LINES = Path(__file__).with_name("recommended-0.1.0.jsonl").read_text("utf-8").splitlines()
STORED = [json.loads(line) for line in LINES]
CHANGES = {
    "longer": lambda old: [each._replace(size_bytes=each.size_bytes + 256) for each in old],
    "one more": lambda old: [Buffer("extra", "temporary", "float32", 1024), *old],
    "in another order": lambda old: old[::-1],
}
SOFTMAX = {"op": "softmax", "shape": [64, 1024], "dtype": "float32"}


def parts(entry):
    return find_chip(entry["chip"]), read_workload(entry["workload"]), Tiling(**entry["tiling"])


def assert_accepted(entry, findings):
    assert estimate(**entry).time_us > 0
    assert generate_project(*parts(entry)).files
    found = findings(entry, select=["buffer-overflow", "reserved-memory", "invalid-file"])
    assert [(each.rule, each.severity) for each in found] in ([], [("buffer-overflow", "warning")])
    return found


@pytest.mark.parametrize("entry", STORED, ids=lambda entry: entry["workload"]["op"])
def test_a_recommendation_of_the_first_release_is_accepted(entry, findings):
    assert_accepted(entry, findings)


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_it_is_accepted_with_other_temporaries_that_fit_ub(change, findings, monkeypatch):
    warnings = []
    for entry in STORED:
        chip, workload, tiling = parts(entry)

        unchanged = type(workload).lower

        def lower(self, chip, candidates, original=unchanged):
            program = original(self, chip, candidates)
            old = [each for each in program.buffers if each.role == "temporary"]
            queued = [each for each in program.buffers if each.role != "temporary"]
            return program._replace(buffers=(*queued, *change(old)))

        with monkeypatch.context() as patch:
            patch.setattr(type(workload), "lower", lower)
            packed = resolve_tiling(chip, workload, tiling.model_copy(update={"ub_offsets": None}))
            if not broken(packed[1], Purpose.RECOMMEND):
                warnings += [each.message for each in assert_accepted(entry, findings)]
    for reason in ("is already in use", "too little room"):
        assert any(reason in message for message in warnings)


def test_an_address_that_is_left_over_is_a_warning(findings):
    tiling = {"tile": [1, 1024], "cores": 8, "ub_offsets": list(range(0, 98304, 8192))}
    [found] = assert_accepted({"chip": "910b2", "workload": SOFTMAX, "tiling": tiling}, findings)
    assert "more addresses than buffers" in found.message


@pytest.mark.parametrize(
    ("offsets", "words"),
    [
        ([0, 2048, 188128], "overlaps"),
        ([0, 8200, 188128], "not a multiple of 32"),
        ([0, 8192, 196608], "more than the 196608 B"),
    ],
)
def test_a_wrong_address_is_still_refused(offsets, words):
    with pytest.raises(TilingError, match=words):
        estimate("910b2", SOFTMAX, {"tile": [1, 1024], "cores": 8, "ub_offsets": offsets})
