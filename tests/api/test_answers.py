"""A request reaches the Python API whole, and never as a path or as a wish to run code."""

import pytest

import tilewright
from app.answers import answer_inspect, answer_lint
from tilewright.inspection import InspectRequest
from tilewright.linter import LintRequest

ON_THIS_MACHINE = {"path", "paths", "run_host", "include_dirs", "defines", "op"}


@pytest.mark.parametrize(
    ("name", "answer", "model"),
    [("lint", answer_lint, LintRequest), ("inspect", answer_inspect, InspectRequest)],
)
def test_every_field_is_passed_on_and_none_opens_the_disk(monkeypatch, name, answer, model):
    monkeypatch.setattr(tilewright, name, lambda chip, **keys: keys.keys())
    passed = answer(model(chip="910b2", files=[{"path": "a.cpp", "text": ""}]), ())
    assert model.model_fields.keys() - {"chip"} <= passed
    assert not passed & ON_THIS_MACHINE
