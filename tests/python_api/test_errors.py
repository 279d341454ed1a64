"""Bad input raises one short `InputError`."""

import pickle

import pytest
from pydantic import ValidationError

import cost_model
import tilewright
from tilewright import InputError, estimate, generate, lint, plan_copy, recommend, review, table

ADD = {"op": "add", "shape": [64, 1024], "dtype": "half"}
RANGED = ADD | {"shape": ["1..4", 1024]}
TILING = {"tile": [1, 1024], "cores": 8}


@pytest.mark.parametrize(
    ("call", "field", "words"),
    [
        (lambda: recommend("910z", ADD), "chip", "not a known chip"),
        (lambda: recommend(None, ADD), "chip", "not None"),
        (lambda: recommend("missing.toml", ADD), "chip", "missing.toml: No such file"),
        (lambda: recommend("910b2", "add"), "workload", "not 'add'"),
        (lambda: recommend("910b2", ADD | {"shape": [0, 8]}), "workload.shape", "the minimum is 1"),
        (lambda: recommend("910b2", ADD | {"cach": "warm"}), "workload.cach", "did you mean cache"),
        (lambda: recommend("910b2", ADD, fixed={"core": 8}), "fixed.core", "did you mean cores"),
        (lambda: estimate("910b2", ADD, None), "tiling", "expected an object"),
        (lambda: estimate("910b2", ADD, TILING | {"cores": 0}), "tiling.cores", "too small"),
        (lambda: plan_copy("910b2", dtype="half"), "shape", "is missing"),
        (
            lambda: plan_copy("910b2", dtype="half", shape=[8], extnt=[4]),
            "extnt",
            "did you mean extent",
        ),
        (lambda: plan_copy("910b2", dtype="half", shape=[8], src=3), "src", "3"),
        (lambda: lint("910b2"), "request", "workload and tiling missing"),
        (
            lambda: lint("910b2", workload=ADD, tiling=TILING, select=["x"]),
            "select.0",
            "unknown rule",
        ),
        (lambda: lint("910b2", paths="missing.cpp"), "missing.cpp", "no such file"),
        (lambda: lint("910b2", paths=[]), "paths", "is empty"),
        (lambda: lint("910b2", paths=3), "paths", "expected a list"),
        (lambda: lint("910b2", paths=[3]), "paths.0", "not 3"),
        (lambda: lint("910b2", paths=".", workload=ADD), "paths", "cannot be combined with"),
        (lambda: generate("910b2", ADD, {"tile": "wide"}), "tiling.tile", "'wide'"),
        (lambda: table("910b2", RANGED, buckets=0), "buckets", "the minimum is 1"),
        (lambda: table("910b2", RANGED | {"dtype": "real"}), "workload.dtype", "'real'"),
        (lambda: table("910b2", RANGED | {"op": "ad"}), "workload.op", "unknown op"),
        (lambda: table("910b2", RANGED | {"shape": None}), "workload.shape", "'None'"),
        (lambda: table("910b2", RANGED | {"operands": 3}), "workload.operands", "unknown key"),
        (lambda: table("910b2", None), "workload", "expected an object"),
        (lambda: review("910b2", "missing.csv"), "missing.csv", "such file"),
        (lambda: review("910b2", "a.csv", cache="hot"), "cache", "cold, warm"),
    ],
)
def test_an_error_names_the_field_in_one_line(call, field, words):
    with pytest.raises(InputError) as caught:
        call()
    assert caught.value.field == field
    assert str(caught.value) == f"{field}: {caught.value.message}"
    assert words in caught.value.message
    assert "\n" not in str(caught.value)


def test_many_faults_give_a_few_lines():
    with pytest.raises(InputError) as caught:
        recommend("910b2", ADD | {f"key{number}": 1 for number in range(100)})
    assert len(str(caught.value).splitlines()) == 6


@pytest.mark.parametrize("package", [cost_model, tilewright])
def test_what_catches_a_validation_error_still_does(package):
    with pytest.raises(ValidationError) as caught:
        package.estimate("910b2", ADD | {"shape": [0, 8]}, TILING)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert isinstance(error, InputError)
        assert isinstance(error, ValidationError)
        assert str(error) == "workload.shape: [0, 8] has an axis of 0; the minimum is 1"
        assert [(each["type"], each["loc"]) for each in error.errors()] == [
            ("value_error", ("add", "shape"))
        ]
        assert error.error_count() == 1
        assert "value_error" in error.json()
